"""What a metric is. A plugin subclasses `Metric`, or for exact shortcuts `Loss` or `Counting`."""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import Any, ClassVar, Literal

import numpy as np
from numpy.typing import NDArray

from evalkit.core.arrays import Codes, Floats
from evalkit.core.parameters import snake_case
from evalkit.core.run import Predictions
from evalkit.metrics.confusion_matrix import Cells
from evalkit.metrics.measurement import Measurement, Undefined
from evalkit.metrics.sample import Sample


class Answers:
    """One system's predictions for a sample, with the work that its metrics share."""

    def __init__(self, sample: Sample, parts: Sequence[Predictions]) -> None:
        """`parts` follow each other, one for each of the sample's folds if it has any."""
        self.sample, self.parts = sample, parts

    @cached_property
    def predictions(self) -> Predictions:
        """All parts in one, at the cost of a copy."""
        return Predictions.join(self.parts)

    @cached_property
    def cells(self) -> Cells:
        return Cells(self.sample, np.concatenate([part.labels for part in self.parts]))

    @cached_property
    def head(self) -> Predictions:
        """Enough of `predictions` to tell which scores they have."""
        return (
            self.predictions if self._small_parts else Predictions.join([p[:1] for p in self.parts])
        )

    @property
    def _small_parts(self) -> bool:
        return len(self.sample) < 5_000 * len(self.parts)

    def by_fold(self) -> Iterator[tuple[Codes, Predictions]]:
        ends = np.cumsum([len(part.labels) for part in self.parts])
        return zip(np.split(self.sample.truth, ends[:-1]), self.parts, strict=True)

    def by_row(self, compute: Callable[[Codes, Predictions], Floats]) -> Floats:
        """A new array with a number for each row, from its true class and its prediction."""
        if self._small_parts:
            return np.array(compute(self.sample.truth, self.predictions), np.float64)
        return np.concatenate([compute(*fold) for fold in self.by_fold()], dtype=np.float64)


class Metric:
    """One number that says how good predictions are. Its docstring is its help.

    Defining `score` is enough: intervals and paired tests then come from a jackknife that calls
    it on the rows less one block at a time.
    """

    name: ClassVar[str]
    """As typed after `--metric`. By default the class's name in snake case."""
    title: ClassVar[str]
    """As it reads in a sentence."""
    higher_is_better: ClassVar[bool] = True
    needs: ClassVar[Literal["labels", "scores", "probabilities"]] = "labels"
    bounds: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    percent: ClassVar[bool] = False
    """Whether reports show it as a percentage."""
    method: ClassVar[str] = "block jackknife"
    """Where its variance on one test set comes from."""
    interval: ClassVar[Literal["symmetric", "logit", "wilson"]] = "symmetric"
    undefined: ClassVar[str] = "it has no value on these rows"
    """Why `score` may give None."""

    def __init_subclass__(cls) -> None:
        if "name" not in vars(cls):
            cls.name = snake_case(cls.__name__)
        if "title" not in vars(cls):
            cls.title = cls.name.replace("_", " ")

    def score(
        self, truth: Codes, predictions: Predictions, classes: int, positive: int
    ) -> float | None:
        """The value, or None where there is none. Classes are numbered from 0."""
        raise NotImplementedError

    def bounds_for(self, classes: int) -> tuple[float, float]:
        return self.bounds

    def lacks(self, predictions: Predictions) -> Undefined | None:
        """Why these predictions cannot be scored, whatever the true classes."""
        scores = predictions.scores
        if not len(predictions.labels):
            return Undefined("no rows were tested")
        if self.needs == "probabilities" and not (scores and scores.probabilistic):
            return Undefined("the system gives no probabilities")
        if self.needs == "scores" and scores is None:
            return Undefined("the system gives no scores")
        if self.needs == "scores" and scores and scores.classes is None:
            return Undefined("the scores of all classes were too many to keep")
        return None

    def measure(self, answers: Answers) -> Measurement | Undefined:
        """The value with its jackknife. It is only called when nothing `lacks`."""
        sample = answers.sample

        def on(rows: NDArray[np.bool_]) -> float:
            truth, predictions = sample.truth[rows], answers.predictions[rows]
            value = self.score(truth, predictions, sample.classes, sample.positive)
            return math.nan if value is None else float(value)

        if not math.isfinite(value := on(np.ones(len(sample), bool))):
            return Undefined(self.undefined)

        def shifts(part: NDArray[Any], parts: int) -> Floats:
            blocks = min(parts, max(20, min(200, 2_000_000 // len(sample))))
            if blocks < 2:
                return np.zeros(0)
            # A shuffle, since rows a fixed step apart may be alike.
            block = (np.random.default_rng(0).permutation(parts) % blocks)[part]
            return finite(value - np.array([on(block != each) for each in range(blocks)]))

        rows = shifts(sample.unit_numbers(), sample.independent)
        folds = shifts(sample.folds.index, len(sample.folds))
        df = max(1, len(rows) - 1)
        return Measurement(sample, value, len(sample), rows, folds, np.zeros(0), blocks=True, df=df)


def finite(shifts: Floats) -> Floats:
    """A part without which there is no value counts as not shifting it."""
    return np.where(np.isfinite(shifts), shifts, 0)
