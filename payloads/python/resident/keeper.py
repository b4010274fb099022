"""The process between the runner and its tasks. It adopts a task's orphans, so that all its
descendants can be found, and ends them when the runner closes the lifeline or dies.

A fork of a warm Python is dear, so a keeper serves one task after another, and forks each ahead of
its order. It exits when one leaves a daemon, which then passes to init and is never taken for a
later task's.

The end of that fork is dear too, so a task announces its exit, and is answered for meanwhile."""
import marshal
import os
import select
import signal
import struct

from payload.base import MYPY, import_module, write_all
from resident.descendants import IS_LINUX, Descendants, attempt
from resident.system import clock, open_pipe, open_wakeup, own, release, release_all, wait_for

if MYPY:
    from typing import Any, Callable, List, Optional, Tuple
    Ending = Tuple[int, List[Tuple[int, str]]]  # a task's wait status, and the survivors

GRACE_SECONDS = 1  # after TERM, and again after KILL
CHECK_SECONDS = 0.02  # nothing tells us when a grandchild ends
MAX_SURVIVORS = 16
TASKS_FOR_A_SECOND_KEEPER = 4
PR_SET_CHILD_SUBREAPER = 36
LENGTH = struct.Struct("I")


def send_value(fd, value):
    # type: (int, Any) -> None
    """A reader that has died is noticed when its own pipe ends."""
    data = marshal.dumps(value)
    attempt(write_all, fd, LENGTH.pack(len(data)) + data)


def read_exactly(fd, size):
    # type: (int, int) -> bytes
    data = b""
    while len(data) < size:
        piece = os.read(fd, size - len(data))
        if not piece:
            raise EOFError()
        data += piece
    return data


def receive_value(fd):
    # type: (int) -> Any
    return marshal.loads(read_exactly(fd, *LENGTH.unpack(read_exactly(fd, LENGTH.size))))


def find_prctl():
    # type: () -> Optional[Callable[..., int]]
    try:
        ctypes = import_module("ctypes") if IS_LINUX else None  # type: Any
        prctl = ctypes.CDLL(None).prctl
    except (ImportError, AttributeError, OSError):
        return None
    prctl.argtypes = [ctypes.c_int] + [ctypes.c_ulong] * 4
    return prctl


class Keeper(object):
    """The runner's end. `warmth` stands for what the runner had loaded when it forked this."""

    def __init__(self, warmth):
        # type: (Any) -> None
        self.warmth, self.runner, self.prctl = warmth, os.getpid(), find_prctl()
        orders, self.orders = open_pipe()
        lifeline, self.lifeline = open_pipe()
        self.reports, reports = open_pipe()
        self.far_ends = orders, lifeline, reports
        self.task = self.served = 0
        self.lingers = False  # its task has announced its exit, and has yet to be reported gone
        self.pid = os.fork()
        for fd in self.far_ends if self.pid else ():
            release(fd)

    def descriptors(self):
        # type: () -> Tuple[int, ...]
        return self.orders, self.lifeline, self.reports

    def take_report(self):
        # type: () -> Optional[Tuple[Ending, bool]]
        """Reads a report that is ready. Once the task is over, gives its ending, and whether the
        keeper can take another. Kills a task that has lost its keeper."""
        try:
            report = receive_value(self.reports)
        except EOFError:
            if self.task and not self.lingers:
                Descendants(self.task).signal(signal.SIGKILL)
            self.lingers = False
            return (int(signal.SIGKILL), []), False
        if isinstance(report, int):
            self.task = report
            return None
        ending, lasts = report
        self.lingers = lasts is None
        if self.lingers:  # a task that is being cut short is over only when its descendants are
            return (ending, True) if self.lifeline >= 0 else None
        self.task = 0
        return ending, lasts and self.lifeline >= 0

    def can_serve(self, warmth):
        # type: (Any) -> bool
        """First waits until its last task has quite gone."""
        lasts = True
        while self.lingers:
            _, lasts = self.take_report() or (None, True)
        return (lasts and self.warmth == warmth
                and attempt(os.waitpid, self.pid, os.WNOHANG) == (0, 0))

    def cut_short(self):
        # type: () -> None
        if self.lifeline >= 0:
            release(self.lifeline)
            self.lifeline = -1

    def dismiss(self):
        # type: () -> None
        """A task that awaits its order exits, and the keeper with it."""
        release(self.orders)
        release(self.reports)
        attempt(os.waitpid, self.pid, 0)
        self.cut_short()


class Keepers(object):
    """In a run of tasks two take turns, so that each forks while the other's task is running."""

    def __init__(self):
        # type: () -> None
        self.all = []  # type: List[Keeper]

    def descriptors(self):
        # type: () -> Tuple[int, ...]
        return tuple(fd for keeper in self.all for fd in keeper.descriptors())

    def next_for(self, warmth):
        # type: (Any) -> Optional[Keeper]
        """None if a new one is due. What has made one unfit may have done so to both."""
        if not all(keeper.can_serve(warmth) for keeper in self.all):
            self.dismiss()
        if not self.all or len(self.all) == 1 and self.all[0].served >= TASKS_FOR_A_SECOND_KEEPER:
            return None
        self.all.append(self.all.pop(0))
        self.all[-1].served += 1
        return self.all[-1]

    def dismiss(self):
        # type: () -> None
        while self.all:
            self.all.pop().dismiss()


