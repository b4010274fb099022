"""`modball play`, where Ansible is no oracle: refusals, distrust, output and interruption."""
import shutil
import signal
import textwrap

import pytest

from playbooks import traces
from support import tools

HEAD = "- hosts: {}\n  gather_facts: false\n"
FLAGS = ["-i", "hosts.ini", "--interpreter", "stub", "site.yml"]


@pytest.fixture
def write(modball):
    """`write(name, text)` makes a file in a project of local hosts a, b, c and d."""
    def write_file(name, text):
        path = modball.cwd / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text).lstrip("\n"))

    write_file("hosts.ini", "[all]\na\nb on_b=True\nc\nd\n"
                            "[all:vars]\nansible_connection=local\non_b=False\n")
    shutil.copytree(traces.RECORDED / "library", modball.cwd / "library")
    return write_file


@pytest.fixture
def play(modball, write):
    """`play(body, *flags)` runs one play, given all but its first two lines."""
    def run(body, *flags, hosts="a", **settings):
        body = textwrap.indent(textwrap.dedent(body).lstrip("\n"), "  ")
        write("site.yml", HEAD.format(hosts) + body)
        return modball("play", *FLAGS, *flags, **settings)

    return run


def steps(done, host="a"):
    return [f"{r['status']} {r['task']}" for r in done.results if r["host"] == host]


def last_message(done):
    return done.results[-1]["result"]["msg"]


@pytest.mark.parametrize("flags", [[], ["--syntax-check"]])
def test_every_refusal_is_listed_before_anything_runs(play, write, modball, flags):
    write("later.yml", "- ping:\n- no_such_module:\n")
    write("secret.yml", "$ANSIBLE_VAULT;1.1;AES256\n3030\n")
    write("roles/r/tasks/main.yml", "- ping:\n  becom: true\n")
    done = play("""
        strategy: debug
        vars_prompt: [{prompt: x}]
        vars_files: [secret.yml]
        roles: [r, absent]
        tasks:
          - file: {path: touched, state: touch}
          - debug:
              msg: "{{ lookup('dig', 'x') }}"
          - ping:
            with_nothing: x
          - meta: refresh_nothing
          - include_tasks: later.yml
          - include_tasks: later.yml
            become: true
          - ping:
            connection: winrm
          - ping:
            retries: many
          - name: nothing
          - ping: stray words
          - import_tasks: absent.yml
          - just text
        """, *flags)
    assert done.status == 1 and done.stdout == ""
    assert not (modball.cwd / "touched").exists()
    lines = done.stderr.splitlines()
    refused = [
        ("site.yml:3:", "'debug'"), ("site.yml:4:", "vars_prompt"),
        ("main.yml:2:", "did you mean 'become'"), ("site.yml:6:", "no role 'absent'"),
        ("site.yml:16:", "'become' is not a keyword of include_tasks"), ("site.yml:18:", "winrm"),
        ("site.yml:20:", "must be a number"), ("site.yml:21:", "no module"),
        ("site.yml:22:", "key=value"), ("site.yml:23:", "absent.yml"),
        ("site.yml:24:", "must be a mapping"), ("site.yml:12:", "no lookup named 'nothing'")]
    left_for_the_run = [
        ("secret.yml:", "ault"), ("site.yml:13:", "refresh_nothing"),
        ("later.yml:2:", "no_such_module")]
    expected = [("modball: ", *fault) for fault in refused]
    if flags:
        expected += [("[WARNING]: ", *fault) for fault in left_for_the_run]
    for start, place, cause in expected:
        assert any(line.startswith(start) and place in line and cause in line
                   for line in lines), (place, lines)
    assert len(lines) == len(expected), lines


