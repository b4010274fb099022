"""Text, files and failure, alike on Python 2 and 3."""
import codecs
import json
import os
import re
import struct
import sys

MYPY = False
if MYPY:
    from typing import Any, Callable

PY2 = sys.version_info[0] == 2
if PY2:
    from collections import OrderedDict as Ordered
    codecs.register_error("modball.escape", lambda error: (
        unichr(0xdc00 + ord(error.object[error.start])), error.start + 1))  # type: ignore # noqa
else:
    Ordered = dict  # type: ignore

TEXT = type(u"")
STRAY_BYTE = u"(?<![\ud800-\udbff])([\udc80-\udcff])"


class Failure(BaseException):
    """The payload's own failure. It is no Exception, so that a module cannot swallow it."""


def report(message):
    # type: (Any) -> None
    sys.stdout.write(json.dumps({"failed": True, "msg": from_native(message)}) + "\n")
    sys.stdout.flush()


def reporting(action, *arguments):
    # type: (Callable[..., int], *Any) -> int
    """Calls `action`, and turns the payload's own failure into a result."""
    try:
        return action(*arguments)
    except (Failure, UnicodeError) as failure:
        report(failure.args[0] if isinstance(failure, Failure) else str(failure))
    except EnvironmentError as error:
        report("%s: %s" % (error.filename or sys.argv[0], error.strerror))
    return 1


def to_bytes(text):
    # type: (str) -> bytes
    """UTF-8, in which the code points DC80 to DCFF stand for single bytes."""
    if not PY2:
        return text.encode("utf-8", "surrogateescape")
    parts = re.split(STRAY_BYTE, text) if isinstance(text, TEXT) else None
    return text if parts is None else b"".join(  # type: ignore
        struct.pack("B", ord(part) & 0xff) if odd % 2 else part.encode("utf-8")
        for odd, part in enumerate(parts))


def to_native(text):
    # type: (str) -> str
    """The str that system calls turn into the bytes of `text`, whatever the locale."""
    return to_bytes(text) if PY2 else os.fsdecode(to_bytes(text))  # type: ignore


def from_native(native):
    # type: (Any) -> str
    if isinstance(native, bytes):
        return native.decode("utf-8", "modball.escape" if PY2 else "surrogateescape")
    return native if PY2 else from_native(os.fsencode(native))


def shell_word(word):
    # type: (str) -> str
    if word and not re.search("[^A-Za-z0-9_@%+=:,./-]", word):
        return word
    return "'" + word.replace("'", "'\"'\"'") + "'"


def import_module(name):
    # type: (str) -> Any
    __import__(name)
    return sys.modules[name]


def write_all(fd, data):
    # type: (int, bytes) -> None
    view = memoryview(data)
    while len(view):
        view = view[os.write(fd, view):]


def read_file(path):
    # type: (str) -> bytes
    with open(path, "rb", 0) as source:
        return source.read()


def create_file(path, data, mode):
    # type: (str, bytes, int) -> None
    fd = os.open(path, os.O_WRONLY | os.O_CREAT | os.O_EXCL, mode)
    try:
        write_all(fd, data)
    finally:
        os.close(fd)
