"""Lookups. Those written here, and in lookup.c, spare a run the import of Ansible, or need none to
be installed. Any other is Ansible's own plugin."""
from __future__ import annotations

import functools
import glob
import itertools
import math
import os
import re
from collections.abc import Iterator, Mapping
from typing import Any

import jinja2

from mb_ansible import Ansible
from mb_channel import Channel
from mb_plugins import BUILTIN_PREFIXES, is_defined
from mb_rules import Rules
from mb_values import MAX_RENDERED, MAX_VALUES, Failure, Undefined, describe, too_many, used

ENVIRONMENT = dict(os.environ)  # the controller's, before any plugin changes it
TEMPLATE_SYNTAX = {f"{tag}_{side}_string" for tag in ("block", "variable", "comment")
                   for side in ("start", "end")} | {"trim_blocks", "lstrip_blocks"}
IN_CONTROLLER = ("dict", "items", "list")
RETRIED = ("nested", "sequence", "subelements", "together", "varnames")  # they only compute
REQUIRED = object()


def as_list(value: Any) -> list[Any]:
    return list(value) if isinstance(value, (list, tuple)) else [value]


def flatten(terms: list[Any]) -> list[Any]:
    return [item for term in terms for item in as_list(term)]


def to_bool(value: Any) -> bool:
    return str(value).lower() in ("true", "yes", "on", "y", "t", "1")


def split_all(value: Any, separators: str) -> list[str]:
    return [piece for text in flatten(as_list(value)) if is_defined(text) and text
            for piece in re.split(f"[{separators}]", str(text)) if piece]


class LookupPlugins:
    """Finds the user's and Ansible's."""

    def __init__(self, ansible: Ansible, channel: Channel) -> None:
        self.ansible = ansible
        self.channel = channel
        self.own: list[str] = []
        self.found: set[str] = set()

    def twin_name(self, name: str) -> str:
        """The name of the built-in lookup that is meant, if any is. As in lookup.c."""
        short = name.split(".", 2)[2] if name.startswith(BUILTIN_PREFIXES) else name
        return "" if short in self.own and not name.startswith("ansible.builtin.") else short

    def load(self, name: str) -> Any:
        try:
            loader = self.ansible.loaders().lookup_loader
            import mb_lookup_plugins  # noqa: F401
        except ImportError as error:
            raise Failure(f"the lookup '{name}' needs Ansible, which could not be loaded "
                          f"({error}); install it, or give --ansible-root", "unsupported")
        try:
            return loader.get(name, class_only=True)
        except Exception as error:
            raise Failure(f"cannot load the lookup '{name}': {error}", "unsupported") from None

    def find(self, name: str) -> Any:
        """Gives a function that makes the plugin."""
        if name not in self.found:
            with self.channel.loading():
                if not self.load(name):
                    raise Failure(f"there is no lookup named '{name}'", "unsupported")
            self.found.add(name)
        return functools.partial(self.ansible.loaders().lookup_loader.get, name)


