"""Reads the design of an experiment from its splits, never from the splitter's name."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
from numpy.typing import NDArray

from evalkit.core.run import Fold, Predictions, Rows, Run
from evalkit.metrics.base import Answers
from evalkit.metrics.sample import Sample

Kind = Literal["one", "folds", "holdouts", "pooled"]


@dataclass(frozen=True)
class Layout:
    """How the splits relate to each other. It is known before any training."""

    kind: Kind
    repeats: tuple[range, ...]
    """Positions of the folds that make up each repeat. No repeat tests a row twice."""
    test_size: float
    train_size: float

    @classmethod
    def of(cls, folds: Sequence[Fold]) -> Self:
        repeats = _repeats(folds)
        kind: Kind = "pooled"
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
    def retrains(self) -> bool:
        """Whether the verdict is about the methods, rather than about these fitted models."""
        return self.kind in ("folds", "holdouts")

    @property
    def test_over_train(self) -> float:
        return 1 / (self.folds - 1) if self.kind == "folds" else self.test_size / self.train_size

    @property
    def correction(self) -> float:
        """Nadeau and Bengio's factor for the overlap of training sets."""
        if self.kind == "folds":
            return 1 + self.folds * self.test_over_train
        return 1 / len(self.repeats) + self.test_over_train if self.retrains else 1


def _repeats(folds: Sequence[Fold]) -> tuple[range, ...]:
    """A repeat also ends where a row comes round again, whatever the splitter says."""
    starts, last_tested = [0], np.full(folds[0].rows, -1, np.int32)
    for at, fold in enumerate(folds):
        if at and (
            fold.repeat != folds[at - 1].repeat or last_tested[fold.test].max() >= starts[-1]
        ):
            starts.append(at)
        last_tested[fold.test] = at
    return tuple(map(range, starts, [*starts[1:], len(folds)]))


def _is_partition(folds: Sequence[Fold]) -> bool:
    tested = sum(len(fold.test) for fold in folds)
    if len(folds) < 2 or tested == folds[0].rows:
        return len(folds) > 1
    # Rows may be set aside, as long as no fold trains on them.
    unused = folds[0].unused
    return tested + len(unused) == folds[0].rows and all(
        np.array_equal(fold.unused, unused) for fold in folds
    )


@dataclass(frozen=True)
class Design:
    """The tested rows of each repeat, and the rule that their layout calls for."""

    layout: Layout
    rows: Rows
    folds: Sequence[Fold]
    positive: int
    chosen: NDArray[np.bool_] | None = None

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(Layout.of(run.folds), run.rows, run.folds, run.positive)

    def on(self, chosen: NDArray[np.bool_]) -> Self:
        """The same design on some of the rows: `chosen` has an entry for each row of the data."""
        return replace(self, chosen=chosen if self.chosen is None else chosen & self.chosen)

    def about(self, positive: int) -> Self:
        """The same design with another positive class."""
        return replace(self, positive=positive)

    @cached_property
    def samples(self) -> tuple[Sample, ...]:
        return tuple(map(self._sample, self.layout.repeats))

    def _sample(self, repeat: range) -> Sample:
        tests = [self.folds[at].test for at in repeat]
        if self.chosen is not None:
            tests = [test[self.chosen[test]] for test in tests]
        rows, data = np.concatenate(tests, dtype=np.intp), self.rows
        sizes = np.array([len(test) for test in tests]) if self.layout.kind == "folds" else None
        units = None if data.units is None else data.units[rows]
        return Sample.of(data.labels[rows], len(data.classes), self.positive, sizes, units)

    def answers(self, tested: Sequence[Predictions], repeat: int = 0) -> Answers:
        """One repeat of a system's predictions, which are given for every fold."""
        folds = self.layout.repeats[repeat]
        parts = [tested[at] for at in folds]
        if self.chosen is not None:
            parts = [tested[at][self.chosen[self.folds[at].test]] for at in folds]
            parts = [part for part in parts if len(part.labels)] or parts[:1]
        return Answers(self.samples[repeat], parts)

    @property
    def grouped(self) -> bool:
        return any(len(sample.units) for sample in self.samples)

    @property
    def textbook(self) -> bool:
        """Whether the rows are one independent sample, as Wilson and McNemar suppose."""
        return not self.layout.retrains and len(self.samples) == 1 and not self.grouped

    @property
    def df(self) -> float:
        if self.layout.kind == "holdouts":
            return len(self.samples) - 1
        if self.layout.kind == "folds":
            return max(1, sum(max(0, len(sample.folds) - 1) for sample in self.samples))
        if not self.grouped:
            return math.inf
        # A few large groups carry most of the variance, so very unequal groups count as fewer:
        # at most a quarter more than Kish's effective number.
        groups = min(min(s.independent, 1.25 * len(s) / s.crowding) for s in self.samples)
        return max(1, groups - 1)
