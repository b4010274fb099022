"""The controller's variables, fetched when a template uses them and only as deep as it looks."""
from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from mb_channel import LAZY, Channel
from mb_values import Undefined

UNFETCHED = object()
DICT_ATTRIBUTES = frozenset(dir(dict))


class Place:
    """A path among the variables, with what this job has fetched at and below it."""

    def __init__(self, channel: Channel, path: tuple[Any, ...] = ()) -> None:
        self._channel = channel
        self._path = path
        self._children: dict[Any, Place] = {}
        self._value: Any = UNFETCHED
        self._missing = False

    def _child(self, key: Any) -> Place:
        if key not in self._children:
            self._children[key] = Place(self._channel, self._path + (key,))
        return self._children[key]

    def _graft(self, container: Any) -> None:
        """Puts parts fetched earlier into `container`, since the template may have changed them."""
        for key, child in self._children.items():
            try:
                if child._value is UNFETCHED:
                    child._graft(container[key])
                elif isinstance(child._value, (dict, list)):
                    self._channel.will_change(container)
                    container[key] = child._value
            except (LookupError, TypeError):
                pass


def fetch(start: Place, keys: Sequence[Any]) -> tuple[Place, int]:
    """Goes along `keys` as far as the controller can. Returns the place, and the steps taken."""
    place = start
    for taken, key in enumerate(keys, 1):
        if key not in place._children:
            break
        place = place._children[key]
        if place._value is not UNFETCHED and (taken == len(keys) or not is_lazy(place._value)):
            return place, taken
    taken, missing, value = start._channel.get(start._path + tuple(keys))
    taken -= len(start._path)
    place = start
    for key in keys[:taken]:
        place = place._child(key)
    if place._value is UNFETCHED:
        place._value = LazyMapping(place) if value is LAZY else value
        place._missing = missing
        if isinstance(value, (dict, list)):
            place._graft(value)
    return place, taken


def is_lazy(value: Any) -> bool:
    return type(value) is LazyMapping


class LazyMapping(Mapping):
    """`hostvars`, one host's part of it, or `vars`."""

    def __init__(self, place: Place) -> None:
        self._place = place
        self._names: list[str] | None = None

    def _list(self) -> list[str]:
        if self._names is None:
            self._names = self._place._channel.ask("names", self._place._path)
        return self._names

    def __getitem__(self, key: Any) -> Any:
        if not isinstance(key, str):
            raise KeyError(key)
        channel, path = self._place._channel, (*self._place._path, key)
        if path in channel.early:
            channel.reads += 1
            return channel.early[path]
        place, _ = fetch(self._place, [key])
        if place._missing:
            raise KeyError(key)
        return place._value

    def __iter__(self) -> Iterator[str]:
        return iter(self._list())

    def __len__(self) -> int:
        return len(self._list())

    def __repr__(self) -> str:
        return repr(self.copy())

    def copy(self) -> dict[str, Any]:
        return dict(self)


class Reference:
    """What a free name stands for until the template reads it."""

    def __init__(self, root: Place, name: str, fallback: Any) -> None:
        self._root = root
        self._name = name
        self._fallback = fallback
        self._path = (*root._path, name)

    def _follow(self, keys: Sequence[Any]) -> tuple[Any, int]:
        """The value some way along `keys`, and how far that is."""
        path = [self._name]
        for key in keys:
            if type(key) not in (str, int) or key in DICT_ATTRIBUTES:
                break
            path.append(key)
        place, taken = fetch(self._root, path)
        if place._missing and taken == 1 and self._fallback is not None:
            return self._fallback, 0
        return place._value, len(keys) if isinstance(place._value, Undefined) else taken - 1
