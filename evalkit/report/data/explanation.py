"""Slices, errors and curves as plain data."""

from typing import Any

import numpy as np

from evalkit.analysis.classification.curves import Curves, Roc
from evalkit.analysis.classification.evaluation import Diagnosis
from evalkit.analysis.classification.sweep import Sweep, probability
from evalkit.analysis.classification.thresholds import Threshold
from evalkit.analysis.slices import Slice
from evalkit.report.data.estimates import change_data, estimate_data

_CHEAP_ANSWERS = 50_000
_CHEAP_PARTS = 1_500
_DOUBTED = 20


def explanation_data(result: Diagnosis, details: bool) -> dict[str, Any]:
    """Without `details`, a large run has None for each part, except for slices asked for."""
    run = result.run
    answers = sum(len(fold.test) for fold in run.folds) * len(run.systems)
    parts = (len(run.folds) + 10) * len(run.systems) * (len(run.rows.classes) + 4)
    full = details or (answers <= _CHEAP_ANSWERS and parts <= _CHEAP_PARTS)
    return {
        "slices": list(map(_slice, result.by_slice)) if full or result.sliced else None,
        "class_gaps": list(map(_slice, result.by_class)) if full else None,
        "errors": _errors(result) if full else None,
        "curves": {
            name: _curves(each, result.thresholds.get(name)) for name, each in result.curves.items()
        }
        if full
        else None,
    }


def _slice(each: Slice) -> dict[str, Any]:
    return {
        "by": each.by,
        "value": each.value,
        "rows": each.rows,
        "scores": {name: estimate_data(value) for name, value in each.scores.items()},
        "comparisons": [
            {"a": gap.a, "b": gap.b, **change_data(gap), "winner": gap.winner} for gap in each.gaps
        ],
        "against_rest": {"p_adjusted": each.p_adjusted, "weak": each.weak},
    }


def _errors(result: Diagnosis) -> dict[str, Any] | None:
    if (found := result.mistakes) is None:
        return None
    rows, everyone, change = result.run.rows, found.by_all, None
    if len(result.leaders) == 2:
        old, new = result.leaders
        fixed, broken = found.count("fixed"), found.count("broken")
        change = {"from": old.name, "to": new.name, "fixed": fixed, "broken": broken}
    doubted = found.rows[everyone][: 0 if found.margin is None else _DOUBTED]
    return {
        "by_any": len(found),
        "by_all": everyone.sum(),
        "change": change,
        "likely_label_errors": rows.positions[doubted]
        if rows.ids is None
        else rows.ids.gather(doubted).to_list(),
    }


def _curves(own: Curves, threshold: Threshold | None) -> dict[str, Any]:
    def cuts(scores: Any) -> dict[str, Any]:
        return {
            "threshold": np.where(np.isfinite(scores), scores, None),
            "probability": probability(scores) if own.probabilistic else None,
        }

    def swept(sweep: Sweep) -> dict[str, Any]:
        rates = {"false_positive_rate": sweep.false_positive_rate, "recall": sweep.recall}
        return {**cuts(sweep.thresholds), **rates, "precision": sweep.precision, "f1": sweep.f1}

    def roc(curve: Roc) -> dict[str, Any]:
        return {
            "false_positive_rate": curve.false_positive_rate,
            "recall": curve.true_positive_rate,
        }

    sure, bins = own.coverage, own.calibration
    return {
        "classes": {label: swept(sweep) for label, sweep in own.classes.items()},
        "micro": own.micro and swept(own.micro),
        "macro": own.macro and roc(own.macro),
        "calibration": bins and {**vars(bins), "error": bins.error},
        "coverage": {
            **cuts(sure.thresholds),
            "coverage": sure.coverage,
            "accuracy": sure.precision,
        },
        "suggested": threshold
        and {
            **cuts(threshold.score),
            "metric": threshold.metric.name,
            "held_out": estimate_data(threshold.held_out),
            "gain": estimate_data(threshold.gain),
        },
    }
