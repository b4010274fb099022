"""Every way in which a task can end early, from the command line and over a real sshd."""
import os
import random
import signal
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from support.modules import Sleeper, shell_module
from support.relay import Relay
from support.tools import is_alive, leftovers, wait_until

# `make check-faults` raises this to 200.
CUTS = int(os.environ.get("MODBALL_TEST_CUTS", "12"))


@pytest.fixture
def sleeper(tmp_path):
    return Sleeper(tmp_path, tmp_path / "pids")


@pytest.fixture
def words(sshd, runner):
    def words(module, *more, via=None):
        return ["run", "all", *(via.flags(sshd) if via else sshd.flags), "--json", "--interpreter",
                runner, "-m", module, *more]
    return words


def all_gone(pids, sshd):
    wait_until(lambda: not any(map(is_alive, pids)), "the module's group is dead")
    return wait_until(lambda: not leftovers(sshd.temp_root), "its directory is gone")


def test_timeout(modball, words, sleeper, sshd):
    outcome = modball(*words(sleeper.name, "--task-timeout", "2"))
    assert (outcome.status, outcome.result["timedout"]) == (2, {"period": 2})
    assert leftovers(sshd.temp_root) == [] and all_gone(sleeper.pids(), sshd)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL], ids=["INT", "KILL"])
def test_a_signal_to_the_controller(modball, words, sleeper, sshd, number):
    process = modball.start(*words(sleeper.name))
    pids = sleeper.pids()
    os.killpg(process.pid, number)
    outcome = modball.finish(process)
    if number == signal.SIGINT:
        assert outcome.status == 130 and "outcome is unknown" in outcome.result["msg"]
        assert leftovers(sshd.temp_root) == []
    assert all_gone(pids, sshd)


@pytest.mark.parametrize("fault", ["dropped", "silent"])
def test_a_lost_link_is_not_retried(modball, words, sleeper, sshd, fault):
    with Relay(sshd.port) as relay:
        process = modball.start(*words(sleeper.name, via=relay), env={"MODBALL_HEARTBEAT": "4"})
        pids = sleeper.pids()
        relay.silent = True
        if fault == "dropped":
            relay.cut()
        outcome = modball.finish(process)
        assert (outcome.status, outcome.event["status"]) == (4, "unreachable")
        assert "outcome is unknown" in outcome.result["msg"]
        assert all_gone(pids, sshd) and sleeper.pids() == pids


def test_a_runner_that_heard_no_heartbeat_says_so(modball, words, sleeper, sshd):
    process = modball.start(*words(sleeper.name), env={"MODBALL_HEARTBEAT": "2"})
    pids = sleeper.pids()
    process.send_signal(signal.SIGSTOP)
    try:
        assert all_gone(pids, sshd)
    finally:
        process.send_signal(signal.SIGCONT)
    message = modball.finish(process).result["msg"]
    assert "heard nothing from modball for 2 s" in message and "may have run" in message


def test_a_quiet_task_outlives_the_heartbeat(modball, words, tmp_path):
    module = shell_module(tmp_path, "sleep 5; echo {}")
    assert modball(*words(module), env={"MODBALL_HEARTBEAT": "4"}).status == 0


def test_the_next_connection_sweeps_after_a_killed_runner(modball, words, sleeper, sshd):
    process = modball.start(*words(sleeper.name))
    pids = sleeper.pids()
    directory, = sshd.temp_root.glob("modball-task-*")
    assert modball(*words("ping")).status == 0 and directory.exists()

    os.kill(int(directory.name.split("-")[3]), signal.SIGKILL)
    outcome = modball.finish(process)
    assert outcome.status == 2 and "outcome is unknown" in outcome.result["msg"], outcome
    assert "the runner ended (exit status 137)" in outcome.result["msg"]
    assert directory.exists()
    wait_until(lambda: not any(map(is_alive, pids)), "the task has followed its runner")
    assert modball(*words("ping")).status == 0 and not directory.exists()


@pytest.mark.parametrize("module", ["probe", "raw"])
def test_a_daemon_that_holds_stdout_lives_on(modball, words, tmp_path, module):
    body = f"sleep 300 & echo $! >{tmp_path}/pid; echo '{{}}'"
    shell_module(tmp_path, body)
    outcome = modball(*words(module, *(["-a", body] if module == "raw" else [])))
    pid = int((tmp_path / "pid").read_text())
    assert outcome.status == 0 and is_alive(pid)
    os.kill(pid, signal.SIGKILL)


