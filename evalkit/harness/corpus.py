"""The extracted features and the labels of all rows, which every fold draws on."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

import numpy as np

from evalkit.dataset import Codes, Matrix
from evalkit.harness.once import Once
from evalkit.plugin import ClassSums, Features, Task
from evalkit.plugin.pipeline import Extraction
from evalkit.run import Fold

Summand = Callable[[Matrix], Matrix]


@dataclass(frozen=True, eq=False)
class Corpus:
    features: Mapping[Extraction, Features]
    labels: Codes
    units: Codes | None
    task: Task
    """With all of the data's classes."""
    _totals: Once = field(default_factory=Once)

    def sums(self, extraction: Extraction, summand: Summand, fold: Fold, test: Matrix) -> ClassSums:
        """The sums of a fold's training rows, by whichever way visits fewer rows."""
        x = self.features[extraction].values

        def of(values: Matrix, rows: Codes | slice) -> ClassSums:
            # A row to predict has no class. Any will do, as it is taken away again.
            return ClassSums.of(summand(values), self.labels[rows].clip(0), len(self.task.classes))

        if fold.train_size * 2 < fold.rows:
            train = fold.train
            return of(x[train], train)
        total = self._totals((extraction, summand), lambda: of(x, np.s_[:]))
        sums = total - of(test, fold.test)
        return sums - of(x[fold.unused], fold.unused) if len(fold.unused) else sums
