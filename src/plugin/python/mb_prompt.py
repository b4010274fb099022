"""A plugin's questions, such as pause's. The controller has the terminal, and asks them."""
from __future__ import annotations

import fcntl
import os
import signal
import sys
import termios
import time
from typing import Any

from ansible import errors

from mb_channel import Channel

# Ctrl-C stops the run here, as it does in any other task.
UNTRUE_HINT = "(ctrl+C then 'C' = continue early"


class Keyboard:
    """For ansible-core 2.14, whose plugins read keys from the connection's `_new_stdin`. They are
    given a terminal of their own to set modes on, and the keys of a line that the user typed."""

    def __init__(self, channel: Channel, is_interactive: bool) -> None:
        self.channel = channel
        self.is_interactive = is_interactive
        self.terminal = -1
        self.keys = b""

    @property
    def buffer(self) -> Keyboard:
        return self

    def fileno(self) -> int:
        if self.is_interactive and self.terminal < 0:
            _, self.terminal = os.openpty()
            fcntl.ioctl(self.terminal, termios.TIOCSCTTY, 0)
            sys.stdout = open(os.devnull, "w")  # which gets only what would move the cursor
        return max(self.terminal, 0)

    def read(self, count: int) -> bytes:
        while signal.getitimer(signal.ITIMER_REAL)[0]:  # the plugin waits for its alarm
            time.sleep(1)
        if not self.keys:
            is_secret = not termios.tcgetattr(self.fileno())[3] & termios.ECHO
            self.keys = os.fsencode(self.channel.ask("prompt", "", is_secret)) + b"\n"
        keys, self.keys = self.keys[:count], self.keys[count:]
        return keys


def take_over_prompts(display: Any, channel: Channel, is_interactive: bool) -> Keyboard:
    show = display.display

    def show_if_true(msg: str, *args: Any, **kwargs: Any) -> None:
        if not msg.startswith(UNTRUE_HINT):
            show(msg, *args, **kwargs)

    def prompt(msg: str, private: bool = False) -> str:
        return channel.ask("prompt", msg, private) if is_interactive else ""

    def prompt_until(msg: str, private: bool = False, seconds: float | None = None,
                     **keys: Any) -> bytes:
        if seconds is None and is_interactive:
            return os.fsencode(prompt(msg + "\n", private))
        show_if_true(msg)
        if seconds is None:
            raise errors.AnsiblePromptNoninteractive("stdin is not interactive")
        time.sleep(seconds)
        return b""

    display.display, display.prompt, display.prompt_until = show_if_true, prompt, prompt_until
    return Keyboard(channel, is_interactive)