@pytest.mark.parametrize("text, cause", [
    ("", "no plays"),
    ("hosts: a\n", "expected a list of plays"),
    ("- tasks: []\n", "needs 'hosts'"),
    ("- hosts: a\n  task: []\n", "did you mean 'tasks'"),
    ("- hosts: a\n tasks: [\n", "site.yml:2"),
    ("- hosts: a\n  serial: half\n", "'serial' must be a number"),
    ("- import_playbook: site.yml\n- import_playbook: site.yml\n", "lead back to itself"),
    ("- hosts: a\n  tasks:\n  - {whne: x, ping: }\n", "did you mean 'when'"),
    ("- hosts: a\n  tasks:\n  - import_tasks: '{{ on_b }}'\n", "cannot use facts or inventory"),
])
def test_a_bad_playbook_is_explained(modball, write, text, cause):
    write("site.yml", text)
    done = modball("play", *FLAGS)
    assert done.status == 1 and cause in done.stderr and "site.yml:" in done.stderr, done


def test_a_later_play_with_bad_host_variables_stops_the_first(modball, write):
    write("host_vars/b.yml", "$ANSIBLE_VAULT;1.1;AES256\n3030\n")
    write("site.yml", "".join(HEAD.format(host) + "  tasks: [debug: ]\n" for host in "ab"))
    done = modball("play", *FLAGS)
    assert (done.status, done.stdout) == (1, "") and "host_vars/b.yml:" in done.stderr, done


def test_a_broken_condition_keeps_the_message_of_the_task(play):
    done = play("tasks: [{fail: {msg: cause}, register: r, changed_when: r.rc}]", "--json")
    assert "in 'changed_when'" in last_message(done) and "said: cause" in last_message(done)


def test_endless_includes_end_the_run_even_if_rescued(play, write):
    write("again.yml", "- {block: [include_tasks: again.yml], rescue: [include_tasks: again.yml]}")
    done = play("tasks: [include_tasks: again.yml]", "--json")
    assert done.status == 1 and "again.yml:1: includes are nested more than 64" in done.stderr, done


def test_an_include_with_a_templated_name_is_checked_when_reached(play, write):
    write("a.yml", "- debug:\n- ping:\n  strategy: debug\n")
    done = play("""tasks: [include_tasks: "{{ inventory_hostname }}.yml"]""", "--json")
    assert done.status == 2 and "a.yml:3: 'strategy'" in last_message(done)
    assert "ok debug" not in steps(done)


def test_an_undefined_variable_is_named_with_its_place(play):
    done = play("tasks:\n  - ping:\n  - debug: {msg: '{{ nowhere }}'}", "--json")
    assert done.status == 2
    assert "site.yml:5" in last_message(done) and "nowhere" in last_message(done)


def test_what_a_host_returns_is_never_evaluated(play, write):
    write("show.yml", "- debug: {msg: '{{ item }} {{ passed }}'}\n")
    done = play("""
        vars: {secret: hidden}
        tasks:
          - reply: {text: !unsafe "{{ secret }}", ansible_facts: {fact: !unsafe "{{ secret }}"}}
            register: r
          - set_fact: {copy: "{{ r.text }}"}
          - debug: {msg: "{{ fact }} {{ copy }} {{ hostvars.a.r.text }} {{ ansible_facts.fact }}"}
          - debug: {msg: "{{ item }}"}
            with_items: ["{{ r.text }}"]
          - include_tasks: show.yml
            loop: ["{{ r.text }}"]
            vars: {passed: "{{ fact }}"}
          - block: [fail: {msg: "{{ fact }}"}]
            rescue: [debug: {msg: "{{ ansible_failed_result.msg }}"}]
        """, "--json")
    assert done.status == 0 and "hidden" not in done.stdout, done
    assert done.results[2]["result"]["msg"] == " ".join(["{{ secret }}"] * 4)


@pytest.mark.parametrize("task", ['debug: "{{ r.args }}"', 'debug: {var: "{{ r.args.var }}"}'])
def test_a_host_cannot_supply_an_expression(play, task):
    done = play(f"""
        tasks:
          - {{reply: {{args: {{var: 6 * 7000}}}}, register: r}}
          - {task}
        """, "--json")
    assert done.status == 2 and "42000" not in done.stdout


