"""Frozen dataclasses whose typed fields drive checking, parsing, help and docs."""

import math
import os
import re
import types
import typing
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import MISSING, dataclass, field, fields
from functools import cache
from pathlib import Path
from typing import Any, Literal, TypeVar

from evalkit.core.errors import UsageError, suggestion

T = TypeVar("T")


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
    """Declare a dataclass field with a help text and, for numbers, bounds."""
    bounds = {"above": above, "at least": at_least, "below": below, "at most": at_most}
    stated = {word: bound for word, bound in bounds.items() if bound is not None}
    return field(default=default, metadata={"help": help, "bounds": stated, "metavar": metavar})


class _FrozenDict(dict[Any, Any]):
    """A hashable dict. Components are hashed to find the steps that pipelines share."""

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
        return _describe_type(self.type) + (f" ({limits})" if limits else "")

    def validate(self, value: object) -> object:
        """Convert a value to the parameter's type, and check its bounds."""
        with suppress(TypeError):
            value = _convert(value, self.type)
            if not isinstance(value, int | float) or self._allows(value):
                return value
        raise UsageError(f"{self.name} must be {self.expects}, not {value!r}.")

    def _allows(self, number: float) -> bool:
        bound = self.bounds.get
        if not self.bounds:
            return not math.isnan(number)
        return bound("above", -math.inf) < number < bound("below", math.inf) and (
            bound("at least", number) <= number <= bound("at most", number)
        )


@dataclass(frozen=True)
class Parameters:
    """A dataclass that validates every field against its type and bounds on construction."""

    def __post_init__(self) -> None:
        for parameter in parameters(type(self)).values():
            value = parameter.validate(getattr(self, parameter.name))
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
    """Return a dataclass's parameters, in the order of its constructor."""
    return _parameters(typing.cast(Any, cls))


def refuse_unknown(names: Iterable[str], known: Iterable[str], noun: str) -> None:
    known = list(known)
    for name in names:
        if name not in known:
            raise UsageError(f"There is no {noun} {name!r}. {suggestion(name, known)}")


def snake_case(name: str) -> str:
    return re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", name).lower()


def union_members(hint: Any) -> tuple[Any, ...]:
    """Return the members of a union, or else the type itself."""
    union = typing.get_origin(hint) in (typing.Union, types.UnionType)
    return typing.get_args(hint) if union else (hint,)


def _convert(value: Any, hint: Any) -> object:
    """Convert a value to the first type of a union that takes it, or raise `TypeError`."""
    import msgspec

    if Any in union_members(hint):
        return value
    plain = _map_nested(value, _to_builtin)
    for option in union_members(hint):
        is_item = isinstance(plain, str) and typing.get_args(option)[:1] == (str,)
        with suppress(msgspec.ValidationError):
            converted = msgspec.convert([plain] if is_item else plain, option, dec_hook=_to_path)
            return _map_nested(converted, lambda leaf: leaf)
    raise TypeError(value)


def _map_nested(value: Any, function: Callable[[Any], Any]) -> Any:
    """Apply a function to every leaf, and make the containers hashable."""
    if isinstance(value, Mapping):
        return _FrozenDict({str(key): _map_nested(value[key], function) for key in value})
    if isinstance(value, list | tuple):
        return tuple(_map_nested(item, function) for item in value)
    return function(value)


def _to_builtin(value: Any) -> object:
    if isinstance(value, os.PathLike):
        return os.fspath(value)
    return value.item() if getattr(value, "shape", None) == () else value


def _to_path(kind: type, value: Any) -> object:
    return Path(value) if kind is Path else value


def _describe_type(hint: Any) -> str:
    plain = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
    words: list[str] = []
    for option in union_members(hint):
        origin, arguments = typing.get_origin(option), typing.get_args(option)
        if origin is Literal:
            words.extend(map(str, arguments))
        elif origin in (tuple, list, Sequence):
            words.append(f"a list, each item {_describe_type(arguments[0])}")
        elif origin in (Mapping, dict):
            words.append(f"{{name: {_describe_type(arguments[1])}, ...}}")
        elif option is types.NoneType or origin is os.PathLike:
            words.append("a path" if origin else "none")
        else:
            words.append(plain.get(option) or f"a {getattr(option, '__name__', option)}".lower())
    return " or ".join(words)
