"""Many hosts, many runs and much data. Counts and memory are checked here, and never times."""
import json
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


def play_with_facts(modball, folder, hosts, reports, tasks):
    """Each of `reports` is a module's facts, in which HOST stands for the host's name."""
    (folder / "library").mkdir(exist_ok=True)
    for number, facts in enumerate(reports):
        (folder / f"library/report{number}").write_text(
            f"#!/bin/sh\n# WANT_JSON\nsed s/HOST/$HOST/g <<'END'\n"
            f"{json.dumps({'ansible_facts': facts})}\nEND\n")
    (folder / "play.yml").write_text(json.dumps([{
        "hosts": "all", "gather_facts": False, "environment": {"HOST": "{{ inventory_hostname }}"},
        "tasks": tasks}]))
    done = modball("play", "play.yml", "-i", ",".join(hosts) + ",", "-c", "local", "--json",
                   "--interpreter", "stub")
    assert done.status == 0, done
    return done


def test_hosts_that_share_a_fact_change_it_apart(modball, tmp_path):
    def holds(*that):
        return {"assert": {"that": list(that)}}

    odd = ["\0\n\udcff", 2 ** 80, 1.5, None, {"\n": {}}]
    first = {"ansible_x": "long", "x": "short", "same": odd, "ansible_local": {"own": "HOST"}}
    done = play_with_facts(modball, tmp_path, "ab", [first, {"ansible_x": "new", "same": 1}], [
        {"report0": {}},
        holds("[ansible_x, x, ansible_facts.x] == ['long', 'short', 'short']",
              "ansible_facts.ansible_local.own == ansible_local.own == inventory_hostname",
              "ansible_facts | list == ['x', 'same', 'ansible_local']",
              "hostvars.a | select('match', '(ansible_)?x$') | sort == ['ansible_x', 'x']"),
        {"set_fact": {"before": "{{ ansible_facts }}"}},
        {"report1": {}, "when": "inventory_hostname == 'a'"},
        holds("[hostvars.a.ansible_x, hostvars.a.x] == ['new', 'short']",
              "hostvars.a.ansible_facts.x == 'new' and hostvars.b.ansible_facts.x == 'short'",
              "hostvars.a.same == 1 and before.x == 'short'"),
        {"debug": {"msg": "{{ hostvars.b.same }}"}}])
    assert done.results[-1]["result"]["msg"] == odd


def test_facts_take_little_more_memory_than_their_text(modball, tmp_path):
    def peak_kb(count):
        peak = {"shell": "pid=$PPID; until grep -qa play.yml /proc/$pid/cmdline; do "
                         "pid=$(cut -d' ' -f4 /proc/$pid/stat) || exit; done; "
                         "grep VmHWM /proc/$pid/status",
                "run_once": True}
        done = play_with_facts(modball, tmp_path, [f"h{number}" for number in range(count)],
                               [facts], [{"report0": {}}, peak])
        return int(done.results[-1]["result"]["stdout"].split()[1])

    facts = {f"ansible_{kind}{number}": [{"name": kind, "size": size} for size in range(20)]
             for number in range(100) for kind in ("HOST", "shared")}
    own_kb = len(json.dumps(facts)) / 2 / 1000
    growth = peak_kb(60) - peak_kb(10)
    need_real_memory_use()
    assert growth < 50 * own_kb * 3, "as values, they take over twenty times their text"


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
