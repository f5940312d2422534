"""Features for tabular data: imputation, scaling, one-hot encoding and word counts."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl
from scipy import sparse

from evalkit.builtin.featurizers.counts import Words
from evalkit.builtin.featurizers.tfidf_scaling import Scale
from evalkit.builtin.preprocessors import Tokenize
from evalkit.core.arrays import Codes, Floats, Index, Matrix, is_sparse
from evalkit.features.matrix import Features, listed, mapped, stored
from evalkit.pipeline.passthrough import Given
from evalkit.plugin import Featurizer, Inputs, Task, Tokens, Traits, Transform, param


@dataclass(frozen=True, eq=False)
class _TableFeatures(Features):
    """Category and word counts, with the numeric columns (NaN where missing) kept separately."""

    numbers: Features = field(kw_only=True)
    is_table: bool = field(kw_only=True)

    def rows(self, rows: Index | slice) -> "_TableFeatures":
        return replace(self, values=self.values[rows], numbers=self.numbers.rows(rows))

    def find_varying(self) -> tuple[Index, Index]:
        """Return the numeric and the counted columns that are neither empty nor constant here.

        A matrix keeps all of its columns, and so does a table in which none varies.
        """
        x, totals = self.numbers.values, self.values.sum(axis=0)
        if self.is_table:
            numeric = np.flatnonzero(np.fmax.reduce(x, axis=0) > np.fmin.reduce(x, axis=0))
            constant = totals == len(x)
            if constant.any():
                constant &= mapped(self.values, np.square).sum(axis=0) == len(x)
            counted = np.flatnonzero((totals > 0) & ~constant)
            if len(numeric) or len(counted):
                return numeric, counted
        return np.arange(self.numbers.width), np.flatnonzero(totals)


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
        table = _varying_columns(inputs)
        numbers = table.select(pl.col(pl.Float64))
        negative = any(self.scale or (column < 0).any() for column in numbers)
        return Traits(numbers.width < table.width, negative)

    def extract(self, source: Inputs) -> Features:
        return _extract(source)

    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        assert isinstance(features, _TableFeatures)
        numeric, counted = features.find_varying()
        means = _nan_means(features.numbers.columns(numeric).values)

        def impute(rows: Features) -> Features:
            assert isinstance(rows, _TableFeatures)
            numbers = rows.numbers.columns(numeric)
            return numbers.with_values(_impute(numbers.values, means))

        scale = Scale().fit(impute(features), y, task) if self.scale else lambda rows: rows

        def transform(rows: Features) -> Features:
            numbers = scale(impute(rows))
            return Features.hstack([numbers, rows.columns(counted)]) if len(counted) else numbers

        return transform


@dataclass(frozen=True)
class BinnedColumns(Featurizer):
    """Encode a table as counts: like columns, but one-hot encode each number's quantile bin.

    It suits steps that need counts, such as nb and tfidf. A missing value is all zeros.
    """

    reads = "inputs"
    threads = True

    bins: int = param(5, "The most bins for a numeric column.", at_least=2)

    def gives(self, inputs: Inputs) -> Traits:
        if inputs.matrix is not None:
            raise ValueError("this data is a matrix, not a table. Remove this step.")
        _varying_columns(inputs)
        return Traits(sparse=True)

    def extract(self, source: Inputs) -> Features:
        return _extract(source)

    def fit(self, features: Features, y: Codes, task: Task) -> Transform:
        assert isinstance(features, _TableFeatures)
        numeric, counted = features.find_varying()
        train = features.numbers.columns(numeric)
        tops = [_find_bins(column[~np.isnan(column)], self.bins) for column in train.values.T]
        names = [
            f"{name}: bin {at + 1}"
            for name, each in zip(train.names(np.arange(train.width)), tops, strict=True)
            for at in range(len(each) + 1)
        ]

        def transform(rows: Features) -> Features:
            assert isinstance(rows, _TableFeatures)
            x = rows.numbers.columns(numeric).values
            codes, start = np.empty(x.shape, np.int32), 0
            for at, each in enumerate(tops):
                codes[:, at] = start + np.searchsorted(each, x[:, at])
                start += len(each) + 1
            bins = _one_hot(np.where(np.isnan(x), -1, codes), names)
            return Features.hstack([bins, rows.columns(counted)])

        return transform


def _find_bins(values: Floats, bins: int) -> Floats:
    """Return the largest value of each bin but the last."""
    if len(distinct := np.unique(values)) <= bins:
        return distinct[:-1]
    tops = np.quantile(values, np.arange(1, bins) / bins, method="lower")
    return np.unique(np.minimum(tops, distinct[-2]))


def _varying_columns(inputs: Inputs) -> pl.DataFrame:
    """Return the table without its constant columns, unless it has no others."""
    if (table := inputs.table) is None or not table.width:
        raise ValueError("this data has no columns besides its text. Remove this step.")
    numbers, others = pl.col(pl.Float64), pl.exclude(pl.Float64)
    varies = table.select(numbers.max() > numbers.min(), others.ne_missing(others.first()).any())
    names = {column.name for column in varies if column[0]}
    return table[[name for name in table.columns if name in names]] if names else table


def _extract(source: Inputs) -> _TableFeatures:
    parts = []
    if source.table is None:
        numbers = Features(source.matrix)
    else:
        table = _varying_columns(source)
        numeric, categories = table.select(pl.col(pl.Float64)), table.select(pl.col(pl.Enum))
        values = numeric.to_numpy(order="c").reshape(source.rows, numeric.width)
        numbers = Features(values, listed(numeric.columns))
        parts += [_encode_one_hot(categories)] if categories.width else []
        parts += [_count_words(column) for column in table.select(pl.col(pl.String))]
    counts = Features.hstack(parts or [Features(np.empty((source.rows, 0)))])
    return _TableFeatures(
        counts.values, counts.names, numbers=numbers, is_table=source.table is not None
    )


def _encode_one_hot(table: pl.DataFrame) -> Features:
    names, blocks = list[str](), []
    for column in table:
        assert isinstance(column.dtype, pl.Enum)
        blocks.append((column.to_physical().cast(pl.Int32) + len(names)).fill_null(-1).to_numpy())
        names += (f"{column.name}=" + column.dtype.categories).to_list()
    return _one_hot(np.column_stack(blocks), names)


def _one_hot(codes: Codes, names: list[str]) -> Features:
    """Set the features that each row's codes name. A code of -1 sets none."""
    present = codes >= 0
    offsets = np.concatenate([[0], np.cumsum(present.sum(axis=1))]).astype(np.int32)
    ones = np.ones(offsets[-1], np.int32)
    values = sparse.csr_array((ones, codes[present], offsets), (len(codes), len(names)))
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
