"""Spares the Jinja helper most of what a template for each of many hosts would fetch."""
from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from mb_channel import Channel
from mb_values import used
from mb_variables import DICT_ATTRIBUTES

Path = tuple  # of names, keys and indexes

TRAIL_SLOTS = 32  # as in template/internal.h
SHORT_TRAIL = 8  # paths, which are as well asked for one by one

# To read a path ahead costs less than this share of asking for it.
LEAST_SHARE_READ = 1 / 16


def containers_in(value: Any) -> Iterator[int]:
    yield id(value)
    for part in value.values() if type(value) is dict else value:
        if type(part) in (list, dict):
            yield from containers_in(part)


def copy_of(value: Any) -> Any:
    if type(value) is dict:
        return {key: copy_of(part) for key, part in value.items()}
    return list(map(copy_of, value)) if type(value) is list else value


class Trail:
    """The paths in hostvars that a template has read, and the replies for them (see ahead.c)."""

    def __init__(self) -> None:
        self.paths: dict[Path, None] = {}
        self.sent: list[Path] = []  # the first of them, which the controller has in a slot
        self.slot = 0
        self.replies: dict[Path, list[Any]] = {}
        self.scalars: dict[Path, Any] = {}  # those that are used with no more ado
        self.nested: set[str] = set()  # the variables that some of those are parts of
        self.is_current = False

    def update(self, path: Path, reply: list[Any] | None) -> None:
        self.scalars.pop(path, None)
        self.replies.pop(path, None)
        if not reply:
            return
        self.replies[path] = reply
        if (reply[0] == len(path) and type(reply[2]) in (str, int, bool)
                and all(type(key) is str and key not in DICT_ATTRIBUTES for key in path)):
            self.scalars[path] = reply[2]
            if len(path) > 3:
                self.nested.add(path[2])

    def take(self, path: Path) -> list[Any] | None:
        """A list or a mapping is given once, since the template may change it."""
        reply = self.replies.get(path) if self.is_current else None
        return self.replies.pop(path) if reply and type(reply[2]) in (list, dict) else reply


class CachingChannel(Channel):
    """Keeps large values between jobs (see large.c), and reads hostvars ahead."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.kept: dict[int, tuple[Any, set[int]]] = {}  # by slot, with the ids of their parts
        self.lent: frozenset[int] = frozenset()  # slots that the jobs in hand have read
        self.trails: dict[Any, Trail] = {}  # by job, the least recent first
        self.slot_owners: dict[int, Trail] = {}
        self.slots_given = 0
        self.trail: Trail | None = None  # of the job in hand
        self.changeable: set[str] = set()  # variables of which it has a list or a mapping

    @contextlib.contextmanager
    def job(self, name: Any) -> Iterator[None]:
        outer = self.trail, self.early, self.reads, self.changeable, self.lent
        self.trail, self.early, self.reads = self.trails.pop(name, None), {}, 0
        self.changeable = set()
        try:
            yield
        finally:
            if self.trail and name is not None:
                self.remember(name, self.trail)
            self.trail, self.early, self.reads, self.changeable, self.lent = outer

    def remember(self, name: Any, trail: Trail) -> None:
        wasteful = trail.is_current and self.reads < len(trail.paths) * LEAST_SHARE_READ
        trail.is_current = False
        if len(trail.paths) > SHORT_TRAIL and not wasteful:
            self.trails[name] = trail
        if len(self.trails) > TRAIL_SLOTS:
            del self.trails[next(iter(self.trails))]

    def read_ahead(self, trail: Trail) -> None:
        if self.slot_owners.get(trail.slot) is not trail:
            self.slots_given += 1
            trail.slot, trail.sent = self.slots_given % TRAIL_SLOTS, []
        self.slot_owners.pop(trail.slot, None)  # until both sides are known to agree
        known, trail.sent = len(trail.sent), list(trail.paths)
        self.send(json.dumps(["get ahead", trail.slot, known, trail.sent[known:]]))
        for index, reply in used(self.wait()):
            trail.update(trail.sent[index], reply)
        self.slot_owners[trail.slot], trail.is_current = trail, True
        if self.changeable.isdisjoint(trail.nested):
            self.early = trail.scalars

    def get_of_host(self, path: Path) -> list[Any]:
        trail = self.trail = self.trail or Trail()
        if not trail.is_current and path in trail.paths and len(trail.paths) > SHORT_TRAIL:
            self.read_ahead(trail)
        trail.paths[path] = None
        self.reads += 1
        reply = trail.take(path) or super().get(path)
        if len(path) > 2 and (type(reply[2]) in (list, dict) or len(reply) > 3):
            self.changeable.add(path[2])
            if path[2] in trail.nested:
                self.early = {}
        return reply

    def get(self, path: Path) -> list[Any]:
        spelled = len(self.spellings)
        taken, missing, value, *slots = (
            self.get_of_host(path) if path[0] == "hostvars" else super().get(path))
        for slot in slots:
            if value is not None:
                self.kept[slot] = value, set(containers_in(value))
            elif slot in self.lent:  # under another name, which a change must not reach
                value = copy_of(self.kept[slot][0])
            else:
                value = self.kept[slot][0]
            self.lent |= {slot}
        if slots and len(self.spellings) > spelled:  # those last only for this job
            self.forget()
        return [taken, missing, value]

    def forget(self) -> None:
        if self.kept:
            self.kept.clear()
            self.ask("forget")

    def will_change(self, container: Any) -> None:
        if any(id(container) in parts for _, parts in self.kept.values()):
            self.forget()
