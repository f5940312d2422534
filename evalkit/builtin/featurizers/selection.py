"""Univariate feature selection by chi-square or ANOVA."""

from dataclasses import dataclass
from typing import Literal

import numpy as np

from evalkit.core.arrays import Codes, Floats, Matrix, is_sparse
from evalkit.features.matrix import moments
from evalkit.plugin import ClassSums, Features, Task, Transform, Transformer, mapped, param


@dataclass(frozen=True)
class Select(Transformer):
    """Keep the features most associated with the label. Ties go to the later feature."""

    threads = True

    percent: float | None = param(None, "The percentage kept; 10 without k.", above=0, at_most=100)
    k: int | None = param(None, "The number of features to keep.", at_least=1)
    by: Literal["chi2", "anova"] = param("chi2", "chi2 suits counts; anova takes any numbers.")

    @property
    def non_negative(self) -> bool:  # type: ignore[override]
        return self.by == "chi2"

    def prepare(self) -> None:
        if self.percent is not None and self.k is not None:
            raise ValueError("give percent or k, not both.")

    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        score = _chi2 if self.by == "chi2" else _explained_variance
        with np.errstate(divide="ignore", invalid="ignore"):
            scores = np.nan_to_num(score(features.values, y, len(task.classes)), nan=-1)
        keep = self.k or max(1, int(features.width * (self.percent or 10) / 100))
        columns = np.sort(np.argsort(scores, kind="stable")[-keep:])
        return lambda rows: rows.columns(columns)


def _between_class_squares(sums: ClassSums) -> Floats:
    """The sum of squares between classes, Σ n_c (mean_c − mean)², for each feature."""
    squares = mapped(sums.values, lambda values: np.square(values, dtype=float)) @ (1 / sums.rows)
    return np.asarray(squares - np.square(sums.by_feature, dtype=float) / sums.rows.sum())


def _chi2(x: Matrix, y: Codes, n_classes: int) -> Floats:
    """Σ (observed − expected)² / expected, which is the sum of squares over the feature's mean."""
    sums = ClassSums.of(x, y, n_classes)
    return np.asarray(_between_class_squares(sums) / (sums.by_feature / len(y)))


def _explained_variance(x: Matrix, y: Codes, n_classes: int) -> Floats:
    """A score that ranks features as the F statistic does, but is finite for a perfect one."""
    mean, variance = moments(x)
    centred = x if is_sparse(x) else x - mean
    squares = _between_class_squares(ClassSums.of(centred, y, n_classes))
    return np.where(variance > 0, squares / variance, np.nan)
