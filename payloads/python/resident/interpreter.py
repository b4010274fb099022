"""Starts a payload as `INTERPRETER FILE` would: by a fork where that comes to the same."""
import gc
import marshal
import os
import signal
import sys

from payload.archive import Archive
from payload.args import read_manifest
from payload.base import MYPY, PY2, Failure, read_file, reporting, to_native, write_all
from payload.importer import Importer
from payload.python_module import check_python
from payload.run import run
from resident.compiled import CodeStore
from resident.ending import end_task, other_threads
from resident.startup import Snapshot, alters_startup, own_command
from resident.system import STOP_SIGNALS, open_pipe, own, release, release_all, share
from resident.warm import WarmImporter

if MYPY:
    from typing import Any, Callable, Dict

# After a fork without an exec, macOS's own libraries crash: looking up a proxy is enough.
CAN_FORK = sys.platform != "darwin"

# In a fork each page that is touched must be copied, and the enums of `signal` touch many.
RAW_SIGNAL = sys.modules.get("_signal", signal)

PRELUDE = "import sys; sys.path[:] = filter(None, sys.path); import json, marshal, os; "
RESUME = PRELUDE + """os.dup2(%d, 0); code, state = marshal.loads(os.fdopen(%d, "rb").read())
os.wait(); scope = {"__name__": "modball"}; exec(code, scope); scope["serve"](code, state)
"""


def undo_locale_coercion():
    # type: () -> None
    """In the C locale Python sets LC_CTYPE for itself, which would override a task's LANG."""
    try:
        entries = read_file("/proc/self/environ").split(b"\0")
    except EnvironmentError:
        return
    if not any(entry.startswith(b"LC_CTYPE=") for entry in entries):
        del os.environ["LC_CTYPE"]


def exec_script(command, script):
    # type: (list, str) -> None
    """The script goes on stdin, where `pgrep -f` cannot find it."""
    reader, writer = open_pipe()
    write_all(writer, script.encode())
    release(writer)
    os.dup2(reader, 0)
    release(reader)
    os.execv(command[0], command + ["-"])


class Interpreter(object):
    def __init__(self):
        # type: () -> None
        self.command = own_command()
        self.umask = os.umask(0o077)
        self.altered_signals = [
            number for number in range(1, signal.NSIG)
            if number in STOP_SIGNALS + (signal.SIGCHLD,)
            or RAW_SIGNAL.getsignal(number) == RAW_SIGNAL.SIG_IGN
            and number not in (signal.SIGPIPE, signal.SIGXFSZ)]
        self.coerced = os.environ.get("LC_CTYPE") if sys.version_info >= (3, 7) else None
        if self.coerced:
            undo_locale_coercion()
        self.store = CodeStore()
        self.importer = WarmImporter(self.store)
        self.snapshot = Snapshot()
        self.other_core = self.retired = False

    def is_stale(self):
        # type: () -> bool
        """Whether a new interpreter would differ, say because a package has been installed."""
        return not self.retired and (self.other_core or self.snapshot.has_changed())

    def restart(self, code, state, before_exec):
        # type: (Any, Any, Callable[[], None]) -> None
        """Becomes a new runner that has `state`. If Python itself has been replaced or removed,
        this returns, and every later task gets a real exec."""
        probe = PRELUDE + "sys.exit(sys.hexversion >> 16 != %d)" % (sys.hexversion >> 16)
        if os.spawnv(os.P_WAIT, sys.executable, self.command + ["-c", probe]):
            self.retired = True
            return
        reader, writer = open_pipe()
        if os.fork() == 0:
            try:
                release_all(writer)
                write_all(writer, marshal.dumps((code, state)))
            finally:
                os._exit(0)
        before_exec()
        os.umask(self.umask)
        exec_script(self.command, RESUME % (share(own(os.dup(0))), share(reader)))

    def prepare(self, path, env, offered, proceed):
        # type: (str, Dict[str, str], Dict[str, bytes], Callable[[], bool]) -> bool
        """Loads what a fork needs to run this payload. False if it takes a real exec."""
        if "MODBALL_CONSOLE" in env:  # only the payload's own __main__ has a debugger
            return False
        try:
            archive = Archive(path)
            manifest = read_manifest(archive)
            if manifest.get("style") != "python":
                return True
            check_python(manifest)
            if self.retired or not CAN_FORK or not manifest.get("core") or alters_startup(env):
                return False
            self.other_core = self.importer.core not in (None, manifest["core"])
            if self.other_core:
                return False
            self.importer.prepare(archive, manifest, dict(
                (to_native(name), code) for name, code in offered.items()), proceed)
        except Failure:
            return False
        self.snapshot.add_modules()
        if self.importer.host.to_hide:
            self.importer.host.hide()
            self.snapshot.add_modules()
        return self.importer.usable and not other_threads()

    def warmth(self):
        # type: () -> Any
        """Changes whenever the runner has loaded more for its tasks."""
        return self.store.size, len(self.importer.ahead), len(self.importer.pins)

    def reset(self):
        # type: () -> None
        """In the task: undoes what the runner did to its process."""
        os.umask(self.umask)
        RAW_SIGNAL.set_wakeup_fd(-1)
        for number in self.altered_signals:
            RAW_SIGNAL.signal(number, RAW_SIGNAL.SIG_DFL)

    def prefault(self):
        # type: () -> None
        """In a task that has time to spare: takes its own copy of pages that it is sure to write,
        by going through its first steps on the last payload."""
        if self.importer.pins:
            self.importer.point_at("/")
            last = self.importer.payload  # type: Any
            last.read_directory()
            read_manifest(last)

    def enter(self, path, announce_exit):
        # type: (str, Callable[[int], None]) -> None
        """In the task, from the top of its stack: runs the payload, and exits."""
        if hasattr(gc, "freeze"):
            gc.freeze()  # or a collection would copy every page that is shared with the runner
        elif "random" in sys.modules:
            sys.modules["random"].seed()
        RAW_SIGNAL.signal(signal.SIGINT, signal.default_int_handler)
        if PY2:
            sys.exc_clear()  # type: ignore
        sys.argv[:] = [path]
        sys.path.insert(0, path)
        try:
            end_task(self.exit_code_of(path), announce_exit)
        finally:
            if hasattr(gc, "unfreeze"):
                gc.unfreeze()  # Python's exit is next, and must reach what the core holds too

    def exit_code_of(self, path):
        # type: (str) -> Any
        try:
            return reporting(self.run_payload, path)
        except SystemExit as stop:
            return stop.code

    def run_payload(self, path):
        # type: (str) -> int
        archive = Archive(path)
        manifest = read_manifest(archive)
        if manifest.get("style") != "python":
            return run(Importer(archive), manifest)
        if self.coerced:
            os.environ.setdefault("LC_CTYPE", self.coerced)
        self.importer.move_to(archive)
        return run(self.importer, manifest)
