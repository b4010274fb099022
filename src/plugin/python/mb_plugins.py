"""Filters and tests: Jinja's, the installed Ansible's, collections' and the playbook's own.

Importing Ansible is slow, so it happens only when a template names something that Jinja lacks.
"""
from __future__ import annotations

import contextlib
import functools
import glob
import importlib
import os
import sys
from collections.abc import ItemsView, Iterator, KeysView, ValuesView
from typing import Any, Callable

import jinja2

from mb_ansible import Ansible
from mb_caching_channel import CachingChannel
from mb_rules import TEXT_FILTERS, Rules
from mb_values import Broken, Failure, Undefined, describe, finalized, listed, sourceless, used
from mb_variables import DICT_ATTRIBUTES, Reference, is_lazy

Plugin = Callable[..., Any]

BUILTIN_PREFIXES = ("ansible.builtin.", "ansible.legacy.")
TYPE_DEBUG = "filter", "type_debug"
ANSIBLE_REPLACES = {"random", "unique"}  # filters that both have
BECOME_LISTS = (Iterator, ItemsView, KeysView, ValuesView)
HARMLESS_MODULES = ("jinja2", "builtins", "_operator", "posixpath", "ansible.plugins.")
SERIALISERS = {"to_json", "to_nice_json", "to_yaml", "to_nice_yaml", "tojson"}


def is_defined(value: Any) -> bool:
    if isinstance(value, Broken):
        used(value)
    return not isinstance(value, jinja2.Undefined)


def default(value: Any, default_value: Any = "", boolean: bool = False) -> Any:
    return value if is_defined(value) and (not boolean or value) else default_value


def mandatory(value: Any, msg: str | None = None) -> Any:
    if not is_defined(value):
        name = value._undefined_message.partition(" is undefined")[0]
        raise Failure(msg or f"Mandatory variable {name}  not defined.")  # in Ansible's words
    return value


def ternary(value: Any, true_val: Any, false_val: Any, none_val: Any = None) -> Any:
    if isinstance(value, Undefined):
        return sourceless(value)
    if value is None and none_val is not None:
        return none_val
    return true_val if value else false_val


@jinja2.pass_environment
def extract(environment: Any, item: Any, container: Any, morekeys: Any = None) -> Any:
    more = [] if morekeys is None else morekeys if isinstance(morekeys, list) else [morekeys]
    if more and is_lazy(container) and type(item) is str and item not in DICT_ATTRIBUTES:
        return environment.follow(Reference(container._place, item, None), (False,) * len(more),
                                  *more)
    return functools.reduce(environment.getitem, [item, *more], container)


def type_debug(value: Any) -> str:
    return "dict" if is_lazy(used(value)) else type(value).__name__


# These look at undefined or lazy values, and Ansible's own know only Ansible's kinds of those.
OURS: dict[str, dict[str, Plugin]] = {
    "filter": {"default": default, "d": default, "mandatory": mandatory, "ternary": ternary,
               "extract": extract, "type_debug": type_debug},
    "test": {"defined": is_defined, "undefined": lambda value: not is_defined(value)},
}


def adapt(kind: str, name: str, plugin: Plugin, rules: Rules, channel: CachingChannel) -> Plugin:
    """Makes a plugin pass an undefined argument on as its result, and give lists for iterators."""
    passed = 1 if hasattr(plugin, "jinja_pass_arg") else 0
    # These hand their arguments on, to a filter that may be `default`.
    relays = name in ("map", "select", "reject", "selectattr", "rejectattr")
    home = str(getattr(plugin, "__module__", ""))
    is_jinjas = home.startswith("jinja2")
    may_change_arguments = not home.startswith(HARMLESS_MODULES)

    @functools.wraps(plugin)
    def call(*args: Any, **kwargs: Any) -> Any:
        for value in args[:passed + 1] if relays else (*args, *kwargs.values()):
            if isinstance(value, Undefined):
                return sourceless(value)
        if may_change_arguments:
            channel.forget()
        try:
            if name in SERIALISERS:
                args = (*args[:passed], *map(finalized, args[passed:]))
            elif not is_jinjas:
                args = tuple(value.copy() if is_lazy(value) else value for value in args)
            result = plugin(*args, **kwargs)
            if name in TEXT_FILTERS:
                return rules.keep_as_text(result)
            return listed(result) if isinstance(result, BECOME_LISTS) else result
        except jinja2.UndefinedError as error:
            return Undefined(hint=str(error))
        except (Failure, MemoryError, RecursionError):
            raise
        except Exception as error:
            if rules.older_values and type(error).__name__.startswith("Ansible"):
                raise Failure(describe(error)[1]) from None  # playbooks compare the whole of it
            raise Failure(f"the {kind} '{name}' failed: {describe(error)[1]}") from None

    return call


def python_files(folder: str) -> list[str]:
    return sorted(glob.glob(os.path.join(glob.escape(folder), "[!_]*.py")))


