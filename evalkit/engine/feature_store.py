"""The extracted features and the target of all rows, which every fold shares."""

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
    context: Task
    """With all of the data's classes, and no positive one unless the user or the file named it."""
    fixed_sizes: NDArray[Any] | None = None
    """Class sizes that every fold is given, so that a baseline has one answer for a whole run."""
    _totals: Once = field(default_factory=Once)

    def sums(self, extraction: Extraction, summand: Summand, fold: Fold, test: Matrix) -> ClassSums:
        """Sum the features by class over a fold's training rows, given its test features."""

        def of(values: Matrix, rows: Codes | slice) -> ClassSums:
            # An unlabelled row may count for any class, since it is subtracted again.
            y = self.target.values[rows].clip(0)
            return ClassSums.of(summand(values), y, len(self.target.classes))

        x = self.features[extraction].values
        return self._sum_training_rows(x, (extraction, summand), of, fold, test)

    def class_sizes(self, fold: Fold) -> NDArray[Any]:
        """Count the training rows of each class in a fold."""

        def of(rows: Codes | slice) -> NDArray[Any]:
            return np.bincount(self.target.values[rows].clip(0), minlength=len(self.target.classes))

        if self.fixed_sizes is not None:
            return self.fixed_sizes
        total = self._totals("sizes", lambda: of(np.s_[:]))
        return np.asarray(total - of(fold.test) - of(fold.unused))

    def totals(self, extraction: Extraction, fold: Fold, test: Matrix) -> NDArray[Any]:
        """Sum each feature over a fold's training rows."""
        x = self.features[extraction].values
        sums = self._sum_training_rows(x, extraction, lambda part, _: part.sum(axis=0), fold, test)
        return np.asarray(sums)

    def _sum_training_rows(
        self, x: Matrix, key: Hashable, of: Callable[[Matrix, Any], Sum], fold: Fold, test: Matrix
    ) -> Sum:
        """Sum the training rows, or subtract the others from the total if they are fewer."""

        def of_block(start: int, end: int) -> Sum:
            return of(_slice_rows(x, start, end), slice(start, end))

        if fold.train_size * 2 < fold.rows:
            train = fold.train
            return of(x[train], train)
        # Every fold needs the total, so the threads that would wait for it each take a piece.
        count = 1 + min(fold.rows // _ROWS_IN_A_PIECE, 3)
        blocks = pairwise(np.linspace(0, fold.rows, count + 1, dtype=int).tolist())
        pieces = [self._totals.start((key, a), partial(of_block, a, b)) for a, b in blocks]
        total = self._totals(key, lambda: reduce(add, (p.result() for p in pieces)))
        sums: Sum = total - of(test, fold.test)
        return sums - of(x[fold.unused], fold.unused) if len(fold.unused) else sums


def _slice_rows(x: Matrix, start: int, end: int) -> Matrix:
    """Return `x[start:end]` as a view, where SciPy would make a copy."""
    if not is_sparse(x):
        return x[start:end]
    block, offsets = type(x)((end - start, x.shape[1]), dtype=x.dtype), x.indptr[start : end + 1]
    block.data, block.indices = (each[offsets[0] : offsets[-1]] for each in (x.data, x.indices))
    block.indptr = offsets - offsets[0]
    return block
