"""The base class of metrics. `Loss` and `Counting` are subclasses with exact, faster methods."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Any, ClassVar, Literal, Self

import numpy as np
from numpy.typing import NDArray

from evalkit.core.arrays import Codes, Floats, Index, Mask
from evalkit.core.component import Component
from evalkit.core.run import Predictions
from evalkit.core.target import ClassTarget, Target
from evalkit.metrics.confusion_matrix import ClassCounts
from evalkit.metrics.measurement import Measurement, Undefined, Variances
from evalkit.metrics.prediction_set import PredictionSet
from evalkit.metrics.resampling import Resampler

ONE_CLASS_FOLDS = (
    "each fold tests only one class, and different models' scores cannot be ranked together; use "
    "folds that mix the classes, such as the default ones"
)


@dataclass(frozen=True)
class Metric(Component):
    """A measure of how good predictions are. Its docstring is its help.

    Defining `score` is enough. Confidence intervals and paired tests then come from a jackknife
    that scores the rows again without one block at a time. The other methods are internal.
    """

    title: ClassVar[str]
    """Its name as it reads in a sentence."""
    for_task: ClassVar[str] = ClassTarget.task
    higher_is_better: ClassVar[bool] = True
    needs: ClassVar[Literal["labels", "scores", "probabilities"]] = "labels"
    bounds: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    percent: ClassVar[bool] = False
    """Whether reports show it as a percentage."""
    method: ClassVar[str] = "block jackknife"
    """The name of the method that gives its variance on one test set."""
    interval: ClassVar[Literal["symmetric", "logit", "wilson"]] = "symmetric"
    undefined: ClassVar[str] = "it has no value on these rows"
    """Why `score` may return None."""
    of_positive_class: ClassVar[bool] = False
    """Whether it describes the positive class alone, so that reports name that class."""
    is_accuracy: ClassVar[bool] = False
    """Whether it is the share of correct rows, to which McNemar's test applies."""
    one_sided: ClassVar[bool] = False
    """Whether it counts only one kind of error, so that an extreme threshold maximizes it."""
    rewards_noise: ClassVar[bool] = False
    """Whether random scores do better than equal ones, on average."""
    caveats: ClassVar[tuple[str, ...]] = ()
    """The codes of the findings about weaknesses that are particular to this metric."""
    resampler: ClassVar[type[Resampler]] = Resampler
    """Recomputes it for the bootstrap and the permutation test."""

    def __init_subclass__(cls) -> None:
        super().__init_subclass__()
        if "title" not in vars(cls):
            cls.title = cls.name.replace("_", " ")

    def score(
        self, truth: Codes, predictions: Predictions, classes: int, positive: int
    ) -> float | None:
        """Return the value, or None where it is undefined. Classes are numbered from 0."""
        raise NotImplementedError

    def evaluate(self, y_true: Target, y_pred: Predictions) -> float | None:
        """Call `score` with what the target knows of the classes."""
        return self.score(y_true.values, y_pred, len(y_true.classes), y_true.positive)

    def evaluate_folds(self, y_true: Target, parts: Sequence[Predictions]) -> float | None:
        """Score the predictions of several models, whose rows follow each other in `y_true`.

        They are pooled, except by a metric that ranks scores, which are not on one scale.
        """
        if self.needs != "scores" or len(parts) == 1:
            return self.evaluate(y_true, Predictions.join(parts))
        ends = np.cumsum([0, *(len(part.labels) for part in parts)])
        folds = zip((y_true[start:end] for start, end in pairwise(ends)), parts, strict=True)
        values = [self.evaluate(y, part) for y, part in folds if np.count_nonzero(y.support) > 1]
        defined = [value for value in values if value is not None and math.isfinite(value)]
        return float(np.mean(defined)) if defined else None

    def evaluate_rows(
        self, y_true: Target, y_pred: Predictions, model: Codes, rows: Index
    ) -> float | None:
        """Score some rows, which may repeat. `model` numbers the fold that predicted each row."""
        if self.needs != "scores" or not model[-1]:
            return self.evaluate(y_true[rows], y_pred[rows])
        rows = rows[np.argsort(model[rows], stable=True)]
        folds = np.split(rows, np.flatnonzero(np.diff(model[rows])) + 1)
        return self.evaluate_folds(y_true[rows], [y_pred[fold] for fold in folds])

    def bounds_for(self, target: Target) -> tuple[float, float]:
        return self.bounds

    def why_unscorable(self, predictions: Predictions) -> Undefined | None:
        """Return the reason that the metric cannot score these predictions, if there is one."""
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

    def measure(self, tested: PredictionSet) -> Measurement | Undefined:
        """Compute the value and its jackknife, on predictions that have what it needs."""
        sample, model = tested.sample, tested.model

        def score_rows(selected: Mask) -> float:
            rows = np.flatnonzero(selected)
            value = self.evaluate_rows(tested.target, tested.predictions, model, rows)
            return math.nan if value is None else float(value)

        if not math.isfinite(value := score_rows(np.ones(len(sample), bool))):
            return Undefined(self.undefined)

        def shifts(part: NDArray[Any], parts: int) -> Floats:
            calls = len(tested.parts) if self.needs == "scores" else 1
            blocks = min(parts, max(20, min(200 // calls, 2_000_000 // len(sample))))
            if blocks < 2:
                return np.zeros(0)
            # Shuffled, since rows that are a fixed step apart may be alike.
            block = (np.random.default_rng(0).permutation(parts) % blocks)[part]
            return zero_undefined(value - np.array([score_rows(block != b) for b in range(blocks)]))

        rows = shifts(sample.cluster_codes(), sample.cluster_count)
        folds = shifts(sample.folds.index, len(sample.folds))
        df = max(1, len(rows) - 1)
        return Measurement(sample, value, len(sample), rows, folds, np.zeros(0), blocks=True, df=df)

    def variances(self, tested: PredictionSet, measurement: Measurement) -> Variances:
        """Return the variances from which one system's confidence interval is made."""
        return measurement.variances()

    def from_proportion(self, proportion: Any) -> Any:
        """Map the proportion that a Wilson interval is computed for to the metric's scale."""
        return proportion

    def score_counts(self, counts: ClassCounts, positive: int) -> Any:
        """Score many confusion matrices at once, or return None if it is not a `Counting` one."""
        return None


@dataclass(frozen=True)
class MetricSet:
    """The metrics of a report, under the names that it gives them."""

    by_name: Mapping[str, Metric]
    primary_name: str

    @property
    def primary(self) -> Metric:
        """The metric that the verdict is about."""
        return self.by_name[self.primary_name]

    @property
    def title(self) -> str:
        """The primary metric's name in a sentence, with any parameters that the user set."""
        return self.primary.title if self.primary_name == self.primary.name else self.primary_name

    def only_primary(self) -> Self:
        return replace(self, by_name={self.primary_name: self.primary})


def zero_undefined(shifts: Floats) -> Floats:
    """Replace with 0 the shift of any part without which the metric is undefined."""
    return np.where(np.isfinite(shifts), shifts, 0)
