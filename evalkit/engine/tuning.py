"""Chooses among a plan's candidates, by inner folds of the training rows alone."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import polars as pl

from evalkit.core.duplicates import factorize
from evalkit.core.errors import ComponentError
from evalkit.core.run import Fold, Predictions
from evalkit.engine.featurizing import Side
from evalkit.engine.fitting import Keep, Trial
from evalkit.metrics import Metric
from evalkit.pipeline.planning import Pipeline, PipelineGrid
from evalkit.plugin import Population, Splitter

INNER_FOLDS = 5


@dataclass(frozen=True)
class Tuning:
    metric: Metric
    splitter: Splitter
    """A k-fold splitter, with a parameter `folds`."""

    def best(self, plan: PipelineGrid, side: Side) -> Pipeline:
        """The first among equals."""
        corpus, folds = side.corpus, self._inner_folds(side)
        keep: Keep = "labels" if self.metric.needs == "labels" else "scores"
        predictions: list[list[Predictions]] = [[] for _ in plan.candidates]
        for fold in folds:
            trial = Trial(corpus, fold)
            for candidate, made in zip(plan.candidates, predictions, strict=True):
                made.append(trial.predict(trial.fit(candidate), keep))

        truth = corpus.labels[np.concatenate([fold.test for fold in folds])]
        classes, positive = len(corpus.task.classes), corpus.task.positive or 0
        try:
            scores = [
                self.metric.score(truth, Predictions.join(p), classes, positive)
                for p in predictions
            ]
        except Exception as error:
            raise ComponentError(
                f"tune: the metric {self.metric.name} failed: {error!r}"
            ) from error
        sign = 1 if self.metric.higher_is_better else -1
        ranked = [-np.inf if score is None or np.isnan(score) else sign * score for score in scores]
        if max(ranked) == -np.inf:
            raise ComponentError(f"tune: {self.metric.name} is undefined for every value tried.")
        return plan.candidates[int(np.argmax(ranked))]

    def _inner_folds(self, side: Side) -> list[Fold]:
        rows, outer = side.rows, side.fold
        units = None if side.corpus.units is None else factorize(pl.Series(side.corpus.units[rows]))
        distinct = len(rows) if units is None else int(units.max()) + 1
        if distinct < 2:
            raise ComponentError("tune: a fold has too few distinct training rows to choose by.")
        settings: dict[str, Any] = {"folds": min(INNER_FOLDS, distinct)}
        splits = replace(self.splitter, **settings).split(
            Population(side.y, units=units), side.task.seed
        )
        unused = np.sort(np.concatenate([outer.test, outer.unused]))
        return [Fold(rows[split.test], unused, outer.rows) for split in splits]
