"""The pipeline syntax, `[name=]step+step(key=value)+...`: parsed with `ast`, never evaluated."""

import ast
import keyword
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evalkit.core.component import spell
from evalkit.core.errors import UsageError

_LITERALS = {"true": True, "false": False, "none": None}
_NAMED = re.compile(r"([^=(+]*)=(.*)", re.DOTALL)
_STRING = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""


@dataclass(frozen=True)
class Tune:
    """Values to choose among, inside each training fold."""

    values: tuple[Any, ...]

    def __repr__(self) -> str:
        return f"tune({', '.join(map(spell, self.values))})"


@dataclass(frozen=True)
class Call:
    name: str
    positional: tuple[Any, ...] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)


def split_name(text: str) -> tuple[str, str]:
    """A system's name, and its steps. Without `name=`, the name is the text as typed."""
    named = _NAMED.fullmatch(text)
    if named and not named[1].strip():
        raise UsageError(f"The pipeline {text!r} has no name before its '='.")
    return (named[1].strip(), named[2]) if named else (text, text)


def parse(text: str) -> list[Call]:
    source = _quote_keywords(text.strip().replace("\n", " "))
    node = _expression(source)
    if node is None:
        raise UsageError(f"Cannot read the pipeline {text!r}. {_syntax_hint(source)}")
    calls = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        calls.append(_call(node.right, source))
        node = node.left
    return [_call(node, source), *reversed(calls)]


def parse_one(text: str) -> Call:
    """A step on its own, such as a splitter, in whose name a hyphen equals an underscore."""
    call, *more = parse(re.sub(r"^[^(]*", lambda name: name[0].replace("-", "_"), text))
    if more or any(isinstance(each, Tune) for each in (*call.positional, *call.keywords.values())):
        raise UsageError(f"Give one step, with fixed values, not {text!r}.")
    return call


def _expression(source: str) -> ast.expr | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # '\w' is meant as typed.
            return ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _quote_keywords(source: str) -> str:
    """`not` and `in` are words like any other in `keywords([not, in])`."""
    reserved = "|".join(word for word in keyword.kwlist if word.lower() not in _LITERALS)
    value = rf"{_STRING}|(?<=[=\[(,])\s*({reserved})(?=\s*[,\])])"
    return re.sub(value, lambda found: repr(found[1]) if found[1] else found[0], source)


def _call(node: ast.expr, source: str) -> Call:
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    name = _typed(call.func, source)
    if not all(part.isidentifier() for part in name.split(".")):
        raise UsageError(
            f"{_typed(node, source)!r} is not a step. Join steps with '+', as in tfidf+logistic."
        )
    keys = [each.arg or "" for each in call.keywords]
    if "" in keys or len(set(keys)) < len(keys):
        raise UsageError(f"{name}: give each parameter once, as key=value.")
    return Call(
        name,
        tuple(_argument(each, source) for each in call.args),
        {str(each.arg): _argument(each.value, source) for each in call.keywords},
    )


def _argument(node: ast.expr, source: str) -> Any:
    if isinstance(node, ast.Call) and _typed(node.func, source) == "tune":
        if node.keywords or not node.args:
            raise UsageError("tune takes the values to try, as in tune(0.1, 1, 10).")
        return Tune(tuple(_value(each, source) for each in node.args))
    return _value(node, source)


def _value(node: ast.expr | None, source: str) -> Any:
    match node:
        case ast.Name():
            word = _typed(node, source)
            return _LITERALS.get(word.lower(), word)
        case ast.Constant(str() | int() | float() | None):
            return node.value
        case ast.UnaryOp(ast.USub() | ast.UAdd(), ast.Constant(int() | float())):
            return ast.literal_eval(node)
        case ast.List(items):
            return [_value(item, source) for item in items]
        case ast.Tuple(items):
            return tuple(_value(item, source) for item in items)
        case ast.Dict(keys, items) if all(
            isinstance(key, ast.Name | ast.Constant | ast.UnaryOp) for key in keys
        ):
            return {_value(k, source): _value(v, source) for k, v in zip(keys, items, strict=True)}
    raise UsageError(_needs_quotes(_typed(node, source) if node else source))


def _typed(node: ast.expr, source: str) -> str:
    return ast.get_source_segment(source, node) or ""


def _needs_quotes(value: str) -> str:
    quoted = f"r'{value}'" if "\\" in value else repr(value)
    return f"The value {value} needs quotes: {quoted}."


def _syntax_hint(source: str) -> str:
    bare = re.sub(_STRING, "''", source)
    if not bare:
        return "It has no steps."
    if bare.count("(") != bare.count(")"):
        return "Its brackets do not match."
    for value in re.findall(
        r"(?:\w=|\((?!\s*\w+\s*=))(.+?)(?=,\s*\w+\s*=|\)\s*(?:\+\s*\w|$))", bare
    ):
        if _expression(value.strip()) is None:
            return _needs_quotes(value.strip())
    return "Write step+step(key=value)+classifier."
