"""The training side of one fold: the part of fitting that differs between tasks."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from evalkit.core.arrays import Codes, Floats, Index, Matrix, distinct_rows
from evalkit.core.run import Fold, Predictions, Scores
from evalkit.engine.feature_store import FeatureStore
from evalkit.engine.validation import validate_labels, validate_scores
from evalkit.features.matrix import Names
from evalkit.io.labels import default_positive_class
from evalkit.plugin.classifiers import Classifier
from evalkit.plugin.fit_context import Task

Keep: TypeAlias = Literal["labels", "summary", "scores"]
"""Which scores to keep: none, those of the true and top classes, or those of every class."""
_STRONGEST_FEATURES = 10


@dataclass(frozen=True, eq=False)
class TrainingFold:
    """Gives a model its target, and reads its predictions. This class passes both on unchanged."""

    store: FeatureStore
    fold: Fold

    @cached_property
    def rows(self) -> Codes:
        return self.fold.train

    @cached_property
    def y(self) -> NDArray[Any]:
        """The training rows' target, read-only since pipelines share it."""
        y = self.encode(self.store.target.values.take(self.rows, axis=0))
        y.flags.writeable = False
        return y

    def encode(self, values: NDArray[Any]) -> NDArray[Any]:
        return values

    @cached_property
    def task(self) -> Task:
        return self.store.context

    def predict(
        self, classifier: Classifier, model: Any, x: Matrix, rows: Codes, keep: Keep
    ) -> Predictions:
        """Predict `x`, which holds the features of these rows."""
        y_pred, y_true = np.asarray(model.predict(x)), self.store.target.values[rows]
        if y_pred.shape != y_true.shape or not np.isfinite(y_pred).all():
            raise ValueError(f"its predictions must be finite, and have the shape {y_true.shape}.")
        return Predictions(y_pred.astype(y_true.dtype))

    def strongest_features(self, model: Any, names: Names) -> dict[str, list[tuple[str, float]]]:
        return {}


class ClassificationFold(TrainingFold):
    """Renumbers the classes to those that the training rows have, and maps predictions back."""

    @cached_property
    def classes(self) -> Codes:
        return np.flatnonzero(self.store.class_sizes(self.fold)).astype(np.int32)

    def encode(self, values: NDArray[Any]) -> NDArray[Any]:
        has_gaps = len(self.classes) <= self.classes[-1]
        return np.searchsorted(self.classes, values).astype(np.int32) if has_gaps else values

    @cached_property
    def task(self) -> Task:
        whole, classes = self.store.context, self.classes.tolist()
        chosen = whole.positive
        if chosen is None:  # A default, in which no test row may have a say.
            chosen = default_positive_class(whole.classes, self.store.class_sizes(self.fold))
        positive = classes.index(chosen) if chosen in classes else None
        return replace(whole, classes=tuple(whole.classes[c] for c in classes), positive=positive)

    def predict(
        self, classifier: Classifier, model: Any, x: Matrix, rows: Codes, keep: Keep
    ) -> Predictions:
        classes, target, probabilistic = self.classes, self.store.target, classifier.probabilities
        scored = hasattr(model, "scores") and keep != "labels"
        if scored or not hasattr(model, "predict"):
            scores = validate_scores(model.scores(x), len(rows), len(classes), probabilistic)
        if hasattr(model, "predict"):
            y_pred = classes[validate_labels(model.predict(x), len(rows), len(classes))]
        else:
            y_pred = np.broadcast_to(classes[_argmax(distinct_rows(scores))], len(rows))
        if not scored:
            return Predictions(y_pred)
        if len(classes) < len(target.classes):
            padded = np.full((len(distinct_rows(scores)), len(target.classes)), -np.inf)
            padded[:, classes] = distinct_rows(scores)
            scores = np.broadcast_to(padded, (len(rows), len(target.classes)))
        y_true, full = target.values[rows], keep == "scores"
        return Predictions(
            y_pred, Scores.of(scores, y_true, probabilistic=probabilistic, keep=full)
        )

    def strongest_features(self, model: Any, names: Names) -> dict[str, list[tuple[str, float]]]:
        def name(columns: Index, weights: Floats) -> list[tuple[str, float]]:
            pairs = zip(names(columns), weights.tolist(), strict=True)
            return [(str(feature), weight) for feature, weight in pairs if weight > 0]

        if not hasattr(model, "strongest"):
            return {}
        by_class = zip(self.task.classes, model.strongest(_STRONGEST_FEATURES), strict=True)
        return {label: name(*top) for label, top in by_class}


def _argmax(scores: Floats) -> Codes:
    two = scores.shape[1] == 2  # NumPy's argmax is slow along so short an axis.
    return np.asarray(scores[:, 1] > scores[:, 0] if two else scores.argmax(axis=1), np.int32)
