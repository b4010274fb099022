"""Jinja, sandboxed, and set up to read and to render as Ansible's does."""
from __future__ import annotations

import itertools
import re
from collections.abc import Iterable
from typing import Any

import jinja2
from jinja2 import nodes
from jinja2.ext import Extension, do, loopcontrols
from jinja2.idtracking import VAR_LOAD_PARAMETER
from jinja2.nativetypes import NativeCodeGenerator
from jinja2.runtime import Context
from jinja2.sandbox import SandboxedEnvironment
from jinja2.visitor import NodeTransformer

from mb_values import MAX_RENDERED, Undefined, to_text, too_long, used
from mb_variables import Reference

LOOKUP_NAMES = ("lookup", "query", "q")
MUTATORS = {"append", "clear", "extend", "insert", "pop", "popitem", "remove", "reverse",
            "setdefault", "sort", "update"}
SEES_VARIABLES = "sees variables"  # in each context but that of an import without one


def concat(pieces: Iterable[Any]) -> Any:
    """A lone piece keeps its type. Several make a string, which is never read as anything else.

    None is no piece, so `{{ names.append(name) }}{{ names }}` is a list.
    """
    pieces = iter(pieces)
    head = list(itertools.islice((piece for piece in pieces if piece is not None), 2))
    if len(head) < 2:
        return head[0] if head else None
    texts, size = [], 0
    for piece in itertools.chain(head, pieces):
        if type(piece) is not str:
            piece = to_text(piece)
        texts.append(piece)
        size += len(piece)
        if size > MAX_RENDERED:
            raise too_long()
    return "".join(texts)


def concat_text(pieces: Iterable[Any]) -> str:
    return concat(itertools.chain(("", ""), pieces))


def run(template: jinja2.Template) -> Any:
    return concat(template.generate({SEES_VARIABLES: True}))


@jinja2.pass_context
def finalize(context: Context, value: Any) -> Any:
    """Fails where the line is known. Taking the context stops constants being folded into text."""
    return value if type(value) is str else used(value)


def call(name: str, *arguments: nodes.Expr, lineno: int) -> nodes.Call:
    method = nodes.EnvironmentAttribute(name, lineno=lineno)
    return nodes.Call(method, list(arguments), [], None, None, lineno=lineno)


class Rewriter(NodeTransformer):
    """Turns each `name.key[index]` into one call of Environment.follow, which can fetch just that.

    Where Ansible allows templates inside string constants (in conditions, and in the arguments of
    lookups), turns those into calls of Environment.embedded.
    """

    def __init__(self, embeds: bool) -> None:
        self.embeds = embeds

    def visit_Name(self, node: nodes.Expr) -> nodes.Node:
        steps: list[nodes.Expr] = []
        base = node
        while isinstance(base, (nodes.Getattr, nodes.Getitem)):
            if isinstance(base, nodes.Getitem) and isinstance(base.arg, nodes.Slice):
                break
            steps.insert(0, base)
            base = base.node
        if not isinstance(base, nodes.Name) or base.ctx != "load":
            return self.generic_visit(node)
        dotted = nodes.Const(tuple(isinstance(step, nodes.Getattr) for step in steps))
        keys = [self.visit(step.arg) if isinstance(step, nodes.Getitem)
                else nodes.Const(getattr(step, "attr")) for step in steps]
        return call("follow", base, dotted, *keys, lineno=node.lineno)

    visit_Getattr = visit_Getitem = visit_Name

    def visit_Call(self, node: nodes.Call) -> nodes.Node:
        is_lookup = isinstance(node.node, nodes.Name) and node.node.name in LOOKUP_NAMES
        return (Rewriter(True) if is_lookup else self).generic_visit(node)

    def visit_Const(self, node: nodes.Const) -> nodes.Node:
        if self.embeds and isinstance(node.value, str) and re.search(r"{{.*}}|{%.*%}", node.value):
            return call("embedded", node, lineno=node.lineno)
        return node


