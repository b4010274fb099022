"""Writes a payload out as files, for debugging."""
import json
import os
import stat
import sys

from payload.args import parse_object, render
from payload.base import MYPY, Failure, create_file, from_native, read_file, shell_word
from payload.base import to_bytes, write_all

if MYPY:
    from payload.archive import Archive


def plan_member(root, name, data, force):
    # type: (str, str, bytes, bool) -> bool
    """Whether `name` needs writing. Refuses whatever would leave `root` or lose an edit."""
    parts = name.split("/")
    if "\0" in name or set(parts) & set(["", ".", ".."]):
        raise Failure("refusing the member %r, which would not stay within %s" % (name, root))
    for count in range(len(parts) + 1):
        path = os.path.join(root, *parts[:count])
        if os.path.islink(path):
            raise Failure("refusing to follow the link %s; remove it" % path)
    if not os.path.lexists(path):
        return True
    if os.path.isfile(path) and read_file(path) == data:
        return False
    if not force:
        raise Failure("%s has been edited; explode --force overwrites it" % path)
    return True


def explode(archive, root, force):
    # type: (Archive, str, bool) -> int
    pending = []
    for name, member in archive.members.items():
        if stat.S_ISLNK(member[5]):
            raise Failure("refusing the member %r, which is a link" % name)
        data = archive.read(name)
        if name == "args":
            data = to_bytes(render(parse_object(data, name), json.dumps, "\n") + "\n")
        if not name.endswith("/") and plan_member(root, name, data, force):
            pending.append((os.path.join(root, name), data, 0o600 | member[5] & 0o100))
    beside = archive.path + ".environment"
    if os.path.isfile(beside) and not archive.has("environment"):
        data = read_file(beside)
        if plan_member(root, "environment", data, force):
            pending.append((os.path.join(root, "environment"), data, 0o600))
    os.umask(0o077)
    for path, data, mode in pending:
        if not os.path.isdir(os.path.dirname(path)):
            os.makedirs(os.path.dirname(path))
        if os.path.lexists(path):
            os.unlink(path)
        create_file(path, data, mode)
    command = " ".join(shell_word(from_native(word)) for word in (sys.executable, archive.path))
    write_all(1, to_bytes("Module expanded into:\n%s\nEdit it, then run: %s execute\n"
                          % (from_native(root), command)))
    return 0
