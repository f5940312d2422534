"""Fits a pipeline on one fold's training rows, and predicts its test rows."""

import time
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from evalkit.core.arrays import Codes, Matrix, is_sparse
from evalkit.core.component import attribute_errors
from evalkit.core.run import Predictions
from evalkit.engine.fold_features import (
    FoldFeatures,
    featurize_rows,
    featurize_sums,
    fits_from_sums,
)
from evalkit.engine.training_fold import Keep, TrainingFold
from evalkit.features.matrix import read_only
from evalkit.pipeline.planning import Pipeline
from evalkit.plugin import Additive, Classifier, ClassSums, Features, dense, stored
from evalkit.plugin.preprocessors import preprocess_text

_SCORES_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class FittedModel:
    training: TrainingFold
    classifier: Classifier
    model: Any
    features: FoldFeatures
    seconds: float

    def predict_test_rows(self, keep: Keep) -> Predictions:
        return self._predict(self.features.test, self.training.fold.test, keep)

    def predict_training_rows(self, keep: Keep) -> Predictions:
        return self._predict(self.features.training_rows(), self.training.rows, keep)

    def _predict(self, features: Features, rows: Codes, keep: Keep) -> Predictions:
        classifier, classes = self.classifier, self.training.store.target.classes
        size = max(1, _SCORES_AT_ONCE // max(1, len(classes)))

        def predict(x: Matrix, rows: Codes) -> Predictions:
            with attribute_errors(classifier):
                x = _protect(x, classifier)
                return self.training.predict(classifier, self.model, x, rows, keep)

        if len(rows) <= size or not classifier.reads_features:  # Baselines broadcast their scores.
            return predict(features.values, rows)
        chunks = [slice(start, start + size) for start in range(0, len(rows), size)]
        return Predictions.join([predict(features.rows(c).values, rows[c]) for c in chunks])


class FoldFitter:
    """Fits pipelines on one fold. Consecutive ones with the same featurizers share features."""

    def __init__(self, training: TrainingFold) -> None:
        self.training = training
        self._cached: dict[Hashable, tuple[FoldFeatures, float]] = {}

    def fit(self, pipeline: Pipeline) -> FittedModel:
        features, shared = self._featurize(pipeline)
        start = time.perf_counter()
        classifier, train = pipeline.classifier, features.train
        tokens = partial(preprocess_text, pipeline.preprocessors)
        task = replace(self.training.task, names=features.test.names, tokens=tokens)
        with attribute_errors(classifier):
            if isinstance(train, ClassSums):
                assert isinstance(classifier, Additive)
                model = classifier.from_sums(train, task)
            elif classifier.non_negative and not stored(train).min(initial=0) >= 0:
                raise ValueError("it needs features that are never negative or missing.")
            else:
                model = classifier.fit(_protect(train, classifier), self.training.y, task)
            if not hasattr(model, "predict") and not hasattr(model, "scores"):
                raise ValueError(f"fit returned {model!r}, with no predict or scores method.")
        seconds = shared + time.perf_counter() - start
        return FittedModel(self.training, classifier, model, features, seconds)

    def _featurize(self, pipeline: Pipeline) -> tuple[FoldFeatures, float]:
        by_sums = fits_from_sums(pipeline) and type(pipeline.classifier)
        key = (pipeline.extractions, pipeline.transformers, by_sums)
        if key not in self._cached:
            self._cached.clear()
            start = time.perf_counter()
            features = (featurize_sums if by_sums else featurize_rows)(self.training, pipeline)
            self._cached[key] = features, time.perf_counter() - start
        return self._cached[key]


def _protect(x: Matrix, classifier: Classifier) -> Matrix:
    """Return a copy or a read-only view, since pipelines and tuning candidates share the matrix."""
    if is_sparse(x) and not classifier.sparse:
        return dense(x)
    if classifier.threads:
        return read_only(x)
    return x.copy() if hasattr(x, "copy") else x
