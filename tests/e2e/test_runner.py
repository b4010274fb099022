"""docs/protocol.md, for both runners: starting, frames, and a task that runs to its end."""
import hashlib
import json
import os
import signal
import socket
import stat
import zlib

import pytest

from support.link import MAX_BODY, frame
from support.runners import every_runner, with_mounts, without_privilege
from support.tools import is_alive, leftovers, need_program, wait_until


def mode_of(path):
    return stat.S_IMODE(path.stat().st_mode)


def digest(data):
    return hashlib.sha256(data).digest()


@every_runner
def test_ready_then_a_task(link, root):
    host = zlib.crc32(socket.gethostname().encode())
    assert link.ready.items() >= {"version": 1, "runner": link.kind, "inflate": True,
                                  "root": str(root), "exec_root": str(root),
                                  "tag": f"{host:08x}-{link.process.pid}"}.items()
    assert not link.ready.get("refused") and leftovers(root) == []
    reply = link.run(r"printf 'out\0\377'; printf error >&2; exit 3")
    assert (reply.stdout, reply.stderr) == (b"out\0\xff", b"error")
    assert reply.done.items() >= {"rc": 3, "stdout": 5, "stderr": 5}.items()
    assert reply.done["put_ms"] >= 0 and reply.done["exec_ms"] >= 0
    assert not {"cut", "error", "signal"} & set(reply.done)
    assert leftovers(root) == []
    killed = link.run("kill -ALRM $$").done
    assert killed["signal"] == signal.SIGALRM and "rc" not in killed


@every_runner
@pytest.mark.parametrize("stream", [{"blocking": False}, {"terminal": True}], ids=str)
def test_awkward_streams(start, stream):
    link = start(**stream).hello()
    for byte in frame("P"):
        link.write(bytes([byte]))
    assert link.receive() == ("P", b"")
    data = bytes(range(256)) * 1024
    link.open()
    link.put(data, "data")
    link.put(link.shell_payload(f"cat {link.dir}/data"))
    link.send("G")
    assert link.reply().stdout == data


@pytest.mark.parametrize("nonsense", [
    frame("?"), frame("T", b"{"), frame("T", b"[]"), frame("C", b"short"), frame("D", b"stray"),
    frame("G"), frame("H", {"version": 1}), b"D" + (MAX_BODY + 1).to_bytes(4, "big"),
], ids=lambda nonsense: repr(nonsense[:7]))
def test_nonsense_ends_the_link(link, nonsense):
    link.write(nonsense)
    link.wait()
    assert not link.fill()


def test_hello_comes_first(start, root):
    link = start()
    link.write(frame("T", {"op": "clean"}) + frame("G"))
    link.wait()
    assert not link.fill()


def test_frames_that_are_ignored(link):
    link.write(frame("K") + frame("X") + frame("P"))
    assert link.receive() == ("P", b"")
    link.open()
    link.send("B", b"no/such/member.py\0no bytecode")
    link.put(link.shell_payload("echo fine"))
    link.send("G")
    assert link.reply().stdout == b"fine\n"


@every_runner
def test_files_and_chunks(link):
    first, second = b"first" * 300000, b"second"
    link.send("C", digest(first) + first[:1000000])
    link.open(keep=True)
    link.send("C", digest(second) + second)
    link.send("C", digest(first) + first[1000000:])
    link.send("F", {"name": "caf\xe9 \udcff", "mode": 0o640})
    link.write(frame("D", b"<") + frame("U", digest(second) + digest(first)) + frame("D", b">"))
    link.send("F", {"name": "empty", "mode": 0o600})
    link.put(link.shell_payload("true"))
    link.send("G")
    assert link.reply().done["rc"] == 0
    assert leftovers(link.dir) == ["caf\xe9 \udcff", "empty", "payload"]
    assert (link.dir / "caf\xe9 \udcff").read_bytes() == b"<" + second + first + b">"
    assert (link.dir / "payload").read_bytes().startswith(link.head)
    assert [mode_of(link.dir / name) for name in (".", "caf\xe9 \udcff", "empty", "payload")] == [
        0o700, 0o640, 0o600, 0o700]