class LiteralBackslashes(Extension):
    """In a playbook's {{ }}, YAML has already had its turn at escapes: '\\1' is two characters."""

    def preprocess(self, source: str, name: str | None, filename: str | None = None) -> str:
        if name or "\\" not in source:
            return source
        written, inside, at = [], False, 0
        for _, kind, text in self.environment.lex(source):
            if kind in ("variable_begin", "variable_end"):
                inside = kind == "variable_begin"
            start = source.find(text, at)
            if start >= 0:
                escaped = text.replace("\\", "\\\\") if inside and kind == "string" else text
                written += [source[at:start], escaped]
                at = start + len(text)
        return "".join(written) + source[at:]


def is_parameter(name: Any, frame: Any) -> bool:
    """Whether it is a loop's or a macro's own variable, and so never a Reference."""
    load = frame.symbols.find_load(frame.symbols.ref(name.name))
    return load is not None and load[0] == VAR_LOAD_PARAMETER


class CodeGenerator(NativeCodeGenerator):
    def visit_Call(self, node: nodes.Call, frame: Any, forward_caller: bool = False) -> None:
        """The Rewriter's calls are many, and need none of the sandbox's checks."""
        if not isinstance(node.node, nodes.EnvironmentAttribute):
            return super().visit_Call(node, frame, forward_caller=forward_caller)
        if node.node.name == "follow" and len(node.args) == 2 and is_parameter(node.args[0], frame):
            return self.visit(node.args[0], frame)
        self.write(f"environment.{node.node.name}(")
        for argument in node.args:
            self.visit(argument, frame)
            self.write(", ")
        self.write(")")


class LazyContext(Context):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.outside: dict[str, Any] = {}  # a loop resolves its names anew at each turn

    def resolve_or_missing(self, key: str) -> Any:
        if key in self.vars or key in self.parent:
            return super().resolve_or_missing(key)
        if key not in self.outside:
            environment: Any = self.environment
            self.outside[key] = environment.host.resolve(key, SEES_VARIABLES in self.parent)
        return self.outside[key]


class Environment(SandboxedEnvironment):
    code_generator_class = CodeGenerator
    context_class = LazyContext
    concat = staticmethod(concat)  # type: ignore[assignment]

    def __init__(self, host: Any, **options: Any) -> None:
        """`host` gives the job in hand its variables, plugins and inline templates."""
        super().__init__(**{"trim_blocks": True, **options}, undefined=Undefined, optimized=False,
                         finalize=finalize,
                         extensions=[LiteralBackslashes, do, loopcontrols])
        self.host = host
        self.channel = host.channel
        if host.rules.all_is_text:
            setattr(self, "concat", concat_text)
        self.filters = host.filters
        self.tests = host.tests
        self.globals = {}  # variables come first, so the host looks these up

    def _generate(self, source: nodes.Template, *args: Any, **kwargs: Any) -> str:
        tree = Rewriter(getattr(source, "embeds", False)).visit(source)
        return super()._generate(tree.set_environment(self), *args, **kwargs)

    def follow(self, value: Any, dotted: tuple[bool, ...], *keys: Any) -> Any:
        taken = 0
        if type(value) is Reference:
            channel = self.channel
            if channel.early:
                try:
                    early = channel.early.get(value._path + keys)
                except Exception:  # a key that is a list, or undefined
                    early = None
                if early is not None:
                    channel.reads += 1
                    return early
            value, taken = value._follow(keys)
        if taken == len(keys):
            return value
        for is_attribute, key in zip(dotted[taken:], keys[taken:]):
            value = (self.getattr if is_attribute else self.getitem)(value, key)
        return value

    def embedded(self, source: str) -> Any:
        value = self.host.job_template(source)
        if self.host.rules.all_is_text and (value is None or isinstance(value, (int, float))):
            return to_text(value)
        return value

    def getitem(self, obj: Any, argument: Any) -> Any:
        return argument if isinstance(argument, Undefined) else super().getitem(obj, argument)

    def call(__self, __context: Context, __obj: Any, *args: Any, **kwargs: Any) -> Any:
        if isinstance(__obj, Undefined):
            return __obj
        if getattr(__obj, "__name__", None) in MUTATORS:
            __self.channel.will_change(getattr(__obj, "__self__", args and args[0]))
        return super().call(__context, __obj, *args, **kwargs)


# Before Jinja 3.1, compiled templates took `concat` from here and not from the environment.
if not hasattr(jinja2.Environment, "concat"):
    setattr(jinja2.runtime, "concat", concat)
