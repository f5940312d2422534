"""Which classifier is better on my data, how sure can I be, and why?"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from evalkit import stats
    from evalkit.api import (
        compare,
        compare_predictions,
        curve,
        load_report,
        predict,
        rank,
        splits,
        tokens,
        transfer,
    )
    from evalkit.report import Report

from evalkit.errors import EvalkitError

__version__ = "0.1.0"
__all__ = [
    "EvalkitError",
    "Report",
    "compare",
    "compare_predictions",
    "curve",
    "load_report",
    "predict",
    "rank",
    "splits",
    "stats",
    "tokens",
    "transfer",
]


def __getattr__(name: str) -> Any:
    """Nothing heavy is imported until it is used, which keeps `evalkit --help` instant."""
    if name == "stats":
        return importlib.import_module("evalkit.stats")
    if name in __all__:
        return getattr(importlib.import_module("evalkit.api"), name)
    raise AttributeError(f"module 'evalkit' has no attribute {name!r}")


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
