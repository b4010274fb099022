"""Runs the README's console examples, and one of docs/."""
import re
import subprocess
from pathlib import Path

import pytest

from support.readme import examples_in, run_example
from support.tools import BUILD, SOURCE, SYSTEM_PATH

EXAMPLES = examples_in(SOURCE / "README.md")


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: "-".join(text.split()[2:4]))
def test_example(example, modball, sshd, tmp_path):
    (tmp_path / "docs").symlink_to(SOURCE / "docs")
    (tmp_path / "hosts.ini").write_text(
        f"[web]\nweb1 ansible_host=127.0.0.1 ansible_port={sshd.port} ansible_user={sshd.user} "
        f"ansible_private_key_file={sshd.key}\n")
    env = dict(modball.env, PATH=f"{BUILD}:{SYSTEM_PATH}", MODBALL_SSH_CONFIG="none",
               MODBALL_KNOWN_HOSTS=str(sshd.known_hosts))
    run_example(example, cwd=tmp_path, env=env)


def test_debugging_on_your_own_machine(modball, bare_python):
    page = (SOURCE / "docs/debugging.md").read_text()
    script = re.search(r"```sh\n(modball pack .*?)```", page, re.S)[1]
    (modball.home / "venv").symlink_to(Path(bare_python).parents[1])
    done = subprocess.run(["sh", "-ec", script], cwd=modball.cwd, capture_output=True, text=True,
                          env=dict(modball.env, PATH=f"{BUILD}:{SYSTEM_PATH}"))
    assert done.returncode == 0 and '"exists": true' in done.stdout, done
