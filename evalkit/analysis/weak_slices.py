"""Tests whether a system scores differently on a slice than on the other rows."""

import math
from dataclasses import dataclass

import numpy as np

from evalkit.analysis.design import Design
from evalkit.analysis.intervals_and_tests import Measurements, mean_and_variance
from evalkit.core.arrays import Floats, Mask
from evalkit.core.run import Predictions
from evalkit.metrics.base import Metric
from evalkit.metrics.measurement import Undefined, Variances
from evalkit.stats import t_distribution


@dataclass(frozen=True)
class Contrast:
    worse: bool
    """Whether the score is worse on the slice."""
    p: float


@dataclass(frozen=True)
class SliceTester:
    design: Design
    metric: Metric
    predictions: tuple[Predictions, ...]
    overall: Measurements

    def test(self, rows: Mask, part: Design, measured: Measurements) -> Contrast | None:
        """Compare the slice of these rows with the rest, or return None if either has no score."""
        inside, everywhere = measured.variances, self.overall.variances
        if isinstance(inside, Undefined) or isinstance(everywhere, Undefined):
            return None
        if self.metric.interval == "wilson":
            effect = max(1, part.layout.correction) * part.samples[0].design_effect
            return _fisher_test(_to_counts(inside[0]), _to_counts(everywhere[0]), effect)
        rest = self.design.restrict(~rows)
        outside = Measurements.of(self.metric, rest.prediction_sets(self.predictions)).variances
        if isinstance(outside, Undefined):
            return None
        (a, var_a, df_a), (b, var_b, df_b) = map(mean_and_variance, (part, rest), (inside, outside))
        # A small slice may happen not to vary, so it is given at least the rest's spread per row.
        sizes = max(1, inside[0].size), max(1, outside[0].size)
        variance = max(var_a, var_b * sizes[1] / sizes[0]) + var_b
        p = t_distribution.two_sided((a - b) / math.sqrt(variance), min(df_a, df_b))
        return Contrast((a < b) == self.metric.higher_is_better, p)


def _to_counts(proportion: Variances) -> Floats:
    return np.array([proportion.value * proportion.size, proportion.size]).round()


def _fisher_test(part: Floats, whole: Floats, effect: float) -> Contrast | None:
    """Test a part's (successes, trials) against the rest's, at the effective sample size."""
    from scipy.stats import hypergeom

    if part[1] == whole[1]:
        return None
    worse = bool(part[0] / part[1] < whole[0] / whole[1])
    (successes, trials), (all_successes, rows) = (np.array([part, whole]) / effect).round()
    if not 0 < trials < rows:
        return Contrast(worse, 1.0)
    shape = (rows, all_successes, trials)
    tails = hypergeom.cdf(successes, *shape), hypergeom.sf(successes - 1, *shape)
    return Contrast(worse, min(1.0, 2 * float(min(tails))))
