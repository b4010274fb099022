"""ssh_config, the switch to OpenSSH, and servers that are busy, dead or slow."""
import json
import signal
import socket
import threading

import pytest

from support.servers import Sshd
from support.ssh import (CHEAP, PING, TRANSPORTS, assert_pong, flags, logins, mock_server, public,
                         refusal, relay, write)
from support.tools import children_of, is_alive, wait_until


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Sshd(tmp_path_factory.mktemp("sshd"), config=[CHEAP, "AcceptEnv MB_*"]) as started:
        yield started


@pytest.fixture
def any_port(server, tmp_path):
    """A known_hosts that trusts the server behind any relay."""
    return write(tmp_path / "any_port", f"* {public(server.host_keys[0])}\n")


def alias(name, server):
    return (f"Host {name}\n HostName 127.0.0.1\n Port {server.port}\n User {server.user}\n"
            f" IdentityFile {server.key}\n UserKnownHostsFile {server.known_hosts}\n"
            " ConnectTimeout 60\n")


def shell(command):
    return ["run", "all", "-m", "shell", "-a", command, "--interpreter", "stub", "--json", "-vvv"]


def test_the_users_config_and_the_systems_cost_no_process(modball, server):
    write(modball.home / ".ssh/config", "Include conf.d/*\nSendEnv MB_S*\nSetEnv MB_SET=2\n")
    write(modball.home / ".ssh/conf.d/web", alias("web*", server))
    outcome = modball(*shell("echo $MB_SENT$MB_SET$MB_KEPT"), "-i", "web1,",
                      env={"MB_SENT": "1", "MB_KEPT": "3", "PATH": "/nonexistent",
                           "ANSIBLE_SSH_ARGS": "-C -o ControlMaster=auto -o ControlPersist=60s"})
    assert (outcome.result["stdout"], logins(outcome)) == ("12", ["libssh2"])


def test_each_address_of_a_name_is_tried(modball, server, any_port):
    assert_pong(modball(*PING, *flags(server, None, any_port, hosts=f"localhost:{server.port},"),
                        "-c", "libssh2"))


def test_a_bad_config_names_its_line(modball, server, tmp_path):
    config = write(tmp_path / "config", "# mine\nStrictHostKeyChecking perhaps\n")
    assert f"{config}:2" in refusal(modball(*PING, *flags(server, config=config)))


def test_a_jump_host(modball, server, tmp_path):
    with Sshd(tmp_path / "gate", config=[CHEAP]) as gate:
        write(modball.home / ".ssh/config",
              alias("gate", gate) + alias("web*", server) + "Host web1\n ProxyJump gate\n")
        outcome = modball(*PING, "-i", "web1,web2,")
        forced = modball(*PING, "-i", "web1,", "-c", "libssh2")
        assert gate.log.read_text().count("Accepted publickey") == 1
    assert_pong(outcome, 2)
    assert sorted(logins(outcome)) == ["libssh2", "openssh"]
    assert "switching to OpenSSH: ProxyJump (" in outcome.stderr
    assert "ProxyJump" in refusal(forced) and not logins(forced)


@pytest.mark.parametrize("config, env, reason", [
    ("Match exec true\n SetEnv MB_SET=1\n", {}, "Match"),
    ("", {"ANSIBLE_SSH_COMMON_ARGS": "-o SetEnv=MB_SET=1"}, "SetEnv (ssh_args)"),
    ("SetEnv MB_SET=1\nCiphers chacha20-poly1305@openssh.com\n", {}, "Ciphers"),
])
def test_the_trace_says_why_a_host_went_to_openssh(modball, server, tmp_path, config, env, reason):
    outcome = modball(*shell("echo $MB_SET"), *flags(server, config=write(tmp_path / "c", config)),
                      env=env)
    assert outcome.result["stdout"] == "1"
    assert f"switching to OpenSSH: {reason}" in outcome.stderr


def test_a_server_with_no_algorithm_of_ours(modball, tmp_path):
    with Sshd(tmp_path / "sshd", config=[CHEAP, "Ciphers chacha20-poly1305@openssh.com"]) as server:
        outcome = modball(*PING, *flags(server))
    assert_pong(outcome)
    assert "an algorithm that libssh2 lacks" in outcome.stderr


