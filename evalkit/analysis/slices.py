"""Scores and paired differences on slices of the data, such as the values of a column."""

import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import combinations
from typing import Self

import numpy as np
import polars as pl

from evalkit import stats
from evalkit.analysis.comparisons import Comparison, decide_winners
from evalkit.analysis.design import Design
from evalkit.analysis.intervals_and_tests import (
    Measured,
    Measurements,
    confidence_interval,
    paired_test,
)
from evalkit.analysis.weak_slices import Contrast, SliceTester
from evalkit.core import limits
from evalkit.core.arrays import Codes, Floats, Mask
from evalkit.core.dataset import MISSING_CATEGORY, encode_categories
from evalkit.core.errors import UsageError
from evalkit.core.run import Predictions, Rows, System
from evalkit.io.column_names import find_column
from evalkit.io.column_types import MISSING_NUMBER
from evalkit.metrics.base import Metric

_QUANTILES = (0.25, 0.5, 0.75)
_FEW_NUMBERS = 10
"""A numeric column with more distinct values than this is cut into quartiles."""


@dataclass(frozen=True)
class Slicing:
    """One way of dividing the rows into slices."""

    by: str
    names: Sequence[str]
    index: Codes
    """Each row's position in `names`."""

    @classmethod
    def by_value(cls, by: str, names: Sequence[str], index: Codes, limit: int) -> Self:
        """Make a slice of each value. Past the limit, the rarest values share one slice."""
        if len(names) <= limit:
            return cls(by, names, index)
        kept = np.sort(np.argsort(-np.bincount(index), stable=True)[: limit - 1])
        renumbered = np.full(len(names), len(kept), np.int32)
        renumbered[kept] = np.arange(len(kept))
        return cls(by, [*(names[code] for code in kept), "(all others)"], renumbered[index])

    @classmethod
    def by_quartile(cls, by: str, values: Floats) -> Self:
        present = values[~np.isnan(values)]
        tops = np.unique(np.quantile(present, [*_QUANTILES, 1], method="inverted_cdf"))
        bottoms = [present.min(), *(present[present > top].min() for top in tops[:-1])]
        names = [
            f"{low:.10g}" if low == top else f"{low:.10g} to {top:.10g}"
            for low, top in zip(bottoms, tops, strict=True)
        ]
        return cls(by, [*names, MISSING_CATEGORY], tops.searchsorted(values).astype(np.int32))


@dataclass(frozen=True)
class Slice:
    by: str
    value: str
    rows: int
    """The number of its rows that the first repeat tests."""
    scores: Mapping[str, Measured]
    comparisons: Sequence[Comparison]
    p_adjusted: float | None = None
    """Of the test that the leader does as well here as on the other rows, if both have a score."""
    weak: bool = False
    """Whether that test shows that the leader does worse here."""


def slice_column(rows: Rows, name: str) -> pl.Series:
    if (found := find_column(name, rows.columns.columns)) is None:
        raise UsageError(
            f"The run did not keep a column {name!r}. Give --slice {name} to the command that "
            "makes the run."
        )
    return rows.columns[found].cast(pl.String)


def make_slicings(rows: Rows, names: Sequence[str]) -> Iterator[Slicing]:
    """Slice by the length of the text, if there is any, and by each named column."""
    if rows.text is not None:
        lengths = rows.text.str.strip_chars().str.len_chars()
        yield Slicing.by_quartile("text length", lengths.to_numpy().astype(np.float64))
    for name in dict.fromkeys(names):
        column = slice_column(rows, name).str.strip_chars().replace("", None)
        values = column.cast(pl.Float64, strict=False).fill_nan(None)
        words = column.filter(values.is_null()).drop_nulls().str.to_lowercase()
        numeric = words.is_in(MISSING_NUMBER).all() and values.is_finite().all()
        if numeric and values.n_unique() > _FEW_NUMBERS:
            yield Slicing.by_quartile(name, values.to_numpy())
        else:
            yield Slicing.by_value(name, *encode_categories(column), limits.SLICES)


def compare_slices(
    design: Design,
    slicings: Iterable[Slicing],
    systems: Sequence[System],
    leader: str,
    metric: Metric,
    level: float,
) -> list[Slice]:
    """On each slice, compare the leader with each other system, and with itself on other rows."""
    predictions = {system.name: system.tested for system in systems}
    if metric.needs == "labels":  # Scores are most of the cost of selecting rows.
        predictions = {k: tuple(Predictions(p.labels) for p in v) for k, v in predictions.items()}
    pairs = [pair for pair in combinations(predictions, 2) if leader in pair]
    first_repeat = np.concatenate([design.folds[at].test for at in design.layout.repeats[0]])

    overall = Measurements.of(metric, design.prediction_sets(predictions[leader]))
    against_rest = SliceTester(design, metric, predictions[leader], overall)
    contrasts: list[Contrast | None] = []

    def compare(by: str, value: str, rows: Mask) -> Slice:
        part, measured, scores = design.restrict(rows), {}, {}
        for name, folds in predictions.items():
            measured[name] = Measurements.of(metric, part.prediction_sets(folds))
            scores[name] = confidence_interval(part, metric, measured[name].variances, level)
        test = partial(paired_test, part, metric, level=level)
        comparisons = [Comparison.of(a, b, test(measured[a], measured[b])) for a, b in pairs]
        contrasts.append(against_rest.test(rows, part, measured[leader]))
        return Slice(by, value, len(part.samples[0]), scores, comparisons)

    slices = [
        compare(slicing.by, slicing.names[code], slicing.index == code)
        for slicing in slicings
        for code in np.flatnonzero(np.bincount(slicing.index[first_repeat])).tolist()
    ]
    # The leader was picked on these rows, so the pairs without it count as tests too.
    untested = len(slices) * math.comb(len(systems) - 1, 2)
    family = [pair for each in slices for pair in each.comparisons]
    decided = iter(decide_winners(family, metric, level, untested))
    adjusted = stats.holm(contrast.p if contrast else None for contrast in contrasts)
    return [
        replace(
            each,
            comparisons=[next(decided) for _ in pairs],
            p_adjusted=p,
            weak=bool(contrast and contrast.worse and p is not None and p <= 1 - level),
        )
        for each, contrast, p in zip(slices, contrasts, adjusted, strict=True)
    ]
