"""Diagnoses of runs that are made from plain arrays."""

from dataclasses import replace

import polars as pl

from evalkit.analysis.classification.evaluation import diagnose
from tests.analysis.runs import METRICS, judged, run_of


def diagnosis(truth, systems, folds=None, *, columns=None, text=None, metric="accuracy", **more):
    run = run_of(truth, systems, folds, baselines={}, **more)
    text = None if text is None else pl.Series(text)
    rows = replace(run.rows, columns=pl.DataFrame(columns or {}).cast(pl.String), text=text)
    evaluation = judged(replace(run, rows=rows), only=True, metric=metric)
    return diagnose(evaluation, METRICS[metric], list(columns or ()))
