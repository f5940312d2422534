"""Where systems differ: scores and paired differences on each class, and on each slice."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from math import comb

import numpy as np

from evalkit import stats
from evalkit.analysis import inference
from evalkit.analysis.comparisons import winner_of
from evalkit.analysis.design import Design
from evalkit.analysis.out_of_fold import Pool
from evalkit.analysis.results import Measured
from evalkit.analysis.slicing import Division
from evalkit.core.run import Predictions, System
from evalkit.metrics import Metric
from evalkit.metrics.measurement import Undefined
from evalkit.stats import Difference


@dataclass(frozen=True)
class Gap:
    a: str
    b: str
    difference: Measured
    """a minus b."""
    p: float | None
    p_adjusted: float | None = None
    winner: str | None = None


@dataclass(frozen=True)
class Slice:
    by: str
    value: str
    rows: int
    """Tested in the first repeat."""
    scores: Mapping[str, Measured]
    gaps: tuple[Gap, ...]
    p_adjusted: float | None = None
    """Of the test that the best system is as accurate here as on the other rows."""
    weak: bool = False
    """Whether that test shows it to be less accurate here."""


@dataclass(frozen=True)
class Slicer:
    design: Design
    pool: Pool
    systems: Sequence[System]
    """Those that finished, in the order given."""
    best: System
    level: float

    def slices(self, divisions: Iterable[Division], metric: Metric) -> tuple[Slice, ...]:
        """The best system against each of the others. All slices are one family for Holm."""
        right = self.pool.labels(self.best) == self.pool.truth
        tested = [_needed(system.tested, metric) for system in self.systems]
        found, alone, below = [], [], []
        for division in divisions:
            index = division.index[self.pool.rows]
            sizes, correct = np.bincount(index), np.bincount(index, right)
            for at in np.flatnonzero(sizes).tolist():
                design = self.design.on(division.index == at)
                scores, gaps = self._compared(design, metric, tested)
                found.append(Slice(division.by, division.names[at], int(sizes[at]), scores, gaps))
                table = np.array([(correct[at], sizes[at]), (right.sum(), len(right))])
                table[1] -= table[0]
                alone.append(_unlike_the_rest(design, table) if table[1, 1] else None)
                below.append(correct[at] / sizes[at] < right.mean())

        raw = [gap.p for each in found for gap in each.gaps]
        # The best system was picked on these rows, so the pairs without it count as tests too.
        untested = [1.0] * (len(found) * comb(len(self.systems) - 1, 2))
        adjusted = iter(stats.holm([*raw, *untested]))
        return tuple(
            replace(
                each,
                gaps=tuple(decided(gap, next(adjusted), metric, self.level) for gap in each.gaps),
                p_adjusted=p,
                weak=bool(lower and p is not None and p <= 1 - self.level),
            )
            for each, p, lower in zip(found, stats.holm(alone), below, strict=True)
        )

    def _compared(
        self, design: Design, metric: Metric, tested: Sequence[Sequence[Predictions]]
    ) -> tuple[dict[str, Measured], tuple[Gap, ...]]:
        scores, measured = {}, {}
        for system, own in zip(self.systems, tested, strict=True):
            answers = [design.answers(own, repeat) for repeat in range(len(design.samples))]
            values = [inference.measure(metric, each) for each in answers]
            spreads = (
                inference.spread(metric, *each) for each in zip(answers, values, strict=True)
            )
            measured[system.name] = inference.all_defined(values)
            scores[system.name] = inference.interval(
                design, metric, inference.all_defined(spreads), self.level
            )
        order, best = list(measured), self.best.name
        pairs = [sorted([best, name], key=order.index) for name in order if name != best]
        return scores, tuple(
            gap(a, b, inference.contrast(design, metric, measured[a], measured[b], self.level))
            for a, b in pairs
        )


def gap(a: str, b: str, difference: Difference | Undefined) -> Gap:
    if isinstance(difference, Undefined):
        return Gap(a, b, difference, None)
    return Gap(a, b, difference.estimate, difference.p)


def decided(gap: Gap, adjusted: float | None, metric: Metric, level: float) -> Gap:
    if adjusted is None or isinstance(gap.difference, Undefined):
        return gap
    winner = winner_of((gap.a, gap.b), gap.difference, adjusted, metric, level)
    return replace(gap, p_adjusted=adjusted, winner=winner)


def _needed(tested: Sequence[Predictions], metric: Metric) -> Sequence[Predictions]:
    """Scores are most of the cost of taking some rows."""
    return [Predictions(part.labels) for part in tested] if metric.needs == "labels" else tested


def _unlike_the_rest(design: Design, table: np.ndarray) -> float:
    """Fisher's exact test on (correct, tested) rows, counted at their effective size."""
    from scipy.stats import hypergeom

    effect = max(1, design.layout.correction) * design.samples[0].crowding
    (correct, tested), (all_correct, rows) = (table / effect).cumsum(axis=0).round().astype(int)
    if not 0 < tested < rows:
        return 1.0
    shape = (rows, all_correct, tested)
    return min(
        1.0, 2 * float(min(hypergeom.cdf(correct, *shape), hypergeom.sf(correct - 1, *shape)))
    )
