"""Spares the Jinja helper most of what a template for each of many hosts would fetch."""
from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator
from typing import Any

from mb_channel import Channel

Path = tuple  # of names, keys and indexes

# A job that starts its reads of hostvars as the same job did last time will likely go on so.
MATCHING_READS = 8
REMEMBERED_JOBS = 32


def containers_in(value: Any) -> Iterator[int]:
    yield id(value)
    for part in value.values() if type(value) is dict else value:
        if type(part) in (list, dict):
            yield from containers_in(part)


def copy_of(value: Any) -> Any:
    if type(value) is dict:
        return {key: copy_of(part) for key, part in value.items()}
    return list(map(copy_of, value)) if type(value) is list else value


class CachingChannel(Channel):
    """Keeps large values between jobs (see large.c), and reads hostvars ahead."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self.kept: dict[int, tuple[Any, set[int]]] = {}  # by slot, with the ids of their parts
        self.lent: frozenset[int] = frozenset()  # slots that the jobs in hand have read
        self.trails: dict[Any, list[Path]] = {}
        self.last_trail: list[Path] = []

    @contextlib.contextmanager
    def job(self, name: Any) -> Iterator[None]:
        outer = self.trail, self.last_trail, self.ahead, self.lent
        self.trail, self.last_trail, self.ahead = [], self.trails.pop(name, []), {}
        try:
            yield
        finally:
            if len(self.trail) > MATCHING_READS:
                self.trails[name] = self.trail
            if len(self.trails) > REMEMBERED_JOBS:
                del self.trails[next(iter(self.trails))]
            self.trail, self.last_trail, self.ahead, self.lent = outer

    def read_ahead(self, paths: list[Path]) -> None:
        self.send(json.dumps(["get ahead", paths], separators=(",", ":")))
        self.ahead = dict(zip(paths, self.wait()))

    def get(self, path: Path) -> list[Any]:
        if path[0] == "hostvars":
            self.trail.append(path)
            if len(self.trail) == MATCHING_READS and self.trail == self.last_trail[:MATCHING_READS]:
                self.read_ahead(self.last_trail[MATCHING_READS:])
        spelled = len(self.spellings)
        taken, missing, value, *slots = self.ahead.pop(path, None) or super().get(path)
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
