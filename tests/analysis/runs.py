"""Builds runs from plain arrays."""

from dataclasses import replace

import numpy as np
import polars as pl

from evalkit.core.dataset import Source
from evalkit.core.options import ReportOptions
from evalkit.core.run import Fold, Predictions, Provenance, Rows, Run, Scores, System
from evalkit.core.target import ClassTarget
from evalkit.metrics.base import MetricSet
from evalkit.report.report import Report
from evalkit.report.sections.findings import describe
from evalkit.report.sections.method import Method
from evalkit.tasks.classification import TASK

METRICS = {each.name: each() for each in TASK.metrics}


def codes(values):
    return np.asarray(values, np.int32)


def fold(test, rows, repeat=0, unused=()):
    return Fold(codes(test), codes(unused), rows, repeat)


def k_folds(rows, k, repeats=1):
    """Round-robin, and for later repeats shuffled."""
    orders = [np.arange(rows)]
    orders += [np.random.default_rng(seed).permutation(rows) for seed in range(1, repeats)]
    return [fold(np.sort(o[f::k]), rows, r) for r, o in enumerate(orders) for f in range(k)]


def predictions(truth, answers):
    """From labels, or from rows-by-classes probabilities."""
    answers = np.asarray(answers)
    if answers.ndim == 1:
        return Predictions(codes(answers))
    with np.errstate(divide="ignore"):
        scores = Scores.of(np.log(answers), codes(truth), probabilistic=True)
    return Predictions(codes(answers.argmax(axis=1)), scores)


def system(name, truth, answers, folds):
    """`answers` are for all rows: None for a failure, or a tuple with some for each repeat."""
    if answers is None:
        return System(name, name, error="it broke")
    repeats = answers if isinstance(answers, tuple) else (answers,)
    whole = [a if isinstance(a, Predictions) else predictions(truth, a) for a in repeats]
    return System(name, name, tuple(whole[f.repeat % len(whole)][f.test] for f in folds))


def run_of(truth, systems, folds=None, *, clusters=None, classes=None, baselines=None):
    truth = codes(truth)
    classes = classes or max(2, truth.max() + 1)
    folds = folds or [fold(range(len(truth)), len(truth))]
    names = tuple(f"c{each:05}" for each in range(classes))
    clusters = None if clusters is None else codes(np.unique(clusters, return_inverse=True)[1])
    rows = Rows(
        ClassTarget(truth, names, 1),
        Source("made up"),
        codes(np.arange(len(truth))),
        clusters=clusters,
    )
    if baselines is None:
        baselines = {
            "majority": np.full(len(truth), np.bincount(truth).argmax()),
            "random": np.random.default_rng(0).integers(classes, size=len(truth)),
        }
    made = [
        tuple(system(name, truth, answers, folds) for name, answers in group.items())
        for group in (systems, baselines)
    ]
    return Run(rows, tuple(folds), *made, Provenance("made up"))


def judged(run, *, only=False, metrics=METRICS, metric="accuracy", jobs=1, **options):
    """With `only`, no other metric than the primary one is computed."""
    chosen = MetricSet(metrics, metric)
    chosen = chosen.only_primary() if only else chosen
    return TASK.evaluate(run, chosen, ReportOptions(**options), jobs)


def diagnosis(truth, systems, folds=None, *, columns=None, text=None, metric="accuracy", **more):
    """An evaluation without baselines, of rows that have a text and columns to slice by."""
    run = run_of(truth, systems, folds, baselines={}, **more)
    text = None if text is None else pl.Series(text)
    rows = replace(run.rows, columns=pl.DataFrame(columns or {}).cast(pl.String), text=text)
    return judged(replace(run, rows=rows), only=True, metric=metric, slice=list(columns or ()))


def report_on(result):
    sections = [section(result) for section in (TASK.verdict, *TASK.sections)]
    return Report(result, [*sections, Method.of(result)])


def verdict(result):
    return tuple(TASK.verdict(result).sentences())


def findings(result):
    return [describe(found, result) for found in result.findings]


def guesses(rng, truth, accuracy, classes=2):
    """Labels that are right with this chance, which may differ by row."""
    wrong = (truth + rng.integers(1, classes, len(truth))) % classes
    return np.where(rng.random(len(truth)) < accuracy, truth, wrong)


def beliefs(rng, truth, skill, classes=2):
    """Probabilities that lean to the true class."""
    odds = np.exp(rng.normal(size=(len(truth), classes)) + skill * np.eye(classes)[truth])
    return odds / odds.sum(axis=1, keepdims=True)
