"""One fold: fit a pipeline on its training rows, and predict its test rows."""

import time
from collections.abc import Hashable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from evalkit.core.arrays import Codes, Matrix, is_sparse
from evalkit.core.component import blame
from evalkit.core.run import Predictions
from evalkit.engine.featurizing import FoldFeatures, from_rows, from_sums, summable
from evalkit.engine.training_fold import Keep, TrainingFold
from evalkit.features.matrix import read_only
from evalkit.pipeline.planning import Pipeline
from evalkit.plugin import Additive, Classifier, ClassSums, Features, dense, stored
from evalkit.plugin.preprocessors import preprocess_text

_SCORES_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class FittedModel:
    classifier: Classifier
    model: Any
    featurized: FoldFeatures
    seconds: float


class FoldFitter:
    """Pipelines that differ only in their classifier, tried in turn, share the featurizing."""

    def __init__(self, training: TrainingFold) -> None:
        self.training = training
        self._last: dict[Hashable, tuple[FoldFeatures, float]] = {}

    def fit(self, pipeline: Pipeline) -> FittedModel:
        featurized, shared = self._featurized(pipeline)
        start = time.perf_counter()
        classifier, train = pipeline.classifier, featurized.train
        tokens = partial(preprocess_text, pipeline.preprocessors)
        task = replace(self.training.task, names=featurized.test.names, tokens=tokens)
        with blame(classifier):
            if isinstance(train, ClassSums):
                assert isinstance(classifier, Additive)
                model = classifier.from_sums(train, task)
            else:
                model = classifier.fit(_acceptable(train, classifier), self.training.y, task)
            if not hasattr(model, "predict") and not hasattr(model, "scores"):
                raise ValueError(f"fit gave {model!r}, which has no predict or scores method.")
        return FittedModel(classifier, model, featurized, shared + time.perf_counter() - start)

    def predict(self, fitted: FittedModel, keep: Keep) -> Predictions:
        return self._predict(fitted, fitted.featurized.test, self.training.fold.test, keep)

    def predict_training_rows(self, fitted: FittedModel, keep: Keep) -> Predictions:
        return self._predict(fitted, fitted.featurized.training_rows(), self.training.rows, keep)

    def _featurized(self, pipeline: Pipeline) -> tuple[FoldFeatures, float]:
        classifier = pipeline.classifier
        by_sums = summable(pipeline) and type(classifier)
        key = (pipeline.extractions, pipeline.transformers, by_sums)
        if key not in self._last:
            self._last.clear()
            start = time.perf_counter()
            featurized = (from_sums if by_sums else from_rows)(self.training, pipeline)
            self._last[key] = featurized, time.perf_counter() - start
        return self._last[key]

    def _predict(
        self, fitted: FittedModel, features: Features, rows: Codes, keep: Keep
    ) -> Predictions:
        classifier, classes = fitted.classifier, self.training.store.target.classes
        size = max(1, _SCORES_AT_ONCE // max(1, len(classes)))

        def predict(x: Matrix, rows: Codes) -> Predictions:
            with blame(classifier):
                x = _protect(x, classifier)
                return self.training.predict(classifier, fitted.model, x, rows, keep)

        if len(rows) <= size or not classifier.reads_features:  # A baseline's scores take no room.
            return predict(features.values, rows)
        chunks = [slice(start, start + size) for start in range(0, len(rows), size)]
        return Predictions.join([predict(features.rows(c).values, rows[c]) for c in chunks])


def _acceptable(x: Matrix, classifier: Classifier) -> Matrix:
    if classifier.non_negative and not stored(x).min(initial=0) >= 0:
        raise ValueError("it needs features that are never negative or missing.")
    return _protect(x, classifier)


def _protect(x: Matrix, classifier: Classifier) -> Matrix:
    """Pipelines and tuning candidates share a matrix, so none may change it for the others."""
    if is_sparse(x) and not classifier.sparse:
        return dense(x)
    if classifier.threads:
        return read_only(x)
    return x.copy() if hasattr(x, "copy") else x
