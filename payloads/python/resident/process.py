"""One task's process: started in a session of its own, watched, and if need be cut short."""
import os

from payload.base import MYPY, to_bytes, to_native, write_all
from payload.program import become
from resident.keeper import Keeper
from resident.link import MAX_BODY
from resident.system import Forked, StepError, clock, open_pipe, private_fds, read_some, release
from resident.system import release_all, share, unblock, write_some

if MYPY:
    from typing import Any, Dict, Optional
    from payload.importer import Importer
    from resident.interpreter import Interpreter
    from resident.link import Outlet

COUNTED = {b"O": "stdout", b"E": "stderr"}


class Process(object):
    def __init__(self, request, path, env, args, command=None):
        # type: (Dict[str, Any], str, Dict[str, str], Optional[bytearray], Optional[str]) -> None
        """With `command`, `path` is the shell that runs it, and `args` are its stdin."""
        self.command = command
        self.request, self.path, self.env, self.args = request, path, env, args
        self.done = {"stdout": 0, "stderr": 0}  # type: Dict[str, Any]
        self.outputs = {}  # type: Dict[int, bytes]
        self.args_fd = -1

    def start(self, interpreter, importer, outlet):
        # type: (Interpreter, Optional[Importer], Outlet) -> None
        """The keeper holds the link open, so that a killed runner is not seen to have gone, and
        replaced, until its task has."""
        ends = {}
        for kind in [b"O", b"E"] + [b"L"] * bool(self.request.get("live")):
            reader, ends[kind] = open_pipe()
            self.outputs[unblock(reader)] = kind
        if self.args is not None:
            ends[b"A"], writer = open_pipe()
            self.args_fd = unblock(writer)
        self.failure, failure = open_pipe()
        self.keeper = Keeper()
        if self.keeper.fork():
            try:
                self.keeper.fork_task(outlet.stdio)
                interpreter.reset()
                self.settle(ends)
                release_all(*[] if importer else [failure])
                if self.command is not None:
                    become([self.path, "-c", self.command])
                if not importer:
                    become(interpreter.command + [self.path])
            except BaseException as error:
                try:
                    if failure in private_fds:
                        write_all(failure, to_bytes(getattr(error, "strerror", None) or str(error)))
                finally:
                    os._exit(127)
            raise Forked(lambda: interpreter.enter(self.path, importer))  # type: ignore
        for fd in list(ends.values()) + [failure]:
            release(fd)

    def settle(self, ends):
        # type: (Dict[bytes, int]) -> None
        """In the task: takes on its session, descriptors, directory and environment."""
        os.setsid()
        os.dup2(ends[b"O"], 1)
        os.dup2(ends[b"E"], 2)
        if self.command is not None and b"A" in ends:
            os.dup2(ends.pop(b"A"), 0)
        try:
            usable = os.access(os.getcwd(), os.R_OK | os.X_OK)
        except OSError:
            usable = False
        if not usable:
            os.chdir(os.path.dirname(self.path) if self.command is None else "/")
        os.environ.update(self.env)
        for kind, name in (b"L", "MODBALL_LIVE_FD"), (b"A", "MODBALL_ARGS_FD"):
            if kind in ends:
                os.environ[name] = str(share(ends[kind]))
            elif name in os.environ:
                del os.environ[name]

    def forward(self, fd, size, outlet):
        # type: (int, int, Outlet) -> None
        data, kind = read_some(fd, size), self.outputs[fd]
        if data == b"":
            del self.outputs[fd]
            release(fd)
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
        # type: (Outlet, Optional[float]) -> None
        if self.args_fd >= 0 and not (self.args and write_some(self.args_fd, self.args)
                                      and self.args):
            release(self.args_fd)
            self.args_fd = -1
        for fd in outlet.wait([] if outlet.backed_up() else list(self.outputs),
                              [self.args_fd] if self.args_fd >= 0 else [], deadline):
            self.forward(fd, 1 << 16, outlet)

    def watch(self, outlet):
        # type: (Outlet) -> Dict[str, Any]
        """Returns the members of done."""
        started, timeout = clock(), self.request.get("timeout")
        deadline = started + timeout if timeout else None
        while not self.keeper.has_exited():
            if outlet.cancelled():
                self.done.setdefault("cut", "cancel")
            elif deadline and clock() >= deadline:
                self.done.setdefault("cut", "timeout")
            if "cut" in self.done:
                self.keeper.cut_short()
                deadline = None
            self.pump(outlet, deadline)
        for fd in list(self.outputs):
            self.forward(fd, MAX_BODY, outlet)  # one read empties a pipe; a daemon may fill it anew
        reason = read_some(unblock(self.failure), 4096)
        if reason:
            raise StepError("exec", self.path, to_native(reason.decode("utf-8", "replace")))
        status, survivors = self.keeper.collect()
        if os.WIFSIGNALED(status):
            self.done["signal"] = os.WTERMSIG(status)
        else:
            self.done["rc"] = os.WEXITSTATUS(status)
        if survivors:
            self.done["survivors"] = [{"pid": pid, "name": name} for pid, name in survivors]
        self.done["exec_ms"] = round((clock() - started) * 1000, 2)
        return self.done
