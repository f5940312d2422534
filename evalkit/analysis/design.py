"""Infers the design of an experiment from its splits, never from the splitter's name."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from evalkit.core.arrays import Codes, Mask
from evalkit.core.run import Fold, Predictions, Rows
from evalkit.core.target import Target
from evalkit.metrics.prediction_set import PredictionSet
from evalkit.metrics.sample import Sample

LayoutKind = Literal["one", "folds", "holdouts", "pooled"]
"""One test set; cross-validation; repeated random holdouts; or other splits, which are pooled."""
_DRIFT_ALPHA = 0.01


@dataclass(frozen=True)
class SplitLayout:
    """How the splits relate to each other. It is known before any training."""

    kind: LayoutKind
    repeats: tuple[range, ...]
    """Positions of the folds that make up each repeat. No repeat tests a row twice."""
    test_size: float
    train_size: float

    @classmethod
    def of(cls, folds: Sequence[Fold]) -> Self:
        repeats = _find_repeats(folds)
        kind: LayoutKind = "pooled"
        if len(folds) == 1:
            kind = "one"
        elif all(_is_partition([folds[at] for at in repeat]) for repeat in repeats):
            kind = "folds"
        elif all(fold.train_size for fold in folds) and (
            len(repeats) > len({fold.repeat for fold in folds})
            or len(repeats) == len(folds)
            or not any(len(fold.unused) for fold in folds)
        ):
            kind, repeats = "holdouts", tuple(range(at, at + 1) for at in range(len(folds)))
        sizes = np.mean([(len(fold.test), fold.train_size) for fold in folds], axis=0)
        return cls(kind, repeats, float(sizes[0]), float(sizes[1]))

    @property
    def folds(self) -> int:
        return len(self.repeats[0])

    @property
    def compares_algorithms(self) -> bool:
        """Whether the verdict is about the learning methods, and not about these fitted models."""
        return self.kind in ("folds", "holdouts")

    @property
    def test_over_train(self) -> float:
        return 1 / (self.folds - 1) if self.kind == "folds" else self.test_size / self.train_size

    @property
    def correction(self) -> float:
        """Nadeau and Bengio's factor for the overlap of training sets."""
        if self.kind == "folds":
            return 1 + self.folds * self.test_over_train
        return 1 / len(self.repeats) + self.test_over_train if self.compares_algorithms else 1


def _find_repeats(folds: Sequence[Fold]) -> tuple[range, ...]:
    """Group the folds into repeats. A repeat also ends where a row is tested a second time."""
    starts, last_tested = [0], np.full(folds[0].rows, -1, np.int32)
    for at, fold in enumerate(folds):
        is_new = fold.repeat != folds[at - 1].repeat
        if at and (is_new or last_tested[fold.test].max() >= starts[-1]):
            starts.append(at)
        last_tested[fold.test] = at
    return tuple(map(range, starts, [*starts[1:], len(folds)]))


def _is_partition(folds: Sequence[Fold]) -> bool:
    tested = sum(len(fold.test) for fold in folds)
    if len(folds) < 2 or tested == folds[0].rows:
        return len(folds) > 1
    # Rows may be set aside, as long as no fold trains on them.
    unused = folds[0].unused
    same_unused = all(np.array_equal(fold.unused, unused) for fold in folds)
    return tested + len(unused) == folds[0].rows and same_unused


def _drifts(target: Target, folds: Sequence[Fold]) -> bool:
    """Whether the folds' targets differ more than those of independent rows would, by χ²."""
    from scipy.special import chdtrc

    strata = target.strata
    counts = np.array([np.bincount(strata[f.test], minlength=strata.max() + 1) for f in folds])
    counts = counts[:, counts.any(axis=0)]
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    df = (counts.shape[0] - 1) * (counts.shape[1] - 1)
    return bool(df and chdtrc(df, ((counts - expected) ** 2 / expected).sum()) < _DRIFT_ALPHA)


@dataclass(frozen=True)
class Design:
    """The test rows of each repeat, and how the splits relate, which decides the method."""

    layout: SplitLayout
    folds: Sequence[Fold]
    target: Target
    """Of all the rows of the data, as are `clusters` and `subset`."""
    clusters: Codes | None = None
    subset: Mask | None = None
    """If set, only these rows are scored."""

    @classmethod
    def of(cls, rows: Rows, folds: Sequence[Fold]) -> Self:
        layout, clusters = SplitLayout.of(folds), rows.clusters
        if layout.kind == "pooled" and len(layout.repeats) == 1 and _drifts(rows.target, folds):
            # Rows that are close in time are alike, so only the periods are independent.
            clusters = np.zeros(len(rows), np.int32)
            for number, fold in enumerate(folds):
                clusters[fold.test] = number
        return cls(layout, folds, rows.target, clusters)

    def restrict(self, subset: Mask) -> Self:
        """Return the same design on some of the rows."""
        return replace(self, subset=subset if self.subset is None else subset & self.subset)

    @cached_property
    def _repeats(self) -> list[tuple[Sample, Target]]:
        return [self._select_rows(repeat) for repeat in self.layout.repeats]

    def _select_rows(self, repeat: range) -> tuple[Sample, Target]:
        tests = [self.folds[at].test for at in repeat]
        if self.subset is not None:
            tests = [test[self.subset[test]] for test in tests]
        rows = np.concatenate(tests, dtype=np.intp)
        sizes = np.array([len(test) for test in tests]) if self.layout.kind == "folds" else None
        clusters = None if self.clusters is None else self.clusters[rows]
        return Sample.of(len(rows), sizes, clusters), self.target[rows]

    @cached_property
    def samples(self) -> list[Sample]:
        """The folds and clusters of each repeat's test rows."""
        return [sample for sample, _ in self._repeats]

    @property
    def test_targets(self) -> list[Target]:
        """The true values of each repeat's test rows."""
        return [target for _, target in self._repeats]

    def prediction_sets(self, predictions: Sequence[Predictions]) -> Iterator[PredictionSet]:
        """Arrange a system's predictions, which are given for every fold, by repeat."""
        for folds, (sample, target) in zip(self.layout.repeats, self._repeats, strict=True):
            parts = [predictions[at] for at in folds]
            if self.subset is not None:
                parts = [predictions[at][self.subset[self.folds[at].test]] for at in folds]
                parts = [part for part in parts if len(part.labels)] or parts[:1]
            yield PredictionSet(sample, target, parts)

    @property
    def clustered(self) -> bool:
        return any(len(sample.clusters) for sample in self.samples)

    @property
    def independent(self) -> bool:
        """Whether the rows are one independent sample, as Wilson's and McNemar's methods assume."""
        return not self.layout.compares_algorithms and len(self.samples) == 1 and not self.clustered

    @property
    def df(self) -> float:
        """The degrees of freedom of the t distribution for intervals and tests."""
        if self.layout.kind == "holdouts":
            return len(self.samples) - 1
        if self.layout.kind == "folds":
            return max(1, sum(max(0, len(sample.folds) - 1) for sample in self.samples))
        if not self.clustered:
            return math.inf
        # A few large clusters carry most of the variance, so very unequal clusters count as fewer:
        # at most a quarter more than Kish's effective number.
        count = min(min(s.cluster_count, 1.25 * len(s) / s.design_effect) for s in self.samples)
        return max(1, count - 1)
