"""Runs a script or a binary module as a child process."""
import binascii
import errno
import json
import os
import signal
import sys

from payload.args import key_value_pairs, paste_args, render
from payload.base import MYPY, Failure, create_file, import_module, report, to_bytes, to_native

if MYPY:
    from typing import Any, Callable, Dict, List, Optional
    from payload.archive import Payload
    Wrapper = Callable[[List[str]], List[str]]


class Scratch(object):
    """A private directory for the files that a module of another style needs."""

    def __init__(self, parents):
        # type: (List[str]) -> None
        name = "modball-files-" + str(binascii.hexlify(os.urandom(8)).decode())
        self.files = []  # type: List[str]
        refused = []
        for parent in parents:
            self.path = os.path.join(parent, name)
            try:
                os.mkdir(self.path, 0o700)
                return
            except OSError as error:
                refused.append("%s: %s" % (parent, error.strerror))
        raise Failure("cannot make a directory for the module in " + "; ".join(refused))

    def add(self, name, data, mode):
        # type: (str, bytes, int) -> str
        path = os.path.join(self.path, name)
        self.files.append(path)
        try:
            create_file(path, data, mode)
        except OSError as error:
            raise Failure("cannot write %s: %s" % (path, error.strerror))
        return path

    def remove(self):
        # type: () -> None
        try:
            for path in self.files:
                if os.path.lexists(path):
                    os.unlink(path)
            os.rmdir(self.path)
        except OSError:
            if os.path.isdir(self.path):  # the module left files of its own
                import_module("shutil").rmtree(self.path, ignore_errors=True)


def is_noexec(path):
    # type: (str) -> bool
    try:
        return sys.platform.startswith("linux") and bool(os.statvfs(path).f_flag & 8)
    except OSError:
        return False


def interpreter_of(manifest, envelope):
    # type: (Dict[str, Any], Dict[str, Any]) -> List[str]
    words = [to_native(word) for word in manifest.get("interpreter") or ()]
    chosen = to_native(envelope.get("interpreter") or "").strip()
    if not words:
        raise Failure("%s has no #! line to name its interpreter" % manifest["name"])
    if chosen and not manifest.get("shebang_edited"):
        return ([chosen] if os.path.exists(chosen) else chosen.split()) + words[1:]
    return [sys.executable] + words[1:] if os.path.basename(words[0]) == "python" else words


def become(argv):
    # type: (List[str]) -> None
    """Replaces this process, undoing what Python's start-up did to signals."""
    for number in signal.SIGPIPE, signal.SIGXFSZ:
        signal.signal(number, signal.SIG_DFL)
    os.execvp(argv[0], argv)


def supervise(argv, scratch, is_wrapped):
    # type: (List[str], Scratch, bool) -> int
    """Runs a program and returns its wait status. A debugger takes Ctrl-C, and goes on."""
    child = []  # type: List[int]
    early = []  # type: List[int]

    def on_signal(number, frame):
        # type: (int, Any) -> None
        if not (is_wrapped and number == signal.SIGINT):
            scratch.remove()  # now, since a KILL may follow
        if not child:
            early.append(number)
        elif number != signal.SIGINT and os.getsid(0) != os.getpid():  # else the group has it
            os.kill(child[0], number)

    # Before the fork, or the program could be running while a signal would still end us alone.
    for number in signal.SIGHUP, signal.SIGINT, signal.SIGTERM:
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, on_signal)
    pid = os.fork()
    if pid == 0:
        try:
            become(argv)
        except OSError as error:
            hint = "; install it, or name another in the host's ansible_NAME_interpreter"
            if is_wrapped or argv[0] in scratch.files:
                hint = "; its directory is mounted noexec" if is_noexec(scratch.path) else ""
            report("cannot run %s: %s%s" % (argv[0], error.strerror, hint))
        finally:
            os._exit(1)
    child.append(pid)
    for missed in early:
        os.kill(pid, missed)
    while True:
        try:
            return os.waitpid(pid, 0)[1]
        except OSError as error:
            if error.errno != errno.EINTR:
                raise


def die_of(number):
    # type: (int) -> None
    """Leaves no core, which would replace the module's."""
    try:
        resource = import_module("resource")
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    except ImportError:
        pass
    if number != signal.SIGKILL:
        signal.signal(number, signal.SIG_DFL)
    os.kill(os.getpid(), number)


def run_program(payload, manifest, envelope, wrapped):
    # type: (Payload, Dict[str, Any], Dict[str, Any], Optional[Wrapper]) -> int
    """Runs a module of any style but Python's, and ends as it did. `wrapped` alters argv."""
    style, args = manifest["style"], envelope["ANSIBLE_MODULE_ARGS"]
    argv = [] if style == "binary" else interpreter_of(manifest, envelope)
    member = to_native(manifest["file"])
    program = payload.read(member)
    parents = [os.path.dirname(payload.path), os.environ.get("TMPDIR") or "/tmp", "/var/tmp"]
    if style == "binary":
        parents.sort(key=is_noexec)
    scratch = Scratch([to_native(args["_ansible_tmpdir"])] if args.get("_ansible_tmpdir")
                      else parents)
    try:
        if style == "jsonargs":
            argv.append(scratch.add(os.path.basename(member), paste_args(program, args), 0o600))
        else:
            text = key_value_pairs(args) if style == "old" else render(args, json.dumps)
            argv.append(scratch.add(os.path.basename(member), program, 0o700))
            argv.append(scratch.add(os.path.basename(member) + ".args", to_bytes(text), 0o600))
        status = supervise(wrapped(argv) if wrapped else argv, scratch, bool(wrapped))
    finally:
        scratch.remove()
    if os.WIFSIGNALED(status):
        die_of(os.WTERMSIG(status))
    return os.WEXITSTATUS(status)
