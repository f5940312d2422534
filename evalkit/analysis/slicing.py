"""Ways of dividing the rows: by class, by length of text, and by a column's values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl

from evalkit.core import limits
from evalkit.core.arrays import Codes, Floats
from evalkit.core.errors import UsageError
from evalkit.core.run import Rows

MISSING = "(missing)"
OTHERS = "(all others)"
_QUANTILES = (0.25, 0.5, 0.75)
_FEW_NUMBERS = 10


@dataclass(frozen=True)
class Division:
    by: str
    names: Sequence[str]
    index: Codes
    """Each row's position in `names`."""


def by_class(rows: Rows) -> Division:
    return _commonest("class", rows.classes, rows.labels, limits.COMPARED_CLASSES)


def check_columns(rows: Rows, names: Sequence[str]) -> None:
    for name in names:
        _column(rows, name)


def divisions(rows: Rows, names: Sequence[str]) -> Iterator[Division]:
    if rows.text is not None:
        lengths = rows.text.str.strip_chars().str.len_chars()
        yield _quartiles("text length", lengths.to_numpy().astype(np.float64))
    for name in dict.fromkeys(names):
        column = _column(rows, name).str.strip_chars().replace("", None)
        numbers = column.cast(pl.Float64, strict=False)
        numeric = numbers.null_count() == column.null_count() and numbers.is_finite().all()
        if numeric and numbers.n_unique() > _FEW_NUMBERS:
            yield _quartiles(name, numbers.to_numpy())
        else:
            yield _commonest(name, *categories(column), limits.SLICES)


def categories(column: pl.Series) -> tuple[list[str], Codes]:
    """The distinct values, sorted, and each row's position among them."""
    filled = column.str.strip_chars().replace("", None).fill_null(MISSING)
    names = filled.unique().sort()
    return names.to_list(), filled.cast(pl.Enum(names)).to_physical().cast(pl.Int32).to_numpy()


def _column(rows: Rows, name: str) -> pl.Series:
    known = {each.casefold(): each for each in rows.columns.columns}
    if name not in rows.columns and name.casefold() not in known:
        raise UsageError(
            f"The run did not keep a column {name!r}. Give --slice {name} to the command that "
            "makes the run."
        )
    return rows.columns[name if name in rows.columns else known[name.casefold()]].cast(pl.String)


def _commonest(by: str, names: Sequence[str], index: Codes, most: int) -> Division:
    if len(names) <= most:
        return Division(by, names, index)
    kept = np.sort(np.argsort(-np.bincount(index), stable=True)[: most - 1])
    renumbered = np.full(len(names), len(kept), np.int32)
    renumbered[kept] = np.arange(len(kept))
    return Division(by, [*(names[each] for each in kept), OTHERS], renumbered[index])


def _quartiles(by: str, values: Floats) -> Division:
    present = values[~np.isnan(values)]
    tops = np.unique(np.quantile(present, [*_QUANTILES, 1], method="inverted_cdf"))
    bottoms = [present.min(), *(present[present > top].min() for top in tops[:-1])]
    names = [
        f"{low:.10g}" if low == top else f"{low:.10g} to {top:.10g}"
        for low, top in zip(bottoms, tops, strict=True)
    ]
    return Division(by, [*names, MISSING], tops.searchsorted(values).astype(np.int32))
