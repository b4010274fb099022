"""Where `ssh host true` works, we work, and where it refuses, we refuse."""
import os
import shutil
import socket
import subprocess

import pytest

from support.servers import Dropbear, Machine, Sshd, make_key
from support.ssh import (CHEAP, PAM, PHRASE, PING, TRANSPORTS, agent, assert_pong, authorize,
                         current_openssh, flags, keygen, logins, public, refusal, write)
from support.terminal import Terminal
from support.tools import SYSTEM_PATH, need_program, need_root, wait_until


@pytest.fixture(params=["system", "current"])
def sshd_program(request):
    return current_openssh("sshd") if request.param == "current" else need_program("sshd")


def current_sshd(folder, *config):
    """With the penalties that it has by default."""
    return Sshd(folder, config=[CHEAP, "PerSourcePenalties yes", "LogLevel VERBOSE", *config],
                program=current_openssh("sshd"))


def ssh_works(server, *options, config="none"):
    """The oracle."""
    return subprocess.run(
        [need_program("ssh"), "-F", config, *options, "-p", str(server.port), "-l", server.user,
         "-i", server.key, "-o", f"UserKnownHostsFile={server.known_hosts}", "-o", "BatchMode=yes",
         "127.0.0.1", "true"], env={}, stdin=subprocess.DEVNULL, capture_output=True
    ).returncode == 0


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_ssh_args_beat_the_settings_and_common_args_do_not(modball, server, tmp_path, transport):
    wrong = write(tmp_path / "known", f"* {public(server.key)}\n")

    def ping(variable, args):
        return modball(*PING, *flags(server, known_hosts=wrong), "-c", transport,
                       env={"ANSIBLE_HOST_KEY_CHECKING": "False", variable: args})
    strict, stranger = "-o StrictHostKeyChecking=yes", "-o User=no-such-user"
    assert "verification failed" in refusal(ping("ANSIBLE_SSH_ARGS", strict))
    assert "no-such-user@" in refusal(ping("ANSIBLE_SSH_ARGS", stranger))
    assert_pong(ping("ANSIBLE_SSH_COMMON_ARGS", f"{strict} {stranger} -o Port=1"))


def test_ansibles_flags_for_logins(modball, server):
    assert_pong(modball(*PING, "--inventory-file", "web,", "--key-file", server.key, "-T", 60,
                        "--known-hosts", server.known_hosts, "--ssh-config", "none",
                        "--ssh-common-args", f"-o Port={server.port}",
                        "--ssh-extra-args=-o Port=1 -o HostName=127.0.0.1"))


@pytest.mark.parametrize("mode, owner, group, works", [
    (0o644, 0, 0, True), (0o666, 0, 0, False), (0o664, 0, 1, False), (0o644, 1, 0, False)])
def test_an_included_file_that_others_can_change(modball, server, tmp_path, mode, owner, group,
                                                 works):
    need_root()
    included = write(tmp_path / "included", "Compression no\n")
    included.chmod(mode)
    os.chown(included, owner, group)
    config = write(tmp_path / "config", f"Host other\nInclude {included}\n")
    outcome = modball(*PING, *flags(server, config=config))
    assert ssh_works(server, config=config) == works
    if works:
        assert_pong(outcome)
    else:
        assert f"others can change {included}" in refusal(outcome)


@pytest.mark.parametrize("text, cause", [
    ("IgnoreUnknown *\nBindAddress ::1\n", "bind"),
    ("Host other\nHots mine\n", "hots"),
])
def test_no_keyword_is_dropped(modball, server, tmp_path, text, cause):
    config = write(tmp_path / "config", text)
    assert not ssh_works(server, config=config)
    outcome = modball(*PING, *flags(server, config=config))
    assert logins(outcome) == ["openssh"] and "ssh could not log in" in refusal(outcome)
    assert cause in outcome.stderr.lower()


def test_a_key_that_only_ssh_can_use_causes_no_failed_login(modball, tmp_path):
    authority, certified = make_key(tmp_path / "ca"), make_key(tmp_path / "certified")
    keygen("-t", "rsa", "-b", 2048, "-N", "", "-f", tmp_path / "rsa")
    config = write(tmp_path / "config", f"IdentityFile {make_key(tmp_path / 'stranger')}\n")
    path = os.path.dirname(current_openssh("ssh")) + ":" + SYSTEM_PATH
    with current_sshd(tmp_path / "sshd", f"TrustedUserCAKeys {authority}.pub") as server:
        keygen("-s", authority, "-I", "me", "-n", server.user, f"{certified}.pub")
        hosts = server.inventory(tmp_path / "hosts", "abcd")
        for key in certified, authorize(server, tmp_path / "rsa"):
            assert_pong(modball(*PING, *flags(server, key, config=config, hosts=hosts),
                                env={"PATH": path}), 4)
        assert ssh_works(server)
    log = server.log.read_text()
    assert log.count("Connection from") == log.count("Accepted publickey") == 9


def test_without_ssh_the_other_keys_are_still_tried(modball, server, tmp_path):
    key = shutil.copy(server.key, tmp_path / "key")
    write(tmp_path / "key-cert.pub", "")
    assert_pong(modball(*PING, *flags(server, key), env={"PATH": "/nonexistent"}))


def test_what_only_the_server_reveals_is_learnt_once(modball, tmp_path):
    with current_sshd(tmp_path / "sshd", "Ciphers chacha20-poly1305@openssh.com") as server:
        hosts = server.inventory(tmp_path / "hosts", "abc")
        assert_pong(modball(*PING, *flags(server, hosts=hosts), "-f", 1), 3)
    assert server.log.read_text().count("Connection from") == 1 + 3


