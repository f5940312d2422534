"""One fold: fit a pipeline on its training rows, and predict its test rows."""

import time
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Literal

import numpy as np

from evalkit.core.arrays import Codes, Matrix, is_sparse
from evalkit.core.component import blame
from evalkit.core.run import Fold, Predictions, Scores
from evalkit.engine.feature_store import Corpus
from evalkit.engine.featurizing import Featurized, Side, from_rows, from_sums, summable
from evalkit.engine.validation import checked_labels, checked_scores
from evalkit.features.matrix import read_only
from evalkit.pipeline.planning import Pipeline
from evalkit.plugin import Additive, Classifier, ClassSums, Features, Index, Names, dense, stored
from evalkit.plugin.preprocessors import tokens_of

_SCORES_AT_ONCE = 2**21
_STRONGEST = 10

Keep = Literal["labels", "summary", "scores"]
"""No scores; those of the true and top classes; or those of every class."""


@dataclass(frozen=True, eq=False)
class Fitted:
    classifier: Classifier
    model: Any
    featurized: Featurized
    seconds: float


class Trial:
    """Pipelines that differ only in their classifier, tried in turn, share the featurizing."""

    def __init__(self, corpus: Corpus, fold: Fold) -> None:
        self.side = Side(corpus, fold)
        self._last: dict[Hashable, tuple[Featurized, float]] = {}

    def fit(self, pipeline: Pipeline) -> Fitted:
        featurized, shared = self._featurized(pipeline)
        start = time.perf_counter()
        classifier, train = pipeline.classifier, featurized.train
        tokens = partial(tokens_of, pipeline.preprocessors)
        task = replace(self.side.task, names=featurized.test.names, tokens=tokens)
        with blame(classifier):
            if isinstance(train, ClassSums):
                assert isinstance(classifier, Additive)
                model = classifier.from_sums(train, task)
            else:
                model = classifier.fit(_acceptable(train, classifier), self.side.y, task)
            if not hasattr(model, "predict") and not hasattr(model, "scores"):
                raise ValueError(f"fit gave {model!r}, which has no predict or scores method.")
        return Fitted(classifier, model, featurized, shared + time.perf_counter() - start)

    def predict(self, fitted: Fitted, keep: Keep) -> Predictions:
        return self._predict(fitted, fitted.featurized.test, self.side.fold.test, keep)

    def predict_training_rows(self, fitted: Fitted, keep: Keep) -> Predictions:
        return self._predict(fitted, fitted.featurized.training_rows(), self.side.rows, keep)

    def strongest(self, fitted: Fitted) -> Mapping[str, list[tuple[str, float]]]:
        if not hasattr(fitted.model, "strongest"):
            return {}
        with blame(fitted.classifier):
            found = zip(self.side.task.classes, fitted.model.strongest(_STRONGEST), strict=True)
            return {label: _named(fitted.featurized.test.names, *top) for label, top in found}

    def _featurized(self, pipeline: Pipeline) -> tuple[Featurized, float]:
        classifier = pipeline.classifier
        by_sums = summable(pipeline) and type(classifier)
        key = (pipeline.extractions, pipeline.transformers, by_sums)
        if key not in self._last:
            self._last.clear()
            start = time.perf_counter()
            featurized = (from_sums if by_sums else from_rows)(self.side, pipeline)
            self._last[key] = featurized, time.perf_counter() - start
        return self._last[key]

    def _predict(self, fitted: Fitted, features: Features, rows: Codes, keep: Keep) -> Predictions:
        size = max(1, _SCORES_AT_ONCE // len(self.side.corpus.task.classes))
        if len(rows) <= size:
            return self._predict_chunk(fitted, features.values, rows, keep)
        chunks = [slice(start, start + size) for start in range(0, len(rows), size)]
        parts = [
            self._predict_chunk(fitted, features.rows(c).values, rows[c], keep) for c in chunks
        ]
        return Predictions.join(parts)

    def _predict_chunk(self, fitted: Fitted, x: Matrix, rows: Codes, keep: Keep) -> Predictions:
        model, classifier, corpus = fitted.model, fitted.classifier, self.side.corpus
        classes = self.side.classes
        with blame(classifier):
            x = _handed(x, classifier)
            scored = hasattr(model, "scores") and keep != "labels"
            if scored or not hasattr(model, "predict"):
                values = model.scores(x)
                values = checked_scores(values, len(rows), len(classes), classifier.probabilities)
            if hasattr(model, "predict"):
                labels = checked_labels(model.predict(x), len(rows), len(classes))
            else:
                labels = _first_best(values)
        if not scored:
            return Predictions(classes[labels])
        scores = Scores.of(
            _widened(values, classes, len(corpus.task.classes)),
            corpus.labels[rows],
            probabilistic=classifier.probabilities,
            keep=keep == "scores",
        )
        return Predictions(classes[labels], scores)


def _acceptable(x: Matrix, classifier: Classifier) -> Matrix:
    if classifier.non_negative and not stored(x).min(initial=0) >= 0:
        raise ValueError("it needs features that are never negative or missing.")
    return _handed(x, classifier)


def _handed(x: Matrix, classifier: Classifier) -> Matrix:
    """Pipelines and tuning candidates share a matrix, so none may change it for the others."""
    if is_sparse(x) and not classifier.sparse:
        return dense(x)
    if classifier.threads:
        return read_only(x)
    return x.copy() if hasattr(x, "copy") else x


def _first_best(values: Matrix) -> Codes:
    two = values.shape[1] == 2  # NumPy's argmax is slow along so short an axis.
    return np.asarray(values[:, 1] > values[:, 0] if two else values.argmax(axis=1), np.int32)


def _widened(values: Matrix, present: Codes, classes: int) -> Matrix:
    if len(present) == classes:
        return values
    distinct = values[:1] if values.strides[0] == 0 else values
    wide = np.full((len(distinct), classes), -np.inf)
    wide[:, present] = distinct
    return np.broadcast_to(wide, (len(values), classes))


def _named(names: Names, columns: Index, weights: Matrix) -> list[tuple[str, float]]:
    pairs = zip(names(columns), weights.tolist(), strict=True)
    return [(str(name), weight) for name, weight in pairs if weight > 0]
