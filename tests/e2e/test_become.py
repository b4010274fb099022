"""Real sudo, su and doas, in a private namespace behind a real sshd."""
import json
from pathlib import Path

import pytest

from support.modules import Sleeper, shell_module
from support.servers import Dropbear, Machine, Sshd
from support.ssh import PAM
from support.tools import (SYSTEM_PATH, SYSTEM_PYTHON, is_alive, leftovers, need, need_program,
                           wait_until)

PASSWORD = Machine.PASSWORD
SUDOERS = """Defaults timestamp_timeout=0, use_pty, !fqdn
Defaults:carol,dave requiretty
Defaults:erin log_input, log_output
alice,carol,erin ALL=(ALL) NOPASSWD: ALL
bob,dave,gina ALL=(ALL:ALL) ALL
Defaults:gina pam_service=unasked
Defaults:alice env_keep+=HOME
"""


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    for program in ("sudo", "su", "doas"):
        need_program(program)
    folder = tmp_path_factory.mktemp("become")
    etc = {"sudoers": SUDOERS, "doas.conf": "permit nopass alice\npermit bob\n"}
    etc.update({f"pam.d/{name}": PAM for name in ("sudo", "sudo-i", "su", "doas")})
    etc["pam.d/unasked"] = PAM.replace("pam_unix.so nodelay", "pam_permit.so")
    machine = Machine(folder / "machine", ("alice", "bob", "carol", "dave", "erin", "frank",
                                           "gina"), etc)
    with Sshd(folder / "sshd", machine) as sshd:
        yield sshd


@pytest.fixture
def become(modball, server):
    def run(login, *flags, password=None, interpreter="stub", start=False):
        words = ["run", "all", *server.flags, "-u", login, "-b", "--json", "--interpreter",
                 interpreter, *flags]
        if start:
            return modball.start(*words)
        return modball(*words, "-K", input=password + "\n") if password else modball(*words)
    return run


def nothing_left(server):
    wait_until(lambda: not list((server.machine.folder / "home").glob("*/.ansible/tmp/*")),
               "the temp roots are empty")
    return True


@pytest.mark.parametrize("interpreter", [SYSTEM_PYTHON, "stub"])
@pytest.mark.parametrize("method, login, password", [
    ("sudo", "alice", None), ("sudo", "bob", PASSWORD), ("sudo", "carol", None),
    ("sudo", "dave", PASSWORD), ("sudo", "erin", None), ("su", "alice", PASSWORD),
    ("doas", "alice", None), ("doas", "bob", PASSWORD),
], ids=lambda value: "password" if value == PASSWORD else value)
def test_each_method_reaches_root(become, server, tmp_path, method, login, password, interpreter):
    module = shell_module(tmp_path, """echo "{\\"uid\\": $(id -u)}" """)
    outcome = become(login, "--become-method", method, "-m", module, "-vvv", password=password,
                     interpreter=interpreter)
    assert outcome.result.get("uid") == 0, outcome
    assert PASSWORD not in outcome.stderr and nothing_left(server)


@pytest.mark.parametrize("login, password", [("alice", None), ("dave", PASSWORD), ("erin", None)],
                         ids=["plain", "terminal", "logged"])
def test_raw_under_become(become, login, password):
    outcome = become(login, "-m", "raw", "-a", "id -u", password=password)
    assert (outcome.result["stdout"], outcome.result["rc"]) == ("0\n", 0), outcome


@pytest.mark.parametrize("interpreter", [SYSTEM_PYTHON, "stub"])
def test_one_plain_user_to_another_shares_nothing(become, server, interpreter):
    outcome = become("alice", "--become-user", "frank", "-m", "copy", "-a",
                     "content=hi dest=~/note", "--keep-remote-files", interpreter=interpreter)
    home = server.machine.home("frank")
    assert outcome.status == 0 and (home / "note").read_text() == "hi", outcome
    for path in (home / ".ansible").rglob("*"):
        status = path.stat()
        assert (status.st_uid, status.st_mode & 0o077) == (server.machine.uids["frank"], 0)
    (home / "note").unlink()
    for kept in (home / ".ansible/tmp").iterdir():
        for name in leftovers(kept):
            (kept / name).unlink()
        kept.rmdir()


