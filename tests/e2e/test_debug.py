"""From a failure on a host to a patch: on a pseudo-terminal, over a real sshd, with sudo."""
import json
import os
import re
import shlex
import shutil
import signal
import subprocess

import pytest

from support.debugging import (QUOTA, SHELL_MODULE, SIZES, BINARY_MODULE, Screen, add_collection,
                               add_module, compile_module, hint, on_screen, replace_in)
from support.packing import write_tree
from support.servers import Machine, Sshd
from support.ssh import FREE_SUDO
from support.tools import SOURCE, SYSTEM_PYTHON, is_alive, need_program, parent_of, wait_until

MENU = "[q]uit? "


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    need_program("sudo")
    folder = tmp_path_factory.mktemp("debug")
    with Sshd(folder / "sshd", Machine(folder / "machine", etc=FREE_SUDO)) as sshd:
        yield sshd


def remains(server):
    return list((server.machine.folder / "home").glob("*/.ansible/tmp/*"))


@pytest.fixture
def web(modball, server):
    """hosts.ini has web1 and web2, on which the test must leave nothing."""
    (modball.cwd / "hosts.ini").write_text("".join(
        f"{name} ansible_host=127.0.0.1 ansible_port={server.port}\n" for name in ("web1", "web2")))
    modball.env.update(MODBALL_SSH_CONFIG="none", MODBALL_KNOWN_HOSTS=str(server.known_hosts),
                       ANSIBLE_PRIVATE_KEY_FILE=str(server.key), ANSIBLE_REMOTE_USER="alice",
                       ANSIBLE_TIMEOUT="60")
    yield modball
    try:
        wait_until(lambda: not remains(server), "nothing is left on the host", seconds=20)
    finally:
        for path in remains(server):
            shutil.rmtree(path)


def write_play(web, tasks, **keywords):
    play = {"hosts": "web1", "gather_facts": False, "become": True, "tasks": tasks, **keywords}
    (web.cwd / "site.yml").write_text(json.dumps([play]))


def apply_patch(web, folder):
    patch = web("diff", folder)
    assert (patch.status, patch.stderr) == (0, "") and patch.stdout.count("\n+++ ") == 1, patch
    subprocess.run([need_program("patch"), "-p1"], input=patch.stdout, text=True, cwd=web.cwd,
                   check=True)
    assert web("diff", folder).stdout == ""


def test_the_walk_that_the_page_opens_with(web):
    add_collection(web.cwd)
    page = (SOURCE / "docs/debugging.md").read_text()
    steps = re.findall(r"^\$ (.*)\n((?:(?!\$ ).*\n)*)",
                       "".join(re.findall(r"```console\n(.*?)```", page, re.S)), re.M)
    assert [line.split()[1] for line, _ in steps if line.startswith("modball")] == [
        "debug", "run", "diff"]
    for line, expected in steps:
        _, shown = on_screen(web, line, *re.findall(r"^(\(Pdb\) )(.*)", expected, re.M))
        pattern = ".*".join(map(re.escape, expected.strip().split("...")))
        assert re.fullmatch(pattern, shown.strip(), re.S), shown


def test_a_python_module_from_a_failed_play_to_a_patch(web, server):
    source = add_collection(web.cwd)
    write_play(web, [{"name": "Fine", QUOTA: {"size": "1K"}},
                     {"name": "Set the quota", QUOTA: {"size": "2g"},
                      "environment": {"SITE": "x y"}}],
               become_user="bob")
    played = web("play", "site.yml", "-i", "hosts.ini", "--keep-failed")
    assert played.status == 2 and f'\n  File "{source}", line 6, in to_bytes\n' in played.stdout
    [kept] = remains(server)
    assert (kept / "quota.modball.environment").stat().st_mode & 0o777 == 0o600
    path = re.search(r"kept (/home/bob/.*)", played.stdout)[1]

    as_bob = ["-i", "hosts.ini", "-b", "--become-user", "bob"]
    listed = web("kept", "web1", *as_bob).stdout
    assert re.search(rf"^web1 +Set the quota +{QUOTA} +bob +\d+[sm]  {path}$", listed, re.M), listed
    assert "add -b and --become-user" in web("kept", "web1", "-i", "hosts.ini").stdout
    assert "only what belongs to alice" in web("clean", "web1", "-i", "hosts.ini").stdout
    denied = web("inspect", f"web1:{path}", "-i", "hosts.ini")
    assert denied.status == 2 and "give the -b and --become-user" in denied.stderr
    assert web("inspect", f"web1:{path}", *as_bob, "--json").events[0]["args"]["size"] == "2g"

    status, shown = on_screen(
        web, hint(played.stdout, "debug it"), ("(Pdb) ", "import os"), ("(Pdb) ", "ll"),
        ("(Pdb) ", r"print(unit, os.getuid(), os.environ['SITE'], '\x1b[2J')"), ("(Pdb) ", "c"))
    assert status == 2 and "number, unit = size[:-1], size[-1]" in shown
    assert f"g {server.machine.uids['bob']} x y \\x1b[2J\n" in shown and "\x1b" not in shown

    assert web("explode", f"web1:{path}", *as_bob).status == 0
    assert json.loads((web.cwd / "debug_dir/environment").read_text()) == {"SITE": "x y"}
    replace_in(web.cwd / "debug_dir" / SIZES, "[unit]", "[unit.upper()]")
    assert web("run", "web1", *as_bob, "-m", "debug_dir/", "--json").result["bytes"] == 2 << 30
    apply_patch(web, "debug_dir")
    assert on_screen(web, hint(played.stdout, "remove all that is kept"))[0] == 0
    assert not remains(server)


