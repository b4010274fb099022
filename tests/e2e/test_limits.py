"""Input past a stated limit is refused, within 2 GB of memory."""
import json

import pytest

from support.packing import write_tree
from support.tools import memory_cap

BOMB = "a0: &a0 [x]\n" + "".join(
    f"a{level}: &a{level} [{f'*a{level - 1}, ' * 9}]\n" for level in range(1, 12))
PING = ["run", "localhost", "-m", "ping"]
LIST = ["run", "all", "--list-hosts", "-i", "big"]
PLAY = ["play", "big"]
RECURSIVE = "- {hosts: localhost, gather_facts: false, tasks: [%s: self.yml]}"


@pytest.mark.parametrize("words, text, cause", [
    pytest.param(PLAY, BOMB, "with aliases expanded", id="aliases"),
    pytest.param(PLAY, "[" * 100000, "deeper than the limit of 200", id="yaml-depth"),
    pytest.param([*PING, "-a", "@big"], '{"a":' * 100000, "deeper than the limit of 200",
                 id="json-depth"),
    pytest.param(LIST, "h[0:999]x[0:999]y[0:999]", "at most 1000000 hosts", id="ranges"),
    pytest.param(PLAY, RECURSIVE % "import_tasks", "nested more than 64", id="imports"),
    pytest.param(PLAY, RECURSIVE % "include_tasks", "nested more than 64", id="includes"),
])
def test_past_a_limit(modball, words, text, cause):
    (modball.cwd / "big").write_text(text)
    (modball.cwd / "self.yml").write_text(
        f"- {'import' if 'import' in text else 'include'}_tasks: self.yml\n" * 2)
    done = modball(*words, prefix=memory_cap())
    assert done.status == 1 and cause in done.stderr, done


def test_arguments_past_the_limit(modball):
    with open(modball.cwd / "big", "w") as file:
        file.truncate(2 ** 26 + 1)
    done = modball(*PING, "-a", "@big", prefix=memory_cap())
    assert done.status == 1 and "larger than the limit of 64 MiB" in done.stderr, done


HEAD = "- hosts: localhost\n  gather_facts: false\n"


def doubling(name, line):
    """Thirty files, each of which names the next one twice."""
    return {name.format(level): line.replace("NEXT", str(level + 1)) for level in range(30)}


@pytest.mark.parametrize("words, files, cause", [
    pytest.param(LIST, {"big": "a[1:1000000]\nb"}, "more than 1000000 hosts", id="hosts"),
    pytest.param(LIST, {"big": "a" * 256}, "longer than 255 bytes", id="host-name"),
    pytest.param(LIST, {"big": "".join(f"[g{n}:children]\ng{(n + 1) % 5000}\n"
                                       for n in range(5000))}, "would hold itself", id="groups"),
    pytest.param(LIST, {"big/" + "d/" * 17 + "hosts": "a"}, "more than 16 deep", id="folders"),
    pytest.param(PLAY, {"big": "- import_playbook: big\n" * 2}, "nested more than 64",
                 id="playbook-loop"),
    pytest.param(PLAY, {"big": HEAD + "  roles: [r]", "r/meta/main.yml": "dependencies: [r, r]"},
                 "nested more than 64", id="role-loop"),
    pytest.param(PLAY, {"big": HEAD + "  roles: [r]",
                        "r/tasks/main.yml": "- include_role: {name: r}\n" * 2},
                 "nested more than 64", id="included-role-loop"),
    pytest.param(PLAY, {"big": HEAD + "  tasks: [import_tasks: t0]", "t30": "- meta: noop",
                        **doubling("t{}", "- import_tasks: tNEXT\n" * 2)},
                 "more than 100000 times", id="imports-that-fan-out"),
    pytest.param(PLAY, {"big": HEAD + "  roles: [r0]", "r30/meta/main.yml": "",
                        **doubling("r{}/meta/main.yml", "dependencies: [rNEXT, rNEXT]")},
                 "roles more than 20000 times", id="roles-that-fan-out"),
    pytest.param(PLAY, {"big": HEAD + "  tasks:\n" + "  - import_tasks: t\n" * 1000,
                        "t": "- block: []\n" * 1000}, "more than 500000 tasks", id="tasks"),
])
def test_a_project_past_a_limit(modball, words, files, cause):
    write_tree(modball.cwd, files)
    done = modball(*words, prefix=memory_cap())
    assert done.status == 1 and cause in done.stderr, done


def test_links_that_loop_in_a_role(modball):
    write_tree(modball.cwd, {"big": HEAD + "  roles: [r]", "r/vars/main/z.yml": ""})
    for name in "ab":
        (modball.cwd / "r/vars/main" / name).symlink_to(".")
    done = modball(*PLAY, prefix=memory_cap())
    assert done.status == 1 and "does a link loop" in done.stderr, done


def test_what_only_looks_endless_is_answered(modball):
    (modball.cwd / "big").write_text("aaab\nc\n" + "h[0:999][0:999][1:0]\n" * 10000)
    done = modball("run", r"~((a*)*){30}(\b|\B){40}b", *LIST[2:], prefix=memory_cap())
    assert done.stdout.split() == ["hosts", "(1):", "aaab"], done


