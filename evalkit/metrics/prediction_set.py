"""One system's predictions for one repeat's test rows, beside their true values."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from evalkit.core.arrays import Codes, Floats
from evalkit.core.run import Predictions
from evalkit.core.target import Target
from evalkit.metrics.confusion_matrix import ConfusionMatrix
from evalkit.metrics.sample import Sample


class PredictionSet:
    """What a metric is measured on. It caches the work that several metrics share."""

    def __init__(self, sample: Sample, target: Target, parts: Sequence[Predictions]) -> None:
        """`parts` follow each other, one for each fitted model."""
        self.sample, self.target, self.parts = sample, target, parts

    @cached_property
    def predictions(self) -> Predictions:
        """All parts joined, at the cost of a copy."""
        return Predictions.join(self.parts)

    def release(self) -> None:
        """Free the joined copy, which holds every score."""
        vars(self).pop("predictions", None)

    @property
    def model(self) -> Codes:
        """Each row's position in `parts`."""
        sizes = [len(part.labels) for part in self.parts]
        return np.repeat(np.arange(len(sizes), dtype=np.int32), sizes)

    @cached_property
    def confusion(self) -> ConfusionMatrix:
        labels = np.concatenate([part.labels for part in self.parts])
        return ConfusionMatrix(self.sample, self.target, labels)

    @cached_property
    def head(self) -> Predictions:
        """A few of the predictions: enough to tell which kinds of scores they all have."""
        if self._has_small_parts:
            return self.predictions[np.arange(min(1, len(self.sample)))]
        return Predictions.join([part[:1] for part in self.parts])

    @property
    def _has_small_parts(self) -> bool:
        return len(self.sample) < 5_000 * len(self.parts)

    def by_fold(self) -> Iterator[tuple[NDArray[Any], Predictions]]:
        """Yield each fold's true values and predictions."""
        ends = np.cumsum([len(part.labels) for part in self.parts])
        return zip(np.split(self.target.values, ends[:-1]), self.parts, strict=True)

    def by_row(self, compute: Callable[[NDArray[Any], Predictions], Floats]) -> Floats:
        """Compute a new array with a number for each row, from true values and predictions."""
        if self._has_small_parts:
            return np.array(compute(self.target.values, self.predictions), np.float64)
        return np.concatenate([compute(*fold) for fold in self.by_fold()], dtype=np.float64)