@pytest.mark.parametrize("task", [
    """{assert: {that: "{{ r.tests }}"}}""",
    """{assert: {that: "{{ item }}"}, loop: "{{ r.tests }}"}""",
    """{assert: {that: "{{ item }}"}, with_items: ["{{ r.tests }}"]}""",
])
def test_a_host_cannot_supply_a_condition(play, task):
    done = play(f"tasks: [{{reply: {{tests: [1 == 1]}}, register: r}}, {task}]", "--json")
    assert done.status == 2 and any(words in done.stdout
                                    for words in ("not a boolean", "never evaluated")), done


def test_a_value_cannot_add_an_argument(play):
    done = play("""
        vars: {word: "x changed=true"}
        tasks: ["reply": "msg={{ word }}"]
        """, "--json")
    assert done.event["status"] == "ok" and done.result["msg"] == "x changed=true"


def test_facts_cannot_steer_a_connection(play, write):
    """Were any of these to count, the next task would fail on a name that does not exist."""
    write("host_vars/a.yml", """
        transport: local
        ansible_flavour: stub
        ansible_connection: "{{ transport }}"
        ansible_python_interpreter: "{{ hostvars.a.ansible_flavour }}"
        """)
    done = play("""
        tasks:
          - reply:
              ansible_facts:
                ansible_connection: absent
                ansible_become: true
                ansible_become_method: absent
                ansible_sh_interpreter: /absent
                ansible_ssh_host_key_checking: false
                ansible_remote_tmp: /dev/null/absent
                inventory_hostname: b
                groups: {}
                transport: absent
                ansible_flavour: /absent
                ansible_way: local
          - reply: {msg: "{{ inventory_hostname }} {{ transport }} {{ groups.all[0] }}"}
            connection: "{{ ansible_way }}"
        """, "--json")
    assert done.status == 0 and last_message(done) == "a absent a", done
    assert "a host may not set: ansible_connection, ansible_become," in done.stderr


def test_a_delegate_is_reached_by_its_own_variables(play, write, bare_python):
    write("host_vars/b.yml", f"ansible_python_interpreter: {bare_python}\n")
    done = play("tasks: [reply: , {reply: , delegate_to: b}]", "--json")
    assert [(r["runner"], r.get("delegate")) for r in done.results] == [
        ("stub", None), ("python", "b")]


@pytest.mark.parametrize("flags", [["--json"], ["-vvv"], ["-D"]])
def test_no_log_hides_results_items_and_errors(play, write, flags):
    write("inner.yml", "- meta: noop\n")
    done = play("""
        no_log: true
        ignore_errors: true
        vars: {secret: hunter2}
        tasks:
          - debug: {msg: "{{ secret }}"}
          - reply: {warnings: ["{{ secret }}"], changed: true, diff: {prepared: "{{ secret }}"}}
          - {fail: {msg: "{{ item }}"}, loop: ["{{ secret }}"]}
          - {debug: , loop: ["{{ secret }}"], when: false}
          - {debug: , loop: [1], loop_control: {label: "{{ secret }}"}}
          - {fail: {msg: "{{ secret }}"}, retries: 1, delay: 0}
          - {debug: , loop: "{{ secret }}"}
          - {debug: , become: true, become_method: "{{ secret }}"}
          - {debug: {msg: "{{ secret }}"}, no_log: "{{ undefined }}"}
          - {debug: {msg: "{{ secret }}"}, no_log: "{{ item }}", loop: [true]}
          - {include_tasks: inner.yml, loop: ["{{ secret }}"]}
          - {debug: {msg: shown}, no_log: false}
        """, *flags)
    assert done.status == 0 and "shown" in done.stdout, done
    assert "hunter2" not in done.stdout + done.stderr, done


def test_any_errors_fatal_counts_every_host_as_rescued(play):
    done = play("""
        any_errors_fatal: true
        tasks:
          - block: [{fail: {msg: why}, when: on_b}]
            rescue: [debug: {msg: "{{ ansible_failed_result.msg }}"}]
        """, "--json", hosts="a,b")
    assert done.status == 0
    assert [r["result"]["msg"] for r in done.results if r["task"] == "debug"] == ["why", "why"]
    assert [(e["rescued"], e["failed"]) for e in done.events if e["event"] == "recap"] == [
        (1, 0), (1, 0)]


