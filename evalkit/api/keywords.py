"""A function's keyword options: those of its option groups, over those of a TOML file."""

import tomllib
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import polars as pl

from evalkit.core.errors import UsageError
from evalkit.core.options import at_commas, pick, takes_commas
from evalkit.core.parameters import Parameters, parameters, refuse_unknown


def gathered(
    options: Mapping[str, Any], groups: Sequence[type[Parameters]], **arguments: Any
) -> dict[str, Any]:
    """All options and positional arguments, checked. None stands for a value not given."""
    given = {key: value for key, value in {**options, **arguments}.items() if value is not None}
    config = given.pop("config", None)
    merged = {**(_read(Path(config)) if config else {}), **given}
    known = [name for group in groups for name in parameters(group)]
    refuse_unknown(merged, [*known, *arguments], "option")
    for group in groups:
        for name, each in parameters(group).items():
            if takes_commas(each) and isinstance(merged.get(name), str):
                merged[name] = at_commas(merged[name])
        checked = pick(group, merged)
        merged |= {name: getattr(checked, name) for name in parameters(group) if name in merged}
    return merged


def cores(options: Mapping[str, Any]) -> int:
    """Polars knows how many this process may use, a container's quota included."""
    return int(options.get("jobs") or pl.thread_pool_size())


def _read(path: Path) -> dict[str, Any]:
    try:
        table = tomllib.loads(path.read_text("utf-8-sig"))
    except OSError as error:
        raise UsageError(f"Cannot read {path}: {error.strerror}.") from error
    except ValueError as error:
        raise UsageError(f"{path} is not valid TOML: {error}.") from error
    return {key.replace("-", "_"): value for key, value in table.items()}
