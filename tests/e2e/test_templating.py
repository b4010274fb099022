"""Templates as the command uses them, and the actions that stay on the controller."""
import json
import os
import signal
import subprocess
from pathlib import Path

import pytest

from support.tools import BUILD, ansible_root, children_of, is_alive, state_of, wait_until

VARIABLES = {"n": 3, "partly": {"good": 1, "bad": "{{ absent }}"}, "which": "n",
             "letters": ["m", "n"]}


@pytest.fixture
def task(modball):
    def run(module, *flags, **args):
        return modball("run", "localhost", "--json", "-m", module, "-a", json.dumps(args),
                       "-e", json.dumps(VARIABLES), *flags)
    return run


@pytest.mark.modules
def test_recorded_outcomes_hold_with_the_ansible_under_test(tmp_path):
    env = dict(os.environ, CK_RUN_SUITE="template", HOME=tmp_path,
               MODBALL_TEST_ANSIBLE_ROOT=ansible_root())
    done = subprocess.run([BUILD / "tests/unit/unit"], cwd=tmp_path, env=env, capture_output=True)
    assert done.returncode == 0, done.stderr


@pytest.mark.modules
def test_a_collection_filter_works_and_leaves_nothing(task, modball):
    done = task("debug", msg="{{ n | community.general.dict_kv('k') }}")
    assert done.result["msg"] == {"k": 3}, done
    assert not list(modball.home.iterdir())


def test_the_helper_starts_only_on_need_and_imports_nothing_from_the_folder(task, tmp_path):
    (tmp_path / "json.py").write_text("raise SystemExit")
    assert "Jinja helper" not in task("debug", "-vvv", msg="{{ partly.good }}").stderr
    done = task("debug", "-vvv", msg="{{ n + 1 }}")
    assert done.result["msg"] == 4 and "Jinja helper" in done.stderr


ENDLESS = ("{{ lookup('file', 'begun') }}" + "{% for i in range(10 ** 6) %}" * 3
           + "{% endfor %}" * 3)


def test_a_busy_helper_ends_with_the_controller(modball, tmp_path):
    """Even within one step of Python's, during which no other thread runs."""
    os.mkfifo(tmp_path / "begun")
    args = {"msg": "{{ lookup('file', 'begun') }}{{ 7 ** (7 ** 12) }}"}
    process = modball.start("run", "localhost", "-m", "debug", "-a", json.dumps(args))
    (tmp_path / "begun").write_text("")
    keeper, = children_of(process.pid)
    helper, = children_of(keeper)
    wait_until(lambda: state_of(helper) == "R", "the helper to compute")
    process.kill()
    process.communicate()
    wait_until(lambda: not is_alive(keeper) and not is_alive(helper), "the helper to end")


@pytest.mark.parametrize("command", ["run", "play"])
def test_an_interrupt_stops_an_endless_template(modball, tmp_path, command):
    os.mkfifo(tmp_path / "begun")
    args = {"msg": ENDLESS}
    (tmp_path / "site.yml").write_text(json.dumps([{
        "hosts": "localhost", "gather_facts": False, "ignore_errors": True,
        "tasks": [{"debug": args}, {"debug": None}]}]))
    words = ["localhost", "-m", "debug", "-a", json.dumps(args)]
    process = modball.start(command, *(words if command == "run" else ["site.yml"]), "--json")
    (tmp_path / "begun").write_text("")
    process.send_signal(signal.SIGINT)
    done = modball.finish(process)
    assert done.status == 130 and "the run was stopped" in done.result["msg"], done


@pytest.mark.modules
def test_run_knows_the_ansible_in_use(task):
    release = (Path(ansible_root()) / "ansible/release.py").read_text()
    version, python = task("debug", msg=["{{ ansible_version }}",
                                         "{{ ansible_playbook_python }}"]).result["msg"]
    assert "'{major}.{minor}.{revision}'".format(**version) in release and "python" in python


def test_a_test_of_membership_needs_no_helper(task):
    done = task("assert", "-vvv", that=["'a' not in group_names", "which in letters"])
    assert done.status == 0 and "Jinja helper" not in done.stderr, done


@pytest.mark.parametrize("module, args, status, expected", [
    ("debug", {}, "ok", {"msg": "Hello world!"}),
    ("debug", {"var": "n + 1"}, "ok", {"n + 1": 4}),
    ("debug", {"var": "{{ which }}"}, "ok", {"n": 3}),
    ("debug", {"var": "partly"}, "ok",
     {"partly": {"good": 1, "bad": "<< error 1 - 'absent' is undefined >>"}}),
    ("debug", {"verbosity": 1}, "skipped", {}),
    ("debug", {"msg": "a", "var": "n"}, "failed",
     {"msg": "'msg' and 'var' are incompatible options"}),
    ("assert", {"that": "n == 3"}, "ok", {"msg": "All assertions passed"}),
    ("assert", {"that": [True, "n == 4"], "fail_msg": "no"}, "failed",
     {"assertion": "n == 4", "evaluated_to": False, "msg": "no"}),
    ("fail", {}, "failed", {"msg": "Failed as requested from task"}),
    ("set_fact", {"a": "yes", "{{ which }}_copy": "{{ n }}", "cacheable": True}, "ok",
     {"ansible_facts": {"a": "yes", "n_copy": 3}}),
    ("set_fact", {"a-b": 1}, "failed", {}),
    ("set_fact", {"{{ which | upper }}": 1}, "ok", {"ansible_facts": {"N": 1}}),
])
def test_controller_actions(task, module, args, status, expected):
    done = task(module, **args)
    assert (done.event["status"], done.event["runner"]) == (status, "controller"), done
    assert {key: done.result.get(key) for key in expected} == expected


@pytest.mark.parametrize("args, expected", [
    ({"file": "d/b.yml"}, {"x": "{{ n }}", "y": 1}),
    ({"dir": "d", "ignore_unknown_extensions": True}, {"x": "{{ n }}", "y": 2}),
    ({"dir": "d", "depth": 1, "ignore_files": [r"\.txt"], "name": "all"},
     {"all": {"x": "{{ n }}", "y": 1}}),
    ({"dir": "d", "files_matching": r"^\d"}, {"y": 2}),
    ({"dir": "d"}, {}),
    ({"file": "absent.yml"}, {}),
])
def test_include_vars(task, tmp_path, args, expected):
    (tmp_path / "vars/d/a").mkdir(parents=True)
    (tmp_path / "vars/d/b.yml").write_text("{x: '{{ n }}', y: 1}")
    (tmp_path / "vars/d/notes.txt").write_text("text")
    (tmp_path / "vars/d/a/1.json").write_text('{"y": 2}')
    done = task("include_vars", **args)
    assert (done.status, done.result.get("ansible_facts")) == (0 if expected else 2, expected), done
