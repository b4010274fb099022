"""Runs the README's console examples, in which "..." stands for any text, and one of docs/."""
import re
import subprocess
from pathlib import Path

import pytest

from support.tools import BUILD, SOURCE, SYSTEM_PATH

# The one that runs these tests is left out.
EXAMPLES = re.findall(r"```console\n(?!.{,30}quickstart check)(.*?)```",
                      (SOURCE / "README.md").read_text(), re.S)


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda text: "-".join(text.split()[2:4]))
def test_example(example, modball, sshd, tmp_path):
    (tmp_path / "docs").symlink_to(SOURCE / "docs")
    (tmp_path / "hosts.ini").write_text(
        f"[web]\nweb1 ansible_host=127.0.0.1 ansible_port={sshd.port} ansible_user={sshd.user} "
        f"ansible_private_key_file={sshd.key}\n")
    env = dict(modball.env, PATH=f"{BUILD}:{SYSTEM_PATH}", MODBALL_SSH_CONFIG="none",
               MODBALL_KNOWN_HOSTS=str(sshd.known_hosts))
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)", example, re.M)
    assert steps
    for command, shown in steps:
        # CI runs the quickstart itself; here the build is already made.
        command = command.replace("build-aux/quickstart run", "modball run localhost -m ping")
        done = subprocess.run(command, shell=True, cwd=tmp_path, env=env, capture_output=True,
                              text=True, stdin=subprocess.DEVNULL)
        pattern = ".*".join(map(re.escape, shown.strip().split("...")))
        assert done.returncode == 0, (command, done.stdout, done.stderr)
        assert re.fullmatch(pattern, done.stdout.strip(), re.S), (command, done.stdout)


def test_debugging_on_your_own_machine(modball, bare_python):
    page = (SOURCE / "docs/debugging.md").read_text()
    script = re.search(r"```sh\n(modball pack .*?)```", page, re.S)[1]
    (modball.home / "venv").symlink_to(Path(bare_python).parents[1])
    done = subprocess.run(["sh", "-ec", script], cwd=modball.cwd, capture_output=True, text=True,
                          env=dict(modball.env, PATH=f"{BUILD}:{SYSTEM_PATH}"))
    assert done.returncode == 0 and '"exists": true' in done.stdout, done
