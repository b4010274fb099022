"""Keys, agents, passphrases and passwords."""
import shutil
import signal
import socket
from pathlib import Path

import pytest

from support.servers import Dropbear, Machine, Sshd, make_key
from support.ssh import (CHEAP, PHRASE, PING, TRANSPORTS, agent, assert_pong, authorize,
                         flags, keygen, logins, public, refusal, write)
from support.terminal import Terminal


@pytest.fixture(scope="module")
def password_server(tmp_path_factory, machine):
    with Sshd(tmp_path_factory.mktemp("sshd"), machine, config=[CHEAP]) as started:
        yield started


@pytest.fixture(scope="module")
def locked_key(server):
    keygen("-t", "ed25519", "-a", 2, "-N", PHRASE, "-f", server.folder / "locked")
    return authorize(server, server.folder / "locked")


def with_password(tmp_path, server, password):
    write(tmp_path / "host_vars/h.yml", "ansible_password: '%s'\n" % password.replace("'", "''"))
    return flags(server, key=False, hosts=server.inventory(tmp_path / "hosts", "h"))


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_default_key_and_known_hosts_are_found_in_home(modball, server, transport):
    shutil.copy(server.known_hosts, write(modball.home / ".ssh/known_hosts", ""))
    shutil.copy(server.key, modball.home / ".ssh/id_ed25519")
    outcome = modball(*PING, "-i", f"127.0.0.1:{server.port},", "-T", 60, "-c", transport)
    assert_pong(outcome)
    assert f"ESTABLISH SSH CONNECTION FOR USER: {server.user}" in outcome.stderr


@pytest.mark.parametrize("form", [["-t", "ecdsa"], ["-t", "ecdsa", "-m", "PEM"],
                                  ["-t", "rsa", "-b", 2048]], ids=["ecdsa", "pem", "rsa"])
def test_other_kinds_of_key(modball, server, tmp_path, form):
    keygen(*form, "-N", "", "-f", tmp_path / "key")
    # libssh2 1.10 leaks a number for each ECDSA key that it reads.
    outcome = modball(*PING, *flags(server, authorize(server, tmp_path / "key")),
                      env={"LSAN_OPTIONS": "detect_leaks=0"})
    assert_pong(outcome)
    assert logins(outcome) == ["libssh2"] or "is RSA, which needs libssh2 1.11" in outcome.stderr


def test_a_user_certificate_goes_to_openssh(modball, tmp_path):
    authority, key = make_key(tmp_path / "ca"), make_key(tmp_path / "key")
    with Sshd(tmp_path / "sshd", config=[CHEAP, f"TrustedUserCAKeys {authority}.pub"]) as server:
        keygen("-s", authority, "-I", "me", "-n", server.user, f"{key}.pub")
        outcome = modball(*PING, *flags(server, key))
        forced = modball(*PING, *flags(server, key), "-c", "libssh2")
    assert_pong(outcome)
    assert logins(outcome) == ["openssh"]
    assert "has a certificate: use -c ssh" in refusal(forced)


@pytest.mark.parametrize("spoil, cause", [
    (Path.unlink, "does not exist"),
    (lambda key: key.chmod(0o644), "is open to others"),
    (lambda key: key.write_text(key.read_text()[:200]), "is damaged"),
    (lambda key: key.write_text("hello\n"), "is not a private key"),
])
def test_a_key_that_cannot_be_used_is_named(modball, server, tmp_path, spoil, cause):
    key = Path(shutil.copy(server.key, tmp_path / "key"))
    spoil(key)
    assert f"the key {key} {cause}" in refusal(modball(*PING, *flags(server, key)))


def test_an_agent_serves_many_hosts_unless_identities_only(modball, server, tmp_path):
    stranger = make_key(tmp_path / "stranger")
    held = authorize(server, make_key(tmp_path / "held", "ecdsa"))
    hosts = server.inventory(tmp_path / "hosts", "abcd")
    only = write(tmp_path / "config", "IdentitiesOnly yes\n")
    with agent(tmp_path, stranger, held) as path:
        env = {"SSH_AUTH_SOCK": path.name}
        assert_pong(modball(*PING, *flags(server, False, hosts=hosts), "-c", "libssh2", env=env), 4)
        assert_pong(modball(*PING, *flags(server, f"{held}.pub", config=only), "-c", "libssh2",
                            env=env))
        assert "denied" in refusal(modball(*PING, *flags(server, stranger, config=only), env=env))


def test_a_silent_or_missing_agent_holds_up_no_other_host(modball, server, tmp_path, monkeypatch):
    config = write(tmp_path / "config", "Host stuck\nIdentityAgent mute\nConnectTimeout 1\n"
                   f"Host *\nIdentityAgent absent\nHostName 127.0.0.1\nPort {server.port}\n"
                   "ConnectTimeout 60\n")
    monkeypatch.chdir(tmp_path)
    with socket.socket(socket.AF_UNIX) as mute:
        mute.bind("mute")
        mute.listen()
        outcome = modball(*PING, "-i", "stuck,fine,", "--private-key", server.key,
                          "--known-hosts", server.known_hosts, "--ssh-config", config)
    results = {event["host"]: event["result"] for event in outcome.results}
    assert results["fine"]["ping"] == "pong"
    assert "waiting for the SSH agent" in results["stuck"]["msg"]


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_passphrase_is_asked_for_once(modball, server, locked_key, tmp_path, transport):
    hosts = server.inventory(tmp_path / "hosts", "abc")
    with Terminal(modball, *PING, *flags(server, locked_key, hosts=hosts), "-c", transport,
                  "-f", 2) as terminal:
        terminal.answer("Enter passphrase for key", PHRASE)
        outcome = terminal.finish()
        assert terminal.echoes
    assert_pong(outcome, 3)
    assert terminal.shown.count("passphrase") == 1
    assert PHRASE not in terminal.shown + outcome.stderr


