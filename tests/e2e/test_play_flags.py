"""Choosing, listing and confirming tasks, questions to the user, and when faults are told."""
import json

import pytest

from support.terminal import Terminal

PLAYBOOK = """
- name: first play
  hosts: all
  gather_facts: false
  tasks:
    - {name: early, debug: {}, tags: [b, a]}
- name: second play
  hosts: all
  gather_facts: false
  tags: whole
  roles: [part]
  tasks:
    - block: [{name: middle, debug: {}, tags: "{{ 'm' ~ 1 }}"}]
      rescue: [{name: hidden, debug: {}}]
    - {name: late, debug: {}}
"""
HEAD = "- hosts: all\n  gather_facts: false\n"
FLAGS = ["-i", "a,", "-c", "local", "--interpreter", "stub"]


@pytest.fixture
def project(modball):
    (modball.cwd / "site.yml").write_text(PLAYBOOK)
    (modball.cwd / "roles/part/tasks").mkdir(parents=True)
    (modball.cwd / "roles/part/tasks/main.yml").write_text("- {name: in role, debug: {}}\n")
    return lambda *flags: modball("play", "site.yml", *FLAGS, *flags)


def tasks_of(done):
    return [result["task"] for result in done.results]


def test_listing_tasks_and_tags(project):
    assert project("--list-tasks", "--list-tags", "--skip-tags", "none").stdout == (
        "play: first play\n  tasks:\n    early\tTAGS: [a, b]\n  TASK TAGS: [a, b]\n"
        "play: second play\n  tasks:\n    part : in role\tTAGS: [whole]\n"
        "    middle\tTAGS: [m1, whole]\n    late\tTAGS: [whole]\n  TASK TAGS: [m1, whole]\n")
    listed = [event for event in project("--list-tasks", "-t", "m1", "--json").events
              if event["event"] != "play"]
    assert listed == [{"event": "listed", "task": "middle", "tags": ["m1", "whole"]}]


@pytest.mark.parametrize("name, expected", [
    ("middle", ["middle", "late"]), ("part : in*", ["in role", "middle", "late"]), ("hidden", [])])
def test_start_at_task(project, name, expected):
    done = project("--start-at-task", name, "--json")
    assert tasks_of(done) == expected and ("no task is named" in done.stderr) == (not expected)


def test_step_asks_until_told_to_continue(project, modball):
    with Terminal(modball, "play", "site.yml", *FLAGS, "--step", "--json") as terminal:
        for task, answer in [("early", "y"), ("part : in role", ""), ("middle", "c")]:
            terminal.answer(f"Perform task: TASK: {task} ", answer)
        assert tasks_of(terminal.finish()) == ["early", "middle", "late"]
    done = project("--step")
    assert done.status == 1 and "--step: there is no terminal" in done.stderr


PROMPTS = HEAD + """  vars: {plain: "{{ 1 + 1 }}"}
  vars_prompt:
    - {name: given}
    - {name: shown, prompt: Colour, private: false, default: red}
    - {name: secret, confirm: true, unsafe: true}
    - {name: hashed, encrypt: sha512_crypt, salt: pepper}
  tasks: [{debug: {msg: ["{{ given }}", "{{ shown }}", "{{ secret }}", "{{ hashed[:16] }}"]}}]
"""


def test_vars_prompt(modball):
    (modball.cwd / "site.yml").write_text(PROMPTS)
    with Terminal(modball, "play", "site.yml", *FLAGS, "-e", "given=flag", "--json") as terminal:
        for question, answer in [("Colour [red]: ", ""), ("secret: ", "one"),
                                 ("confirm secret: ", "two"), ("secret: ", "{{ plain }}"),
                                 ("confirm secret: ", "{{ plain }}"), ("hashed: ", "word")]:
            terminal.answer(question, answer)
        given, shown, secret, hashed = terminal.finish().result["msg"]
    assert (given, shown, secret) == ("flag", "red", "{{ plain }}")
    assert hashed.startswith("$6$") and "word" not in hashed


