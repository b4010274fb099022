"""The process between the runner and a task. It adopts the task's orphans, so that all its
descendants can be found, and ends them when the runner closes the lifeline or dies. When the task
ends by itself the keeper exits, and any daemon passes to init."""
import marshal
import os
import signal
import struct
import time

from payload.base import MYPY, import_module
from resident.descendants import IS_LINUX, Descendants, attempt
from resident.system import clock, open_pipe, open_wakeup, read_some, release, release_all
from resident.system import unblock, wait_for

if MYPY:
    from typing import Any, Callable, List, Optional, Tuple

GRACE_SECONDS = 1  # after TERM, and again after KILL
CHECK_SECONDS = 0.02  # nothing tells us when a grandchild ends
MAX_SURVIVORS = 16
PR_SET_CHILD_SUBREAPER = 36
PID = struct.Struct("i")


def bind_prctl():
    # type: () -> Callable[[], Any]
    """What makes a process adopt orphans. Without it, one that has a new session is lost."""
    try:
        ctypes = import_module("ctypes") if IS_LINUX else None  # type: Any
        prctl = ctypes.CDLL(None).prctl
    except (ImportError, AttributeError, OSError):
        return lambda: None
    words = list(map(ctypes.c_ulong, (PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)))
    return lambda: prctl(*words)


class Keeper(object):
    adopt_orphans = []  # type: List[Callable[[], Any]]

    def __init__(self):
        # type: () -> None
        if not self.adopt_orphans:
            self.adopt_orphans.append(bind_prctl())
        self.watched, self.lifeline = open_pipe()
        self.reports, self.report = open_pipe()
        self.pid = self.task = -1
        self.status = None  # type: Optional[int]

    # In the runner.

    def fork(self):
        # type: () -> bool
        """True in the keeper."""
        self.pid = os.fork()
        if self.pid:
            release(self.watched)
            release(self.report)
        return self.pid == 0

    def cut_short(self):
        # type: () -> None
        if self.lifeline >= 0:
            release(self.lifeline)
            self.lifeline = -1

    def has_exited(self):
        # type: () -> bool
        if self.status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            self.status = status if pid else None
        return self.status is not None

    def collect(self):
        # type: () -> Tuple[int, List[Tuple[int, str]]]
        """The task's wait status, and the survivors. Kills a task that has lost its keeper."""
        data = read_some(unblock(self.reports), 1 << 16) or b""
        if len(data) > PID.size:
            return marshal.loads(data[PID.size:])
        if data:
            Descendants(*PID.unpack(data)).signal(signal.SIGKILL)
        return self.status or 0, []

    # In the keeper.

    def fork_task(self, held):
        # type: (List[int]) -> None
        """Returns only in the task. The keeper holds on to the descriptors `held`."""
        os.setsid()
        self.adopt_orphans[0]()
        self.task = os.fork()
        if self.task:
            try:
                release_all(self.watched, self.report, *held)
                attempt(os.write, self.report, PID.pack(self.task))
                os.write(self.report, marshal.dumps(self.watch()))
            finally:
                os._exit(1)

    def reap(self):
        # type: () -> bool
        """True once the task has exited."""
        while self.status is None:
            pid, status = os.waitpid(-1, os.WNOHANG)
            if pid == 0:
                return False
            self.status = status if pid == self.task else None
        return True

    def watch(self):
        # type: () -> Tuple[int, List[Tuple[int, str]]]
        wakeup = open_wakeup()
        ready = []  # type: List[int]
        while not self.reap():
            if ready:
                return self.end_descendants()
            ready = wait_for(wakeup, [self.watched], [], None)
        return self.status, []  # type: ignore

    def end_descendants(self):
        # type: () -> Tuple[int, List[Tuple[int, str]]]
        descendants = Descendants(self.task, os.getpid())
        for number, again in (signal.SIGTERM, 0), (signal.SIGKILL, signal.SIGKILL):
            alive, deadline = descendants.signal(number), clock() + GRACE_SECONDS
            while clock() < deadline:
                if self.reap() and alive is None:
                    return self.status, []  # type: ignore
                time.sleep(CHECK_SECONDS)
                alive = descendants.signal(again)
        status = self.status if self.reap() else int(signal.SIGKILL)
        return status, (alive or [])[:MAX_SURVIVORS]  # type: ignore
