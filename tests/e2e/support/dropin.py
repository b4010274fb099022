"""modball under Ansible's names, beside the real programs."""
import os
import subprocess
from pathlib import Path

from . import tools


class Programs:
    """Runs whichever `ansible` and `ansible-playbook` are first on its PATH."""

    def __init__(self, modball, *first):
        real = Path(tools.ansible_program("ansible")).parent
        path = os.pathsep.join(map(str, [*first, real, tools.SYSTEM_PATH]))
        self.cwd = modball.cwd
        # Ansible would take ~ for the account's real home.
        self.env = dict(modball.env, PATH=path, ANSIBLE_REMOTE_TMP=f"{modball.home}/tmp",
                        ANSIBLE_PYTHON_INTERPRETER=tools.SYSTEM_PYTHON)
        if not first:
            self.env["ANSIBLE_ASYNC_DIR"] = f"{modball.home}/async"

    def start(self, *args, env=None, **popen):
        settings = dict(cwd=self.cwd, stdin=subprocess.DEVNULL, stdout=subprocess.PIPE,
                        stderr=subprocess.PIPE, start_new_session=True, text=True)
        return subprocess.Popen(list(map(str, args)), env={**self.env, **(env or {})},
                                **{**settings, **popen})

    def __call__(self, *args, **settings):
        return tools.Modball.finish(self.start(*args, **settings))


def install(prefix):
    """The links that `make install` makes."""
    folder = prefix / "libexec/modball/bin"
    folder.mkdir(parents=True)
    for name in "ansible", "ansible-playbook":
        (folder / name).symlink_to(tools.MODBALL)
    return folder


def ours_and_theirs(modball):
    return Programs(modball, install(modball.home)), Programs(modball)
