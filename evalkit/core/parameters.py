"""Frozen dataclasses whose typed fields drive checking, parsing, help and docs."""

import math
import numbers
import os
import re
import types
import typing
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from evalkit.core.errors import UsageError, suggestion

T = TypeVar("T")
_LISTS = (tuple, list, Sequence)


def param(
    default: T,
    help: str,
    *,
    above: float | None = None,
    at_least: float | None = None,
    below: float | None = None,
    at_most: float | None = None,
    metavar: str | None = None,
) -> T:
    """A dataclass field with a help text and, for numbers, bounds."""
    bounds = {"above": above, "at least": at_least, "below": below, "at most": at_most}
    stated = {word: bound for word, bound in bounds.items() if bound is not None}
    return field(default=default, metadata={"help": help, "bounds": stated, "metavar": metavar})


class _FrozenDict(dict[Any, Any]):
    """Keeps a component hashable, which is how pipelines that start alike are recognized."""

    def __hash__(self) -> int:  # type: ignore[override]
        return hash(frozenset(self.items()))


@dataclass(frozen=True)
class Parameter:
    name: str
    type: Any
    default: Any
    """`dataclasses.MISSING` when a value is required."""
    help: str
    bounds: Mapping[str, float]
    metavar: str | None

    @property
    def required(self) -> bool:
        return self.default is MISSING

    @property
    def expects(self) -> str:
        """The valid values, in words."""
        limits = " and ".join(f"{word} {bound:g}" for word, bound in self.bounds.items())
        return _in_words(self.type) + (f" ({limits})" if limits else "")

    def checked(self, value: object) -> object:
        try:
            value = _as_type(value, self.type)
            valid = not isinstance(value, int | float) or self._allows(value)
        except TypeError:
            valid = False
        if not valid:
            raise UsageError(f"{self.name} must be {self.expects}, not {value!r}.")
        return value

    def _allows(self, number: float) -> bool:
        bound = self.bounds.get
        if not self.bounds:
            return not math.isnan(number)
        return bound("above", -math.inf) < number < bound("below", math.inf) and (
            bound("at least", number) <= number <= bound("at most", number)
        )


@dataclass(frozen=True)
class Parameters:
    """Checks every field against its type and bounds when an instance is made."""

    def __post_init__(self) -> None:
        for parameter in parameters(type(self)).values():
            value = parameter.checked(getattr(self, parameter.name))
            object.__setattr__(self, parameter.name, value)


@cache
def _parameters(cls: Any) -> Mapping[str, Parameter]:
    hints = typing.get_type_hints(cls)
    return {
        each.name: Parameter(
            each.name,
            hints[each.name],
            each.default if each.default_factory is MISSING else each.default_factory(),
            each.metadata.get("help", ""),
            each.metadata.get("bounds", {}),
            each.metadata.get("metavar"),
        )
        for each in sorted(fields(cls), key=lambda each: each.kw_only is True)
        if each.init
    }


def parameters(cls: type) -> Mapping[str, Parameter]:
    """A dataclass's parameters, in the order of its constructor."""
    return _parameters(typing.cast(Any, cls))


def refuse_unknown(names: Iterable[str], known: Iterable[str], noun: str) -> None:
    known = list(known)
    for name in names:
        if name not in known:
            raise UsageError(f"There is no {noun} {name!r}. {suggestion(name, known)}")


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def alternatives(hint: Any) -> tuple[Any, ...]:
    """The members of a union, or the type itself."""
    union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    return typing.get_args(hint) if union else (hint,)


def _taken_apart(hint: Any) -> tuple[Any, tuple[Any, ...]]:
    if hint in (*_LISTS, dict):
        return hint, (Any, Any)
    return typing.get_origin(hint), typing.get_args(hint)


def _as_type(value: object, hint: Any) -> object:
    """The value as the hinted type holds it: 1 as 1.0, a list as a tuple. Else `TypeError`."""
    if hint is not Any and getattr(value, "shape", None) == ():
        value = value.item()  # type: ignore[attr-defined]
    for option in alternatives(hint):
        origin, arguments = _taken_apart(option)
        if option is Any or (origin is Literal and value in arguments):
            return value
        if isinstance(value, bool):
            if option is bool:
                return value
        elif option is int and isinstance(value, numbers.Integral):
            return int(value)
        elif option is float and isinstance(value, numbers.Real):
            return float(value)
        elif option is str and isinstance(value, os.PathLike):
            return os.fspath(value)
        elif option is Path and isinstance(value, str):
            return Path(value)
        elif origin in _LISTS:
            if isinstance(value, list | tuple):
                return tuple(_as_type(item, arguments[0]) for item in value)
            if isinstance(value, str | os.PathLike) and arguments[0] is str:
                return (os.fspath(value),)
        elif origin in (Mapping, dict) and isinstance(value, Mapping):
            return _FrozenDict({str(key): _as_type(value[key], arguments[1]) for key in value})
        elif isinstance(origin or option, type) and isinstance(value, origin or option):
            return value
    raise TypeError(value)


def _in_words(hint: Any) -> str:
    plain = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
    words: list[str] = []
    for option in alternatives(hint):
        origin, arguments = _taken_apart(option)
        if origin is Literal:
            words.extend(map(str, arguments))
        elif origin in _LISTS:
            words.append(f"a list, each item {_in_words(arguments[0])}")
        elif origin in (Mapping, dict):
            words.append(f"{{name: {_in_words(arguments[1])}, ...}}")
        elif option is types.NoneType:
            words.append("none")
        else:
            words.append(plain.get(option) or f"a {getattr(option, '__name__', option)}".lower())
    return " or ".join(words)
