"""A controller's end of docs/protocol.md, and payloads of format 1 built without the packer."""
import io
import json
import os
import pty
import secrets
import select
import struct
import subprocess
import tty
import zipfile
from dataclasses import dataclass, field
from pathlib import Path

from . import tools

MARK = "mark-0123456789abcdef"
MAX_BODY = 1 << 20
OWN_IMAGE = bytes(32)
PATIENCE = 60
PYTHON_HEAD = b"#!/usr/bin/env python3\n"


def built(name):
    return (tools.BUILD / "payloads/python" / name).read_bytes()


def loader_command(python, minimum="2.7"):
    return [*python, "-c", (tools.SOURCE / "payloads/python/loader.py").read_text(), MARK, minimum]


def make_zip(members, head=PYTHON_HEAD, method=zipfile.ZIP_DEFLATED):
    out = io.BytesIO(head)
    out.seek(len(head))
    with zipfile.ZipFile(out, "w") as archive:
        for name, data in members.items():
            archive.writestr(name, data, zipfile.ZIP_STORED if name == "args" else method, 1)
    return out.getvalue()


def program_members(program, args, style="want_json", interpreter=("/bin/sh",), **envelope):
    """The members of a payload whose module is not Python's style. `args` None leaves them out."""
    manifest = {"format": 1, "name": "probe", "style": style, "origin": None, "native": None,
                "ansible_version": None, "file": "module/probe"}
    if style != "binary":
        manifest["interpreter"] = list(interpreter)
    members = {"__main__.py": built("main.py"), "module/probe": program,
               "manifest.json": json.dumps(manifest)}
    if args is not None:
        members["args"] = json.dumps({"ANSIBLE_MODULE_ARGS": args, **envelope})
    return members


def frame(kind, body=b""):
    """One frame, or several if the body is too long for one."""
    if isinstance(body, dict):
        body = json.dumps(body).encode()
    pieces = [body[at:at + MAX_BODY] for at in range(0, len(body), MAX_BODY)] or [b""]
    return b"".join(kind.encode() + struct.pack(">L", len(piece)) + piece for piece in pieces)


@dataclass
class Reply:
    done: dict = None
    output: dict = field(default_factory=lambda: {kind: bytearray() for kind in "OEL"})

    stdout = property(lambda self: bytes(self.output["O"]))
    stderr = property(lambda self: bytes(self.output["E"]))
    live = property(lambda self: bytes(self.output["L"]))

    @property
    def result(self):
        assert self.stdout.strip(), self
        return json.loads(self.stdout)


