"""The runner's main loop: hello, then one request after another."""
import gc
import os
import stat
import sys

from payload.base import MYPY, from_native, to_native
from resident.compiled import DiskCache
from resident.interpreter import Interpreter
from resident.jobs import report_job, start_job
from resident.link import Hangup, Link, frame, json_body, parse_body
from resident.roots import CACHE_NAME, choose_roots, clean, expand_roots, host_tag
from resident.system import StepError, own, private_fds, release_all
from resident.task import Task

if MYPY:
    from typing import Any, Dict, List, Optional

PROTOCOL_VERSION = 1


def can_inflate():
    # type: () -> bool
    try:
        return bool(__import__("zlib"))
    except ImportError:
        return False


def send_file(path, link):
    # type: (str, Link) -> Dict[str, Any]
    sent = 0
    with StepError("get", path):
        fd = own(os.open(path, os.O_RDONLY | os.O_NONBLOCK | os.O_NOCTTY))
        mode = os.fstat(fd).st_mode
        if not stat.S_ISREG(mode) and not stat.S_ISDIR(mode):  # reading a directory says so
            raise StepError("get", path, "not a regular file")
        while link.proceed():
            data = os.read(fd, 1 << 17)
            if not data:
                return {"stdout": sent}
            link.send(b"O", data)
            sent += len(data)
    return {"stdout": sent, "cut": "cancel"}


class Runner(object):
    def __init__(self, code):
        # type: (Any) -> None
        self.code = code
        self.interpreter = Interpreter()
        self.link = Link()
        self.standing_fds = tuple(private_fds)

    def configure(self, hello, root):
        # type: (Dict[str, Any], str) -> None
        self.hello, self.root = hello, root
        self.roots = expand_roots(hello.get("roots", []))
        self.link.heartbeat = hello.get("heartbeat", 0)
        if root and hello.get("cache"):
            self.interpreter.store.disk = DiskCache(os.path.join(root, CACHE_NAME))

    def greet(self):
        # type: () -> None
        kind, body = self.link.receive()
        hello = parse_body(body)
        if kind != b"H" or hello.get("version") != PROTOCOL_VERSION:
            raise Hangup()
        tag = "%s-%d" % (host_tag(), os.getpid())
        ready = choose_roots(expand_roots(hello.get("roots", [])), tag)
        self.configure(hello, to_native(ready.get("root", "")))
        ready.update(version=PROTOCOL_VERSION, runner="python", tag=tag, inflate=can_inflate(),
                     python="%d.%d.%d" % sys.version_info[:3],
                     executable=from_native(sys.executable))
        self.link.send(b"Y", json_body(ready))

    def restart(self, unread):
        # type: (bytes) -> None
        link, store = self.link, self.interpreter.store
        state = (self.hello, self.root, unread + bytes(link.inbound), bytes(link.outbound),
                 link.chunks, store.entries, store.size)
        self.interpreter.restart(self.code, state, link.restore_stdio)

    def resume(self, state):
        # type: (Any) -> None
        link, store = self.link, self.interpreter.store
        hello, root, inbound, outbound, link.chunks, store.entries, store.size = state
        link.inbound += inbound
        link.outbound += outbound
        self.configure(hello, root)

    def await_go(self, task):
        # type: (Optional[Task]) -> bool
        """Takes the request's frames, and returns False if it is cancelled. A failure removes
        the directory at once, and is raised when the request is complete."""
        failure = None  # type: Optional[List[str]]
        kind, body = b"T", b""
        while kind not in (b"G", b"K"):
            try:
                if task and kind == b"T":
                    task.open()
                elif task and not failure:
                    task.accept(kind, body)
            except StepError as error:
                failure = [error.step, error.path, error.reason]
                task.close({})  # type: ignore
            kind, body = self.link.receive()
            if kind not in (b"FDUABGK" if task else b"GK"):
                raise Hangup()
        if failure:
            raise StepError(*failure)
        return kind == b"G"

    def carry_out(self, request, task):
        # type: (Dict[str, Any], Optional[Task]) -> Dict[str, Any]
        if not self.await_go(task):
            return {"cut": "cancel"}
        if task:
            task.prepare()
            if request.get("job") and not self.link.cancelled():
                return start_job(task, self.root or os.path.dirname(task.directory))
            return task.execute(self.link)
        if request["op"] == "get":
            return send_file(to_native(request.get("path", "")), self.link)
        if request["op"] == "job":
            return report_job(request, self.roots, self.link)
        return clean(self.roots)

    def answer(self, body):
        # type: (bytes) -> None
        request = parse_body(body)
        if request.get("op") not in ("run", "get", "job", "clean"):
            raise Hangup()
        task = None
        if request["op"] == "run":
            if self.interpreter.is_stale():
                self.restart(frame(b"T", body))
            task = Task(request, self.link, self.interpreter)
        self.link.cancel = False
        done = {}  # type: Dict[str, Any]
        try:
            done = self.carry_out(request, task)
        except StepError as error:
            done = {"error": error.as_json()}
        finally:
            if task:
                task.close(done)
            release_all(*self.standing_fds)
        self.link.send(b"Z", json_body(done))
        self.link.flush()

    def loop(self):
        # type: () -> None
        while True:
            kind, body = self.link.receive()
            if kind == b"T":
                self.answer(body)
            elif kind not in (b"K", b"B"):
                raise Hangup()


def serve(code, state=None):
    # type: (Any, Any) -> None
    """`code` is this program, and `state` comes from a runner that has restarted itself."""
    os.closerange(3, 256)  # a daemon would keep a caller's lock, or a stray copy of the link
    runner = Runner(code)
    if hasattr(gc, "freeze"):
        gc.freeze()
    gc.enable()
    try:
        if state:
            runner.resume(state)
        else:
            runner.greet()
        runner.loop()
    except Hangup:
        runner.link.flush()
        os._exit(0)
    finally:
        runner.link.restore_stdio()  # for the traceback of a fault in the runner itself
