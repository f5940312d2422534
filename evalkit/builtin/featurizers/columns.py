"""The features of a table."""

from dataclasses import dataclass

import numpy as np
import polars as pl
from scipy import sparse

from evalkit.builtin.featurizers.counts import Words
from evalkit.builtin.featurizers.weights import Scale
from evalkit.builtin.preprocessors import Tokenize
from evalkit.plugin import (
    Codes,
    Features,
    Featurizer,
    Given,
    Inputs,
    Matrix,
    Task,
    Tokens,
    Traits,
    Transform,
    dense,
    is_sparse,
    listed,
    mapped,
    param,
    stored,
)


@dataclass(frozen=True, eq=False)
class _Table(Features):
    numeric: int = 0
    """This many columns are numbers, NaN where missing. Counts of categories and words follow."""

    def parts(self) -> tuple[Features, Features]:
        numbers = self.columns(np.arange(self.numeric))
        counts = self.columns(np.arange(self.numeric, self.width))
        return numbers, counts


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
        if source.table is None:
            assert source.matrix is not None
            return _Table(source.matrix, numeric=source.matrix.shape[1])
        numbers = source.table.select(pl.col(pl.Float64))
        categories = source.table.select(pl.col(pl.Enum))
        parts = [Features(numbers.to_numpy(order="c"), listed(numbers.columns))] * bool(
            numbers.width
        )
        if categories.width:
            parts.append(_one_hot(categories))
        parts.extend(_words(column) for column in source.table.select(pl.col(pl.String)))
        whole = Features.side_by_side(parts)
        return _Table(whole.values, whole.names, numbers.width)

    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        assert isinstance(features, _Table)
        numbers, counts = features.parts()
        mixed = bool(counts.width) or not numbers.width
        means = _means(dense(numbers.values) if mixed else numbers.values)
        seen = np.flatnonzero(counts.values.sum(axis=0))

        def fill(rows: Features) -> Features:
            return rows.with_values(_filled(dense(rows.values) if mixed else rows.values, means))

        scale = Scale().fit(fill(numbers), y, task) if self.scale else lambda rows: rows

        def transform(rows: Features) -> Features:
            assert isinstance(rows, _Table)
            numbers, counts = rows.parts()
            numbers = scale(fill(numbers))
            return Features.side_by_side([numbers, counts.columns(seen)]) if mixed else numbers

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
    return mapped(x, np.nan_to_num).sum(axis=0, dtype=float) / np.maximum(x.shape[0] - missing, 1)


def _filled(x: Matrix, means: Matrix) -> Matrix:
    if not np.isnan(stored(x)).any():
        return x
    fills = means[x.indices] if is_sparse(x) else means
    return mapped(x, lambda values: np.where(np.isnan(values), fills, values))
