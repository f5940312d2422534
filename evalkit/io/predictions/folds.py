"""The folds in which the rows were tested."""

from collections.abc import Sequence

import numpy as np

from evalkit.core import limits
from evalkit.core.arrays import Codes
from evalkit.core.errors import InputError, LimitError
from evalkit.core.run import Fold
from evalkit.io.predictions.joining import Joined
from evalkit.io.predictions.row_keys import ABSENT


def read_folds(predictions: Sequence[Joined]) -> tuple[Fold, ...]:
    """Those that the files give, which must be the same in all that do. Else one test set."""
    lead = next((each for each in predictions if "fold" in each.sheet.counts), predictions[0])
    numbers = _numbers(lead)
    for each in predictions:
        alike = np.array_equal(each.lines == ABSENT, lead.lines == ABSENT)
        if not alike or ("fold" in each.sheet.counts and not _same(_numbers(each), numbers)):
            raise InputError(
                f"{each.sheet.name} and {lead.sheet.name} have different repeats or folds, so "
                "their rows cannot be paired. Make both with the same splits and seed."
            )
    folds: list[Fold] = []
    rows = numbers.shape[1]
    for repeat, own in enumerate(numbers):
        order = np.argsort(own, kind="stable").astype(np.int32)[np.count_nonzero(own == ABSENT) :]
        cuts = np.flatnonzero(np.diff(own[order])) + 1
        if len(folds) + len(cuts) >= limits.SPLITS:
            raise LimitError(f"{lead.sheet.name} has more folds than the limit, {limits.SPLITS:,}.")
        tests = np.split(order, cuts)
        folds += [Fold(test, order[:0], rows, repeat) for test in tests if len(test)]
    return tuple(folds)


def _numbers(joined: Joined) -> Codes:
    """Repeats by rows: the fold that tested the row, or `ABSENT`."""
    fold, lines = joined.sheet.counts.get("fold"), joined.lines
    return np.where(lines == ABSENT, ABSENT, np.int32(0) if fold is None else fold[lines])


def _same(a: Codes, b: Codes) -> bool:
    """Whether both cut the rows alike, however the folds are numbered."""
    return all(
        len(np.unique(x.astype(np.int64) << 32 | y)) == len(np.unique(x)) == len(np.unique(y))
        for x, y in zip(a + 1, b + 1, strict=True)
    )
