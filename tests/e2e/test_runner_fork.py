"""The Python runner's fork equals `python FILE`, from the interpreter's start to its exit."""
import fcntl
import os
import signal
import subprocess

import pytest

from support import tools
from support.modules import shell_module
from support.runners import other_pythons
from support.tiny import evaluate, tiny

UNTIL_BOTH_FORK_AHEAD = 12  # tasks

SCRATCH = "import tempfile; %s = tempfile.NamedTemporaryFile(dir='out')"
FINALISER = "class Last(object):\n    def __del__(self, write=os.write): write(1, b'del')\n"
HOOK = "def hook(*crash):\n    %s\nsys.excepthook = hook\nraise KeyError('first')"
ENDINGS = [
    "sys.exit(3)", "sys.exit(259)", "sys.exit(-1)", "sys.exit(True)", "sys.exit('words')",
    "sys.exit((1, 2))", "sys.exit(2 ** 70)", "raise KeyboardInterrupt", "raise GeneratorExit",
    "import signal, time; os.kill(os.getpid(), signal.SIGINT); time.sleep(60)",
    HOOK % "print(crash[1])", HOOK % "sys.exit(5)", HOOK % "raise OSError('second')",
    SCRATCH % "held", SCRATCH % "basic.held", SCRATCH % "sys.held", SCRATCH % "json.held",
    FINALISER + "held = Last()", FINALISER + "cycle = Last(); cycle.held = cycle",
    "def steps(write=os.write):\n    try: yield\n    finally: write(1, b'closed')\n"
    "held = steps(); next(held)",
    "import gzip; held = gzip.open('out/file', 'wb'); held.write(b'x'); held.flush = None",
    "basic.held = open('out/file', 'w'); basic.held.write('text')",
    "sys.stdout = os.fdopen(os.dup(1), 'w'); sys.stdout.write('replaced')",
    "sys.stdout.write('lost'); os.dup2(os.open('/dev/full', os.O_WRONLY), 1)",
    "sys.stdout.write('said'); sys.stdout.close()",
    "import ctypes; ctypes.CDLL(None).printf(b'from C')",
    "import atexit; atexit.register(os.write, 1, b'second'); atexit.register(int, 'first')",
    "import threading; threading.Timer(0.05, os.write, (1, b'thread')).start()",
    # Under 2.7, a daemon thread that reads a global while Python ends gets None.
    "import threading; ready, tell = os.pipe(); idle, _ = os.pipe()\n"
    "def wait(write=os.write, read=os.read, idle=idle): write(tell, b'.'); read(idle, 1)\n"
    "waiter = threading.Thread(target=wait); waiter.daemon = True; waiter.start()\n"
    "os.read(ready, 1)",
    "import sqlite3; held = sqlite3.connect('out/db'); held.execute('pragma journal_mode=wal')\n"
    "held.execute('create table t (a)')",
]


def take_files(folder):
    found = {path.name: path.stat().st_size for path in folder.iterdir()}
    for name in found:
        (folder / name).unlink()
    return found


def last_line(stderr):
    """The frames above it differ with what started the module."""
    return stderr.splitlines()[-1:]


@pytest.mark.parametrize("python", [tools.SYSTEM_PYTHON, *other_pythons()])
def test_each_way_to_end(launch, python, tmp_path):
    out, payload = tmp_path / "out", tmp_path / "payload"
    out.mkdir()
    link = launch("python", [python]).hello()
    assert evaluate(link, "0") == (0, True)
    forked, fresh = {}, {}
    for source in ENDINGS:
        payload.write_bytes(tiny(source))
        reply = link.run_payload(payload.read_bytes())
        forked[source] = (reply.done.get("rc", -reply.done.get("signal", 0)), reply.stdout,
                          last_line(reply.stderr), take_files(out))
        done = subprocess.run([python, payload], cwd=tmp_path, capture_output=True, env={},
                              stdin=subprocess.DEVNULL, timeout=60)
        fresh[source] = done.returncode, done.stdout, last_line(done.stderr), take_files(out)
    assert forked == fresh
    assert fresh[HOOK % "print(crash[1])"][:3] == (1, b"'first'\n", [])
    assert fresh[HOOK % "sys.exit(5)"][0] == 5
    assert fresh[HOOK % "raise OSError('second')"][2] == [b"KeyError: 'first'"]