class Lookups:
    """Each lookup_NAME method takes the terms, then the lookup's options, and gives a list."""

    def __init__(self, plugins: LookupPlugins, rules: Rules, variables: Mapping[str, Any],
                 folder: str = "files") -> None:
        self.rules = rules
        self.plugins = plugins
        self.channel = plugins.channel
        self.variables = variables
        self.folder = folder  # where first_found looks

    def run_plugin(self, name: str, terms: list[Any], options: dict[str, Any]) -> list[Any]:
        plugin = self.plugins.find(name)
        from mb_lookup_plugins import run_lookup
        try:
            return run_lookup(plugin, self.channel, self.variables, terms, options)
        except Exception as error:
            code, problem = describe(error)
            if code != "input":
                raise
            raise Failure(problem if self.rules.older_values
                          else f"the lookup '{name}' failed: {problem}") from None

    def run(self, name: str, terms: list[Any], options: dict[str, Any]) -> list[Any]:
        if self.rules.lenient:
            self.channel.ask("looking up")
        short = self.plugins.twin_name(name)
        if short in IN_CONTROLLER:
            return self.channel.ask("lookup", name, terms)
        method = getattr(self, f"lookup_{short}", None)
        if not method:
            return self.run_plugin(name, terms, options)
        try:
            return method(terms if short == "first_found" else list(map(used, terms)), **options)
        except (TypeError, ValueError, OSError, re.error) as error:
            problem = re.sub(r"^\S*lookup_\w+\(\) ", "it ", str(error))
            raise Failure(f"the lookup '{name}' failed: {problem}") from None

    def run_strictly(self, name: str, terms: list[Any], options: dict[str, Any]) -> list[Any]:
        """Under an older Ansible's rules, its plugin words what went wrong in ours."""
        try:
            return self.run(name, terms, options)
        except Failure as error:
            if not (self.rules.older_values and error.code == "input"
                    and self.plugins.twin_name(name) in RETRIED):
                raise
        return self.run_plugin(name, terms, options)

    def query(self, name: str, /, *terms: Any, **options: Any) -> Any:
        options["wantlist"] = True
        return self.lookup(name, *terms, **options)

    def lookup(self, name: str, /, *terms: Any, wantlist: bool = False, errors: str = "strict",
               allow_unsafe: bool = False, **options: Any) -> Any:
        try:
            run = self.run_strictly if errors == "strict" else self.run
            results = run(used(name), list(terms), options)
        except jinja2.UndefinedError as error:
            return Undefined(hint=str(error))
        except Failure as error:
            if errors not in ("warn", "ignore") or describe(error)[0] != "input":
                raise
            if errors == "warn":
                self.channel.ask("warn", str(error))
            return [] if wantlist else None
        if wantlist or not results:
            return results
        if len(results) == 1:
            return results[0]
        return ",".join(results) if all(isinstance(item, str) for item in results) else results

    def candidates(self, folder: str, name: str) -> Iterator[str]:
        name = os.path.expanduser(name)
        for base in self.variables["ansible_search_path"] or [os.curdir]:
            if name.split(os.sep)[0] != folder:
                yield os.path.abspath(os.path.join(base, folder, name))
            yield os.path.abspath(os.path.join(base, name))

    def find(self, folder: str, name: str) -> str:
        tried = list(dict.fromkeys(self.candidates(folder, name)))
        for path in filter(os.path.exists, tried):
            return path
        raise Failure(f"could not locate file in lookup: {name}; it tried {', '.join(tried)}")

    def lookup_env(self, terms: list[Any], default: Any = "") -> list[Any]:
        names = [(term.split() or [""])[0] for term in map(str, terms)]
        if not is_defined(default):
            return [ENVIRONMENT.get(name, Undefined(
                hint=f"the environment variable '{name}' is not set")) for name in names]
        return [ENVIRONMENT.get(name, default) for name in names]

    def lookup_file(self, terms: list[Any], lstrip: Any = False, rstrip: Any = True) -> list[Any]:
        results = []
        for term in terms:
            path = self.find("files", term)
            with open(path, encoding="utf-8", errors="surrogateescape", newline="") as file:
                text = file.read(MAX_RENDERED + 1)
            if len(text) > MAX_RENDERED:
                raise Failure(f"{path} is larger than the limit of {MAX_RENDERED >> 20} MiB",
                              "limit")
            if text.startswith("$ANSIBLE_VAULT;"):
                text = self.channel.ask("decrypt", text, path)
            text = text.lstrip() if to_bool(lstrip) else text
            results.append(text.rstrip() if to_bool(rstrip) else text)
        return results

    def lookup_template(self, terms: list[Any], template_vars: Any = None, convert_data: Any = True,
                        jinja2_native: Any = None, **syntax: Any) -> list[Any]:
        for unknown in syntax.keys() - TEMPLATE_SYNTAX:
            raise ValueError(f"it has no option '{unknown}'")
        results = [self.channel.ask("render", self.find("templates", term), {**syntax, "src": term},
                                    template_vars) for term in terms]
        if not to_bool(convert_data) or (self.rules.native and not to_bool(jinja2_native)):
            return list(map(self.rules.keep_as_text, results))
        return list(map(self.rules.convert, results)) if self.rules.older_values else results

    def lookup_fileglob(self, terms: list[Any]) -> list[Any]:
        results = []
        for term in terms:
            folder, pattern = os.path.split(term)
            for base in self.candidates("files", folder):
                paths = glob.glob(os.path.join(glob.escape(base), pattern))
                found = sorted(filter(os.path.isfile, paths))
                results += found
                if found:
                    break
        return results

    def lookup_first_found(self, terms: list[Any], files: Any = (), paths: Any = (),
                           skip: Any = False) -> list[Any]:
        """A name that uses an undefined variable is passed over."""
        names = []
        for term in flatten(flatten(terms)) or [{}]:
            group = term if isinstance(term, Mapping) else {"files": term}
            skip = group.get("skip", skip)
            folders = split_all(group.get("paths", paths), ",:;") or [""]
            names += [os.path.join(folder, name) for folder in folders
                      for name in split_all(group.get("files", files), ",;")]
        for name in names:
            for path in filter(os.path.exists, self.candidates(self.folder, name)):
                return [path]
        if to_bool(skip):
            return []
        raise Failure(f"No file was found when using first_found. It tried {', '.join(names)}")

    def lookup_vars(self, terms: list[Any], default: Any = REQUIRED) -> list[Any]:
        return [self.variables.get(name, Undefined(name=name) if default is REQUIRED else default)
                for name in terms]

    def lookup_varnames(self, terms: list[Any]) -> list[Any]:
        return [name for term in terms for name in self.variables if re.search(term, name)]

    def lookup_indexed_items(self, terms: list[Any]) -> list[Any]:
        return list(enumerate(flatten(terms)))

    def lookup_nested(self, terms: list[Any]) -> list[Any]:
        if not terms:
            raise ValueError("it needs at least one list")
        lists = list(map(as_list, terms))
        if math.prod(map(len, lists)) * len(lists) > MAX_VALUES:
            raise too_many()
        return [flatten(list(row)) for row in itertools.product(*lists)]

    def lookup_together(self, terms: list[Any]) -> list[Any]:
        if not terms:
            raise ValueError("it needs at least one list")
        return [flatten(list(row)) for row in itertools.zip_longest(*map(as_list, terms))]

    def lookup_random_choice(self, terms: list[Any]) -> list[Any]:
        import secrets
        return [secrets.choice(terms)] if terms else []

    def lookup_subelements(self, terms: list[Any]) -> list[Any]:
        if len(terms) not in (2, 3) or not isinstance(terms[1], str):
            raise ValueError("it takes a list of mappings, a key and optional flags")
        parents, path, flags = (*terms, {})[:3]
        if isinstance(parents, Mapping):
            parents = [] if parents.get("skipped") else list(parents.values())
        results = []
        for parent in parents:
            if not isinstance(used(parent), Mapping):
                raise ValueError(f"it needs mappings, not '{parent}'")
            if not parent.get("skipped"):
                rest, children = detach(parent, path.split("."), to_bool(flags.get("skip_missing")))
                results += [[rest, child] for child in children]
        return results

    def lookup_sequence(self, terms: list[Any], **options: Any) -> list[Any]:
        return [item for term in terms or [""]
                for item in sequence(**{**options, **read_sequence(str(term))})]