def test_an_unreachable_host_under_any_errors_fatal_ends_the_run(play, modball):
    play("""
        any_errors_fatal: true
        tasks: [reply: {unreachable: "{{ on_b }}"}, debug: ]
        """, "--syntax-check", hosts="a,b")
    with open(modball.cwd / "site.yml", "a") as file:
        file.write(HEAD.format("c") + "  tasks: [debug: ]\n")
    done = modball("play", *FLAGS, "--json")
    assert done.status == 4 and [r["task"] for r in done.results] == ["reply", "reply"]


def test_max_fail_percentage_counts_a_host_that_has_an_always_section(play):
    done = play("""
        max_fail_percentage: 0
        tasks:
          - block: [{fail: , when: on_b}, {name: rest, debug: }]
            always: [{name: tidy, debug: }]
          - {name: after, debug: }
        """, "--json", hosts="a,b")
    assert done.status == 2 and steps(done) == ["skipped fail", "ok tidy"]


def test_each_host_includes_in_its_own_order(play, write):
    write("say.yml", "- {name: '{{ item }}', debug: }\n")
    write("host_vars/a.yml", "words: [x, y]\n")
    write("host_vars/b.yml", "words: [y, x]\n")
    done = play("""tasks: [{include_tasks: say.yml, loop: "{{ words }}"}]""", "--json", hosts="a,b")
    assert (steps(done, "a")[1:], steps(done, "b")[1:]) == (["ok x", "ok y"], ["ok y", "ok x"])


def test_a_missing_handler_ends_the_run(play):
    body = """
        tasks: [{debug: , changed_when: true, notify: restrat}, debug: ]
        handlers: [{name: restart, debug: }]
        """
    done = play(body, "--json")
    assert done.status == 1 and steps(done) == ["changed debug"]
    assert "site.yml:3: The requested handler 'restrat' was not found" in done.stderr
    assert "did you mean 'restart'?" in done.stderr
    done = play(body, "--json", env={"ANSIBLE_ERROR_ON_MISSING_HANDLER": "no"})
    assert done.status == 0 and len(done.results) == 2 and "restrat" in done.stderr


@pytest.mark.parametrize("keyword, flags", [("throttle: 1", []), ("", ["-f", "1"])])
def test_hosts_take_turns(play, modball, keyword, flags):
    done = play(f"""
        {keyword}
        tasks:
          - shell: cd {modball.cwd} && mkdir busy && sleep 0.05 && rmdir busy
        """, *flags, hosts="all")
    assert done.status == 0, done


def test_a_roles_file_must_be_named_by_text(play, write):
    write("roles/web/tasks/main.yml", "- debug:")
    for value, status in ("[other]", 1), ("'{{ [1] }}'", 2):
        done = play(f"tasks: [include_role: {{name: web, vars_from: {value}}}]", "--json")
        assert done.status == status and "ok debug" not in steps(done), done
        assert "Expected a string for vars_from" in done.stdout + done.stderr


def test_the_gathering_settings_went_with_2_18(modball, write):
    write("site.yml", "- hosts: a")
    done = modball("play", *FLAGS, "--syntax-check", "--template-rules", "2.20",
                   env={"ANSIBLE_FACT_PATH": "facts"})
    assert done.status == 0 and "fact_path is ignored from ansible-core 2.18 on" in done.stderr


def test_malformed_action_groups_are_warned_of(play, write):
    groups = {
        "extra": ("{metadata: {}, also: 1}", "but got keys: also, metadata"),
        "twice": ("{metadata: {}}, {metadata: {}}", "multiple metadata entries."),
        "listed": ("{metadata: [a]}", "not a dictionary. Got ['a']"),
        "unknown": ("{metadata: {extends: a}}", "unexpected keys: extends"),
        "typed": ("{metadata: {extend_group: 1}}", "extend_group is 1 (expected type list)"),
    }
    write("collections/ansible_collections/acme/kit/meta/runtime.yml",
          "action_groups:\n  fine: [{metadata: {extend_group: [%s]}}]\n" % ", ".join(groups)
          + "".join(f"  {name}: [{entries}]\n" for name, (entries, _) in groups.items()))
    body = "module_defaults: {group/acme.kit.fine: {}}\ntasks: [debug: , debug: ]"
    warnings = play(body).stderr.splitlines()
    assert len(warnings) == len(groups), warnings
    for warning, (name, (_, ending)) in zip(warnings, groups.items()):
        assert f"action_group acme.kit.{name} " in warning and warning.endswith(ending)
    assert not play(body, env={"ANSIBLE_VALIDATE_ACTION_GROUP_METADATA": "no"}).stderr


