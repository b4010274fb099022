"""Frames, and the runner's end of the link."""
import fcntl
import json
import os
import stat
import struct

from payload.base import MYPY
from resident.descendants import IS_LINUX, attempt
from resident.keeper import Keepers
from resident.system import Waiter, clock, own, read_some, unblock, write_some

if MYPY:
    from typing import Any, Callable, Dict, List, Optional, Tuple

FRAME_HEADER = struct.Struct(">cL")
MAX_BODY = 1 << 20
MAX_BACKLOG = 1 << 18
PIPE_SIZE, WIDE_PIPE_SIZE = 1 << 16, 1 << 18
F_SETPIPE_SZ = 1031
DIGEST_SIZE = 32
HELLO_SECONDS = 600


class Hangup(Exception):
    """The link has ended, or carried something that makes no sense."""


def frame(kind, body):
    # type: (bytes, bytes) -> bytes
    return FRAME_HEADER.pack(kind, len(body)) + body


def json_body(value):
    # type: (Dict[str, Any]) -> bytes
    return json.dumps(value, separators=(",", ":")).encode("ascii")


def parse_body(body):
    # type: (bytes) -> Dict[str, Any]
    try:
        value = json.loads(body.decode("ascii"))
    except (ValueError, RuntimeError):
        raise Hangup()
    if not isinstance(value, dict):
        raise Hangup()
    return value


class Outlet(Waiter):
    """Where a task's output goes, and whence the word to cut it short comes."""

    stdio = []  # type: List[int]

    def __init__(self):
        # type: () -> None
        Waiter.__init__(self)
        self.keepers = Keepers()

    def send(self, kind, body):
        # type: (bytes, bytes) -> None
        raise NotImplementedError

    def backed_up(self):
        # type: () -> bool
        return False

    def cancelled(self):
        # type: () -> bool
        return self.stopped


class Link(Outlet):
    """Never blocks on the stream. Deals by itself with the frames that may come at any time."""

    def __init__(self):
        # type: () -> None
        # What the runner imports must find neither the link nor its noise on 0, 1 and 2.
        null = os.open(os.devnull, os.O_RDWR)
        self.stdio = [own(os.dup(fd)) for fd in (0, 1, 2)]
        for fd in 0, 1, 2:
            os.dup2(null, fd)
        if null > 2:
            os.close(null)
        Outlet.__init__(self)
        self.input, self.output = map(unblock, self.stdio[:2])
        self.watched = [self.input]
        if IS_LINUX and stat.S_ISFIFO(os.fstat(self.output).st_mode):
            self.watched.append(self.output)  # it turns readable once its reader has gone
        self.inbound, self.outbound = bytearray(), bytearray()
        self.read_size = PIPE_SIZE
        self.chunks = {}  # type: Dict[bytes, List[bytes]]
        self.heartbeat, self.heard = HELLO_SECONDS, clock()
        self.cancel = False
        self.pulse = bytes  # type: Callable[[], bytes]

    def restore_stdio(self):
        # type: () -> None
        for number, fd in enumerate(self.stdio):
            os.dup2(fd, number)

    def send(self, kind, body):
        # type: (bytes, bytes) -> None
        self.outbound += frame(kind, body)

    def backed_up(self):
        # type: () -> bool
        return len(self.outbound) > MAX_BACKLOG

    def flush(self):
        # type: () -> None
        if self.outbound and not write_some(self.output, self.outbound):
            self.stopped = True

    def read(self):
        # type: () -> Optional[bytes]
        """A pipe that is found full is widened, so that an upload needs fewer turns of sshd."""
        data = read_some(self.input, self.read_size)
        if IS_LINUX and data and len(data) == self.read_size == PIPE_SIZE:
            attempt(fcntl.fcntl, self.input, F_SETPIPE_SZ, WIDE_PIPE_SIZE)
            self.read_size = WIDE_PIPE_SIZE
        return data

    def wait(self, readers, writers, deadline):
        # type: (List[int], List[int], Optional[float]) -> List[int]
        if self.stopped:
            return Outlet.wait(self, readers, writers, deadline)
        was_backed_up = self.backed_up()
        self.flush()
        if self.stopped or was_backed_up and not self.backed_up():
            deadline = 0  # the caller has more to do
        silent = self.heard + self.heartbeat
        if self.heartbeat and (deadline is None or silent < deadline):
            deadline = silent
        ready = Outlet.wait(self, readers + self.watched,
                            writers + [self.output] if self.outbound else writers, deadline)
        data = self.read() if self.input in ready else None
        if data:
            self.inbound += data
            self.heard = clock()
        elif data == b"" or self.output in ready:
            self.stopped = True
        elif self.heartbeat and clock() >= silent:
            self.send(b"Q", b"")
            self.stopped = True
        return [fd for fd in ready if fd in readers]

    def take(self):
        # type: () -> Optional[Tuple[bytes, bytes]]
        """The next frame that is about a request, if one has arrived."""
        while len(self.inbound) >= FRAME_HEADER.size:
            kind, size = FRAME_HEADER.unpack(bytes(self.inbound[:FRAME_HEADER.size]))
            end = FRAME_HEADER.size + size
            if size > MAX_BODY or kind == b"C" and size < DIGEST_SIZE:
                raise Hangup()
            if len(self.inbound) < end:
                break
            body = memoryview(self.inbound)[FRAME_HEADER.size:end].tobytes()
            del self.inbound[:end]
            if kind == b"C":
                self.chunks.setdefault(body[:DIGEST_SIZE], []).append(body[DIGEST_SIZE:])
            elif kind == b"X":
                self.chunks.clear()
            elif kind == b"P":
                self.send(b"P", self.pulse())
            else:
                return kind, body
        return None

    def receive(self):
        # type: () -> Tuple[bytes, bytes]
        while not self.stopped:
            taken = self.take()
            if taken:
                return taken
            self.wait([], [], None)
        raise Hangup()

    def cancelled(self):
        # type: () -> bool
        """For use after go, when only a cancel makes sense."""
        try:
            for kind, _ in iter(self.take, None):
                if kind != b"K":
                    raise Hangup()
                self.cancel = True
        except Hangup:
            self.stopped = True
        return self.cancel or self.stopped

    def proceed(self):
        # type: () -> bool
        """Serves the link between the steps of long work. False if that work is to stop."""
        self.wait([], [], 0)
        while not self.cancelled() and self.backed_up():
            self.wait([], [], None)
        return not self.cancelled()
