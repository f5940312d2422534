"""Keyword classifiers, which predict the positive class for a row that contains a keyword."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes, Floats, Index, Matrix
from evalkit.plugin import Additive, ClassSums, Model, Task, param, presence


@dataclass(frozen=True, eq=False)
class _KeywordRule:
    columns: Index
    positive: int
    negative: int
    chosen: dict[str, list[str]] | None = None

    def predict(self, x: Matrix) -> Codes:
        return np.where(presence(x[:, self.columns]).sum(axis=1) > 0, self.positive, self.negative)


def _make_rule(columns: Index, sums: ClassSums, task: Task) -> _KeywordRule:
    negative = int(np.where(np.arange(len(sums.rows)) == task.positive, -1, sums.rows).argmax())
    return _KeywordRule(columns, negative if task.positive is None else task.positive, negative)


@dataclass(frozen=True)
class _KeywordClassifier(Additive):
    threads = True
    non_negative = True


@dataclass(frozen=True)
class Keywords(_KeywordClassifier):
    """Predict the positive class if a row contains any of the given words.

    Other rows get the most frequent other class. The words pass through the same preprocessors as
    the text. A phrase needs words(ngrams=...).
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
        keywords = [" ".join(task.tokens(word)) for word in self._words(task)]
        return _make_rule(names.is_in(keywords).arg_true().to_numpy(), sums, task)


@dataclass(frozen=True)
class TopWords(_KeywordClassifier):
    """A keyword classifier that uses the most frequent words of the positive training rows."""

    n: int = param(5, "The number of words. Ties with the last one are included.", at_least=1)

    def from_sums(self, sums: ClassSums, task: Task) -> Model:
        counts: Floats = sums.values @ (np.arange(len(sums.rows)) == task.positive)
        threshold = np.sort(counts)[-self.n :][0]
        columns = np.flatnonzero((counts >= threshold) & (counts > 0))
        words = task.names(columns[np.argsort(-counts[columns], kind="stable")])
        return replace(_make_rule(columns, sums, task), chosen={"words": words})
