"""A helper of modball. Its code arrives on stdin."""
import os
import sys

sys.path[:] = filter(None, sys.path)  # nothing is imported from the working directory
from importlib.machinery import ModuleSpec  # noqa: E402


class Embedded:
    """Imports the modules that came with the greeting."""

    def __init__(self, sources: dict) -> None:
        self.sources = sources

    def find_spec(self, name: str, *unused: object) -> object:
        return ModuleSpec(name, self) if name in self.sources else None  # type: ignore[arg-type]

    def create_module(self, spec: object) -> None:
        return None

    def exec_module(self, module: object) -> None:
        names = vars(module)
        exec(compile(self.sources[names["__name__"]], names["__name__"], "exec"), names)


def keep(child: int, channel: int, temp_dir: str) -> None:
    """Cleans up once the child ends or the controller goes. A thread could not: one long regular
    expression or power holds up all the others."""
    import select
    import signal
    ended, wakeup = os.pipe2(os.O_NONBLOCK)
    signal.set_wakeup_fd(wakeup)
    for number in signal.SIGCHLD, signal.SIGTERM, signal.SIGHUP:
        signal.signal(number, lambda *unused: None)
    poller = select.poll()
    poller.register(channel, select.POLLHUP)
    poller.register(ended, select.POLLIN)
    if not os.waitid(os.P_PID, child, os.WEXITED | os.WNOHANG | os.WNOWAIT):
        poller.poll()
    os.kill(child, signal.SIGKILL)
    try:
        os.killpg(child, signal.SIGKILL)
    except OSError:  # it had yet to make its group
        pass
    os.waitpid(child, 0)
    if os.path.exists(temp_dir):
        import shutil
        shutil.rmtree(temp_dir, ignore_errors=True)
    os._exit(0)


def boot() -> None:
    import json
    greeting = json.loads(sys.stdin.buffer.readline())
    channel = os.dup(0)
    os.dup2(1, 0)  # out of reach of what a plugin starts
    child = os.fork()
    if child:
        keep(child, channel, greeting["temp_dir"])
    os.setpgid(0, 0)
    sys.meta_path.insert(0, Embedded(greeting["modules"]))  # type: ignore[arg-type]
    try:
        program = __import__(greeting["main"])
    except Exception as error:
        os.write(channel, json.dumps(str(error)).encode() + b"\n")
    else:
        os.write(channel, b"null\n")
        program.main(greeting, channel)


boot()
