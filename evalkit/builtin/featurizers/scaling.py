"""Steps that reweight a matrix."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from evalkit.builtin.moments import moments
from evalkit.plugin import (
    Codes,
    Features,
    Task,
    Traits,
    Transform,
    Transformer,
    is_sparse,
    mapped,
    param,
)


@dataclass(frozen=True)
class Tfidf(Transformer):
    """Weight counts by their rarity, then give each row length 1.

    The weight is scikit-learn's: ln((1 + rows) / (1 + rows with the feature)) + 1.
    """

    threads = True
    non_negative = True

    sublinear: bool = param(False, "Use 1 + ln(count) in place of the count.")

    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        x = sparse.csr_array(features.values)
        rows_with = mapped(x, lambda values: (values != 0).astype(np.int32)).T @ np.ones(
            len(y), np.int32
        )
        idf = np.log((1 + len(y)) / (1 + rows_with)) + 1

        def transform(rows: Features) -> Features:
            x = sparse.csr_array(rows.values)
            weights = idf.take(x.indices)
            if self.sublinear:
                weights *= (
                    np.log(x.data, out=np.full(x.nnz, -1.0), where=x.data > 0, dtype=float) + 1
                )
            else:
                weights *= x.data
            weighted = mapped(x, lambda _: weights)
            lengths = np.sqrt(mapped(weighted, np.square).sum(axis=1))
            weighted.data /= np.repeat(np.where(lengths > 0, lengths, 1), np.diff(x.indptr))
            return rows.with_values(weighted)

        return transform

    def gives(self, before: Traits) -> Traits:
        return Traits(sparse=True, negative=before.negative)


@dataclass(frozen=True)
class Scale(Transformer):
    """Give each feature variance 1 and, unless the matrix is sparse, mean 0."""

    threads = True

    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        mean, variance = moments(features.values)
        # A constant column's variance is rounding error, which must not be blown up.
        constant = variance <= (len(y) * np.finfo(float).eps * mean) ** 2
        spread = np.sqrt(np.where(constant, 1, variance))

        def transform(rows: Features) -> Features:
            x = rows.values
            if is_sparse(x):
                return rows.with_values(mapped(x, lambda values: values / spread[x.indices]))
            centred = x - mean
            centred /= spread
            return rows.with_values(centred)

        return transform

    def gives(self, before: Traits) -> Traits:
        return Traits(before.sparse, before.negative or not before.sparse)
