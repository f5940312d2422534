"""A comparison as plain data."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np

from evalkit.analysis.classification.evaluation import Diagnosis
from evalkit.analysis.results import Comparison, Confusion, Evaluated, Measured, Performance
from evalkit.core.run import Run, System
from evalkit.report.data.estimates import estimate_data
from evalkit.report.data.explanation import explanation_data
from evalkit.report.sections.method import Method, of_comparison, paragraph

FORMAT = 1
_DENSE_CLASSES = 2_000
_PERFORMANCE = ("correct", "tested", "fold_correct", "confusion", "metrics", "classes", "wilson")


def comparison_data(result: Diagnosis, details: bool) -> dict[str, Any]:
    run = result.run
    return {
        **heading(run, result.verdict, result.folds, result.repeats, of_comparison(result)),
        "metric": result.metric,
        "systems": list(map(_system, result.systems)),
        "baselines": list(map(_system, result.baselines)),
        "comparisons": list(map(pair_data, result.comparisons)),
        "requirements": list(map(asdict, result.requirements)),
        "findings": list(map(asdict, result.findings)),
        **explanation_data(result, details),
    }


def heading(
    run: Run, verdict: Sequence[str], folds: int, repeats: int, method: Method
) -> dict[str, Any]:
    """What every report of a run begins with."""
    rows = run.rows
    counts = np.bincount(rows.labels, minlength=len(rows.classes)).tolist()
    return {
        "format": FORMAT,
        "verdict": " ".join(verdict),
        "data": {
            "rows": len(rows),
            "classes": dict(zip(rows.classes, counts, strict=True)),
            "positive": rows.classes[run.positive],
        },
        "source": {
            "name": rows.source.name,
            "test": rows.source.test_name,
            "columns": {role: list(names) for role, names in rows.source.roles.items()},
        },
        "design": {
            "split": run.provenance.split,
            "folds": folds,
            "repeats": repeats,
            "seed": run.provenance.seed,
            "level": method.level,
            "method": method.rule,
        },
        "methods": paragraph(run, method),
    }


def system_data(system: System, **told: Any) -> dict[str, Any]:
    return {
        "name": system.name,
        "pipeline": system.pipeline,
        **told,
        "seconds": asdict(system.seconds),
        "error": system.error,
    }


def pair_data(pair: Comparison) -> dict[str, Any]:
    return {**asdict(pair), "difference": estimate_data(pair.difference), "notes": list(pair.notes)}


def _metrics(metrics: Mapping[str, Measured]) -> dict[str, Any]:
    return {name: estimate_data(value) for name, value in metrics.items()}


def _system(each: Evaluated) -> dict[str, Any]:
    system = each.system
    told = {
        "tuned": [dict(fit.tuned) for fit in system.fits],
        "chosen": [dict(fit.chosen) for fit in system.fits],
    }
    strongest = system.fits[0].strongest if system.fits else None
    return system_data(
        system,
        **(_performance(each.performance) if each.performance else dict.fromkeys(_PERFORMANCE)),
        **({"gain": pair_data(each.gain)} if each.gain else {}),
        **{key: folds for key, folds in told.items() if any(folds)},
        **({"strongest": {k: dict(top) for k, top in strongest.items()}} if strongest else {}),
    )


def _performance(own: Performance) -> dict[str, Any]:
    data = {
        "correct": own.correct,
        "tested": own.tested,
        "fold_correct": list(own.fold_correct),
        "confusion": _confusion(own.confusion),
        "metrics": _metrics(own.metrics),
        "classes": {
            label: {
                **_metrics({"precision": c.precision, "recall": c.recall, "f1": c.f1}),
                "support": c.support,
            }
            for label, c in own.classes.items()
        },
        "wilson": {"low": own.wilson.low, "high": own.wilson.high},
    }
    if test := own.against:
        data["binomial"] = {"against": test.value, "p": test.binomial_p, "p_design": test.p}
    if train := own.train:
        data["train"] = {
            "correct": train.correct,
            "tested": train.tested,
            "metrics": _metrics(train.metrics),
        }
    return data


def _confusion(confusion: Confusion) -> dict[str, Any]:
    data = {"labels": list(confusion.labels), "invalid": confusion.invalid}
    if len(confusion.labels) <= _DENSE_CLASSES:
        return {**data, "counts": confusion.counts.tolist()}
    cells = np.column_stack([confusion.true, confusion.predicted, confusion.rows])
    return {**data, "counts": None, "cells": cells.tolist()}
