"""Registers the built-in metrics, which are defined in `evalkit.metrics`."""

from evalkit.metrics import BUILT_IN
from evalkit.plugin import hookimpl


@hookimpl
def evalkit_metrics() -> list[type]:
    return list(BUILT_IN)
