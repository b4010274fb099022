"""A host that misbehaves harms only its own task."""
import json
import os
import re
from pathlib import Path

import pytest

from support.packing import write_tree
from support.tools import SYSTEM_PYTHON, leftovers

MOCK = Path(__file__).parent / "support/hostile.py"
CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f]")


@pytest.fixture
def beside_a_good_host(modball, tmp_path):
    def run(trick, *words):
        (tmp_path / "hosts").write_text(
            f"bad ansible_python_interpreter='{SYSTEM_PYTHON} {MOCK} {trick}'\n"
            "good ansible_python_interpreter=stub\n")
        return modball(*words, "-i", "hosts", "-c", "local", "--max-output", "1M")
    return run


@pytest.mark.parametrize("trick, complaint", [
    ("endless-banner", "before a runner started"),
    ("endless-output", "more than 1 MiB"),
    ("endless-stderr", "outside any task"),
    ("never-done", "did not end within"),
    ("false-length", "a frame claims 4294967295 bytes"),
    ("short-frame", "outcome is unknown"),
    ("unknown-frame", "damaged"),
    ("bad-done", "damaged"),
    ("bad-greeting", "damaged"),
    ("deep", "nested deeper"),
])
def test_only_its_own_task_fails(beside_a_good_host, trick, complaint):
    outcome = beside_a_good_host(trick, "run", "all", "-m", "ping", "--json", "--task-timeout", "3")
    results = {event["host"]: event for event in outcome.results}
    assert (outcome.status, results["good"]["status"]) == (2, "ok")
    assert complaint in results["bad"]["result"]["msg"]


@pytest.mark.parametrize("trick", ["endless-banner", "bad-error"])
def test_no_control_character_reaches_the_terminal_in_a_failure(beside_a_good_host, trick):
    outcome = beside_a_good_host(trick, "run", "bad", "-m", "ping", "-vvvv")
    assert outcome.status == 2 and "owned" in outcome.stdout, outcome
    assert not CONTROL.search(outcome.stdout + outcome.stderr)


@pytest.mark.parametrize("words", [["run", "bad", "-m", "ping"], ["run", "bad", "-a", "true"],
                                   ["play", "play.yml"]], ids=["json", "command", "play"])
def test_no_control_character_reaches_the_terminal(beside_a_good_host, tmp_path, words):
    (tmp_path / "play.yml").write_text(
        "- hosts: bad\n  gather_facts: false\n  tasks:\n    - {ping: , register: got}\n"
        "    - name: '{{ got.msg }}'\n      debug: {msg: '{{ item }}'}\n"
        "      loop: ['{{ got.msg }}']\n")
    outcome = beside_a_good_host("escapes", *words, "-vvvv", "-D", "--stream",
                                 "--keep-remote-files")
    assert outcome.status == 0 and "owned" in outcome.stdout and "owned" in outcome.stderr, outcome
    assert not CONTROL.search(outcome.stdout + outcome.stderr)


@pytest.mark.parametrize("seed", range(int(os.environ.get("MODBALL_TEST_SEEDS", 1))))
@pytest.mark.parametrize("flag", ["--json", "-vv"])
def test_results_of_any_shape_are_survived(beside_a_good_host, tmp_path, flag, seed):
    calls = [{"ping": None}, {"command": "true"}, {"setup": None}, {"script": "play.yml"},
             {"copy": "src=play.yml dest=/f"}, {"copy": "src=tree dest=/f"},
             {"template": "src=tree/a dest=/f"}, {"fetch": "src=/f dest=got"},
             {"package": "name=none"}, {"service": "name=none"},
             {"async_status": "jid=" + "0" * 16},
             {"ping": None, "until": "got is changed", "retries": 2, "delay": 0}]
    tasks = [task for call in calls for task in (
        {**call, "register": "got"}, {**call, "loop": [0] * 25, "register": "got"},
        {"debug": "var=got"})]
    write_tree(tmp_path, {"tree/a": "a", "play.yml": json.dumps([
        {"hosts": "bad", "gather_facts": False, "ignore_errors": True, "ignore_unreachable": True,
         "tasks": tasks},
        {"hosts": "good", "gather_facts": False, "tasks": [{"ping": "data=unharmed"}]}])})
    outcome = beside_a_good_host(f"nonsense{flag}{seed}", "play", "play.yml", "-D", flag)
    assert outcome.status == 0 and '"unharmed"' in outcome.stdout, outcome
    assert not CONTROL.search(outcome.stdout + outcome.stderr)
    assert flag != "--json" or len(outcome.results) == len(tasks) + 1


def test_it_cannot_choose_where_a_fetch_lands(beside_a_good_host, tmp_path):
    outcome = beside_a_good_host("names", "run", "bad", "-m", "fetch", "-a", "src=/f dest=a/b/c")
    assert outcome.status == 0, outcome
    assert leftovers(tmp_path / "a") == ["b", "b/c", "b/c/bad", "b/c/bad/f"]


def test_a_name_that_it_gives_cannot_lead_a_fetch_outside(beside_a_good_host, tmp_path):
    (tmp_path / "play.yml").write_text("""
- hosts: bad
  gather_facts: false
  tasks:
    - {ping: , register: got}
    - fetch: {src: "{{ got.stat.path }}", dest: a/b/c}
""")
    outcome = beside_a_good_host("names", "play", "play.yml", "--json")
    assert "would be saved outside" in outcome.results[1]["result"]["msg"]
    assert not (tmp_path / "a").exists()


def test_it_cannot_hold_the_others_up_with_many_large_diffs(beside_a_good_host):
    lines = beside_a_good_host("diffs", "run", "bad", "-m", "ping", "-D").stdout.splitlines()
    assert (lines.count(" same"), lines.count("-same")) == (4, 2)


def test_endless_output_from_raw_fails_only_its_own_task(beside_a_good_host):
    outcome = beside_a_good_host("", "run", "all", "-m", "raw", "--json", "-a",
                                 "[ {{ inventory_hostname }} = good ] || yes")
    results = {event["host"]: event["result"] for event in outcome.results}
    assert results["good"]["rc"] == 0 and "more than 1 MiB" in results["bad"]["msg"]


def test_it_cannot_fill_the_disk_through_a_fetch(beside_a_good_host, tmp_path):
    outcome = beside_a_good_host("endless-file", "run", "bad", "-m", "fetch", "-a", "src=/f dest=a",
                                 "--json")
    assert "far more" in outcome.result["msg"] and leftovers(tmp_path / "a") == ["bad"]


def test_its_facts_steer_nothing_and_are_never_evaluated(beside_a_good_host, tmp_path):
    (tmp_path / "play.yml").write_text("""
- hosts: bad
  gather_facts: false
  tasks:
    - {ping: , register: got}
    - ping:
    - ping: {data: "{{ got.text }} {{ honest }} {{ ansible_facts.honest }}"}
      delegate_to: good
""")
    outcome = beside_a_good_host("facts", "play", "play.yml", "--json")
    assert [event["status"] for event in outcome.results] == ["ok"] * 3, outcome
    assert outcome.results[2]["result"]["ping"] == \
        "{{ lookup('file', '/etc/passwd') }} {{ 6 * 7 }} {{ 6 * 7 }}"
