"""The stub as stock Ansible's ansible_python_interpreter."""
import base64
import json
import shlex
import subprocess

import pytest

from support import tools
from support.link import make_zip
from test_payload_main import failure, run

pytestmark = pytest.mark.modules

CASES = tools.SOURCE / "tests/e2e/playbooks/cases"
OWN_PING = """#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule
AnsibleModule({}).exit_json(ping="mine")
"""


@pytest.fixture
def playbook(tmp_path, stub):
    """Runs ansible-playbook. The stub's PATH is empty, unless `python` is set."""
    (tmp_path / "bin").mkdir()

    def play(path, pipelining=True, python=None):
        if python:
            (tmp_path / "bin/python3").write_text(f'#!/bin/sh\nexec {python} "$@"\n')
            (tmp_path / "bin/python3").chmod(0o755)
        interpreter = tmp_path / "stub"
        interpreter.write_text(f'#!/bin/sh\necho $# >>{tmp_path}/calls\n'
                               f'PATH={tmp_path}/bin exec {shlex.join(stub)} "$@"\n')
        interpreter.chmod(0o755)
        env = dict(tools.PASSED_ON, PATH=tools.SYSTEM_PATH, HOME=tmp_path, LANG="C.UTF-8",
                   TMPDIR=tmp_path, ANSIBLE_REMOTE_TMP=tmp_path / "remote",
                   ANSIBLE_ASYNC_DIR=tmp_path / "jobs", ANSIBLE_PIPELINING=str(pipelining),
                   ANSIBLE_COLLECTIONS_PATH="/usr/lib/python3/dist-packages")
        with (tmp_path / "log").open("w") as log:
            status = subprocess.run(
                [tools.ansible_program("ansible-playbook"), "-i", CASES / "hosts.ini", path, "-e",
                 f"ansible_python_interpreter={interpreter}"], env=env, cwd=tmp_path, timeout=300,
                stdin=subprocess.DEVNULL, stdout=log, stderr=log).returncode
        output = (tmp_path / "log").read_text()
        assert status == 0, output
        assert ("0" in (tmp_path / "calls").read_text().split()) == pipelining
        return output

    return play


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


def test_a_host_without_python(playbook, tmp_path):
    builtin = (tools.ansible_root() / "ansible/modules/tempfile.py").read_text()
    (tmp_path / "library").mkdir()
    (tmp_path / "library/ping.py").write_text(OWN_PING)
    (tmp_path / "library/tempfile.py").write_text(builtin + "# edited\n")
    text = "quotes '\" back\\slash \x7f \xe9 \u20ac\n"
    # These releases pack an edited copy as the builtin, and the stub does not know their sources.
    hidden = (2, 15) <= tools.ansible_version() < (2, 19)
    playbook(write_play(
        tmp_path,
        {"copy": {"content": text, "dest": f"{tmp_path}/copied"}},
        {"fetch": {"src": f"{tmp_path}/copied", "dest": f"{tmp_path}/fetched", "flat": True}},
        {"shell": "echo $WORD", "environment": {"WORD": "passed"}, "register": "echoed"},
        {"ping": None, "register": "own", "ignore_errors": True},
        {"ansible.builtin.ping": None, "register": "builtin"},
        {"tempfile": None, "register": "edited", "ignore_errors": True},
        {"lineinfile": {"path": f"{tmp_path}/fstab", "line": "# mine", "create": True}},
        {"ansible.posix.mount": {"path": "/a", "src": "b", "fstype": "c", "state": "present",
                                 "fstab": f"{tmp_path}/fstab"}},
        {"getent": {"database": "passwd"}, "register": "lacking", "ignore_errors": True},
        check("ansible_system == 'Linux'", "echoed.stdout == 'passed'", "builtin.ping == 'pong'",
              "'needs Python' in own.msg",
              "'path' in edited" if hidden else "'needs Python' in edited.msg",
              "'ansible.modules.getent needs Python' in lacking.msg"),
        gather_facts=True))
    assert (tmp_path / "fetched").read_text() == text
    assert (tmp_path / "fstab").read_text() == "# mine\nb /a c defaults 0 0\n"


def test_async_and_unarchive_without_python(playbook, tmp_path):
    (tmp_path / "bin/tar").symlink_to(tools.need_program("tar"))
    subprocess.run(["tar", "cf", tmp_path / "notes.tar", "-C", CASES, "hosts.ini"], check=True)
    playbook(write_play(
        tmp_path,
        {"shell": "echo polled; exit 3", "async": 600, "poll": 1, "register": "polled",
         "ignore_errors": True},
        {"command": "/bin/sleep 600", "async": 1, "poll": 0, "register": "job"},
        {"async_status": {"jid": "{{ job.ansible_job_id }}"}, "register": "late", "delay": 1,
         "until": "late is finished", "retries": 120, "ignore_errors": True},
        {"async_status": {"jid": "{{ job.ansible_job_id }}", "mode": "cleanup"}},
        {"unarchive": {"src": f"{tmp_path}/notes.tar", "dest": str(tmp_path)}},
        check("polled is failed", "polled.stdout == 'polled'", "polled.rc == 3",
              "late.msg == 'Timeout exceeded'")))
    assert (tmp_path / "hosts.ini").read_bytes() == (CASES / "hosts.ini").read_bytes()
    assert tools.leftovers(tmp_path / "remote") == []
    assert tools.leftovers(tmp_path / "jobs") == []


def test_what_it_lacks_goes_to_python(playbook, bare_python, tmp_path):
    (tmp_path / "library").mkdir()
    (tmp_path / "library/ping.py").write_text(OWN_PING)
    playbook(write_play(tmp_path, {"ping": None, "register": "own"}, check("own.ping == 'mine'")),
             python=bare_python)


def test_a_script_and_its_arguments_go_to_python(stub, tmp_path):
    (tmp_path / "script").write_text("import sys; print(sys.argv[1:], input())")
    assert run(*stub, tmp_path / "script", "a b", "", input=b"typed").text == "['a b', ''] typed\n"
    assert run(*stub, "-c", "print(6 * 7)").text == "42\n"
    assert "needs Python" in failure(run(*stub, tmp_path / "script", env={"PATH": "/nowhere"}))


def old_wrapper(source, version):
    """The layout of ansible-core 2.14, around a module named ping."""
    args = json.dumps({"ANSIBLE_MODULE_ARGS": {"_ansible_version": version}})
    packed = base64.b64encode(make_zip({"ansible/modules/ping.py": source}, b"")).decode()
    return (f'\n_ANSIBALLZ_WRAPPER = True\ndef unused():\n    ZIPDATA = """{packed}"""\n'
            f"    runpy.run_module(mod_name='ansible.modules.ping', init_globals=None)\n"
            f"    ANSIBALLZ_PARAMS = {args!r}\nprint('python')\n").encode()


def test_a_release_whose_sources_are_not_known(stub):
    no_python = {"PATH": "/nowhere"}
    likely = old_wrapper('"""\nmodule: ping\nversion_added: historical\n"""', "2.16.3")
    assert run(*stub, input=likely).text == "python\n"
    assert json.loads(run(*stub, input=likely, env=no_python).text)["ping"] == "pong"
    own = old_wrapper(OWN_PING, "2.16.3")
    assert "not Ansible's own" in failure(run(*stub, input=own, env=no_python))
