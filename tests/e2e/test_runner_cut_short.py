"""docs/protocol.md, for both runners: each way in which a task is cut short."""
import os
import signal
import time
from pathlib import Path

import pytest

from support.link import frame
from support.runners import every_runner, with_mounts
from support.tools import is_alive, leftovers, parent_of, state_of, wait_until

FAMILY = "sleep 600 & echo $$ $!; wait"

# Prints the ids of a process in another group, one in another session that ignores TERM, and an
# orphan in a third. qemu-user does not let a process adopt orphans, so there its parent stays.
ADOPTS = "MODBALL_TEST_STUB" not in os.environ
SCATTERED = f"""echo_and_sleep='echo $$; exec sleep 600'
{{ timeout 600 sh -c "$echo_and_sleep" &
   setsid sh -c "trap '' TERM; $echo_and_sleep" &
   (setsid env -i sh -c "$echo_and_sleep" & {'' if ADOPTS else 'wait'}) & wait
}} | {{ read a; read b; read c; echo $$ $a $b $c; }}"""


def assert_gone(pids, root):
    wait_until(lambda: not any(map(is_alive, pids)), "the task's group is dead", seconds=20)
    assert leftovers(root) == []


@every_runner
def test_cancel(link, root):
    link.start(FAMILY)
    pids = link.first_words()
    link.send("P")
    assert link.receive() == ("P", b"")
    link.send("K")
    assert link.reply().done["cut"] == "cancel"
    assert_gone(pids, root)
    assert link.run("echo next").stdout == b"next\n"


@every_runner
def test_every_descendant_is_ended_but_not_an_earlier_daemon(link):
    daemon = int(link.run("setsid sleep 600 >/dev/null 2>&1 & echo $!").stdout)
    try:
        for _ in range(2):  # after which Python's keeper forks ahead
            link.run("true")
        link.start(SCATTERED)
        pids = link.first_words()
        link.send("K")
        done = link.reply().done
        assert len(pids) == 4 and not any(map(is_alive, pids)) and "survivors" not in done
        assert is_alive(daemon) and parent_of(daemon) != link.process.pid
    finally:
        os.kill(daemon, signal.SIGKILL)


@every_runner
def test_a_task_ends_when_its_runner_is_killed(link):
    link.start(SCATTERED)
    pids = link.first_words()
    os.killpg(link.process.pid, signal.SIGKILL)
    assert not link.fill(), "the link stays open until then"
    assert not any(map(is_alive, pids))


def test_a_task_ends_when_its_keeper_is_killed(link, root):
    link.start(FAMILY)
    pids = link.first_words()
    keeper = parent_of(os.getsid(int(pids[0])))
    assert parent_of(keeper) == link.process.pid
    wait_until(lambda: state_of(keeper) == "S", "the keeper watches")
    os.kill(keeper, signal.SIGKILL)
    assert link.reply().done["signal"] == signal.SIGKILL
    assert_gone(pids, root)


def test_after_a_task_has_hidden_proc_the_group_is_still_ended(start, root):
    """LeakSanitizer needs /proc."""
    link = start(prefix=with_mounts(), env={"ASAN_OPTIONS": "detect_leaks=0"}).hello()
    for script in ["true"] * 10 + ["mount -t tmpfs tmpfs /proc"]:  # by then Python has two keepers
        assert link.run(script).done["rc"] == 0
    link.start(FAMILY)
    pids = link.first_words()
    link.send("K")
    assert link.reply().done["cut"] == "cancel"
    assert_gone(pids, root)


def test_cancel_before_go(link, root):
    link.open()
    link.put(link.shell_payload(f"touch {root}/ran"))
    link.send("K")
    done = link.reply().done
    assert done["cut"] == "cancel" and not {"rc", "signal"} & set(done)
    assert leftovers(root) == []
    link.write(frame("K") + frame("P"))
    assert link.receive() == ("P", b"")


def test_cancel_on_the_heels_of_go(link, root):
    link.open()
    link.put(link.shell_payload("sleep 600"))
    link.write(frame("G") + frame("K"))
    assert link.reply().done["cut"] == "cancel"
    assert leftovers(root) == []


def test_cancel_a_get(link, tmp_path):
    with open(tmp_path / "big", "wb") as big:
        big.truncate(1 << 30)
    link.write(frame("T", {"op": "get", "path": big.name}) + frame("G"))
    assert link.receive()[0] == "O"
    link.send("K")
    reply = link.reply()
    assert reply.done["cut"] == "cancel" and len(reply.stdout) < 64 << 20