def test_sudo_with_a_login_shell(become):
    outcome = become("alice", "-a", "id -u", "-e", "ansible_become_flags=-i")
    assert outcome.result["stdout"] == "0", outcome


@pytest.fixture(params=["sshd", "dropbear"])
def play(request, modball, server, tmp_path):
    """Runs tasks under become, and gives what each printed or complained of."""
    def run(*tasks):
        (tmp_path / "site.json").write_text(json.dumps([{
            "hosts": "all", "gather_facts": False, "become": True, "ignore_errors": True,
            "tasks": tasks}]))
        done = modball("play", "site.json", *host.flags, "--interpreter", "stub", "--json")
        return [event["result"].get("stdout") or event["result"]["msg"] for event in done.results]

    if request.param == "sshd":
        host = server
        yield run
    else:
        with Dropbear(tmp_path / "dropbear", server.machine) as host:
            yield run


def test_a_shell_reads_the_become_settings(play):
    def shell(line, **more):
        return {"command": "echo $HOME $CARRIED", "vars": {"ansible_shell_executable": line},
                **more}

    bash = "CARRIED=bash /bin/bash"
    assert play(
        {"shell": "echo $HOME"},
        {"shell": "echo $HOME", "become_flags": "-E"},
        {"shell": "echo $CARRIED", "become_flags": "-H -S -n CARRIED=$HOME"},
        {"shell": "echo $CARRIED", "become_flags": "-E", "become_exe": "CARRIED=~ sudo"},
        shell(bash), shell(bash, become=False),
        shell("/bin/bash", become_flags="-H CARRIED=${HOME^^}"),
        {"raw": "printf spared", "become": False, "vars": {"ansible_shell_executable": "/absent"}},
        {"ping": None, "become_flags": "-H 'open"},
    ) == ["/home/root", "/home/alice", "/home/alice", "/home/alice", "/home/root bash",
          "/home/alice bash", "/home/root /HOME/ALICE", "spared",
          "become_flags: no closing quotation mark (')"]


@pytest.mark.parametrize("flags, group", [("-HSn", "root"), ("-nHgdaemon", "daemon"),
                                          ("-H --non-interactive", "root")])
def test_a_password_overrules_the_flag_not_to_ask(become, flags, group):
    outcome = become("bob", "-a", "id -gn", "-e", json.dumps({"ansible_become_flags": flags}),
                     password=PASSWORD)
    assert outcome.result.get("stdout") == group, outcome


def test_without_that_flag_pam_has_its_say(become):
    flags = ["-a", "id -un", "-e", "ansible_become_flags='-H -S'"]
    assert become("gina", *flags).result.get("stdout") == "root"
    assert "it needs a password" in become("bob", *flags).result["msg"]


def test_a_terminal_is_given_in_any_language(become):
    need(Path("/usr/share/locale/de/LC_MESSAGES/sudoers.mo").exists(), "sudo's German messages")
    flags = ["-a", "id -un", "-e", "ansible_become_exe='LC_ALL=C.UTF-8 LANGUAGE=de sudo'"]
    assert become("carol", *flags).result.get("stdout") == "root"
    assert "Passwort" in become("dave", *flags).result["msg"]


def test_a_refusal_stands_where_no_terminal_is_to_be_had(modball, server, tmp_path):
    with Sshd(tmp_path / "sshd", server.machine, config=["PermitTTY no"]) as sshd:
        outcome = modball("run", "all", *sshd.flags, "-b", "--become-user", "absent", "-m", "ping",
                          "--json", "--interpreter", "stub")
    assert outcome.status == 2 and "unknown user absent" in outcome.result["msg"], outcome


