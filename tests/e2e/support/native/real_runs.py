"""The real modules as users run them, with the interface of modules.py: under Ansible, and under
our Python runner."""

import functools
import json
import socket
import subprocess
from pathlib import Path

from support import tools
from support.link import Link
from support.native.modules import BASE_ENV


def result_of(status, stdout, stderr):
    """A crash is told by its last line, since the frames above differ with what started it."""
    result = json.loads(stdout) if stdout.strip() else {"failed": True}
    assert status == (1 if result.get("failed") else 0), (status, stdout, stderr)
    return {**result, "crash": stderr.splitlines()[-1]} if stderr.strip() else result


class Ansible:
    """One `ansible` process, whose only task is action_plugins/serve_cases.py."""

    def __init__(self, cwd, home):
        self.cwd = cwd
        ours, theirs = socket.socketpair()
        with ours, theirs:
            self.process = subprocess.Popen(
                [tools.ansible_program("ansible"), "localhost", "-m", "serve_cases",
                 "-a", f"fd={theirs.fileno()}",
                 "-e", f"ansible_python_interpreter={tools.SYSTEM_PYTHON}"],
                cwd=home, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()],
                env={**BASE_ENV, "HOME": str(home), "ANSIBLE_PIPELINING": "1",
                     "ANSIBLE_REMOTE_TMP": str(home), "PYTHONDONTWRITEBYTECODE": "1",
                     "ANSIBLE_ACTION_PLUGINS": str(Path(__file__).with_name("action_plugins"))})
            self.stream = ours.makefile("rw")
        assert self.stream.readline().strip() == tools.ansible_release()

    def close(self):
        self.stream.close()
        self.process.wait(60)

    def run(self, module, args, env=None):
        request = {"module": module, "args": args, "cwd": str(self.cwd),
                   "env": {**BASE_ENV, **(env or {})}}
        print(json.dumps(request), file=self.stream, flush=True)
        reply = json.loads(self.stream.readline())
        return result_of(reply["rc"], reply["stdout"], reply["stderr"])


class PythonRunner:
    """One resident runner. Its HOME is `cwd`, since a task with another would not be a fork."""

    def __init__(self, cwd, modball):
        self.modball = modball
        self.link = Link("python", [tools.SYSTEM_PYTHON], modball.cwd / "root", cwd=cwd,
                         env={**BASE_ENV, "HOME": str(cwd)}).hello()

    def close(self):
        self.link.close()

    @functools.lru_cache(maxsize=None)
    def payload(self, module):
        packed = self.modball("pack", f"ansible.builtin.{module}", "-o", module)
        assert packed.status == 0, packed
        return (self.modball.cwd / module).read_bytes()

    def run(self, module, args, env=None):
        self.link.open(env=env or {})
        self.link.put(self.payload(module))
        self.link.send("A", {"ANSIBLE_MODULE_ARGS": args})
        self.link.send("G")
        reply = self.link.reply()
        return result_of(reply.done.get("rc"), reply.stdout.decode(), reply.stderr.decode())
