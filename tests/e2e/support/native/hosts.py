"""Throwaway hosts, for the modules that change a system. Nothing in one outlasts it."""

import contextlib
import os
import subprocess
from pathlib import Path

import pytest

from support import tools
from support.native.modules import BASE_ENV, Native, Real, differences

HERE = Path(__file__).parent
CHECK = {"_ansible_check_mode": True, "_ansible_diff": True}
FOR_REAL, AGAIN = {"_ansible_diff": True}, {}
# `make check-modules` asks the real modules about all three. Otherwise they only make the change.
THOROUGH = os.environ.get("MODBALL_TEST_ANSIBLE_STRIDE") == "1"


class Host:
    def __init__(self, folder):
        tools.need_root()
        folder.mkdir()
        self.process = subprocess.Popen(
            [tools.need_program("unshare"), "-mniupf", "sh", HERE / "private_root.sh", folder,
             tools.SOURCE, tools.BUILD, tools.ansible_root()],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=BASE_ENV)
        tools.need(self.process.stdout.readline() == "ready\n", "namespaces and overlayfs")
        self.prefix = [tools.need_program("nsenter"), "-t", str(self.process.pid), "-m", "-n", "-i",
                       "-u", f"--pid=/proc/{self.process.pid}/ns/pid_for_children"]

    def close(self):
        self.process.communicate(timeout=60)

    def sh(self, script):
        done = subprocess.run([*self.prefix, "sh", "-ec", script], text=True, timeout=120,
                              env={**BASE_ENV, "STAND_INS": str(HERE / "stand_ins")},
                              stdin=subprocess.DEVNULL, capture_output=True)
        assert done.returncode == 0, (script, done.stderr)
        return done.stdout


class Twins(contextlib.ExitStack):
    """Two like hosts, one for the real modules and one for the native. On leaving, it fails with
    all the ways in which they differed."""

    def __init__(self, folder, stub):
        super().__init__()
        self.faults = []
        self.callback(self.judge)
        self.theirs = self.enter_context(contextlib.closing(Host(folder / "theirs")))
        self.ours = self.enter_context(contextlib.closing(Host(folder / "ours")))
        self.real = self.enter_context(Real("/", self.theirs.prefix))
        self.native = Native(stub, "/")
        self.watched = "true"  # a command that shows what the modules under test may change
        self.ignored = set()  # members of results
        self.ignored_in_check_mode = set()

    def judge(self):
        if self.faults:
            pytest.fail("\n".join(self.faults), pytrace=False)

    def sh(self, script):
        self.theirs.sh(script)
        return self.ours.sh(script)

    def run_native(self, module, **args):
        return self.native.run(module, args, prefix=self.ours.prefix)

    def outcome(self, host, result):
        for key in ("invocation", "exception", "deprecations", *self.ignored):
            result.pop(key, None)
        result["failed"] = bool(result.get("failed"))
        result["warnings"] = len(result.get("warnings", []))
        seen = host.sh(f"set +e; exec 2>&1; {self.watched}; true")
        return {"result": result, "host": seen.splitlines()}

    def once(self, module, says=None, ignore=(), **args):
        """Runs a task on both, and returns the native result. With `says`, both must fail, and the
        native message must hold it."""
        args["_ansible_version"] = self.real.version
        theirs = self.outcome(self.theirs, self.real.run(module, args))
        ours = self.outcome(self.ours, self.run_native(module, **args))
        result = dict(ours["result"])
        if args.get("_ansible_check_mode"):
            ignore = {*ignore, *self.ignored_in_check_mode}
        for outcome in (ours, theirs):
            if says and outcome["result"].get("failed") and says in result.get("msg", ""):
                outcome["result"] = "fails"
            for key in ignore if outcome["result"] != "fails" else ():
                outcome["result"].pop(key, None)
        assert not says or result.get("failed"), (args, result)
        self.faults += [f"{module} {args}\n    {line}" for line in differences(ours, theirs)]
        return result

    def alone(self, module, ignore=(), **args):
        return self.run_native(module, **args, _ansible_version=self.real.version)

    def thrice(self, module, **args):
        """In check mode, for real, and again. Returns whether each was a change."""
        results = [(self.once if THOROUGH or mode is FOR_REAL else self.alone)(
            module, **args, **mode) for mode in (CHECK, FOR_REAL, AGAIN)]
        assert not any(result.get("failed") for result in results), (args, results)
        return [bool(result.get("changed")) for result in results]

    def converge(self, module, **args):
        if self.thrice(module, **args) != [True, True, False]:
            self.faults.append(f"{module} {args} does not change the host just once")
