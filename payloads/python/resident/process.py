"""One task's process: started in a session of its own, watched, and if need be cut short."""
import errno
import os
import signal

from payload.base import MYPY, to_bytes, to_native, write_all
from payload.program import become
from resident.link import MAX_BODY
from resident.system import StepError, clock, open_pipe, private_fds, read_some, release
from resident.system import release_all, share, unblock, write_some

if MYPY:
    from typing import Any, Dict, Optional
    from payload.importer import Importer
    from resident.interpreter import Interpreter
    from resident.link import Outlet

GRACE_SECONDS = 1  # between TERM and KILL
COUNTED = {b"O": "stdout", b"E": "stderr"}


class Process(object):
    def __init__(self, request, path, env, args, command=None):
        # type: (Dict[str, Any], str, Dict[str, str], Optional[bytearray], Optional[str]) -> None
        """With `command`, `path` is the shell that runs it, and `args` are its stdin."""
        self.command = command
        self.request, self.path, self.env, self.args = request, path, env, args
        self.done = {"stdout": 0, "stderr": 0}  # type: Dict[str, Any]
        self.outputs = {}  # type: Dict[int, bytes]
        self.args_fd = self.pid = -1
        self.status = None  # type: Optional[int]

    def start(self, interpreter, importer):
        # type: (Interpreter, Optional[Importer]) -> None
        ends = {}
        for kind in [b"O", b"E"] + [b"L"] * bool(self.request.get("live")):
            reader, ends[kind] = open_pipe()
            self.outputs[unblock(reader)] = kind
        if self.args is not None:
            ends[b"A"], writer = open_pipe()
            self.args_fd = unblock(writer)
        self.failure, failure = open_pipe()
        self.pid = os.fork()
        if self.pid == 0:
            status = 127
            try:
                interpreter.reset()
                self.settle(ends)
                release_all(*[] if importer else [failure])
                if self.command is not None:
                    become([self.path, "-c", self.command])
                status = interpreter.enter(self.path, importer)
            except Exception as error:
                if failure in private_fds:
                    write_all(failure, to_bytes(getattr(error, "strerror", None) or str(error)))
            finally:
                os._exit(status)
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

    def has_exited(self):
        # type: () -> bool
        if self.status is None:
            pid, status = os.waitpid(self.pid, os.WNOHANG)
            self.status = status if pid else None
        return self.status is not None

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

    def signal_group(self, number):
        # type: (int) -> bool
        """Returns whether anything was there to signal."""
        try:
            os.killpg(self.pid, number)
        except OSError as error:
            if error.errno != errno.ESRCH or self.status is not None:
                return False
            os.kill(self.pid, number)  # it has not reached setsid() yet
        return True

    def cut_short(self, outlet):
        # type: (Outlet) -> None
        self.signal_group(signal.SIGTERM)
        for last_resort in True, False:
            deadline = clock() + GRACE_SECONDS
            while clock() < deadline:
                if self.has_exited() and not (last_resort and self.signal_group(0)):
                    return
                outlet.cancelled()  # which answers pulses
                self.pump(outlet, clock() + 0.02)
            self.signal_group(signal.SIGKILL)

    def watch(self, outlet):
        # type: (Outlet) -> Dict[str, Any]
        """Returns the members of done. A process that even KILL cannot end is left behind."""
        started, timeout = clock(), self.request.get("timeout")
        deadline = started + timeout if timeout else None
        while not self.has_exited():
            if outlet.cancelled():
                self.done.setdefault("cut", "cancel")
            elif deadline and clock() >= deadline:
                self.done.setdefault("cut", "timeout")
            if "cut" in self.done:
                self.cut_short(outlet)
                break
            self.pump(outlet, deadline)
        for fd in list(self.outputs):
            self.forward(fd, MAX_BODY, outlet)  # one read empties a pipe; a daemon may fill it anew
        reason = read_some(unblock(self.failure), 4096)
        if reason:
            raise StepError("exec", self.path, to_native(reason.decode("utf-8", "replace")))
        if self.status is None or os.WIFSIGNALED(self.status):
            self.done["signal"] = os.WTERMSIG(self.status or signal.SIGKILL)
        else:
            self.done["rc"] = os.WEXITSTATUS(self.status)
        self.done["exec_ms"] = round((clock() - started) * 1000, 2)
        return self.done
