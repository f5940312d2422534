"""Gets the splits from a splitter, checks them, and converts them to folds."""

from dataclasses import replace

import numpy as np

from evalkit.builtin.splitters.stratified import Shuffled, Stratified, is_flattered_by_strata
from evalkit.builtin.splitters.stratified_groups import Clusters
from evalkit.core import limits
from evalkit.core.component import attribute_errors
from evalkit.core.errors import UsageError
from evalkit.core.factorize import factorize
from evalkit.core.options import SplitOptions
from evalkit.core.run import Fold, Rows
from evalkit.plugin import Population, Split, Splitter

_ONE_CLASS_SHARE = 0.9


def adapt_default_splitter(
    splitter: Splitter | None, options: SplitOptions, rows: Rows
) -> Splitter | None:
    """Change what the user left to the default cross-validation, where it would bias the scores."""
    if options.split is not None or not isinstance(splitter, Stratified):
        return splitter
    target = rows.target
    if is_flattered_by_strata(target[target.labelled].support):
        return Shuffled(splitter.folds, splitter.repeats)
    if options.folds is not None or rows.groups is None or not target.labelled.all():
        return splitter
    # A fold that tests one class trains on too little of it, so weak learners miss it all.
    if splitter.folds <= (count := rows.groups.n_unique()) < 2 * splitter.folds:
        by_class = Clusters.of(target.strata, factorize(rows.groups)).counts
        if by_class.max(axis=1).sum() >= _ONE_CLASS_SHARE * len(rows):
            return replace(splitter, folds=count // 2)
    return splitter


def to_population(rows: Rows) -> Population:
    groups = None if rows.groups is None else factorize(rows.groups)
    return Population(rows.target.strata, groups, rows.clusters, rows.columns)


def make_test_fold(rows: int, test_start: int) -> Fold:
    return Fold(np.arange(test_start, rows, dtype=np.int32), np.empty(0, np.int32), rows)


def make_folds(
    splitter: Splitter, rows: Population, seed: int, *, whole_groups: bool = True
) -> tuple[Fold, ...]:
    """Without `whole_groups`, as for groups that were only inferred, a split may divide one."""
    folds: list[Fold] = []
    with attribute_errors(splitter, UsageError):
        required = rows if whole_groups else replace(rows, groups=None)
        if splitter.positional and required.groups is not None:
            raise ValueError(
                "it splits by position in the file, so it cannot keep each --group whole. "
                "Use stratified or holdout."
            )
        for split in splitter.split(rows, seed):
            folds.append(_to_fold(split, required))
            if len(folds) > limits.SPLITS:
                raise ValueError(f"it makes more splits than the limit of {limits.SPLITS:,}.")
        _check_repeats(folds, splitter.partitions)
    return tuple(folds)


def _to_mask(rows: object, side: str, count: int) -> np.ndarray:
    numbers = np.asarray(rows)
    if not numbers.size:
        raise ValueError(f"it made a split with no {side} rows.")
    if numbers.ndim != 1 or numbers.dtype.kind not in "iu":
        raise ValueError(f"its {side} rows must be a list of row numbers.")
    if numbers.min() < 0 or numbers.max() >= count:
        raise ValueError(f"its {side} rows must be numbered from 0 to {count - 1}.")
    mask = np.zeros(count, bool)
    mask[numbers] = True
    if np.count_nonzero(mask) < len(numbers):
        raise ValueError(f"it lists a {side} row twice in one split.")
    return mask


def _to_fold(split: Split, rows: Population) -> Fold:
    train = _to_mask(split.train, "training", len(rows))
    test = _to_mask(split.test, "test", len(rows))
    if shared := np.count_nonzero(train & test):
        raise ValueError(f"its training and test rows overlap: {shared:,} are on both sides.")
    if rows.groups is not None:
        tested = np.bincount(rows.groups[test], minlength=len(rows)) > 0
        if tested[rows.groups[train]].any():
            raise ValueError("it puts rows of one --group on both sides of a split.")
    test, unused = (np.flatnonzero(mask).astype(np.int32) for mask in (test, ~(train | test)))
    return Fold(test, unused, len(rows), int(split.repeat))


def _check_repeats(folds: list[Fold], partitions: bool) -> None:
    if not folds:
        raise ValueError("it made no splits.")
    repeats = [fold.repeat for fold in folds]
    if repeats[0] or not set(np.diff(repeats)) <= {0, 1}:
        raise ValueError("its splits must come in order of repeat, numbered from 0.")
    for repeat in range(repeats[-1] + 1):
        times = np.bincount(np.concatenate([f.test for f in folds if f.repeat == repeat]))
        if times.max() > 1:
            raise ValueError("it tests a row twice in one repeat. Use separate repeats.")
        if partitions and times.sum() < folds[0].rows:
            raise ValueError("it declares partitions, but leaves some rows untested.")
