"""ROC, precision–recall and calibration curves, decision thresholds, and abstention."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from evalkit.analysis.classification.curves import Curves, Roc, ThresholdCounts, to_probability
from evalkit.analysis.classification.evaluation import ClassificationEvaluation
from evalkit.analysis.classification.thresholds import Threshold
from evalkit.core.arrays import Floats
from evalkit.report import numbers
from evalkit.report.blocks import (
    Axis,
    Block,
    Figure,
    Line,
    LineChart,
    Paragraph,
    ReportScope,
    TableBlock,
)
from evalkit.report.names import SystemNames, capitalize, join_names
from evalkit.report.sections.base import EvaluationSection, JsonDict, estimates_data

_UNIT_RANGE = (0.0, 1.0)
_NAMED_CLASSES = 5
_FAINT_CLASSES = 100
_RECALLS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_COVERAGES = (0.5, 0.7, 0.8, 0.9, 0.95, 1)
_SYSTEMS_TABLED = 2
_BIN_ROWS = 10
_THRESHOLD_HEADERS = ["Probability", "Raw score"]
_RAW_SCORE_NOTE = "The raw score is log-odds, or a decision value where there is no probability."


class CurvesSection(EvaluationSection[ClassificationEvaluation]):
    heading = "Curves"

    def system_blocks(self, scope: ReportScope) -> Iterator[Block]:
        result, names, target = self.result, self.names, self.result.run.target
        if not scope.details or not result.curves:
            return
        positive, binary = target.classes[target.positive], len(target.classes) == 2
        best = dict(list(result.curves.items())[:_SYSTEMS_TABLED])
        with_positive = {name: each for name, each in best.items() if positive in each.classes}
        if scope.page:
            yield from _roc_and_precision_recall(result.roc_curves, names, positive, binary)
            if drifting := [name for name in result.curves if name not in result.roc_curves]:
                yield Paragraph(
                    f"No ROC or precision–recall curve is drawn for {join_names(drifting)}: the "
                    "folds' scores are on different scales, so pooling them would mislead."
                )
            yield from _calibration_plot(result.curves, names, positive if binary else None)
            yield _abstention_plot(result.curves, names)
            plotted = with_positive if binary or result.metric.of_positive_class else {}
            for name, each in plotted.items():
                threshold = result.thresholds[name].score if name in result.thresholds else None
                number = names.position(name) + 1
                yield from _threshold_plots(each, positive, number, names.of(name), threshold)
        if result.thresholds:
            yield _suggested_table(result, names, positive)
        if binary and with_positive:
            yield _threshold_table(with_positive, names, positive)
        yield _abstention_table(best, names)

    def data(self, details: bool) -> JsonDict:
        if not self.includes_costly_json(details):
            return {"curves": None}
        curves, suggested = self.result.curves, self.result.thresholds
        metric = self.result.metrics.primary_name
        return {"curves": {k: _curves_data(v, suggested.get(k), metric) for k, v in curves.items()}}


def _curves_data(curves: Curves, suggested: Threshold | None, metric: str) -> JsonDict:
    def thresholds(scores: Any) -> JsonDict:
        return {
            "threshold": np.where(np.isfinite(scores), scores, None),
            "probability": to_probability(scores) if curves.probabilistic else None,
        }

    def rates(counts: ThresholdCounts) -> JsonDict:
        keys = ("false_positive_rate", "recall", "precision", "f1")
        return thresholds(counts.thresholds) | {key: getattr(counts, key) for key in keys}

    covered, bins = curves.coverage, curves.calibration
    return {
        "classes": {label: rates(counts) for label, counts in curves.classes.items()},
        "micro": curves.micro and rates(curves.micro),
        "macro": curves.macro and vars(curves.macro),
        "calibration": bins and {**vars(bins), "error": bins.error},
        "coverage": thresholds(covered.thresholds)
        | {"coverage": covered.coverage, "accuracy": covered.precision},
        "suggested": suggested
        and thresholds(suggested.score)
        | {"metric": metric}
        | estimates_data({"held_out": suggested.held_out, "gain": suggested.gain}),
    }


def _roc_and_precision_recall(
    systems: Mapping[str, Curves], names: SystemNames, positive: str, binary: bool
) -> Iterator[Figure]:
    by_system = {k: one for k, c in systems.items() if (one := c.micro or c.classes.get(positive))}
    if not by_system:
        return
    about = f"for {positive!r}" if binary else "micro-averaged over classes"
    rates = _rate_axis("False positive rate"), _rate_axis("True positive rate")
    lines = [_roc_line(names.full(k), Roc.of(v), names.position(k)) for k, v in by_system.items()]
    yield Figure("roc", f"ROC, {about}.", LineChart(*rates, lines, diagonal=True))
    name = next(iter(by_system))
    if (best := systems[name]).macro and best.micro:
        rocs = {label: Roc.of(counts) for label, counts in best.classes.items()}
        lines = [_roc_line(label, roc, at) for at, (label, roc) in enumerate(rocs.items())]
        if len(rocs) > _NAMED_CLASSES:
            faint = [Line(None, each.x, each.y, 0, "faint") for each in lines]
            lines = faint[:: 1 + (len(faint) - 1) // _FAINT_CLASSES]
        some = f"{len(lines)} of the classes" if len(lines) < len(rocs) else "each class"
        lines.append(_roc_line("macro average", best.macro, 6))
        lines.append(replace(_roc_line("micro average", Roc.of(best.micro), 6), style="dashed"))
        caption = f"ROC{names.of(name)}: {some} against the rest."
        yield Figure("roc-by-class", caption, LineChart(*rates, lines, diagonal=True))
    lines = [
        Line(names.full(name), curves.recall, curves.precision, names.position(name))
        for name, curves in by_system.items()
    ]
    chart = LineChart(_rate_axis("Recall"), _rate_axis("Precision"), lines)
    yield Figure("precision-recall", f"Precision against recall, {about}.", chart)


def _rate_axis(label: str) -> Axis:
    return Axis(label, percent=True, limits=_UNIT_RANGE)


def _roc_line(name: str, roc: Roc, colour: int) -> Line:
    return Line(name, roc.false_positive_rate, roc.recall, colour)


def _calibration_plot(
    systems: Mapping[str, Curves], names: SystemNames, about: str | None
) -> Iterator[Figure]:
    lines = []
    for name, curves in systems.items():
        if bins := curves.calibration:
            label = f"{names.full(name)}: ECE {numbers.score(bins.error)}"
            full = bins.rows >= _BIN_ROWS
            points = bins.predicted[full], bins.observed[full]
            lines.append(Line(label, *points, names.position(name), "marked"))
    if lines:
        subject = "the prediction" if about is None else repr(about)
        x, y = _rate_axis(f"Probability given to {subject}"), _rate_axis("Observed")
        caption = f"Calibration, in bins of {_BIN_ROWS} rows or more, with its error (ECE)."
        yield Figure("calibration", caption, LineChart(x, y, lines, diagonal=True))


def _abstention_plot(systems: Mapping[str, Curves], names: SystemNames) -> Figure:
    lines = []
    for name, each in systems.items():
        coverage, accuracy = each.coverage.coverage, each.coverage.precision
        kept = coverage >= 0.05  # Before that, single rows throw the line about.
        lines.append(Line(names.full(name), coverage[kept], accuracy[kept], names.position(name)))
    chart = LineChart(_rate_axis("Coverage"), Axis("Accuracy", True), lines)
    return Figure("coverage", "Accuracy when a system abstains where it is least confident.", chart)


def _threshold_plots(
    curves: Curves, label: str, number: int, of: str, threshold: float | None
) -> Iterator[Figure]:
    counts = curves.classes[label]
    scores = {"Precision": counts.precision, "Recall": counts.recall, "F1": counts.f1}
    caption = f"Scores{of} for {label!r} as the threshold moves."
    caption += " Dotted: the suggested one." if threshold is not None else ""

    def chart(x: Floats, axis: Axis, mark: float | None) -> LineChart:
        kept = np.isfinite(x)
        lines = [Line(name, x[kept], y[kept], at) for at, (name, y) in enumerate(scores.items())]
        return LineChart(axis, _rate_axis("Score"), lines, mark=mark)

    if curves.probabilistic:
        axis = Axis("Threshold, as a probability", limits=_UNIT_RANGE)
        mark = None if threshold is None else to_probability(threshold)
        plot = chart(to_probability(counts.thresholds), axis, mark)
        yield Figure(f"threshold-{number}", caption, plot)
    scale = "log-odds" if curves.probabilistic else "a decision value"
    axis = Axis(f"Threshold, as {scale}", limits=_central_range(counts))
    yield Figure(f"threshold-{number}-raw", caption, chart(counts.thresholds, axis, threshold))


def _central_range(counts: ThresholdCounts) -> tuple[float, float] | None:
    """Choose axis limits, so that a few extreme scores do not squeeze the rest into a corner."""
    inner = (counts.recall >= 0.02) & (counts.false_positive_rate <= 0.98)
    kept = counts.thresholds[inner & np.isfinite(counts.thresholds)]
    return (float(kept[-1]), float(kept[0])) if len(kept) > 1 else None


def _threshold_cells(value: float, probabilistic: bool) -> list[str]:
    """Format a threshold as a probability, and on its own scale."""
    chance = float(to_probability(value))
    shown = "> 0.9999" if chance > 0.9999 else "< 0.0001" if chance < 0.0001 else f"{chance:.4f}"
    raw = f"{value:z.2f}".replace("-", "−").replace("inf", "∞")
    return [shown if probabilistic else numbers.BLANK, raw]


def _suggested_table(
    result: ClassificationEvaluation, names: SystemNames, positive: str
) -> TableBlock:
    metric = result.metric
    rows = []
    for name, found in result.thresholds.items():
        threshold = _threshold_cells(found.score, result.curves[name].probabilistic)
        score = numbers.score(found.held_out, metric.percent, precise=True)
        gain = [show(found.gain, metric.percent) for show in (numbers.change, numbers.interval)]
        rows.append([names.short(name), *threshold, score, *gain])
    change = "Gain" if metric.higher_is_better else "Change"
    return TableBlock(
        f"Suggested threshold for {positive!r}",
        ["System", *_THRESHOLD_HEADERS, capitalize(result.metrics.title), change, "CI"],
        rows,
        note="Each fifth of the rows is scored at the threshold that other fifths chose, and "
        f"compared with the system's own predictions. {_RAW_SCORE_NOTE}",
    )


def _first_reaching(rising: Floats, wanted: Sequence[float]) -> list[int]:
    return sorted(set(rising.searchsorted(wanted).tolist()))


def _threshold_table(
    systems: Mapping[str, Curves], names: SystemNames, positive: str
) -> TableBlock:
    rows = []
    for name, curves in systems.items():
        counts = curves.classes[positive]
        for at in _first_reaching(counts.recall, _RECALLS):
            threshold = _threshold_cells(counts.thresholds[at], curves.probabilistic)
            scores = counts.precision[at], counts.recall[at], counts.f1[at]
            rows.append([names.short(name), *threshold, *map(numbers.score, scores)])
    headers = ["System", *_THRESHOLD_HEADERS, "Precision", "Recall", "F1"]
    return TableBlock(f"Predicting {positive!r} from a threshold up", headers, rows)


def _abstention_table(systems: Mapping[str, Curves], names: SystemNames) -> TableBlock:
    rows = []
    for name, curves in systems.items():
        counts = curves.coverage
        for at in _first_reaching(counts.coverage, _COVERAGES):
            threshold = _threshold_cells(counts.thresholds[at], curves.probabilistic)
            scores = counts.coverage[at], counts.precision[at]
            rows.append([names.short(name), *threshold, *map(numbers.score, scores)])
    headers = ["System", *_THRESHOLD_HEADERS, "Coverage", "Accuracy"]
    return TableBlock("Abstaining when the top class is below a threshold", headers, rows)
