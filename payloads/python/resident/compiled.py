"""Compiled code, kept by content: in memory between tasks, and if asked on disk between runs."""
import marshal
import os
import stat
import sys

from payload.base import MYPY, create_file, import_module, read_file, to_bytes

if MYPY:
    from typing import Any, Dict, Optional, Tuple
    from payload.archive import Archive

MAX_CODE_IN_MEMORY = 32 << 20  # bytes of source
MAX_CODE_ON_DISK = 64 << 20


def relocate(code, path):
    # type: (Any, str) -> Any
    """Makes tracebacks, and code that looks at its callers, see `path`. Python 2 cannot."""
    fix = getattr(sys.modules.get("_imp"), "_fix_co_filename", None)
    if fix:
        fix(code, path)
    return code


class DiskCache(object):
    """A file holds a digest, then marshalled code. Whatever goes wrong here only costs time."""

    def __init__(self, path):
        # type: (str) -> None
        self.path, self.pruned = path, False

    def is_private(self):
        # type: () -> bool
        status = os.lstat(self.path)
        return (stat.S_ISDIR(status.st_mode) and status.st_uid == os.geteuid()
                and not status.st_mode & 0o077)

    def digest(self, *parts):
        # type: (*bytes) -> bytes
        return import_module("hashlib").sha256(b"\0".join(parts)).hexdigest().encode("ascii")

    def locate(self, key):
        # type: (Tuple[str, bytes]) -> Tuple[str, bytes]
        name = self.digest(to_bytes("%s %d %s" % (sys.version, sys.flags.optimize, key[0])), key[1])
        return os.path.join(self.path, "python-" + str(name.decode("ascii"))), name

    def load(self, key):
        # type: (Tuple[str, bytes]) -> Any
        try:
            path, name = self.locate(key)
            data = read_file(path) if self.is_private() else b""
        except (EnvironmentError, ImportError):
            return None
        return marshal.loads(data[64:]) if data[:64] == self.digest(name, data[64:]) else None

    def save(self, key, code):
        # type: (Tuple[str, bytes], Any) -> None
        try:
            path, name = self.locate(key)
            if not os.path.lexists(self.path):
                os.mkdir(self.path, 0o700)
            if self.is_private():
                self.prune()
                data = marshal.dumps(code)
                self.replace(path, self.digest(name, data) + data)
        except (EnvironmentError, ImportError):
            pass

    def replace(self, path, data):
        # type: (str, bytes) -> None
        draft = "%s.%d" % (path, os.getpid())
        try:
            create_file(draft, data, 0o600)
            os.rename(draft, path)
        except OSError:
            os.unlink(draft)

    def prune(self):
        # type: () -> None
        """Drops the oldest files beyond the limit, once in each process that adds any."""
        if self.pruned:
            return
        self.pruned, total = True, 0
        paths = [os.path.join(self.path, name) for name in os.listdir(self.path)
                 if name.startswith("python-")]
        for path in sorted(paths, key=os.path.getmtime, reverse=True):
            total += os.path.getsize(path)
            if total > MAX_CODE_ON_DISK:
                os.unlink(path)


class CodeStore(object):
    """`entries` maps a member's name and packed bytes to its code; to what the controller sent
    for it, until that is needed; or to None, for a member that has only been seen."""

    def __init__(self):
        # type: () -> None
        self.entries = {}  # type: Dict[Tuple[str, bytes], Any]
        self.size = 0
        self.disk = None  # type: Optional[DiskCache]

    def note(self, archive, member, offered):
        # type: (Archive, str, Optional[bytes]) -> bool
        """Returns whether this member had been seen before."""
        key = member, archive.packed(member)
        if key in self.entries:
            return True
        if self.size > MAX_CODE_IN_MEMORY:
            self.entries, self.size = {}, 0
        self.entries[key] = offered
        self.size += archive.members[member][3] + 1024
        return False

    def unpack(self, offered):
        # type: (bytes) -> Any
        try:
            return marshal.loads(import_module("zlib").decompress(offered))
        except Exception:
            return None

    def get(self, archive, member):
        # type: (Archive, str) -> Any
        key = member, archive.packed(member)
        code = self.entries.get(key)
        if isinstance(code, bytes):
            code = self.unpack(code)
        if not code and self.disk:
            code = self.disk.load(key)
        if not code:
            code = compile(archive.read(member), archive.path + "/" + member, "exec",
                           dont_inherit=True)
            if self.disk:
                self.disk.save(key, code)
        self.entries[key] = code
        return code
