"""Lists and objects written into a cell: as JSON, or as Python and NumPy print them. Nothing is run."""

import ast
import json
import re
import warnings
from typing import Any

_STRING = r"""[ub]?(?:'(?:[^'\\]++|\\.)*+'|"(?:[^"\\]++|\\.)*+")"""
# NumPy prints no commas, and Python would join its strings into one.
_ITEM_END = re.compile(rf"""(?:{_STRING}|[\d}})\]])(?P<gap>\s+(?=['"{{\[\w-]))?""", re.DOTALL)
_OPENING = re.compile(r"""(?:array\()?\[\s*(?:["'{]|\[["'{]|[A-Z]\w*\(\w+=|np\.)""")
_TITLE_THEN_TEXT = re.compile(rf"\[{_STRING}\]\s*[^\s,]")
_NAMES = {"nan": None, "inf": None, "null": None, "true": True, "false": False}
_WRAPPERS = re.compile(r"(?:np\.|numpy\.)\w+|array")


def read_literal(text: str) -> Any:
    """The list or the object. None if the text is neither."""
    if not text.startswith(("[", "{", "('", '("', "array([")):
        return None
    try:
        try:
            return json.loads(text, strict=False)
        except ValueError:
            with warnings.catch_warnings(action="ignore"):
                tree = ast.parse(_ITEM_END.sub(_with_comma, text), mode="eval").body
            bare_tuple = isinstance(tree, ast.Tuple) and not text.startswith("(")
            value = None if bare_tuple else _value(tree)
            return value if isinstance(value, list | dict) else None
    except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
        return None


def opens_a_list(text: str) -> bool:
    """Whether it was meant as one. `[1] Smith says` and `["Hamlet"] is a play` were not."""
    return bool(_OPENING.match(text)) and not _TITLE_THEN_TEXT.match(text)


def _with_comma(found: re.Match[str]) -> str:
    return found[0] + ("," if found["gap"] else "")


def _value(node: ast.expr | None) -> Any:
    match node:
        case ast.Constant(value=str() | int() | float() | None as value):
            return value
        case ast.UnaryOp(op=ast.USub(), operand=ast.Constant(value=int() | float() as number)):
            return -number
        case ast.Name(id=name) if name in _NAMES:
            return _NAMES[name]
        case ast.List(elts=items) | ast.Tuple(elts=items):
            return [_value(item) for item in items]
        case ast.Dict(keys=keys, values=values):
            return {str(_value(key)): _value(value) for key, value in zip(keys, values, strict=True)}
        case ast.Call(func=name, args=[inner]) if _WRAPPERS.fullmatch(ast.unparse(name)):
            return _value(inner)
        case ast.Call(args=[], keywords=[_, *_] as fields):
            # Such as LangChain's Document(page_content='...').
            return {field.arg: _value(field.value) for field in fields}
    raise ValueError
