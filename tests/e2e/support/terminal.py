"""The command on a real pseudo-terminal, for tests of what it asks."""
import fcntl
import os
import select
import termios

from .tools import wait_until


class Terminal:
    """Runs modball with a controlling terminal. Its stdout and stderr stay apart, on pipes."""

    def __init__(self, modball, *args, **settings):
        self.modball, self.shown, self.seen = modball, "", 0
        self.master, self.slave = os.openpty()
        self.process = modball.start(
            *args, stdin=self.slave, preexec_fn=lambda: fcntl.ioctl(0, termios.TIOCSCTTY, 0),
            **settings)

    def _read(self):
        while select.select([self.master], [], [], 0)[0]:
            self.shown += os.read(self.master, 4096).decode()

    def expect(self, text):
        def appeared():
            ended = self.process.poll() is not None
            self._read()
            assert text in self.shown[self.seen:] or not ended, (self.shown, self.finish())
            return text in self.shown[self.seen:]
        wait_until(appeared, f"the terminal shows {text!r}")
        self.seen = self.shown.index(text, self.seen) + len(text)

    def type(self, keys):
        os.write(self.master, keys.encode())

    def answer(self, question, line):
        self.expect(question)
        self.type(line + "\n")

    @property
    def echoes(self):
        return bool(termios.tcgetattr(self.slave)[3] & termios.ECHO)

    @property
    def interrupts(self):
        """Whether Ctrl-C would send a signal."""
        return termios.tcgetattr(self.slave)[6][termios.VINTR] == b"\3"

    def finish(self):
        outcome = self.modball.finish(self.process, timeout=90)
        self._read()
        return outcome

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        os.close(self.master)
        os.close(self.slave)
