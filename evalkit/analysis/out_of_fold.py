"""The tested rows of a run's first repeat, in which no row comes twice."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalkit.analysis import inference
from evalkit.analysis.design import Design, Layout
from evalkit.core.arrays import Codes, Counts, Mask
from evalkit.core.run import Fold, Predictions, Run, System
from evalkit.metrics import Metric
from evalkit.metrics.measurement import Undefined
from evalkit.metrics.sample import Tally, pair


@dataclass(frozen=True, eq=False)
class Pool:
    """Its arrays have an entry for each tested row, fold after fold."""

    run: Run
    folds: Sequence[Fold]

    def __len__(self) -> int:
        return len(self.rows)

    @cached_property
    def design(self) -> Design:
        return Design(Layout.of(self.folds), self.run.rows, self.folds, self.run.positive)

    @cached_property
    def rows(self) -> NDArray[np.intp]:
        return np.concatenate([fold.test for fold in self.folds], dtype=np.intp)

    @cached_property
    def truth(self) -> Codes:
        return self.run.rows.labels[self.rows]

    @cached_property
    def fold(self) -> Codes:
        sizes = [len(fold.test) for fold in self.folds]
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    @property
    def trained(self) -> bool:
        """Whether the training rows are known, unlike for predictions made elsewhere."""
        return all(fold.train_size for fold in self.folds) and (
            self.run.provenance.split != "predictions"
        )

    @cached_property
    def class_sizes(self) -> Counts:
        """In all the data."""
        return np.bincount(self.run.rows.labels, minlength=len(self.run.rows.classes))

    @cached_property
    def unseen(self) -> NDArray[np.intp]:
        """The places of the rows whose class is not among their fold's training rows."""
        rows = self.run.rows
        could_be = self.class_sizes <= len(rows) - min(fold.train_size for fold in self.folds)
        if not self.trained or not could_be.any():
            return np.empty(0, np.intp)
        places, in_training = self.in_training(rows.labels, could_be)
        return places[np.flatnonzero(in_training == 0)]

    def labels(self, system: System) -> Codes:
        return np.concatenate([part.labels for part in system.tested[: len(self.folds)]])

    def predictions(self, system: System) -> Predictions:
        return Predictions.join(system.tested[: len(self.folds)])

    def by_fold(self, labels: Codes) -> list[Predictions]:
        ends = np.cumsum([len(fold.test) for fold in self.folds])
        return [Predictions(part) for part in np.split(labels, ends[:-1])]

    def in_training(self, keys: Codes, asked: Mask) -> tuple[NDArray[np.intp], Any]:
        """The places of tested rows whose key is `asked`, and how many training rows share it.

        `keys` has an entry for each row of the data, and `asked` one for each key.
        """
        wanted = asked[keys]
        places = np.flatnonzero(wanted[self.rows])
        held = [pair(self.fold[places], keys[self.rows[places]], len(asked))]
        for number, fold in enumerate(self.folds):
            held.append(keys[fold.unused[wanted[fold.unused]]] + np.int64(number * len(asked)))
        tally = Tally.of(np.concatenate(held), len(self.folds) * len(asked))
        everywhere = np.bincount(keys[wanted], minlength=len(asked))[keys[self.rows[places]]]
        return places, everywhere - tally.counts[tally.index[: len(places)]]

    def score(
        self, system: System, metric: Metric, places: Mask | NDArray[np.intp]
    ) -> float | None:
        """The metric on some of the tested rows."""
        rows = self.run.rows
        if metric.needs == "labels":
            truth, said = self.truth[places], Predictions(self.labels(system)[places])
            if not len(truth):
                return None
            return metric.score(truth, said, len(rows.classes), self.run.positive)
        chosen = np.zeros(len(rows), bool)
        chosen[self.rows[places]] = True
        measured = inference.measure(metric, self.design.on(chosen).answers(system.tested))
        return None if isinstance(measured, Undefined) else measured.value