def detach(parent: Any, keys: list[str], optional: bool) -> tuple[Any, list[Any]]:
    """The list at `keys`, after a copy of `parent` that lacks it."""
    key = keys[0]
    if not isinstance(parent, Mapping) or key not in parent:
        if optional:
            return parent, []
        raise ValueError(f"an item has no key '{key}'")
    rest = dict(parent)
    if keys[1:]:
        rest[key], children = detach(rest[key], keys[1:], optional)
        return rest, children
    if not isinstance(used(rest[key]), list):
        raise ValueError(f"'{key}' is not a list")
    return rest, rest.pop(key)


def read_sequence(term: str) -> dict[str, str]:
    """Reads "start=1 end=5", or the short form [start-]end[/stride][:format]."""
    short = re.fullmatch(
        r"(?:(?P<start>\w+)-)?(?P<end>\w+)(?:/(?P<stride>\w+))?(?::(?P<format>.+))?", term)
    if short:
        return {key: value for key, value in short.groupdict().items() if value}
    import shlex
    return dict(word.partition("=")[::2] for word in shlex.split(term))


def sequence(start: Any = 1, end: Any = None, count: Any = None, stride: Any = 1,
             format: str = "%d") -> list[str]:
    if (end is None) == (count is None):
        raise ValueError("it needs either end or count")
    first, step = int(str(start), 0), int(str(stride), 0)
    if count is not None:
        numbers = range(first, first + int(str(count), 0) * step, step)
    else:
        numbers = range(first, int(str(end), 0) + (1 if step > 0 else -1), step)
        if not numbers:
            raise ValueError("its stride leads away from its end")
    if numbers[MAX_VALUES:]:
        raise too_many()
    return [format % number for number in numbers]