@pytest.mark.modules
def test_an_ordinary_error_of_the_file_module_keeps_its_message(modball):
    result = modball("run", "localhost", "--json", "--interpreter", tools.SYSTEM_PYTHON,
                     "-m", "file", "-a", "path=/nonexistent/file").result
    assert "is absent" in result["msg"] and "module_stderr" not in result


def test_start_up_files_that_are_edited_in_place(launch, tmp_path):
    venv, extra = tmp_path / "venv", tmp_path / "extra"
    subprocess.run([tools.SYSTEM_PYTHON, "-m", "venv", "--without-pip", venv], check=True)
    site, = venv.glob("lib/*/site-packages")
    (site / "first.pth").write_text(f"{extra}\nimport sys; sys.pth = 1\n")
    (site / "needed.py").write_text("value = 1")
    (tmp_path / "custom").mkdir()
    (tmp_path / "custom/sitecustomize.py").write_text("import sys; sys.custom = 1")
    link = launch("python", [str(venv / "bin/python")], env={
        "PYTHONPATH": str(tmp_path / "custom"), "PYTHONDONTWRITEBYTECODE": "1"}).hello()

    def check(question, change):
        assert evaluate(link, question, basic="import needed") == (False, True)
        change()
        assert evaluate(link, question, basic="import needed") == (True, True), question

    def edit(path, old, new):
        before = path.stat()
        path.write_text(path.read_text().replace(old, new))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))

    check("sys.pth == 2", lambda: edit(site / "first.pth", "= 1", "= 2"))
    check(f"'{extra}' in sys.path", extra.mkdir)
    check("sys.custom == 2", lambda: edit(tmp_path / "custom/sitecustomize.py", "1", "2"))
    check("basic.needed.value == 2", lambda: edit(site / "needed.py", "1", "2"))
    check("'/usr/lib/python3/dist-packages' in sys.path",
          lambda: edit(venv / "pyvenv.cfg", "= false", "= true"))


@pytest.mark.parametrize("python", [tools.SYSTEM_PYTHON, *other_pythons()])
def test_two_keepers_take_turns_and_fork_ahead(launch, python):
    def task():
        return evaluate(link, "[os.getppid(), os.getpid()]")[0]

    def ahead():
        """The keeper whose turn is next, and the child that it has ready."""
        (keeper, last), (other, _) = [task() for _ in range(UNTIL_BOTH_FORK_AHEAD)][-2:]
        assert keeper != other
        return keeper, tools.wait_until(lambda: set(tools.children_of(keeper)) - {last},
                                        "it has forked").pop()

    link = launch("python", [python]).hello()
    keeper, waiting = ahead()
    assert task() == [keeper, waiting]
    assert link.run_payload(tiny(""), env={"A=": "b"}).done["error"]["step"] == "exec"

    for victim in range(2):
        pids = ahead()
        os.kill(pids[victim], signal.SIGKILL)
        tools.wait_until(lambda: not tools.is_alive(pids[0]), "the keeper has gone")
        assert task()[0] != pids[0]
        tools.wait_until(lambda: not tools.is_alive(pids[1]), "and so has its child")

    pids = [*ahead(), *tools.children_of(link.process.pid)]
    link.close()
    assert not any(os.path.exists(f"/proc/{pid}") for pid in pids)


@pytest.fixture
def busy(launch, bare_python):
    """A runner whose tasks are forked ahead, and announce their exits."""
    link = launch("python", [bare_python]).hello()

    def run(source):
        payload = tiny("exec(os.environ['SOURCE'])")
        return link.run_payload(payload, env={"SOURCE": source})

    for _ in range(UNTIL_BOTH_FORK_AHEAD):
        assert run("").done["rc"] == 0
    return run


