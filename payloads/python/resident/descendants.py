"""All that a task has started, wherever it has gone since."""
import os
import sys

from payload.base import MYPY, from_native, read_file

if MYPY:
    from typing import Any, Callable, Iterator, List, Optional, Tuple
    Entry = Tuple[int, int, bytes, bytes]  # a process's id, parent, state and name

IS_LINUX = sys.platform.startswith("linux")
PS = "exec 2>/dev/null ps -A -o pid= -o ppid= -o state= -o comm="


def attempt(call, *arguments):
    # type: (Callable[..., Any], *Any) -> Any
    """-1 on failure: any process may end at any moment, or be another user's."""
    try:
        return call(*arguments)
    except EnvironmentError:
        return -1


def read_proc():
    # type: () -> Iterator[Entry]
    """A /proc of another namespace has other numbers, which would lead us to strangers."""
    if attempt(os.readlink, "/proc/self") != str(os.getpid()):
        return
    for pid in filter(str.isdigit, os.listdir("/proc")):
        text = attempt(read_file, "/proc/%s/stat" % pid)
        if text not in (-1, b""):
            name, _, rest = text.partition(b"(")[2].rpartition(b")")
            state, parent = rest.split()[:2]
            yield int(pid), int(parent), state, name


def read_ps():
    # type: () -> Iterator[Entry]
    subprocess = __import__("subprocess")
    ps = subprocess.Popen(PS, shell=True, stdout=subprocess.PIPE)
    for words in (line.split(None, 3) for line in ps.communicate()[0].splitlines()):
        if len(words) == 4:
            yield int(words[0]), int(words[1]), words[2][:1], words[3]


class Descendants(object):
    """Nobody can join a session from outside, so one that has a descendant in it holds nothing
    else. Remembering sessions thus also keeps track of those whose parents die."""

    def __init__(self, task, *sessions):
        # type: (int, *int) -> None
        self.task = task  # it leads a session and a group
        self.sessions = set((task,) + sessions)

    def include(self, pid):
        # type: (int) -> bool
        return pid > 0 and attempt(os.getsid, pid) in self.sessions

    def find_sessions(self, entries):
        # type: (List[Entry]) -> None
        known = 0
        while known != len(self.sessions):
            known = len(self.sessions)
            for pid, parent, _, _ in entries:
                session = attempt(os.getsid, pid) if self.include(parent) else -1
                if session > 0:
                    self.sessions.add(session)

    def signal(self, number):
        # type: (int) -> Optional[List[Tuple[int, str]]]
        """Signals all that the user may, except the caller. Returns None if none was alive, or
        else their ids and names. Without a list of processes it sees only the task's group."""
        entries = attempt(list, read_proc() if IS_LINUX else read_ps())
        if entries in (-1, []):
            return None if attempt(os.killpg, self.task, number) == -1 else []
        self.find_sessions(entries)
        attempt(os.killpg, self.task, number)
        alive = []
        for pid, _, state, name in entries:
            if pid != os.getpid() and self.include(pid):
                if attempt(os.getpgid, pid) != self.task:
                    attempt(os.kill, pid, number)
                if state != b"Z":
                    alive.append((pid, from_native(name)))
        return alive or None