def test_timeout(link, root):
    reply = link.run(FAMILY, timeout=1)
    assert reply.done["cut"] == "timeout" and reply.done["exec_ms"] >= 990
    assert_gone(reply.stdout.decode().split(), root)


def test_term_comes_first_and_kill_a_second_later(link, root, tmp_path):
    link.start(f"""(trap 'touch {tmp_path}/term' TERM; sh -c 'echo $PPID'
                    while :; do sleep 600 & wait; done) & wait""")
    stubborn = link.first_words()
    cancelled = time.monotonic()
    link.send("K")
    assert link.reply().done["cut"] == "cancel"
    assert_gone(stubborn, root)
    assert (tmp_path / "term").exists() and time.monotonic() - cancelled >= 0.9


def test_a_kept_task_stays_but_for_its_args_file(link):
    link.start("trap '' TERM; echo started; sleep 600", keep=True)
    link.first_words()
    link.send("K")
    assert link.reply().done["cut"] == "cancel"
    assert leftovers(link.dir) == ["payload"]


def test_max_output(link, root):
    assert "cut" not in link.run("printf 12345; printf 67890 >&2", max_output=10).done
    reply = link.run("yes >&2 & echo $!; exec yes", max_output=100000)
    assert reply.done["cut"] == "output"
    assert len(reply.stdout + reply.stderr) <= 100000 < reply.done["stdout"] + reply.done["stderr"]
    assert leftovers(root) == []
    assert link.run("printf 12345678901", max_output=10).done["cut"] == "output"


ENDINGS = {
    "stdin ends": lambda link: link.close_end("output"),
    "stdout breaks": lambda link: (link.close_end("input"), link.send("P")),
    "nonsense": lambda link: link.send("?"),
    "a second request": lambda link: link.send("T", {"op": "clean"}),
    "HUP": lambda link: link.process.send_signal(signal.SIGHUP),
    "INT": lambda link: link.process.send_signal(signal.SIGINT),
    "TERM": lambda link: link.process.send_signal(signal.SIGTERM),
}


def end(link, ending):
    try:
        ENDINGS[ending](link)
    except BrokenPipeError:
        pass  # the runner noticed even sooner
    link.wait()


@pytest.mark.parametrize("ending", ENDINGS)
def test_the_link_ends_during_a_task(link, root, ending):
    link.start(FAMILY)
    pids = link.first_words()
    end(link, ending)
    assert_gone(pids, root)


@pytest.mark.parametrize("ending", ["stdin ends", "TERM"])
@every_runner
def test_the_link_ends_during_an_upload(link, root, ending):
    link.open(keep=True)
    link.put(b"half")
    link.write(frame("D", b"the other half")[:8])
    wait_until((link.dir / "payload").exists, "the upload has begun")
    end(link, ending)
    assert leftovers(root) == []


def test_a_terminal_hangs_up(start, root):
    link = start(terminal=True).hello()
    link.start(FAMILY)
    pids = link.first_words()
    link.close()
    assert_gone(pids, root)


def test_pulses_keep_a_link_alive_and_silence_ends_it(start, root):
    link = start().hello(heartbeat=2)
    link.start(FAMILY)
    pids = link.first_words()
    began = time.monotonic()
    while time.monotonic() < began + 2.5:
        link.send("P")
        assert link.receive() == ("P", b"")
        time.sleep(0.1)
    link.wait()
    assert_gone(pids, root)


def test_silence_ends_an_idle_link(start):
    link = start().hello(heartbeat=1)
    link.wait()
    assert link.receive() == ("Q", b"") and not link.fill()


def is_stalled(pid):
    """Whether the process writes nothing for a while."""
    before = Path(f"/proc/{pid}/io").read_text()
    time.sleep(0.3)
    return before == Path(f"/proc/{pid}/io").read_text()


@pytest.mark.parametrize("ending", ["cancel", "stdin ends", "TERM"])
def test_a_link_that_is_backed_up(link, root, tmp_path, ending):
    pid_file = tmp_path / "pid"
    link.start(f"echo $$ >{pid_file}; exec yes")
    pid = wait_until(lambda: pid_file.exists() and pid_file.read_text().strip(), "the task runs")
    wait_until(lambda: is_stalled(pid), "the runner has stopped reading")
    assert int(Path(f"/proc/{pid}/io").read_text().split("wchar:")[1].split()[0]) < 8 << 20
    if ending == "cancel":
        link.send("K")
        wait_until(lambda: not os.listdir(root), "the task has gone, with its output unread")
        assert link.reply().done["cut"] == "cancel"
    else:
        end(link, ending)
    assert_gone([pid], root)