def test_without_a_terminal_a_prompt_takes_its_default(modball):
    (modball.cwd / "site.yml").write_text(
        HEAD + "  vars_prompt: [{name: colour, default: red}]\n  tasks: [debug: var=colour]\n")
    done = modball("play", "site.yml", *FLAGS, "--json")
    assert done.result["colour"] == "red" and "'colour' is not asked for" in done.stderr


def test_force_handlers(modball):
    (modball.cwd / "site.yml").write_text(
        HEAD + "  tasks: [{debug: {}, changed_when: true, notify: tidy}, fail: {}]\n"
        "  handlers: [{name: tidy, debug: {}}]\n")
    assert tasks_of(modball("play", "site.yml", *FLAGS, "--force-handlers", "--json"))[-1] == "tidy"


@pytest.mark.parametrize("keywords, status, told", [
    ("", 1, "modball: site.yml:5:"), (", when: false", 0, "[WARNING]: site.yml:5:"),
    (", tags: never", 0, "[WARNING]: site.yml:5:"), (", when: true", 2, "[WARNING]: site.yml:5:")])
def test_what_modball_cannot_do_is_refused_only_if_it_is_sure_to_be_reached(modball, keywords,
                                                                            status, told):
    (modball.cwd / "site.yml").write_text(
        HEAD + "  tasks:\n    - debug: {}\n    - {ping: {}, connection: winrm%s}\n" % keywords)
    done = modball("play", "site.yml", "-i", "a,", "--json")
    assert done.status == status and told in done.stderr and "'winrm'" in done.stderr, done
    assert bool(done.results) == (status != 1)


def test_only_a_syntax_check_tells_of_what_ansible_reports_late(modball):
    (modball.cwd / "later.yml").write_text("- no_such_module:\n")
    (modball.cwd / "site.yml").write_text(
        HEAD + "  tasks:\n    - {include_tasks: later.yml, when: false}\n"
        "    - {debug: {mgs: x}, when: false}\n")
    assert modball("play", "site.yml", *FLAGS).stderr == ""
    done = modball("play", "site.yml", *FLAGS, "--syntax-check")
    assert done.status == 0, done
    assert "later.yml:1:" in done.stderr and "did you mean 'msg'" in done.stderr


@pytest.mark.parametrize("name", ["fetch", "add_host", "../library/x"])
def test_a_host_cannot_name_what_the_controller_does(modball, name):
    (modball.cwd / "site.yml").write_text(
        HEAD + "  tasks:\n    - {command: echo %s, register: said}\n" % name +
        "    - action: '{{ said.stdout }} name=x src=/etc/passwd dest=taken'\n")
    done = modball("play", "site.yml", *FLAGS, "--json")
    message = done.results[-1]["result"]["msg"]
    assert done.status == 2, done
    assert "may not depend on a host" in message or "does not give" in message


def test_roles_and_includes_as_ad_hoc_tasks(project, modball):
    (modball.cwd / "elsewhere").mkdir()
    done = modball("run", "all", *FLAGS, "--playbook-dir", modball.cwd, "-m", "include_role", "-a",
                   "name=part", "--json", cwd=modball.cwd / "elsewhere")
    assert done.status == 0 and tasks_of(done) == ["include_role", "in role"], done
    done = modball("run", "all", *FLAGS, "-m", "import_tasks", "-a", "roles/part/tasks/main.yml",
                   "--json")
    assert tasks_of(done) == ["in role"]


def test_one_line_and_tree(modball):
    done = modball("run", "all", *FLAGS, "-o", "-t", "saved", "-m", "shell", "-a",
                   "echo a; echo b; echo c >&2")
    assert done.stdout == "a | CHANGED | rc=0 | (stdout) a\\nb (stderr) c\n"
    assert json.loads((modball.cwd / "saved/a").read_text())["stdout"] == "a\nb"
    assert modball("run", "all", *FLAGS, "-o", "-m", "ping").stdout == (
        'a | SUCCESS => {"changed": false, "ping": "pong"}\n')
