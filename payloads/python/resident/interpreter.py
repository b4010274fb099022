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
from payload.program import become
from payload.python_module import check_python, print_crash
from payload.run import run
from resident.compiled import CodeStore
from resident.system import STOP_SIGNALS, open_pipe, release_all, share
from resident.warm import WarmImporter

if MYPY:
    from typing import Any, Callable, Dict, List, Optional

# Variables that the interpreter, its libraries or the core module_utils read only as they start.
STARTUP_PREFIXES = ("PYTHON", "__PYVENV", "LD_", "DYLD_", "LC_", "LANG", "TZ", "MALLOC_", "GLIBC_",
                    "OPENSSL_")
STARTUP_NAMES = ("HOME", "LOCPATH", "GCONV_PATH", "UNIXCONFDIR", "UNIXUSRLIBDIR")
STARTUP_FILES = ("/etc/ld.so.cache", "/etc/localtime", "/usr/lib/locale", "/etc/ssl/openssl.cnf",
                 "/etc/pki/tls/openssl.cnf", "/etc/crypto-policies/back-ends/opensslcnf.config")
FLAGS = (("isolated", "-I"), ("ignore_environment", "-E"), ("no_user_site", "-s"),
         ("no_site", "-S"), ("dont_write_bytecode", "-B"), ("optimize", "-O"))

# In a fork each page that is touched must be copied, and the enums of `signal` touch many.
RAW_SIGNAL = sys.modules.get("_signal", signal)

PRELUDE = "import sys; sys.path[:] = filter(None, sys.path); import json, marshal, os; "
RESUME = PRELUDE + """code, state = marshal.loads(os.fdopen(%d, "rb").read()); os.wait()
scope = {"__name__": "modball"}; exec(code, scope); scope["serve"](code, state)"""


def identify(path):
    # type: (str) -> Any
    try:
        status = os.stat(path)
    except OSError:
        return None
    return status.st_ino, status.st_mtime, status.st_size, status.st_nlink


def startup_paths():
    # type: () -> List[str]
    """What a new interpreter would read as it starts. A folder of packages is on the import path
    only if it exists, and it may be the first `pip install` that makes it."""
    site = sys.modules.get("site")
    paths = [sys.executable, getattr(site, "USER_SITE", None), os.environ.get("OPENSSL_CONF")]
    paths += sys.path + getattr(site, "getsitepackages", list)() + list(STARTUP_FILES)
    return list(set(filter(None, paths)))


def undo_locale_coercion():
    # type: () -> None
    """In the C locale Python sets LC_CTYPE for itself, which would override a task's LANG."""
    try:
        entries = read_file("/proc/self/environ").split(b"\0")
    except EnvironmentError:
        return
    if not any(entry.startswith(b"LC_CTYPE=") for entry in entries):
        del os.environ["LC_CTYPE"]


def exit_status(stop):
    # type: (SystemExit) -> int
    if stop.code is None or isinstance(stop.code, int):
        return (stop.code or 0) & 0xff
    sys.stderr.write("%s\n" % (stop.code,))
    return 1


def flush_quietly(streams):
    # type: (List[Any]) -> None
    for stream in streams:
        try:
            stream.flush()
        except Exception:
            pass


def finalize(own_modules):
    # type: (List[str]) -> None
    """All of Python's exit that can be seen from outside, for a fraction of the cost: it takes
    apart only the modules that the task itself has imported from the payload."""
    if "threading" in sys.modules:
        sys.modules["threading"]._shutdown()  # type: ignore
    if "atexit" in sys.modules:
        sys.modules["atexit"]._run_exitfuncs()
    flush_quietly([sys.stdout, sys.stderr])
    io = sys.modules.get("_io")
    if io:  # the collector may close a file before the buffer that wraps it
        kinds = io.TextIOWrapper, io.BufferedWriter, io.BufferedRandom
        flush_quietly([item for item in gc.get_objects() if type(item) in kinds])
    if PY2:
        sys.exc_clear()  # type: ignore
    for name in own_modules + ["__main__"]:
        parent, _, child = name.rpartition(".")
        getattr(sys.modules.get(parent), "__dict__", {}).pop(child, None)
        sys.modules.pop(name, None)
    gc.collect()


class Interpreter(object):
    def __init__(self):
        # type: () -> None
        self.command = [sys.executable] + [flag for name, flag in FLAGS
                                           for _ in range(getattr(sys.flags, name, 0))]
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
        self.watched = startup_paths()
        self.fingerprint = list(map(identify, self.watched))
        self.other_core = self.retired = False
        self.manifest = {}  # type: Dict[str, Any]

    def is_stale(self):
        # type: () -> bool
        """Whether a new interpreter would differ, say because a package has been installed."""
        return not self.retired and (self.other_core
                                     or self.fingerprint != list(map(identify, self.watched)))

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
        os.execv(sys.executable, self.command + ["-c", RESUME % share(reader)])

    def importer_for(self, path, env, offered, proceed):
        # type: (str, Dict[str, str], Dict[str, bytes], Callable[[], bool]) -> Optional[Importer]
        """What a fork needs to run this payload, or None if it takes a real exec."""
        try:
            archive = Archive(path)
            manifest = self.manifest = read_manifest(archive)
            if manifest.get("style") != "python":
                return Importer(archive)
            check_python(manifest)
            if self.retired or not manifest.get("core") or any(
                    (name in STARTUP_NAMES or name.startswith(STARTUP_PREFIXES))
                    and os.environ.get(name) != value for name, value in env.items()):
                return None
            self.other_core = self.importer.core not in (None, manifest["core"])
            if self.other_core:
                return None
            self.importer.prepare(archive, manifest, dict(
                (to_native(name), code) for name, code in offered.items()), proceed)
        except Failure:
            return None
        return self.importer if self.importer.usable else None

    def reset(self):
        # type: () -> None
        """In the task: undoes what the runner did to its process."""
        os.umask(self.umask)
        RAW_SIGNAL.set_wakeup_fd(-1)
        for number in self.altered_signals:
            RAW_SIGNAL.signal(number, RAW_SIGNAL.SIG_DFL)

    def enter(self, path, importer):
        # type: (str, Optional[Importer]) -> int
        """In the task: runs the payload, and returns the exit status."""
        if not importer:
            become(self.command + [path])
        if hasattr(gc, "freeze"):
            gc.freeze()  # or a collection would copy every page that is shared with the runner
        elif "random" in sys.modules:
            sys.modules["random"].seed()
        RAW_SIGNAL.signal(signal.SIGINT, signal.default_int_handler)
        sys.argv[:] = [path]
        sys.path.insert(0, path)
        if importer is self.importer and self.coerced:
            os.environ.setdefault("LC_CTYPE", self.coerced)
        try:
            status = reporting(run, importer, self.manifest)
        except SystemExit as stop:
            status = exit_status(stop)
        except BaseException:
            print_crash()
            status = 1
        try:
            finalize(self.importer.imported)
        except BaseException:
            print_crash()
        flush_quietly([sys.stdout, sys.stderr, sys.__stdout__, sys.__stderr__])
        return status
