"""How scores grow with the training rows."""

from dataclasses import replace
from typing import Any

from evalkit.analysis.learning_curves import LearningCurves, nested_folds
from evalkit.api.conclude import check_outputs, published, stamped
from evalkit.api.keywords import gathered
from evalkit.core.errors import UsageError
from evalkit.core.options import CURVE, Growing, IntervalOptions, pick
from evalkit.engine.experiment import Study
from evalkit.report.report import Report

_TENTHS = [tenths / 10 for tenths in range(1, 11)]


def curve(data: Any = None, pipelines: Any = None, **options: Any) -> Report:
    """Score the pipelines on nested, stratified subsets of each split's training rows.

    `data` and `pipelines` are as for `compare`, and the options are those of `evalkit curve`.

    >>> report = curve("example:tickets", ["nb"], sizes=[0.25, 0.5, 1], folds=5)
    """
    chosen = gathered(options, CURVE, data=data, pipelines=pipelines)
    check_outputs(chosen)
    sizes = list(map(_size, pick(Growing, chosen).sizes)) or _TENTHS
    study = replace(Study.of(chosen), baselines=())
    splits = study.folds()
    folds = nested_folds(splits, study.rows, sizes, study.settings.task.seed)
    keep = "labels" if study.metric.needs == "labels" else None
    run = stamped(study.run(folds, train_scores=True, keep=keep), "curve", chosen, study.modules)
    points = len(folds) // len(splits)
    return published(
        LearningCurves.of(run, points, study.metric, pick(IntervalOptions, chosen)), chosen
    )


def _size(given: float | str) -> float:
    text = str(given).strip()
    try:
        size = float(text.removesuffix("%")) / (100 if text.endswith("%") else 1)
    except ValueError:
        size = 0
    if 0 < size <= 1 or (size > 1 and size.is_integer() and not text.endswith("%")):
        return size
    raise UsageError(
        f"--sizes takes shares of the training rows (0.1 or 10%), or numbers of rows, not {text!r}."
    )
