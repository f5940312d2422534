"""Checks for a table whose rows are a time series, and are split as if they were not."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from evalkit.core.dataset import Dataset
from evalkit.core.run import Fold

_LAG = 20
_MIN_EXCESS, _MIN_Z = 0.1, 4


@dataclass(frozen=True)
class TimeNeighbours:
    """Rows that are next to each other in time share their label, and are split apart."""

    column: str
    agreement: float
    distant_agreement: float


def find_time_neighbours(dataset: Dataset, folds: Sequence[Fold]) -> TimeNeighbours | None:
    """Compare neighbours in time with rows further apart, which share a trend or a season too."""
    table, fold = dataset.inputs.table, folds[0]
    if table is None or len(dataset) < 5 * _LAG or not dataset.target.labelled.all():
        return None
    is_test = np.zeros(len(dataset), bool)
    is_test[fold.test] = True
    for name in (name for name in table.columns if f"{name} (month)" in table):
        times = table[name].to_numpy()
        order = np.lexsort((np.random.default_rng(0).random(len(times)), times))
        labels, tested = dataset.target.values[order], is_test[order]
        near = float(np.mean(labels[1:] == labels[:-1]))
        far = float(
            np.mean([np.mean(labels[lag:] == labels[:-lag]) for lag in range(_LAG, 2 * _LAG)])
        )
        noise = _MIN_Z * np.sqrt(far * (1 - far) / len(labels))
        is_mixed = np.count_nonzero(tested[1:] != tested[:-1]) > len(fold.test) / 2
        if is_mixed and near - far > max(noise, _MIN_EXCESS * (1 - far)):
            return TimeNeighbours(name, near, far)
    return None
