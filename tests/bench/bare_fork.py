"""Prints the seconds that ping takes in a bare fork of a warm Python: the least a task can cost."""
import gc
import importlib.util
import os
import sys
import time

from ansible.module_utils import basic

NAME = "ansible.modules.ping"


def run_in_fork(code):
    reader, writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        try:
            os.dup2(writer, 1)
            basic._ANSIBLE_ARGS, basic._ANSIBLE_PROFILE = b'{"ANSIBLE_MODULE_ARGS": {}}', "legacy"
            exec(code, {"__name__": "__main__"})
        finally:
            sys.stdout.flush()
            os._exit(0)
    os.close(writer)
    with open(reader, "rb") as output:
        assert b'"pong"' in output.read()
    os.waitpid(pid, 0)


def main(count):
    code = importlib.util.find_spec(NAME).loader.get_code(NAME)
    gc.freeze()
    start = time.perf_counter()
    for _ in range(count):
        run_in_fork(code)
    print((time.perf_counter() - start) / count)


if __name__ == "__main__":
    main(int(sys.argv[1]))
