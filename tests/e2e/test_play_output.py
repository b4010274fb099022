"""What people are shown of failures, and of where the time went."""
import re

from support.projects import write_files

LOCAL = ["-i", "a,", "-c", "local", "--interpreter", "stub"]


def test_a_failed_command_takes_a_few_lines(modball):
    write_files(modball, {"play.yml": r"""
        - hosts: all
          gather_facts: false
          ignore_errors: true
          tasks:
            - command: "false"
            - shell: printf 'one\n\033ok:\n'; echo bad >&2; exit 3
              until: false
              retries: 1
              delay: 0
            - {raw: "exit {{ item }}", loop: [4]}
            - {shell: echo hunter2; false, no_log: true}
        """})
    done = modball("play", "play.yml", *LOCAL)
    shown = [re.sub(r"FAILED - RETRYING.*\n", "", task.partition("\n")[2]).split("\n...")[0]
             for task in done.stdout.split("\nTASK ")[1:]]
    assert shown[:3] == [
        'fatal: [a]: FAILED! => rc=1: non-zero return code\n    cmd: ["false"]',
        "fatal: [a]: FAILED! => rc=3: non-zero return code\n"
        "    cmd: printf 'one\\n\\033ok:\\n'; echo bad >&2; exit 3\n"
        "    stdout:\n        one\n        \\x1bok:\n    stderr: bad\n    attempts: 1",
        "failed: [a] (item=4) => rc=4: non-zero return code"]
    assert "censored" in shown[3] and "hunter2" not in done.stdout
    assert '"stderr_lines": [\n        "bad"' in modball("play", "play.yml", *LOCAL, "-v").stdout


def test_a_run_can_end_with_its_slowest_tasks(modball):
    write_files(modball, {"play.yml": """
        - hosts: all
          gather_facts: false
          tasks:
            - {name: First, debug: {}}
            - {name: Second, raw: sleep 0.1}
            - {name: Third, debug: {}}
            - {name: Skipped, debug: {}, when: false}
            - {name: Fourth, raw: "true"}
        """})
    done = modball("play", "play.yml", *LOCAL, "-i", "b,", "--slowest", 3, "--json")
    longest = {}
    for result in done.results:
        if result["status"] != "skipped":
            longest[result["task"]] = max(longest.get(result["task"], 0), result["elapsed_ms"])
    slow = [event for event in done.events if event["event"] == "slow"]
    assert [event["elapsed_ms"] for event in slow] == sorted(longest.values(), reverse=True)[:3]
    assert all(longest.pop(event["task"]) == event["elapsed_ms"] for event in slow)

    lines = modball("play", "play.yml", *LOCAL, "--slowest", 9).stdout.split("SLOWEST TASKS")[1]
    assert sorted(re.findall(r"^ +\d+\.\d\d s  (\w+) \(play.yml:(\d)\) on a$", lines, re.M)) == [
        ("First", "4"), ("Fourth", "8"), ("Second", "5"), ("Third", "6")]


def test_keeping_is_advised_only_if_it_was_not_asked_for(modball):
    write_files(modball, {"mute": "#!/bin/sh\n# WANT_JSON\n"})
    advice = [modball("run", "a", *LOCAL, "-m", "./mute", "--json", *flags).result["msg"]
              for flags in ([], ["--keep-failed"], ["--keep-remote-files"])]
    assert advice[0] == advice[1] + ", or debug it with --keep-failed" and advice[1] == advice[2]


def test_a_payload_named_as_a_module_gets_a_hint(modball):
    assert modball("pack", "ping", "-o", "packed").status == 0
    assert modball("explode", "packed", "-o", "fix").status == 0
    for name, kind in ("fix", "folder"), ("packed", "payload"):
        for words in ["run", "localhost", "-m", name], ["pack", name, "-o", "again"]:
            done = modball(*words)
            assert done.status == 1 and f"{kind} of that name here, write ./{name}" in done.stderr
    assert "write" not in modball("run", "localhost", "-m", "absent").stderr


def test_a_diff_is_shown_only_where_it_is_asked_for(modball):
    write_files(modball, {"play.yml": """
        - hosts: all
          gather_facts: false
          tasks:
            - file: {path: "{{ top }}/unasked", state: directory}
            - diff: true
              block:
                - file: {path: "{{ top }}/inherited", state: directory}
                - {file: {path: "{{ top }}/refused", state: directory}, diff: false}
            - {file: {path: "{{ top }}/evaluated", state: directory}, diff: "{{ 1 < 2 }}"}
        """})

    def shown(*flags):
        done = modball("play", "play.yml", *LOCAL, "-C", "-e", f"top={modball.cwd}", *flags)
        assert done.status == 0, done
        return re.findall(r'"path": ".*/(\w+)"', done.stdout)

    assert shown() == ["inherited", "evaluated"]
    assert shown("-D")[:2] == ["unasked", "inherited"]
