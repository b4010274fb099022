"""Playbooks that assert what Ansible does. `make check-oracle` runs them under Ansible itself.

Comments in a playbook give its "# flags:", its "# env:", and in "# oracle:" the only release of
Ansible that it holds for.
"""
import os
import shlex
import subprocess

import pytest

from playbooks import traces
from support import tools

FOLDER = traces.HERE / "asserting"
ORACLE = os.environ.get("MODBALL_TEST_ORACLE")


def header(playbook, name):
    return [word for line in playbook.read_text().splitlines() if line.startswith(f"# {name}:")
            for word in shlex.split(line.partition(":")[2])]


def holds_for_oracle(playbook):
    version = subprocess.run([ORACLE, "--version"], capture_output=True, text=True,
                             stdin=subprocess.DEVNULL).stdout
    return all(f"core {release}." in version for release in header(playbook, "oracle"))


@pytest.mark.parametrize("playbook", sorted(FOLDER.glob("*.yml")), ids=lambda path: path.stem)
def test_playbook_passes(modball, playbook):
    args = ["-i", FOLDER / "hosts.ini", playbook, *header(playbook, "flags")]
    env = dict(setting.split("=", 1) for setting in header(playbook, "env"))
    (modball.home / "inventory").mkdir()
    if ORACLE and "--template-rules" in args:
        del args[-2:]
    if not ORACLE:
        done = modball("play", *args, env=env)
    elif holds_for_oracle(playbook):
        ran = subprocess.run([ORACLE, *args], cwd=modball.cwd, env={**modball.env, **env},
                             capture_output=True, text=True, stdin=subprocess.DEVNULL)
        done = tools.Outcome(ran.returncode, ran.stdout, ran.stderr)
    else:
        pytest.skip("it is about another release of Ansible")
    assert done.status == 0 and "All assertions passed" in done.stdout, done.stdout + done.stderr
