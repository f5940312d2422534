"""The work that can run on any worker: grids that share their features, fitted fold by fold."""

import json
import time
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from evalkit.core.arrays import to_json_value
from evalkit.core.component import attribute_errors
from evalkit.core.errors import ComponentError
from evalkit.core.run import Fit, Fold, Predictions, Seconds
from evalkit.engine.feature_store import FeatureStore
from evalkit.engine.fit_warnings import record_warnings
from evalkit.engine.fitting import FoldFitter
from evalkit.engine.inner_folds import InnerSplitter
from evalkit.engine.training_fold import Keep, TrainingFold
from evalkit.engine.tuning import select_candidate
from evalkit.metrics.base import Metric
from evalkit.pipeline.planning import PipelineGrid


@dataclass(frozen=True)
class FoldResult:
    """The result of one grid on one fold."""

    tested: Predictions
    trained: Predictions | None
    fit: Fit
    seconds: Seconds
    warnings: Mapping[str, str]
    """A message for each category of warning."""


FoldResults = Iterable[FoldResult | str]
"""For each grid in turn, its result or the reason that it failed."""


@dataclass(frozen=True, eq=False)
class Job:
    store: FeatureStore
    fold_type: type[TrainingFold]
    grids: Sequence[PipelineGrid]
    folds: Sequence[Fold]
    inner: InnerSplitter
    metric: Metric
    """The metric that hyperparameter tuning optimizes."""
    keep: Keep
    keep_trained: Keep | None
    """None when the training rows are not scored."""
    shared_seconds: float
    key: str = field(default_factory=lambda: uuid4().hex)

    def __call__(self, fold: int, grids: Sequence[int]) -> Iterator[FoldResult | str]:
        fitter = FoldFitter(self.fold_type(self.store, self.folds[fold]))
        for grid in grids:
            try:
                yield self._run_grid(self.grids[grid], fitter, first=fold == 0)
            except ComponentError as error:
                yield str(error)
            except MemoryError:
                yield "It ran out of memory. Try fewer features, or fewer --jobs."

    def _run_grid(self, grid: PipelineGrid, fitter: FoldFitter, *, first: bool) -> FoldResult:
        with record_warnings() as warnings:
            start = time.perf_counter()
            pipeline = select_candidate(grid, fitter.training, self.inner, self.metric)
            tuning = time.perf_counter() - start
            fitted = fitter.fit(pipeline)
            start = time.perf_counter()
            tested, trained = fitted.predict_test_rows(self.keep), None
            predicting = time.perf_counter() - start
            if self.keep_trained and fitter.training.fold.repeat == 0:
                trained = fitted.predict_training_rows(self.keep_trained)
        with attribute_errors(fitted.classifier):
            chosen = _to_json_values(dict(getattr(fitted.model, "chosen", None) or {}))
            names = fitted.features.test.names
            strongest = fitter.training.strongest_features(fitted.model, names) if first else {}
        fit = Fit(_to_json_values(dict(pipeline.tuned)), chosen, strongest)
        seconds = Seconds(self.shared_seconds, tuning + fitted.seconds, predicting)
        return FoldResult(tested, trained, fit, seconds, dict(sorted(warnings)))


def _to_json_values(values: dict[str, Any]) -> Any:
    """Convert to JSON values, which are the same in a live run, a saved one and a resumed one."""
    text = json.dumps(values, default=to_json_value)
    return json.loads(text, parse_constant=lambda _: None)
