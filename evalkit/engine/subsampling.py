"""The splits of a learning curve: nested, stratified subsets of each split's training rows."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from evalkit.core import limits
from evalkit.core.arrays import Codes, Index
from evalkit.core.errors import LimitError, UsageError
from evalkit.core.run import Fold, Rows

_DEFAULT_SIZES = [tenths / 10 for tenths in range(1, 11)]


def parse_sizes(sizes: Sequence[float | str]) -> list[float]:
    """Read `--sizes` as shares of the training rows or, above 1, numbers of rows."""
    return list(map(_parse_size, sizes)) or _DEFAULT_SIZES


def _parse_size(given: float | str) -> float:
    text = str(given).strip()
    try:
        size = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        size = 0
    if 0 < size <= 1 or (size > 1 and size.is_integer() and not text.endswith("%")):
        return size
    raise UsageError(
        f"--sizes takes shares of the training rows (0.1 or 10%), or numbers of rows, not {text!r}."
    )


def make_nested_folds(
    splits: Sequence[Fold], rows: Rows, sizes: Sequence[float], seed: int
) -> list[Fold]:
    """Make a fold for each size of each split, split after split."""
    available = np.array([split.train_size for split in splits])
    if max(sizes) > available.min():
        raise UsageError(
            f"--sizes asks for {max(sizes):,.0f} rows, and a split trains on {available.min():,}."
        )
    counts = [np.full_like(available, s) if s > 1 else np.round(s * available) for s in sizes]
    table = np.unique(np.clip(counts, 2, available).astype(int), axis=0)
    if table.size > limits.SPLITS:
        raise LimitError(
            f"{len(table):,} sizes on {len(splits):,} splits pass the limit of {limits.SPLITS:,} "
            "fits. Use fewer --sizes or --folds."
        )
    rng, folds = np.random.default_rng(seed), []
    for split, ends in zip(splits, table.T, strict=True):
        # Each split draws afresh, so the spread between folds includes sampling variation.
        rank = np.full(len(rows), len(rows), np.int32)
        rank[split.test] = -1
        rank[_stratified_order(split.train, rows, rng)] = np.arange(split.train_size)
        folds += [replace(split, unused=np.flatnonzero(rank >= n).astype(np.int32)) for n in ends]
    return folds


def _stratified_order(train: Codes, rows: Rows, rng: np.random.Generator) -> Index:
    """Shuffle the rows so that every prefix is about stratified and keeps groups together."""
    shuffled = rng.permutation(train)
    if rows.groups is None or rows.clusters is None:
        return shuffled.take(_interleave(rows.target.strata[shuffled], rng))
    _, first, cluster = np.unique(rows.clusters[shuffled], return_index=True, return_inverse=True)
    drawn = rng.permutation(len(first))
    turn = np.argsort(drawn[_interleave(rows.target.strata[shuffled[first[drawn]]], rng)])
    return shuffled[np.argsort(turn[cluster], stable=True)]


def _interleave(labels: Codes, rng: np.random.Generator) -> Index:
    """Spread each class evenly. The two largest come first, so that a model can be fitted."""
    sizes = np.bincount(labels)
    by_class = np.argsort(labels.astype(np.uint16), stable=True)
    starts = np.cumsum(sizes) - sizes
    offsets = np.repeat(rng.random(len(sizes)) - starts, sizes)
    position = (np.arange(len(labels)) + offsets) / np.repeat(sizes, sizes)
    largest = np.argsort(-sizes, stable=True)[:2]
    position[starts[largest[sizes[largest] > 0]]] = -1
    return np.asarray(by_class[np.argsort(position, stable=True)])
