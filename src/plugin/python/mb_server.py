"""The plugin helper: imports Ansible once, and forks a worker whenever the controller asks."""
from __future__ import annotations

import atexit
import functools
import gc
import importlib
import json
import os
import signal
import socket
import sys
import tempfile
from typing import Any, NoReturn

from mb_ansible import Ansible

WORKER_FDS = 3  # as in plugins.h


def load(ansible: Ansible, name: str) -> Any:
    """A worker's program, imported here so that no worker need do that again."""
    if name not in sys.modules:
        ansible.loaders()
        importlib.import_module(name)
        gc.freeze()  # or each worker's first collection would copy all of this memory
    return functools.partial(sys.modules[name].Program, ansible)


def work(program: Any, greeting: dict[str, Any], fds: list[int], temp_dir: str) -> NoReturn:
    """A worker has a keeper of its own, as the helper has, so that it can be ended alone."""
    channel, out, err = fds
    try:
        os.setsid()
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        if child := os.fork():
            sys.modules["__main__"].keep(child, channel, temp_dir)
        os.setsid()
        atexit._clear()
        for fd in fds:
            os.set_inheritable(fd, False)
        os.dup2(out, 1)
        os.dup2(err, 2)
        program(greeting, channel, temp_dir).channel.wait()
    finally:
        os._exit(1)


def main(greeting: dict[str, Any], descriptor: int) -> None:
    ansible = Ansible(greeting)
    control = socket.socket(fileno=descriptor)
    ansible.make_temp_dir()
    os.environ["TMPDIR"] = ansible.temp_dir
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        name, fds, _, _ = socket.recv_fds(control, 256, WORKER_FDS)
        if not name:
            return
        problem = None
        try:
            program = load(ansible, name.decode())
            temp_dir = tempfile.mkdtemp()
            if not os.fork():
                control.close()
                work(program, greeting, fds, temp_dir)
        except ImportError as error:
            problem = (f"plugins need Ansible, which could not be loaded ({error}); install it, "
                       "or give --ansible-root")
        except Exception as error:
            problem = f"cannot start a plugin: {error}"
        for fd in fds:
            os.close(fd)
        control.sendall(json.dumps(problem).encode() + b"\n")
