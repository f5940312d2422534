"""The known weaknesses of the methods, each raised only where it applies."""

from collections.abc import Iterator, Sequence

import numpy as np

from evalkit.analysis.design import Design
from evalkit.analysis.results import Comparison
from evalkit.analysis.significance_tests import ON_ROWS
from evalkit.core.finding import Finding
from evalkit.metrics import Metric
from evalkit.metrics.classification import MacroF1, Precision, Recall
from evalkit.metrics.roc_auc import MicroRocAuc, Ranked, RocAuc
from evalkit.metrics.sample import Sample, occurring, pair

_FEW_ROWS = 30
_MANY_CLASSES = 20
_SMALL_CLASS = 50


def class_note(design: Design) -> str | None:
    if not design.layout.retrains:
        return None
    return (
        "A class's precision and recall describe these fitted models. With other training rows "
        "they could move further than their intervals suggest."
    )


def caveats(
    design: Design, metric: Metric, test: str | None, pairs: Sequence[Comparison], level: float
) -> Iterator[Finding]:
    sample, layout = design.samples[0], design.layout
    support = sample.support[sample.support > 0]
    if isinstance(metric, Precision | Recall) and (note := class_note(design)):
        yield Finding("class_metric_of_these_models", note)
    if isinstance(metric, RocAuc | MicroRocAuc) and not all(
        s.folds_hold_every_class for s in design.samples
    ):
        yield Finding(
            "auc_pooled",
            "A fold lacks a class, so ROC AUC is of all folds' scores together, not the mean of "
            "the folds'. That can bias it by a few hundredths; fewer folds may avoid it.",
        )
    if isinstance(metric, Ranked) and len(support) == 2 and support.min() < _FEW_ROWS:
        yield Finding(
            "few_rows_to_rank",
            f"The rarer class has only {support.min()} tested rows. With so few, intervals for "
            f"{metric.title} miss the truth more often than they should.",
        )
    small = len(support) >= _MANY_CLASSES and np.median(support) < _SMALL_CLASS
    if small and len(sample.folds) and _is_stratified(sample):
        yield Finding(
            "small_classes_flattered",
            f"With {len(support):,} classes, typically of {np.median(support):.0f} rows, "
            "stratified folds match training to test more closely than new data would. Accuracy "
            "can be about 3 points too high, for all systems.",
        )
    narrow = any(each.winner and (each.p_adjusted or 0) > (1 - level) / 5 for each in pairs)
    if isinstance(metric, MacroF1) and layout.retrains and test is None and narrow:
        yield Finding(
            "narrow_f1_win",
            f"A win in {metric.title} is narrow. For unstable learners such as deep trees, this "
            "test names a false winner more often than its p says.",
        )
    if test in ON_ROWS and layout.retrains and pairs:
        yield Finding(
            "test_ignores_training",
            f"--significance {test} sees only the first repeat's pooled rows and ignores variation "
            "from training, so it names false winners more often than its p says.",
        )
    if test == "mcnemar" and design.grouped and pairs:
        yield Finding(
            "test_ignores_groups",
            f"McNemar's test counts {len(sample):,} rows as independent, but they form "
            f"{sample.independent:,} groups, so its p may be too small.",
        )


def _is_stratified(sample: Sample) -> bool:
    """Whether classes are spread over the folds far more evenly than chance would leave them."""
    folds = len(sample.folds)
    _, counts = occurring(pair(sample.truth, sample.folds.index, folds), sample.classes * folds)
    support = sample.support
    together = float(counts @ (counts - 1)) - float(support @ (support - 1)) / folds
    return together < -len(sample) / 4 and folds < len(sample)
