"""Runs one command, and accounts for every process that it starts on the controller."""
import ctypes
import os
import subprocess
import tempfile
import time
from collections import namedtuple
from pathlib import Path

Cost = namedtuple("Cost", "wall cpu memory_mb output")

PR_SET_CHILD_SUBREAPER = 36


def children_of(pid):
    found = []
    try:
        for path in Path(f"/proc/{pid}/task").glob("*/children"):
            found += map(int, path.read_text().split())
    except OSError:  # it has just ended
        pass
    return found


def kilobytes(pid, file, field):
    try:
        return int(Path(f"/proc/{pid}/{file}").read_text().split(f"\n{field}:")[1].split()[0])
    except (OSError, IndexError):
        return 0


def is_helper(pid):
    try:
        return Path(f"/proc/{pid}/comm").read_text().startswith("python")
    except OSError:
        return False


def cpu_seconds(pid):
    """Its own, without its children's."""
    try:
        fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    except OSError:
        return 0
    return (int(fields[11]) + int(fields[12])) / os.sysconf("SC_CLK_TCK")


class Controller:
    """Samples modball and its Python helpers, but not the local stubs that stand for hosts."""

    def __init__(self):
        self.peak_kb, self.cpu = 0, {}

    def sample(self, pid):
        began = time.thread_time()
        helpers = list(filter(is_helper, children_of(pid)))
        for helper in helpers:
            helpers += children_of(helper)
        shares = sum(kilobytes(helper, "smaps_rollup", "Pss") for helper in helpers)
        self.peak_kb = max(self.peak_kb, kilobytes(pid, "status", "VmHWM") + shares)
        for each in [pid, *helpers]:
            self.cpu[each] = max(self.cpu.get(each, 0), cpu_seconds(each))
        time.sleep(0.002 + 20 * (time.thread_time() - began))  # it may have thousands of children


class Meter:
    """Daemons, such as ssh's control masters, become our children, so their cost is counted and
    they can be ended: each run then starts from cold connections."""

    def __init__(self):
        ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0)

    @staticmethod
    def _ours(session):
        """Our children that the command started, which carry its mark in their environment or, in
        the case of ssh, have overwritten it with a title."""
        for pid in children_of(os.getpid()):
            try:
                if session.encode() in Path(f"/proc/{pid}/environ").read_bytes() or \
                        Path(f"/proc/{pid}/comm").read_text() == "ssh\n":
                    yield pid
            except OSError:
                pass

    def _memory(self, session):
        """Shared pages count once, but never less than the largest process's own peak."""
        tree = list(self._ours(session))
        for pid in tree:
            tree += children_of(pid)
        return max([sum(kilobytes(pid, "smaps_rollup", "Pss") for pid in tree),
                    *(kilobytes(pid, "status", "VmHWM") for pid in tree)])

    def run(self, command, env, cwd, sample_memory=False, watcher=None):
        """Sampling memory takes time from the command, so a run gives that or its times."""
        session = f"bench-{time.monotonic_ns()}"
        with tempfile.TemporaryFile("w+") as output:
            start, peak = time.perf_counter(), 0
            process = subprocess.Popen(command, env={**env, "BENCH_RUN": session}, cwd=cwd,
                                       stdin=subprocess.DEVNULL, stdout=output, stderr=output)
            while watcher and not os.waitid(os.P_PID, process.pid,
                                            os.WEXITED | os.WNOHANG | os.WNOWAIT):
                watcher.sample(process.pid)
            while not (ended := os.wait4(process.pid, os.WNOHANG if sample_memory else 0))[0]:
                peak = max(peak, self._memory(session))
                time.sleep(0.002)
            wall = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(ended[1])
            usages = [ended[2]]
            for pid in self._ours(session):
                os.kill(pid, 15)
                usages.append(os.wait4(pid, 0)[2])
            output.seek(0)
            text = output.read()
        if process.returncode != 0:
            raise SystemExit(f"{command} exited with {process.returncode}:\n{text[-3000:]}")
        return Cost(wall, sum(use.ru_utime + use.ru_stime for use in usages), peak / 1024, text)
