"""Random splits that keep the classes' shares, and keep copies and groups whole."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from evalkit.builtin.splitters.ordered import require_rows
from evalkit.builtin.splitters.stratified_groups import Units
from evalkit.plugin import Population, Split, Splitter, param

_REPEATS = "How often to split afresh."


@dataclass(frozen=True)
class _Shuffled(Splitter):
    keep_copies: bool = field(
        default=True, kw_only=True, metadata={"help": "Keep copies of a row on one side."}
    )

    def _units(self, rows: Population, needed: int) -> Units:
        require_rows(rows, needed)
        units = Units.of(rows.labels, rows.units if self.keep_copies else rows.groups)
        if len(units) >= needed:
            return units
        if rows.groups is not None and rows.groups.max() + 1 < needed:
            raise ValueError(
                f"it needs {needed} groups or more, and there are {rows.groups.max() + 1}. "
                "Lower --folds."
            )
        raise ValueError(
            f"copies of a row stay together, which leaves {len(units)} distinct "
            f"{'rows' if rows.groups is None else 'groups'} where it needs {needed}. Lower "
            f'--folds, or let copies be parted with --split "{self.name}(keep_copies=false)".'
        )


@dataclass(frozen=True)
class Stratified(_Shuffled):
    """Shuffled k-fold, with each class spread evenly over the folds."""

    partitions = True

    folds: int = param(10, "The number of folds.", at_least=2)
    repeats: int = param(1, _REPEATS, at_least=1)

    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        units = self._units(rows, self.folds)
        # What each fold would get of each class, were the rows sorted by class and dealt in turn.
        ends = np.concatenate([[0], np.cumsum(np.bincount(rows.labels))])
        quotas = np.diff((ends[:, None] + np.arange(self.folds)[::-1]) // self.folds, axis=0)
        random = np.random.default_rng(seed)
        for repeat in range(self.repeats):
            yield from Split.each(units.deal(quotas, random)[units.of_row], repeat)


@dataclass(frozen=True)
class Holdout(_Shuffled):
    """One stratified test set, with every class of two or more rows on both sides."""

    test_size: float = param(0.2, "The share of rows to test.", above=0, below=1)
    repeats: int = param(1, _REPEATS, at_least=1)

    def split(self, rows: Population, seed: int) -> Iterable[Split]:
        units = self._units(rows, 2)
        random = np.random.default_rng(seed)
        sizes = np.bincount(rows.labels)
        for repeat in range(self.repeats):
            # Rounding the running total, over shuffled classes, keeps the sum and each share right.
            order = random.permutation(len(sizes))
            tested = np.empty_like(sizes)
            tested[order] = np.diff(np.round(np.cumsum(sizes[order]) * self.test_size), prepend=0)
            tested = np.minimum(np.maximum(tested, 1), np.maximum(sizes - 1, 0))
            sides = units.deal(np.column_stack([sizes - tested, tested]), random)
            is_test = units.on_both_sides(sides)[units.of_row] == 1
            yield Split(np.flatnonzero(~is_test), np.flatnonzero(is_test), repeat)
