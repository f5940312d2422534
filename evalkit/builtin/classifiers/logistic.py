"""Logistic regression."""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from scipy import sparse

from evalkit.builtin.classifiers.one_vs_rest import one_vs_rest_option
from evalkit.builtin.classifiers.sklearn_base import LinearClassifier, densify_if_faster
from evalkit.plugin import Codes, Linear, Matrix, Model, Task, is_sparse, mapped, param, stored


@dataclass(frozen=True)
class Logistic(LinearClassifier):
    """Logistic regression with an L2 penalty; multinomial for more than two classes."""

    probabilities = True

    C: float = param(1.0, "The inverse of the L2 regularization strength.", above=0)
    one_vs_rest: bool = one_vs_rest_option()

    def make_estimator(self, n_rows: int, task: Task) -> Any:
        from sklearn.linear_model import LogisticRegression

        # The tolerance is on the mean loss's gradient, in which a rare feature counts 1 / rows.
        # A small problem is solved to full precision, which costs almost nothing.
        tolerance = max(min(1e-4, 20 / n_rows) / math.sqrt(max(self.C, 1)), 3e-6)
        tolerance = 1e-8 if _is_small(n_rows, task) else tolerance
        weights = self._class_weights(task)
        return LogisticRegression(solver="newton-cg", tol=tolerance, class_weight=weights)

    def fit_model(self, x: Matrix, y: Codes, task: Task) -> Model:
        # The objective is C × loss + penalty, so C is a weight on every row. Scikit-learn's own
        # parameter for it is not the same in all supported versions. The bounds suit float32.
        weights = None if self.C == 1 else np.full(len(y), np.clip(self.C, 1e-20, 1e20))
        estimator = self.make_estimator(len(y), task)
        if _is_small(len(y), task):
            return self._to_linear_model(estimator.fit(x, y, sample_weight=weights))
        x = densify_if_faster(x, 0.2)
        basis = _merge_singleton_features(x) if is_sparse(x) else None
        x = x if basis is None else x @ basis
        # Single precision is enough unless the features are badly scaled.
        scaled = max(stored(x).max(initial=0), -float(stored(x).min(initial=0))) < 200
        if scaled and not is_sparse(x) and 0.5 < x[:1000].std() < 1.5:
            # On dense, standardized features L-BFGS gets equally close to the optimum in less time.
            tolerance = 1e-4 / math.sqrt(max(self.C, 1))
            estimator.set_params(solver="lbfgs", max_iter=1000, tol=tolerance)
        x = mapped(x, lambda values: values.astype(np.float32 if scaled else float, copy=False))
        model = self._to_linear_model(estimator.fit(x, y, sample_weight=weights))
        return model if basis is None else Linear(basis @ model.weights, model.bias)


def _is_small(n_rows: int, task: Task) -> bool:
    return n_rows * len(task.classes) < 10_000


def _merge_singleton_features(x: Matrix) -> Matrix | None:
    """Return an orthonormal basis that merges the features found in one row only, row by row.

    Under an L2 penalty their weights are proportional to their values, so the optimum is the same.
    Most n-grams occur once. The other features are sorted by frequency, which suits the CPU cache.
    The result is None if there are too few such features to save time.
    """
    document_frequency = np.bincount(x.indices, minlength=x.shape[1])
    is_singleton = document_frequency == 1
    if np.count_nonzero(is_singleton) < max(x.shape[0], x.nnz / 50):
        return None
    positions = np.flatnonzero(is_singleton[x.indices] & (x.data != 0))
    rows = np.searchsorted(x.indptr, positions, side="right") - 1
    values = x.data[positions].astype(float)
    norms = np.sqrt(np.bincount(rows, values**2))
    shared = np.flatnonzero(~is_singleton)
    frequency = document_frequency[shared].clip(0, 2**16 - 1).astype(np.uint16)
    shared = shared[np.argsort(frequency, kind="stable")]
    merged = len(shared) + np.cumsum(norms > 0)[rows] - 1
    entries = np.append(np.ones(len(shared)), values / norms[rows])
    features = np.append(shared, x.indices[positions]).astype(np.int32)
    columns = np.append(np.arange(len(shared)), merged).astype(np.int32)
    shape = x.shape[1], len(shared) + np.count_nonzero(norms)
    return sparse.csr_array((entries, (features, columns)), shape)
