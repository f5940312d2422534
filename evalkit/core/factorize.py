"""Encodes values of which few repeat, such as ids and hashes, as integers."""

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes


def is_repeated(values: pl.Series) -> pl.Series:
    """Mark the values whose hash occurs twice. If few do, sorting finds them quickest."""
    hashes = values.hash()
    ordered = np.sort(hashes.to_numpy())
    return hashes.is_in(pl.Series(ordered[1:][ordered[1:] == ordered[:-1]]).implode())


def factorize(values: pl.Series) -> Codes:
    """Encode values as integers, in order of first appearance. Each null gets its own code."""
    first = np.arange(len(values), dtype=np.int32)
    present = values.is_not_null().arg_true()
    repeated = present.filter(is_repeated(values.drop_nulls()))
    frame = pl.DataFrame({"row": repeated, "value": values.gather(repeated)})
    first[repeated.to_numpy()] = frame.select(pl.col("row").min().over("value")).to_series()
    return (np.cumsum(first == np.arange(len(first)), dtype=np.int32) - 1)[first]


def factorize_if_repeated(values: pl.Series) -> Codes | None:
    numbers = factorize(values)
    return None if numbers.max() + 1 == len(numbers) else numbers
