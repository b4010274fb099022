"""What a task has started, when it is cut short behind a real sshd or dropbear, with real sudo."""
import json
import os
import signal

import pytest

from support.servers import Dropbear, Machine, Sshd
from support.ssh import FREE_SUDO
from support.tools import SYSTEM_PYTHON, is_alive, need_program, wait_until

SLEEP = "sh -c 'echo $$ >>/home/alice/pids; exec sleep 600'"
SCATTERED = f"timeout 600 {SLEEP} & (setsid {SLEEP} &); trap '' TERM; env -i setsid {SLEEP}"


@pytest.fixture(scope="module")
def machine(tmp_path_factory):
    need_program("sudo")
    return Machine(tmp_path_factory.mktemp("descendants") / "machine", etc=FREE_SUDO)


@pytest.fixture(scope="module", params=[Sshd, Dropbear])
def server(request, machine, tmp_path_factory):
    with request.param(tmp_path_factory.mktemp("server"), machine) as started:
        yield started


@pytest.fixture
def started(machine):
    """`started(count)` waits for that many SLEEPs, and gives their ids."""
    path = machine.home("alice") / "pids"
    path.write_text("")
    path.chmod(0o666)

    def pids(count=0):
        wait_until(lambda: path.read_text().count("\n") >= count, "the commands have started")
        return list(map(int, path.read_text().split()))

    yield pids
    for pid in filter(is_alive, pids()):
        os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize("become", [False, True], ids=["alice", "root"])
def test_a_raw_timeout_ends_that_command_and_no_other(modball, server, started, become):
    runner = {"shell": "ls ~/.ansible/tmp"}
    (modball.cwd / "play.yml").write_text(json.dumps([{
        "hosts": "all", "gather_facts": False, "become": become, "tasks": [
            runner, {"raw": SCATTERED, "timeout": 3, "ignore_errors": True}, runner]}]))
    done = modball("play", "play.yml", *server.flags, "--json", "--interpreter", "stub")
    before, raw, after = (event["result"] for event in done.results)
    assert done.status == 0 and raw["timedout"] == {"period": 3}, done
    assert not any(map(is_alive, started(1)))
    assert runner_of(before) == runner_of(after)


def runner_of(result):
    """The process id in the name of the task's directory."""
    return result["stdout"].split("-")[3]


@pytest.mark.parametrize("module, interpreter", [("shell", SYSTEM_PYTHON), ("shell", "stub"),
                                                 ("raw", "stub")])
@pytest.mark.parametrize("server", [Sshd], indirect=True)
def test_an_interrupt_ends_all_that_it_may_and_names_the_rest(modball, server, started, module,
                                                              interpreter):
    others = "sudo -u bob sh -c 'trap \"\" TERM; echo $$ >/home/bob/pid; exec sleep 600' &"
    pid_file = server.machine.home("bob") / "pid"
    pid_file.unlink(missing_ok=True)
    process = modball.start("run", "all", *server.flags, "--json", "--interpreter", interpreter,
                            "-m", module, "-a", f"{others} {SCATTERED}")
    survivor = int(wait_until(lambda: pid_file.exists() and pid_file.read_text(), "bob's runs"))
    pids = started(3)
    process.send_signal(signal.SIGINT)
    result = modball.finish(process).result
    os.kill(survivor, signal.SIGKILL)
    assert {"pid": survivor, "name": "sleep"} in result["survivors"]
    assert f"sleep (pid {survivor})" in result["msg"].partition("could not be ended")[2]
    assert not any(map(is_alive, pids))
