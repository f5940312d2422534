"""A better cut-off between two classes, scored only on rows that had no part in choosing it."""

from dataclasses import dataclass

import numpy as np

from evalkit.analysis import inference
from evalkit.analysis.classification.sweep import Sweep, evidence
from evalkit.analysis.out_of_fold import Pool
from evalkit.analysis.results import Measured
from evalkit.core.arrays import Floats
from evalkit.core.run import System
from evalkit.metrics import Counting, Metric
from evalkit.metrics.classification import F1, Precision, Recall
from evalkit.metrics.confusion_matrix import Margins
from evalkit.metrics.measurement import Undefined

_PARTS = 5
_CANDIDATES = 1_000


@dataclass(frozen=True)
class Threshold:
    metric: Metric
    score: float
    """The log-odds, or decision value, from which to answer positive. All rows chose it."""
    held_out: Measured
    """The metric when each fifth of the rows is cut where the other four fifths say."""
    gain: Measured
    """That, less the metric of the system's own answers."""


def suggested(pool: Pool, system: System, metric: Metric, level: float) -> Threshold | None:
    """For the verdict's metric; for F1 where that ignores the cut-off, or wants an extreme one."""
    rows, positive, scores = pool.run.rows, pool.run.positive, pool.predictions(system).scores
    if len(rows.classes) != 2 or scores is None or scores.classes is None:
        return None
    if not isinstance(metric, Counting) or isinstance(metric, Precision | Recall):
        metric = F1()
    values, actual = evidence(scores, positive), pool.truth == positive
    if min(actual.sum(), (~actual).sum()) < _PARTS:
        return None
    units = pool.rows if rows.units is None else rows.units[pool.rows]
    part = (np.random.default_rng(pool.run.provenance.seed).permutation(len(rows)) % _PARTS)[units]

    def chosen(by: np.ndarray | slice) -> float:
        return _best(values[by], actual[by], metric, positive)

    cuts = np.array([chosen(part != each) for each in range(_PARTS)])
    said = np.where(values >= cuts[part], positive, 1 - positive).astype(np.int32)
    moved, own = pool.by_fold(said), pool.by_fold(pool.labels(system))
    gain = inference.difference(pool.design, metric, moved, own, level)
    return Threshold(
        metric,
        chosen(slice(None)),
        inference.estimate(pool.design, metric, moved, level),
        gain if isinstance(gain, Undefined) else gain.estimate,
    )


def _best(values: Floats, actual: np.ndarray, metric: Counting, positive: int) -> float:
    """Midway to the next lower score; of equally good cuts, the one nearest to even odds."""
    if not len(values):
        return 0.0
    sweep = Sweep.of(values, actual, _CANDIDATES)
    hits, alarms = sweep.positives, sweep.negatives

    def by_class(of_positive: np.ndarray, of_negative: np.ndarray) -> Floats:
        counts = np.zeros((len(hits), 3))
        counts[:, positive], counts[:, 1 - positive] = of_positive, of_negative
        return counts

    counts = Margins(
        by_class(hits, alarms[-1] - alarms),
        by_class(hits[-1], alarms[-1]),
        by_class(hits + alarms, len(values) - hits - alarms),
        np.arange(3),
    )
    worth = metric.of(counts, positive) * (1 if metric.higher_is_better else -1)
    best = np.lexsort((np.abs(sweep.thresholds), -np.nan_to_num(worth, nan=-np.inf)))[0]
    cut = float(sweep.thresholds[best])
    lower = float(values.max(where=values < cut, initial=-np.inf))
    if cut == np.inf:  # Certainty, as from a tree.
        return max(0.0, lower + 1)
    return cut if lower == -np.inf else (cut + lower) / 2
