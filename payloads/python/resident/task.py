"""The requests that start a process: `run`, with its directory and its files, and `shell`."""
import errno
import os

from payload.base import MYPY, to_native, write_all
from resident.link import DIGEST_SIZE, Hangup, parse_body
from resident.process import Process
from resident.roots import make_directory
from resident.system import Forked, StepError, clock, lock, own, release, remove_tree

if MYPY:
    from typing import Any, Dict, List, Optional
    from resident.interpreter import Interpreter
    from resident.link import Link, Outlet

SHELL = "/bin/sh"


def environment_of(request):
    # type: (Dict[str, Any]) -> Dict[str, str]
    return dict((to_native(name), to_native(value))
                for name, value in (request.get("env") or {}).items())


class Task(object):
    def __init__(self, request, link, interpreter):
        # type: (Dict[str, Any], Link, Interpreter) -> None
        self.request, self.link, self.interpreter = request, link, interpreter
        self.directory = self.file_path = to_native(request.get("dir", ""))
        self.made = self.keep = False
        self.lock_fd = self.file_fd = -1
        self.args = None  # type: Optional[bytearray]
        self.offered = {}  # type: Dict[str, bytes]
        self.opened = clock()

    def open(self):
        # type: () -> None
        with StepError("mkdir", self.directory):
            make_directory(self.directory)
            self.made = True
            self.lock_fd = own(os.open(self.directory, os.O_RDONLY | os.O_NOFOLLOW))
            lock(self.lock_fd)

    def within(self, name, step):
        # type: (str, str) -> str
        path = self.directory + "/" + to_native(name)
        if "/" in name or "\0" in name or name in ("", ".", ".."):
            raise StepError(step, path, os.strerror(errno.EINVAL))
        return path

    def close_file(self):
        # type: () -> None
        fd, self.file_fd = self.file_fd, -1
        if fd >= 0:
            with StepError("put", self.file_path):
                release(fd)

    def append(self, pieces):
        # type: (List[bytes]) -> None
        with StepError("put", self.file_path):
            for piece in pieces:
                write_all(self.file_fd, piece)

    def accept(self, kind, body):
        # type: (bytes, bytes) -> None
        """Takes one of the frames between request and go."""
        if kind == b"F":
            self.close_file()
            wanted = parse_body(body)
            self.file_path = self.within(wanted.get("name", ""), "put")
            with StepError("put", self.file_path):
                self.file_fd = own(os.open(self.file_path, os.O_WRONLY | os.O_CREAT | os.O_EXCL,
                                           0o600))
                os.fchmod(self.file_fd, wanted.get("mode", 0) & 0o777)
        elif kind == b"A":
            self.args = (self.args or bytearray())
            self.args += body
        elif kind == b"B":
            name, _, code = body.partition(b"\0")
            member = name.decode("utf-8", "replace")
            self.offered[member] = self.offered.get(member, b"") + code
        elif self.file_fd < 0 or kind == b"U" and len(body) % DIGEST_SIZE:
            raise Hangup()
        elif kind == b"D":
            self.append([body])
        else:
            digests = [body[at:at + DIGEST_SIZE] for at in range(0, len(body), DIGEST_SIZE)]
            if not all(digest in self.link.chunks for digest in digests):
                raise StepError("put", self.file_path, "the runner does not hold that chunk")
            self.append([piece for digest in digests for piece in self.link.chunks[digest]])

    def prepare(self):
        # type: () -> None
        """After go: all that is best done in the runner itself."""
        self.close_file()
        self.put_ms = round((clock() - self.opened) * 1000, 2)
        self.keep = bool(self.request.get("keep"))
        self.path = self.within(self.request.get("payload", ""), "exec")
        self.env = environment_of(self.request)
        with StepError("exec", self.path):
            self.forks = self.interpreter.prepare(self.path, self.env, self.offered,
                                                  self.link.proceed)

    def execute(self, outlet):
        # type: (Outlet) -> Dict[str, Any]
        if outlet.cancelled():
            return {"cut": "cancel"}
        process = Process(self.request, self.path, self.env, self.args)
        try:
            with StepError("exec", self.path):
                process.start(self.interpreter, self.forks, outlet)
        except Forked:
            self.made = False  # the directory is for the runner to remove
            raise
        return dict(process.watch(outlet), put_ms=self.put_ms)

    def close(self, done):
        # type: (Dict[str, Any]) -> None
        """Removes the directory unless it is kept, and notes a failure to do so in `done`."""
        made, self.made = self.made, False
        if self.request.get("tentative") and self.link.stopped:
            self.keep = False  # no controller is left to judge the task, and remove it
        try:
            self.close_file()
        except StepError:
            pass  # only a file that is being given up is still open
        try:
            with StepError("remove", self.directory):
                if made and not self.keep:
                    remove_tree(self.directory)
        except StepError as error:
            done.setdefault("error", error.as_json())


class Command(object):
    def __init__(self, request, interpreter):
        # type: (Dict[str, Any], Interpreter) -> None
        self.request, self.interpreter = request, interpreter
        self.stdin = bytearray()

    def open(self):
        # type: () -> None
        pass

    def accept(self, kind, body):
        # type: (bytes, bytes) -> None
        if kind != b"A":
            raise Hangup()
        self.stdin += body

    def execute(self, outlet):
        # type: (Outlet) -> Dict[str, Any]
        process = Process(self.request, SHELL, environment_of(self.request), self.stdin or None,
                          to_native(self.request.get("command", "")))
        with StepError("exec", SHELL):
            process.start(self.interpreter, False, outlet)
        return process.watch(outlet)

    def close(self, done):
        # type: (Dict[str, Any]) -> None
        pass
