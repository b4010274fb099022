"""Runs Ansible's own modules, each in a fork of one warm interpreter.

Usage: python3 -I oracle.py ANSIBLE_ROOT. The first line out is Ansible's version. Then each line
in, {"module", "args", "cwd", "env"}, gives one line out: the module's stdout as a JSON string.
"""

import atexit
import functools
import importlib
import json
import os
import signal
import sys
import traceback


@functools.lru_cache(maxsize=None)
def load(name):
    """The module's code, with all that it imports already in memory."""
    collection, _, name = name.rpartition(".")
    package = f"ansible_collections.{collection}.plugins" if collection else "ansible"
    module = importlib.import_module(f"{package}.modules.{name}")
    return module.__loader__.get_code(module.__name__), module.__package__


def become_module(request, code, package, stdout):
    from ansible.module_utils import basic

    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(stdout, 1)
    signal.alarm(60)
    os.chdir(request["cwd"])
    os.environ.clear()
    os.environ.update(request["env"])
    basic._ANSIBLE_ARGS = json.dumps({"ANSIBLE_MODULE_ARGS": request["args"]}).encode()
    basic._ANSIBLE_PROFILE = "legacy"
    basic.AnsibleModule.log = lambda *args, **kwargs: None
    try:
        exec(code, {"__name__": "__main__", "__package__": package})
    except SystemExit:
        pass
    except Exception:
        # Older modules report their failures from a hook.
        if sys.excepthook is not sys.__excepthook__:
            sys.excepthook(*sys.exc_info())
        print(json.dumps({"failed": True, "crash": traceback.format_exc()}))
    finally:
        atexit._run_exitfuncs()
        sys.stdout.flush()
        os._exit(0)


def run(request):
    code, package = load(request["module"])
    reader, writer = os.pipe()
    pid = os.fork()
    if pid == 0:
        become_module(request, code, package, writer)
    os.close(writer)
    with open(reader) as stream:
        output = stream.read()
    os.waitpid(pid, 0)
    return output


def main():
    sys.path.insert(0, sys.argv[1])
    from ansible.release import __version__

    print(__version__, flush=True)
    for line in sys.stdin:
        print(json.dumps(run(json.loads(line))), flush=True)


if __name__ == "__main__":
    main()
