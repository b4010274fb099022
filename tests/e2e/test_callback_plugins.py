"""Callback plugins, the log and the fact cache."""
import json
import re
from xml.etree import ElementTree

import pytest

from support.projects import LOCAL, ansible_playbook, write_files

RECORDER = """
    import json
    from ansible.plugins.callback import CallbackBase

    class CallbackModule(CallbackBase):
        CALLBACK_VERSION = 2.0
        CALLBACK_TYPE = "stdout"
        CALLBACK_NAME = "recorder"

        def say(self, *words):
            self._display.display("said " + json.dumps(words))

        def v2_playbook_on_start(self, playbook):
            self.say("playbook", playbook._file_name)

        def v2_playbook_on_play_start(self, play):
            self.variables = play.get_variable_manager()
            self.say("play", play.get_name(), play.hosts, self.variables.extra_vars["given"])

        def v2_playbook_on_no_hosts_matched(self):
            self.say("no hosts")

        def v2_playbook_on_task_start(self, task, is_conditional):
            self.uuid = task._uuid
            self.say("task", task.get_name(), task.action, task.get_path().split("/")[-1],
                     task.tags)

        def v2_playbook_on_handler_task_start(self, task):
            self.uuid = task._uuid
            self.say("handler", task.get_name())

        def v2_runner_on_start(self, host, task):
            self.say("start", host.name, self.variables.get_vars(host=host)["colour"])

        def v2_playbook_on_include(self, included):
            self.say("include", included._filename.split("/")[-1],
                     [host.name for host in included._hosts])

        def v2_on_file_diff(self, result):
            if result._result.get("diff"):
                self.say("diff", result._host.name)

        def v2_playbook_on_stats(self, stats):
            self.say("stats", {host: stats.summarize(host) for host in stats.processed},
                     stats.custom)

        def report(self, event, result, **more):
            value = result._result
            if result._task.action != "include_tasks":
                self.say(event, result._host.get_name(), result._task._uuid == self.uuid,
                         result.is_changed(), value.get("stdout"), self._get_item_label(value),
                         "censored" in value, bool(more.get("ignore_errors")))

    for event in ("on_ok", "on_failed", "on_skipped", "retry", "item_on_ok", "item_on_skipped"):
        setattr(CallbackModule, f"v2_runner_{event}",
                lambda self, result, event=event, **more: self.report(event, result, **more))
    """

PROJECT = {
    "hosts": "one colour=red",
    "callback_plugins/recorder.py": RECORDER,
    "roles/greet/tasks/main.yml": "- {name: Greet, command: echo hello, notify: Wave, tags: [hi]}",
    "more.yml": "- debug: msg=included",
    "play.yml": """
        - name: First
          hosts: all
          gather_facts: false
          roles: [greet]
          handlers: [{name: Wave, command: echo bye}]
          tasks:
            - {command: "echo {{ item }}", loop: [a, b], when: item == 'a'}
            - {command: "false", ignore_errors: true}
            - {command: echo secret, no_log: true}
            - {ping: {}, when: false}
            - {shell: "test -e again || ! touch again", register: r, until: r.rc == 0, delay: 0}
            - copy: {content: new, dest: "{{ playbook_dir }}/copied"}
            - include_tasks: more.yml
            - set_stats: {data: {n: 1, l: [x], d: {a: 1}}}
            - set_stats: {data: {n: 2, l: [y], d: {b: 2}}}
            - set_stats: {data: {n: 5}, per_host: true}
        - {hosts: nobody, tasks: []}
        """,
}


def said(outcome):
    assert outcome.status == 0 and "WARNING]: Fail" not in outcome.stderr, outcome
    return [json.loads(line[5:]) for line in outcome.stdout.splitlines() if line.startswith("said")]


@pytest.mark.modules
def test_a_callback_sees_what_it_does_under_ansible(modball):
    write_files(modball, PROJECT)
    words = ["-i", "hosts", "play.yml", "-e", "given=yes", "--diff", *LOCAL]
    env = {"ANSIBLE_STDOUT_CALLBACK": "recorder"}
    ours = modball("play", *words, env=env)
    for name in "again", "copied":
        (modball.cwd / name).unlink()
    assert said(ours) == said(ansible_playbook(modball, *words, env=env))
    assert len(said(ours)) == len(ours.stdout.splitlines()) > 40


