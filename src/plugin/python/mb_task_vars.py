"""Values on their way to and from Ansible's plugins. Load Ansible before importing this."""
from __future__ import annotations

import copy
import datetime
from collections.abc import Iterator, Mapping, MutableMapping, Set
from typing import Any, Callable

from mb_values import OMIT, used
from mb_variables import is_lazy

try:  # From 2.19 on, text is not a template unless it is marked as one.
    from ansible.template import trust_as_template as trusted
    unsafe_text: Callable[[str], str] = str
except ImportError:
    from ansible.utils.unsafe_proxy import AnsibleUnsafeText
    trusted, unsafe_text = str, AnsibleUnsafeText


def unsafe(value: Any) -> Any:
    """A copy in which Ansible evaluates no text, since any of it may have come from a host."""
    if isinstance(value, str):
        return unsafe_text(value)
    if isinstance(value, dict):
        return {unsafe(key): unsafe(part) for key, part in value.items()}
    if isinstance(value, list):
        return [unsafe(part) for part in value]
    return Variables(value) if is_lazy(value) else value


def plain(value: Any) -> Any:
    """What a plugin gave, in the types that the controller takes."""
    if value is None or isinstance(used(value), (str, bytes, int, float, datetime.date)):
        return value
    if isinstance(value, Mapping):
        return {key: plain(part) for key, part in value.items() if part is not OMIT}
    if isinstance(value, (list, tuple, Set)):
        return [plain(part) for part in value if part is not OMIT]
    return str(value)


class Variables(MutableMapping):
    """The controller's variables, each fetched when it is read. Changes stay here."""

    __UNSAFE__ = True  # or a Templar that is given `hostvars` would read all of it

    def __init__(self, source: Mapping[str, Any],
                 is_written: Callable[[str], bool] = lambda name: False) -> None:
        """`is_written` tells a variable that is all the user's own text, which needs no mark."""
        self._source = source
        self._is_written = is_written
        self._known: dict[str, Any] = {}
        self._deleted: set[str] = set()

    def __getitem__(self, name: str) -> Any:
        if name in self._deleted:
            raise KeyError(name)
        if name not in self._known:
            value = self._source[name]
            self._known[name] = copy.deepcopy(value) if self._is_written(name) else unsafe(value)
        return self._known[name]

    def __setitem__(self, name: str, value: Any) -> None:
        self._deleted.discard(name)
        self._known[name] = value

    def __delitem__(self, name: str) -> None:
        if name not in self:
            raise KeyError(name)
        self._deleted.add(name)

    def __iter__(self) -> Iterator[str]:
        names = dict.fromkeys([*self._source, *self._known])
        return (name for name in names if name not in self._deleted)

    def __len__(self) -> int:
        return sum(1 for _ in self)

    def __or__(self, other: Mapping[str, Any]) -> Variables:
        both = self.copy()
        both.update(other)
        return both

    def __ror__(self, other: Mapping[str, Any]) -> dict[str, Any]:
        return {**other, **self}

    def copy(self, memo: object = None) -> Variables:
        twin = Variables(self._source, self._is_written)
        twin._known, twin._deleted = dict(self._known), set(self._deleted)
        return twin

    __copy__ = __deepcopy__ = copy


def admit_variables() -> None:
    """From 2.19 on, Ansible's templates take their variables only from types that they know."""
    try:
        from ansible._internal._templating import _jinja_bits, _lazy_containers
    except ImportError:
        return
    _lazy_containers._KNOWN_TYPES.add(Variables)
    flatten = _jinja_bits._flatten_and_lazify_vars
    _jinja_bits._flatten_and_lazify_vars = (
        lambda mapping: [mapping] if isinstance(mapping, Variables) else flatten(mapping))


admit_variables()
