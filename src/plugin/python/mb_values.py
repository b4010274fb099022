"""The values that exist only inside a template: undefined ones, failed ones and `omit`."""
from __future__ import annotations

import itertools
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, NoReturn

import jinja2

# As in base/limits.h.
MAX_VALUES = 4000000
MAX_RENDERED = 256 << 20


class Failure(Exception):
    """An error for the user. `code` is one of the names in marker.c."""

    def __init__(self, message: str, code: str = "input") -> None:
        super().__init__(message)
        self.code = code


def too_many() -> Failure:
    return Failure(f"a template gives more than the limit of {MAX_VALUES} values", "limit")


def too_long() -> Failure:
    return Failure(f"a template gives more than the limit of {MAX_RENDERED >> 20} MiB", "limit")


class LongRange(Sequence):
    """A range to pick from or to test against, but too long to go through."""

    def __init__(self, numbers: range) -> None:
        self._numbers = numbers

    def __len__(self) -> int:
        return len(self._numbers)

    def __getitem__(self, index: Any) -> Any:
        part = self._numbers[index]
        return bounded_range(part.start, part.stop, part.step) if isinstance(part, range) else part

    def __contains__(self, value: object) -> bool:
        return isinstance(value, int) and value in self._numbers

    def __iter__(self) -> Iterator[int]:
        raise Failure(f"{self._numbers} is longer than the limit of {MAX_VALUES} values", "limit")


def bounded_range(*bounds: int) -> Sequence[int]:
    numbers = range(*bounds)
    return LongRange(numbers) if numbers[MAX_VALUES:] else numbers


class Undefined(jinja2.ChainableUndefined, jinja2.StrictUndefined):
    """Passes through attributes and filters to `default`, and fails when it is used."""

    __slots__ = ()

    def __repr__(self) -> NoReturn:
        self._fail_with_undefined_error()

    __index__ = __repr__


class Broken(Undefined):
    """A variable whose own template failed. No `default` hides that."""

    __slots__ = ()


class AsWritten(Undefined):
    """Stands for its own template, as a part of a list or a mapping that is only passed on."""

    __slots__ = ("_source",)
    _source: str

    def __getattr__(self, name: Any) -> Any:
        return getattr(sourceless(self), name)

    def __getitem__(self, key: Any) -> Any:  # type: ignore[override]
        return sourceless(self)


def sourceless(value: Undefined) -> Undefined:
    return Undefined(hint=value._undefined_hint) if isinstance(value, AsWritten) else value


class Omit:
    """Drops the member or element that it is the value of."""

    def __str__(self) -> str:
        return ""

    def __deepcopy__(self, memo: object) -> Omit:
        return self


OMIT = Omit()


def failed_value(code: str, message: str, source: str | None = None) -> Undefined:
    if source:
        value = AsWritten(hint=message)
        value._source = source
        return value
    if code == "undefined":
        return Undefined(hint=message)
    raiser: Any = lambda text: Failure(text, code)  # noqa: E731
    return Broken(hint=message, exc=raiser)


def describe(error: BaseException) -> tuple[str, str]:
    """The code and the message for any exception."""
    if isinstance(error, Failure):
        return error.code, str(error)
    if isinstance(error, jinja2.UndefinedError):
        return "undefined", str(error)
    if isinstance(error, RecursionError):
        return "limit", "the template recurses without end"
    if isinstance(error, MemoryError):
        return "limit", "the template needs more memory than there is"
    if isinstance(error, jinja2.TemplateSyntaxError):
        return "input", f"syntax error in template: {error.message}"
    return "input", str(error) or type(error).__name__


def used(value: Any) -> Any:
    """Returns `value`, unless it is undefined."""
    if isinstance(value, Undefined):
        value._fail_with_undefined_error()
    return value


def is_sequence(value: Any) -> bool:
    return isinstance(value, Iterable) and not isinstance(value, (str, bytes, Mapping))


def listed(items: Iterable[Any]) -> list[Any]:
    """Like list(), for what may be endless."""
    result = list(itertools.islice(items, MAX_VALUES + 1))
    if len(result) > MAX_VALUES:
        raise too_many()
    return result


def finalized(value: Any) -> Any:
    """A copy made of dicts and lists, without what is omitted. Fails if a part is undefined."""
    if isinstance(used(value), Mapping):
        return {key: finalized_part(part) for key, part in value.items() if part is not OMIT}
    if is_sequence(value):
        return [finalized_part(part) for part in value if part is not OMIT]
    return value


def finalized_part(value: Any) -> Any:
    return value._source if isinstance(value, AsWritten) else finalized(value)


def to_text(value: Any) -> str:
    if isinstance(value, str):
        return value
    if value is None:
        return ""
    if isinstance(value, bytes):
        return value.decode("utf-8", "surrogateescape")
    return str(finalized(value) if isinstance(value, dict) or is_container(value) else value)


def is_container(value: Any) -> bool:
    return is_sequence(value) and not isinstance(value, jinja2.Undefined)
