"""Two ways to run a module, with one interface: the stub's native one, and Ansible's real one."""

import json
import subprocess
from pathlib import Path

from support import tools

# Some messages list a set, whose order follows the seed.
BASE_ENV = {"PATH": tools.SYSTEM_PATH, "LC_ALL": "C.UTF-8", "PYTHONHASHSEED": "0"}


def confined(script, flags="-rm"):
    """An argv prefix that runs `script` in private namespaces, and then the command."""
    line = f'(PATH={tools.SYSTEM_PATH}; {script.strip()}) && exec "$@"'
    prefix = [tools.need_program("unshare"), flags, "/bin/sh", "-c", line, "-"]
    tools.need(subprocess.run([*prefix, "/bin/true"], timeout=60).returncode == 0,
               "user namespaces")
    return prefix


def differences(ours, theirs, where=""):
    """A line for each member that differs, at any depth. Whole results would bury it."""
    if isinstance(ours, list) and isinstance(theirs, list) and len(ours) == len(theirs):
        ours, theirs = dict(enumerate(ours)), dict(enumerate(theirs))
    if not (isinstance(ours, dict) and isinstance(theirs, dict)):
        return [] if ours == theirs else [f"{where}: {ours!r}, but really {theirs!r}"]
    return [line for key in {**ours, **theirs}
            for line in differences(ours.get(key, ...), theirs.get(key, ...), f"{where}/{key}")]


def assert_same(ours, theirs):
    found = differences(ours, theirs)
    assert not found, "\n".join(found)


class Native:
    def __init__(self, stub, cwd):
        self.stub, self.cwd = stub, cwd

    def start(self, module, args, env=None, prefix=(), **popen):
        process = subprocess.Popen(
            [*prefix, *self.stub, "--module", module], cwd=self.cwd, text=True,
            env={**BASE_ENV, **tools.PASSED_ON, **(env or {})},
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.PIPE, **popen)
        with process.stdin:
            json.dump({"ANSIBLE_MODULE_ARGS": args}, process.stdin)
        process.stdin = None
        return process

    @staticmethod
    def finish(process):
        try:
            stdout, stderr = process.communicate(timeout=120)
        finally:
            process.kill()
        assert stderr == "" and stdout.isascii() and stdout.count("\n") == 1, (stdout, stderr)
        result = json.loads(stdout)
        assert process.returncode == (1 if result.get("failed") else 0), result
        return result

    def run(self, module, args, env=None, **options):
        return self.finish(self.start(module, args, env, **options))


class Real:
    def __init__(self, cwd, prefix=()):
        self.cwd = cwd
        self.process = subprocess.Popen(
            [*prefix, tools.SYSTEM_PYTHON, "-I", "-B", Path(__file__).with_name("oracle.py"),
             tools.ansible_root()],
            stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True, env=BASE_ENV)
        self.version = self.process.stdout.readline().strip()

    def __enter__(self):
        return self

    def __exit__(self, *exception):
        self.process.communicate(timeout=60)

    def run(self, module, args, env=None):
        request = {"module": module, "args": args, "cwd": str(self.cwd),
                   "env": {**BASE_ENV, **(env or {})}}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        return json.loads(json.loads(self.process.stdout.readline()))
