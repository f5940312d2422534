"""Hypothesis strategies that generate inputs for components. Your own tests may use them too."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from hypothesis import strategies as st
from scipy.sparse import csr_array

from evalkit.plugin import Codes, Matrix, Population, Task, listed

_SAMPLE = "the not Rain rain running sun, 42 3.5 café naïve 好吃 हिन्दी 😀 @ann a WOW!!! isn't."
WORDS = _SAMPLE.split()
_generators = st.integers(0, 2**32 - 1).map(np.random.default_rng)


def texts(rows: int = 12) -> st.SearchStrategy[pl.Series]:
    """Generate short, non-empty texts in several scripts."""

    def make_texts(rng: np.random.Generator) -> pl.Series:
        return pl.Series([" ".join(rng.choice(WORDS, rng.integers(1, 9))) for _ in range(rows)])

    return _generators.map(make_texts)


@dataclass(frozen=True)
class TrainingSet:
    x: Matrix
    y: Codes
    task: Task


@st.composite
def training_sets(draw: st.DrawFn, *, sparse: bool = True, negative: bool = True) -> TrainingSet:
    """Generate well-separated classes, with sparse counts, dense counts or continuous features."""
    rng, classes = draw(_generators), draw(st.integers(2, 4))
    y = rng.permutation(np.arange(12 * classes, dtype=np.int32) % classes)
    x: Matrix = rng.poisson(0.3, (len(y), classes + 3)).astype(np.int32)
    x[np.arange(len(y)), y] += 6
    x[:, :classes] *= np.arange(classes) == y[:, None]
    if negative and draw(st.booleans()):
        x = x + rng.uniform(-0.5, 0, x.shape)
    elif sparse and draw(st.booleans()):
        x = csr_array(x)
    names = [f"w{column}" for column in range(x.shape[1])]
    labels, seed = tuple("abcd"[:classes]), draw(st.integers(0, 9))
    task = Task(labels, seed, 0, listed(names), directives={"pos-features": "w0"})
    return TrainingSet(x, y, task)


@st.composite
def populations(
    draw: st.DrawFn, *, groups: bool = False, columns: Sequence[str] = ()
) -> Population:
    """Generate 30 to 90 rows of imbalanced classes. Each column holds small numbers, as text."""
    rng, rows = draw(_generators), draw(st.integers(30, 90))

    def encode(values: Matrix) -> Codes:
        return np.unique(values, return_inverse=True)[1].astype(np.int32)

    numbers = {name: rng.permutation(np.arange(rows) % 15).astype(str) for name in columns}
    group_ids = encode(rng.permutation(np.arange(rows) % 20)) if groups else None
    return Population(encode(rng.geometric(0.5, rows)), group_ids, group_ids, pl.DataFrame(numbers))
