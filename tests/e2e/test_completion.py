"""Completion, by pressing keys in real interactive shells."""
import contextlib
import fcntl
import os
import re
import select
import subprocess
import termios

import pytest

from support import tools
from support.interface import COMMANDS, FLAGS, flags_of

# In both, Ctrl-O puts every match on the line, and Ctrl-G shows the line and clears it.
SETUP = {
    "bash": r"""
        source "$COMPLETIONS/modball"
        show() { printf '<<%s>>\n' "$READLINE_LINE"; READLINE_LINE=; }
        bind '"\C-o": insert-completions'
        bind -x '"\C-g": show'
    """,
    "zsh": r"""
        fpath=($COMPLETIONS $fpath)
        autoload -U compinit && compinit -u -D
        show() { print -r "<<$BUFFER>>"; BUFFER=; }
        zle -N show
        zle -C all complete-word _generic
        zstyle ':completion:all:*' completer _all_matches _complete
        zstyle ':completion:all:*' insert true
        bindkey -e '^O' all '^G' show
    """,
}


class Shell:
    def __init__(self, name, modball):
        (modball.home / f".{name}rc").write_text(
            SETUP[name] + "\nstty discard undef; PS1='<<ready>>'; PROMPT_COMMAND=")
        self.master, slave = os.openpty()
        self.process = subprocess.Popen(
            [tools.need_program(name), *(["-d"] if name == "zsh" else []), "-i"], cwd=modball.cwd,
            stdin=slave, stdout=slave, stderr=slave, start_new_session=True,
            preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            env=dict(modball.env, PATH=f"{tools.BUILD}:{tools.SYSTEM_PATH}", TERM="vt100",
                     COMPLETIONS=tools.SOURCE / "completions", MODBALL_ANSIBLE_ROOT="none",
                     ANSIBLE_COLLECTIONS_PATH=""))
        os.close(slave)
        self.read_until("<<ready>>")

    def read_until(self, pattern):
        shown = ""
        while not (match := re.search(pattern, shown)):
            assert select.select([self.master], [], [], 60)[0], shown
            shown += os.read(self.master, 65536).decode(errors="replace")
        return match

    def press(self, line, key):
        os.write(self.master, f"{line}{key}\x07".encode())
        return self.read_until("<<(modball .*)>>\r")[1]

    def tab(self, line):
        return self.press(line, "\t").strip()

    def matches(self, line):
        words = self.press(line, "\x0f").split()[len(line.split(" ")) - 1:]
        return {word.rstrip("=") for word in words}


@pytest.fixture(scope="module", params=SETUP)
def shell(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shell")
    (folder / "library").mkdir()
    for name in ("library/my_module.py", "site one.yml", "hosts.ini"):
        (folder / name).write_text("#!/bin/sh\n")
    shell = Shell(request.param, tools.Modball(folder, folder))
    with contextlib.closing(os.fdopen(shell.master)):
        yield shell
    shell.process.kill()
    shell.process.wait()


def test_commands_and_their_flags(shell):
    assert shell.matches("modball ") - {"--help", "--version"} == set(COMMANDS)
    for command in COMMANDS:
        assert shell.matches(f"modball {command} --") == {
            f"--{flag.name}" for flag in flags_of(command)}


def test_choices_are_those_that_help_names(shell):
    for flag in FLAGS:
        if flag.value in ("KIND", "METHOD"):
            named = set(re.findall(r"\w+", flag.help)) - {"default", "or"}
            assert shell.matches(f"modball run all --{flag.name} ") == named
    arches = re.search(r"^STUB_ARCHES \?= (.*)",
                       (tools.SOURCE / "payloads/stub/local.mk").read_text(), re.M)[1]
    assert shell.matches("modball pack ping --stub ") == set(arches.split())


def test_values_and_operands(shell):
    for typed, added in [
        ("run all -m slu", "rp"),
        ("pack my_m", "odule"),
        ("run all -c lo", "cal"),
        ("run all --connection=op", "enssh"),
        ("run all --interpreter st", "ub"),
        ("run -b local", "host"),
        ("run all -i hos", "ts.ini"),
        ("run all -e @hos", "ts.ini"),
        ("inspect sit", r"e\ one.yml"),
        ("execute lib", "rary/"),
    ]:
        assert shell.tab(f"modball {typed}").replace(r"\@", "@") == f"modball {typed}{added}"
