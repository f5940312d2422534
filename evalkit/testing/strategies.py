"""Hypothesis strategies for the data that components meet, for your own properties too."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from hypothesis import strategies as st
from scipy.sparse import csr_array

from evalkit.plugin import Codes, Matrix, Population, Task, listed

_SAMPLE = "the not Rain rain running sun, 42 3.5 café naïve 好吃 हिन्दी 😀 @ann a WOW!!! isn't."
WORDS = _SAMPLE.split()
_seeds = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def texts(rows: int = 12) -> st.SearchStrategy[pl.Series]:
    """Short texts in several scripts. None is empty."""

    def made(random: np.random.Generator) -> pl.Series:
        return pl.Series(
            [" ".join(random.choice(WORDS, random.integers(1, 9))) for _ in range(rows)]
        )

    return _seeds.map(made)


@dataclass(frozen=True)
class TrainingSet:
    x: Matrix
    y: Codes
    task: Task


@st.composite
def training_sets(draw: st.DrawFn, *, sparse: bool = True, negative: bool = True) -> TrainingSet:
    """Classes that are easy to tell apart: counts, sparse or dense, or measurements."""
    random, classes = draw(_seeds), draw(st.integers(2, 4))
    y = random.permutation(np.arange(12 * classes, dtype=np.int32) % classes)
    x: Matrix = random.poisson(0.3, (len(y), classes + 3)).astype(np.int32)
    x[np.arange(len(y)), y] += 6
    x[:, :classes] *= np.arange(classes) == y[:, None]
    if negative and draw(st.booleans()):
        x = x + random.uniform(-0.5, 0, x.shape)
    elif sparse and draw(st.booleans()):
        x = csr_array(x)
    names = [f"w{column}" for column in range(x.shape[1])]
    labels = tuple("abcd"[:classes])
    task = Task(
        labels, draw(st.integers(0, 9)), 0, listed(names), directives={"pos-features": "w0"}
    )
    return TrainingSet(x, y, task)


@st.composite
def populations(
    draw: st.DrawFn, *, groups: bool = False, columns: Sequence[str] = ()
) -> Population:
    """From 30 to 90 rows in uneven classes. Each named column holds small numbers, as text."""
    random, rows = draw(_seeds), draw(st.integers(30, 90))

    def codes(values: Matrix) -> Codes:
        return np.unique(values, return_inverse=True)[1].astype(np.int32)

    numbers = {name: random.permutation(np.arange(rows) % 15).astype(str) for name in columns}
    members = codes(random.permutation(np.arange(rows) % 20)) if groups else None
    return Population(codes(random.geometric(0.5, rows)), members, members, pl.DataFrame(numbers))
