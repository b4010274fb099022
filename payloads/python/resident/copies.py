"""What spares `copy` a module for each file: comparing a listing, and adding new files."""
import errno
import os
import stat

from payload.base import MYPY, import_module, to_native, write_all
from resident.link import Hangup, parse_body
from resident.system import can_work_here, own, release

if MYPY:
    from typing import Any, Dict, List, Optional, Union
    from resident.link import Link

STATES = {stat.S_IFDIR: "directory", stat.S_IFLNK: "link"}


def as_task_sees(path):
    # type: (str) -> str
    """What a module would make of `path`. Raises an error if that is in any doubt."""
    path = os.path.expanduser(os.path.expandvars(to_native(path)))
    if "$" in path or path.startswith("~") or not (os.path.isabs(path) or can_work_here()):
        raise OSError(errno.EINVAL, "only a module can tell where this is")
    return path


def has_digest(path, wanted, link):
    # type: (str, Dict[str, Any], Link) -> bool
    digest = import_module("hashlib").sha1()
    fd = os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY
                 | (0 if wanted.get("follow") else os.O_NOFOLLOW))
    try:
        while link.proceed():
            data = os.read(fd, 1 << 17)
            if not data:
                return bool(digest.hexdigest() == wanted["sha1"])
            digest.update(data)
    finally:
        os.close(fd)
    return False


def compare_path(path, wanted, link):
    # type: (str, Dict[str, Any], Link) -> Dict[str, Any]
    try:
        status = os.stat(path) if wanted.get("follow") else os.lstat(path)
        if not stat.S_ISREG(status.st_mode):
            return {"state": STATES.get(stat.S_IFMT(status.st_mode), "other")}
        # In /proc and /sys, a file's size says nothing of what it holds.
        may_match = "sha1" in wanted and (status.st_size == wanted["size"] or not status.st_blocks)
        same = may_match and has_digest(path, wanted, link)
    except OSError as error:
        return {"state": "absent" if error.errno == errno.ENOENT else "other"}
    except (ImportError, ValueError):  # this Python has no SHA-1
        return {"state": "other"}
    return {"state": "same" if same else "differs", "size": status.st_size,
            "mode": stat.S_IMODE(status.st_mode), "uid": status.st_uid, "gid": status.st_gid,
            "inode": "%d:%d" % (status.st_dev, status.st_ino)}


def compare_file(wanted, link):
    # type: (Dict[str, Any], Link) -> Dict[str, Any]
    try:
        path = as_task_sees(wanted["path"])
    except (OSError, TypeError, ValueError):  # the last two are for a NUL in a user's name
        return {"state": "other"}
    found = compare_path(path, wanted, link)
    if found["state"] != "directory" or "name" not in wanted:
        return found
    return dict(compare_path(os.path.join(path, to_native(wanted["name"])), wanted, link),
                inside=True)


def compare_files(listing, link):
    # type: (List[Dict[str, Any]], Link) -> List[Dict[str, Any]]
    return [compare_file(wanted, link) for wanted in listing]


def refuse_extended_attributes(file):
    # type: (Union[str, int]) -> None
    """Only a module knows what ACL or security label a file is due."""
    try:
        names = os.listxattr(file)
    except OSError as error:
        if error.errno != errno.ENOTSUP:
            raise
        return
    if names:
        raise OSError(errno.ENOTSUP, "it has extended attributes")


class Siblings(object):
    """An `add` request. A file has no name until it is complete, so nothing can leave a part of
    one behind. After a failure the rest are passed over, for a module to make."""

    def __init__(self, request):
        # type: (Dict[str, Any]) -> None
        self.request, self.name, self.added = request, "", 0
        self.dir_fd = self.fd = -1

    def open(self):
        # type: () -> None
        try:
            model = os.path.join(".", as_task_sees(self.request.get("path", "")))
            if hasattr(os, "O_TMPFILE") and hasattr(os, "listxattr"):
                refuse_extended_attributes(model)
                self.dir_fd = own(os.open(os.path.dirname(model), os.O_RDONLY | os.O_DIRECTORY))
        except OSError:
            pass  # none is added

    def complete(self):
        # type: () -> None
        os.fchown(self.fd, self.request.get("uid", 0), self.request.get("gid", 0))
        os.fchmod(self.fd, self.request.get("mode", 0) & 0o7777)
        os.link("/proc/self/fd/%d" % self.fd, self.name, dst_dir_fd=self.dir_fd)
        self.added += 1
        fd, self.fd = self.fd, -1
        release(fd)

    def begin(self, name):
        # type: (str) -> None
        if "/" in name or "\0" in name:
            raise OSError(errno.EINVAL, "not a file's name")
        self.name = to_native(name)
        self.fd = own(os.open(".", os.O_TMPFILE | os.O_WRONLY, 0o600, dir_fd=self.dir_fd))
        refuse_extended_attributes(self.fd)

    def advance(self, name, data=None):
        # type: (Optional[str], Optional[bytes]) -> None
        """Adds `data` to the open file; or else completes that, and begins `name` if given."""
        if self.dir_fd < 0:
            return
        try:
            if data is not None:
                write_all(self.fd, data)
            elif self.fd >= 0:
                self.complete()
            if name is not None:
                self.begin(name)
        except OSError:
            self.dir_fd = -1  # both descriptors go with the request's others

    def accept(self, kind, body):
        # type: (bytes, bytes) -> None
        if kind == b"F":
            self.advance(parse_body(body).get("name", ""))
        elif kind == b"D":
            self.advance(None, body)
        else:
            raise Hangup()

    def execute(self, link):
        # type: (Link) -> Dict[str, Any]
        self.advance(None)
        return {"added": self.added}

    def close(self, done):
        # type: (Dict[str, Any]) -> None
        pass
