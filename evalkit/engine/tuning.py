"""Hyperparameter tuning: a grid search by cross-validation within a fold's training rows."""

from dataclasses import replace

import numpy as np

from evalkit.core.errors import ComponentError
from evalkit.core.run import Predictions
from evalkit.engine.fitting import FoldFitter
from evalkit.engine.inner_folds import InnerSplitter
from evalkit.engine.training_fold import Keep, TrainingFold
from evalkit.metrics.base import Metric
from evalkit.pipeline.planning import Pipeline, PipelineGrid


def select_candidate(
    grid: PipelineGrid, training: TrainingFold, inner: InnerSplitter, metric: Metric
) -> Pipeline:
    """Return the candidate with the best inner cross-validation score. Ties go to the first."""
    if len(grid.candidates) == 1:
        return grid.candidates[0]
    strata = training.encode(training.store.target[training.rows].strata)
    folds = inner.split(training.fold, strata, training.task.seed)
    keep: Keep = "labels" if metric.needs == "labels" else "scores"
    predictions: list[list[Predictions]] = [[] for _ in grid.candidates]
    for fold in folds:
        fitter = FoldFitter(replace(training, fold=fold))
        for candidate, parts in zip(grid.candidates, predictions, strict=True):
            parts.append(fitter.fit(candidate).predict_test_rows(keep))

    y_true = training.store.target[np.concatenate([fold.test for fold in folds])]
    try:
        scores = [metric.evaluate_folds(y_true, parts) for parts in predictions]
    except Exception as error:
        raise ComponentError(f"tune: the metric {metric.name} failed: {error!r}") from error
    sign = 1 if metric.higher_is_better else -1
    utility = [-np.inf if score is None or np.isnan(score) else sign * score for score in scores]
    if max(utility) == -np.inf:
        raise ComponentError(f"tune: {metric.name} is undefined for every value tried.")
    return grid.candidates[int(np.argmax(utility))]
