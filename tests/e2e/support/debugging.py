"""Faulty modules of each kind, and a terminal to debug them on."""
import fcntl
import os
import re
import shutil
import subprocess
import termios

from .terminal import Terminal
from .tools import BUILD, SOURCE, SYSTEM_PATH, need_program

QUOTA = "acme.tools.quota"
SIZES = "ansible_collections/acme/tools/plugins/module_utils/sizes.py"
SHELL_MODULE = """#!/bin/sh
. "$1"
owner=$(id -un)
[ "$size" = small ] || exit 3
echo "{\\"owner\\": \\"$owner\\", \\"site\\": \\"$SITE\\"}"
"""
BINARY_MODULE = r"""#include <stdio.h>
#include <stdlib.h>
static int depth = 42;
static int measure(int *where) { return *where; }
int main(int argc, char **argv)
{
    printf("{\"depth\": %d, \"argc\": %d}\n", measure(getenv("MENDED") ? &depth : NULL), argc);
    return 0;
}
"""


def add_collection(folder):
    shutil.copytree(SOURCE / "docs/examples/debugging/collections", folder / "collections")
    return folder / "collections" / SIZES


def add_module(folder, name, text):
    path = folder / "library" / name
    path.parent.mkdir(exist_ok=True)
    path.write_text(text)
    return path


def compile_module(path, text=BINARY_MODULE):
    path.parent.mkdir(exist_ok=True)
    subprocess.run([need_program("cc"), "-g", "-O0", "-x", "c", "-o", path, "-"], input=text,
                   text=True, check=True)
    return path


def replace_in(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def hint(text, purpose):
    """The command that was printed for this."""
    return re.search(rf" \| to {purpose}: (.*)", text)[1].strip()


class Screen(Terminal):
    """A shell's command line, with all three streams on the terminal."""

    def __init__(self, modball, line):
        self.modball, self.shown, self.seen = modball, "", 0
        self.master, self.slave = os.openpty()
        self.process = subprocess.Popen(
            "exec " + line, shell=True, cwd=modball.cwd, stdin=self.slave, stdout=self.slave,
            stderr=self.slave, start_new_session=True,
            env=dict(modball.env, PATH=f"{BUILD}:{SYSTEM_PATH}", TERM="dumb"),
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0))

    def __exit__(self, kind, *rest):
        self._read()
        print(self.shown)  # which pytest shows after a failure
        super().__exit__()

    def end(self):
        """The exit status, and all that was shown."""
        while True:
            try:
                self.process.wait(0.05)
            except subprocess.TimeoutExpired:
                assert not self.shown[self.seen:].endswith(("(Pdb) ", "(gdb) ", "? ")), self.shown
            ended = self.process.poll() is not None
            self._read()
            if ended:
                assert "Sanitizer" not in self.shown and "runtime error:" not in self.shown
                return self.process.returncode, self.shown.replace("\r\n", "\n")


def on_screen(modball, line, *answers):
    """Runs a line, giving each (prompt, answer). Returns as Screen.end() does."""
    with Screen(modball, line) as screen:
        for prompt, answer in answers:
            screen.answer(prompt, answer)
        return screen.end()
