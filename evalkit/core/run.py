"""The record of an experiment. Analysis reads nothing else, whoever made the predictions."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core.arrays import Codes, Floats
from evalkit.core.dataset import Finding, Source
from evalkit.core.target import Target


@dataclass(frozen=True)
class Rows:
    """The part of a data set that a run keeps. `Dataset` documents the shared fields."""

    target: Target
    source: Source
    positions: Codes
    ids: pl.Series | None = None
    groups: pl.Series | None = None
    text: pl.Series | None = None
    """As in the file. Pipelines and duplicate detection see it without its padding."""
    columns: pl.DataFrame = field(default_factory=pl.DataFrame)
    duplicates: Codes | None = None
    """Rows with the same input share a number. None when all rows differ."""
    clusters: Codes | None = None
    """Rows that are not independent, as duplicates or members of a group, share a number; the
    numbers run from 0 without gaps. None when all rows are independent."""

    def __len__(self) -> int:
        return len(self.target)


@dataclass(frozen=True)
class Fold:
    """One split, stored without its training rows: they are usually all the others."""

    test: Codes
    """Ascending."""
    unused: Codes
    """The rows on neither side, ascending."""
    rows: int
    """With imported predictions, it also counts training rows that are not in `Run.rows`."""
    repeat: int = 0

    @property
    def train(self) -> Codes:
        taken = np.ones(self.rows, bool)
        taken[self.test] = taken[self.unused] = False
        return np.flatnonzero(taken).astype(np.int32)

    @property
    def train_size(self) -> int:
        """The number of training rows. It is 0 for imported predictions on one test set."""
        return self.rows - len(self.test) - len(self.unused)


@dataclass(frozen=True)
class Scores:
    """A model's score for each class, in each row. A class absent from training has -inf."""

    probabilistic: bool
    """True: natural logs of probabilities that sum to one, so log-odds survive saturation.
    False: decision values on the model's own scale."""
    true: Floats
    """The score of the row's true class."""
    top: Floats
    """The row's highest score."""
    squares: Floats | None
    """The row's sum of squared probabilities, which the Brier score needs."""
    classes: Floats | None
    """Rows by all classes. None past `limits.SCORE_BYTES`."""

    @classmethod
    def of(cls, values: Floats, labels: Codes, *, probabilistic: bool, keep: bool = True) -> Self:
        """Summarize rows-by-classes scores. Log-probabilities may be off by a constant per row."""
        if len(values) > 1 and values.strides[0] == 0:
            return cls._constant(values[:1], labels, probabilistic=probabilistic, keep=keep)
        # NumPy reduces over a few classes many times faster when each class is contiguous.
        values = np.array(values, np.float64, order="F")
        top, squares = values.max(axis=1), None
        if probabilistic:
            values -= top[:, None]
            odds = np.exp(values)
            total = odds.sum(axis=1)
            # Summing the other classes separately keeps precision when the top is near 1.
            is_top = values == 0
            top = -np.log1p((odds * ~is_top).sum(axis=1) + (is_top.sum(axis=1) - 1))
            values += top[:, None]
            squares = np.einsum("ij,ij->i", odds, odds) / total**2
        true = values[np.arange(len(values)), labels]
        return cls(probabilistic, true, top, squares, values if keep else None)

    @classmethod
    def _constant(cls, row: Floats, labels: Codes, *, probabilistic: bool, keep: bool) -> Self:
        """Broadcast one row of scores, as a baseline gives, so that they take no more memory."""
        one = cls.of(row, labels[:1], probabilistic=probabilistic)
        assert one.classes is not None
        rows = one._map(lambda array: np.broadcast_to(array, labels.shape + array.shape[1:]))
        true = one.classes[0].take(labels)
        return replace(rows, true=true, classes=rows.classes if keep else None)

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        def concatenate(name: str) -> Any:
            arrays = [getattr(part, name) for part in parts]
            return None if any(array is None for array in arrays) else np.concatenate(arrays)

        return cls(parts[0].probabilistic, *map(concatenate, ("true", "top", "squares", "classes")))

    def __getitem__(self, rows: Any) -> Self:
        return self._map(lambda array: array[rows])

    def _map(self, function: Callable[[Floats], Floats]) -> Self:
        arrays = (self.true, self.top, self.squares, self.classes)
        mapped: list[Any] = [None if array is None else function(array) for array in arrays]
        return type(self)(self.probabilistic, *mapped)


@dataclass(frozen=True)
class Predictions:
    """A system's predictions for some rows."""

    labels: NDArray[Any]
    """In the form of `Target.values`. For classification they are positions in the classes, or
    `NO_CLASS` for a prediction that is not a class."""
    scores: Scores | None = None

    @classmethod
    def join(cls, parts: Sequence[Self]) -> Self:
        if len(parts) == 1:
            return parts[0]
        scores = [part.scores for part in parts if part.scores is not None]
        labels = np.concatenate([part.labels for part in parts])
        return cls(labels, Scores.join(scores) if len(scores) == len(parts) else None)

    def __getitem__(self, rows: Any) -> Self:
        return type(self)(self.labels[rows], None if self.scores is None else self.scores[rows])


@dataclass(frozen=True)
class Seconds:
    """A system's times, summed over folds. With several jobs they can exceed the wall time."""

    shared: float = 0.0
    """Tokenizing and counting: done once, and charged in full to each system that needs it."""
    fit: float = 0.0
    predict: float = 0.0

    @property
    def total(self) -> float:
        return self.shared + self.fit + self.predict


@dataclass(frozen=True)
class Fit:
    """What is recorded about the model of one fold."""

    tuned: Mapping[str, Any] = field(default_factory=dict)
    """The value chosen for each tuned hyperparameter, such as `{"nb.alpha": 0.1}`."""
    chosen: Mapping[str, Any] = field(default_factory=dict)
    """JSON values from the model, such as `{"words": ["rain", "snow"]}`."""
    strongest: Mapping[str, Sequence[tuple[str, float]]] = field(default_factory=dict)
    """For each class, its most indicative features and their weights. First fold only."""


@dataclass(frozen=True)
class System:
    name: str
    pipeline: str
    """In full, with every default. For imported predictions, where they came from."""
    tested: tuple[Predictions, ...] = ()
    """For each of the run's folds, predictions for `fold.test`. Empty after an error."""
    trained: tuple[Predictions, ...] = ()
    """With train scores: for each fold of the first repeat, predictions for `fold.train`."""
    fits: tuple[Fit, ...] = ()
    seconds: Seconds = field(default_factory=Seconds)
    error: str | None = None


@dataclass(frozen=True)
class Provenance:
    """What is needed to reproduce the run."""

    split: str
    """The splitter's name; `test` for a given test set, `predictions` for imported ones."""
    seed: int = 0
    splitter: str | None = None
    """In full, with every default."""
    data_hash: str | None = None
    command: str | None = None
    versions: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Run:
    rows: Rows
    folds: tuple[Fold, ...]
    """In order of repeat."""
    systems: tuple[System, ...]
    baselines: tuple[System, ...]
    provenance: Provenance
    findings: tuple[Finding, ...] = ()
    """The findings from reading and training. Analysis adds its own."""

    @property
    def target(self) -> Target:
        return self.rows.target

    def with_target(self, target: Target) -> Self:
        return replace(self, rows=replace(self.rows, target=target))
