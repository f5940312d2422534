"""Features for tabular data: imputation, scaling, one-hot encoding and word counts."""

from dataclasses import dataclass, field

import numpy as np
import polars as pl
from scipy import sparse

from evalkit.builtin.featurizers.counts import Words
from evalkit.builtin.featurizers.tfidf_scaling import Scale
from evalkit.builtin.preprocessors import Tokenize
from evalkit.core.arrays import Codes, Index, Matrix, is_sparse
from evalkit.features.matrix import Features, listed, mapped, stored
from evalkit.pipeline.passthrough import Given
from evalkit.plugin import Featurizer, Inputs, Task, Tokens, Traits, Transform, param


@dataclass(frozen=True, eq=False)
class _TableFeatures(Features):
    """Category and word counts, with the numeric columns (NaN where missing) kept separately."""

    numbers: Features = field(kw_only=True)

    def rows(self, rows: Index | slice) -> "_TableFeatures":
        return _TableFeatures(self.values[rows], self.names, numbers=self.numbers.rows(rows))


@dataclass(frozen=True)
class Columns(Featurizer):
    """Encode a table: impute and scale numbers, one-hot encode categories and count words.

    A missing number is replaced by the training mean. A missing or unseen category is all zeros.
    """

    reads = "inputs"
    threads = True

    scale: bool = param(True, "Standardize numeric columns to mean 0 and variance 1.")

    def gives(self, inputs: Inputs) -> Traits:
        if inputs.matrix is not None:
            given = Given().gives(inputs)
            return Scale().gives(given) if self.scale else given
        if inputs.table is None or not inputs.table.width:
            raise ValueError("this data has no columns besides its text. Remove this step.")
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
            parts += [_encode_one_hot(categories)] if categories.width else []
            parts += [_count_words(column) for column in table.select(pl.col(pl.String))]
        counts = Features.hstack(parts or [Features(np.empty((source.rows, 0)))])
        return _TableFeatures(counts.values, counts.names, numbers=numbers)

    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        assert isinstance(features, _TableFeatures)
        means = _nan_means(features.numbers.values)
        seen = np.flatnonzero(features.values.sum(axis=0))

        def impute(rows: Features) -> Features:
            assert isinstance(rows, _TableFeatures)
            return rows.numbers.with_values(_impute(rows.numbers.values, means))

        scale = Scale().fit(impute(features), y, task) if self.scale else lambda rows: rows

        def transform(rows: Features) -> Features:
            numbers = scale(impute(rows))
            return Features.hstack([numbers, rows.columns(seen)]) if rows.width else numbers

        return transform


def _encode_one_hot(table: pl.DataFrame) -> Features:
    names, blocks = list[str](), []
    for column in table:
        assert isinstance(column.dtype, pl.Enum)
        blocks.append((column.to_physical().cast(pl.Int32) + len(names)).fill_null(-1).to_numpy())
        names += (f"{column.name}=" + column.dtype.categories).to_list()
    codes = np.column_stack(blocks)
    present = codes >= 0
    offsets = np.concatenate([[0], np.cumsum(present.sum(axis=1))]).astype(np.int32)
    ones = np.ones(offsets[-1], np.int32)
    values = sparse.csr_array((ones, codes[present], offsets), (len(table), len(names)))
    return Features(values, listed(names))


def _count_words(column: pl.Series) -> Features:
    words = Words().extract(Tokens.of(Tokenize().split(column.fill_null(""))))
    name, names = column.name, words.names
    return Features(words.values, lambda columns: [f"{name}: {word}" for word in names(columns)])


def _nan_means(x: Matrix) -> Matrix:
    missing = mapped(x, np.isnan).sum(axis=0)
    known = mapped(x, lambda values: np.where(np.isnan(values), 0, values)) if missing.any() else x
    return known.sum(axis=0, dtype=float) / np.maximum(x.shape[0] - missing, 1)


def _impute(x: Matrix, means: Matrix) -> Matrix:
    if not np.isnan(stored(x)).any():
        return x
    fills = means[x.indices] if is_sparse(x) else means
    return mapped(x, lambda values: np.where(np.isnan(values), fills, values))
