"""The end of a forked task. Python's own exit takes longer than most modules do, since it touches
every page that is shared with the runner, so it is skipped where it would do nothing."""
import gc
import os
import sys

from payload.base import MYPY

if MYPY:
    from typing import Any, Callable


def other_threads():
    # type: () -> int
    return getattr(sys.modules.get("_thread") or sys.modules.get("thread"), "_count", int)()


def is_spent(item):
    # type: (Any) -> bool
    """Whether an object that has a finaliser is known to have no more need of it."""
    if type(item).__module__ == "_io":
        return item.closed
    return getattr(item, "gi_frame", item) is None


def needs_finalising():
    # type: () -> bool
    """Looks at the objects that the task has made: the runner's are frozen, and so not listed. C
    code that it has loaded may have buffers and exit handlers of its own."""
    objects = gc.get_objects()
    c_code = (sys.modules["_frozen_importlib_external"].ExtensionFileLoader,
              getattr(sys.modules.get("ctypes"), "CDLL", ()))
    kinds = set(kind for kind in set(map(type, objects))
                if hasattr(kind, "__del__") or issubclass(kind, c_code))
    return bool(kinds) and not all(is_spent(item) for item in objects if type(item) in kinds)


def finish_cheaply():
    # type: () -> bool
    """Takes the first steps of Python's exit. True if nothing is left for the others to do."""
    if not hasattr(gc, "freeze") or other_threads():
        return False
    if "atexit" in sys.modules:
        sys.modules["atexit"]._run_exitfuncs()
    if sys.stdout is not sys.__stdout__ or sys.stderr is not sys.__stderr__:
        return False
    sys.stdout.flush()
    sys.stderr.flush()
    return not needs_finalising()


def end_task(code, announce):
    # type: (Any, Callable[[int], None]) -> None
    """Like sys.exit(code)."""
    try:
        if (code is None or type(code) is int and 0 <= code < 256) and finish_cheaply():
            try:
                announce(code or 0)
            finally:
                os._exit(code or 0)
    except Exception:
        pass  # Python's exit will meet the same, and report it
    sys.exit(code)
