"""Random k-fold and holdout splits, which keep groups and duplicates together."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np

from evalkit.builtin.splitters.stratified_groups import Clusters
from evalkit.builtin.splitters.unstratified import require_rows, too_few
from evalkit.core.arrays import Counts
from evalkit.plugin import Population, Split, Splitter, param

_REPEATS_HELP = "The number of repeats, each with a new shuffle."
_FREE_DUPLICATES = "If the rows are equal by chance, add --independent duplicates."
_MANY_CLASSES, _SMALL_CLASS = 20, 50
_MOST_SHRINKAGE = 4
"""A side of a holdout may be this many times smaller than was asked for."""


@dataclass(frozen=True)
class _Clustered(Splitter):
    mixes_rows = True

    keep_copies: bool = field(
        default=True, kw_only=True, metadata={"help": "Keep duplicates on the same side."}
    )

    def _find_clusters(self, rows: Population, needed: int) -> Clusters:
        require_rows(rows, needed)
        clusters = Clusters.of(rows.labels, rows.units if self.keep_copies else rows.groups)
        if len(clusters) >= needed:
            return clusters
        if rows.groups is not None:
            raise too_few("groups", needed, len(clusters))
        raise ValueError(
            f"duplicate rows stay together, which leaves {len(clusters)} distinct rows where it "
            f"needs {needed}. {'Lower --folds. ' if len(clusters) > 1 else ''}{_FREE_DUPLICATES}"
        )


@dataclass(frozen=True)
class Stratified(_Clustered):
    """Stratified k-fold cross-validation, with shuffling."""

    partitions = True

    folds: int = param(10, "The number of folds.", at_least=2)
    repeats: int = param(1, _REPEATS_HELP, at_least=1)

    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        clusters = self._find_clusters(rows, self.folds)
        # The class counts per fold that sorting by class and assigning rows in turn would give.
        ends = np.concatenate([[0], np.cumsum(np.bincount(rows.labels))])
        quotas = np.diff((ends[:, None] + np.arange(self.folds)[::-1]) // self.folds, axis=0)
        rng = np.random.default_rng(seed)
        for repeat in range(self.repeats):
            yield from Split.each(clusters.assign_folds(quotas, rng)[clusters.of_row], repeat)


@dataclass(frozen=True)
class Shuffled(Stratified):
    """k-fold cross-validation with shuffling, and no stratification."""

    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        return super().split(replace(rows, labels=np.zeros_like(rows.labels)), seed)


def is_flattered_by_strata(support: Counts) -> bool:
    """Whether the classes are many, small, and of sizes that vary as a random sample's do.

    A stratified fold then leaves more of a test row's class in training than new rows would find,
    which raises accuracy by up to five points. Equal sizes are by design, which strata preserve.
    """
    sizes = support[support > 0]
    small = len(sizes) >= _MANY_CLASSES and np.median(sizes) < _SMALL_CLASS
    return bool(small and sizes.var() > sizes.mean() / 4)


@dataclass(frozen=True)
class Holdout(_Clustered):
    """One stratified train/test split. Every class with two or more rows is on both sides."""

    test_size: float = param(0.2, "The fraction of rows in the test set.", above=0, below=1)
    repeats: int = param(1, _REPEATS_HELP, at_least=1)

    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        clusters = self._find_clusters(rows, 2)
        rng = np.random.default_rng(seed)
        sizes = np.bincount(rows.labels)
        for repeat in range(self.repeats):
            # Rounding the running total, over shuffled classes, keeps the sum and each share right.
            order = rng.permutation(len(sizes))
            n_test = np.empty_like(sizes)
            n_test[order] = np.diff(np.round(np.cumsum(sizes[order]) * self.test_size), prepend=0)
            n_test = np.minimum(np.maximum(n_test, 1), np.maximum(sizes - 1, 0))
            sides = clusters.assign_folds(np.column_stack([sizes - n_test, n_test]), rng)
            is_test = clusters.cover_both_sides(sides)[clusters.of_row] == 1
            split = Split(np.flatnonzero(~is_test), np.flatnonzero(is_test), repeat)
            _check_sizes(split, int(n_test.sum()), int(clusters.sizes.max()), rows)
            yield split


def _check_sizes(split: Split, wanted: int, largest: int, rows: Population) -> None:
    train, test = len(split.train), len(split.test)
    if min(test / max(1, wanted), train / (len(rows) - wanted)) < 1 / _MOST_SHRINKAGE:
        grouped = rows.groups is not None
        raise ValueError(
            f"{largest:,} of the {len(rows):,} rows are {'one group' if grouped else 'duplicates'} "
            f"and stay together, which leaves {train:,} to train on and {test:,} to test. "
            + ("Use other groups, or another --test-size." if grouped else _FREE_DUPLICATES)
        )
