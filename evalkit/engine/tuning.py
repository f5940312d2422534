"""Hyperparameter tuning: a grid search by cross-validation within a fold's training rows."""

from dataclasses import replace

import numpy as np
import polars as pl

from evalkit.builtin.splitters.stratified import Stratified
from evalkit.core.duplicates import factorize
from evalkit.core.errors import ComponentError
from evalkit.core.run import Fold, Predictions
from evalkit.engine.fitting import FoldFitter
from evalkit.engine.training_fold import Keep, TrainingFold
from evalkit.metrics.base import Metric
from evalkit.pipeline.planning import Pipeline, PipelineGrid
from evalkit.plugin import Population

INNER_FOLDS = 5


def select_candidate(grid: PipelineGrid, training: TrainingFold, metric: Metric) -> Pipeline:
    """Return the candidate with the best inner cross-validation score. Ties go to the first."""
    if len(grid.candidates) == 1:
        return grid.candidates[0]
    folds = _make_inner_folds(training)
    keep: Keep = "labels" if metric.needs == "labels" else "scores"
    predictions: list[list[Predictions]] = [[] for _ in grid.candidates]
    for fold in folds:
        fitter = FoldFitter(replace(training, fold=fold))
        for candidate, parts in zip(grid.candidates, predictions, strict=True):
            parts.append(fitter.fit(candidate).predict_test_rows(keep))

    y_true = training.store.target[np.concatenate([fold.test for fold in folds])]
    try:
        scores = [metric.evaluate(y_true, Predictions.join(parts)) for parts in predictions]
    except Exception as error:
        raise ComponentError(f"tune: the metric {metric.name} failed: {error!r}") from error
    sign = 1 if metric.higher_is_better else -1
    utility = [-np.inf if score is None or np.isnan(score) else sign * score for score in scores]
    if max(utility) == -np.inf:
        raise ComponentError(f"tune: {metric.name} is undefined for every value tried.")
    return grid.candidates[int(np.argmax(utility))]


def _make_inner_folds(training: TrainingFold) -> list[Fold]:
    store, rows, outer = training.store, training.rows, training.fold
    clusters = None if store.clusters is None else factorize(pl.Series(store.clusters[rows]))
    distinct = len(rows) if clusters is None else int(clusters.max()) + 1
    if distinct < 2:
        raise ComponentError("tune: a fold has too few distinct training rows to cross-validate.")
    population = Population(training.encode(store.target[rows].strata), units=clusters)
    splits = Stratified(min(INNER_FOLDS, distinct)).split(population, training.task.seed)
    unused = np.sort(np.concatenate([outer.test, outer.unused]))
    return [Fold(rows[split.test], unused, outer.rows) for split in splits]
