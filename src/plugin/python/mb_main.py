"""The jobs that the controller gives the helper."""
from __future__ import annotations

import ast
import contextlib
import datetime
import functools
import gc
import os
import sys
import traceback
from typing import Any, Callable

import jinja2
from jinja2 import nodes
from jinja2.parser import Parser

from mb_ansible import Ansible
from mb_caching_channel import CachingChannel
from mb_environment import LOOKUP_NAMES, SEES_VARIABLES, Environment, concat, run
from mb_lookups import TEMPLATE_SYNTAX, LookupPlugins, Lookups
from mb_plugins import Plugins
from mb_rules import Rules, is_inert
from mb_values import Failure, Undefined, bounded_range, describe, finalized, to_text
from mb_variables import LazyMapping, Place, Reference

HEADER = "#jinja2:"
HEADER_OPTIONS = TEMPLATE_SYNTAX | {"newline_sequence", "keep_trailing_newline",
                                    "line_statement_prefix", "line_comment_prefix"}
NEWLINES = {"\\n": "\n", "\\r": "\r", "\\r\\n": "\r\n"}
CACHED_TEMPLATES = 4096
TEMPLATE_JOBS = ("template", "file", "expression", "condition")


def now(utc: bool = False, fmt: str | None = None) -> Any:
    moment = datetime.datetime.now(datetime.timezone.utc if utc else None).replace(tzinfo=None)
    return moment.strftime(fmt) if fmt else moment


def undef(hint: str | None = None) -> Undefined:
    return Undefined(hint=hint or "Mandatory variable has not been overridden")


GLOBALS: dict[str, Any] = {**jinja2.defaults.DEFAULT_NAMESPACE, "range": bounded_range, "now": now,
                           "undef": undef}


def split_header(source: str) -> tuple[dict[str, Any], str]:
    """The options of a first line such as `#jinja2: trim_blocks: False`, and the rest."""
    if not source.startswith(HEADER):
        return {}, source
    line, _, body = source[len(HEADER):].partition("\n")
    options = {}
    for pair in line.split(","):
        name, _, value = map(str.strip, pair.partition(":"))
        if name not in HEADER_OPTIONS:
            raise Failure(f"failed to parse jinja2 override: there is no option '{name}'")
        try:
            options[name] = ast.literal_eval(value)
        except (ValueError, SyntaxError):
            raise Failure(f"in the {HEADER} line, {name} needs True, False or a quoted string")
    return options, body


def final_newlines(text: str, newline: str = "\n") -> int:
    count = 0
    while text.endswith(newline, 0, len(text) - count * len(newline)):
        count += 1
    return count


class Loader(jinja2.BaseLoader):
    """Finds what a template includes or imports."""

    def __init__(self, folders: tuple[str, ...]) -> None:
        self.folders = folders
        self.loaded: set[str] = set()

    def get_source(self, environment: jinja2.Environment, template: str) -> tuple[str, str, Any]:
        paths = (os.path.join(folder, template) for folder in self.folders)
        for path in filter(os.path.isfile, paths):
            with open(path, encoding="utf-8", errors="surrogateescape") as file:
                stamp = os.fstat(file.fileno()).st_mtime_ns
                self.loaded.add(path)
                return file.read(), path, lambda: os.stat(path).st_mtime_ns == stamp
        raise jinja2.TemplateNotFound(
            template, f"could not find the template '{template}' in {', '.join(self.folders)}")


class Template(jinja2.Template):
    def _get_default_module(self, ctx: Any = None) -> Any:
        """Jinja would keep an imported file's top-level values, which here depend on the host."""
        return self.make_module()