class Link:
    """A started runner. `command` is a Python's or a stub's argv; `prefix` wraps it."""

    def __init__(self, kind, command, root, prefix=(), env=None, terminal=False, blocking=True,
                 program=None, **popen):
        self.kind, self.root, self.unread = kind, Path(root), bytearray()
        self.head = Path(command[-1]).read_bytes() if kind == "stub" else PYTHON_HEAD
        argv = [*command, "--runner", MARK] if kind == "stub" else loader_command(command)
        if terminal:
            self.input, stdin = pty.openpty()
            tty.setraw(stdin)
            self.output, stdout = os.dup(self.input), os.dup(stdin)
        else:
            (stdin, self.output), (self.input, stdout) = os.pipe(), os.pipe()
        os.set_blocking(stdin, blocking)
        os.set_blocking(stdout, blocking)
        self.process = subprocess.Popen(
            [*prefix, *argv], stdin=stdin, stdout=stdout, start_new_session=True,
            stderr=stdout if terminal else subprocess.PIPE,
            env={**tools.PASSED_ON, "PATH": tools.SYSTEM_PATH, "HOME": str(self.root.parent),
                 **(env or {})}, **{"cwd": self.root.parent, **popen})
        os.close(stdin)
        os.close(stdout)
        assert self.read_line() == ""
        self.marker = self.read_line().split()
        assert self.marker[:2] == [MARK, kind]
        if kind == "python":
            form, body = program(self.marker[2]) if program else ("source", built("runner.py"))
            self.write(f"{MARK} {form} {len(body)}\n".encode() + body)

    def fill(self):
        """False at the end of the stream."""
        assert select.select([self.input], [], [], PATIENCE)[0], "the runner is silent"
        try:
            data = os.read(self.input, MAX_BODY)
        except OSError:  # how a terminal ends
            data = b""
        self.unread += data
        return bool(data)

    def read(self, count):
        while len(self.unread) < count:
            assert self.fill(), f"the runner has ended: {self.process.communicate()[1]}"
        data = bytes(self.unread[:count])
        del self.unread[:count]
        return data

    def read_line(self):
        return b"".join(iter(lambda: self.read(1), b"\n")).decode()

    def write(self, data):
        view = memoryview(data)
        while view:
            view = view[os.write(self.output, view):]

    def send(self, kind, body=b""):
        self.write(frame(kind, body))

    def receive(self):
        kind, size = struct.unpack(">cL", self.read(5))
        assert size <= MAX_BODY
        return kind.decode(), self.read(size)

    def hello(self, **members):
        self.send("H", {"version": 1, "roots": [str(self.root)], **members})
        kind, body = self.receive()
        assert kind == "Y" and body.isascii()
        self.ready = json.loads(body)
        return self

    def reply(self):
        """Everything up to done."""
        reply = Reply()
        while (received := self.receive())[0] != "Z":
            if received[0] != "P":
                reply.output[received[0]] += received[1]
        assert received[1].isascii()
        reply.done = json.loads(received[1])
        return reply

    def ask(self, op, **members):
        self.write(frame("T", {"op": op, **members}) + frame("G"))
        return self.reply()

    def open(self, **members):
        """Opens a run request, whose directory is then `self.dir`."""
        form = "kept" if members.get("keep") else "task"
        self.dir = self.root / f"modball-{form}-{self.ready['tag']}-{secrets.token_hex(8)}"
        self.send("T", {"op": "run", "dir": str(self.dir), "payload": "payload", **members})

    def put(self, data, name="payload", mode=0o700):
        self.send("F", {"name": name, "mode": mode})
        if self.kind == "stub" and data.startswith(self.head):
            self.send("U", OWN_IMAGE)
            data = data[len(self.head):]
        self.send("D", data)

    def shell_payload(self, script, args={}):
        if args is not None:
            args = {"_ansible_tmpdir": f"{self.dir}/", **args}
        return make_zip(program_members(f"#!/bin/sh\n{script}\n", args), self.head)

    def start(self, script, **members):
        """Starts a shell module, which finds the task directory in $DIR."""
        self.open(**members)
        self.put(self.shell_payload(f'DIR=$(dirname "$(dirname "$0")")\n{script}'))
        self.send("G")

    def run(self, script, **members):
        self.start(script, **members)
        return self.reply()

    def run_payload(self, data, **members):
        self.open(**members)
        self.put(data)
        self.send("G")
        return self.reply()

    def first_words(self):
        """What the running task printed first."""
        kind, body = self.receive()
        assert kind == "O", body
        return body.decode().split()

    def memory(self):
        """The runner's peak resident size, in bytes."""
        status = Path(f"/proc/{self.process.pid}/status").read_text()
        return int(status.split("VmHWM:")[1].split()[0]) << 10

    def close_end(self, name):
        if (fd := getattr(self, name)) is not None:
            setattr(self, name, None)
            os.close(fd)

    def wait(self):
        """Waits for the runner to exit, which it must do in silence."""
        self.process.wait(PATIENCE)
        if self.process.stderr and not self.process.stderr.closed:
            with self.process.stderr as stderr:
                assert stderr.read() == b""

    def close(self):
        self.close_end("output")
        self.close_end("input")
        try:
            self.wait()
        finally:
            self.process.kill()
