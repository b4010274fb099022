"""One task's process: started in a session of its own, watched, and if need be cut short."""
import os

from payload.base import MYPY, to_bytes, to_native, write_all
from payload.program import become
from resident.keeper import Keeper, KeeperProcess, send_value
from resident.link import MAX_BODY
from resident.system import Forked, StepError, can_work_here, clock, open_pipe, read_some
from resident.system import release, release_all, share, unblock, write_some

if MYPY:
    from typing import Any, Dict, Optional, Tuple
    from resident.interpreter import Interpreter
    from resident.keeper import Ending
    from resident.link import Outlet
    Order = Tuple[str, Dict[str, str], Optional[str], bool, Dict[bytes, int]]

COUNTED = {b"O": "stdout", b"E": "stderr"}


def set_up_task(path, env, command, ends):
    # type: (str, Dict[str, str], Optional[str], Dict[bytes, int]) -> None
    """In the task: takes on its session, descriptors, directory and environment."""
    os.setsid()
    os.dup2(ends[b"O"], 1)
    os.dup2(ends[b"E"], 2)
    if command is not None and b"A" in ends:
        os.dup2(ends.pop(b"A"), 0)
    if not can_work_here():
        os.chdir(os.path.dirname(path) if command is None else "/")
    os.environ.update(env)
    for kind, name in (b"L", "MODBALL_LIVE_FD"), (b"A", "MODBALL_ARGS_FD"):
        if kind in ends:
            os.environ[name] = str(share(ends[kind]))
        elif name in os.environ:
            del os.environ[name]


def become_keeper(keeper, order, interpreter, outlet):
    # type: (Keeper, Order, Interpreter, Outlet) -> None
    """Never returns. The keeper holds the link open, so that a killed runner is not seen to have
    gone, and replaced, until its task has."""
    process, failure = KeeperProcess(keeper, outlet.stdio), order[-1][b"F"]
    try:
        process.set_up(keeper)
        while process.fork():
            failure = -1
            process.keep_task()
        interpreter.reset()
        if not process.is_first:
            order = process.take_order(interpreter.prefault)
        path, env, command, forks, pipes = order
        failure = process.reach(pipes.pop(b"F"), os.O_WRONLY)
        set_up_task(path, env, command, dict(
            (kind, process.reach(fd, os.O_RDONLY if kind == b"A" else os.O_WRONLY))
            for kind, fd in pipes.items()))
        release_all(*[] if forks else [failure])
        if not forks:
            become(interpreter.command + [path] if command is None else [path, "-c", command])
    except BaseException as error:
        try:
            write_all(failure, to_bytes(getattr(error, "strerror", None) or str(error)))
        finally:
            os._exit(127)
    raise Forked(lambda: interpreter.enter(path, process.announce_exit))


class Process(object):
    def __init__(self, request, path, env, args, command=None):
        # type: (Dict[str, Any], str, Dict[str, str], Optional[bytearray], Optional[str]) -> None
        """With `command`, `path` is the shell that runs it, and `args` are its stdin."""
        self.command = command
        self.request, self.path, self.env, self.args = request, path, env, args
        self.done = {"stdout": 0, "stderr": 0}  # type: Dict[str, Any]
        self.outputs = {}  # type: Dict[int, bytes]
        self.args_fd = -1

    def start(self, interpreter, forks, outlet):
        # type: (Interpreter, bool, Outlet) -> None
        """Both ends of each pipe stay open here, since the task may have yet to open its own."""
        ends = {}
        for kind in [b"O", b"E"] + [b"L"] * bool(self.request.get("live")):
            reader, ends[kind] = open_pipe()
            self.outputs[unblock(reader)] = kind
        if self.args is not None:
            ends[b"A"], writer = open_pipe()
            self.args_fd = unblock(writer)
        self.failure, ends[b"F"] = open_pipe()
        order = self.path, self.env, self.command, forks, ends
        keeper = outlet.keepers.next_for(interpreter.warmth())
        if keeper:
            send_value(keeper.orders, order)
        else:
            keeper = Keeper(interpreter.warmth())
            if not keeper.pid:
                become_keeper(keeper, order, interpreter, outlet)
            outlet.keepers.all.append(keeper)
        self.keeper = keeper

    def forward(self, fd, size, outlet):
        # type: (int, int, Outlet) -> None
        data, kind = read_some(fd, size), self.outputs[fd]
        if data and kind in COUNTED:
            limit = self.request.get("max_output")
            room = max(limit - self.done["stdout"] - self.done["stderr"], 0) if limit else size
            self.done[COUNTED[kind]] += len(data)
            if len(data) > room:
                self.done.setdefault("cut", "output")
                data = data[:room]
        if data:
            outlet.send(kind, data)

    def pump(self, outlet, deadline):
        # type: (Outlet, Optional[float]) -> Optional[Ending]
        if self.args_fd >= 0 and not (self.args and write_some(self.args_fd, self.args)
                                      and self.args):
            release(self.args_fd)
            self.args_fd = -1
        readers = [] if outlet.backed_up() else list(self.outputs)
        for fd in outlet.wait(readers + [self.keeper.reports],
                              [self.args_fd] if self.args_fd >= 0 else [], deadline):
            if fd in self.outputs:
                self.forward(fd, 1 << 16, outlet)
            else:
                return self.take_report(outlet)
        return None

    def take_report(self, outlet):
        # type: (Outlet) -> Optional[Ending]
        ending, lasts = self.keeper.take_report() or (None, True)
        if not lasts:
            outlet.keepers.dismiss()
        return ending

    def watch(self, outlet):
        # type: (Outlet) -> Dict[str, Any]
        """Returns the members of done."""
        started, timeout = clock(), self.request.get("timeout")
        deadline = started + timeout if timeout else None
        ending = None
        while not ending:
            if outlet.cancelled():
                self.done.setdefault("cut", "cancel")
            elif deadline and clock() >= deadline:
                self.done.setdefault("cut", "timeout")
            if "cut" in self.done:
                self.keeper.cut_short()
                deadline = None
            ending = self.pump(outlet, deadline)
        for fd in list(self.outputs):
            self.forward(fd, MAX_BODY, outlet)  # one read empties a pipe; a daemon may fill it anew
        reason = read_some(unblock(self.failure), 4096)
        if reason:
            raise StepError("exec", self.path, to_native(reason.decode("utf-8", "replace")))
        status, survivors = ending
        if os.WIFSIGNALED(status):
            self.done["signal"] = os.WTERMSIG(status)
        else:
            self.done["rc"] = os.WEXITSTATUS(status)
        if survivors:
            self.done["survivors"] = [{"pid": pid, "name": name} for pid, name in survivors]
        self.done["exec_ms"] = round((clock() - started) * 1000, 2)
        return self.done