def test_raw_is_cut_short_too(modball, sshd, sleeper):
    outcome = modball("run", "all", *sshd.flags, "--json", "--task-timeout", "2", "-m", "raw", "-a",
                      f"sh {modball.cwd}/library/sleeper")
    assert outcome.result["timedout"] == {"period": 2} and all_gone(sleeper.pids(), sshd)
    assert "module_stderr" not in outcome.result


@pytest.mark.parametrize("transport, answers", [("libssh2", 3), ("openssh", 0)])
def test_raw_waits_only_while_the_host_answers(modball, sshd, sleeper, transport, answers):
    with Relay(sshd.port) as relay:
        process = modball.start("run", "all", *relay.flags(sshd), "-c", transport, "--json", "-m",
                                "raw", "-a", f"sh {modball.cwd}/library/sleeper",
                                env={"MODBALL_HEARTBEAT": "4"})
        pids = sleeper.pids()
        answered = relay.round_trips + answers
        wait_until(lambda: relay.round_trips >= answered, "keepalives have been answered")
        relay.silent = True
        outcome = modball.finish(process)
    assert outcome.status == 4 and "outcome is unknown" in outcome.result["msg"], outcome
    assert all_gone(pids, sshd)


def test_endless_output_fails_only_that_host(modball, sshd, runner, tmp_path):
    module = shell_module(tmp_path, """if grep -q loud "$1"; then yes >&2 & yes; fi; echo {}""")
    outcome = modball("run", "all", "-i", sshd.inventory(tmp_path / "hosts", ["loud", "calm"]),
                      *sshd.login, "--json", "--interpreter", runner, "--max-output", "1M",
                      "-m", module, "-a", "who={{ inventory_hostname }}")
    results = {event["host"]: event for event in outcome.results}
    assert results["calm"]["status"] == "ok"
    assert "more than 1 MiB" in results["loud"]["result"]["msg"]


def test_a_slow_host_delays_no_other(modball, sshd, tmp_path):
    process = modball.start(
        "run", "all", "-i", sshd.inventory(tmp_path / "hosts", ["slow", "quick"]), *sshd.login,
        "--interpreter", "stub", "--json", "-m", "shell", "-a",
        f"while [ {{{{ inventory_hostname }}}} = slow -a ! -e {tmp_path}/go ]; do sleep 0.1; done")
    assert '"host":"quick"' in process.stdout.readline()
    (tmp_path / "go").touch()
    assert modball.finish(process).status == 0


def test_a_cut_at_any_byte(modball, words, sshd, tmp_path):
    """Each run ends with the right result or a clear error, runs the task at most once, and leaves
    nothing. Half of the offsets are near the end, where the task itself is."""
    def attempt(index, cut_at):
        count = tmp_path / f"ran{index}"
        with Relay(sshd.port, cut_at=cut_at) as relay:
            outcome = modball(*words("shell", "-a", f"echo x >>{count}; echo done", via=relay))
        runs = len(count.read_text().split()) if count.exists() else 0
        if outcome.status == 0:
            assert (outcome.result["stdout"], runs) == ("done", 1)
        else:
            assert (outcome.status, outcome.event["status"]) == (4, "unreachable"), \
                (cut_at, outcome)
            assert runs <= ("outcome is unknown" in outcome.result["msg"]), (cut_at, outcome)
        return relay.carried, outcome.status

    sizes, _ = attempt("whole", None)
    rng = random.Random(4)
    cuts = [(way, max(0, sizes[way] - rng.randrange(1, rng.choice([sizes[way], 2000]))))
            for way in rng.choices(["up", "down"], k=CUTS)]
    with ThreadPoolExecutor(2) as pool:
        statuses = [status for _, status in pool.map(attempt, range(CUTS), cuts)]
    assert 4 in statuses
    wait_until(lambda: not leftovers(sshd.temp_root), "nothing is left")
    wait_until(lambda: not processes_with_home(sshd.home), "no process is left")


def processes_with_home(home):
    found = []
    for path in Path("/proc").glob("[0-9]*/environ"):
        try:
            found += [path] if f"HOME={home}\0".encode() in path.read_bytes() else []
        except OSError:
            pass
    return found
