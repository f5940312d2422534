"""A comparison as plain data: the JSON report. What is undefined is None."""

from collections.abc import Mapping
from dataclasses import asdict
from typing import Any

import numpy as np

from evalkit.analysis import Evaluation
from evalkit.analysis.results import Comparison, Confusion, Evaluated, Measured, Performance
from evalkit.stats import Estimate

FORMAT = 1
_DENSE_CLASSES = 2_000
_PERFORMANCE = ("correct", "tested", "fold_correct", "confusion", "metrics", "classes", "wilson")


def comparison_data(result: Evaluation) -> dict[str, Any]:
    run, rows = result.run, result.run.rows
    counts = np.bincount(rows.labels, minlength=len(rows.classes)).tolist()
    return {
        "format": FORMAT,
        "verdict": " ".join(result.verdict),
        "data": {
            "rows": len(rows),
            "classes": dict(zip(rows.classes, counts, strict=True)),
            "positive": rows.classes[run.positive],
        },
        "design": {
            "split": run.provenance.split,
            "folds": result.folds,
            "repeats": result.repeats,
            "seed": run.provenance.seed,
            "level": result.level,
            "method": result.method,
        },
        "metric": result.metric,
        "systems": list(map(_system, result.systems)),
        "baselines": list(map(_system, result.baselines)),
        "comparisons": list(map(pair_data, result.comparisons)),
        "requirements": list(map(asdict, result.requirements)),
        "findings": list(map(asdict, result.findings)),
        "source": {
            "name": rows.source.name,
            "test": rows.source.test_name,
            "columns": {role: list(names) for role, names in rows.source.roles.items()},
        },
    }


def estimate_data(value: Measured) -> dict[str, Any]:
    if isinstance(value, Estimate):
        bounds = {"value": float(value.value), "low": float(value.low), "high": float(value.high)}
        return {**bounds, "method": value.method}
    return {"value": None, "low": None, "high": None, "method": None, "reason": value.reason}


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
    return {
        "name": system.name,
        "pipeline": system.pipeline,
        **(_performance(each.performance) if each.performance else dict.fromkeys(_PERFORMANCE)),
        **({"gain": pair_data(each.gain)} if each.gain else {}),
        **{key: folds for key, folds in told.items() if any(folds)},
        "seconds": asdict(system.seconds),
        "error": system.error,
    }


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
