"""Checks of the statistics: an unbeaten baseline, and the known weaknesses of the methods."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from evalkit.analysis.comparisons import Comparison
from evalkit.analysis.evaluation import Evaluation
from evalkit.analysis.optional_tests import ROW_TESTS
from evalkit.builtin.splitters.stratified import is_flattered_by_strata
from evalkit.core.arrays import count_values, encode_pairs
from evalkit.core.target import Target
from evalkit.metrics.sample import Sample
from evalkit.stats.results import Estimate


@dataclass(frozen=True)
class BaselineNotBeaten:
    gains: Sequence[Comparison]


def check_baseline(evaluation: Evaluation) -> Iterator[BaselineNotBeaten]:
    gains = filter(None, (evaluation.gains.get(each.name) for each in evaluation.ranked))
    if behind := [gain for gain in gains if gain.p is not None and gain.winner != gain.a]:
        yield BaselineNotBeaten(behind)


_FEW_ROWS = 30


@dataclass(frozen=True)
class Caveat:
    code: str
    rows: float = 0
    count: int = 0
    """The number of classes, clusters or folds, where the caveat is about them."""


def check_metric(evaluation: Evaluation) -> Iterator[Caveat]:
    """Yield the weaknesses of a classification metric that apply to this run."""
    design, caveats = evaluation.design, evaluation.metric.caveats
    sample, target = design.samples[0], design.test_targets[0]
    support = target.support[target.support > 0]
    if "class_metric_of_these_models" in caveats and design.layout.compares_algorithms:
        yield Caveat("class_metric_of_these_models")
    if evaluation.metric.needs == "scores":
        folds = evaluation.out_of_fold.split_by_fold(evaluation.out_of_fold.y_true)
        uniform = [len(fold) for fold in folds if (fold == fold[0]).all()]
        if 0 < len(uniform) < len(folds):
            yield Caveat("folds_not_ranked", sum(uniform), len(uniform))
    scored = any(isinstance(evaluation.score(each), Estimate) for each in evaluation.systems)
    if "few_rows_to_rank" in caveats and scored and len(support) == 2 and support.min() < _FEW_ROWS:
        yield Caveat("few_rows_to_rank", int(support.min()))
    if is_flattered_by_strata(support) and len(sample.folds) and _is_stratified(sample, target):
        yield Caveat("small_classes_flattered", float(np.median(support)), len(support))
    wins = (pair.p_adjusted or 0 for pair in evaluation.comparisons if pair.winner)
    narrow = any(p > (1 - evaluation.level) / 5 for p in wins)
    default_test = evaluation.options.significance is None
    if "narrow_f1_win" in caveats and design.layout.compares_algorithms and default_test and narrow:
        yield Caveat("narrow_f1_win")


def check_test(evaluation: Evaluation) -> Iterator[Caveat]:
    """Yield the weaknesses of the test that `--significance` names."""
    design, test = evaluation.design, evaluation.options.significance
    if test in ROW_TESTS and design.layout.compares_algorithms and evaluation.systems:
        yield Caveat("test_ignores_training")
    if test == "mcnemar" and design.clustered and evaluation.systems:
        yield Caveat("test_ignores_groups", len(design.samples[0]), design.samples[0].cluster_count)


def _is_stratified(sample: Sample, target: Target) -> bool:
    """Whether classes are spread over the folds far more evenly than chance would spread them."""
    folds, support = len(sample.folds), target.support
    cells = encode_pairs(target.values, sample.folds.index, folds)
    _, counts = count_values(cells, len(support) * folds)
    excess_pairs = float(counts @ (counts - 1)) - float(support @ (support - 1)) / folds
    return excess_pairs < -len(sample) / 4 and folds < len(sample)