def test_chunks_last_until_forgotten(link, root):
    def use():
        link.open()
        link.write(frame("F", {"name": "data", "mode": 0o600}) + frame("U", digest(b"held")))
        link.put(link.shell_payload(f"cat {link.dir}/data"))
        link.send("G")
        return link.reply()

    link.send("C", digest(b"held") + b"held")
    assert [use().stdout, use().stdout] == [b"held", b"held"]
    link.send("X")
    assert use().done["error"]["step"] == "put"
    assert leftovers(root) == []


@pytest.mark.parametrize("name", ["../outside", "a/b", ".."])
def test_a_bad_file_name_fails_only_its_request(link, root, name):
    link.open(keep=True)
    link.put(b"data", name)
    link.put(link.shell_payload(f"touch {root}/ran"))
    link.send("G")
    done = link.reply().done
    assert done["error"]["step"] == "put" and "rc" not in done
    assert leftovers(root) == []
    assert link.run("echo next").stdout == b"next\n"


def test_an_existing_directory_is_neither_used_nor_removed(link, root):
    (root / "theirs").mkdir()
    (root / "theirs/file").touch()
    error = link.run("true", dir=str(root / "theirs")).done["error"]
    assert error == {"step": "mkdir", "path": str(root / "theirs"), "reason": "File exists"}
    assert leftovers(root) == ["theirs", "theirs/file"]


def test_a_missing_payload(link, root):
    error = link.run("true", payload="other").done["error"]
    assert error == {"step": "exec", "path": str(link.dir / "other"),
                     "reason": "No such file or directory"}
    assert leftovers(root) == []


def test_a_root_that_has_gone_is_made_again(link, root):
    root.rmdir()
    assert link.run("echo fine").stdout == b"fine\n"
    assert mode_of(root) == 0o700


def test_a_full_disk(start, root):
    link = start(prefix=with_mounts(("size=16m" if start.args[0] == "stub" else "size=1m", root)))
    link.hello().open(keep=True)
    link.put(bytes(17 << 20 if link.kind == "stub" else 2 << 20), "big")
    link.put(link.shell_payload("true"))
    link.send("G")
    assert link.reply().done["error"] == {"step": "put", "path": str(link.dir / "big"),
                                          "reason": "No space left on device"}
    assert link.run(f"ls {root}").stdout.decode().split() == [link.dir.name]


def test_a_file_size_limit(start, root):
    link = start(prefix=["sh", "-c", 'ulimit -f 1; exec "$@"', "sh"]).hello()
    assert link.run("true").done["error"]["reason"] == "File too large"
    assert leftovers(root) == []


def test_scripts_run_on_a_noexec_root(start, root):
    link = start(prefix=with_mounts(("noexec", root))).hello()
    assert link.ready["root"] == str(root) and "exec_root" not in link.ready
    assert link.run("echo fine").stdout == b"fine\n"


@every_runner
def test_the_world_of_a_task(start, tmp_path):
    (tmp_path / "work").mkdir()
    login = 'umask 027; trap "" QUIT HUP USR1; exec "$@" 9</dev/null 200</dev/null'
    link = start(prefix=[need_program("bash"), "-c", login, "-"],
                 cwd=tmp_path / "work", env={"OLD": "old", "BOTH": "old"}).hello()
    script = """umask; pwd; readlink /proc/$$/fd/0; cut -d' ' -f6 /proc/$$/stat
        grep -E 'Sig(Ign|Blk)' /proc/self/status | cut -f2
        echo "$OLD,$BOTH,$NEW,${MODBALL_LIVE_FD-unset},${LC_CTYPE-unset}"; ls /proc/self/fd"""
    reply = link.run(script, env={"BOTH": "new", "NEW": "'\xe9=\udcff"}, live=True)
    umask, cwd, stdin, session, blocked, ignored, env, *fds = os.fsdecode(reply.stdout).split()
    assert (umask, cwd, stdin) == ("0027", str(tmp_path / "work"), "/dev/null")
    assert int(session) not in (link.process.pid, os.getsid(0))
    assert int(blocked, 16) == int(ignored, 16) & 0x7fffffff == 0
    assert env == "old,new,'\xe9=\udcff,unset,unset"
    assert fds == ["0", "1", "2", "3"]  # the last is ls's own
    assert link.run('echo "$BOTH,$NEW"').stdout == b"old,\n"