def test_end_host_says_what_it_did_for_each_host(play):
    done = play("tasks: [{meta: end_host, when: on_b}]", "-vv", hosts="a,b")
    assert "META: ending play for b\n" in done.stdout
    assert "META: end_host conditional evaluated to False, continuing execution for a" \
        in done.stdout


def test_hosts_run_at_once(play, modball):
    done = play(f"""
        tasks:
          - shell: mkdir x$$; until [ $(ls -d x* | wc -l) = 4 ]; do sleep .02; done
            args: {{chdir: {modball.cwd}}}
            timeout: 100
        """, hosts="all")
    assert done.status == 0, done


def test_timeout_and_async_reach_the_module(play):
    done = play("""
        tasks:
          - {command: sleep 100, timeout: 1, ignore_errors: true}
          - {command: "true", async: 100, poll: 0}
        """, "--json")
    assert steps(done) == ["failed command", "changed command"], done
    assert "ansible_job_id" in done.results[1]["result"]


@pytest.mark.parametrize("task", [
    "shell: touch {}; sleep 600",
    "{{command: touch {}, until: false, delay: 600}}",
    "{{command: touch {}, loop: [1, 2], loop_control: {{pause: 600}}}}",
])
def test_an_interrupt_stops_the_run(play, modball, task):
    started = modball.cwd / "started"
    play(f"""
        ignore_errors: true
        tasks:
          - block:
              - {task.format(started)}
            always: [debug: ]
        """, "--syntax-check")
    process = modball.start("play", *FLAGS, "--json")
    tools.wait_until(started.exists, "the task starts")
    process.send_signal(signal.SIGINT)
    done = modball.finish(process)
    assert done.status == 130 and [r["status"] for r in done.results] == ["failed"], done
    assert tools.leftovers(modball.home / ".ansible/tmp") == []


def test_output_for_people(play, write):
    write("roles/r/tasks/main.yml", "- {name: change, reply: {changed: true}, notify: tell}\n")
    done = play("""
        name: The play
        roles: [r]
        tasks:
          - {reply: , loop: [{k: 1}], loop_control: {label: one}, delegate_to: b}
          - {fail: {msg: "\\e[2J"}, ignore_errors: true}
          - {reply: , when: false}
        handlers: [{name: tell, debug: {msg: told}}]
        """)
    assert [line.rstrip("* ") for line in done.stdout.splitlines() if line] == [
        "PLAY [The play]",
        "TASK [r : change]", "changed: [a]",
        "TASK [reply]", "ok: [a -> b] => (item=one)",
        "TASK [fail]", "fatal: [a]: FAILED! => {", '    "changed": false,',
        '    "msg": "\\u001b[2J"', "}", "...ignoring",
        "TASK [reply]", "skipping: [a]",
        "RUNNING HANDLER [tell]", "ok: [a] => {", '    "msg": "told"', "}",
        "PLAY RECAP",
        "a                          : ok=4    changed=1    unreachable=0    failed=0    "
        "skipped=1    rescued=0    ignored=1"]


def test_list_hosts_runs_nothing(play):
    done = play("tasks: [fail: ]", "--list-hosts", "-l", "!c", "--json", hosts="all")
    assert (done.status, done.events) == (
        0, [{"event": "play", "play": "all", "hosts": ["a", "b", "d"]}])


def test_a_failure_ends_the_run_after_its_playbook(play, write):
    write("next.yml", HEAD.format("c") + "  tasks: [debug: ]\n")
    assert steps(play("tasks: []", "next.yml", "--json"), "c") == ["ok debug"]
    done = play("tasks: [{fail: , when: on_b}]", "next.yml", "--json", hosts="a,b")
    assert done.status == 2 and steps(done, "c") == []


