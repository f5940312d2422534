"""The bootstrap and the permutation test of any metric. Rows of a unit stay together."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import numpy as np

from evalkit.core.arrays import Counts, Floats
from evalkit.core.run import Predictions
from evalkit.metrics import Counting, Metric
from evalkit.metrics.base import Answers
from evalkit.metrics.confusion_matrix import Margins
from evalkit.metrics.sample import pair
from evalkit.stats import Difference, bootstrap

_WORK = 12_000_000
"""Kinds times resamples. Past it, there are fewer resamples."""


@dataclass(frozen=True)
class Kinds:
    """Interchangeable units, each kind shown by the rows of one of them."""

    counts: Counts
    rows: Counts
    kind: Counts
    """Of each of those rows."""

    @classmethod
    def of(cls, metric: Metric, a: Answers, b: Answers) -> Self:
        sample = a.sample
        unit, rows, shared = sample.unit_numbers(), np.arange(len(sample)), len(sample.units)
        if not isinstance(metric, Counting):
            return cls(np.ones(sample.independent, np.int64), rows, unit)
        alone, together = rows[unit >= shared], rows[unit < shared]
        cells = pair(a.cells.index, b.cells.index, len(b.cells))[alone]
        _, first, counts = np.unique(cells, return_index=True, return_counts=True)
        return cls(
            np.concatenate([np.ones(shared, np.int64), counts]),
            np.concatenate([together, alone[first]]),
            np.concatenate([unit[together], shared + np.arange(len(counts))]),
        )


def resampled(
    metric: Metric, a: Answers, b: Answers, level: float, seed: int, least: int, *, permute: bool
) -> Difference:
    """a minus b, from at least `least` resamples."""
    kinds, rng = Kinds.of(metric, a, b), np.random.default_rng(seed)
    if isinstance(metric, Counting):
        mixed, work = _by_counts(metric, kinds, a, b), len(kinds.counts)
    else:
        mixed, work = _by_rows(metric, kinds, a, b), 1_000 + len(kinds.rows)
    resamples = max(least, min(bootstrap.RESAMPLES, _WORK // work))
    width = a.sample.classes

    def drawn(counts: Counts) -> Floats:
        return mixed(counts, None) - mixed(None, counts)

    def swapped(counts: Counts) -> Floats:
        return mixed(kinds.counts - counts, counts) - mixed(counts, kinds.counts - counts)

    result = bootstrap.bootstrap(kinds.counts, drawn, level, resamples, rng, width)
    if permute:
        return bootstrap.permutation(result, kinds.counts, swapped, resamples, rng, width)
    return result


Mixed = Callable[[Counts | None, Counts | None], Floats]
"""The metric, for each resample, of so many of each kind as a answered them and as b did."""


def _by_counts(metric: Counting, kinds: Kinds, a: Answers, b: Answers) -> Mixed:
    from scipy.sparse import csr_array

    width, positive = a.cells.width, a.sample.positive

    def margins(answers: Answers) -> csr_array:
        cell = answers.cells.index[kinds.rows]
        true, said = answers.cells.true[cell], answers.cells.said[cell]
        weights = np.concatenate([true == said, np.ones(2 * len(cell))])
        places = np.concatenate([true, width + true, 2 * width + said]), np.tile(kinds.kind, 3)
        return csr_array((weights, places), shape=(3 * width, len(kinds.counts)))

    matrices = margins(a), margins(b)

    def mixed(*counts: Counts | None) -> Floats:
        parts = [m @ each.T for m, each in zip(matrices, counts, strict=True) if each is not None]
        correct, true, predicted = np.split(np.sum(parts, axis=0).T, 3, axis=1)
        values: Floats = metric.of(Margins(correct, true, predicted, np.arange(width)), positive)
        return values

    return mixed


def _by_rows(metric: Metric, kinds: Kinds, a: Answers, b: Answers) -> Mixed:
    sample = a.sample
    both, truth = Predictions.join([a.predictions, b.predictions]), np.tile(sample.truth, 2)

    def mixed(*counts: Counts | None) -> Floats:
        sides = [side for side, each in enumerate(counts) if each is not None]
        rows = np.concatenate([kinds.rows + side * len(sample) for side in sides])
        times = np.hstack([each[:, kinds.kind] for each in counts if each is not None])
        taken = (np.repeat(rows, each) for each in times)
        values = [
            metric.score(truth[at], both[at], sample.classes, sample.positive) for at in taken
        ]
        return np.array(values, np.float64)

    return mixed
