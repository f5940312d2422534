"""The folds for tuning: the outer splitter's kind of split, made within a fold's training rows."""

from collections import deque
from collections.abc import Iterable
from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from evalkit.builtin.splitters.stratified import Stratified
from evalkit.core.arrays import Codes
from evalkit.core.errors import ComponentError
from evalkit.core.factorize import factorize
from evalkit.core.parameters import parameters
from evalkit.core.run import Fold
from evalkit.plugin import Population, Split, Splitter

INNER_FOLDS = 5


@dataclass(frozen=True, eq=False)
class InnerSplitter:
    """If the outer folds hold out sites or later rows, so do the inner ones."""

    outer: Splitter | None = None
    groups: Codes | None = None
    """Of all the rows of the data, as are `clusters` and `columns`."""
    clusters: Codes | None = None
    columns: pl.DataFrame = field(default_factory=pl.DataFrame)

    def split(self, fold: Fold, strata: Codes, seed: int) -> list[Fold]:
        """Divide a fold's training rows, which have these strata."""
        rows = fold.train
        groups, clusters = (
            None if codes is None else factorize(pl.Series(codes[rows]))
            for codes in (self.groups, self.clusters)
        )
        columns = self.columns[rows] if self.columns.width else self.columns
        population = Population(strata, groups, clusters, columns)
        splits = self._split_like_outer(population, seed) or _shuffle(population, seed)
        return [_to_fold(rows[split.train], rows[split.test], fold.rows) for split in splits]

    def _split_like_outer(self, rows: Population, seed: int) -> list[Split]:
        """Return no splits if the outer ones mix the rows, or their kind cannot be made here."""
        if (splitter := self.outer) is None or splitter.mixes_rows:
            return []
        if "folds" in parameters(type(splitter)) and splitter.arguments["folds"] > INNER_FOLDS:
            splitter = replace(splitter, folds=INNER_FOLDS)  # type: ignore[call-arg]
        try:
            return _reduce(splitter.split(rows, seed), len(rows))
        except (ValueError, LookupError):  # Such as training rows that are all from one site.
            return []


def _shuffle(rows: Population, seed: int) -> list[Split]:
    distinct = len(rows) if rows.units is None else int(rows.units.max()) + 1
    if distinct < 2:
        raise ComponentError("tune: a fold has too few distinct training rows to cross-validate.")
    return list(Stratified(min(INNER_FOLDS, distinct)).split(rows, seed))


def _reduce(splits: Iterable[Split], rows: int) -> list[Split]:
    """Merge the folds of a cross-validation into five, or keep the last five of other splits."""
    last, fold_of, count = deque[Split](maxlen=INNER_FOLDS), np.full(rows, -1), 0
    complementary = True
    for split in splits:
        if split.repeat and count > split.repeat:  # The first repeat had several folds.
            break
        train, test = (np.arange(rows)[side] for side in (split.train, split.test))
        if len(train) and len(test):
            complementary &= len(train) + len(test) == rows and not split.repeat
            fold_of[test], count = count % INNER_FOLDS, count + 1
            last.append(Split(train, test))
    return list(Split.each(fold_of) if complementary and count > INNER_FOLDS else last)


def _to_fold(train: Codes, test: Codes, rows: int) -> Fold:
    unused = np.ones(rows, bool)
    unused[train] = unused[test] = False
    return Fold(np.sort(test), np.flatnonzero(unused).astype(np.int32), rows)
