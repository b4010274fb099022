"""A link does not outlive what it was made under. Real sshd, dropbear and sudo."""
import json
import signal
import time

import pytest

from support.relay import Relay
from support.servers import Dropbear, Machine, Sshd
from support.ssh import logins
from support.tools import SYSTEM_PYTHON, need_program, wait_until

ETC = {
    "sudoers": "Defaults !fqdn\nalice ALL=(ALL) NOPASSWD: ALL\n@includedir /etc/sudoers.d\n",
    "pam.d/sudo": "account required pam_permit.so\nsession required pam_env.so\n"
                  "session required pam_limits.so\n",
}
WRITABLE = ["cp -a /etc /run/etc", "mount --bind /run/etc /etc", "mount -t tmpfs tmpfs /var/tmp"]
ROOT = {"become": True}


@pytest.fixture(params=[Sshd, Dropbear], ids=["sshd", "dropbear"])
def server(request, tmp_path):
    need_program("sudo")
    machine = Machine(tmp_path / "machine", etc=ETC, mounts=WRITABLE)
    with request.param(tmp_path / "server", machine) as server:
        yield server


@pytest.fixture
def start_play(modball, tmp_path):
    def start(flags, *tasks, **settings):
        (tmp_path / "site.json").write_text(json.dumps(
            [{"hosts": "all", "gather_facts": False, "tasks": tasks}]))
        return modball.start("play", "site.json", *flags, "--json", "-vvv", **settings)
    return start


@pytest.fixture
def play(modball, server, start_play):
    def run(interpreter, *tasks):
        done = modball.finish(start_play([*server.flags, "--interpreter", interpreter], *tasks))
        assert done.status == 0, done
        return done
    return run


def printed(outcome):
    return [event["result"]["stdout"].strip() for event in outcome.results
            if event["result"].get("stdout")]


@pytest.mark.parametrize("interpreter", [SYSTEM_PYTHON, "stub"])
def test_the_next_task_sees_what_a_new_login_would(play, interpreter):
    login_shell = {"vars": {"ansible_shell_executable": "/bin/bash -l"}}
    done = play(
        interpreter,
        {"shell": "echo MIRROR=inner >>/etc/environment", **ROOT},
        {"shell": "echo $MIRROR; echo 'root - nofile 345' >/etc/security/limits.d/a.conf", **ROOT},
        {"shell": "ulimit -n; echo Defaults secure_path=/bin >/etc/sudoers.d/path", **ROOT},
        {"shell": "echo $PATH; echo crew:x:61900:alice >>/etc/group", **ROOT},
        {"shell": "id -Gn"},
        {"shell": "echo cast:x:61901:alice >>/etc/group", **ROOT},
        {"command": "sh -c 'id -Gn; echo export WORD=new >~/.profile'", **login_shell},
        {"command": "printenv WORD", **login_shell},
        {"shell": "echo band:x:61902:alice >>/etc/group", **ROOT},
        {"raw": "id -Gn"})
    assert printed(done) == ["inner", "345", "/bin", "alice crew", "alice crew cast", "new",
                             "alice crew cast band"]


def test_other_peoples_accounts_cost_no_login(play):
    done = play("stub", {"shell": "echo crew:x:61900:bob >>/etc/group", **ROOT},
                {"shell": "echo carl:x:61900:61900::/:/bin/sh >>/etc/passwd", **ROOT},
                {"ping": None, **ROOT}, {"ping": None})
    assert len(logins(done)) == 1 and done.stderr.count("BECOME root") == 1


def test_a_play_that_shuts_the_door_goes_on(play):
    done = play("stub", {"shell": "rm /home/authorized_* /home/alice/.ssh/*; echo A=b "
                                  ">>/etc/environment", **ROOT},
                {"shell": "id -un", **ROOT}, {"shell": "id -un"})
    assert printed(done) == ["root", "alice"] and "going on with the old one" in done.stderr


def test_python_is_chosen_again(play):
    each = "for file in $(realpath /usr/bin/python* /usr/local/bin/python* | sort -u); do"
    done = play("auto", {"ping": None},
                {"raw": f"{each} mount --bind /dev/null $file; done; true", **ROOT}, {"ping": None},
                {"raw": f"{each} umount $file; done; true", **ROOT}, {"ping": None})
    assert [event["runner"] for event in done.results[::2]] == ["python", "stub", "python"]


@pytest.mark.parametrize("interpreter", [SYSTEM_PYTHON, "stub"])
def test_the_temp_root_is_chosen_again(play, interpreter):
    where = {"shell": "ls -d ~/.ansible/tmp/modball-task-* /var/tmp/modball-task-* 2>/dev/null "
                      "| sed 's|/modball.*||'"}
    done = play(
        interpreter,
        {"raw": "mkdir ~/.ansible; sudo mount -t tmpfs -o size=32k tmpfs ~/.ansible"}, where,
        {"raw": "sudo mount -o remount,size=16m ~/.ansible; sudo mount -t tmpfs -o ro tmpfs /tmp; "
                "sudo mount -o remount,bind,ro /var/tmp"}, where)
    assert printed(done) == ["/var/tmp", "/home/alice/.ansible/tmp"]


@pytest.mark.parametrize("fault, transport", [
    ("reset", "libssh2"), ("reset", "openssh"), ("silence", "libssh2"), ("suspension", "libssh2")])
def test_a_link_that_died_while_idle_is_made_again(modball, server, start_play, tmp_path, fault,
                                                   transport):
    count = {"shell": "echo x >>~/count; wc -l <~/count"}
    wait = {"shell": f"cd {tmp_path}; touch idle; until [ -e go ]; do sleep 0.05; done; sleep 0.6",
            "delegate_to": "localhost", "vars": {"ansible_connection": "local"},
            "ignore_errors": True}
    with Relay(server.port) as relay:
        process = start_play([*relay.flags(server), "-c", transport, "--interpreter", "stub", "-T",
                              8 if fault == "silence" else 60], count, wait, count,
                             env={"MODBALL_HEARTBEAT": "4" if fault == "suspension" else "120"})
        wait_until(lambda: (tmp_path / "idle").exists() or process.poll(), "the link is idle")
        if fault == "suspension":
            process.send_signal(signal.SIGSTOP)
            time.sleep(5)
            process.send_signal(signal.SIGCONT)
        else:
            relay.forget(resets=fault == "reset")
        (tmp_path / "go").touch()
        done = modball.finish(process)
    assert (done.status, printed(done)) == (0, ["1", "2"]), done
