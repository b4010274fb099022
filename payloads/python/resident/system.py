"""Descriptors, signals, locks and removal, as the runner needs them."""
import errno
import fcntl
import os
import select
import signal
import stat
import time

from payload.base import MYPY, from_native

if MYPY:
    from typing import Any, Dict, List, Optional, Set, Tuple

RETRY = (errno.EAGAIN, errno.EINTR)
STOP_SIGNALS = (signal.SIGHUP, signal.SIGINT, signal.SIGTERM)

# A forked task never execs, so close-on-exec is not enough: it closes these by itself.
private_fds = set()  # type: Set[int]

clock = getattr(time, "monotonic", lambda: os.times()[4])


class StepError(Exception):
    """The runner's own failure. `with StepError(step, path):` raises one for a system error."""

    def __init__(self, step, path, reason=""):
        # type: (str, str, str) -> None
        Exception.__init__(self)
        self.step, self.path, self.reason = step, path, reason

    def __enter__(self):
        # type: () -> None
        pass

    def __exit__(self, kind, error, trace):
        # type: (Any, Any, Any) -> None
        if isinstance(error, EnvironmentError):
            raise StepError(self.step, self.path, error.strerror or str(error))

    def as_json(self):
        # type: () -> Dict[str, str]
        return {"step": self.step, "path": from_native(self.path),
                "reason": from_native(self.reason)}


class Forked(BaseException):
    """Raised in a new task, to leave the runner's frames behind: only from the top can it end
    through Python's own exit. Its argument is the function that runs the task. A `finally` on
    the way must not undo the runner's work."""


def own(fd):
    # type: (int) -> int
    fcntl.fcntl(fd, fcntl.F_SETFD, fcntl.FD_CLOEXEC)
    private_fds.add(fd)
    return fd


def share(fd):
    # type: (int) -> int
    """Lets a private descriptor pass to a task, or across an exec."""
    fcntl.fcntl(fd, fcntl.F_SETFD, 0)
    private_fds.remove(fd)
    return fd


def release(fd):
    # type: (int) -> None
    private_fds.remove(fd)
    os.close(fd)


def release_all(*kept):
    # type: (*int) -> None
    for fd in private_fds.difference(kept):
        release(fd)


def unblock(fd):
    # type: (int) -> int
    fcntl.fcntl(fd, fcntl.F_SETFL, fcntl.fcntl(fd, fcntl.F_GETFL) | os.O_NONBLOCK)
    return fd


def open_pipe():
    # type: () -> Tuple[int, int]
    reader, writer = os.pipe()
    return own(reader), own(writer)


def read_some(fd, size):
    # type: (int, int) -> Optional[bytes]
    """None if there is nothing yet. A broken stream has ended."""
    try:
        return os.read(fd, size)
    except OSError as error:
        return None if error.errno in RETRY else b""


def write_some(fd, pending):
    # type: (int, bytearray) -> bool
    """Writes and drops the front of `pending`. False if the stream is broken."""
    try:
        del pending[:os.write(fd, pending[:1 << 18])]
    except OSError as error:
        return error.errno in RETRY
    return True


def open_wakeup():
    # type: () -> Tuple[int, int]
    """A pipe that turns readable when a signal is caught."""
    reader, writer = map(unblock, open_pipe())
    signal.set_wakeup_fd(writer)
    return reader, writer


def wait_for(wakeup, readers, writers, deadline):
    # type: (int, List[int], List[int], Optional[float]) -> List[int]
    """Returns those of `readers` that are ready."""
    timeout = None if deadline is None else min(max(deadline - clock(), 0), 3600)
    try:
        ready = select.select(readers + [wakeup], writers, [], timeout)[0]
    except select.error as error:
        if error.args[0] != errno.EINTR:
            raise
        return []
    if wakeup in ready:
        ready.remove(wakeup)
        read_some(wakeup, 4096)
    return ready


class Waiter(object):
    """Waits for descriptors, a deadline or a signal, a child's exit included."""

    def __init__(self):
        # type: () -> None
        self.stopped = False
        self.wakeup = open_wakeup()[0]
        for number in STOP_SIGNALS + (signal.SIGCHLD,):
            signal.signal(number, self.on_signal)
            signal.siginterrupt(number, False)
        if hasattr(signal, "pthread_sigmask"):
            signal.pthread_sigmask(signal.SIG_SETMASK, ())

    def on_signal(self, number, frame):
        # type: (int, Any) -> None
        self.stopped = self.stopped or number in STOP_SIGNALS

    def wait(self, readers, writers, deadline):
        # type: (List[int], List[int], Optional[float]) -> List[int]
        return wait_for(self.wakeup, readers, writers, deadline)


def lock(fd, kind=fcntl.LOCK_EX):
    # type: (int, int) -> bool
    """False only if someone else holds the lock: some file systems have none."""
    try:
        fcntl.flock(fd, kind | fcntl.LOCK_NB)
    except EnvironmentError as error:
        return error.errno != errno.EWOULDBLOCK
    return True


def can_work_here():
    # type: () -> bool
    """Whether a task can start in the working directory."""
    try:
        return os.access(os.getcwd(), os.R_OK | os.X_OK)
    except OSError:
        return False


def remove_if_empty(path):
    # type: (str) -> bool
    """Raises an error for a mount point: only rmdir knows them all, bind mounts too."""
    try:
        os.rmdir(path)
    except OSError as error:
        if error.errno == errno.EBUSY:
            raise
        return False
    return True


def remove_tree(top):
    # type: (str) -> None
    """Like rm -rf, but it opens up read-only directories, and enters no mount point.

    Carries on past a failure, and raises the first one.
    """
    pending, directories, failures = [top], [], []  # type: List[str], List[str], List[OSError]
    while pending or directories:
        try:
            if not pending:
                os.rmdir(directories.pop())
                continue
            path = pending.pop()
            status = os.lstat(path)
            if not stat.S_ISDIR(status.st_mode):
                os.unlink(path)
            elif not remove_if_empty(path):
                directories.append(path)
                if status.st_mode & 0o700 != 0o700:
                    os.chmod(path, 0o700)
                pending.extend(os.path.join(path, name) for name in os.listdir(path))
        except OSError as error:
            if error.errno != errno.ENOENT:
                failures.append(error)
    if failures:
        raise failures[0]
