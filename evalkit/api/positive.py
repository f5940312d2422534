"""Which class precision, recall and F1 are about."""

from collections.abc import Mapping, Sequence

import numpy as np

from evalkit.core.arrays import Codes
from evalkit.core.errors import UsageError, suggestion

_CONVENTIONAL = ("1", "true", "yes", "pos", "positive")


def positive_class(
    classes: Sequence[str], labels: Codes, asked: object, directives: Mapping[str, str]
) -> int:
    """The one asked for, or named by the file, or by convention; else the rarest of `labels`."""
    if asked is None:
        asked = directives.get("pos-label")
    if asked is not None:
        found = _matches(str(asked), classes)
        if len(found) != 1:
            near = suggestion(str(asked), classes)
            raise UsageError(f"The positive class {str(asked)!r} is not a class. {near}")
        return found[0]
    counts = np.bincount(labels, minlength=len(classes))
    for name in _CONVENTIONAL:
        if found := [each for each in _matches(name, classes) if counts[each]]:
            return found[0]
    # Among equals the last, so that of 0 and 4 it is 4.
    return int(np.flatnonzero(counts == counts[counts > 0].min())[-1])


def _matches(name: str, classes: Sequence[str]) -> list[int]:
    if name in classes:
        return [classes.index(name)]
    return [code for code, each in enumerate(classes) if _meaning(each) == _meaning(name)]


def _meaning(label: str) -> object:
    try:
        return float(label)
    except ValueError:
        return label.strip().casefold()