def test_hints_reach_the_host_and_the_user_that_the_task_did(web, server):
    web.env.update(ANSIBLE_BECOME="1", ANSIBLE_BECOME_USER="bob")
    write_play(web, [{"command": "false", "become": False},
                     {"command": "false", "become_user": "root", "no_log": True}],
               ignore_errors=True)
    write_tree(web.cwd, {"plays/site.yml": (web.cwd / "site.yml").read_text(), "key": "x",
                         "plays/host_vars/web1.yml": f"ansible_port: {server.port}"})
    played = web("play", "plays/site.yml", "-i", "web1,", "--keep-failed",
                 "--conn-pass-file", "key", "-e", "token=hunter2 ansible_user=alice",
                 "-e", '{"ansible_host": "127.0.0.1", "ansible_become_password": "hunter2"}')
    assert "hunter2" not in played.stdout and played.stdout.count("add its arguments with -a") == 1
    lines = re.findall(r"to remove all that is kept: (.*)", played.stdout)
    assert len(lines) == 2 and " --connection-password-file key " in lines[0]
    for left, line in zip((1, 0), lines):
        assert on_screen(web, line, ("BECOME password: ", "x"))[0] == 0
        assert len(remains(server)) == left


def test_breakpoints_and_fail_json_stop(web):
    add_module(web.cwd, "stops.py", """#!/usr/bin/python
from ansible.module_utils.basic import AnsibleModule
def main():
    module, count = AnsibleModule({}), 1
    breakpoint()
    count += 1
    module.fail_json(msg="no luck", count=count)
main()
""")
    status, shown = on_screen(web, "modball debug web1 -i hosts.ini -m stops",
                              ("(Pdb) ", "!count = 70"), ("(Pdb) ", "c"), ("(Pdb) ", "p count * 2"),
                              ("(Pdb) ", "\x04"))
    assert status == 2 and "fail_json: 'no luck'" in shown and '"count": 71' in shown
    assert f"> {web.cwd}/library/stops.py(7)main()" in shown and "142\n" in shown


@pytest.mark.parametrize("interpreter", [SYSTEM_PYTHON, "stub"])
def test_a_shell_module_from_a_failure_to_a_patch(web, interpreter):
    add_module(web.cwd, "sized", SHELL_MODULE)
    write_play(web, [{"sized": {"size": "small"}}, {"sized": {"size": "big"}}],
               environment={"SITE": "oslo"}, vars={"ansible_python_interpreter": interpreter})
    played = web("play", "site.yml", "-i", "hosts.ini", "--keep-failed")
    status, shown = on_screen(web, hint(played.stdout, "debug it") + " -o fix --json")
    assert status == 2 and "+ owner=root\n+ [ big = small ]\n+ exit 3\n" in shown
    assert f'"runner":"{"stub" if interpreter == "stub" else "python"}"' in shown

    replace_in(web.cwd / "fix/module/sized", '[ "$size" = small ]', '[ "$size" ]')
    flags = ["-i", "hosts.ini", "-b", "--interpreter", interpreter, "--json"]
    assert web("run", "web1", *flags, "-m", "./fix").result == {
        "owner": "root", "site": "oslo", "changed": False}
    apply_patch(web, "fix")
    assert len(web("kept", "web1", *flags).result["kept"]) == 1
    assert on_screen(web, hint(played.stdout, "remove all that is kept"))[0] == 0


