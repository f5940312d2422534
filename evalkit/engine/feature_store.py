"""The extracted features and the labels of all rows, which every fold draws on."""

from collections.abc import Callable, Hashable, Mapping
from dataclasses import dataclass, field
from functools import partial, reduce
from itertools import pairwise
from operator import add
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from evalkit.core.arrays import Codes, Matrix, is_sparse
from evalkit.core.run import Fold
from evalkit.core.target import Target
from evalkit.engine.once import Once
from evalkit.pipeline.planning import Extraction
from evalkit.plugin import ClassSums, Features, Task

_ROWS_IN_A_PIECE = 300_000

Summand = Callable[[Matrix], Matrix]
Sum = TypeVar("Sum", ClassSums, NDArray[Any])


@dataclass(frozen=True, eq=False)
class FeatureStore:
    features: Mapping[Extraction, Features]
    target: Target
    clusters: Codes | None
    task: Task
    """With all of the data's classes."""
    _totals: Once = field(default_factory=Once)

    def sums(self, extraction: Extraction, summand: Summand, fold: Fold, test: Matrix) -> ClassSums:
        """The sums of each class in a fold's training rows. `test` is its test rows' features."""

        def of(values: Matrix, rows: Codes | slice) -> ClassSums:
            # A row to predict has no class. Any will do, as it is taken away again.
            return ClassSums.of(
                summand(values), self.target.values[rows].clip(0), len(self.task.classes)
            )

        return self._of_training_rows(extraction, summand, of, fold, test)

    def class_sizes(self, fold: Fold) -> NDArray[Any]:
        """In a fold's training rows."""

        def of(rows: Codes | slice) -> NDArray[Any]:
            return np.bincount(self.target.values[rows].clip(0), minlength=len(self.task.classes))

        total = self._totals("sizes", lambda: of(np.s_[:]))
        # Imported predictions have no training rows, so their baselines are fitted on all rows.
        return np.asarray(total - of(fold.test) - of(fold.unused)) if fold.train_size else total

    def totals(self, extraction: Extraction, fold: Fold, test: Matrix) -> NDArray[Any]:
        """Each feature's sum in a fold's training rows."""
        return np.asarray(
            self._of_training_rows(extraction, None, lambda x, _: x.sum(axis=0), fold, test)
        )

    def _of_training_rows(
        self,
        extraction: Extraction,
        key: Hashable,
        of: Callable[[Matrix, Any], Sum],
        fold: Fold,
        test: Matrix,
    ) -> Sum:
        """Directly, or as the total less the other rows: whichever visits fewer."""
        x = self.features[extraction].values

        def of_block(start: int, end: int) -> Sum:
            return of(_block(x, start, end), slice(start, end))

        if fold.train_size * 2 < fold.rows:
            train = fold.train
            return of(x[train], train)
        # Every fold needs the total, so the threads that would wait for it each take a piece.
        cuts = np.linspace(
            0, fold.rows, 2 + min(fold.rows // _ROWS_IN_A_PIECE, 3), dtype=int
        ).tolist()
        pieces = [
            self._totals.started((extraction, key, a), partial(of_block, a, b))
            for a, b in pairwise(cuts)
        ]
        total = self._totals((extraction, key), lambda: reduce(add, (p.result() for p in pieces)))
        sums: Sum = total - of(test, fold.test)
        if len(fold.unused):
            sums = sums - of(x[fold.unused], fold.unused)
        return sums


def _block(x: Matrix, start: int, end: int) -> Matrix:
    """`x[start:end]`, which SciPy would copy."""
    if not is_sparse(x):
        return x[start:end]
    block, offsets = type(x)((end - start, x.shape[1]), dtype=x.dtype), x.indptr[start : end + 1]
    block.data, block.indices = (each[offsets[0] : offsets[-1]] for each in (x.data, x.indices))
    block.indptr = offsets - offsets[0]
    return block
