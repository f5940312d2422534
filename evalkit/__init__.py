"""Which classifier is better on my data, how sure can I be, and why?"""

import importlib
from typing import TYPE_CHECKING

from evalkit.core.errors import EvalkitError as EvalkitError

__version__ = "0.1.0"

_MODULES = {"Report": "report.report", "splits": "api.inspect", "tokens": "api.inspect"}
_COMMANDS = "compare", "compare_predictions", "curve", "load_report", "predict", "rank", "transfer"

if TYPE_CHECKING:
    from evalkit import stats as stats
    from evalkit.api.compare import compare as compare
    from evalkit.api.compare_predictions import compare_predictions as compare_predictions
    from evalkit.api.curve import curve as curve
    from evalkit.api.inspect import splits as splits
    from evalkit.api.inspect import tokens as tokens
    from evalkit.api.load_report import load_report as load_report
    from evalkit.api.predict import predict as predict
    from evalkit.api.rank import rank as rank
    from evalkit.api.transfer import transfer as transfer
    from evalkit.report.report import Report as Report
else:  # Hidden from type checkers, for which a module's __getattr__ makes every name valid.
    __all__ = ["EvalkitError", "stats", *_MODULES, *_COMMANDS]

    def __getattr__(name: str) -> object:
        """Import each name on first use, so that `evalkit --help` starts at once."""
        if name == "stats":
            return importlib.import_module("evalkit.stats")
        if name not in __all__:
            raise AttributeError(f"module 'evalkit' has no attribute {name!r}")
        return getattr(
            importlib.import_module(f"evalkit.{_MODULES.get(name, 'api.' + name)}"), name
        )

    def __dir__() -> list[str]:
        return [*__all__, "__version__"]
