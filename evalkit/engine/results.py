"""Collects the results of one grid, in whatever order its folds finish."""

import threading
import warnings
from collections.abc import Callable, Sequence
from dataclasses import astuple
from pathlib import Path

from evalkit.core.dataset import Finding
from evalkit.core.run import Seconds, System
from evalkit.engine.checkpoints import load_checkpoint, save_checkpoint
from evalkit.engine.job import FoldResult
from evalkit.pipeline.planning import PipelineGrid


class ResultCollector:
    def __init__(
        self, grid: PipelineGrid, folds: int, advance: Callable[[int], None], paths: Sequence[Path]
    ) -> None:
        """`paths` are the folds' checkpoints, if any. Those that exist are loaded."""
        self.grid, self.paths, self._folds, self._advance = grid, paths, folds, advance
        self._lock = threading.Lock()
        loaded = enumerate(map(load_checkpoint, paths))
        self._results = {fold: result for fold, result in loaded if result}
        self._failures: dict[int, str] = {}
        advance(len(self._results))

    @property
    def finished(self) -> bool:
        return len(self._results) == self._folds

    def needs_fold(self, fold: int) -> bool:
        """Folds before a failed one still run, so that the error never depends on timing."""
        with self._lock:
            return fold not in self._results and fold < min(self._failures, default=self._folds)

    def record(self, fold: int, result: FoldResult | str) -> None:
        """Store a fold's result, or the reason that it failed."""
        if self.paths and not isinstance(result, str):
            save_checkpoint(result, self.paths[fold])
        with self._lock:
            if isinstance(result, str):
                self._advance(0 if self._failures else self._folds - len(self._results))
                self._failures[fold] = result
            else:
                self._results[fold] = result
                self._advance(0 if self._failures else 1)

    def to_system(self) -> System:
        name, text = self.grid.name, self.grid.text
        if self._failures:
            return System(name, text, error=self._failures[min(self._failures)])
        results = [self._results[fold] for fold in range(self._folds)]
        tested = tuple(each.tested for each in results)
        trained = tuple(each.trained for each in results if each.trained is not None)
        shared, fit, predict = zip(*(astuple(each.seconds) for each in results), strict=True)
        seconds = Seconds(max(shared), sum(fit), sum(predict))
        return System(name, text, tested, trained, tuple(each.fit for each in results), seconds)

    def findings(self) -> list[Finding]:
        """Report a solver that did not converge, and emit each other kind of warning once."""
        if self._failures:
            return []
        messages = dict(sorted(w for each in self._results.values() for w in each.warnings.items()))
        unconverged = messages.pop("ConvergenceWarning", None) is not None
        for message in messages.values():
            warnings.warn(f"{self.grid.name}: {message}", stacklevel=2)
        message = (
            f"The solver of {self.grid.name} stopped before it converged, so its score may be too "
            "low. Scale the features, penalize more strongly, or allow more iterations."
        )
        return [Finding("not_converged", message)] if unconverged else []