class KeeperProcess(object):
    """The keeper's own end. It holds on to the descriptors `held`."""

    def __init__(self, keeper, held):
        # type: (Keeper, List[int]) -> None
        self.orders, self.lifeline, self.reports = keeper.far_ends
        self.held = held + list(keeper.far_ends)
        self.runner_fds = "/proc/%d/fd/" % keeper.runner
        self.reports_path = self.runner_fds + str(keeper.reports)
        self.reports_status = os.fstat(self.reports)
        self.is_first = True
        self.task, self.status = 0, None  # type: int, Optional[int]
        self.own_pid = 0

    def set_up(self, keeper):
        # type: (Keeper) -> None
        os.setsid()
        self.wakeup, waker = open_wakeup()
        self.held += [self.wakeup, waker]
        # Without prctl, an orphan that has a new session is lost.
        self.adopts = bool(keeper.prctl and keeper.prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0) == 0)

    def can_reach_runner(self):
        # type: () -> bool
        """Later tasks open their pipes by way of /proc, which any task may unmount."""
        copy = attempt(os.open, self.reports_path, os.O_RDONLY | os.O_NONBLOCK)
        if copy < 0:
            return False
        is_same = os.path.sameopenfile(copy, self.reports)
        os.close(copy)
        return is_same

    def reach(self, fd, flags):
        # type: (int, int) -> int
        """In a task: its own descriptor for a pipe that the runner has as `fd`."""
        return fd if self.is_first else own(os.open(self.runner_fds + str(fd), flags))

    def fork(self):
        # type: () -> int
        self.task, self.status = os.fork(), None
        self.own_pid = os.getpid()
        return self.task

    def await_order(self):
        # type: () -> bool
        """False if the runner has closed the pipe instead."""
        orders = select.poll()
        orders.register(self.orders, select.POLLIN)
        return bool(orders.poll()[0][1] & select.POLLIN)

    def take_order(self, while_idle):
        # type: (Callable[[], None]) -> Any
        """In a task that was forked ahead."""
        release_all(self.orders)
        if not select.select([self.orders], [], [], 0)[0]:
            while_idle()
        try:
            return receive_value(self.orders)
        except EOFError:
            os.kill(os.getpid(), signal.SIGKILL)  # after which the keeper forks no other

    def announce_exit(self, code):
        # type: (int) -> None
        """In a task that will do nothing more but exit. It first lets go of all that another could
        find it holding. The module may have forked, or changed its user or its root."""
        if (self.is_first or os.getpid() != self.own_pid
                or not os.path.samestat(os.stat(self.reports_path), self.reports_status)):
            return
        os.chdir("/")
        for fd in map(int, os.listdir("/proc/self/fd")):
            os.closerange(fd, fd + 1)
        send_value(os.open(self.reports_path, os.O_WRONLY), ((code << 8, []), None))

    def keep_task(self):
        # type: () -> None
        """Returns when it is time to fork the next one, or exits."""
        was_first, self.is_first = self.is_first, False
        try:
            if was_first:
                release_all(*self.held)
            # Many links have a single task, so nothing is forked ahead until there is a second.
            if self.see_through() and (not was_first or self.await_order()):
                return
        except Exception:
            pass  # the runner learns of the fault from the pipe's end
        os._exit(0)

    def see_through(self):
        # type: () -> bool
        """Returns whether it can take another task. One that was killed may not have read its
        order, which must not go to the next."""
        send_value(self.reports, self.task)
        cut = []  # type: List[int]
        while self.reap() and self.status is None and not cut:
            cut = wait_for(self.wakeup, [self.lifeline], [], None)
        survivors = self.end_descendants() if self.status is None else []
        status = int(signal.SIGKILL) if self.status is None else self.status
        lasts = (self.adopts and not cut and os.WIFEXITED(status) and not self.reap()
                 and self.can_reach_runner())
        send_value(self.reports, ((status, survivors), lasts))
        return lasts

    def reap(self):
        # type: () -> bool
        """Returns whether any child is left."""
        try:
            for pid, status in iter(lambda: os.waitpid(-1, os.WNOHANG), (0, 0)):
                if pid == self.task:
                    self.status = status
        except OSError:
            return False
        return True

    def end_descendants(self):
        # type: () -> List[Tuple[int, str]]
        """Returns the survivors."""
        descendants = Descendants(self.task, os.getpid())
        for number, again in (signal.SIGTERM, 0), (signal.SIGKILL, signal.SIGKILL):
            alive, deadline = descendants.signal(number), clock() + GRACE_SECONDS
            while clock() < deadline:
                wait_for(self.wakeup, [], [], clock() + CHECK_SECONDS)
                self.reap()
                alive = descendants.signal(again)
                if alive is None and self.status is not None:
                    return []
        return (alive or [])[:MAX_SURVIVORS]