@pytest.mark.modules
def test_ansibles_own_callbacks_and_the_log(modball):
    write_files(modball, {
        "ansible.cfg": """
            [defaults]
            callbacks_enabled = ansible.posix.profile_tasks, junit
            deprecation_warnings = false
            log_path = run.log
            show_custom_stats = true
            """,
        "play.yml": """
            - hosts: all
              gather_facts: false
              tasks:
                - {name: Loud, command: 'printf "\\033[2Jwiped"'}
                - {name: Broken, fail: {msg: "no good"}, ignore_errors: true}
                - set_stats: {data: {count: 1}}
            """})
    words = ["play", "-i", "a,b", "play.yml", *LOCAL]
    plain = modball(*words, env={"JUNIT_OUTPUT_DIR": "junit"})
    assert plain.status == 0 and not plain.stderr, plain
    assert re.search(r"TASK \[Loud\] \*+\n\w+day .*\nchanged", plain.stdout), plain
    assert re.search(r"PLAY RECAP(?s:.*)\nLoud -+ \d", plain.stdout), plain
    assert '\tRUN: {"count": 2}' in plain.stdout
    report, = (modball.cwd / "junit").iterdir()
    assert len(list(ElementTree.parse(report).iter("testcase"))) == 6
    log = (modball.cwd / "run.log").read_text()
    assert len(re.findall(r"^[-\d]+ [\d:,]+ p=\d+ u=\S+ n=ansible \| a +: ok=3 .*ignored=1$", log,
                          re.MULTILINE)) == 1 and log.count("Loud ---") == 1

    lines = modball(*words, "--json", env={"ANSIBLE_STDOUT_CALLBACK": "minimal"})
    assert len(lines.results) == 6 and "Loud ---" in lines.stderr and "CHANGED" not in lines.stderr

    minimal = modball(*words,
                      env={"ANSIBLE_STDOUT_CALLBACK": "minimal", "ANSIBLE_FORCE_COLOR": "1"})
    assert "\033[0;33ma | CHANGED" in minimal.stdout and "PLAY" not in minimal.stdout, minimal
    assert "\\x1b[2Jwiped" in minimal.stdout and "\033[2J" not in minimal.stdout


def test_an_ad_hoc_task_has_callbacks_only_if_asked(modball):
    write_files(modball, {"ansible.cfg": "[defaults]\nstdout_callback = ansible.posix.json"})
    words = ["run", "all", "-i", "a,", "-m", "ping", *LOCAL]
    assert modball(*words).stdout.startswith("a | SUCCESS")
    document = json.loads(modball(*words, env={"ANSIBLE_LOAD_CALLBACK_PLUGINS": "1"}).stdout)
    assert document["plays"][0]["tasks"][0]["hosts"]["a"]["ping"] == "pong"
    assert document["stats"]["a"]["ok"] == 1


def test_a_callback_that_fails_does_not_fail_the_run(modball):
    write_files(modball, {
        "callback_plugins/frail.py": """
            import os
            from ansible.plugins.callback import CallbackBase

            class CallbackModule(CallbackBase):
                CALLBACK_VERSION, CALLBACK_TYPE, CALLBACK_NAME = 2.0, "stdout", "frail"

                def v2_playbook_on_play_start(self, play):
                    raise ValueError("spilt")

                def v2_runner_on_ok(self, result):
                    os._exit(1)
            """,
        "play.yml": "- {hosts: all, strategy: free, gather_facts: no, tasks: [debug: , debug: ]}"})
    words = ["play", "-i", "a,", "play.yml", *LOCAL]
    outcome = modball(*words, env={"ANSIBLE_STDOUT_CALLBACK": "frail"})
    assert outcome.status == 0 and "ok=2" in outcome.stdout and "spilt" in outcome.stderr, outcome
    assert outcome.stderr.count("goes on without callbacks") == 1
    unknown = modball(*words, env={"ANSIBLE_STDOUT_CALLBACK": "absent"})
    assert unknown.status == 1 and "absent" in unknown.stderr and not unknown.stdout


@pytest.mark.modules
def test_facts_are_cached_in_ansibles_own_form(modball):
    write_files(modball, {
        "ansible.cfg": """
            [defaults]
            gathering = smart
            fact_caching = jsonfile
            fact_caching_connection = cache
            """,
        "library/sly": """
            #!/bin/sh
            # WANT_JSON
            echo '{"ansible_facts": {"text": "{{ 6 * 7 }}", "ansible_host": "elsewhere"}}'
            """,
        "learn.yml": """
            - hosts: all
              gather_subset: ["!all", "!min", user]
              tasks: [sly: , set_fact: {kept: 1, cacheable: true}, set_fact: {lost: 1}]
            """,
        "recall.yml": """
            - hosts: a
              tasks:
                - assert:
                    that:
                      - kept == 1 and lost is undefined and hostvars.b.ansible_user_id is defined
                      - text | length == 11 and hostvars.a.ansible_host is undefined
            """,
        "clear.yml": "- {hosts: b, tasks: [meta: clear_facts]}",
    })
    words = ["-i", "a,b", *LOCAL]

    def cached():
        return sorted(path.name[-1] for path in (modball.cwd / "cache").iterdir())

    assert modball("play", *words, "learn.yml").status == 0
    for outcome in (modball("play", *words, "recall.yml"),
                    ansible_playbook(modball, *words, "recall.yml")):
        assert outcome.status == 0 and "Gathering" not in outcome.stdout, outcome
    assert modball("play", *words, "clear.yml").status == 0 and cached() == ["a"]
    assert modball("run", "b", *words, "-m", "setup", "-a", "gather_subset=!all,!min",
                   "--flush-cache").status == 0
    assert cached() == ["b"]
    broken = modball("run", "a", *words, "-m", "ping", env={"ANSIBLE_CACHE_PLUGIN": "absent"})
    assert broken.status == 0 and "without the fact cache" in broken.stderr
