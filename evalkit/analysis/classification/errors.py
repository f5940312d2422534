"""The rows that systems get wrong, those most likely to be wrongly labelled first."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.analysis.out_of_fold import Pool
from evalkit.core.arrays import Codes, Floats, Mask
from evalkit.core.run import System


@dataclass(frozen=True)
class Mistakes:
    """Every array has an entry for each tested row that any of the systems got wrong.

    The rows that most systems got wrong come first, and among them those with the widest margin.
    """

    systems: Sequence[System]
    """Best first."""
    leaders: Sequence[System]
    """The best two in the order given: the second fixes and breaks rows of the first."""
    positive: int | None
    """None with more than two classes."""
    rows: NDArray[np.intp]
    folds: Codes
    truth: Codes
    said: Codes
    """Systems by rows."""
    margin: Floats | None
    """The top score less the label's, from the best system that is wrong and gives scores."""
    confidence: Floats | None
    """That system's probability for its answer. Both are NaN where a row has none."""

    @classmethod
    def of(cls, pool: Pool, systems: Sequence[System], leaders: Sequence[System]) -> Self:
        said = np.array([pool.labels(system) for system in systems])
        wrong = (said != pool.truth).sum(axis=0)
        places = np.flatnonzero(wrong)
        margin, confidence = _backing(pool, systems, places)
        keys = [pool.rows[places], *([] if margin is None else [-margin]), -wrong[places]]
        order = np.lexsort(keys)
        places = places[order]
        return cls(
            systems,
            leaders,
            pool.run.positive if len(pool.run.rows.classes) == 2 else None,
            pool.rows[places],
            pool.fold[places],
            pool.truth[places],
            said[:, places],
            *(None if each is None else each[order] for each in (margin, confidence)),
        )

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def by_all(self) -> Mask:
        return np.asarray((self.said != self.truth).all(axis=0))

    @cached_property
    def kinds(self) -> pl.Series:
        names = [each.name for each in self.systems]
        old, new = (self.said[names.index(self.leaders[at].name)] == self.truth for at in (0, -1))
        two = self.by_all & (self.positive is not None)
        kinds = {
            "false negative": two & (self.truth == self.positive),
            "false positive": two & (self.said[0] == self.positive),
            "wrong": self.by_all,
            "fixed": new > old,
            "broken": new < old,
            "wrong for some": np.ones(len(self), bool),
        }
        return pl.Series(list(kinds)).gather(np.argmax(list(kinds.values()), axis=0))

    def count(self, kind: str) -> int:
        return int((self.kinds == kind).sum())


def _backing(
    pool: Pool, systems: Sequence[System], places: NDArray[np.intp]
) -> tuple[Floats | None, Floats | None]:
    margin, confidence = np.full((2, len(places)), np.nan)
    learnable = ~np.isin(places, pool.unseen)  # Else the label has no score, however right it is.
    for system in reversed(systems):
        own = pool.predictions(system)[places]
        if scores := own.scores:
            told = (own.labels != pool.truth[places]) & learnable
            margin[told] = scores.top[told] - scores.true[told]
            confidence[told] = np.exp(scores.top[told]) if scores.probabilistic else np.nan
    return (
        None if np.isnan(margin).all() else margin,
        None if np.isnan(confidence).all() else confidence,
    )