@pytest.mark.parametrize("method", ["sudo", "su", "doas"])
@pytest.mark.parametrize("password, complaint", [("wrong", "the password is wrong"),
                                                 (None, "it needs a password")])
def test_a_bad_password_fails_by_itself(become, method, password, complaint):
    outcome = become("bob", "--become-method", method, "-m", "ping", password=password)
    assert (outcome.status, outcome.event["status"]) == (2, "failed")
    assert f"cannot become root with {method}: {complaint}" in outcome.result["msg"]


def test_a_refusal_shows_what_sudo_said(become):
    assert "sudoers" in become("frank", "-m", "ping", password=PASSWORD).result["msg"]


def test_no_secret_is_in_any_process_list(modball, server, tmp_path):
    sleeper = Sleeper(tmp_path, server.machine.home("root") / "listed", "/home/root/listed")
    (tmp_path / "secrets.json").write_text(json.dumps({"ansible_become_password": PASSWORD}))
    (tmp_path / "play.yml").write_text(
        "- hosts: all\n  gather_facts: false\n  become: true\n  tasks:\n"
        "    - sleeper: {token: argument-marker}\n      environment: {KEY: environment-marker}\n")
    process = modball.start("play", "play.yml", *server.flags, "-u", "bob", "-e", "@secrets.json",
                            "--interpreter", "stub", "-vvvv")
    pids = sleeper.pids()
    listing = ""
    for path in Path("/proc").glob("[0-9]*/cmdline"):
        try:
            listing += path.read_text(errors="replace")
        except OSError:
            pass
    assert "environment-marker" in Path(f"/proc/{pids[1]}/environ").read_text()
    process.terminate()
    shown = listing + modball.finish(process).stderr
    assert not [text for text in ("argument-marker", "environment-marker") if text in shown]
    assert PASSWORD not in shown


@pytest.mark.parametrize("interpreter", [SYSTEM_PYTHON, "stub"])
@pytest.mark.parametrize("login", ["alice", "carol"], ids=["plain", "terminal"])
def test_a_killed_controller_leaves_nothing_of_roots(become, server, tmp_path, login, interpreter):
    sleeper = Sleeper(tmp_path, server.machine.home("root") / tmp_path.name,
                      f"/home/root/{tmp_path.name}", stubborn=True)
    with become(login, "-m", sleeper.name, interpreter=interpreter, start=True) as process:
        pids = sleeper.pids()
        process.kill()
    wait_until(lambda: not any(map(is_alive, pids)), "the module's group is dead")
    assert nothing_left(server)


@pytest.fixture
def fake_sudo(modball, tmp_path):
    """Runs a ping through a sudo of our own, whose last arguments are /bin/sh -c SCRIPT."""
    def run(script, interpreter="stub", **env):
        (tmp_path / "sudo").write_text(script)
        (tmp_path / "sudo").chmod(0o755)
        return modball("run", "localhost", "-m", "ping", "--json", "-b", "--become-user", "other",
                       "-e", "ansible_become_password=pw", "--interpreter", interpreter,
                       env={"PATH": f"{tmp_path}:{SYSTEM_PATH}", **env})
    return run


def test_a_prompt_wrapped_in_other_words(fake_sudo):
    outcome = fake_sudo("""#!/bin/sh
        while [ "$1" != /bin/sh ]; do [ "$1" != -p ] || prompt=$2; shift; done
        printf 'A lecture:\\n[sudo: %s] Password: ' "$prompt" >&2
        read -r answer && [ "$answer" = pw ] && exec "$@"\n""")
    assert outcome.status == 0, outcome


