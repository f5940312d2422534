"""The pipeline syntax, `[name=]step+step(key=value)+...`: parsed with `ast`, never evaluated."""

import ast
import keyword
import re
import warnings
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from evalkit.core.component import format_value
from evalkit.core.errors import UsageError

_LITERALS = {"true": True, "false": False, "none": None}
_NAMED = re.compile(r"([^=(+]*)=(.*)", re.DOTALL)
_ARGUMENT = r"(?:\w=|\((?!\s*\w+\s*=))(.+?)(?=,\s*\w+\s*=|\)\s*(?:\+\s*\w|$))"
_STRING = r"""'(?:\\.|[^'\\])*'|"(?:\\.|[^"\\])*\""""


@dataclass(frozen=True)
class Tune:
    """The values of a hyperparameter to search, inside each training fold."""

    values: tuple[Any, ...]

    def __repr__(self) -> str:
        return f"tune({', '.join(map(format_value, self.values))})"


@dataclass(frozen=True)
class Call:
    name: str
    positional: tuple[Any, ...] = ()
    keywords: Mapping[str, Any] = field(default_factory=dict)


def split_name(text: str) -> tuple[str, str]:
    """Split text into a system's name and its steps. Without `name=`, the text is both."""
    named = _NAMED.fullmatch(text)
    if named and not named[1].strip():
        raise UsageError(f"The pipeline {text!r} has no name before its '='.")
    return (named[1].strip(), named[2]) if named else (text, text)


def parse(text: str) -> list[Call]:
    source = _mark_raw_strings(_quote_keywords(text.strip().replace("\n", " ")))
    node = _parse_expression(source)
    if node is None:
        raise UsageError(f"Cannot read the pipeline {text!r}. {_syntax_hint(source)}")
    calls = []
    while isinstance(node, ast.BinOp) and isinstance(node.op, ast.Add):
        calls.append(_parse_call(node.right, source))
        node = node.left
    return [_parse_call(node, source), *reversed(calls)]


def parse_one(text: str) -> Call:
    """Parse a single step, such as a splitter. A hyphen in its name equals an underscore."""
    if "(" not in text:
        return Call(text.strip(), (), {})
    call, *more = parse(re.sub(r"^[^(]*", lambda name: name[0].replace("-", "_"), text))
    if more or any(isinstance(each, Tune) for each in (*call.positional, *call.keywords.values())):
        raise UsageError(f"Give one step, with fixed values, not {text!r}.")
    return call


def _parse_expression(source: str) -> ast.expr | None:
    try:
        with warnings.catch_warnings(action="ignore"):  # Python's advice is not about pipelines.
            return ast.parse(source, mode="eval").body
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return None


def _mark_raw_strings(source: str) -> str:
    """Give strings the prefix `r`, so that regular expressions and paths mean what was typed.

    A string whose every backslash escapes a backslash or a quote is escaped already.
    """

    def mark(found: re.Match[str]) -> str:
        prefix, string = found.groups()
        has_bare_backslash = "\\" in re.sub(r"""\\[\\'"]""", "", string)
        return (prefix or ("r" if has_bare_backslash else "")) + string

    return re.sub(rf"(\w?)({_STRING})", mark, source)


def _quote_keywords(source: str) -> str:
    """Quote Python keywords that are used as values, as in `keywords([not, in])`."""
    reserved = "|".join(word for word in keyword.kwlist if word.lower() not in _LITERALS)
    value = rf"{_STRING}|(?<=[=\[(,])\s*({reserved})(?=\s*[,\])])"
    return re.sub(value, lambda found: repr(found[1]) if found[1] else found[0], source)


def _parse_call(node: ast.expr, source: str) -> Call:
    call = node if isinstance(node, ast.Call) else ast.Call(node, [], [])
    name = _source_of(call.func, source)
    if not all(part.isidentifier() for part in name.split(".")):
        text = _source_of(node, source)
        raise UsageError(f"{text!r} is not a step. Join steps with '+', as in tfidf+logistic.")
    keys = [each.arg or "" for each in call.keywords]
    if "" in keys or len(set(keys)) < len(keys):
        raise UsageError(f"{name}: give each parameter once, as key=value.")
    positional = tuple(_parse_arg(each, source) for each in call.args)
    return Call(name, positional, {str(k.arg): _parse_arg(k.value, source) for k in call.keywords})


def _parse_arg(node: ast.expr, source: str) -> Any:
    if isinstance(node, ast.Call) and _source_of(node.func, source) == "tune":
        if node.keywords or not node.args:
            raise UsageError("tune takes the values to try, as in tune(0.1, 1, 10).")
        return Tune(tuple(_parse_value(each, source) for each in node.args))
    return _parse_value(node, source)


def _parse_value(node: ast.expr | None, source: str) -> Any:
    match node:
        case ast.Name():
            word = _source_of(node, source)
            return _LITERALS.get(word.lower(), word)
        case ast.Constant(str() | int() | float() | None):
            return node.value
        case ast.UnaryOp(ast.USub() | ast.UAdd(), ast.Constant(int() | float())):
            return ast.literal_eval(node)
        case ast.List(items):
            return [_parse_value(item, source) for item in items]
        case ast.Tuple(items):
            return tuple(_parse_value(item, source) for item in items)
        case ast.Dict(keys, items) if all(
            isinstance(key, ast.Name | ast.Constant | ast.UnaryOp) for key in keys
        ):
            return {
                _parse_value(k, source): _parse_value(v, source)
                for k, v in zip(keys, items, strict=True)
            }
    raise UsageError(_needs_quotes(_source_of(node, source) if node else source))


def _source_of(node: ast.expr, source: str) -> str:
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
    for value in re.findall(_ARGUMENT, bare):
        if _parse_expression(value.strip()) is None:
            return _needs_quotes(value.strip())
    return "Write step+step(key=value)+classifier."
