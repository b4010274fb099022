"""Ansible's objects for a play and a task, made from what executor/describe.c says of them."""
from __future__ import annotations

import functools
import os
from typing import Any

from ansible.playbook.block import Block
from ansible.playbook.handler import Handler
from ansible.playbook.handler_task_include import HandlerTaskInclude
from ansible.playbook.play import Play
from ansible.playbook.role import Role
from ansible.playbook.role_include import IncludeRole
from ansible.playbook.task import Task
from ansible.playbook.task_include import TaskInclude

# Those that Ansible keeps as a list, however they were written.
LIST_KEYWORDS = {"hosts", "tags", "when", "notify", "changed_when", "failed_when", "until",
                 "serial", "listen"}
SCALAR_KEYWORDS = {"register", "loop", "vars", "ignore_errors", "ignore_unreachable", "run_once",
                   "delegate_to", "delegate_facts", "become", "become_user", "become_method",
                   "remote_user", "connection", "retries", "delay", "strategy", "gather_facts",
                   "check_mode", "diff"}


class Described:
    """Answers from the description what Ansible would from the files that it had loaded."""

    _path = ""
    _search_path: list[str] = []

    def get_path(self) -> str:
        return self._path

    def get_search_path(self) -> list[str]:
        return list(self._search_path)

    def copy(self, *args: Any, **kwargs: Any) -> Any:
        twin = super().copy(*args, **kwargs)  # type: ignore[misc]
        twin._path, twin._search_path = self._path, self._search_path
        return twin

    def describe(self, description: dict[str, Any]) -> None:
        self.name = description["name"]
        self._path = description["path"] and os.path.abspath(description["path"])
        for keyword, value in description["keywords"].items():
            if keyword in LIST_KEYWORDS:
                setattr(self, keyword, value if isinstance(value, list) else [value])
            elif keyword in SCALAR_KEYWORDS:
                setattr(self, keyword, value)


class DescribedPlay(Described, Play):
    pass


@functools.lru_cache(maxsize=None)
def described(kind: type) -> type:
    return type(f"Described{kind.__name__}", (Described, kind), {})


def kind_of(description: dict[str, Any]) -> Any:
    action = description["resolved_action"].rpartition("ansible.builtin.")[2]
    if action == "include_role":
        return IncludeRole
    if action == "include_tasks":
        return HandlerTaskInclude if description["is_handler"] else TaskInclude
    return Handler if description["is_handler"] else Task


def make_role(description: dict[str, Any], play: Play) -> Role:
    role = Role(play=play)
    collection, _, name = description["name"].rpartition(".")
    in_collection = description["in_collection"]
    role._role_name = name if in_collection else description["name"]
    role._role_collection = collection if in_collection else None
    role._role_path = description["path"]
    return role


def make_task(description: dict[str, Any], play: Play) -> Task:
    task: Any = described(kind_of(description))(block=Block(play=play))
    task.describe(description)
    task.action = description["action"]
    task.args = description["args"] or {}
    task.loop_with = description["loop_with"]
    if task.loop_with:
        task.loop = f"with_{task.loop_with}"  # callbacks ask only whether it is set
    if isinstance(task, IncludeRole):
        task._role_name = task.args.get("name", task.args.get("role"))
    task._search_path = description["search_path"]
    task._role = description["role"] and make_role(description["role"], play)
    # It became a property in 2.19.
    is_property = isinstance(getattr(Task, "resolved_action", None), property)
    setattr(task, "_resolved_action" if is_property else "resolved_action",
            description["resolved_action"])
    return task