def evaluate(modball, message, variables=None):
    (modball.cwd / "big").write_text(json.dumps(variables or {}))
    return modball("run", "localhost", "-m", "debug", "-a", json.dumps({"msg": message}),
                   "-e", "@big", "--json", prefix=memory_cap())


def levels(leaf, build, count=40):
    """Variables a0 to aCOUNT, each built from the name of the one before."""
    return {"a0": leaf, **{f"a{n + 1}": build("a" + str(n)) for n in range(count)}}


@pytest.mark.parametrize("variables, cause", [
    pytest.param(levels("x", lambda a: "{{ %s }}" % a * 33), "256 MiB", id="text"),
    pytest.param(levels("x" * 1000, lambda a: "{%% for _ in range(600) %%}{{ %s }}{%% endfor %%}"
                        % a), "256 MiB", id="text-in-jinja"),
    pytest.param(levels("", lambda a: ["{{ %s }}" % a] * 2), "4000000 values", id="lists"),
    pytest.param(levels("x" * 10000, lambda a: "{{ [%s] * 200 }}" % a), "256 MiB",
                 id="lists-in-jinja"),
    pytest.param(levels("x", lambda a: "{{ %s ~ %s }}" % (a, a)), "limit of 7 levels",
                 id="text-that-doubles-in-jinja"),
    pytest.param(levels("x" * 100, lambda a: ["{{ %s | default(0) }}" % a] * 2),
                 "limit of 7 levels", id="lists-that-double-through-jinja"),
    pytest.param({**levels("x", lambda a: "{{ %s }}" % a, 70), "a40": "{{ b }}", "b": "{{ a70 }}"},
                 "recursive loop", id="loop"),
    pytest.param({**levels("x", lambda a: "{{ %s }}" % a), "a0": "{{ b39 }}",
                  **{f"b{n + 1}": "{{ b%d }}" % n for n in range(39)}}, "limit of 64", id="depth"),
])
def test_variables_that_expand_past_a_limit(modball, variables, cause):
    done = evaluate(modball, "{{ a40 }}", variables)
    assert done.status == 2 and cause in done.result["msg"], done


def test_a_file_that_never_ends(modball):
    done = evaluate(modball, "{{ lookup('file', '/dev/zero') }}")
    assert done.status == 2, done
    assert "/dev/zero is larger than the limit of 256 MiB" in done.result["msg"]


def test_a_large_value_may_grow_and_be_passed_on(modball):
    grown = levels("x" * 10000, lambda a: "{{ %s * 2 }}" % a, 7)
    passed_on = {f"a{n + 1}": "{{ a%d ~ '.' }}" % n for n in range(7, 17)}
    done = evaluate(modball, "{{ a17 | length }}", {**grown, **passed_on})
    assert done.result["msg"] == 1280010, done


@pytest.mark.parametrize("use", ["{{ %s }}", "{{ %s | string }}"])
def test_variables_that_expand_to_nothing(modball, use):
    done = evaluate(modball, "<{{ a40 }}>", levels("", lambda a: use % a * 2))
    assert done.result["msg"] == "<>", done


def test_a_costly_variable_is_evaluated_for_each_host(modball):
    (modball.cwd / "hosts").write_text("a\nb\n")
    (modball.cwd / "big").write_text(json.dumps({
        "costly": ["{{ inventory_hostname }}"] * 300, "mine": "{{ costly | last }}",
        "both": "{{ hostvars.a.mine }}{{ hostvars.b.mine }}{{ mine }}"}))
    done = modball("run", "a", "-i", "hosts", "-m", "debug", "-a", "var=both", "-e", "@big",
                   "--json")
    assert done.result["both"] == "aba", done


def test_long_sequences(modball):
    endless = ["loop: '{{ range(10 ** 10) | list }}'", "with_sequence: end=10000000000",
               "loop: '{% for n in range(10 ** 10) %}{% endfor %}'",
               "with_nested: '{{ [range(999) | list] * 3 }}'"]
    (modball.cwd / "big").write_text(HEAD + "  ignore_errors: true\n  tasks:\n" + "".join(
        f"  - debug:\n    {loop}\n" for loop in endless) + "  - debug:\n"
        "      msg: '{{ [range(10 ** 10) | last, 10 ** 9 in range(10 ** 10)] }}'")
    done = modball(*PLAY, "--json", prefix=memory_cap())
    *refused, last = [event["result"]["msg"] for event in done.results]
    assert ["limit of 4000000 values" in message for message in refused] == [True] * 4, refused
    assert last == [10 ** 10 - 1, True]


def test_an_inventory_script_that_never_stops_printing(modball):
    (modball.cwd / "big").write_text("#!/bin/sh\nexec yes\n")
    (modball.cwd / "big").chmod(0o755)
    done = modball(*LIST, prefix=memory_cap())
    assert done.status == 1 and "larger than the limit of 64 MiB" in done.stderr, done


def test_a_large_project_may_share_its_handlers(modball):
    """DebOps imports a role of some 80 files from each of its hundreds of roles."""
    write_tree(modball.cwd, {"big": (HEAD + "  roles: [shared]\n") * 400, "h": "[]",
                             "shared/handlers/main.yml": "- import_tasks: ../../h\n" * 80})
    done = modball(*PLAY, "--syntax-check", prefix=memory_cap())
    assert done.status == 0 and done.stderr == "", done
