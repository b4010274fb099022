"""The stub as stock Ansible's ansible_python_interpreter."""
import json
import shlex
import shutil
import subprocess

import pytest

from support import tools

pytestmark = pytest.mark.modules

CASES = tools.SOURCE / "tests/e2e/playbooks/cases"
OWN_PING = """#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule
AnsibleModule({}).exit_json(ping="mine")
"""


@pytest.fixture
def playbook(tmp_path, stub):
    """Runs ansible-playbook. The stub's PATH has `env` and no more, unless `python` is set."""
    (tmp_path / "bin").mkdir()
    (tmp_path / "bin/env").symlink_to(shutil.which("env"))

    def run(path, pipelining=True, python=None):
        if python:
            (tmp_path / "bin/python3").write_text(f'#!/bin/sh\nexec {python} "$@"\n')
            (tmp_path / "bin/python3").chmod(0o755)
        interpreter = tmp_path / "stub"
        interpreter.write_text(f'#!/bin/sh\necho $# >>{tmp_path}/calls\n'
                               f'PATH={tmp_path}/bin exec {shlex.join(stub)} "$@"\n')
        interpreter.chmod(0o755)
        env = dict(tools.PASSED_ON, PATH=tools.SYSTEM_PATH, HOME=tmp_path, LANG="C.UTF-8",
                   TMPDIR=tmp_path, ANSIBLE_REMOTE_TMP=tmp_path / "remote",
                   ANSIBLE_PIPELINING=str(pipelining))
        with (tmp_path / "log").open("w") as log:
            status = subprocess.run(
                [tools.ansible_program("ansible-playbook"), "-i", CASES / "hosts.ini", path, "-e",
                 f"ansible_python_interpreter={interpreter}"], env=env, cwd=tmp_path, timeout=300,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log).returncode
        output = (tmp_path / "log").read_text()
        assert status == 0, output
        assert ("0" in (tmp_path / "calls").read_text().split()) == pipelining
        return output

    return run


def write_play(folder, *tasks, gather_facts=False):
    path = folder / "play.yml"
    path.write_text(json.dumps([{"hosts": "web1", "gather_facts": gather_facts, "tasks": tasks}]))
    return path


def check(*conditions):
    return {"assert": {"that": conditions}}


@pytest.mark.parametrize("pipelining", [False, True])
def test_template_twice(playbook, pipelining):
    recap = " ".join(playbook(CASES / "template-twice.yml", pipelining).split())
    assert "web1 : ok=6 changed=3" in recap and "web2 : ok=4 changed=1" in recap


def test_facts_copy_fetch_and_commands(playbook, tmp_path):
    text = "quotes '\" back\\slash \x7f \xe9 \u20ac\n"
    playbook(write_play(
        tmp_path,
        {"copy": {"content": text, "dest": f"{tmp_path}/copied"}},
        {"fetch": {"src": f"{tmp_path}/copied", "dest": f"{tmp_path}/fetched", "flat": True}},
        {"shell": "echo $WORD | env", "environment": {"WORD": "passed"}, "register": "echoed"},
        {"ansible.builtin.find": {"paths": "/"}, "register": "lacking", "ignore_errors": True},
        check("ansible_system == 'Linux'", "'WORD=passed' in echoed.stdout_lines",
              "'ansible.modules.find needs Python' in lacking.msg"),
        gather_facts=True))
    assert (tmp_path / "fetched").read_text() == text


@pytest.mark.parametrize("pipelining", [False, True])
def test_what_it_lacks_goes_to_python(playbook, bare_python, tmp_path, pipelining):
    (tmp_path / "library").mkdir()
    (tmp_path / "library/ping.py").write_text(OWN_PING)
    playbook(write_play(
        tmp_path,
        {"ping": None, "register": "own"},
        {"ansible.builtin.find": {"paths": f"{tmp_path}/library"}, "register": "found"},
        check("own.ping == 'mine'", "found.matched == 1")), pipelining, bare_python)


def test_a_users_module_is_never_taken_for_the_builtin(playbook, tmp_path):
    builtin = (tools.ansible_root() / "ansible/modules/stat.py").read_text()
    (tmp_path / "library").mkdir()
    (tmp_path / "library/ping.py").write_text(OWN_PING)
    (tmp_path / "library/stat.py").write_text(builtin + "# edited\n")
    playbook(write_play(
        tmp_path,
        {"ping": None, "register": "own", "ignore_errors": True},
        {"stat": {"path": "/"}, "register": "edited", "ignore_errors": True},
        {"ansible.builtin.ping": None, "register": "builtin"},
        check("'needs Python' in own.msg", "'needs Python' in edited.msg",
              "builtin.ping == 'pong'")))
