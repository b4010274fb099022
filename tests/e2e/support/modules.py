"""Small modules of our own, which run under both runners."""
import json
from pathlib import Path

from .tools import wait_until


def shell_module(folder, body, name="probe"):
    """Writes a WANT_JSON shell module into ./library; "$1" is its JSON arguments' file."""
    path = Path(folder, "library", name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n# WANT_JSON\n{body}\n")
    return name


def printing_module(folder, text):
    """A module whose stdout is exactly `text`."""
    output = Path(folder, "module_output")
    output.write_bytes(text.encode(errors="surrogateescape"))
    return shell_module(folder, f"cat '{output}'")


def as_args(**args):
    return json.dumps(args)


class Sleeper:
    """A module that leaves a grandchild, writes both process ids to a file, and waits."""

    def __init__(self, folder, pid_file, seen_as=None, stubborn=False):
        self.pid_file = Path(pid_file)
        ignore = "trap '' TERM; " if stubborn else ""
        self.name = shell_module(
            folder, f"{ignore}sleep 300 & echo $$ $! >'{seen_as or pid_file}'; wait", "sleeper")

    def pids(self):
        def written():
            text = self.pid_file.read_text() if self.pid_file.exists() else ""
            return text.endswith("\n") and [int(word) for word in text.split()]
        return wait_until(written, "the module has started")
