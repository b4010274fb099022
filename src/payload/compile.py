"""Fills the bytecode cache, which is the working directory, for bytecode.c. Python 2.7 runs it too.

The argument is the magic wanted. Stdin is a file of sources: a line "KEY NAME_SIZE TEXT_SIZE", the
name and the text. Each KEY becomes a file: the CRC-32 of KEY and of the rest, then either the
deflated, marshalled runner or the bytecode frames of docs/protocol.md. Users' caches outlive a
release, so a change to this layout needs a new name for the cache directory.
"""
import binascii
import marshal
import os
import struct
import sys
import zlib

RUNNER = b"<modball>.py"
MAX_CACHE = 64 << 20
PIECE = 1 << 19


def own_magic():
    # type: () -> str
    try:
        magic = __import__("_frozen_importlib_external").MAGIC_NUMBER
    except ImportError:
        magic = __import__("imp").get_magic()
    return binascii.hexlify(magic).decode()


def compiled(name, text):
    # type: (bytes, bytes) -> bytes
    if name == b"__main__.py":  # the runner has these parts in itself
        return b""
    path = "<modball>" if name == RUNNER else "/payload/" + name.decode("ascii", "ignore")
    try:
        code = marshal.dumps(compile(text, path, "exec", dont_inherit=True))
    except Exception:
        return b""  # the host will report it, if the module does import this
    code = zlib.compress(code, 9)
    if name == RUNNER:
        return code
    bodies = [name + b"\0" + code[at:at + PIECE] for at in range(0, len(code), PIECE)]
    return b"".join(b"B" + struct.pack(">L", len(body)) + body for body in bodies)


def store(key, data):
    # type: (bytes, bytes) -> None
    draft = "draft-%d" % os.getpid()
    with open(draft, "wb") as out:
        out.write(struct.pack(">L", zlib.crc32(key + data) & 0xffffffff) + data)
    os.rename(draft, key.decode())


def prune():
    # type: () -> None
    total = 0
    for name in sorted(os.listdir("."), key=os.path.getatime, reverse=True):
        total += os.path.getsize(name)
        if total > MAX_CACHE:
            os.unlink(name)


def main():
    # type: () -> None
    if own_magic() != sys.argv[1]:
        sys.exit(1)
    os.umask(0o077)
    os.lseek(0, 0, os.SEEK_SET)
    entries = {}  # type: dict[bytes, bytes]
    with os.fdopen(0, "rb") as sources:
        for line in iter(sources.readline, b""):
            key, name_size, text_size = line.split()
            name, text = sources.read(int(name_size)), sources.read(int(text_size))
            entries[key] = entries.get(key, b"") + compiled(name, text)
    for key, data in entries.items():
        store(key, data)
    try:
        prune()
    except OSError:
        pass  # another run is at it too


if __name__ == "__main__":
    main()
