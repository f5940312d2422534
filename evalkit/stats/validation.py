"""Input validation, for values that a formula would silently turn into NaN."""

import numbers
from collections.abc import Collection

import numpy as np
from numpy.typing import ArrayLike

from evalkit.core.arrays import Floats
from evalkit.core.errors import InputError, LimitError, UsageError, suggestion

_LARGEST_COUNT = 10**15


def count(value: object, name: str, least: int = 0) -> int:
    if not isinstance(value, numbers.Real) or value < least or value % 1 != 0:
        raise InputError(f"{name} must be a whole number, at least {least}, not {value!r}.")
    if not value <= _LARGEST_COUNT:
        raise LimitError(f"{name} is past the limit of {_LARGEST_COUNT:,}.")
    return int(float(value))


def successes(k: object, n: object) -> tuple[int, int]:
    hits, trials = count(k, "k, the number of successes,"), count(n, "n, the number of trials,", 1)
    if hits > trials:
        raise InputError(
            f"There cannot be {hits:,} successes in {trials:,} trials. Give k, then n."
        )
    return hits, trials


def fraction(value: object, name: str, *, ends: bool = False) -> float:
    """Check for a number between 0 and 1. With `ends`, 0 and 1 are allowed too."""
    if isinstance(value, numbers.Real) and (0 < float(value) < 1 or (ends and value in (0, 1))):
        return float(value)
    raise UsageError(f"{name} must be a number between 0 and 1, not {value!r}.")


def not_negative(value: object, name: str) -> float:
    if isinstance(value, numbers.Real) and 0 <= float(value) < np.inf:
        return float(value)
    raise UsageError(f"{name} must be a number, at least 0, not {value!r}.")


def choice(value: object, choices: Collection[str], name: str) -> str:
    """Return the matching choice, ignoring case and treating underscores as hyphens."""
    normalized = str(value).casefold().replace("_", "-")
    if normalized not in choices:
        raise UsageError(f"There is no {name} {value!r}. {suggestion(str(value), choices)}")
    return normalized


def floats(values: ArrayLike, name: str, dimensions: int = 1, *, finite: bool = True) -> Floats:
    shape = "a list" if dimensions == 1 else "a table"
    try:
        array = np.asarray(values, np.float64)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be {shape} of numbers: {error}.") from None
    if array.ndim != dimensions:
        raise InputError(f"{name} must be {shape} of numbers, not of shape {array.shape}.")
    if finite and not np.isfinite(array).all():
        where = ", ".join(map(str, np.argwhere(~np.isfinite(array))[0]))
        raise InputError(f"{name}[{where}] is missing or infinite. Give finite numbers only.")
    return array


def paired(a: ArrayLike, b: ArrayLike, least: int = 2) -> Floats:
    """Return the differences a minus b, without rounding errors that would break ties."""
    first, second = floats(a, "a"), floats(b, "b")
    if len(first) != len(second):
        raise InputError(f"a has {len(first):,} values and b has {len(second):,}; they must pair.")
    if len(first) < least:
        raise InputError(f"This test needs {least} or more pairs, and there are {len(first)}.")
    return round_noise(first - second, max(np.abs(first).max(), np.abs(second).max()))


def round_noise(values: Floats, scale: float) -> Floats:
    """Round to 12 significant digits of `scale`, so that 0.9 − 0.8 equals 0.8 − 0.7."""
    return np.round(values, min(12 - int(np.ceil(np.log10(scale or 1))), 300))