def test_a_password_that_nobody_reads_is_not_run(modball, tmp_path):
    (tmp_path / "su").write_text('#!/bin/sh\nprintf "Notice: "; sleep 0.5; exec sh -c "$3"\n')
    (tmp_path / "su").chmod(0o755)

    def ping(password):
        return modball("run", "localhost", "-m", "ping", "--json", "-b", "--become-user", "other",
                       "--become-method", "su", "--interpreter", "stub", "-e",
                       json.dumps({"ansible_become_password": password}),
                       env={"PATH": f"{tmp_path}:{SYSTEM_PATH}"})
    assert ping("touch ran").status == 0 and not (tmp_path / "ran").exists()
    assert "one line" in ping("pw\ntouch ran").result["msg"]


def test_a_slow_sudo_has_its_own_deadline(fake_sudo):
    outcome = fake_sudo("#!/bin/sh\necho asking the directory >&2\nread -r never\n",
                        MODBALL_BECOME_TIMEOUT="3")
    assert outcome.status == 2
    assert "within 3 s" in outcome.result["msg"] and "asking the directory" in outcome.result["msg"]


@pytest.mark.parametrize("interpreter", [SYSTEM_PYTHON, "stub"])
def test_stdin_that_is_non_blocking_and_comes_in_pieces(fake_sudo, interpreter):
    outcome = fake_sudo(f"""#!{SYSTEM_PYTHON}
import os, subprocess, sys, time
theirs, ours = os.pipe()
child = subprocess.Popen(sys.argv[-3:], stdin=theirs)
while data := os.read(0, 30000):
    os.set_blocking(theirs, False)
    time.sleep(0.01)
    os.write(ours, data)
os.close(ours)
child.wait()
""", interpreter)
    assert outcome.status == 0, outcome


def test_a_playbook_logs_in_and_becomes_by_keywords_and_asked_passwords(modball, server, tmp_path):
    (tmp_path / "site.yml").write_text("""
        - hosts: all
          gather_facts: false
          remote_user: bob
          become: true
          tasks:
            - command: id -un
            - {command: id -un, become: false}
            - block:
                - command: id -un
                - {command: id -un, become_method: doas, become_user: root}
              become_user: frank
            - {command: id -un, become_user: "{{ item }}", loop: [erin]}
            - {command: id -un, remote_user: carol, become: false}
        """)
    done = modball("play", "site.yml", "-i", f"127.0.0.1:{server.port},", "--known-hosts",
                   server.known_hosts, "--ssh-config", "none", "--interpreter", "stub", "--json",
                   "-vvv", "-k", "-K", input=f"{PASSWORD}\n{PASSWORD}\n")
    assert done.status == 0, done
    results = [event["result"].get("results", [event["result"]])[0] for event in done.results]
    assert [result["stdout"] for result in results] == [
        "root", "bob", "frank", "root", "erin", "carol"]
    assert "s3cret" not in done.stdout + done.stderr and nothing_left(server)


@pytest.mark.parametrize("interpreter", [SYSTEM_PYTHON, "stub"])
def test_a_users_session_ends_before_another_can_change_the_account(modball, server, tmp_path,
                                                                    interpreter):
    (tmp_path / "site.yml").write_text("""
        - hosts: all
          gather_facts: false
          become: true
          tasks:
            - command: "true"
            - &runner
              shell: "cut -d' ' -f4 /proc/$(cut -d' ' -f4 /proc/$PPID/stat)/stat"
              become_user: frank
              register: runner
            - *runner
            - command: test ! -e /proc/{{ runner.stdout }}
            - {command: id -un, become_user: frank}
            - {command: id -un, become_user: erin}
        """)
    done = modball("play", "site.yml", *server.flags, "--interpreter", interpreter, "--json",
                   "-vvv")
    assert done.status == 0, done
    said = [event["result"]["stdout"] for event in done.results]
    assert said[1] == said[2] and said[1].isdigit() and said[4:] == ["frank", "erin"]
    assert done.stderr.count("BECOME frank") == 2 and done.stderr.count("BECOME root") == 1
    assert done.stderr.count("ESTABLISH SSH") == 1 and nothing_left(server)
