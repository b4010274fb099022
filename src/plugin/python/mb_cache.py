"""The worker that runs the cache plugin for facts: see executor/fact_cache.c."""
from __future__ import annotations

from typing import Any

import mb_worker
from mb_task_vars import unsafe
from mb_values import Failure


class Program(mb_worker.Program):
    def job_open(self, name: str, hosts: list[str]) -> list[str]:
        """Returns those of the hosts that it knows."""
        self.cache = self.ansible.loaders().cache_loader.get(name)
        if self.cache is None:
            raise Failure(f"there is no cache plugin named '{name}'")
        return list(filter(self.cache.contains, {*hosts, "localhost"}))

    def job_get(self, host: str) -> Any:
        try:
            return self.cache.get(host) if self.cache.contains(host) else {}
        except KeyError:  # it has expired since
            return {}

    def job_update(self, host: str, facts: dict[str, Any], marks: dict[str, bool]) -> None:
        marks = {name: True for name in filter(marks.get, marks)}
        self.cache.set(host, {**self.job_get(host), **unsafe(facts), **marks})

    def job_delete(self, host: str) -> None:
        try:
            self.cache.delete(host)
        except KeyError:
            pass
