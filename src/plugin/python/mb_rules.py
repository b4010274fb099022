"""The helper's part in the rules of ansible-core before 2.19. See template/rules.c."""
from __future__ import annotations

import ast
import re
from typing import Any

from mb_values import to_text

# Their results were never converted.
TEXT_FILTERS = {"string", "to_json", "to_nice_json", "to_yaml", "to_nice_yaml", "ppretty", "json"}

JSON_WORDS = {"true": True, "false": False, "null": None}


class JsonWords(ast.NodeTransformer):
    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(JSON_WORDS[node.id]) if node.id in JSON_WORDS else node


def is_inert(piece: Any) -> bool:
    """Whether pasting this into an expression can give only a constant."""
    return bool(re.fullmatch(r"|True|False|-?[0-9]+(\.[0-9]+)?", to_text(piece)))


class Rules:
    def __init__(self, greeting: dict[str, Any]) -> None:
        self.lenient: bool = greeting["lenient"]
        self.older_values: bool = greeting["older_values"]
        self.native: bool = greeting["jinja2_native"]
        self.all_is_text = self.older_values and not self.native
        self.kept_texts: list[str] = []  # by the job in hand

    def keep_as_text(self, text: Any) -> Any:
        if self.lenient and isinstance(text, str) and (self.native or text[:1] in "[{TF"):
            self.kept_texts.append(text)
        return text

    def convert(self, text: str) -> Any:
        """The value that `text` spells, or else `text`."""
        if not self.native and not re.match(r"[\[{]|(True|False)$", text):
            return text
        try:
            tree = ast.parse(text, mode="eval")
            value = ast.literal_eval(tree if self.native else JsonWords().visit(tree))
        except (ValueError, SyntaxError, TypeError, MemoryError, RecursionError):
            return text
        return text if isinstance(value, (str, bytes, complex)) else value
