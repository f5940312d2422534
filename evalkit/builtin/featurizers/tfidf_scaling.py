"""TF-IDF weighting and standardization."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from evalkit.core.arrays import Codes, is_sparse
from evalkit.features.matrix import moments
from evalkit.plugin import Features, Task, Traits, Transform, Transformer, mapped, param


@dataclass(frozen=True)
class Tfidf(Transformer):
    """Weight counts by inverse document frequency, then scale each row to unit L2 norm.

    The weight is scikit-learn's: ln((1 + rows) / (1 + rows with the feature)) + 1.
    """

    threads = True
    non_negative = True

    sublinear: bool = param(False, "Use 1 + ln(count) in place of the count.")

    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        x = sparse.csr_array(features.values)
        occurs = mapped(x, lambda values: (values != 0).astype(np.int32))
        document_frequency = occurs.T @ np.ones(len(y), np.int32)
        idf = np.log((1 + len(y)) / (1 + document_frequency)) + 1

        def transform(rows: Features) -> Features:
            x = sparse.csr_array(rows.values)
            weights = idf.take(x.indices)
            if self.sublinear:
                logs = np.log(x.data, out=np.full(x.nnz, -1.0), where=x.data > 0, dtype=float)
                weights *= logs + 1
            else:
                weights *= x.data
            weighted = mapped(x, lambda _: weights)
            norms = np.sqrt(mapped(weighted, np.square).sum(axis=1))
            weighted.data /= np.repeat(np.where(norms > 0, norms, 1), np.diff(x.indptr))
            return rows.with_values(weighted)

        return transform

    def gives(self, before: Traits) -> Traits:
        return Traits(sparse=True, negative=before.negative)


@dataclass(frozen=True)
class Scale(Transformer):
    """Standardize each feature to variance 1 and, unless the matrix is sparse, mean 0."""

    threads = True

    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        mean, variance = moments(features.values)
        # A constant column's variance is rounding error, which must not be amplified.
        constant = variance <= (len(y) * np.finfo(float).eps * mean) ** 2
        std = np.sqrt(np.where(constant, 1, variance))

        def transform(rows: Features) -> Features:
            x = rows.values
            if is_sparse(x):
                return rows.with_values(mapped(x, lambda values: values / std[x.indices]))
            centred = x - mean
            centred /= std
            return rows.with_values(centred)

        return transform

    def gives(self, before: Traits) -> Traits:
        return Traits(before.sparse, before.negative or not before.sparse)
