"""Checks that probabilities were given to the right classes."""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from evalkit.core.arrays import Codes
from evalkit.core.errors import InputError, listing
from evalkit.core.target import NO_CLASS
from evalkit.io.predictions import names, parsing
from evalkit.io.predictions.probabilities import Probabilities, roc_area

_FALSE_ALARMS = 0.001


def check_classes(
    source: str,
    scores: Probabilities,
    lines: Codes,
    y_true: Codes,
    y_pred: Codes | None,
    classes: Sequence[str],
) -> None:
    """Refuse probabilities that go against the predictions or, if assumed, the true labels."""
    first, read_as = scores.columns[0].name, [classes[code] for code in scores.codes]
    is_lone = len(scores.columns) == 1
    may_be_true_class = is_lone and "true" in names.split_words(first)
    cause = None
    if y_pred is not None:
        areas, is_reversed = _rank_classes(scores, lines, y_pred)
        # Predictions from any threshold on the probability have an area of 1.
        if is_reversed or (may_be_true_class and min(areas, default=0) < 0.99):
            cause = "contradict its predictions"
    elif may_be_true_class and read_as[0].casefold() != "true":
        cause = "have no predictions to confirm it"
    if not cause and scores.is_assumed and _rank_classes(scores, lines, y_true, sure=True)[1]:
        cause = "do significantly worse than chance"
    if not cause:
        return
    if is_lone:
        options = " or ".join(f"p_{name}" for name in classes)
        read = f"If {first!r} is for the class {read_as[0]!r}"
        fix = f"Call the column after the class whose probability it is: {options}."
        fix += " Leave out a probability of each row's true class." if may_be_true_class else ""
    else:
        read = f"If its columns are for {listing(read_as)}, in that order"
        fix = "They may be in another order. Name each column p_<class>, after its class."
    if y_pred is not None:
        fix += " If they do not belong to these predictions, leave them out with --ignore."
    raise InputError(f"{source}: {read}, the probabilities {cause}. {fix}")


def _rank_classes(
    scores: Probabilities, lines: Codes, labels: Codes, *, sure: bool = False
) -> tuple[list[float], bool]:
    """Return each class's ROC AUC, and whether any is reversed, by the Mann-Whitney test.

    Unless one must be `sure`, areas that are all 0 count as reversed on however few rows.
    """
    rows = np.flatnonzero(labels != NO_CLASS)
    rows = np.random.default_rng(0).choice(rows, min(len(rows), parsing.SAMPLE_ROWS), replace=False)
    limit = NormalDist().inv_cdf(_FALSE_ALARMS / len(scores.codes))
    areas, is_reversed = [], False
    for column, code in zip(scores.columns, scores.codes, strict=True):
        own = labels[rows] == code
        if 0 < (count := int(own.sum())) < len(rows):
            values = parsing.parse_floats(column.gather(lines[rows]))
            areas.append(roc_area(values.to_numpy(), own))
            pairs = count * (len(rows) - count)
            # The variance of the ranks allows for ties.
            error = np.sqrt(values.rank().to_numpy().var(ddof=1) / (pairs * len(rows)))
            is_reversed |= bool(areas[-1] - 0.5 < limit * error)
    return areas, is_reversed or (not sure and max(areas, default=1) == 0)
