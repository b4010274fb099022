"""Host keys: known, unknown, changed, revoked and certified."""
import json
import subprocess

import pytest

from support.servers import Sshd, make_key
from support.ssh import (CHEAP, PING, TRANSPORTS, assert_pong, flags, keygen, logins, mock_server,
                         public, refusal, write)
from support.terminal import Terminal


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    with Sshd(tmp_path_factory.mktemp("sshd"), config=[CHEAP],
              host_keys=("ed25519", "ecdsa", "rsa")) as started:
        started.name = f"[127.0.0.1]:{started.port}"
        yield started


@pytest.fixture
def known(tmp_path):
    return tmp_path / "known 100%"


@pytest.mark.parametrize("index", range(3), ids=["ed25519", "ecdsa", "rsa"])
def test_any_one_recorded_type_will_do(modball, server, known, index):
    write(known, f"damaged line\n{server.name} {public(server.host_keys[index])}\n")
    outcome = modball(*PING, *flags(server, known_hosts=known))
    assert_pong(outcome)
    assert logins(outcome) == ["libssh2"] or "RSA needs libssh2 1.11" in outcome.stderr


def test_names_that_ssh_keygen_hashed(modball, server, known):
    keygen("-H", "-f", write(known, server.known_hosts.read_text()))
    assert_pong(modball(*PING, *flags(server, known_hosts=known), "-c", "libssh2"))


def test_an_entry_without_the_port_vouches_unless_one_with_it_differs(modball, server, known):
    write(known, f"127.0.0.* {public(server.host_keys[0])}\n")
    assert_pong(modball(*PING, *flags(server, known_hosts=known)))
    write(known, known.read_text() + f"{server.name} {public(server.key)}\n")
    assert f"{known}:2" in refusal(modball(*PING, *flags(server, known_hosts=known)))


@pytest.mark.parametrize("transport", ["ssh", "openssh"])
@pytest.mark.parametrize("fault", ["unknown", "changed", "revoked"])
def test_a_bad_key_is_refused_and_causes_no_switch(modball, server, known, transport, fault):
    listed = server.known_hosts.read_text()
    text = {"unknown": "", "changed": f"{server.name} {public(server.key)}\n",
            "revoked": listed + listed.replace(server.name, "@revoked *")}
    write(known, text[fault])
    outcome = modball(*PING, *flags(server, known_hosts=known), "-c", transport)
    assert fault in refusal(outcome).lower()
    assert len(logins(outcome)) == 1 and "switching" not in outcome.stderr
    assert known.read_text() == text[fault]


def test_accept_new_records_a_key_once_in_a_form_that_ssh_reads(modball, server, known, tmp_path):
    config = write(tmp_path / "config", "StrictHostKeyChecking accept-new\nHashKnownHosts yes\n")
    hosts = server.inventory(tmp_path / "hosts", "abc")
    assert_pong(modball(*PING, *flags(server, known_hosts=known, config=config, hosts=hosts)), 3)
    assert known.read_text().count("\n") == 1 and known.read_text().startswith("|1|")
    subprocess.run(["ssh-keygen", "-F", server.name, "-f", known], check=True, capture_output=True)

    write(known, f"{server.name} {public(server.key)}\n")
    assert "changed" in refusal(modball(*PING, *flags(server, known_hosts=known, config=config)))


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_checking_can_be_turned_off(modball, server, known, transport):
    assert_pong(modball(*PING, *flags(server, known_hosts=known), "-c", transport,
                        env={"ANSIBLE_HOST_KEY_CHECKING": "False"}))
    assert public(server.host_keys[0]) in known.read_text()


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize("answer", ["yes", "no"])
def test_an_unknown_key_is_asked_about_once(modball, server, known, tmp_path, transport, answer):
    hosts = server.inventory(tmp_path / "hosts", "ab")
    with Terminal(modball, *PING, *flags(server, known_hosts=known, hosts=hosts),
                  "-c", transport) as terminal:
        terminal.answer("continue connecting", answer)
        outcome = terminal.finish()
    assert terminal.shown.count("SHA256:") == 1 and terminal.shown.endswith(f"? {answer}\r\n")
    assert [event["status"] for event in outcome.results] == \
        ["ok" if answer == "yes" else "unreachable"] * 2
    assert known.exists() == (answer == "yes")


def test_a_host_certificate_goes_to_openssh(modball, known, tmp_path):
    authority, signed = make_key(tmp_path / "ca"), make_key(tmp_path / "signed")
    keygen("-s", authority, "-I", "host", "-h", f"{signed}.pub")
    write(known, f"@cert-authority * {public(authority)}\n")
    config = [CHEAP, f"HostKey {signed}", f"HostCertificate {signed}-cert.pub"]
    with Sshd(tmp_path / "sshd", config=config, host_keys=()) as server:
        outcome = modball(*PING, *flags(server, known_hosts=known))
        forced = modball(*PING, *flags(server, known_hosts=known), "-c", "libssh2")
    assert_pong(outcome)
    assert "switching to OpenSSH: a host certificate" in outcome.stderr
    assert "@cert-authority" in refusal(forced)


def test_a_login_sees_what_an_earlier_task_did_to_the_files(modball, server, known, tmp_path):
    key, config = tmp_path / "key", write(tmp_path / "config", f"Include {tmp_path}/more/*\n")
    (tmp_path / "more").mkdir()
    write(known, f"{server.name} {public(server.key)}\n")
    write(tmp_path / "hosts", "".join(f"{name} ansible_host=127.0.0.1\n" for name in "abcd"))
    write(tmp_path / "port", f"Port {server.port}\n")
    steps = {"a": "cp port more", "b": f"cp {server.known_hosts} '{known}'",
             "c": f"cp {server.key} key", "d": "true"}
    write(tmp_path / "play.yml", json.dumps([
        {"hosts": host, "gather_facts": False, "tasks": [
            {"raw": "true", "ignore_unreachable": True},
            {"raw": step, "delegate_to": "localhost"}]} for host, step in steps.items()]))
    with mock_server(lambda connection, _: connection.sendall(b"SSH-2.0-old\r\n")) as old_port:
        write(config, config.read_text() + f"Port {old_port}\n")
        outcome = modball("play", "play.yml", "--json",
                          *flags(server, key, known, config, hosts="hosts"))
    moved, changed, keyless, last = outcome.results[::2]
    assert f"port {old_port}" in moved["result"]["msg"]
    assert "has changed" in changed["result"]["msg"]
    assert "does not exist" in keyless["result"]["msg"]
    assert last["status"] == "changed"
