"""Chooses among a plan's candidates, by inner folds of the training rows alone."""

from dataclasses import dataclass, replace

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


@dataclass(frozen=True)
class Tuning:
    metric: Metric

    def best(self, grid: PipelineGrid, training: TrainingFold) -> Pipeline:
        """The first among equals."""
        store, folds = training.store, self._inner_folds(training)
        keep: Keep = "labels" if self.metric.needs == "labels" else "scores"
        predictions: list[list[Predictions]] = [[] for _ in grid.candidates]
        for fold in folds:
            fitter = FoldFitter(replace(training, fold=fold))
            for candidate, made in zip(grid.candidates, predictions, strict=True):
                made.append(fitter.predict(fitter.fit(candidate), keep))

        y_true = store.target[np.concatenate([fold.test for fold in folds])]
        try:
            scores = [self.metric.evaluate(y_true, Predictions.join(p)) for p in predictions]
        except Exception as error:
            raise ComponentError(
                f"tune: the metric {self.metric.name} failed: {error!r}"
            ) from error
        sign = 1 if self.metric.higher_is_better else -1
        ranked = [-np.inf if score is None or np.isnan(score) else sign * score for score in scores]
        if max(ranked) == -np.inf:
            raise ComponentError(f"tune: {self.metric.name} is undefined for every value tried.")
        return grid.candidates[int(np.argmax(ranked))]

    def _inner_folds(self, training: TrainingFold) -> list[Fold]:
        rows, outer = training.rows, training.fold
        clusters = (
            None
            if training.store.clusters is None
            else factorize(pl.Series(training.store.clusters[rows]))
        )
        distinct = len(rows) if clusters is None else int(clusters.max()) + 1
        if distinct < 2:
            raise ComponentError("tune: a fold has too few distinct training rows to choose by.")
        strata = training.encode(training.store.target[rows].strata)
        splits = Stratified(min(INNER_FOLDS, distinct)).split(
            Population(strata, units=clusters), training.task.seed
        )
        unused = np.sort(np.concatenate([outer.test, outer.unused]))
        return [Fold(rows[split.test], unused, outer.rows) for split in splits]