@pytest.fixture(scope="module")
def five_keys(tmp_path_factory):
    folder = tmp_path_factory.mktemp("agent")
    with agent(folder, *(make_key(folder / f"key{number}") for number in range(5))) as path:
        yield folder, {"SSH_AUTH_SOCK": path.name}


def ping_with_five_keys(modball, server, five_keys):
    folder, env = five_keys
    return modball(*PING, *flags(server, False), "-k", "-c", "libssh2", input=Machine.PASSWORD,
                   env=env, cwd=folder)


@pytest.mark.parametrize("config", [["MaxAuthTries 6"],
                                    ["MaxAuthTries 1", "PubkeyAuthentication no"]])
def test_the_password_gets_its_try(modball, machine, five_keys, tmp_path, sshd_program, config):
    with Sshd(tmp_path / "sshd", machine, [CHEAP, *config], program=sshd_program) as server:
        assert_pong(ping_with_five_keys(modball, server, five_keys))


def test_dropbear_takes_the_password_after_five_keys(modball, machine, five_keys, tmp_path):
    with Dropbear(tmp_path / "dropbear", machine) as server:
        assert_pong(ping_with_five_keys(modball, server, five_keys))


@pytest.mark.parametrize("methods", ["password,publickey", "publickey,password",
                                     "publickey,publickey", "publickey,password,publickey"])
def test_several_methods_in_one_login(modball, machine, tmp_path, sshd_program, methods):
    with Sshd(tmp_path / "sshd", machine, [CHEAP, f"AuthenticationMethods {methods}"],
              program=sshd_program) as server:
        second = authorize(server, make_key(tmp_path / "second"))
        args = [*PING, *flags(server, config=write(tmp_path / "c", f"IdentityFile {second}\n"))]
        outcome = modball(*args, "-k", input=Machine.PASSWORD)
    assert_pong(outcome)
    assert logins(outcome) == ["libssh2"]


@pytest.mark.parametrize("methods", ["keyboard-interactive,publickey",
                                     "password,keyboard-interactive"])
def test_keyboard_interactive_as_one_of_several(modball, machine, tmp_path, methods):
    config = [CHEAP, "UsePAM yes", "KbdInteractiveAuthentication yes",
              f"AuthenticationMethods {methods}"]
    with Sshd(tmp_path / "sshd", machine, config) as server:
        assert_pong(modball(*PING, *flags(server), "-k", "-c", "libssh2", input=Machine.PASSWORD))


def test_a_typed_password_after_a_key_needs_no_second_login(modball, machine, tmp_path):
    with Sshd(tmp_path / "sshd", machine, [CHEAP, "AuthenticationMethods publickey,password"]) \
            as server, Terminal(modball, *PING, *flags(server)) as terminal:
        terminal.answer("SSH password", Machine.PASSWORD)
        outcome = terminal.finish()
    assert_pong(outcome)
    assert logins(outcome) == ["libssh2"]


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_a_busy_server_is_waited_for(modball, tmp_path, sshd_program, transport):
    # With -T 2, a server that is merely silent is given up within nine tries.
    with Sshd(tmp_path / "sshd", config=[CHEAP, "MaxStartups 1"], program=sshd_program) as server:
        trace = tmp_path / "trace"
        with socket.create_connection(("127.0.0.1", server.port)) as squatter, \
                trace.open("w") as stderr:
            assert squatter.recv(4) == b"SSH-"
            process = modball.start(*PING, *flags(server, timeout=2), "-c", transport,
                                    stderr=stderr)
            wait_until(lambda: trace.read_text().count("trying again") > 9 or process.poll(),
                       "the login was turned away for long")
        assert_pong(modball.finish(process))


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_authentication_may_outlast_the_timeout(modball, tmp_path, transport):
    delay = "required pam_exec.so quiet type=%s /bin/sleep 4\n"
    stage = "account " + delay % "account" + "session " + delay % "open_session"
    machine = Machine(tmp_path / "machine", etc={"pam.d/sshd": PAM + stage})
    with Sshd(tmp_path / "sshd", machine, [CHEAP, "UsePAM yes"]) as server:
        assert_pong(modball(*PING, *flags(server, timeout=2), "-c", transport))


@pytest.mark.parametrize("transport", TRANSPORTS)
def test_tokens_in_the_path_of_a_key(modball, server, tmp_path, transport):
    shutil.copy(server.key, modball.home / "127.0.0.1.key")
    shutil.copy(server.key, tmp_path / "100%")
    hosts = write(tmp_path / "hosts", "".join(
        f"{name} ansible_host=127.0.0.1 ansible_port={server.port} ansible_private_key_file={key}\n"
        for name, key in [("tokens", "${HOME}/%h.key"), ("literal", tmp_path / "100%")]))
    assert_pong(modball(*PING, *flags(server, False, hosts=hosts), "-c", transport), 2)


@pytest.mark.parametrize("form, transport", [
    (["-t", "ed25519", "-Z", "aes256-gcm@openssh.com"], "openssh"),
    (["-t", "ed25519", "-Z", "aes256-cbc"], "libssh2"),
    (["-t", "ecdsa", "-m", "PKCS8"], "openssh")], ids=["gcm", "cbc", "pkcs8"])
def test_keys_under_other_ciphers(modball, server, tmp_path, form, transport):
    keygen(*form, "-a", 1, "-N", PHRASE, "-f", tmp_path / "key")
    with Terminal(modball, *PING, *flags(server, authorize(server, tmp_path / "key"))) as terminal:
        terminal.answer("Enter passphrase for key", PHRASE)
        outcome = terminal.finish()
    assert_pong(outcome)
    assert logins(outcome) == [transport]
