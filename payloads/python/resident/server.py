"""The runner's main loop: hello, then one request after another."""
import gc
import os
import sys

from payload.base import MYPY, from_native, to_bytes, to_native
from resident.compiled import DiskCache
from resident.copies import Siblings, compare_files
from resident.files import TempDirs, Upload, send_file
from resident.interpreter import Interpreter
from resident.jobs import report_job, start_job
from resident.link import Hangup, Link, frame, json_body, parse_body
from resident.roots import CACHE_NAME, choose_other_root, choose_roots, clean, expand_roots
from resident.roots import host_tag, list_kept
from resident.session import Session
from resident.system import Forked, StepError, own, private_fds, release_all, share
from resident.task import Command, Task

if MYPY:
    from typing import Any, Dict, List, Optional, Union
    Work = Union[Task, Command, Upload, Siblings]

PROTOCOL_VERSION = 1


def can_inflate():
    # type: () -> bool
    try:
        return bool(__import__("zlib"))
    except ImportError:
        return False


class Runner(object):
    def __init__(self, code, temp_dirs):
        # type: (Any, TempDirs) -> None
        self.code, self.temp_dirs = code, temp_dirs
        self.interpreter = Interpreter()
        self.link = Link()
        self.tag = "%s-%d" % (host_tag(), os.getpid())
        self.standing_fds = tuple(private_fds)

    def configure(self, hello, root):
        # type: (Dict[str, Any], str) -> None
        self.hello, self.root = hello, root
        self.roots = expand_roots(hello.get("roots", []))
        self.session = Session(hello)
        self.link.heartbeat = hello.get("heartbeat", 0)
        self.link.pulse = lambda: to_bytes(self.session.change())
        if root and hello.get("cache"):
            self.interpreter.store.disk = DiskCache(os.path.join(root, CACHE_NAME))

    def greet(self):
        # type: () -> None
        kind, body = self.link.receive()
        hello = parse_body(body)
        if kind != b"H" or hello.get("version") != PROTOCOL_VERSION:
            raise Hangup()
        ready = choose_roots(expand_roots(hello.get("roots", [])), self.tag)
        self.configure(hello, to_native(ready.get("root", "")))
        ready.update(version=PROTOCOL_VERSION, runner="python", tag=self.tag, inflate=can_inflate(),
                     python="%d.%d.%d" % sys.version_info[:3],
                     executable=from_native(sys.executable), machine=os.uname()[4],
                     big_endian=sys.byteorder == "big")
        self.link.send(b"Y", json_body(ready))

    def restart(self, unread):
        # type: (bytes) -> None
        link, store = self.link, self.interpreter.store
        state = (self.hello, self.root, unread + bytes(link.inbound), bytes(link.outbound),
                 link.chunks, store.entries, store.size, self.session.first, self.temp_dirs.held)
        link.keepers.dismiss()
        self.interpreter.restart(self.code, state, self.before_restart)

    def before_restart(self):
        # type: () -> None
        self.link.restore_stdio()
        for fd in self.temp_dirs.locks():
            share(fd)

    def resume(self, state):
        # type: (Any) -> None
        link, store = self.link, self.interpreter.store
        hello, root, inbound, outbound, link.chunks, store.entries, store.size, first, _ = state
        link.inbound += inbound
        link.outbound += outbound
        for fd in self.temp_dirs.locks():
            own(fd)
        self.configure(hello, root)
        self.session.first = first

    def await_go(self, work, discard=False):
        # type: (Optional[Work], bool) -> bool
        """Takes the request's frames, and returns False if it is cancelled. A failure removes
        what was written at once, and is raised when the request is complete."""
        failure = None  # type: Optional[List[str]]
        kind, body = b"T", b""
        while kind not in (b"G", b"K"):
            try:
                if work and kind == b"T":
                    work.open()
                elif work and not failure:
                    work.accept(kind, body)
            except StepError as error:
                failure = [error.step, error.path, error.reason]
                work.close({})  # type: ignore
            kind, body = self.link.receive()
            if kind not in (b"FDUABGK" if work or discard else b"GK"):
                raise Hangup()
        if failure:
            raise StepError(*failure)
        return kind == b"G"

    def run_task(self, request, task):
        # type: (Dict[str, Any], Task) -> Dict[str, Any]
        done = {}  # type: Dict[str, Any]
        if request.get("compare"):
            done["found"] = compare_files(request["compare"], self.link)
            if self.link.cancelled():
                return {"cut": "cancel"}
            if done["found"][0]["state"] != "same":
                return done
        task.prepare()
        if request.get("job") and not self.link.cancelled():
            return start_job(task, os.path.dirname(task.directory))
        return dict(task.execute(self.link), **done)

    def carry_out(self, request, work):
        # type: (Dict[str, Any], Optional[Work]) -> Dict[str, Any]
        op, directory = request["op"], to_native(request.get("dir", ""))
        if not self.await_go(work):
            return {"cut": "cancel"}
        if isinstance(work, Task):
            return self.run_task(request, work)
        if work:
            return work.execute(self.link)
        if op == "get":
            return send_file(to_native(request.get("path", "")), self.link)
        if op == "job":
            return report_job(request, self.roots, self.link)
        if op == "clean":
            return list_kept(self.roots) if request.get("keep") else clean(self.roots, directory)
        if op == "mktemp":
            self.temp_dirs.make(directory, bool(request.get("keep")))
        else:
            self.temp_dirs.remove(directory)
        return {}

    def work_for(self, request):
        # type: (Dict[str, Any]) -> Optional[Work]
        """What takes the frames before go, for a request that has any."""
        op = request.get("op")
        if op == "run":
            return Task(request, self.link, self.interpreter)
        if op == "shell":
            return Command(request, self.interpreter)
        if op == "put":
            return Upload(request)
        if op == "add":
            return Siblings(request)
        if op not in ("get", "job", "clean", "mktemp", "rmtemp"):
            raise Hangup()
        return None

    def attempt(self, request):
        # type: (Dict[str, Any]) -> Dict[str, Any]
        work = self.work_for(request)
        self.link.cancel = False
        done = {}  # type: Dict[str, Any]
        try:
            done = self.carry_out(request, work)
        except StepError as error:
            done = {"error": error.as_json()}
            if error.step in ("mkdir", "put"):
                failed = os.path.dirname(to_native(request.get("dir", "")))
                done.update(choose_other_root(self.roots, failed, self.tag))
        finally:
            if work:
                work.close(done)
            release_all(*self.standing_fds + self.temp_dirs.locks()
                        + self.link.keepers.descriptors())
        return done

    def answer(self, body):
        # type: (bytes) -> None
        request = parse_body(body)
        change = request.get("fresh") and self.session.change()
        if not change and request.get("op") == "run" and self.interpreter.is_stale():
            self.restart(frame(b"T", body))
        if request.get("fresh") and self.interpreter.retired:
            change = change or from_native(sys.executable)
        if change:
            self.await_go(None, discard=True)
        self.link.send(b"Z", json_body({"stale": change} if change else self.attempt(request)))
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
    temp_dirs = TempDirs(state[-1] if state else {})
    for fd in set(range(3, 256)).difference(temp_dirs.locks()):
        os.closerange(fd, fd + 1)  # a daemon would keep a caller's lock, or a copy of the link
    runner = Runner(code, temp_dirs)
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
        temp_dirs.remove_all()
        runner.link.flush()
        runner.link.keepers.dismiss()
        os._exit(0)
    except Exception:
        temp_dirs.remove_all()
        runner.link.restore_stdio()  # for the traceback of a fault in the runner itself
        raise
    except Forked as forked:
        run_task = forked.args[0]
    run_task()