def test_a_wrong_or_missing_passphrase_is_reported(modball, server, locked_key):
    assert "needs its passphrase" in refusal(modball(*PING, *flags(server, locked_key)))
    with Terminal(modball, *PING, *flags(server, locked_key)) as terminal:
        terminal.answer("Enter passphrase for key", "wrong")
        assert "not unlocked by that passphrase" in refusal(terminal.finish())


def test_no_passphrase_is_asked_for_a_key_that_the_server_does_not_want(modball, server, tmp_path):
    keygen("-t", "ed25519", "-a", 1, "-N", PHRASE, "-f", tmp_path / "unwanted")
    config = write(tmp_path / "config", f"IdentityFile {server.key}\n")
    with Terminal(modball, *PING, *flags(server, tmp_path / "unwanted", config=config)) as terminal:
        assert_pong(terminal.finish())
    assert terminal.shown == ""


@pytest.mark.parametrize("transport", TRANSPORTS)
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGQUIT], ids=["INT", "QUIT"])
def test_a_signal_at_a_prompt_restores_echo(modball, server, locked_key, transport, number):
    with Terminal(modball, *PING, *flags(server, locked_key), "-c", transport) as terminal:
        terminal.expect("Enter passphrase for key")
        assert not terminal.echoes
        terminal.process.send_signal(number)
        assert terminal.finish().status in (128 + number, -number)
        assert terminal.echoes


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_password_from_the_inventory(modball, password_server, tmp_path, transport):
    def ping(password):
        return modball(*PING, *with_password(tmp_path, password_server, password), "-c", transport)
    outcome = ping(Machine.PASSWORD)
    assert_pong(outcome)
    assert "s3cret" not in outcome.stderr
    assert "permission denied" in refusal(ping("wrong")).lower()
    assert "-k" in refusal(modball(*PING, *flags(password_server, False), "-c", transport))


@pytest.mark.parametrize("transport, extra", [("libssh2", []), ("openssh", []), ("ssh", ["-k"])])
def test_a_password_is_asked_for_once(modball, password_server, tmp_path, transport, extra):
    hosts = password_server.inventory(tmp_path / "hosts", "abc")
    with Terminal(modball, *PING, *flags(password_server, False, hosts=hosts), "-c", transport,
                  "-f", 2, *extra) as terminal:
        terminal.answer("SSH password", Machine.PASSWORD)
        assert_pong(terminal.finish(), 3)
    assert terminal.shown.count("password") == 1 and "s3cret" not in terminal.shown


def test_without_a_terminal_the_password_is_a_line_of_stdin(modball, password_server):
    assert_pong(modball(*PING, *flags(password_server, False), "-k",
                        input=Machine.PASSWORD + "\r\n"))


def test_no_password_goes_to_a_host_whose_key_has_changed(modball, password_server, tmp_path):
    known = write(tmp_path / "known", f"* {public(password_server.key)}\n")
    outcome = modball(*PING, *flags(password_server, False, known), "-k", input=Machine.PASSWORD,
                      env={"ANSIBLE_HOST_KEY_CHECKING": "False"})
    assert "whose key has changed" in refusal(outcome)


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_key_and_then_keyboard_interactive(modball, machine, tmp_path, transport):
    config = [CHEAP, "UsePAM yes", "KbdInteractiveAuthentication yes",
              "AuthenticationMethods publickey,keyboard-interactive"]
    with Sshd(tmp_path / "sshd", machine, config=config) as server:
        assert_pong(modball(*PING, *flags(server), "-k", "-c", transport, input=Machine.PASSWORD))


def test_gssapi_causes_a_switch_only_after_other_methods_fail(modball, tmp_path):
    config = write(tmp_path / "config", "GSSAPIAuthentication yes\n")
    env = {"KRB5_CONFIG": "/dev/null", "KRB5CCNAME": f"FILE:{tmp_path}/no-tickets"}
    with Sshd(tmp_path / "sshd", config=[CHEAP, "GSSAPIAuthentication yes"]) as server:
        assert logins(modball(*PING, *flags(server, config=config), env=env)) == ["libssh2"]
        outcome = modball(*PING, *flags(server, False, config=config), env=env)
    assert logins(outcome) == ["libssh2", "openssh"] and "GSSAPI" in outcome.stderr


def test_a_jump_host_is_not_given_the_hosts_password(modball, password_server, tmp_path):
    config = write(tmp_path / "config",
                   f"Host 127.0.0.1\nProxyJump bob@gate:{password_server.port}\n"
                   f"Host *\nHostName 127.0.0.1\nIdentityFile {tmp_path}/none\n"
                   f"UserKnownHostsFile {password_server.known_hosts}\n")
    args = [*PING, *with_password(tmp_path, password_server, Machine.PASSWORD)[:-1], config]
    assert "the jump host 127.0.0.1 wants a password" in refusal(modball(*args))
    with Terminal(modball, *args) as terminal:
        terminal.answer("bob@127.0.0.1's password", Machine.PASSWORD)
        assert_pong(terminal.finish())


def test_dropbear_takes_keys_passwords_and_a_crowd(modball, machine, tmp_path):
    with Dropbear(tmp_path / "dropbear", machine) as server:
        hosts = server.inventory(tmp_path / "crowd", [f"h{number}" for number in range(12)])
        assert_pong(modball(*PING, *flags(server, hosts=hosts), "-c", "libssh2"), 12)
        assert_pong(modball(*PING, *with_password(tmp_path, server, Machine.PASSWORD)))
