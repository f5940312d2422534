"""The unit of work that can run anywhere: some plans that share their features, on one fold."""

import json
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any
from uuid import uuid4

from evalkit.core.component import blame
from evalkit.core.errors import ComponentError
from evalkit.core.run import Fit, Fold, Predictions, Seconds
from evalkit.engine.feature_store import FeatureStore
from evalkit.engine.fit_warnings import FitWarning, noticed
from evalkit.engine.fitting import FoldFitter
from evalkit.engine.training_fold import Keep, TrainingFold
from evalkit.engine.tuning import Tuning
from evalkit.pipeline.planning import PipelineGrid


@dataclass(frozen=True)
class FoldResult:
    """Of one plan on one fold."""

    tested: Predictions
    trained: Predictions | None
    fit: Fit
    seconds: Seconds
    notices: frozenset[FitWarning]


FoldResults = Iterable[FoldResult | str]
"""For each plan in turn, its outcome or the reason that it failed."""


@dataclass(frozen=True, eq=False)
class Job:
    store: FeatureStore
    fold_type: type[TrainingFold]
    grids: Sequence[PipelineGrid]
    folds: Sequence[Fold]
    tuning: Tuning
    keep: Keep
    keep_trained: Keep | None
    """None when the training rows are not scored."""
    shared_seconds: float
    key: str = field(default_factory=lambda: uuid4().hex)

    def __call__(self, fold: int, grids: Sequence[int]) -> Iterator[FoldResult | str]:
        fitter = FoldFitter(self.fold_type(self.store, self.folds[fold]))
        for grid in grids:
            try:
                yield self._outcome(self.grids[grid], fitter, first=fold == 0)
            except ComponentError as error:
                yield str(error)
            except MemoryError:
                yield "It ran out of memory. Try fewer features, or fewer --jobs."

    def _outcome(self, grid: PipelineGrid, fitter: FoldFitter, *, first: bool) -> FoldResult:
        with noticed() as notices:
            start = time.perf_counter()
            tuned = len(grid.candidates) > 1
            pipeline = self.tuning.best(grid, fitter.training) if tuned else grid.candidates[0]
            tuning = time.perf_counter() - start
            fitted = fitter.fit(pipeline)
            start = time.perf_counter()
            tested = fitter.predict(fitted, self.keep)
            predicting = time.perf_counter() - start
            trained = None
            if self.keep_trained and fitter.training.fold.repeat == 0:
                trained = fitter.predict_training_rows(fitted, self.keep_trained)
        with blame(fitted.classifier):
            chosen = _as_json(dict(getattr(fitted.model, "chosen", None) or {}))
            names = fitted.featurized.test.names
            strongest = fitter.training.strongest_features(fitted.model, names) if first else {}
        fit = Fit(_as_json(dict(pipeline.tuned)), chosen, strongest)
        seconds = Seconds(self.shared_seconds, tuning + fitted.seconds, predicting)
        return FoldResult(tested, trained, fit, seconds, frozenset(notices))


def _as_json(told: dict[str, Any]) -> Any:
    """So that it is the same in a live run, a saved one and a resumed one."""
    text = json.dumps(told, default=lambda v: v.tolist() if hasattr(v, "tolist") else str(v))
    return json.loads(text, parse_constant=lambda _: None)