class Plugins(dict):
    """An environment's table of filters or of tests, filled as names are used."""

    def __init__(self, kind: str, jinjas: dict[str, Any], ansible: Ansible,
                 channel: CachingChannel, rules: Rules) -> None:
        super().__init__()
        self.kind = kind
        self.jinjas = jinjas
        self.ansible = ansible
        self.channel = channel
        self.rules = rules
        self.unread: list[str] = []
        self.seen: set[str] = set()
        self.local: dict[str, Plugin] = {}

    def add_folder(self, folder: str) -> None:
        for path in python_files(os.path.join(folder, f"{self.kind}_plugins")):
            if path not in self.seen:
                self.seen.add(path)
                self.unread.append(path)
                self.clear()

    def offered_by(self, module: Any) -> dict[str, Plugin]:
        maker = getattr(module, f"{self.kind.title()}Module", None)
        return getattr(maker(), f"{self.kind}s")() if maker else {}

    def read_local(self, path: str) -> None:
        """Runs the file from its source, which leaves no __pycache__ beside it."""
        module = sys.modules[path] = type(sys)(path)
        module.__file__ = path
        try:
            with open(path, "rb") as file:
                source = file.read()
            if b"ansible" in source:
                self.ansible.load()
            exec(compile(source, path, "exec"), vars(module))
            self.local.update(self.offered_by(module))
        except Exception as error:
            raise Failure(f"cannot load {path}: {error}") from None

    def ansible_modules(self) -> Iterator[Any]:
        """Ansible's own of this kind, the likeliest first."""
        self.ansible.load()
        package = importlib.import_module(f"ansible.plugins.{self.kind}")
        stems = {os.path.basename(path)[:-3] for path in python_files(package.__path__[0])}
        for stem in sorted(stems, key=lambda stem: (stem != "core", stem == "encryption", stem)):
            yield importlib.import_module(f"{package.__name__}.{stem}")

    def unknown(self, name: str, reason: str) -> Failure:
        if self.rules.older_values:
            return Failure(f'TemplateSyntaxError: Could not load "{name}": {reason}')
        return Failure(f"there is no {self.kind} named '{name}'")

    def routed(self, name: str) -> Plugin | None:
        """What Ansible's own loader finds: a collection's plugin, or one that moved to one."""
        try:
            found = getattr(self.ansible.loaders(), f"{self.kind}_loader").get(name)
        except KeyError as error:
            raise self.unknown(name, str(error)) from None
        return found.j2_function if found else None

    def find_builtin(self, name: str) -> Plugin | None:
        if name in self.jinjas and name not in ANSIBLE_REPLACES:
            return self.jinjas[name]
        try:
            for module in self.ansible_modules():
                if name in self.offered_by(module):
                    return self.offered_by(module)[name]
        except ImportError:
            if name not in self.jinjas:
                raise
        return self.jinjas.get(name)

    def older_type_debug(self, value: Any) -> str:
        if not isinstance(value, str):
            return type_debug(value)
        is_kept = value in self.rules.kept_texts
        return self.channel.ask("text class", value) or ("NativeJinjaText" if is_kept else "str")

    def find(self, name: str, in_collections: bool = True) -> Plugin:
        while self.unread:
            self.read_local(self.unread[0])
            del self.unread[0]
        short = name.split(".", 2)[2] if name.startswith(BUILTIN_PREFIXES) else name
        plugin = None if name.startswith("ansible.builtin.") else self.local.get(short)
        if not plugin and self.rules.older_values and (self.kind, short) == TYPE_DEBUG:
            return self.older_type_debug
        if not plugin and short in OURS[self.kind]:
            return OURS[self.kind][short]
        if not plugin and (self.kind, short) == ("test", "vault_encrypted"):
            return lambda value: isinstance(used(value), str) and self.channel.ask("vaulted", value)
        try:
            if not plugin and "." not in short:
                plugin = self.find_builtin(short)
            if not plugin and in_collections:
                plugin = self.routed(name)
            elif not plugin:
                self.ansible.import_loaders()
        except ImportError as error:
            raise Failure(f"the {self.kind} '{name}' is not one of Jinja's, and Ansible's could "
                          f"not be loaded ({error}); install Ansible, or give --ansible-root")
        if not plugin:
            raise self.unknown(name, repr(name))
        return adapt(self.kind, short, plugin, self.rules, self.channel)

    def preload(self, name: str) -> bool:
        """Not a collection's plugin: an earlier task may yet install it, or a library that it
        looks for only when it is imported."""
        if not super().__contains__(name):
            with contextlib.suppress(Exception), self.channel.loading():
                self[name] = self.find(name, in_collections=False)
        return super().__contains__(name)

    def __missing__(self, name: str) -> Plugin:
        try:
            with self.channel.loading():
                self[name] = self.find(name)
        except Exception as error:
            problem = describe(error)[1]

            def refuse(*args: Any, **kwargs: Any) -> None:
                raise Failure(problem)

            return refuse  # only if the template gets that far
        return self[name]

    def get(self, name: str, default: Any = None) -> Plugin:
        return self[name]

    def __contains__(self, name: Any) -> bool:
        return self[name] is dict.get(self, name)
