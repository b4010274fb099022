"""Many hosts, many runs and much data. Counts and memory are checked here, and never times."""
import signal
import socket

from support.modules import Sleeper, shell_module
from support.relay import Relay
from support.tools import leftovers, need_real_memory_use, wait_until


def test_memory_follows_forks_and_not_hosts(modball, tmp_path):
    def peak_kb(count):
        (tmp_path / "hosts").write_text(
            f"[dark]\nh[1:{count}]\n[dark:vars]\nansible_host=127.0.0.1\n"
            f"ansible_port={closed.getsockname()[1]}\n")
        process = modball.start("run", "all", "-i", "hosts", "-f", "25", "-m", "ping", "--json",
                                "--ssh-config", "none")
        # Until the last results are read, the full pipe keeps the process alive.
        assert all('"unreachable"' in process.stdout.readline() for _ in range(count - 900))
        with open(f"/proc/{process.pid}/status") as status:
            peak = int(status.read().split("VmHWM:")[1].split()[0])
        assert len(process.stdout.readlines()) == 900 and modball.finish(process).status == 4
        return peak

    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        growth = peak_kb(6000) - peak_kb(1000)
    need_real_memory_use()
    assert growth < 5000 * 2, "more than the inventory's own 2 KB a host"


def test_an_upload_does_not_wait_for_each_piece(modball, sshd, tmp_path):
    """Over a slow link, what is sent between two answers decides the speed."""
    (tmp_path / "big").write_bytes(b"x" * (8 << 20))
    with Relay(sshd.port, delay=0.025) as relay:
        outcome = modball("run", "all", *relay.flags(sshd), "--interpreter", "stub", "-m", "copy",
                          "-a", f"src=big dest={tmp_path}/there")
    assert outcome.status == 0 and (tmp_path / "there").stat().st_size == 8 << 20
    assert relay.round_trips < (8 << 20) / 32768


def test_runs_that_end_in_every_way_at_once_leave_nothing(modball, sshd, runner, tmp_path):
    flags = ["run", "all", "-i", sshd.inventory(tmp_path / "hosts", "abc"), *sshd.login,
             "--interpreter", runner, "-m"]
    sleeper = Sleeper(tmp_path, tmp_path / "pids")
    killed = modball.start(*flags, sleeper.name)
    sleeper.pids()
    others = [modball.start(*flags, shell_module(tmp_path, body, name), "--task-timeout", limit)
              for name, body, limit in (("good", "echo {}", 100), ("bad", "exit 1", 100),
                                        ("slow", "sleep 300", 1))]
    killed.kill()
    assert [modball.finish(process).status for process in (killed, *others)] == \
        [-signal.SIGKILL, 0, 2, 2]
    wait_until(lambda: not leftovers(sshd.temp_root), "nothing is left")
