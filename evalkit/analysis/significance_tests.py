"""The published tests that `--significance` names, for people who need one to cite."""

import math
from dataclasses import dataclass, replace

import numpy as np

from evalkit import stats
from evalkit.analysis import inference
from evalkit.analysis.design import Design, Layout
from evalkit.analysis.performance import Scored
from evalkit.core import limits
from evalkit.core.arrays import Floats
from evalkit.core.errors import LimitError, UsageError
from evalkit.metrics import Counting, Metric
from evalkit.metrics.classification import Accuracy
from evalkit.metrics.measurement import Undefined
from evalkit.metrics.resampling import resampled
from evalkit.stats import Difference, Posterior

ON_ROWS = ("mcnemar", "bootstrap", "permutation")
"""These see only the first repeat's pooled rows."""


def check_test(name: str, layout: Layout, metric: Metric) -> None:
    need = None
    if name == "mcnemar" and not isinstance(metric, Accuracy):
        need = f"compares accuracies, not {metric.name}. Use bootstrap"
    elif name in ("corrected-t", "bayes") and not layout.retrains:
        need = "needs k folds or several random holdouts. Split that way, use bootstrap"
    elif name.startswith("5x2cv") and (
        layout.kind != "folds" or [len(each) for each in layout.repeats] != [2] * 5
    ):
        need = "needs five repeats of two folds. Give --folds 2 --repeats 5"
    elif name == "permutation" and metric.needs == "scores":
        need = (
            f"cannot test {metric.name}: two systems' scores have different scales. Use bootstrap"
        )
    if need:
        raise UsageError(f"--significance {name} {need}, or leave --significance out.")
    rows = round(layout.test_size * layout.folds)
    if name in ON_ROWS and not isinstance(metric, Counting) and rows > limits.RESAMPLED_ROWS:
        raise LimitError(
            f"--significance {name} recomputes {metric.name} for every resample, and the limit "
            f"for that is {limits.RESAMPLED_ROWS:,} tested rows, not {rows:,}. Leave it out."
        )


@dataclass(frozen=True)
class Published:
    name: str
    design: Design
    metric: Metric
    level: float
    margin: float
    seed: int
    family: int
    """The number of pairs that Holm's method adjusts for."""

    def test(
        self, a: Scored, b: Scored, default: Difference
    ) -> tuple[Difference | Undefined, Posterior | None]:
        if self.name == "mcnemar":
            counts = a.cells.discordant(b.cells)
            return inference.mcnemar_difference(*counts, len(a.cells.sample), self.level), None
        if self.name in ON_ROWS:
            return self._resampled(a, b, default), None
        first, second = self._by_fold(a), self._by_fold(b)
        if not np.isfinite(first - second).all():
            return Undefined(f"{self.name} needs a score for every fold, and one has none"), None
        posterior = None
        if self.name.startswith("5x2cv"):
            test = stats.five_by_two_t if self.name == "5x2cv-t" else stats.five_by_two_f
            result = test((first - second).reshape(5, 2), level=self.level)
        else:
            ratio = self.design.layout.test_over_train
            result = stats.corrected_t(first, second, ratio, level=self.level)
            if self.name == "bayes":
                posterior = stats.bayesian_t(first, second, ratio, self.margin)
                result = replace(result, method="credible interval", test="Bayesian correlated t")
        return inference.clipped(result, self.metric, self.design), posterior

    def _by_fold(self, scored: Scored) -> Floats:
        rows, positive = self.design.rows, self.design.positive
        scores = [
            self.metric.score(rows.labels[fold.test], predictions, len(rows.classes), positive)
            for fold, predictions in zip(self.design.folds, scored.system.tested, strict=True)
        ]
        return np.array(scores, np.float64)

    def _resampled(self, a: Scored, b: Scored, default: Difference) -> Difference:
        # One order draws for both, so that swapping the systems mirrors the result.
        if a.system.name > b.system.name:
            return -self._resampled(b, a, -default)
        first, second = (self.design.answers(each.system.tested) for each in (a, b))
        # Enough resamples that an adjusted p can get well under the level.
        least = min(99_999, max(999, math.ceil(10 * self.family / (1 - self.level))))
        permute = self.name == "permutation"
        result = resampled(
            self.metric, first, second, self.level, self.seed, least, permute=permute
        )
        if result.high - result.low > 1e-12:
            return result
        # Every resample agrees, which says nothing of how sure one can be.
        return replace(default, p=result.p, test=result.test) if permute else default
