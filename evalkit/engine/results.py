"""Gathers one plan's outcomes, in whatever order its folds finish."""

import threading
import warnings
from collections.abc import Callable, Sequence

from evalkit.core.dataset import Finding
from evalkit.core.run import Seconds, System
from evalkit.engine.checkpoints import Checkpoint
from evalkit.engine.job import FoldResult
from evalkit.pipeline.planning import PipelineGrid


class ResultCollector:
    def __init__(
        self,
        grid: PipelineGrid,
        folds: int,
        progress: Callable[[int], None],
        kept: Sequence[Checkpoint],
    ) -> None:
        """It starts from whichever of the `kept` folds are on disk, and keeps the others there."""
        self.grid = grid
        self.kept = kept
        self._folds = folds
        self._progress = progress
        self._lock = threading.Lock()
        self._outcomes = {fold: done for fold, each in enumerate(kept) if (done := each.load())}
        self._failures: dict[int, str] = {}
        progress(len(self._outcomes))

    @property
    def finished(self) -> bool:
        return len(self._outcomes) == self._folds

    def wants(self, fold: int) -> bool:
        """Folds before a failed one still run, so that the reason given never depends on timing."""
        with self._lock:
            return fold not in self._outcomes and fold < min(self._failures, default=self._folds)

    def record(self, fold: int, outcome: FoldResult) -> None:
        if self.kept:
            self.kept[fold].save(outcome)
        with self._lock:
            self._outcomes[fold] = outcome
            self._progress(0 if self._failures else 1)

    def fail(self, fold: int, reason: str) -> None:
        with self._lock:
            self._progress(0 if self._failures else self._folds - len(self._outcomes))
            self._failures[fold] = reason

    def system(self) -> System:
        if self._failures:
            return System(self.grid.name, self.grid.text, error=self._failures[min(self._failures)])
        outcomes = [self._outcomes[fold] for fold in range(self._folds)]
        return System(
            self.grid.name,
            self.grid.text,
            tuple(each.tested for each in outcomes),
            tuple(each.trained for each in outcomes if each.trained is not None),
            tuple(each.fit for each in outcomes),
            Seconds(
                max(each.seconds.shared for each in outcomes),
                sum(each.seconds.fit for each in outcomes),
                sum(each.seconds.predict for each in outcomes),
            ),
        )

    def findings(self) -> list[Finding]:
        """A solver that did not converge is a finding. Other warnings are passed on, once each."""
        if self._failures:
            return []
        notices = sorted({notice for each in self._outcomes.values() for notice in each.notices})
        messages = {notice.category: notice.message for notice in notices}
        unconverged = messages.pop("ConvergenceWarning", None) is not None
        for message in messages.values():
            warnings.warn(f"{self.grid.name}: {message}", stacklevel=2)
        message = (
            f"The solver of {self.grid.name} stopped before it converged, so its score may be too "
            "low. Scale the features, penalize more strongly, or allow more iterations."
        )
        return [Finding("not_converged", message)] if unconverged else []