def test_ssh_is_made_to_say_that_no_algorithm_suits(modball, tmp_path):
    with Sshd(tmp_path / "sshd", config=["Ciphers aes128-cbc"]) as server:
        message = refusal(modball(*PING, *flags(server), "-c", "openssh"))
    assert "no matching cipher" in message and "aes128-cbc" in message


def test_an_address_never_becomes_an_option(modball, server, tmp_path):
    fake = write(tmp_path / "ssh", '#!/bin/sh\nprintf "%s\\n" "$@" >args\necho No. >&2\nexit 255\n')
    fake.chmod(0o755)
    hosts = write(tmp_path / "hosts", f"h ansible_host=-V ansible_ssh_executable={fake}\n")
    assert refusal(modball(*PING, *flags(server, hosts=hosts))).endswith("No.")
    assert (tmp_path / "args").read_text().split("\n--\n")[1].startswith("-V\n")


def asking_ssh(tmp_path, script, variables=""):
    """An inventory whose ssh runs `script`, in which `ask` notes the answer to a question."""
    fake = write(tmp_path / "ssh", '#!/bin/sh\n: >answers\n'
                 'ask() { printf %s "$1" >/dev/tty; head -n 1 </dev/tty >>answers; }\n'
                 f'{script}\nexit 255\n')
    fake.chmod(0o755)
    return write(tmp_path / "hosts",
                 f"h ansible_password=secret ansible_ssh_executable={fake} {variables}\n")


@pytest.mark.parametrize("setting", ["ansible_host='a;b'", "ansible_host='a b'",
                                     "ansible_host='$HOME'", "ansible_user='a|b'"])
def test_a_name_with_shell_syntax_never_reaches_ssh(modball, server, tmp_path, setting):
    hosts = asking_ssh(tmp_path, "", setting)
    assert "a shell would act on" in refusal(modball(*PING, *flags(server, hosts=hosts)))
    assert not (tmp_path / "answers").exists()


@pytest.mark.parametrize("config, answers", [("", "secret"), ("ProxyCommand gate\n", "")])
def test_a_proxy_that_asks_is_not_given_the_hosts_password(modball, server, tmp_path, config,
                                                           answers):
    refusal(modball(*PING, *flags(server, hosts=asking_ssh(tmp_path, "ask 'Password: '"),
                                  config=write(tmp_path / "config", config))))
    assert (tmp_path / "answers").read_text().strip() == answers


def test_endless_password_prompts_end_the_login(modball, server, tmp_path):
    hosts = asking_ssh(tmp_path, 'while :; do ask "Password $((n += 1)): "; done')
    assert "password was refused" in refusal(modball(*PING, *flags(server, hosts=hosts)))


def test_a_missing_ssh_is_named(modball, server):
    outcome = modball(*PING, *flags(server), "-c", "openssh", env={"PATH": "/nonexistent"})
    assert "install openssh-client" in refusal(outcome)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_closed_port(modball, server, transport):
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        hosts = f"127.0.0.1:{held.getsockname()[1]},"
        assert "refused" in refusal(modball(*PING, *flags(server, hosts=hosts), "-c", transport))


@pytest.mark.parametrize("transport, passed", [("libssh2", 0), ("libssh2", 1), ("libssh2", 100),
                                               ("libssh2", 1400), ("openssh", 0)])
def test_a_server_that_falls_silent_times_out(modball, server, any_port, transport, passed):
    with mock_server(lambda client, _: relay(client, server.port, lambda n: n < passed)) as port:
        outcome = modball(*PING, *flags(server, None, any_port, hosts=f"127.0.0.1:{port},",
                                        timeout=1), "-c", transport)
    assert "timed out" in refusal(outcome)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_login_that_is_turned_away_is_tried_again(modball, server, any_port, transport):
    def serve(client, number):
        if number >= 3:
            relay(client, server.port)
    with mock_server(serve) as port:
        outcome = modball(*PING, *flags(server, None, any_port, hosts=f"127.0.0.1:{port},"),
                          "-c", transport)
    assert_pong(outcome)
    assert outcome.stderr.count("trying again") == 3


