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
        (tmp_path / "filter_plugins").mkdir(exist_ok=True)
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


def plugin(folder, top):
    """The filter `own`, in a file that runs `top` when it is imported."""
    (folder / "filter_plugins").mkdir()
    (folder / "filter_plugins/own.py").write_text(
        f"import jinja2, os, time\nos.chdir({str(folder)!r})\n{top}\nclass FilterModule:\n"
        "    def filters(self): return {'own': jinja2.pass_context(lambda context, x: x)}\n")


def until_there_is(name):
    return {"shell": f"until [ -e {name} ]; do sleep 0.05; done", "timeout": 120,
            "args": {"chdir": "{{ playbook_dir }}"}}


@pytest.mark.parametrize("user", [
    {"debug": {"msg": "{{ 1 | own }}"}}, {"ping": None, "when": "true | own"},
    {"template": {"src": "t.j2", "dest": "{{ playbook_dir }}/out"}}, {"include_tasks": "more.yml"}])
def test_filters_are_imported_before_their_task_comes(play, tmp_path, user):
    plugin(tmp_path, "open('imported', 'w')")
    (tmp_path / "t.j2").write_text("{% if 1 | own %}{% endif %}")
    (tmp_path / "more.yml").write_text("- {ping: , loop: '{{ [1] | own }}'}")
    assert play({"a": {}}, until_there_is("imported"), user) == 1


def test_a_plugin_that_cannot_yet_be_imported_is_tried_again(play, tmp_path):
    plugin(tmp_path, "ready = os.path.exists('ready'); open('tried', 'w'); assert ready")
    play({"a": {}}, until_there_is("tried"),
         {"file": {"path": "{{ playbook_dir }}/ready", "state": "touch"}},
         {"assert": {"that": "true | own"}})


def test_a_task_may_install_what_a_collections_filter_needs(play, tmp_path):
    """Such a filter, as json_query does, looks for its library once, when it is imported."""
    plugin(tmp_path, "")
    folder = tmp_path / "collections/ansible_collections/my/own/plugins/filter"
    folder.mkdir(parents=True)
    (folder / "ready.py").write_text(
        f"import os\nFOUND = os.path.exists({str(tmp_path / 'library')!r})\nclass FilterModule:\n"
        "    def filters(self): return {'ready': lambda x: FOUND}\n")
    # These templates give the helper as many turns to prepare the last one.
    play({"a": {}}, *[{"ping": None, "when": "true | own"}] * 5,
         {"file": {"path": "{{ playbook_dir }}/library", "state": "touch"}},
         {"assert": {"that": "1 | my.own.ready"}})


def test_an_import_that_no_task_comes_to_need_does_not_hold_up_the_end(play, tmp_path):
    plugin(tmp_path, "open('importing', 'w'); time.sleep(1000)")
    play({"a": {}}, until_there_is("importing"), {"meta": "end_play"},
         {"debug": {"msg": "{{ 1 | own }}"}})


def test_no_helper_is_started_for_templates_that_may_not_be_reached(play):
    fancy = {"debug": {"msg": "{{ 1 + 1 }}"}}
    assert play({"a": {"no": False}}, {"ping": None}, {**fancy, "when": "no"},
                {"ping": None, "when": ["no", "1 < 2"]}, {**fancy, "loop": []},
                {**fancy, "tags": "never"}, {"block": [fancy], "when": "no"},
                {"block": [{"ping": None}], "rescue": [fancy]}, handlers=[fancy]) == 0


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
