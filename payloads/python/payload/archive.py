"""A payload, packed or exploded."""
import binascii
import os
import struct
import sys

from payload.base import MYPY, PY2, Failure, Ordered, read_file

if MYPY:
    from typing import Dict, Tuple, Union
    Payload = Union["Archive", "Folder"]

MAX_UNPACKED = 512 << 20


class Archive(object):
    """A payload file. `members` maps a name to its method, CRC, sizes, offset and mode."""

    def __init__(self, path):
        # type: (str) -> None
        self.path = path
        self.members = Ordered()  # type: Dict[str, Tuple[int, int, int, int, int, int]]
        self.data = read_file(path)
        try:
            self.read_directory()
        except (struct.error, ValueError):
            raise self.damaged("its directory cannot be read")
        if sum(member[3] for member in self.members.values()) > MAX_UNPACKED:
            raise Failure("%s unpacks to more than %d MiB" % (path, MAX_UNPACKED >> 20))

    def read_directory(self):
        # type: () -> None
        end = self.data.rindex(b"PK\5\6", -65557)
        count, at = struct.unpack_from("<H4xL", self.data, end + 10)
        unpack = struct.Struct("<4s6xH4x3L3H6xHL").unpack_from
        for _ in range(count):
            (magic, method, crc, packed, size, name_size, extra, comment, mode,
             offset) = unpack(self.data, at)
            if magic != b"PK\1\2":
                raise ValueError(magic)
            name = self.data[at + 46:at + 46 + name_size]
            self.members[name if PY2 else os.fsdecode(name)] = (  # type: ignore
                method, crc, packed, size, offset, mode)
            at += 46 + name_size + extra + comment

    def damaged(self, how):
        # type: (str) -> Failure
        return Failure("the payload %s is damaged: %s; pack or copy it again" % (self.path, how))

    def has(self, name):
        # type: (str) -> bool
        return name in self.members

    def packed(self, name):
        # type: (str) -> bytes
        """A member's bytes as they lie in the file."""
        if name not in self.members:
            raise self.damaged("it has no %s" % name)
        _, _, packed, _, offset, _ = self.members[name]
        if offset + 30 > len(self.data):
            raise self.damaged("%s lies beyond its end" % name)
        start = offset + 30 + sum(struct.unpack_from("<2H", self.data, offset + 26))
        return self.data[start:start + packed]

    def read(self, name):
        # type: (str) -> bytes
        data = self.packed(name)
        method, crc, _, size, _, _ = self.members[name]
        if method:
            try:
                import zlib
            except ImportError:
                raise Failure("%s has no zlib, which this payload needs" % sys.executable)
            try:
                data = zlib.decompressobj(-15).decompress(data, size + 1)
            except zlib.error:
                raise self.damaged("%s cannot be inflated" % name)
        if len(data) != size or binascii.crc32(data) & 0xffffffff != crc:
            raise self.damaged("%s fails its checksum" % name)
        return data


class Folder(object):
    """An exploded payload."""

    def __init__(self, path):
        # type: (str) -> None
        self.path = path

    def has(self, name):
        # type: (str) -> bool
        return os.path.isfile(os.path.join(self.path, name))

    def read(self, name):
        # type: (str) -> bytes
        return read_file(os.path.join(self.path, name))