@pytest.mark.parametrize("interpreter", [SYSTEM_PYTHON, "stub"])
def test_a_binary_module_stops_in_gdb(web, interpreter):
    need_program("gdb")
    compile_module(web.cwd / "library/gauge")
    flags = f"web1 -i hosts.ini -b --interpreter {interpreter}"
    failed = web("run", *shlex.split(flags), "-m", "gauge", "--keep-failed")
    assert "killed by signal 11" in failed.stdout
    status, shown = on_screen(web, hint(failed.stdout, "debug it") + " -o fix",
                              ("(gdb) ", "print depth + 1"), ("(gdb) ", "quit"))
    assert status == 2 and "#0 " in shown and "measure (where=0x0)" in shown and "$1 = 43" in shown

    compile_module(web.cwd / "fix/module/gauge", BINARY_MODULE.replace("NULL", "&argc"))
    status, shown = on_screen(web, f"modball debug {flags} -m ./fix")
    assert status == 0 and '"depth": 2' in shown and "(gdb)" not in shown
    assert "library/gauge differs, but is a binary" in web("diff", "fix").stderr
    assert on_screen(web, hint(failed.stdout, "remove all that is kept"))[0] == 0


def test_a_play_stops_at_each_failure_and_takes_up_an_edit(web):
    source = add_collection(web.cwd)
    write_play(web, [{"fail": {}, "ignore_errors": True},
                     {"block": [{"fail": {}}], "rescue": [{"meta": "noop"}], "debugger": "never"},
                     {QUOTA: {"size": "2g"}}, {"debug": {"msg": "went on"}}], hosts="all")
    with Screen(web, "modball play site.yml -i hosts.ini --debug-failed --keep-failed") as screen:
        screen.answer(MENU, "what")
        screen.answer(MENU, "d")
        screen.answer("(Pdb) ", "p unit * 3")
        screen.answer("(Pdb) ", "q")
        screen.expect(MENU)
        assert "'ggg'" in screen.shown and screen.shown.count(MENU) == 3
        replace_in(source, "[unit]", "[unit.upper()]")
        screen.type("r\n")
        screen.answer(MENU, "r")
        status, shown = screen.end()
    assert status == 0 and shown.count('"msg": "went on"') == 2 and " kept /" not in shown


@pytest.mark.parametrize("answer, went_on", [("c", True), ("q", False)])
def test_the_debugger_keyword(web, answer, went_on):
    write_play(web, [{"fail": {}, "debugger": "on_failed", "ignore_errors": True},
                     {"debug": {"msg": "went on"}}])
    status, shown = on_screen(web, "modball play site.yml -i hosts.ini", (MENU, answer))
    assert (status == 0, "went on" in shown) == (went_on, went_on) and "[d]ebug" not in shown


def login_of(pid, server):
    """The process of the test's own sshd that holds the connection from which `pid` came."""
    line = [int(pid)]
    while line[-1] != server.process.pid:
        line.append(parent_of(line[-1]))
        assert line[-1], line
    return line[-3]


@pytest.mark.parametrize("ending, expected", [("interrupt", 130), ("lost link", 4), ("kill", -9)])
def test_a_session_ends_clean(web, server, ending, expected):
    with Screen(web, "modball debug web1 -i hosts.ini -b -m ping -a data=crash") as screen:
        screen.answer("(Pdb) ", "import os; print('pid', os.getpid())")
        screen.expect("(Pdb) ")
        pid = re.search(r"pid (\d+)", screen.shown)[1]
        if ending == "interrupt":
            screen.type("\x03")
        elif ending == "kill":
            screen.process.kill()
        else:
            os.kill(login_of(pid, server), signal.SIGKILL)
        assert screen.end()[0] == expected
    wait_until(lambda: not is_alive(pid), "the module has ended")


def test_without_a_terminal(web):
    write_play(web, [{"fail": {}, "debugger": "on_failed"}])
    for line in "debug web1 -m ping", "debug web1:/x", "play site.yml --debug-failed":
        done = web(*line.split(), "-i", "hosts.ini")
        assert (done.status, done.stdout) == (1, "") and "needs a terminal" in done.stderr
    done = web("play", "site.yml", "-i", "hosts.ini")
    assert (done.status, done.stdout) == (1, "") and "on_failed' needs a terminal" in done.stderr
    assert web("play", "site.yml", "-i", "hosts.ini", "--syntax-check").status == 0


@pytest.mark.parametrize("value", ["on_failed", "always"])
def test_a_debugger_that_cannot_be_had_fails_only_a_task_that_is_reached(web, value):
    write_play(web, [{"debug": {}, "debugger": value, "when": "reached | bool"}])
    for reached, status in ("no", 0), ("yes", 2):
        done = web("play", "site.yml", "-i", "hosts.ini", "-e", f"reached={reached}")
        assert done.status == status and "this fails if it is reached" in done.stderr, done
    assert "'debugger" in done.stdout


def test_what_the_debugger_shows_is_not_logged(web):
    web.env["ANSIBLE_LOG_PATH"] = "run.log"
    _, shown = on_screen(web, "modball debug web1 -i hosts.ini -m ping -a data=crash",
                         ("(Pdb) ", "'hun' + 'ter2'"), ("(Pdb) ", "q"))
    logged = (web.cwd / "run.log").read_text()
    assert "hunter2" in shown and "web1" in logged and "hunter2" not in logged
