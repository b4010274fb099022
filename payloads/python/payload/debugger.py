"""Runs a module under a debugger, or under a program of the user's choice."""
import os
import re
import sys

from payload.archive import Archive
from payload.base import MYPY, PY2, Failure, import_module, shell_word
from payload.program import become
from payload.python_module import ANSIBLE_LOADER, BASIC, print_trace
from payload.run import run

if MYPY:
    from typing import Any, Dict, List, Optional
    from payload.importer import Importer

SHELLS = "sh", "ash", "bash", "dash", "ksh", "mksh", "zsh"
# gdb talks on stderr, and descriptor 3 is the module's stdout. It starts the module through $SHELL.
GDB = ["/bin/sh", "-c", 'SHELL=/bin/sh exec gdb "$@" 3>&1 >&2', "gdb", "-q",
       "-return-child-result", "-ex", "set confirm off",
       "-ex", "alias crashed0 = quit", "-ex", "alias crashed1 = backtrace"]
GDB_AFTER_RUN = 'eval "crashed%d", $_isvoid($_exitcode)'


def open_console(path):
    # type: (str) -> int
    """Makes the FIFO that the controller types into. Open both ways, it outlasts each writer."""
    os.mkfifo(path, 0o600)
    return os.open(path, os.O_RDWR)


def has_program(name):
    # type: (str) -> bool
    return any(os.access(os.path.join(folder, name), os.X_OK)
               for folder in os.environ.get("PATH", os.defpath).split(os.pathsep))


def under_debugger(argv, style, console):
    # type: (List[str], str, Optional[int]) -> List[str]
    """The command for a script or a binary, which ends with the module and any file of args."""
    files = 1 if style == "jsonargs" else 2
    if any(os.path.basename(word) in SHELLS for word in argv[:-files]):
        return argv[:-files] + ["-x"] + argv[-files:]
    if style != "binary" or not has_program("gdb"):
        sys.stderr.write("There is no %s here, so the module runs as it is.\n"
                         % ("gdb" if style == "binary" else "debugger for this language"))
        return argv
    if console is not None:
        os.dup2(console, 0)
    return GDB + ["-ex", "run %s </dev/null >&3 3>&-" % shell_word(argv[1]), "-ex", GDB_AFTER_RUN,
                  argv[0]]


def attach_pdb(console):
    # type: (int) -> None
    """Every pdb, that of breakpoint() too, then reads the console and writes to stderr."""
    pdb = import_module("pdb")
    plain, keyboard, screen = pdb.Pdb.__init__, os.fdopen(console), sys.stderr

    def attached(self, *_, **__):
        # type: (Any, *Any, **Any) -> None
        plain(self, stdin=keyboard, stdout=screen)

    pdb.Pdb.__init__ = attached


def share_sources(importer):
    # type: (Importer) -> None
    """Parts of pdb look for source only in files and in this cache."""
    payload, cache = importer.payload, import_module("linecache").cache
    for name in payload.members if isinstance(payload, Archive) else ():
        if name.endswith(".py"):
            source, path = payload.read(name), payload.path + "/" + name
            lines = [line if PY2 else line.decode("utf-8", "replace")
                     for line in source.splitlines(True)]
            cache[path] = len(source), None, lines, path


def stop(frame, trace):
    # type: (Any, Any) -> None
    session = import_module("pdb").Pdb()
    session.reset()
    session.interaction(frame, trace)


def post_mortem(kind, error, trace):
    # type: (Any, Any, Any) -> None
    if not issubclass(kind, import_module("bdb").BdbQuit):
        stop(None, trace)


def stop_at_failures(importer):
    # type: (Importer) -> None
    sys.meta_path.insert(0, importer)  # type: ignore
    if not importer.member(BASIC):
        return
    module_class = import_module(BASIC).AnsibleModule
    fail_json = module_class.fail_json

    def failing(module, *arguments, **result):
        # type: (Any, *Any, **Any) -> None
        caller, handled = sys._getframe(1), sys.exc_info()
        from_handler = handled[2] and handled[2].tb_frame is caller
        if from_handler:
            print_trace(*handled)
        sys.stderr.write("fail_json: %r\n" % (arguments[0] if arguments else result.get("msg"),))
        stop(*(None, handled[2]) if from_handler else (caller, None))
        fail_json(module, *arguments, **result)

    module_class.fail_json = failing
    if importer.member(ANSIBLE_LOADER):  # which catches the exception, and makes a result of it
        loader = import_module(ANSIBLE_LOADER)
        handle = loader._handle_exception

        def crashing(*arguments):
            # type: (*Any) -> None
            print_trace(*sys.exc_info())
            post_mortem(*sys.exc_info())
            handle(*arguments)

        loader._handle_exception = crashing


def debug(importer, manifest, console=None):
    # type: (Importer, Dict[str, Any], Optional[int]) -> int
    if manifest.get("style") != "python":
        return run(importer, manifest,
                   lambda argv: under_debugger(argv, manifest["style"], console))
    if console is not None:
        attach_pdb(console)
    share_sources(importer)
    stop_at_failures(importer)
    status = run(importer, manifest)
    post_mortem(sys.last_type, sys.last_value, sys.last_traceback)  # it returns only from a crash
    return status


def wrap(importer, manifest, command):
    # type: (Importer, Dict[str, Any], str) -> int
    try:
        words = import_module("shlex").split(command)
    except ValueError as error:
        raise Failure("--wrap: %s" % error)
    if not words:
        raise Failure("--wrap needs a command")
    if manifest.get("style") != "python":
        return run(importer, manifest, lambda argv: words + argv)
    runs_python = re.search("python|pypy|coverage", os.path.basename(words[0]))
    try:
        become(words + [sys.executable] * (not runs_python)
               + [os.path.join(importer.payload.path, "__main__.py")])
    except OSError as error:
        raise Failure("cannot run %s: %s" % (words[0], error.strerror))
    return 1