def test_smart_gathering_asks_each_host_once(modball, write):
    write("site.yml", """
        - {hosts: a, gather_subset: "!all"}
        - {hosts: [a, b], gather_subset: "!all"}
        """)
    done = modball("play", *FLAGS, "--json", env={"ANSIBLE_GATHERING": "smart"})
    assert [(r["host"], r["task"]) for r in done.results] == [
        ("a", "Gathering Facts"), ("b", "Gathering Facts")]


def test_a_role_in_a_collection_finds_its_modules(play, write):
    root = "collections/ansible_collections/acme/shop"
    write(f"{root}/roles/web/tasks/main.yml", "- hello: {name: '{{ role_name }}'}\n")
    write(f"{root}/plugins/modules/hello.sh", '#!/bin/sh\n# WANT_JSON\ncat "$1"\n')
    assert play("roles: [acme.shop.web]", "--json").result["name"] == "web"


def test_the_example_rolls_out_over_ssh_and_then_changes_nothing(modball, sshd, runner):
    folder = tools.SOURCE / "docs/examples/rolling-update"
    names = ["web1", "web2", "web3"]
    inventory = sshd.inventory(modball.cwd / "hosts.ini", names)
    inventory.write_text("[web]\n" + inventory.read_text())
    base = modball.cwd / "shop"

    def roll_out(*flags):
        done = modball("play", "-i", inventory, *sshd.login, folder / "site.yml", "--interpreter",
                       runner, "-e", f"base_dir={base}", *flags)
        assert done.status == 0, done
        return done

    first = roll_out("--diff")
    assert first.stdout.count("RUNNING HANDLER [shop : Restart the shop]") == 3
    assert "+peers = web1, web3\n" in first.stdout
    assert (base / "web2/running.conf").read_text().endswith("search = on\nreviews = off\n")
    assert sorted(path.name for path in (base / "pool").iterdir()) == names
    assert {result["status"] for result in roll_out("--json").results} == {"ok", "skipped"}


def test_a_role_with_modules_is_not_searched_for_other_tasks_files(play, write, modball):
    write("roles/a/library/unused.py", "")
    write("roles/a/vars/special.yml", "x: a")
    write("roles/b/vars/default.yml", "x: b")
    write("roles/b/tasks/main.yml", """
        - include_vars: "{{ item }}"
          with_first_found: [special.yml, default.yml]
        - fetch: src={{ inventory_file }} dest=fetched flat=yes
        """)
    done = play("""
        roles: [a, b]
        tasks:
          - debug: {msg: "{{ [x, ansible_search_path, ansible_inventory_sources] }}"}
        """, "--json")
    here = modball.cwd.resolve()
    assert last_message(done) == ["b", [str(here)], [str(here / "hosts.ini")]]
    assert (here / "fetched").exists()


def test_fetch_lands_beside_a_playbook_that_is_its_own_role(play, write, modball):
    write("tasks/main.yml", "- fetch: src={{ inventory_file }} dest=fetched flat=yes")
    done = play("roles: [.]")
    assert (modball.cwd / "fetched").exists(), done


def test_variables_that_describe_the_delegate_and_the_role(play, write):
    write("roles/r/tasks/main.yml", """
        - debug:
            msg: "{{ [role_uuid | length, ansible_delegated_vars | list,
                      ansible_delegated_vars.b.on_b, on_b] }}"
          delegate_to: b
        """)
    assert last_message(play("roles: [r]", "--json")) == [36, ["b"], True, False]


def test_a_condition_sees_the_address_and_the_user(play):
    done = play("""
        tasks:
          - debug:
            when: ansible_host == 'a' and ansible_user == 'someone' and ansible_port is undefined
          - debug:
            delegate_to: "{{ absent }}"
            when: false
        """, "--json", "-u", "someone", "-e", "ansible_connection=ssh")
    assert steps(done) == ["ok debug", "skipped debug"]