class Helper:
    def __init__(self, greeting: dict[str, Any], descriptor: int) -> None:
        self.channel = CachingChannel(descriptor, greeting["marker_key"], greeting["key_mark"],
                                      self.serve)
        self.rules = Rules(greeting)
        self.ansible = ansible = Ansible(greeting)
        self.lookup_plugins = LookupPlugins(ansible, self.channel)
        shared = ansible, self.channel, self.rules
        self.filters = Plugins("filter", jinja2.defaults.DEFAULT_FILTERS, *shared)
        self.tests = Plugins("test", jinja2.defaults.DEFAULT_TESTS, *shared)
        self.root = Place(self.channel)  # the variables of the job in hand

    def serve(self, job: str, arguments: list[Any], write: Callable[[Any], str]) -> str:
        """Writes the result too, since that may read the job's variables."""
        outer = self.root, self.rules.kept_texts
        self.root, self.rules.kept_texts = Place(self.channel), []
        try:
            with self.channel.job(arguments[0] if job in TEMPLATE_JOBS else None):
                return write(getattr(self, f"job_{job}")(*arguments))
        finally:
            self.root, self.rules.kept_texts = outer

    def lookups(self, folder: str = "files") -> Lookups:
        return Lookups(self.lookup_plugins, self.rules, LazyMapping(self.root), folder)

    def resolve(self, name: str, sees_variables: bool) -> Any:
        """Variables hide the global functions."""
        function = GLOBALS.get(name)
        if name in LOOKUP_NAMES:
            lookups = self.lookups()
            function = lookups.lookup if name == "lookup" else lookups.query
        if sees_variables:
            return Reference(self.root, name, function)
        return function or jinja2.utils.missing

    def include_folders(self, *more: str) -> tuple[str, ...]:
        bases = [*LazyMapping(self.root)["ansible_search_path"], *more]
        return tuple(path for base in bases for path in (os.path.join(base, "templates"), base))

    @functools.lru_cache(CACHED_TEMPLATES)
    def environment(self, folders: tuple[str, ...] = (), **options: Any) -> Environment:
        newline = options.pop("newline_sequence", "\n")
        newline = NEWLINES.get(newline, newline)
        if newline not in NEWLINES.values():
            raise Failure("newline_sequence must be \\n, \\r or \\r\\n")
        environment = Environment(self, loader=Loader(folders), newline_sequence=newline, **options)
        environment.template_class = Template
        return environment

    @functools.lru_cache(CACHED_TEMPLATES)
    def compile(self, environment: Environment, source: str, path: str | None) -> jinja2.Template:
        return Template.from_code(environment, environment.compile(source, path, path), {})

    @functools.lru_cache(CACHED_TEMPLATES)
    def compile_expression(self, source: str, embeds: bool) -> jinja2.Template:
        environment = self.environment()
        # The name keeps backslashes as escapes, as they are in a file.
        parser = Parser(environment, source, name="expression", state="variable")
        tree = nodes.Template([nodes.Output([parser.parse_expression()], lineno=1)], lineno=1)
        if not parser.stream.eos:
            parser.fail(f"unexpected '{parser.stream.current.value}' after the expression")
        setattr(tree, "embeds", embeds)
        return Template.from_code(environment, environment.compile(tree), {})

    def render(self, template: jinja2.Template, body: str, as_text: bool = False) -> Any:
        """Jinja drops a final newline, which Ansible puts back."""
        result = run(template)
        if as_text or (self.rules.all_is_text and isinstance(result, (tuple, datetime.date))):
            result = to_text(result) if not isinstance(result, tuple) else str(result)
        if isinstance(result, str) and body.endswith("\n"):
            newline = template.environment.newline_sequence
            result += newline * (final_newlines(body) - final_newlines(result, newline))
        return result

    def compile_inline(self, source: str) -> tuple[jinja2.Template, str]:
        options, body = split_header(source)
        folders = self.include_folders() if "{%" in body else ()
        try:
            return self.compile(self.environment(folders, **options), body, None), body
        except jinja2.TemplateSyntaxError as error:
            raise Failure(f"{describe(error)[1].rstrip('.')}, in: {source[:200]}") from None

    def job_template(self, source: str) -> Any:
        result = self.render(*self.compile_inline(source))
        if isinstance(result, str) and any(text in (result, result.rstrip("\n"))
                                           for text in self.rules.kept_texts):
            self.channel.ask("keep", result)
        return result

    def job_convert(self, text: str) -> Any:
        return self.rules.convert(text)

    def job_paste(self, source: str) -> list[Any]:
        """For condition.c: whether the templates in a condition are more than string constants,
        what they make of it, and whether they paste in any text."""
        with contextlib.suppress(jinja2.TemplateSyntaxError):
            self.compile_expression(source, True)
            return [False, None, False]
        template, _ = self.compile_inline(source)
        written = [node.data for node in template.environment.parse(source).find_all(
            nodes.TemplateData)]
        pieces = list(template.generate({SEES_VARIABLES: True}))
        inert = all(piece in written or is_inert(piece) for piece in pieces)
        return [True, concat(pieces), not inert]

    def job_expression(self, source: str) -> Any:
        return run(self.compile_expression(source, False))

    def job_condition(self, source: str) -> Any:
        return run(self.compile_expression(source, True))

    def job_file(self, path: str, source: str, options: dict[str, Any]) -> Any:
        files = {path}
        try:
            header, body = split_header(source)
            folders = self.include_folders(os.path.dirname(path))
            environment: Any = self.environment(folders, **{**options, **header})
            files = environment.loader.loaded
            files.add(path)
            template = self.compile(environment, body, path)
            return finalized(self.render(template, body, as_text=self.rules.older_values))
        except Exception as error:
            code, message = describe(error)
            file, line = locate(error, files) or (path, 0)
            line += file == path and source.startswith(HEADER)
            place = f"{file}:{line}: " if line else f"{file}: "
            raise Failure(message if message.startswith(place) else place + message, code)

    def job_prepare(self, kind: str, source: str) -> None:
        """For forecast.c: does what evaluating `source` would, short of reading a variable."""
        with contextlib.suppress(Exception):
            body = "{{ %s }}" % source if kind == "condition" else split_header(source)[1]
            if not self.preload_plugins(body):
                return
            if kind == "condition":
                self.compile_expression(source, True)
            elif kind == "template" and "{%" not in source:  # else it depends on the search path
                self.compile_inline(source)

    def preload_plugins(self, source: str) -> bool:
        """Whether all of the template's filters and tests are now loaded."""
        uses = self.environment().parse(source, "file").find_all((nodes.Filter, nodes.Test))
        return all([(self.filters if isinstance(use, nodes.Filter) else self.tests)
                    .preload(use.name) for use in uses])

    def job_encode(self, text: str, encoding: str) -> str:
        import base64
        return base64.b64encode(text.encode(encoding, "surrogateescape")).decode()

    def job_loop(self, name: str, terms: list[Any], folder: str) -> list[Any]:
        return self.lookups(folder).run_strictly(name, terms, {})

    def job_find_lookup(self, name: str) -> None:
        self.lookup_plugins.find(name)

    def job_plugins(self, folders: list[str], own_lookups: list[str]) -> None:
        self.ansible.folders = folders
        self.lookup_plugins.own = own_lookups
        for folder in folders:
            self.filters.add_folder(folder)
            self.tests.add_folder(folder)
        self.compile.cache_clear()
        self.compile_expression.cache_clear()


def locate(error: Exception, files: set[str]) -> tuple[str, int] | None:
    """The innermost place in a template file. Jinja has put those in the traceback."""
    if isinstance(error, jinja2.TemplateSyntaxError) and error.filename:
        return error.filename, error.lineno
    places = [(frame.f_code.co_filename, line)
              for frame, line in traceback.walk_tb(error.__traceback__)]
    return next((place for place in reversed(places) if place[0] in files), None)


def main(greeting: dict[str, Any], descriptor: int) -> None:
    sys.setrecursionlimit(4000)  # room for variables nested to the controller's limit
    gc.set_threshold(100000)  # or most of the time for a large value goes on looking for cycles
    if hasattr(sys, "set_int_max_str_digits"):
        sys.set_int_max_str_digits(0)
    Helper(greeting, descriptor).channel.wait()
