"""The features of a table."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from scipy import sparse

from evalkit.builtin.featurizers.counts import Words
from evalkit.builtin.featurizers.scaling import Scale
from evalkit.builtin.preprocessors import Tokenize
from evalkit.pipeline.given import Given
from evalkit.plugin import (
    Codes,
    Features,
    Featurizer,
    Index,
    Inputs,
    Matrix,
    Task,
    Tokens,
    Traits,
    Transform,
    is_sparse,
    listed,
    mapped,
    param,
    stored,
)


@dataclass(frozen=True, eq=False)
class _Table(Features):
    """The counts of categories and words, with the numbers beside them, NaN where missing."""

    numbers: Features = field(kw_only=True)

    def rows(self, rows: Index | slice) -> "_Table":
        return _Table(self.values[rows], self.names, numbers=self.numbers.rows(rows))


@dataclass(frozen=True)
class Columns(Featurizer):
    """A table's columns: numbers filled and scaled, categories one-hot, text as words.

    A missing number becomes the training mean. A missing or unseen category is all zeros.
    """

    reads = "inputs"
    threads = True

    scale: bool = param(True, "Give each numeric column mean 0 and variance 1.")

    def gives(self, inputs: Inputs) -> Traits:
        if inputs.matrix is not None:
            given = Given().gives(inputs)
            return Scale().gives(given) if self.scale else given
        if inputs.table is None or not inputs.table.width:
            raise ValueError("this data has no columns besides its text. Leave the step out.")
        numbers = inputs.table.select(pl.col(pl.Float64))
        negative = any(self.scale or (column < 0).any() for column in numbers)
        return Traits(numbers.width < inputs.table.width, negative)

    def extract(self, source: Inputs) -> Features:
        parts = []
        if (table := source.table) is None:
            numbers = Features(source.matrix)
        else:
            numeric, categories = table.select(pl.col(pl.Float64)), table.select(pl.col(pl.Enum))
            values = numeric.to_numpy(order="c").reshape(source.rows, numeric.width)
            numbers = Features(values, listed(numeric.columns))
            parts += [_one_hot(categories)] if categories.width else []
            parts += [_words(column) for column in table.select(pl.col(pl.String))]
        counts = Features.side_by_side(parts or [Features(np.empty((source.rows, 0)))])
        return _Table(counts.values, counts.names, numbers=numbers)

    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        assert isinstance(features, _Table)
        means, seen = _means(features.numbers.values), np.flatnonzero(features.values.sum(axis=0))

        def filled(rows: Features) -> Features:
            assert isinstance(rows, _Table)
            return rows.numbers.with_values(_filled(rows.numbers.values, means))

        scale = Scale().fit(filled(features), y, task) if self.scale else lambda rows: rows

        def transform(rows: Features) -> Features:
            numbers = scale(filled(rows))
            return Features.side_by_side([numbers, rows.columns(seen)]) if rows.width else numbers

        return transform


def _one_hot(table: pl.DataFrame) -> Features:
    names, blocks = list[str](), []
    for column in table:
        assert isinstance(column.dtype, pl.Enum)
        blocks.append((column.to_physical().cast(pl.Int32) + len(names)).fill_null(-1).to_numpy())
        names += (f"{column.name}=" + column.dtype.categories).to_list()
    codes = np.column_stack(blocks)
    present = codes >= 0
    offsets = np.concatenate([[0], np.cumsum(present.sum(axis=1))]).astype(np.int32)
    ones = np.ones(offsets[-1], np.int32)
    return Features(
        sparse.csr_array((ones, codes[present], offsets), (len(table), len(names))), listed(names)
    )


def _words(column: pl.Series) -> Features:
    words = Words().extract(Tokens.of(Tokenize().split(column.fill_null(""))))
    name, spell = column.name, words.names
    return Features(words.values, lambda columns: [f"{name}: {word}" for word in spell(columns)])


def _means(x: Matrix) -> Matrix:
    missing = mapped(x, np.isnan).sum(axis=0)
    known = mapped(x, lambda values: np.where(np.isnan(values), 0, values)) if missing.any() else x
    return known.sum(axis=0, dtype=float) / np.maximum(x.shape[0] - missing, 1)


def _filled(x: Matrix, means: Matrix) -> Matrix:
    if not np.isnan(stored(x)).any():
        return x
    fills = means[x.indices] if is_sparse(x) else means
    return mapped(x, lambda values: np.where(np.isnan(values), fills, values))
