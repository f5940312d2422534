"""Learning curves: scores on nested, stratified subsets of each split's training rows."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from evalkit import stats
from evalkit.analysis import inference
from evalkit.analysis.classification.evaluation import Diagnosis, diagnose
from evalkit.analysis.design import Design, Layout
from evalkit.analysis.evaluation import evaluate
from evalkit.analysis.results import Measured
from evalkit.analysis.slices import Gap, decided, gap
from evalkit.core import limits
from evalkit.core.arrays import Codes
from evalkit.core.errors import LimitError, UsageError
from evalkit.core.finding import Finding
from evalkit.core.options import IntervalOptions, TestOptions
from evalkit.core.run import Fold, Predictions, Rows, Run, System
from evalkit.metrics import Metric
from evalkit.metrics.measurement import Undefined
from evalkit.plugin import Index
from evalkit.report import numbers
from evalkit.stats import Estimate


@dataclass(frozen=True)
class Point:
    rows: int
    """Training rows, averaged over the splits."""
    test: Measured
    train: Measured


@dataclass(frozen=True)
class LearningCurve:
    system: System
    points: tuple[Point, ...]
    """Empty when the system failed."""
    growth: Gap | None = None
    """The score at the last point, less that at the point with nearest to half as many rows."""


@dataclass(frozen=True)
class LearningCurves:
    largest: Diagnosis
    """The comparison at the last point."""
    curves: tuple[LearningCurve, ...]
    half: int | None
    """The point that growth is measured from."""
    verdict: tuple[str, ...]

    @property
    def run(self) -> Run:
        return self.largest.run

    @property
    def findings(self) -> tuple[Finding, ...]:
        return self.largest.findings

    @classmethod
    def of(cls, run: Run, points: int, metric: Metric, scoring: IntervalOptions) -> Self:
        """From a run of `nested_folds`."""
        runs = [_at(run, point, points) for point in range(points)]
        evaluation = evaluate(_untrained(runs[-1]), [metric], scoring, TestOptions())
        design, level = Design.of(runs[-1]), scoring.level
        sizes = [round(float(np.mean([fold.train_size for fold in r.folds]))) for r in runs]
        half = min(range(points - 1), key=lambda at: abs(2 * sizes[at] - sizes[-1]), default=None)

        def curve(number: int, system: System) -> LearningCurve:
            if system.error:
                return LearningCurve(system, ())
            own = [each.systems[number] for each in runs]
            made = tuple(
                Point(
                    size,
                    inference.estimate(design, metric, at.tested, level),
                    _training(each, at.trained, metric, level),
                )
                for size, each, at in zip(sizes, runs, own, strict=True)
            )
            if half is None:
                return LearningCurve(system, made)
            grown = inference.difference(design, metric, own[-1].tested, own[half].tested, level)
            return LearningCurve(system, made, gap(f"{sizes[-1]:,}", f"{sizes[half]:,}", grown))

        curves = [curve(*each) for each in enumerate(run.systems)]
        adjusted = stats.holm(each.growth.p if each.growth else None for each in curves)
        curves = [
            replace(each, growth=each.growth and decided(each.growth, p, metric, level))
            for each, p in zip(curves, adjusted, strict=True)
        ]
        trends = filter(None, (_trend(each, metric) for each in curves))
        verdict = (evaluation.verdict[0], *trends)
        return cls(diagnose(evaluation, metric), tuple(curves), half, verdict)


def nested_folds(
    splits: Sequence[Fold], rows: Rows, sizes: Sequence[float], seed: int
) -> list[Fold]:
    """For each split, a fold for each size: a share of its training rows or, above 1, a number."""
    available = np.array([split.train_size for split in splits])
    if max(sizes) > available.min():
        raise UsageError(
            f"--sizes asks for {max(sizes):,.0f} rows, and a split trains on {available.min():,}."
        )
    counts = [np.full_like(available, s) if s > 1 else np.round(s * available) for s in sizes]
    table = np.unique(np.clip(counts, 2, available).astype(int), axis=0)
    if table.size > limits.SPLITS:
        raise LimitError(
            f"{len(table):,} sizes on {len(splits):,} splits pass the limit of {limits.SPLITS:,} "
            "fits. Use fewer --sizes or --folds."
        )
    random, folds = np.random.default_rng(seed), []
    for split, own in zip(splits, table.T, strict=True):
        # Each split draws afresh, so the spread between folds includes the luck of the draw.
        place = np.full(len(rows), len(rows), np.int32)
        place[split.test] = -1
        place[_stratified_order(split.train, rows, random)] = np.arange(split.train_size)
        folds += [replace(split, unused=np.flatnonzero(place >= n).astype(np.int32)) for n in own]
    return folds


def _stratified_order(train: Codes, rows: Rows, random: np.random.Generator) -> Index:
    """A random order, of which every beginning has about the classes' shares and whole groups."""
    shuffled = random.permutation(train)
    if rows.groups is None or rows.units is None:
        return shuffled.take(_interleaved(rows.labels[shuffled], random))
    _, first, unit = np.unique(rows.units[shuffled], return_index=True, return_inverse=True)
    drawn = random.permutation(len(first))
    turn = np.argsort(drawn[_interleaved(rows.labels[shuffled[first[drawn]]], random)])
    return shuffled[np.argsort(turn[unit], stable=True)]


