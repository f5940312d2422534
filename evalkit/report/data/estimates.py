"""Estimates as plain data."""

from typing import Any

from evalkit.analysis.results import Measured
from evalkit.analysis.slices import Gap
from evalkit.stats import Estimate


def estimate_data(value: Measured) -> dict[str, Any]:
    if isinstance(value, Estimate):
        bounds = {"value": float(value.value), "low": float(value.low), "high": float(value.high)}
        return {**bounds, "method": value.method}
    return {"value": None, "low": None, "high": None, "method": None, "reason": value.reason}


def change_data(gap: Gap) -> dict[str, Any]:
    return {"difference": estimate_data(gap.difference), "p": gap.p, "p_adjusted": gap.p_adjusted}
