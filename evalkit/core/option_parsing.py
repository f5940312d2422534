"""Builds a command's options from Python arguments and a TOML file."""

import functools
import inspect
import tomllib
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ParamSpec, TypeVar, cast

from evalkit.core.errors import UsageError
from evalkit.core.options import Options
from evalkit.core.parameters import Parameter, parameters, refuse_unknown

P = ParamSpec("P")
OptionsT = TypeVar("OptionsT", bound=Options)
ResultT = TypeVar("ResultT")


def takes_options(
    cls: Callable[P, OptionsT],
) -> Callable[[Callable[[OptionsT], ResultT]], Callable[P, ResultT]]:
    """Give a function of one options object the signature of that object's constructor.

    Editors and type checkers then know every option, although only the dataclass lists them.
    """
    signature = inspect.signature(cls)

    def decorate(function: Callable[[OptionsT], ResultT]) -> Callable[P, ResultT]:
        @functools.wraps(function)
        def call(*args: P.args, **kwargs: P.kwargs) -> ResultT:
            values = dict(**signature.bind_partial(*args).arguments, **kwargs)
            return function(parse_options(cast(type[OptionsT], cls), values))

        returns = inspect.signature(function).return_annotation
        vars(call)["__signature__"] = signature.replace(return_annotation=returns)
        return call

    return decorate


def parse_options(cls: type[OptionsT], values: Mapping[str, Any]) -> OptionsT:
    """Check the values, which override those of a `config` file. None means not given."""
    given = {name: value for name, value in values.items() if value is not None}
    if config := given.pop("config", None):
        given = _read_config(Path(config)) | given
    known = parameters(cls)
    refuse_unknown(given, known, "option")
    for name, value in given.items():
        if takes_commas(known[name]) and isinstance(value, str):
            given[name] = split_commas(value)
    options = cls(**given)
    object.__setattr__(options, "given", tuple(given))
    return options


def given_values(options: Options) -> dict[str, Any]:
    """Return the options that the user set, for recording them."""
    return {name: getattr(options, name) for name in options.given}


def flag(name: str) -> str:
    return "--" + name.replace("_", "-")


def takes_commas(option: Parameter) -> bool:
    return (option.metavar or "").endswith(",...")


def split_commas(text: str) -> list[str]:
    return [item.strip() for item in text.split(",")]


def _read_config(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from error
    return {key.replace("-", "_"): value for key, value in table.items()}
