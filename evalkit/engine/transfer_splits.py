"""The splits of a transfer experiment: train on each domain, and test on all of them."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalkit.core import limits
from evalkit.core.arrays import Codes, encode_pairs
from evalkit.core.dataset import encode_categories
from evalkit.core.errors import InputError, LimitError, listing
from evalkit.core.run import Fold, Rows


@dataclass(frozen=True)
class Domains:
    by: str
    names: Sequence[str]
    index: Codes
    """Each row's position in `names`."""

    @classmethod
    def of(cls, rows: Rows, by: str) -> Self:
        names, index = encode_categories(rows.columns[by])
        if len(names) < 2:
            raise InputError(f"--by {by} has the one value {names[0]!r}; transfer needs two.")
        if len(names) > limits.DOMAINS:
            raise LimitError(
                f"--by {by} has {len(names):,} values, past the limit of {limits.DOMAINS} domains."
            )
        domains = cls(by, names, index)
        if rows.target.classes and domains.strata(rows).max() < len(names):
            raise InputError(f"Each value of --by {by} has one class, so nothing can be learned.")
        return domains

    def strata(self, rows: Rows) -> Codes:
        """Number each pair of domain and class, so that one stratified split covers them all."""
        strata = rows.target.strata
        cells = encode_pairs(self.index, strata, int(strata.max()) + 1)
        return np.unique(cells, return_inverse=True)[1].astype(np.int32)

    def folds(self, split: Fold) -> list[Fold]:
        """Make a fold for each domain, which trains on it alone and tests on all domains."""
        train = split.train
        for side, rows in (("training", train), ("test", split.test)):
            if lacking := [self.names[at] for at in np.flatnonzero(self.sizes(rows) == 0).tolist()]:
                raise InputError(
                    f"The split leaves no {side} rows in {listing(lacking)}"
                    f" of --by {self.by}. Remove or merge such small domains."
                )
        return [replace(split, unused=train[self.index[train] != at]) for at in range(len(self))]

    def sizes(self, rows: Codes) -> np.ndarray:
        return np.bincount(self.index[rows], minlength=len(self))

    def __len__(self) -> int:
        return len(self.names)
