"""Checks of the classes: unseen, small, imbalanced, unevenly split or labelled inconsistently."""

import math
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from evalkit.analysis.checks.overlap import are_true_duplicates, duplicated_rows, score_subsets
from evalkit.analysis.classification.errors import unseen_class_rows
from evalkit.analysis.classification.evaluation import ClassificationEvaluation
from evalkit.analysis.evaluation import Evaluation
from evalkit.core.arrays import Codes, count_values, encode_pairs
from evalkit.core.factorize import factorize
from evalkit.stats.results import Estimate

_SMALL_CLASS = (5, 10)
"""A class is small if it has fewer rows than there are folds, taken within these bounds."""
_MIN_SKEW, _SKEW_ALPHA = 0.1, 1e-3
_IMBALANCE_RATIO, _MIN_ACCURACY_GAP = 3, 0.1


@dataclass(frozen=True)
class UnseenClasses:
    names: Sequence[str]
    rows: int
    accuracy_ceiling: float
    scores: Mapping[str, Sequence[float | None]]
    """The best systems' scores on the other rows."""


def check_unseen_classes(evaluation: Evaluation) -> Iterator[UnseenClasses]:
    tested = evaluation.out_of_fold
    if len(unseen := unseen_class_rows(tested)):
        names = [evaluation.run.target.classes[code] for code in np.unique(tested.y_true[unseen])]
        scores = score_subsets(evaluation, tested.complement(unseen))
        yield UnseenClasses(names, len(unseen), 1 - len(unseen) / len(tested), scores)


@dataclass(frozen=True)
class SmallClasses:
    names: Sequence[str]
    """Smallest first."""
    classes: int
    """The number of classes that have any rows."""
    minimum: int
    singletons: int
    share_of_rows: float


def check_small_classes(evaluation: Evaluation) -> Iterator[SmallClasses]:
    target, sizes = evaluation.run.target, evaluation.run.target.support
    minimum = int(np.clip(evaluation.design.layout.folds, *_SMALL_CLASS))
    if len(small := np.flatnonzero((sizes > 0) & (sizes < minimum))):
        names = [target.classes[code] for code in small[np.argsort(sizes[small], stable=True)]]
        classes, singletons = int(np.count_nonzero(sizes)), int((sizes == 1).sum())
        yield SmallClasses(names, classes, minimum, singletons, sizes[small].sum() / sizes.sum())


@dataclass(frozen=True)
class Imbalance:
    largest: str
    share: float
    system: str
    accuracy: float
    balanced_accuracy: float


def check_imbalance(evaluation: ClassificationEvaluation) -> Iterator[Imbalance]:
    for system in evaluation.ranked if "imbalanced_classes" in evaluation.metric.caveats else ():
        classes = {k: c for k, c in evaluation.class_report(system).classes.items() if c.support}
        support = np.array([each.support for each in classes.values()])
        recall = np.array([getattr(each.recall, "value", 0) for each in classes.values()])
        accuracy, balanced = recall @ support / support.sum(), recall.mean()
        uneven = support.max() >= _IMBALANCE_RATIO * support.min()
        if uneven and accuracy - balanced >= _MIN_ACCURACY_GAP:
            largest, share = list(classes)[support.argmax()], support.max() / support.sum()
            yield Imbalance(largest, share, system.name, accuracy, balanced)
            return


@dataclass(frozen=True)
class SkewedFold:
    """The most skewed fold of a split by position, or by single groups."""

    fold: int
    label: str
    share: float
    overall_share: float
    by_groups: bool = False
    score_range: tuple[float, float] | None = None
    """The leader's, over the folds."""


def check_skewed_folds(evaluation: Evaluation) -> Iterator[SkewedFold]:
    from scipy.special import rel_entr

    target, folds = evaluation.run.target, evaluation.out_of_fold.folds
    if evaluation.run.provenance.split == "test" or not evaluation.out_of_fold.knows_training_rows:
        return
    groups = evaluation.run.rows.groups
    by_groups = groups is not None and groups.n_unique() == len(folds)
    if not by_groups and not all(_is_evenly_spaced(fold.test) for fold in folds):
        return
    overall, skewed = target.support / len(target), []
    # Chernoff's bound on a class's share of a random fold, with Bonferroni's correction.
    bound = math.log(len(folds) * len(overall) / _SKEW_ALPHA)
    for number, fold in enumerate(folds):
        shares = target[fold.test].support / len(fold.test)
        if len(fold.test) >= 10 and np.abs(shares - overall).sum() / 2 >= _MIN_SKEW:
            divergence = rel_entr(shares, overall) + rel_entr(1 - shares, 1 - overall)
            if len(fold.test) * divergence.max() > bound:
                code = int((shares - overall).argmax())
                skewed.append(SkewedFold(number, target.classes[code], shares[code], overall[code]))
    if skewed:
        worst = max(skewed, key=lambda each: each.share - each.overall_share)
        worst = replace(worst, by_groups=by_groups)
        if evaluation.ranked and isinstance(evaluation.score(evaluation.ranked[0]), Estimate):
            worst = replace(worst, score_range=_score_range(evaluation))
        yield worst


def _score_range(evaluation: Evaluation) -> tuple[float, float] | None:
    """Return the leader's lowest and highest score in a fold."""
    target, scores = evaluation.run.target, []
    for fold, y_pred in zip(
        evaluation.out_of_fold.folds, evaluation.ranked[0].system.tested, strict=False
    ):
        with suppress(ValueError, ArithmeticError):  # A plugin's metric may need every class.
            scores.append(evaluation.metric.evaluate(target[fold.test], y_pred))
    defined = [score for score in scores if score is not None and math.isfinite(score)]
    return (min(defined), max(defined)) if len(defined) > 1 else None


def _is_evenly_spaced(rows: Codes) -> bool:
    """Whether the rows are a fixed step apart, as when their position decides their fold."""
    return len(rows) < 3 or bool((np.diff(rows) == rows[1] - rows[0]).all())


@dataclass(frozen=True)
class ConflictingLabels:
    """Duplicates that have different labels."""

    inputs: int
    rows: int
    unavoidable_errors: int
    example: tuple[int, int]


def check_conflicting_labels(evaluation: Evaluation) -> Iterator[ConflictingLabels]:
    rows = evaluation.run.rows
    if rows.duplicates is None or not are_true_duplicates(rows):
        return
    repeated, labels, width = duplicated_rows(rows), rows.target.values, len(rows.target.classes)
    same_as = rows.duplicates[repeated]
    if rows.text is not None:  # A classifier can tell texts apart that are only nearly the same.
        texts = rows.text.gather(repeated).str.strip_chars()
        same_as = factorize(pl.DataFrame({"input": same_as, "text": texts}).hash_rows())
    cells = encode_pairs(same_as, labels[repeated], width)
    cells, counts = count_values(cells, len(rows) * width)
    inputs, starts, distinct = np.unique(cells // width, return_index=True, return_counts=True)
    if (mixed := distinct > 1).any():
        sizes = np.add.reduceat(counts, starts)
        errors = int((sizes - np.maximum.reduceat(counts, starts)).sum())
        same = repeated[same_as == inputs[mixed.argmax()]]
        example = int(same[0]), int(same[(labels[same] != labels[same[0]]).argmax()])
        yield ConflictingLabels(int(mixed.sum()), int(sizes[mixed].sum()), errors, example)
