"""The test rows of a run's first repeat, in which no row occurs twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evalkit.analysis.design import Design, SplitLayout
from evalkit.analysis.intervals_and_tests import measure
from evalkit.core.arrays import Codes, Counts, Mask, ValueCounts, encode_pairs
from evalkit.core.run import Fold, Predictions, Run, System
from evalkit.metrics.base import Metric
from evalkit.metrics.measurement import Undefined

Positions: TypeAlias = NDArray[np.intp]
"""Positions in the arrays of an `OutOfFold`."""


@dataclass(frozen=True, eq=False)
class OutOfFold:
    """Its arrays have an entry for each test row, fold after fold."""

    run: Run
    folds: Sequence[Fold]

    @classmethod
    def of(cls, run: Run) -> Self:
        return cls(run, run.folds[: SplitLayout.of(run.folds).folds])

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def design(self) -> Design:
        return Design.of(self.run.rows, self.folds)

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        """Each entry's row in the data."""
        return np.concatenate([fold.test for fold in self.folds], dtype=np.intp)

    @cached_property
    def y_true(self) -> NDArray[Any]:
        return self.run.target.values[self.rows]

    @cached_property
    def fold(self) -> Codes:
        sizes = [len(fold.test) for fold in self.folds]
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    @property
    def knows_training_rows(self) -> bool:
        imported = self.run.provenance.split == "predictions"
        return all(fold.train_size for fold in self.folds) and not imported

    def y_pred(self, system: System) -> NDArray[Any]:
        return np.concatenate([part.labels for part in system.tested[: len(self.folds)]])

    def predictions(self, system: System) -> Predictions:
        return Predictions.join(system.tested[: len(self.folds)])

    def split_by_fold(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        return np.split(values, np.cumsum([len(fold.test) for fold in self.folds])[:-1])

    def count_in_training(self, keys: Codes, wanted: Mask) -> tuple[Positions, Counts]:
        """Find the test rows whose key is wanted, and count their fold's training rows with it.

        `keys` has an entry for each row of the data, and `wanted` has one for each key.
        """
        selected = wanted[keys]
        positions = np.flatnonzero(selected[self.rows])
        test_keys = keys[self.rows[positions]]
        held_out = [encode_pairs(self.fold[positions], test_keys, len(wanted))]
        for number, fold in enumerate(self.folds):
            unused = fold.unused[selected[fold.unused]]
            held_out.append(keys[unused] + np.int64(number * len(wanted)))
        counts = ValueCounts.of(np.concatenate(held_out), len(self.folds) * len(wanted))
        totals = np.bincount(keys[selected], minlength=len(wanted))[test_keys]
        return positions, totals - counts.counts[counts.index[: len(positions)]]

    def complement(self, positions: Positions) -> Mask:
        others = np.ones(len(self), bool)
        others[positions] = False
        return others

    def score(self, system: System, metric: Metric, positions: Mask | Positions) -> float | None:
        """Compute the metric on some of the test rows."""
        rows = self.rows[positions]
        if metric.needs == "labels":
            y_pred = Predictions(self.y_pred(system)[positions])
            return metric.evaluate(self.run.target[rows], y_pred) if len(rows) else None
        subset = np.zeros(len(self.run.rows), bool)
        subset[rows] = True
        [tested] = self.design.restrict(subset).prediction_sets(system.tested)
        return None if isinstance(result := measure(metric, tested), Undefined) else result.value
