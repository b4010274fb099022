"""Runs a Python module in this process."""
import os
import sys

from payload.base import MYPY, Failure, import_module

if MYPY:
    from typing import Any, Dict
    from payload.importer import Importer

BASIC = "ansible.module_utils.basic"
ANSIBLE_LOADER = "ansible.module_utils._internal._ansiballz._loader"  # ansible-core 2.19 onwards
RESPAWN = "ansible.module_utils.common.respawn"


class WritesInBackground(object):
    """Stands for `os` in Ansible's respawn, which fills a pipe before it starts the reader."""

    def __getattr__(self, name):
        # type: (str) -> Any
        return getattr(os, name)

    def write(self, fd, data):
        # type: (int, bytes) -> int
        import fcntl
        import threading
        copy = os.dup(fd)
        fcntl.fcntl(copy, fcntl.F_SETFD, fcntl.FD_CLOEXEC)
        writer = threading.Thread(target=self.feed, args=(copy, data))
        writer.daemon = True
        writer.start()
        return len(data)

    def feed(self, fd, data):
        # type: (int, bytes) -> None
        with os.fdopen(fd, "wb") as pipe:
            pipe.write(data)


def check_python(manifest):
    # type: (Dict[str, Any]) -> None
    wanted = manifest.get("python_min") or "2.7"
    if sys.version_info[:2] < tuple(int(part) for part in wanted.split(".")):
        raise Failure("%s needs Python %s or later, and %s is %s; choose a newer interpreter or an "
                      "older Ansible" % (manifest["name"], wanted, sys.executable,
                                         sys.version.split()[0]))


def run_python(importer, fqn, args):
    # type: (Importer, str, bytes) -> None
    path = importer.payload.path
    for name in "ansible", fqn:
        if not importer.member(name):
            raise Failure("%s does not hold %s; pack it again" % (path, name))
    importer.main = fqn
    sys.path[0] = path
    if not os.path.isdir(path):  # only `importer` need look there, and other processes
        sys.path_importer_cache[path] = None  # type: ignore
    del sys.argv[1:]
    if importer not in sys.meta_path:  # type: ignore
        sys.meta_path.insert(0, importer)  # type: ignore
    if len(args) > 2048 and importer.member(RESPAWN):  # a pipe may hold as little as one page
        import_module(RESPAWN).os = WritesInBackground()
    if importer.member(ANSIBLE_LOADER):
        import_module(ANSIBLE_LOADER).run_module(json_params=args, profile="legacy", extensions={},
                                                 module_fqn=fqn, modlib_path=path)
        return
    if importer.member(BASIC):
        import_module(BASIC)._ANSIBLE_ARGS = args
    import_module(fqn.rpartition(".")[0])
    module = importer.blank_module(fqn, "__main__")
    module._module_fqn, module._modlib_path = fqn, path
    module._payload_main = sys.modules["__main__"]  # Python 2 wipes a module that is let go
    sys.modules["__main__"], sys.argv[0] = module, module.__file__
    exec(importer.get_code(fqn), module.__dict__)
    raise Failure("the module returned without calling exit_json() or fail_json()")


def print_trace(kind, error, trace):
    # type: (Any, Any, Any) -> None
    """Unlike Python's own report, this shows zipped source, and only the module's frames."""
    while trace and trace.tb_next and trace.tb_frame.f_globals is globals():
        trace = trace.tb_next
    import_module("traceback").print_exception(kind, error, trace)


def report_crash(crash):
    # type: (Any) -> None
    """What Python does with an exception that nobody caught. Modules report errors from a hook."""
    sys.last_type, sys.last_value, sys.last_traceback = crash
    hook = getattr(sys, "excepthook", sys.__excepthook__)
    try:
        (print_trace if hook is sys.__excepthook__ else hook)(*crash)
    except Exception:
        sys.stderr.write("Error in sys.excepthook:\n")
        print_trace(*sys.exc_info())
        sys.stderr.write("\nOriginal exception was:\n")
        print_trace(*crash)
