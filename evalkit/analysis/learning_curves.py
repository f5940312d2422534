"""Learning curves: scores as the number of training rows grows."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalkit.analysis.comparisons import Comparison, decide_winners
from evalkit.analysis.evaluation import Evaluation
from evalkit.analysis.intervals_and_tests import Measured, estimate, estimate_difference
from evalkit.analysis.scores import training_scores
from evalkit.core.run import Fold, Run, System


@dataclass(frozen=True)
class Point:
    rows: int
    """The number of training rows, averaged over the splits."""
    test: Measured
    train: Measured


@dataclass(frozen=True)
class LearningCurve:
    system: System
    points: Sequence[Point] = ()
    """Empty when the system failed."""
    growth: Comparison | None = None
    """The score at the last point, minus that at the point with about half as many rows."""


@dataclass(frozen=True)
class LearningCurves:
    largest: Evaluation
    """The comparison at the last point."""
    curves: Sequence[LearningCurve]
    half: int | None
    """The point that growth is measured from."""

    @classmethod
    def of(cls, run: Run, points: int, evaluate: Callable[[Run], Evaluation]) -> Self:
        """Analyse a run that has a fold for each training size of each split."""
        runs = [_select_point(run, point, points) for point in range(points)]
        without_training = tuple(replace(system, trained=()) for system in runs[-1].systems)
        largest = evaluate(replace(runs[-1], systems=without_training))
        design, metric, level = largest.design, largest.metric, largest.level
        sizes = [round(float(np.mean([fold.train_size for fold in r.folds]))) for r in runs]
        half = min(range(points - 1), key=lambda at: abs(2 * sizes[at] - sizes[-1]), default=None)

        def make_point(size: int, folds: Sequence[Fold], system: System) -> Point:
            at_size = replace(design, folds=folds)
            scores = training_scores(at_size, largest.metrics, system.trained, level)
            train = scores[largest.metrics.primary_name]
            return Point(size, estimate(design, metric, system.tested, level), train)

        curves, growths = [], {}
        for number, system in enumerate(run.systems):
            fits = [] if system.error else [each.systems[number] for each in runs]
            curves.append(list(map(make_point, sizes, (each.folds for each in runs), fits)))
            if fits and half is not None:
                a, b = fits[-1].tested, fits[half].tested
                change = estimate_difference(design, metric, a, b, level)
                growths[number] = Comparison.of("all", "half", change)
        decided = decide_winners(list(growths.values()), metric, level)
        growths = dict(zip(growths, decided, strict=True))
        changes = map(growths.get, range(len(curves)))
        return cls(largest, list(map(LearningCurve, run.systems, curves, changes)), half)


def _select_point(run: Run, point: int, points: int) -> Run:
    at = slice(point, None, points)
    systems = tuple(
        replace(system, tested=system.tested[at], trained=system.trained[at], fits=system.fits[at])
        for system in run.systems
    )
    return replace(run, folds=run.folds[at], systems=systems)
