"""Runs inventory and vars plugins on a copy of modball's inventory. See inventory/worker.h.

Variables cross as inventory/tagged.h says, since they are the user's own and still to be evaluated.
"""
from __future__ import annotations

import contextlib
import json
from collections.abc import Iterator, Mapping, Set
from typing import Any

import ansible.plugins.inventory
import ansible.template
from ansible import constants
from ansible.inventory.data import InventoryData
from ansible.inventory.host import Host
from ansible.inventory.manager import InventoryManager
from ansible.plugins.loader import inventory_loader, vars_loader
from ansible.vars.plugins import get_vars_from_path

import mb_worker
from mb_task_vars import trusted, unsafe_text

UNSAFE, VAULT = "__ansible_unsafe", "__ansible_vault"
OF_SOURCE = "inventory_file", "inventory_dir"

Description = dict[str, Any]


def is_evaluated(text: str) -> bool:
    if hasattr(ansible.template, "is_trusted_as_template"):
        return bool(ansible.template.is_trusted_as_template(text))
    return not hasattr(text, "__UNSAFE__")


def encode(value: Any) -> Any:
    vault = getattr(value, "_ciphertext", None)
    if vault is not None:
        return {VAULT: vault}
    if isinstance(value, bytes):
        value = unsafe_text(value.decode("utf-8", "surrogateescape"))
    if isinstance(value, str):
        could_be_template = "{" in value or value.startswith("#jinja2:")
        return {UNSAFE: value} if could_be_template and not is_evaluated(value) else value
    if isinstance(value, Mapping):
        return {key: encode(part) for key, part in value.items()}
    if isinstance(value, (list, tuple, Set)):
        return [encode(part) for part in value]
    return value


def describe(data: Any) -> tuple[dict[str, Description], dict[str, Description]]:
    """Its hosts and its groups, as job_copy takes them."""
    return ({name: encode(host.vars) for name, host in data.hosts.items()},
            {name: {"hosts": [host.name for host in group.hosts],
                    "children": [child.name for child in group.child_groups],
                    "vars": encode(group.vars), "priority": group.priority}
             for name, group in data.groups.items()})


def changed(after: Description, before: Description) -> Description:
    return {key: value for key, value in after.items() if key not in before or before[key] != value}


def added(after: list[str], before: list[str]) -> list[str]:
    if gone := set(before) - set(after):
        raise ValueError(f"the plugin removes {min(gone)}, which an earlier source named; "
                         "modball lets a plugin only add to those")
    known = set(before)
    return [name for name in after if name not in known]


def added_to_group(after: Description, before: Description) -> Description:
    variables = changed(after["vars"], before.get("vars", {}))
    if after["priority"] != before.get("priority", 1):
        variables["ansible_group_priority"] = after["priority"]
    return {"vars": variables,
            **{key: added(after[key], before.get(key, [])) for key in ("hosts", "children")}}


class Program(mb_worker.Program):
    def decode(self, value: Any) -> Any:
        if isinstance(value, list):
            return [self.decode(part) for part in value]
        if not isinstance(value, dict):
            return trusted(value) if isinstance(value, str) else value
        if UNSAFE in value:
            return unsafe_text(value[UNSAFE])
        if VAULT in value:
            return self.loader.load(f"!vault {json.dumps(value[VAULT])}")
        return {key: self.decode(part) for key, part in value.items()}

    @contextlib.contextmanager
    def held_warnings(self) -> Iterator[list[str]]:
        held: list[str] = []

        def hold(msg: Any = None, exception: Any = None, *unused: Any, **more: Any) -> None:
            text = f"{msg or ''} {exception}" if isinstance(exception, Exception) else str(msg)
            held.append(" ".join(text.split()).lstrip("* "))

        before = dict(vars(self.display))
        self.display.warning = self.display.error_as_warning = hold
        try:
            yield held
        finally:
            del self.display.error_as_warning
            vars(self.display).update(before)

    def job_configure(self, inventory_dirs: list[str], vars_dirs: list[str], enabled: list[str],
                      stage: str, extra_vars: Description) -> None:
        for loader, folders in (inventory_loader, inventory_dirs), (vars_loader, vars_dirs):
            loader.config = folders
        constants.VARIABLE_PLUGINS_ENABLED = enabled
        constants.RUN_VARS_PLUGINS = stage
        constants.INVENTORY_ANY_UNPARSED_IS_FAILED = False
        ansible.plugins.inventory.load_extra_vars = lambda loader: self.decode(extra_vars)

    def job_copy(self, hosts: dict[str, Description], groups: dict[str, Description],
                 sources: list[str]) -> None:
        self.copy = hosts, groups, sources
        self.data = self.make_data()

    def make_data(self) -> Any:
        hosts, groups, sources = self.copy
        data = InventoryData()
        data.processed_sources = list(sources)
        with self.held_warnings():  # of names that are the user's own choice
            for name, variables in hosts.items():
                data.add_host(name)
                data.hosts[name].vars = self.decode(variables)
            for name, description in groups.items():
                group = data.groups[data.add_group(name)]
                group.vars = self.decode(description["vars"])
                group.priority = description["priority"]
        for name, description in groups.items():
            for child in description["children"]:
                data.groups[name].add_child_group(data.groups[child])
        for name, description in groups.items():
            for host in description["hosts"]:
                data.groups[name].add_host(data.hosts[host])
        return data

    def job_parse(self, source: str, plugins: list[str], cache: bool) -> Description | str:
        """What the first of the plugins that takes the source adds; or why they failed."""
        constants.INVENTORY_ENABLED = plugins
        manager = InventoryManager(self.loader, parse=False)
        data = manager._inventory = self.data
        old_hosts, old_groups = describe(data)
        data.processed_sources.pop()  # it is this one
        parsed = False
        with self.held_warnings() as warnings:
            if any(map(inventory_loader.has_plugin, plugins)):
                parsed = manager.parse_source(source, cache=cache)
            else:
                warnings += [f"there is no inventory plugin {name}" for name in plugins]
        if not parsed:
            self.data = self.make_data()
            return "; ".join(text for text in warnings if not text.startswith("Unable to parse"))
        for text in warnings:
            self.display.warning(text)

        hosts, groups = describe(data)
        added([*hosts, *groups], [*old_hosts, *old_groups])
        return {"hosts": {name: changed(variables, old_hosts.get(name) or {
                    key: variables.get(key) for key in OF_SOURCE})
                    for name, variables in hosts.items()},
                "groups": {name: added_to_group(group, old_groups.get(name, {}))
                           for name, group in groups.items()}}

    def job_vars(self, stage: str, path: str, wanted: list[list[str]]) -> list[Description]:
        groups, hosts = wanted
        entities = ([self.data.groups[name] for name in groups],
                    [self.data.hosts.get(name) or Host(name) for name in hosts])
        return [{entity.name: encode(get_vars_from_path(self.loader, path, [entity], stage))
                 for entity in kind} for kind in entities]