def test_a_task_that_is_answered_for_holds_nothing_more(busy, tmp_path):
    (tmp_path / "lock").touch()
    hold = "import fcntl; fcntl.flock(os.open('lock', os.O_RDONLY), fcntl.LOCK_EX)"
    for status in 0, 1, 255:
        reply = busy(f"{hold}; print(os.getpid()); sys.exit({status})")
        with (tmp_path / "lock").open() as lock:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        assert reply.done["rc"] == status
        assert busy(f"print(os.path.exists('/proc/{int(reply.stdout)}'))").stdout == b"False\n"


def test_a_fork_of_a_task_does_not_answer_for_it(busy):
    reply = busy("os.fork() or sys.exit(3); os.wait(); print('last'); sys.exit(4)")
    assert (reply.done["rc"], reply.stdout) == (4, b"last\n")


def test_a_daemon_outlives_a_task_that_announced_its_exit(busy):
    daemon = int(busy("print(os.spawnlp(os.P_NOWAIT, 'sleep', 'sleep', '600'))").stdout)
    try:
        for _ in range(2):
            assert busy("os.kill(os.getpid(), 9)").done["signal"] == 9
        assert tools.is_alive(daemon)
    finally:
        os.kill(daemon, signal.SIGKILL)


def test_the_interpreters_options_last(launch, bare_python):
    link = launch("python", [bare_python, "-bb", "-Xutf8", "-Wignore::UserWarning"],
                  program=None).hello()
    question = "[sys.flags.bytes_warning, sys._xoptions, 'ignore::UserWarning' in sys.warnoptions]"
    for core, forked in ("1", True), ("2", False), ("2", True):
        assert evaluate(link, question, core=core) == ([2, {"utf8": True}, True], forked)


@pytest.mark.parametrize("hazard", [
    "import sys; sys.platform = 'darwin'",
    "import threading, time; threading.Thread(target=time.sleep, args=[600], "
    "daemon=True).start()",
], ids=["macOS", "a thread"])
def test_where_a_fork_is_unsafe_it_execs(launch, bare_python, tmp_path, hazard):
    (tmp_path / "sitecustomize.py").write_text(hazard)
    link = launch("python", [bare_python], env={"PYTHONPATH": str(tmp_path)}).hello()
    assert evaluate(link, "0") == (0, False)


def test_descendants_are_found_by_ps_where_there_is_no_linux(launch, bare_python, tmp_path):
    tools.need_program("ps")
    (tmp_path / "sitecustomize.py").write_text("import sys; sys.platform = 'freebsd14'")
    link = launch("python", [bare_python], env={"PYTHONPATH": str(tmp_path)}).hello()
    link.start("setsid sh -c 'echo $$; exec sleep 600' & wait")
    pid, = link.first_words()
    link.send("K")
    assert link.reply().done["signal"] == signal.SIGTERM and not tools.is_alive(pid)


def test_the_command_line_holds_no_source(modball, tmp_path):
    """Also after the runner has started itself anew, as it does when its import path changes."""
    (tmp_path / "lib").mkdir()
    shell_module(tmp_path, "touch lib/$$; printf '{\"line\": \"%s\"}' "
                           '"$(tr "\\0" " " </proc/$PPID/cmdline)"')
    (tmp_path / "play.yml").write_text(
        "[{hosts: localhost, gather_facts: false, tasks: [probe: {}, probe: {}]}]")
    done = modball("play", "play.yml", "--json", "--interpreter", tools.SYSTEM_PYTHON,
                   env={"PYTHONPATH": str(tmp_path / "lib")})
    first, second = (event["result"]["line"].split() for event in done.results)
    assert first[:2] == second == [tools.SYSTEM_PYTHON, "-"] and len(first) == 4


def test_an_interpreter_behind_a_program_that_closes_descriptors(modball, tmp_path):
    (tmp_path / "closing").write_text('exec "$@" 7<&-')
    done = modball("run", "localhost", "--json", "-m", shell_module(tmp_path, "echo {}"),
                   "--interpreter", f"/bin/sh {tmp_path}/closing {tools.SYSTEM_PYTHON}")
    assert (done.status, done.event["runner"]) == (0, "python"), done
