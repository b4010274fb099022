"""Temp roots: choosing one, and removing what modball left in them."""
import binascii
import errno
import fcntl
import os
import re
import stat
import time

from payload.base import MYPY, from_native, to_bytes, to_native
from payload.program import is_noexec
from resident.system import StepError, lock, remove_tree

if MYPY:
    from typing import Any, Dict, Iterator, List, Tuple

CACHE_NAME = "modball-cache"
KEPT_FORM = "kept-[0-9a-f]{8}-[0-9]+-[0-9a-f]{16}"
STUB_UPLOAD_SECONDS = 600
LOCKING_SECONDS = 60  # within which a runner has locked the directory that it made


def host_tag():
    # type: () -> str
    return "%08x" % (binascii.crc32(to_bytes(os.uname()[1])) & 0xffffffff)


def expand_roots(patterns):
    # type: (List[str]) -> List[str]
    """Leaves out those that name a variable which is not set."""
    roots = []  # type: List[str]
    for pattern in map(to_native, patterns):
        parts = re.split(r"\$(\w+|{\w+})", pattern) if "$" in pattern else [pattern]
        parts[1::2] = [os.environ.get(name.strip("{}"), "") for name in parts[1::2]]
        if not all(parts[1::2]):
            continue
        parts[0] = os.path.expanduser(parts[0])
        root = "".join(parts)
        try:
            root = root if root.startswith("~") else os.path.abspath(root)
        except OSError:
            pass  # the working directory has gone, which trying this root will report
        if root not in roots:
            roots.append(root)
    return roots


def make_directory(path):
    # type: (str) -> None
    """Makes a directory that must be new, and any parents that are missing, all private."""
    try:
        os.mkdir(path, 0o700)
    except OSError as error:
        parent = os.path.dirname(path)
        if error.errno != errno.ENOENT or not os.path.isabs(path) or os.path.lexists(parent):
            raise
        try:
            make_directory(parent)
        except OSError:
            if not os.path.isdir(parent):  # another runner may have just made it
                raise
        os.mkdir(path, 0o700)


def choose_roots(roots, tag):
    # type: (List[str], str) -> Dict[str, Any]
    """The members of ready that are about roots. Sweeps each root that it tries."""
    chosen = {"refused": []}  # type: Dict[str, Any]
    for root in roots:
        sweep(root)  # first, since leftovers may be what fills the disk
        probe = os.path.join(root, "modball-task-%s-%016x" % (tag, int(time.time() * 1e6)))
        try:
            make_directory(probe)
            os.rmdir(probe)
        except OSError as error:
            chosen["refused"].append(from_native("%s: %s" % (root, error.strerror)))
            continue
        chosen.setdefault("root", from_native(root))
        if not is_noexec(root):
            chosen["exec_root"] = from_native(root)
            break
        chosen["refused"].append(from_native("%s: mounted noexec" % root))
    return chosen


def choose_other_root(roots, failed, tag):
    # type: (List[str], str, str) -> Dict[str, Any]
    """The members of done that name the next root to try, if there is one."""
    if failed not in roots:
        return {}
    at = roots.index(failed)
    chosen = choose_roots(roots[at + 1:] + roots[:at], tag)
    return chosen if "root" in chosen else {}


def owned_entries(root, form):
    # type: (str, str) -> Iterator[Tuple[str, Any, os.stat_result]]
    """The path, match and status of each name of this form that belongs to the user."""
    try:
        names = sorted(os.listdir(root))
    except OSError:
        return
    for name in names:
        match = name.startswith("modball-") and re.match(form + r"\Z", name)
        try:
            status = os.lstat(os.path.join(root, name)) if match else None
        except OSError:
            continue
        if status and status.st_uid == os.geteuid():
            yield os.path.join(root, name), match, status


def remove_unless_locked(path, status):
    # type: (str, os.stat_result) -> bool
    try:
        if not status.st_mode & 0o400:
            os.chmod(path, 0o700)
        fd = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
    except OSError as error:
        if error.errno == errno.ENOENT:
            return False
        raise
    try:
        free = lock(fd)
        if free:
            remove_tree(path)
        return free
    finally:
        os.close(fd)


def has_died(pid):
    # type: (int) -> bool
    try:
        os.kill(pid, 0)
    except OSError as error:
        return error.errno == errno.ESRCH
    return False


def is_lockable(path):
    # type: (str) -> bool
    """Unlike `lock`, False on a file system without locks, where only the PID shows life."""
    try:
        fd = os.open(path, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            fcntl.flock(fd, fcntl.LOCK_EX | fcntl.LOCK_NB)
        finally:
            os.close(fd)
    except EnvironmentError:
        return False
    return True


def sweep(root):
    # type: (str) -> None
    """Removes what killed runners and bootstraps have left."""
    form = "modball-(?:stub|task-%s-([0-9]{1,9}))-[0-9a-f]{16}" % host_tag()
    for path, match, status in owned_entries(root, form):
        if match.group(1):
            stale = stat.S_ISDIR(status.st_mode) and (
                has_died(int(match.group(1)))
                or time.time() - status.st_mtime > LOCKING_SECONDS and is_lockable(path))
        else:
            stale = (stat.S_ISREG(status.st_mode)
                     and time.time() - status.st_mtime > STUB_UPLOAD_SECONDS)
        try:
            if stale:
                remove_unless_locked(path, status)
        except OSError:
            pass  # it is no reason to refuse new work, and the next runner tries again


def list_kept(roots):
    # type: (List[str]) -> Dict[str, Any]
    return {"kept": [from_native(path) for root in roots
                     for path, _, status in owned_entries(root, "modball-" + KEPT_FORM)
                     if stat.S_ISDIR(status.st_mode)]}


def clean(roots, only):
    # type: (List[str], str) -> Dict[str, Any]
    """Carries on past what it cannot remove, and reports the first such error."""
    done = {"removed": []}  # type: Dict[str, Any]
    form = "modball-(?:%s|cache|(job)-[0-9a-f]{16})" % KEPT_FORM
    for root in [os.path.dirname(only)] if only else roots:
        for path, match, status in owned_entries(root, form):
            if only and os.path.basename(path) != os.path.basename(only):
                continue
            is_right_type = stat.S_ISREG if match.group(1) else stat.S_ISDIR
            try:
                with StepError("remove", path):
                    if is_right_type(status.st_mode) and remove_unless_locked(path, status):
                        done["removed"].append(from_native(path))
            except StepError as error:
                done.setdefault("error", error.as_json())
    return done
