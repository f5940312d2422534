"""Keyword spotting: the positive class if a row has any of some words."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from evalkit.plugin import (
    Additive,
    ClassSums,
    Codes,
    Floats,
    Index,
    Matrix,
    Model,
    Task,
    param,
    presence,
)


@dataclass(frozen=True, eq=False)
class _Rule:
    columns: Index
    hit: int
    miss: int
    chosen: dict[str, list[str]] | None = None

    @staticmethod
    def of(
        columns: Index, sums: ClassSums, task: Task, chosen: dict[str, list[str]] | None = None
    ) -> "_Rule":
        others = np.where(np.arange(len(sums.rows)) == task.positive, -1, sums.rows)
        miss = int(others.argmax())
        hit = miss if task.positive is None else task.positive
        return _Rule(columns, hit, miss, chosen)

    def predict(self, x: Matrix) -> Codes:
        return np.where(presence(x[:, self.columns]).sum(axis=1) > 0, self.hit, self.miss)


@dataclass(frozen=True)
class _Spotter(Additive):
    threads = True
    non_negative = True


@dataclass(frozen=True)
class Keywords(_Spotter):
    """The positive class if a row has any of these words, otherwise the commonest other class.

    The words pass through the same preprocessors as the text. A phrase needs words(ngrams=...).
    """

    fixed_features = True

    words: tuple[str | int, ...] | str | None = param(
        None, "A list, or words separated by spaces; by default the data file's %pos-features."
    )

    def check(self, task: Task) -> None:
        if not self._words(task):
            raise ValueError("give the words to look for, as in keywords([rain, snow]).")

    def _words(self, task: Task) -> list[str]:
        words = task.directives.get("pos-features", "") if self.words is None else self.words
        return words.split() if isinstance(words, str) else list(map(str, words))

    def from_sums(self, sums: ClassSums, task: Task) -> Model:
        names = pl.Series(task.names(np.arange(sums.values.shape[0])), dtype=pl.String)
        wanted = [" ".join(task.tokens(word)) for word in self._words(task)]
        return _Rule.of(names.is_in(wanted).arg_true().to_numpy(), sums, task)


@dataclass(frozen=True)
class TopWords(_Spotter):
    """Keyword spotting with the commonest words of the positive training rows."""

    n: int = param(5, "How many words; any tied with the last are included.", at_least=1)

    def from_sums(self, sums: ClassSums, task: Task) -> Model:
        counts: Floats = sums.values @ (np.arange(len(sums.rows)) == task.positive)
        cut = np.sort(counts)[-self.n :][0]
        columns = np.flatnonzero((counts >= cut) & (counts > 0))
        words = task.names(columns[np.argsort(-counts[columns], kind="stable")])
        return _Rule.of(columns, sums, task, {"words": words})
