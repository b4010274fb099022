"""Files that outlast a request: `get`, `put`, and the temp directories that a link holds."""
import errno
import os
import stat

from payload.base import MYPY, to_native, write_all
from resident.link import Hangup
from resident.roots import make_directory
from resident.system import StepError, lock, own, release, remove_tree

if MYPY:
    from typing import Any, Dict, Tuple
    from resident.link import Link


def send_file(path, link):
    # type: (str, Link) -> Dict[str, Any]
    sent = 0
    with StepError("get", path):
        fd = own(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY))
        mode = os.fstat(fd).st_mode
        if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):  # reading a directory says so
            raise StepError("get", path, "not a regular file")
        while link.proceed():
            data = os.read(fd, 1 << 17)
            if not data:
                return {"stdout": sent}
            link.send(b"O", data)
            sent += len(data)
    return {"stdout": sent, "cut": "cancel"}


class Upload(object):
    """A `put` request."""

    def __init__(self, request):
        # type: (Dict[str, Any]) -> None
        self.path, self.mode = to_native(request.get("path", "")), request.get("mode", 0) & 0o777
        self.fd, self.made = -1, False

    def open(self):
        # type: () -> None
        with StepError("put", self.path):
            if not os.path.lexists(self.path):
                self.fd = own(os.open(self.path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600))
                self.made = True
                os.fchmod(self.fd, self.mode)
                return
            mode = os.stat(self.path).st_mode
            if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):  # opening a directory says so
                raise StepError("put", self.path, os.strerror(errno.EINVAL))
            self.fd = own(os.open(self.path, os.O_WRONLY | os.O_TRUNC | os.O_NONBLOCK))

    def accept(self, kind, body):
        # type: (bytes, bytes) -> None
        if kind != b"D":
            raise Hangup()
        with StepError("put", self.path):
            write_all(self.fd, body)

    def execute(self, link):
        # type: (Link) -> Dict[str, Any]
        with StepError("put", self.path):
            release(self.fd)  # some file systems report a full disk only now
        self.made = False
        return {}

    def close(self, done):
        # type: (Dict[str, Any]) -> None
        """Removes a new file that is not complete."""
        made, self.made = self.made, False
        try:
            if made:
                os.unlink(self.path)
        except OSError:
            pass  # the request has failed already, and says why


class TempDirs(object):
    def __init__(self, held):
        # type: (Dict[str, Tuple[int, bool]]) -> None
        self.held = held  # for each path its lock, and whether it is to be kept

    def locks(self):
        # type: () -> Tuple[int, ...]
        return tuple(fd for fd, _ in self.held.values())

    def make(self, path, keep):
        # type: (str, bool) -> None
        with StepError("mkdir", path):
            make_directory(path)
            try:
                fd = own(os.open(path, os.O_RDONLY | os.O_NOFOLLOW))
            except OSError:
                os.rmdir(path)
                raise
        lock(fd)
        self.held[path] = fd, keep

    def remove(self, path):
        # type: (str) -> None
        if path not in self.held:
            raise StepError("remove", path, os.strerror(errno.EINVAL))
        _, keep = self.held.pop(path)  # its lock goes with the request's other descriptors
        with StepError("remove", path):
            if not keep:
                remove_tree(path)

    def remove_all(self):
        # type: () -> None
        for path in list(self.held):
            try:
                self.remove(path)
            except StepError:
                pass  # nobody is left to tell, and the next runner's sweep tries again
