"""Tasks that wait, for a host, a fork or a reader, hold up nothing else."""
import os
import select
import signal
import subprocess

import pytest

from support import tools
from support.terminal import Terminal

LOCAL = ["-c", "local", "--interpreter", "stub"]


def write_play(modball, strategy, tasks, more=""):
    (modball.cwd / "site.yml").write_text(
        f"- hosts: all\n  gather_facts: false\n  strategy: {strategy}\n{more}  tasks:\n" +
        "".join(f"    - {task}\n" for task in tasks))


def order_of(done):
    return " ".join(result["host"] + result["task"] for result in done.results)


def test_an_ad_hoc_task_sees_what_a_plays_does(modball):
    message = "{{ ansible_host }} {{ ansible_connection }} {{ ansible_play_hosts | length }}"
    done = modball("run", "h1", "-i", "h1,", "-m", "debug", "-a", f'msg="{message}"', "--json")
    assert done.result["msg"] == "h1 ssh 1"


@pytest.mark.parametrize("strategy, expected", [
    ("linear", "a1 b1 c1 a2 b2 c2"), ("free", "a1 b1 c1 a2 b2 c2"),
    ("host_pinned", "a1 a2 b1 b2 c1 c2")])
def test_order_with_one_fork(modball, strategy, expected):
    write_play(modball, strategy, ['{name: "1", command: "true"}', '{name: "2", command: "true"}'])
    done = modball("play", "-i", "a,b,c", "site.yml", "-f", 1, "--json", *LOCAL)
    assert order_of(done) == expected, done


@pytest.mark.parametrize("limit, flags", [(", throttle: 1", []), ("", ["-f", 1])])
def test_free_hosts_keep_to_throttle_and_forks(modball, limit, flags):
    write_play(modball, "free", ["{shell: 'mkdir held && sleep 0.1 && rmdir held'%s}" % limit])
    done = modball("play", "-i", "a,b,c,d", "site.yml", "--json", *LOCAL, *flags)
    assert [result["status"] for result in done.results] == ["changed"] * 4, done


def test_under_free_each_result_follows_its_own_heading(modball):
    write_play(modball, "free", ['{name: "1", shell: "sleep {{ pause }}"}', '{name: "2", ping: }'])
    (modball.cwd / "hosts.ini").write_text("a pause=0\nb pause=0.3\n")
    heading = None
    for event in modball("play", "-i", "hosts.ini", "site.yml", "--json", *LOCAL).events:
        heading = event["task"] if event["event"] == "task" else heading
        assert event["event"] != "result" or event["task"] == heading
    assert heading == "2"


def test_free_says_what_it_ignores(modball):
    write_play(modball, "free", ["{debug: {}, run_once: true}"], "  max_fail_percentage: 1\n")
    done = modball("play", "-i", "a,b", "site.yml", *LOCAL)
    assert done.stderr.count("has no effect under the strategy free") == 2, done
    assert "'run_once'" in done.stderr and "'max_fail_percentage'" in done.stderr


@pytest.fixture
def unread(modball):
    """A run whose first task prints more than a pipe and the backlog hold. Nobody reads it."""
    write_play(modball, "linear", [
        "shell: yes | head -c 200000; touch first; [ {{ inventory_hostname }} = a ] || "
        "{ sleep 3; touch slow; }",
        "command: touch second"])
    process = modball.start("play", "-i", "a,b", "site.yml", "--json", *LOCAL,
                            env={"MODBALL_HEARTBEAT": "2"})
    yield process
    process.kill()
    process.communicate()


def test_a_blocked_stdout_holds_back_new_tasks_and_nothing_else(modball, unread):
    tools.wait_until((modball.cwd / "slow").exists, "the task under way ends")
    with pytest.raises(subprocess.TimeoutExpired):
        unread.wait(0.5)
    assert not (modball.cwd / "second").exists()
    done = modball.finish(unread)
    assert done.status == 0 and [result["status"] for result in done.results] == ["changed"] * 4


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_ends_a_run_whose_stdout_is_blocked(modball, unread, number):
    tools.wait_until((modball.cwd / "slow").exists, "the task under way ends")
    unread.send_signal(number)
    assert unread.wait(60) == 128 + number
    assert not (modball.cwd / "second").exists()


def test_a_signal_ends_a_run_that_needs_no_link(modball):
    """With no link, helper or timer, only the scheduler keeps the loop turning."""
    write_play(modball, "linear", ["debug: {}"] * 500 + ["{name: last, debug: {}}"])
    process = modball.start("play", "-i", "h[1:200],", "site.yml")
    process.stdout.readline()
    process.send_signal(signal.SIGTERM)
    done = modball.finish(process)
    assert (done.status, done.stdout.count("TASK [last]")) == (128 + signal.SIGTERM, 0)


def test_a_question_waits_for_the_output_before_it(modball):
    write_play(modball, "linear", ["{name: long, debug: {msg: %s}}" % ("x" * 100000),
                                   "{name: next, debug: {}}"])
    with Terminal(modball, "play", "-i", "a,", "site.yml", "--step") as terminal:
        terminal.answer("TASK: long (N)o/(y)es/(c)ontinue: ", "y")
        terminal.expect("y\r\n")
        assert not select.select([terminal.master], [], [], 1)[0]
        while "xxx\"" not in terminal.process.stdout.readline():
            assert terminal.process.poll() is None
        terminal.answer("TASK: next ", "n")
        assert terminal.finish().status == 0


def test_under_free_one_answer_ends_the_steps_of_all_hosts(modball):
    write_play(modball, "free", ["debug: {}"])
    with Terminal(modball, "play", "-i", "a,b,c", "site.yml", "--step", "--json") as terminal:
        terminal.answer("Perform task", "c")
        assert len(terminal.finish().results) == 3
        assert terminal.shown.count("Perform task") == 1


def test_the_loop_turns_while_a_file_is_hashed(modball):
    """The file would take hours, so only a turning loop lets host b finish or hears the signal."""
    with open(modball.cwd / "huge", "wb") as huge:
        os.truncate(huge.fileno(), 1 << 42)
    write_play(modball, "free", ["{copy: src=huge dest=copy, when: inventory_hostname == 'a'}",
                                 "command: touch done-{{ inventory_hostname }}"])
    process = modball.start("play", "-i", "a,b", "site.yml", "--json", *LOCAL)
    try:
        tools.wait_until((modball.cwd / "done-b").exists, "the other host is done")
        process.send_signal(signal.SIGINT)
    finally:
        done = modball.finish(process, timeout=60)
        os.unlink(modball.cwd / "huge")
    assert done.status == 130 and "huge was being read" in done.stdout