def _interleaved(labels: Codes, random: np.random.Generator) -> Index:
    """Spreads each class evenly. The two largest come first, so that a model can be fitted."""
    sizes = np.bincount(labels)
    by_class = np.argsort(labels.astype(np.uint16), stable=True)
    starts = np.cumsum(sizes) - sizes
    offsets = np.repeat(random.random(len(sizes)) - starts, sizes)
    due = (np.arange(len(labels)) + offsets) / np.repeat(sizes, sizes)
    largest = np.argsort(-sizes, stable=True)[:2]
    due[starts[largest[sizes[largest] > 0]]] = -1
    return by_class[np.argsort(due, stable=True)]


def _at(run: Run, point: int, points: int) -> Run:
    own = slice(point, None, points)
    systems = tuple(
        replace(each, tested=each.tested[own], trained=each.trained[own], fits=each.fits[own])
        for each in run.systems
    )
    return replace(run, folds=run.folds[own], systems=systems)


def _untrained(run: Run) -> Run:
    return replace(run, systems=tuple(replace(each, trained=()) for each in run.systems))


def _training(run: Run, trained: Sequence[Predictions], metric: Metric, level: float) -> Measured:
    """The mean over the first repeat's fits, with the interval of one fit's score moved onto it."""
    rows, fits = run.rows, list(zip(run.folds, trained, strict=False))
    alone = [Fold(fits[0][0].train, np.empty(0, np.int32), len(rows))]
    design = Design(Layout.of(alone), rows, alone, run.positive)
    if isinstance(first := inference.estimate(design, metric, trained[:1], level), Undefined):
        return first
    others = (
        metric.score(rows.labels[fold.train], own, len(rows.classes), run.positive)
        for fold, own in fits[1:]
    )
    mean = float(np.mean([first.value, *(value for value in others if value is not None)]))
    ends = np.array([first.low, first.high]) + (mean - first.value)
    low, high = ends.clip(*metric.bounds_for(len(rows.classes))).tolist()
    return Estimate(mean, min(low, mean), max(high, mean), first.method)


def _trend(curve: LearningCurve, metric: Metric) -> str | None:
    if (growth := curve.growth) is None or isinstance(size := growth.difference, Undefined):
        return None
    percent, name = metric.percent, curve.system.name
    change = numbers.number(size.value, percent, numbers.decimals(size, percent), sign=True)
    assert growth.p_adjusted is not None
    evidence = "adjusted " * (growth.p_adjusted != growth.p) + numbers.p_value(growth.p_adjusted)
    reading = {
        growth.b: "it got worse with more rows",
        growth.a: "more rows should still help",
        None: "too uncertain to say whether more rows help",
    }
    return (
        f"From {growth.b} to {growth.a} training rows, the {metric.title} of {name} moved by "
        f"{change}{' points' * percent} ({numbers.span(size, percent)}; {evidence}): "
        f"{reading[growth.winner]}."
    )