@pytest.mark.parametrize("spoil", [lambda path: path.rmdir(), lambda path: path.chmod(0)],
                         ids=["removed", "unreadable"])
def test_an_unusable_working_directory(start, tmp_path, spoil):
    (tmp_path / "work").mkdir()
    link = start(cwd=tmp_path / "work", prefix=without_privilege()).hello()
    spoil(tmp_path / "work")
    assert link.run("pwd -P").stdout.decode() == f"{link.dir}\n"


@every_runner
def test_args_frames_reach_the_module_and_not_the_disk(link):
    secret = "s3cret" * 200000
    link.open(keep=True)
    link.put(link.shell_payload('cat "$1"; echo "${MODBALL_ARGS_FD-unset}" >&2', args=None))
    args = {"secret": secret, "_ansible_tmpdir": f"{link.dir}/"}
    link.write(frame("A", json.dumps({"ANSIBLE_MODULE_ARGS": args}).encode()) + frame("G"))
    reply = link.reply()
    assert (reply.result, reply.stderr) == (args, b"unset\n")
    assert leftovers(link.dir) == ["payload"]
    assert b"s3cret" not in (link.dir / "payload").read_bytes()


@every_runner
def test_a_daemon_lives_on_and_delays_nothing(link, root):
    daemon = int(link.run("sleep 600 & echo $!", timeout=600).stdout)
    try:
        assert leftovers(root) == []
        link.write(frame("K"))
        link.close_end("output")
        link.wait()
        assert not link.fill(), "the daemon holds the link open"
        assert is_alive(daemon)
    finally:
        os.kill(daemon, signal.SIGKILL)


def test_a_daemon_that_floods_stdout_delays_nothing(link):
    reply = link.run("yes & echo $! >&2")
    assert reply.done["rc"] == 0
    wait_until(lambda: not is_alive(int(reply.stderr)), "the closed pipe has ended the daemon")


def test_removal_copes_with_what_a_task_leaves(start, root, tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/file").touch()
    link = start(prefix=without_privilege()).hello()
    reply = link.run(f"""cd $DIR; mkdir -p a/b/c; touch a/b/c/file; mkfifo a/fifo
        ln -s {tmp_path}/outside a/link; chmod 0 a/b/c; chmod 500 a/b a""")
    assert reply.done["rc"] == 0 and "error" not in reply.done
    assert leftovers(root) == [] and leftovers(tmp_path / "outside") == ["file"]


def test_a_failed_removal_is_reported_beside_the_result(start, root):
    link = start(prefix=without_privilege()).hello()
    done = link.run(f"chmod 500 {root}").done
    root.chmod(0o700)
    assert done["rc"] == 0
    assert (done["error"]["step"], done["error"]["reason"]) == ("remove", "Permission denied")


@every_runner
def test_get(link, tmp_path):
    data = os.urandom(MAX_BODY + 12345)
    (tmp_path / "\xe9\udcff").write_bytes(data)
    reply = link.ask("get", path=str(tmp_path / "\xe9\udcff"))
    assert reply.stdout == data and "error" not in reply.done
    for path, reason in [(tmp_path / "none", "No such file or directory"),
                         (tmp_path, "Is a directory")]:
        assert link.ask("get", path=str(path)).done["error"] == {
            "step": "get", "path": str(path), "reason": reason}
    os.mkfifo(tmp_path / "fifo")
    assert link.ask("get", path=str(tmp_path / "fifo")).done["error"]["step"] == "get"


def test_memory_stays_flat_while_files_stream(link, tmp_path):
    link.run("true")
    before, size = link.memory(), 48 << 20
    link.open(keep=True)
    link.put(bytes(size), "big")
    link.put(link.shell_payload(f"cat {link.dir}/big"))
    link.send("G")
    assert len(link.reply().stdout) == size
    assert len(link.ask("get", path=str(link.dir / "big")).stdout) == size
    (link.dir / "big").unlink()
    assert link.memory() - before < 24 << 20


def test_many_tasks_leak_no_descriptor(link):
    def count_after(tasks):
        for _ in range(tasks):
            link.run("true", live=True)
            link.run("true", payload="missing")
            link.ask("get", path="/")
        return len(os.listdir(f"/proc/{link.process.pid}/fd"))

    assert count_after(10) == count_after(5)
