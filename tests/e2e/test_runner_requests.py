"""docs/protocol.md, for both runners: shell commands, put, and temp directories."""
import os
import secrets
import signal
import stat

import pytest

from support.link import frame
from support.runners import every_runner, with_mounts
from support.tools import is_alive, leftovers, wait_until

LARGE = bytes(range(256)) * 5000


def shell(link, command, stdin=None, **members):
    link.write(frame("T", {"op": "shell", "command": command, **members})
               + (frame("A", stdin) if stdin else b"") + frame("G"))
    return link.reply()


def put(link, path, data, last="G"):
    link.write(frame("T", {"op": "put", "path": str(path), "mode": 0o640}) + frame("D", data)
               + frame(last))
    return link.reply().done


def mktemp(link, keep=False):
    path = link.root / "modball-{}-{}-{}".format("kept" if keep else "task", link.ready["tag"],
                                                 secrets.token_hex(8))
    assert link.ask("mktemp", dir=str(path), keep=keep).done == {}
    return path


@every_runner
def test_a_shell_command(link, root):
    reply = shell(link, 'echo "$WORD"; cat; echo \xe9 >&2; exit 3', env={"WORD": "a b"})
    assert (reply.stdout, reply.stderr, reply.done["rc"]) == (b"a b\n", "\xe9\n".encode(), 3)
    assert shell(link, "cat", LARGE).stdout == LARGE
    assert shell(link, "exit 0", LARGE).done["rc"] == 0
    mktemp(link)
    assert shell(link, "ls /proc/$$/fd; env | grep MODBALL_", b"x").stdout == b"0\n1\n2\n"
    assert shell(link, "kill -PIPE $$").done["signal"] == signal.SIGPIPE


def test_a_shell_command_is_cut_short_like_a_task(link):
    assert shell(link, "yes", max_output=1000).done["cut"] == "output"
    assert shell(link, "sleep 600", timeout=0.05).done["cut"] == "timeout"
    for ending in "KQ":
        link.write(frame("T", {"op": "shell", "command": "sleep 600 & echo $!; wait"}) + frame("G"))
        sleeper, = link.first_words()
        link.send(ending)
        if ending == "K":
            assert link.reply().done["cut"] == "cancel"
        wait_until(lambda: not is_alive(sleeper), "the command is dead")


@every_runner
def test_put(link, tmp_path):
    new, old = tmp_path / "new \xe9", tmp_path / "old"
    assert put(link, new, LARGE) == {}
    assert (new.read_bytes(), stat.S_IMODE(new.stat().st_mode)) == (LARGE, 0o640)
    old.write_text("longer than its successor")
    old.chmod(0o604)
    (tmp_path / "link").symlink_to(old)
    assert put(link, tmp_path / "link", b"short") == {}
    assert (old.read_bytes(), stat.S_IMODE(old.stat().st_mode)) == (b"short", 0o604)
    os.mkfifo(tmp_path / "fifo")
    for name, reason in [("no/file", "No such file or directory"), ("root", "Is a directory"),
                         ("fifo", "Invalid argument")]:
        assert put(link, tmp_path / name, b"x")["error"] == {
            "step": "put", "path": str(tmp_path / name), "reason": reason}


def test_an_incomplete_put_leaves_no_file(start, tmp_path):
    small = tmp_path / "small"
    link = start(prefix=with_mounts(("size=64k", small))).hello()
    assert put(link, small / "file", LARGE)["error"]["reason"] == "No space left on device"
    assert put(link, small / "file", b"half", last="K") == {"cut": "cancel"}
    assert shell(link, f"ls {small}").stdout == b""
    link.write(frame("T", {"op": "put", "path": str(tmp_path / "file")}) + frame("D", b"half"))
    wait_until((tmp_path / "file").exists, "the file is begun")
    link.close()
    assert not (tmp_path / "file").exists()


@every_runner
def test_a_temp_directory_lasts_until_it_is_removed(start, root, tmp_path):
    link = start().hello()
    first, second, kept = mktemp(link), mktemp(link), mktemp(link, keep=True)
    assert stat.S_IMODE(first.stat().st_mode) == 0o700
    put(link, first / "file", b"content")
    link.run("true", job="0" * 16)
    wait_until(lambda: link.ask("job", job="0" * 16, remove=True).done.get("rc") == 0, "it ends")
    assert not start().hello().ask("clean").done.get("removed")
    assert link.run(f"cat {first}/file").stdout == b"content"
    for path in first, kept:
        assert link.ask("rmtemp", dir=str(path)).done == {}
    assert sorted(os.listdir(root)) == [kept.name, second.name]
    assert link.ask("rmtemp", dir=str(kept)).done["error"]["step"] == "remove"
    assert link.ask("mktemp", dir=str(kept)).done["error"]["reason"] == "File exists"
    link.close()
    assert os.listdir(root) == [kept.name]


@pytest.mark.parametrize("ending", ["leave", "nonsense", "heartbeat", "SIGTERM", "SIGKILL"])
def test_a_temp_directory_goes_whatever_ends_the_runner(start, root, ending):
    link = start().hello(heartbeat=2 if ending == "heartbeat" else 0)
    put(link, mktemp(link) / "file", b"content")
    if ending.startswith("SIG"):
        link.process.send_signal(getattr(signal, ending))
    elif ending != "heartbeat":
        link.send("Q" if ending == "leave" else "?")
    link.wait()
    if ending == "SIGKILL":
        start().hello()
    assert leftovers(root) == []


def test_python_holds_its_temp_directories_across_a_restart(launch, bare_python, root, tmp_path):
    link = launch("python", [bare_python], env={"PYTHONPATH": str(tmp_path / "packages")}).hello()
    path = mktemp(link)
    before = shell(link, "cat /proc/$PPID/cmdline").stdout
    (tmp_path / "packages").mkdir()
    assert link.run("cat /proc/%d/cmdline" % link.process.pid).stdout != before
    assert shell(link, f"flock -n {path} true").done["rc"] == 1
    assert shell(link, "ls /proc/$$/fd; :").stdout == b"0\n1\n2\n"
    link.close()
    assert leftovers(root) == []
