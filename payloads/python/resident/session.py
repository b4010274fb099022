"""Notices when a new login would no longer be like the one that started this runner."""
import os
import stat

from payload.base import MYPY, from_native, read_file, to_bytes, to_native

if MYPY:
    from typing import Any, Dict, List, Tuple

USER_VARIABLES = ("USER", "SUDO_USER", "DOAS_USER")


def stamp_of(path, with_entries=True):
    # type: (str, bool) -> Any
    try:
        status = os.stat(path)
    except OSError:
        return None
    stamp = [status.st_ino, status.st_size, status.st_ctime]  # type: List[Any]
    if with_entries and stat.S_ISDIR(status.st_mode):
        try:
            stamp += [stamp_of(path + "/" + name, False) for name in os.listdir(path)]
        except OSError:
            pass  # its own stamp still tells of files that come and go
    return stamp


def accounts_in(path, users):
    # type: (str, List[bytes]) -> Any
    """The lines that name one of `users`. Who else is in a group makes no difference."""
    try:
        lines = read_file(path).split(b"\n")
    except EnvironmentError:
        return None
    return [line.rpartition(b":")[0] if path == "/etc/group" else line
            for user in users for line in lines
            if user in line and user in line.replace(b",", b":").split(b":")]


class Session(object):
    def __init__(self, hello):
        # type: (Dict[str, Any]) -> None
        users = [os.environ.get(name) for name in USER_VARIABLES] + [hello.get("user")]
        self.users = sorted(set(map(to_bytes, filter(None, users))))
        self.paths = []  # type: List[str]
        for name in map(to_native, hello.get("watch", [])):
            if name.startswith("~/"):
                self.paths.append(os.environ.get("HOME", "") + name[1:])
            elif "/" in name:
                self.paths.append(name)
            else:
                self.paths += [folder + "/" + name
                               for folder in os.environ.get("PATH", "").split(":") if folder]
        self.first = self.look()

    def look(self):
        # type: () -> List[Tuple[str, Any]]
        return [(path, accounts_in(path, self.users) if path in ("/etc/passwd", "/etc/group")
                 else stamp_of(path)) for path in self.paths]

    def change(self):
        # type: () -> str
        """A path that is not as it was, or the empty string."""
        return next((from_native(now[0]) for now, then in zip(self.look(), self.first)
                     if now != then), "")
