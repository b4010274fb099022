"""A plugin's questions, such as pause's. The controller has the terminal, and asks them."""
from __future__ import annotations

import fcntl
import os
import signal
import sys
import termios
import time
from typing import Any, Iterable

from ansible import errors

from mb_channel import Channel
from mb_values import Failure

CTRL_C = b"\3"


class Terminal:
    def __init__(self, channel: Channel, is_interactive: bool) -> None:
        self.channel = channel
        self.is_interactive = is_interactive

    def ask(self, text: str = "", **how: Any) -> bytes:
        """See serve_prompt() in action/plugin_requests.c."""
        return os.fsencode(self.channel.ask("prompt", dict(how, text=text)) or "")

    def choose(self, keys: Iterable[bytes]) -> bytes:
        """One of the keys, in either case; nothing at the end of input."""
        while (key := self.ask(key=True).lower()) and key not in keys:
            pass
        return key

    def is_interrupted_within(self, seconds: float) -> bool:
        end = time.monotonic() + seconds
        try:
            while self.is_interactive and (left := end - time.monotonic()) > 0:
                key = self.ask(key=True, takes_ctrl_c=True, milliseconds=int(left * 1000) + 1)
                if key == CTRL_C:
                    return True
                if not key:
                    break
        except Failure:  # the run is in the background
            pass
        time.sleep(max(0, end - time.monotonic()))
        return False


class Keyboard:
    """For ansible-core 2.14, whose plugins read keys from the connection's `_new_stdin`. They are
    given a terminal of their own to set modes on, and the keys of a line that the user typed."""

    def __init__(self, terminal: Terminal) -> None:
        self.terminal = terminal
        self.descriptor = -1
        self.keys = b""
        self.was_interrupted = False

    @property
    def buffer(self) -> Keyboard:
        return self

    def fileno(self) -> int:
        if self.terminal.is_interactive and self.descriptor < 0:
            _, self.descriptor = os.openpty()
            fcntl.ioctl(self.descriptor, termios.TIOCSCTTY, 0)
            sys.stdout = open(os.devnull, "w")  # which gets only what would move the cursor
        return max(self.descriptor, 0)

    def next_keys(self) -> bytes:
        if self.was_interrupted:
            return self.terminal.choose([b"a", b"c"]) or b"a"

        # The plugin's alarm must not go off in the middle of a request.
        if seconds := signal.setitimer(signal.ITIMER_REAL, 0)[0]:
            if self.terminal.is_interrupted_within(seconds):
                return CTRL_C
            signal.raise_signal(signal.SIGALRM)
        is_secret = not termios.tcgetattr(self.fileno())[3] & termios.ECHO
        line = self.terminal.ask(secret=is_secret, takes_ctrl_c=True)
        return line if line == CTRL_C else line + b"\n"

    def read(self, count: int) -> bytes:
        self.keys = self.keys or self.next_keys()
        self.was_interrupted |= self.keys == CTRL_C
        keys, self.keys = self.keys[:count], self.keys[count:]
        return keys


def take_over_prompts(display: Any, channel: Channel, is_interactive: bool) -> Keyboard:
    terminal = Terminal(channel, is_interactive)

    def prompt(msg: str, private: bool = False) -> str:
        return os.fsdecode(terminal.ask(msg, secret=private)) if is_interactive else ""

    def prompt_until(msg: str, private: bool = False, seconds: float | None = None,
                     interrupt_input: Iterable[bytes] | None = None,
                     complete_input: Iterable[bytes] | None = None) -> bytes:
        if is_interactive and seconds is None and not interrupt_input:
            answer = terminal.ask(msg + "\n", secret=private, takes_ctrl_c=True)
            is_interrupted = answer == CTRL_C
        else:
            display.display(msg)
            if not is_interactive:
                raise errors.AnsiblePromptNoninteractive("stdin is not interactive")
            answer, completing = b"", list(complete_input or ())
            is_interrupted = (
                terminal.is_interrupted_within(seconds) if seconds is not None
                else terminal.choose([*(interrupt_input or ()), *completing]) not in completing)
        if is_interrupted:
            raise errors.AnsiblePromptInterrupt("user interrupt")
        return answer

    display.prompt, display.prompt_until = prompt, prompt_until
    return Keyboard(terminal)
