"""The helper's end of the conversation that jinja.c describes."""
from __future__ import annotations

import contextlib
import datetime
import json
import os
from collections.abc import Iterator, Mapping
from typing import Any, Callable

import jinja2

from mb_values import (MAX_RENDERED, MAX_VALUES, OMIT, AsWritten, Failure, Undefined, describe,
                       failed_value, is_sequence, too_long, too_many, used)

LAZY = object()  # stands for a mapping that is read a member at a time


class Writer:
    """Writes one message as JSON, within the limits on a result."""

    def __init__(self, channel: Channel) -> None:
        self.channel = channel
        self.values = 0
        self.size = 0

    def write_text(self, text: str) -> str:
        self.size += len(text)
        if self.size > MAX_RENDERED:
            raise too_long()
        return json.encoder.encode_basestring_ascii(text)  # type: ignore[attr-defined]

    def write_key(self, key: Any) -> str:
        if used(key) is None or isinstance(key, (int, float)):
            return self.write_text(self.channel.key_mark + json.dumps(key))
        return self.write(key) if isinstance(key, bytes) else self.write_text(str(key))

    def write(self, value: Any) -> str:
        self.values += 1
        if self.values > MAX_VALUES:
            raise too_many()
        if isinstance(value, str):
            return self.write_text(value)
        if type(value) is int:
            return str(value)
        if type(value) is list or (is_sequence(value) and not isinstance(value, jinja2.Undefined)):
            return "[" + ",".join(map(self.write, value)) + "]"
        if isinstance(value, Mapping):
            members = (f"{self.write_key(key)}:{self.write(part)}" for key, part in value.items())
            return "{" + ",".join(members) + "}"
        return self.write_other(value)

    def write_other(self, value: Any) -> str:
        if id(value) in self.channel.spellings:
            return self.channel.spellings[id(value)][1]
        if value is None or isinstance(value, (int, float)):
            return json.dumps(value)
        if isinstance(value, AsWritten):
            return self.channel.write_marker(["undefined", value._undefined_hint, value._source])
        if isinstance(value, Undefined):
            try:
                used(value)
            except Exception as error:
                if describe(error)[0] == "limit":
                    raise
                return self.channel.write_marker(describe(error))
        if isinstance(value, jinja2.Undefined):  # from an inline `if` with no `else`
            return '""'
        if value is OMIT:
            return self.channel.write_marker("omit")
        if isinstance(value, bytes):
            return self.write_text(value.decode("utf-8", "surrogateescape"))
        if isinstance(value, (datetime.date, datetime.time)):
            return self.write_text(value.isoformat())
        raise Failure(f"a template cannot give a value of type '{type(value).__name__}'")


class Channel:
    def __init__(self, descriptor: int, marker_key: str, key_mark: str,
                 serve: Callable[..., Any]) -> None:
        self.marker_key = marker_key
        self.key_mark = key_mark
        self.serve = serve
        self.depth = 0
        # For the job in hand: text, integers and booleans that came early, and the count of reads.
        self.early: dict[tuple[Any, ...], Any] = {}
        self.reads = 0
        # Reals that Python would spell differently, by id, so that they go back as they came.
        self.spellings: dict[int, tuple[float, str]] = {}
        self.decoder = json.JSONDecoder(object_hook=self.read_mapping, parse_float=self.read_real)
        self.input = open(descriptor, "rb")
        self.output = open(descriptor, "wb", closefd=False)

    def read_real(self, digits: str) -> float:
        value = float(digits)
        if repr(value) != digits:
            self.spellings[id(value)] = value, digits
        return value

    def read_key(self, key: str) -> Any:
        try:
            value = json.loads(key[len(self.key_mark):]) if key.startswith(self.key_mark) else key
        except (ValueError, RecursionError):
            return key
        return key if isinstance(value, (list, dict, str)) else value

    def read_mapping(self, mapping: dict[str, Any]) -> Any:
        marker = mapping.get(self.marker_key)
        if marker is not None:
            return OMIT if marker == "omit" else LAZY if marker == "lazy" else failed_value(*marker)
        if all(map(str.isascii, mapping)):
            return mapping
        return {self.read_key(key): value for key, value in mapping.items()}

    def write_marker(self, content: object) -> str:
        return json.dumps({self.marker_key: content})

    def write(self, value: Any) -> str:
        return Writer(self).write(value)

    def send(self, line: str) -> None:
        self.output.write(line.encode("ascii") + b"\n")
        self.output.flush()

    def answer(self, job: str, arguments: list[Any]) -> None:
        self.depth += 1
        try:
            result = self.serve(job, arguments, self.write)
        except Exception as error:
            result = self.write_marker(describe(error))
        self.depth -= 1
        if not self.depth:
            self.spellings.clear()
        self.send(f'["return",{result}]')

    def wait(self) -> Any:
        """Serves the controller's jobs until it returns a value."""
        while True:
            line = self.input.readline()
            if not line:
                os._exit(0)
            job, *arguments = self.decoder.decode(line.decode("ascii"))
            if job == "return":
                return arguments[0]
            self.answer(job, arguments)

    def ask(self, *request: Any) -> Any:
        self.send(self.write(request))
        return used(self.wait())

    def get(self, path: tuple[Any, ...]) -> list[Any]:
        return self.ask("get", path)

    def will_change(self, container: Any) -> None:
        """Called before a list or mapping that may have come from get() is changed."""

    @contextlib.contextmanager
    def loading(self) -> Iterator[None]:
        """Tells the controller that another helper would be no quicker."""
        self.ask("loading", True)
        try:
            yield
        finally:
            self.ask("loading", False)
