"""Logistic regression, solved to its optimum."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from evalkit.builtin.classifiers.linear import STRENGTH, Hyperplanes, planes_of
from evalkit.builtin.classifiers.one_vs_rest import one_vs_rest_option
from evalkit.builtin.classifiers.sklearn_base import dense_if_faster
from evalkit.plugin import Codes, Linear, Matrix, Model, Task, is_sparse, mapped, param, stored


@dataclass(frozen=True)
class Logistic(Hyperplanes):
    """Logistic regression with an L2 penalty; multinomial for more than two classes."""

    probabilities = True

    C: float = param(1.0, STRENGTH, above=0)
    one_vs_rest: bool = one_vs_rest_option()

    def estimator(self, rows: int, task: Task) -> Any:
        from sklearn.linear_model import LogisticRegression

        # The tolerance is on the mean loss's gradient, in which a rare feature counts 1 / rows.
        # A small problem goes all the way to the optimum, as that costs next to nothing.
        tolerance = max(min(1e-4, 20 / rows) / math.sqrt(max(self.C, 1)), 3e-6)
        tolerance = 1e-8 if _is_small(rows, task) else tolerance
        weights = self._weights(task)
        return LogisticRegression(solver="newton-cg", tol=tolerance, class_weight=weights)

    def solve(self, x: Matrix, y: Codes, task: Task) -> Model:
        # The objective is C × loss + penalty, so C is a weight on every row. Scikit-learn's own
        # parameter for it is not the same in all supported versions. The bounds suit float32.
        weights = None if self.C == 1 else np.full(len(y), np.clip(self.C, 1e-20, 1e20))
        estimator = self.estimator(len(y), task)
        if _is_small(len(y), task):
            return planes_of(estimator.fit(x, y, sample_weight=weights))
        x = dense_if_faster(x, 0.2)
        basis = _private_features_merged(x) if is_sparse(x) else None
        x = x if basis is None else x @ basis
        # Single precision is enough unless the features are badly scaled.
        scaled = max(stored(x).max(initial=0), -float(stored(x).min(initial=0))) < 200
        if scaled and not is_sparse(x) and 0.5 < x[:1000].std() < 1.5:
            # On dense, standardized features L-BFGS gets as near the optimum sooner.
            estimator.set_params(
                solver="lbfgs", max_iter=1000, tol=1e-4 / math.sqrt(max(self.C, 1))
            )
        x = mapped(x, lambda values: values.astype(np.float32 if scaled else float, copy=False))
        model = planes_of(estimator.fit(x, y, sample_weight=weights))
        return model if basis is None else Linear(basis @ model.weights, model.bias)


def _is_small(rows: int, task: Task) -> bool:
    return rows * len(task.classes) < 10_000


def _private_features_merged(x: Matrix) -> Matrix | None:
    """An orthonormal basis in which the features that only one row has are one for each row.

    Under an L2 penalty their weights are proportional to their values, so the optimum is the same.
    Most n-grams occur once. The others are ordered by frequency, which suits the processor's cache.
    None if there are too few such features to gain by it.
    """
    rows_with = np.bincount(x.indices, minlength=x.shape[1])
    private = rows_with == 1
    if np.count_nonzero(private) < max(x.shape[0], x.nnz / 50):
        return None
    at = np.flatnonzero(private[x.indices] & (x.data != 0))
    rows = np.searchsorted(x.indptr, at, side="right") - 1
    values = x.data[at].astype(float)
    lengths = np.sqrt(np.bincount(rows, values**2))
    shared = np.flatnonzero(~private)
    shared = shared[
        np.argsort(rows_with[shared].clip(0, 2**16 - 1).astype(np.uint16), kind="stable")
    ]
    merged = len(shared) + np.cumsum(lengths > 0)[rows] - 1
    entries = np.append(np.ones(len(shared)), values / lengths[rows])
    places = np.append(shared, x.indices[at]), np.append(np.arange(len(shared)), merged)
    shape = x.shape[1], len(shared) + np.count_nonzero(lengths)
    return sparse.csr_array((entries, tuple(each.astype(np.int32) for each in places)), shape)
