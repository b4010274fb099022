"""A slow template holds up its own host, and nothing else."""
import json
import sys

import pytest

FILTERS = """
import pathlib, time

def pause(seconds):
    time.sleep(seconds)
    return True

def mark(name):
    pathlib.Path(name).touch()
    return True

def await_marks(names):
    deadline = time.time() + 90
    while not all(pathlib.Path(name).exists() for name in names):
        assert time.time() < deadline, names
        time.sleep(0.02)
    return True

class FilterModule:
    def filters(self):
        return {function.__name__: function for function in (pause, mark, await_marks)}
"""


@pytest.fixture
def play(modball, tmp_path):
    """Runs tasks on local hosts, given as a mapping of names to their variables."""
    def run(hosts, *tasks, env=None, **keywords):
        (tmp_path / "filter_plugins").mkdir()
        (tmp_path / "filter_plugins/waits.py").write_text(FILTERS)
        (tmp_path / "hosts.json").write_text(json.dumps({"all": {"hosts": hosts, "vars": {
            "ansible_connection": "local", "ansible_python_interpreter": "stub"}}}))
        (tmp_path / "site.yml").write_text(json.dumps([
            {"hosts": "all", "gather_facts": False, "tasks": tasks, **keywords}]))
        done = modball("play", "-i", "hosts.json", "site.yml", "-f", "20", "-vvv", env=env or {})
        assert done.status == 0, done
        return done.stderr.count("started the Jinja helper")
    return run


def test_links_get_their_heartbeats_while_templates_render(play):
    play({f"h{i}": {} for i in range(12)},
         {"ping": None}, {"ping": None, "when": "0.4 | pause"}, env={"MODBALL_HEARTBEAT": "4"})


def test_a_login_and_a_quick_template_pass_a_long_changed_when(play, tmp_path):
    late = tmp_path / "late"
    late.write_text(f"#!/bin/sh\nuntil [ -e '{tmp_path}/a' ]; do sleep 0.05; done\n"
                    f"exec '{sys.executable}' \"$@\"\n")
    late.chmod(0o755)
    play({"a": {}, "b": {"ansible_python_interpreter": str(late)}},
         {"ping": None, "changed_when": "inventory_hostname | mark and ['b'] | await_marks"})


def test_helpers_are_added_for_as_long_as_all_are_held(play):
    assert play(dict.fromkeys("abcd", {}), {"assert": {
        "that": "inventory_hostname | mark and groups.all | await_marks"}}) == 4


def test_quick_templates_share_a_helper(play):
    helpers = play({f"h{i}": {} for i in range(20)},
                   {"debug": {"msg": "{{ item + 1 }}"}, "loop": [1, 2, 3]})
    assert 1 <= helpers <= 3  # more than one only if the machine stalls


def test_a_variable_may_be_replaced_while_it_is_evaluated(play, tmp_path):
    (tmp_path / "slow.yml").write_text(json.dumps(
        {"v": ["{{ 'begun' | mark and ['replaced'] | await_marks }}", "old" * 99]}))
    (tmp_path / "new.yml").write_text("v: new")
    play(dict.fromkeys("ab", {}),
         {"include_vars": "slow.yml", "when": "inventory_hostname == 'b'"},
         {"assert": {"that": "['loaded'] | await_marks and hostvars.b.v == [true, 'old' * 99]"},
          "when": "inventory_hostname == 'a'"},
         {"include_vars": "new.yml",
          "when": ["inventory_hostname == 'b'", "'loaded' | mark and ['begun'] | await_marks"]},
         {"assert": {"that": "'replaced' | mark"}}, strategy="free")