def test_max_startups_loses_no_host(modball, tmp_path):
    with Sshd(tmp_path / "sshd", config=["MaxStartups 2"]) as server:
        hosts = server.inventory(tmp_path / "hosts", [f"h{number}" for number in range(16)])
        assert_pong(modball(*PING, *flags(server, hosts=hosts)), 16)


def test_a_flooding_host_and_a_mute_one_delay_no_other(modball, server, tmp_path):
    def flood(client, _):
        while True:
            client.sendall(b"not a greeting\n" * 4096)
    with mock_server(flood) as loud, mock_server(lambda c, _: c.makefile().read()) as mute:
        hosts = write(tmp_path / "hosts", "".join(
            f"{name} ansible_host=127.0.0.1 ansible_port={port}\n"
            for name, port in [("loud", loud), ("mute", mute), ("fine", server.port)]))
        process = modball.start(*PING, *flags(server, hosts=hosts, timeout=600))
        while (event := json.loads(process.stdout.readline()))["host"] == "loud":
            assert event["status"] == "unreachable"
        process.send_signal(signal.SIGINT)
        assert modball.finish(process).status == 130
    assert (event["host"], event["status"]) == ("fine", "ok")


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_stalled_link_does_not_keep_us_from_leaving(modball, server, any_port, tmp_path,
                                                      transport):
    stalled, started = threading.Event(), tmp_path / "started"
    with mock_server(lambda c, _: relay(c, server.port, lambda _: not stalled.is_set())) as port:
        process = modball.start(*shell(f"touch {started}; exec sleep 600"), "-c", transport,
                                *flags(server, None, any_port, hosts=f"127.0.0.1:{port},"))
        wait_until(started.exists, "the task runs")
        stalled.set()
        helpers = children_of(process.pid)
        process.send_signal(signal.SIGINT)
        assert modball.finish(process, timeout=60).status == 130
    assert not any(map(is_alive, helpers))


def test_ssh_does_not_outlive_a_killed_controller(modball, server, tmp_path):
    noted = tmp_path / "pid"
    process = modball.start(*shell(f"echo $$ >{noted}; exec sleep 600"), *flags(server),
                            "-c", "openssh")
    task = int(wait_until(lambda: noted.exists() and noted.read_text(), "the task runs"))
    (ssh,) = children_of(process.pid)
    process.kill()
    modball.finish(process)
    wait_until(lambda: not is_alive(ssh) and not is_alive(task), "ssh and the task are gone")


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_dropped_connection_is_unreachable(modball, server, any_port, tmp_path, transport):
    clients, started = [], tmp_path / "started"
    with mock_server(lambda c, _: clients.append(c) or relay(c, server.port)) as port:
        process = modball.start(*shell(f"touch {started}; exec sleep 600"), "-c", transport,
                                *flags(server, None, any_port, hosts=f"127.0.0.1:{port},"))
        wait_until(started.exists, "the task runs")
        clients[0].shutdown(socket.SHUT_RDWR)
        assert "was lost" in refusal(modball.finish(process))
    assert len(clients) == 1


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_connection_that_died_while_idle_is_made_again(modball, server, any_port, tmp_path,
                                                         transport):
    clients, idle, dropped = [], tmp_path / "idle", tmp_path / "dropped"
    pause = f"touch {idle}; until [ -e {dropped} ]; do sleep 0.1; done; sleep 0.5"
    playbook = write(tmp_path / "play.yml", json.dumps([{
        "hosts": "all", "gather_facts": False,
        "tasks": [{"ping": {}}, {"shell": pause, "delegate_to": "localhost"}, {"ping": {}}]}]))
    with mock_server(lambda c, _: clients.append(c) or relay(c, server.port)) as port:
        hosts = write(tmp_path / "hosts", f"h ansible_host=127.0.0.1 ansible_port={port}\n")
        process = modball.start("play", playbook, "--interpreter", "stub", "--json",
                                "-c", transport, *flags(server, None, any_port, hosts=hosts))
        wait_until(idle.exists, "the link is idle")
        clients[0].shutdown(socket.SHUT_RDWR)
        dropped.touch()
        outcome = modball.finish(process)
    assert [event["status"] for event in outcome.results] == ["ok", "changed", "ok"]
    assert len(clients) == 2
