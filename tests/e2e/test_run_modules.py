"""Real Ansible modules, over a real sshd, on a Python that has no Ansible."""
import base64
import hashlib
import json
import platform
import shlex
import subprocess
from pathlib import Path

import pytest

from support.debugging import hint
from support.modules import as_args
from support.tools import SYSTEM_PYTHON, leftovers

pytestmark = pytest.mark.modules


@pytest.fixture
def run(modball, sshd, bare_python):
    def run(module, args=None, *flags, **settings):
        return modball("run", "all", *sshd.flags, "--interpreter", bare_python, "--json",
                       "-m", module, *(["-a", args] if args else []), *flags, **settings)
    return run


def test_ping_gives_one_line_and_leaves_nothing(run, sshd):
    outcome = run("ping")
    event = outcome.event
    assert event.pop("elapsed_ms") > 0
    assert event == {"event": "result", "host": "127.0.0.1", "task": "ping", "status": "ok",
                     "runner": "python", "result": {"ping": "pong", "changed": False}}
    assert (outcome.status, outcome.stderr, leftovers(sshd.temp_root)) == (0, "", [])


def test_stat_and_slurp_read_a_file(run, tmp_path):
    data = bytes(range(256))
    (tmp_path / "f").write_bytes(data)
    assert run("stat", f"path={tmp_path}/f").result["stat"]["checksum"] == \
        hashlib.sha1(data).hexdigest()
    assert base64.b64decode(run("slurp", f"src={tmp_path}/f").result["content"]) == data


def test_file_in_check_mode_then_for_real_then_again(run, tmp_path):
    args = f"path={tmp_path}/d state=directory mode=0750"
    checked = run("file", args, "-C", "-D")
    assert checked.event["status"] == "changed" and not (tmp_path / "d").exists()
    assert checked.result["diff"]["after"]["state"] == "directory"
    assert [run("file", args).event["status"] for _ in range(2)] == ["changed", "ok"]
    assert (tmp_path / "d").stat().st_mode & 0o777 == 0o750


def test_command_has_no_shell_and_shell_has_one(run):
    assert run("command", "echo a | wc").result["stdout_lines"] == ["a | wc"]
    failed = run("shell", "echo a | tr a b; echo c >&2; exit 3")
    assert (failed.status, failed.event["status"]) == (2, "failed")
    assert [failed.result[key] for key in ("rc", "stdout", "stderr")] == [3, "b", "c"]


def test_setup_gathers_facts(run):
    facts = run("setup", "gather_subset=!all,!min,kernel,distribution").result["ansible_facts"]
    assert facts["ansible_kernel"] == platform.release()


def test_a_collection_module(run, tmp_path):
    outcome = run("community.general.ini_file",
                  f"path={tmp_path}/a.ini section=main option=port value=80")
    assert outcome.event["status"] == "changed", outcome
    assert "[main]\nport = 80\n" in (tmp_path / "a.ini").read_text()


def test_a_crash_has_a_message_and_the_plain_shape(run):
    outcome = run("ping", "data=crash")
    assert outcome.status == 2 and "boom" in outcome.result["msg"]
    assert "__ansible_type" not in outcome.stdout


def test_warnings_and_deprecations_have_the_plain_shape(run, tmp_path):
    (tmp_path / "notices.py").write_text(
        "#!/usr/bin/python\nfrom ansible.module_utils.basic import AnsibleModule\n"
        "module = AnsibleModule({})\nmodule.warn('careful')\n"
        "module.deprecate('old', version='99.0', collection_name='a.b')\nmodule.exit_json()\n")
    result = run(tmp_path / "notices.py").result
    assert result["warnings"] == ["careful"]
    assert {key: result["deprecations"][0][key] for key in ("msg", "version", "collection_name")} \
        == {"msg": "old", "version": "99.0", "collection_name": "a.b"}


def test_a_module_respawns_under_another_python(run, tmp_path):
    (tmp_path / "again.py").write_text(
        "#!/usr/bin/python\nimport sys\nfrom ansible.module_utils.basic import AnsibleModule\n"
        "from ansible.module_utils.common import respawn\nmodule = AnsibleModule({'text': {}})\n"
        f"if not respawn.has_respawned():\n    respawn.respawn_module('{SYSTEM_PYTHON}')\n"
        "module.exit_json(python=sys.executable, **module.params)\n")
    result = run(tmp_path / "again.py", as_args(text='"\\\n')).result
    assert (result["python"], result["text"]) == (SYSTEM_PYTHON, '"\\\n')


def test_awkward_text_comes_back_the_same(run):
    text = '{"a": 1} true 007 \0 \U0001f600 \u2028 \'"\\ $(x)'
    # On Python 2 a module fails, under Ansible too, when it logs a NUL to syslog.
    outcome = run("ping", as_args(data=text), env={"ANSIBLE_NO_TARGET_SYSLOG": "1"})
    assert outcome.result["ping"] == text


def test_bytes_that_are_not_utf8_come_back(run, bare_python):
    """On Python 2 the module itself replaces them, under Ansible too."""
    expected = "a\ufffd\ufffd" if bare_python.endswith("2.7") else "a\udc80\udcff"
    assert ascii(run("command", r"printf 'a\200\377'").result["stdout"]) == ascii(expected)


def test_keep_explode_edit_execute_clean(run, modball, sshd, bare_python):
    kept = Path(run("ping", "data=first", env={"ANSIBLE_KEEP_REMOTE_FILES": "1"}).event["kept"])
    assert kept.parent.stat().st_mode & 0o777 == 0o700

    def on_host(*words):
        return subprocess.run([kept, *words], capture_output=True, text=True, check=True).stdout

    assert json.loads(on_host())["ping"] == "first"
    on_host("explode")
    for name, old, new in (("args", "first", "second"),
                           ("ansible/modules/ping.py", "ping=module", "edited=1, ping=module")):
        path = kept.parent / "debug_dir" / name
        path.write_text(path.read_text().replace(old, new))
    edited = json.loads(on_host("execute"))
    assert (edited["ping"], edited["edited"]) == ("second", 1)

    (sshd.temp_root / "modball-kept-notes").mkdir()
    cleaned = modball("clean", "all", *sshd.flags, "--interpreter", bare_python, "--json")
    assert cleaned.result["removed"] == [str(kept.parent)]
    assert leftovers(sshd.temp_root) == ["modball-kept-notes"]
    (sshd.temp_root / "modball-kept-notes").rmdir()


def test_people_are_told_how_to_debug_and_remove(modball, bare_python):
    outcome = modball("run", "localhost", "-m", "ping", "--interpreter", bare_python,
                      "--keep-remote-files", "--remote-tmp", modball.cwd / "odd 'name")
    _, command, *words = shlex.split(hint(outcome.stdout, "debug it"))
    assert command == "debug" and modball("explode", *words).status == 0
    assert modball(*shlex.split(hint(outcome.stdout, "remove all that is kept"))[1:]).status == 0
    assert not list((modball.cwd / "odd 'name").iterdir())


def test_the_trace_has_each_step_and_no_secret(run):
    trace = run("ping", "data=hunter2", "-vvv").stderr
    steps = ["ESTABLISH SSH CONNECTION", "INTERPRETER", "Using module file", "TMPDIR", "PUT",
             "EXEC", "REMOVE"]
    places = [trace.index(f"<127.0.0.1> {step}") for step in steps]
    assert places == sorted(places) and "bytes" in trace and " ms" in trace
    assert "hunter2" not in trace
