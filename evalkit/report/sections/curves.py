"""Curves as figures, and their landmarks as tables."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

import numpy as np

from evalkit.analysis.classification.curves import Curves, Roc
from evalkit.analysis.classification.evaluation import Diagnosis
from evalkit.analysis.classification.sweep import Sweep, probability
from evalkit.core.arrays import Floats
from evalkit.metrics.classification import OfClass
from evalkit.report.blocks import Block, Extent, Figure, TableBlock
from evalkit.report.charts import Axis, Line, LineChart
from evalkit.report.system_names import SystemNames
from evalkit.report.views.cells import NOTHING, capital, gap, interval, score, share

_WHOLE = (0.0, 1.0)
_NAMED_CLASSES = 5
_FAINT_CLASSES = 100
_RECALLS = (0.5, 0.7, 0.8, 0.9, 0.95, 0.99)
_COVERAGES = (0.5, 0.7, 0.8, 0.9, 0.95, 1)
_LEADERS = 2
_BIN_ROWS = 10
_CUT_HEADERS = ["Probability", "Raw score"]
_RAW = "The raw score is log-odds, or a decision value where there is no probability."


def curves(result: Diagnosis, names: SystemNames, extent: Extent) -> Iterator[Block]:
    found, classes = result.curves, result.run.rows.classes
    if not found:
        return
    positive, binary = classes[result.run.positive], len(classes) == 2
    leading = dict(list(found.items())[:_LEADERS])
    swept = {name: each for name, each in leading.items() if positive in each.classes}
    if extent.page:
        yield from _ranking(found, names, positive, binary)
        yield from _calibration(found, names, positive if binary else None)
        yield _abstention(found, names)
        for name, each in swept.items() if binary or isinstance(result.decisive, OfClass) else ():
            cut = result.thresholds[name].score if name in result.thresholds else None
            yield from _moving(each, positive, names.place(name) + 1, names.of(name), cut)
    if result.thresholds:
        yield _suggested(result, names, positive)
    if binary and swept:
        yield _cut_offs(swept, names, positive)
    yield _abstaining(leading, names)


def _ranking(
    found: Mapping[str, Curves], names: SystemNames, positive: str, binary: bool
) -> Iterator[Figure]:
    sweeps = {name: own for name, c in found.items() if (own := c.micro or c.classes.get(positive))}
    if not sweeps:
        return
    about = f"for {positive!r}" if binary else "micro-averaged over classes"
    rates = Axis("False positive rate", True, _WHOLE), Axis("True positive rate", True, _WHOLE)
    lines = [_roc(names.full(name), Roc.of(own), names.place(name)) for name, own in sweeps.items()]
    yield Figure("roc", f"ROC, {about}.", LineChart(*rates, lines, diagonal=True))
    name = next(iter(sweeps))
    if (best := found[name]).macro and best.micro:
        rocs = {label: Roc.of(sweep) for label, sweep in best.classes.items()}
        lines = [_roc(label, roc, at) for at, (label, roc) in enumerate(rocs.items())]
        if len(rocs) > _NAMED_CLASSES:
            faint = [Line(None, each.x, each.y, 0, "faint") for each in lines]
            lines = faint[:: 1 + (len(faint) - 1) // _FAINT_CLASSES]
        some = f"{len(lines)} of the classes" if len(lines) < len(rocs) else "each class"
        lines.append(_roc("macro average", best.macro, 6))
        lines.append(replace(_roc("micro average", Roc.of(best.micro), 6), style="dashed"))
        caption = f"ROC{names.of(name)}: {some} against the rest."
        yield Figure("roc-by-class", caption, LineChart(*rates, lines, diagonal=True))
    lines = [
        Line(names.full(name), own.recall, own.precision, names.place(name))
        for name, own in sweeps.items()
    ]
    chart = LineChart(Axis("Recall", True, _WHOLE), Axis("Precision", True, _WHOLE), lines)
    yield Figure("precision-recall", f"Precision against recall, {about}.", chart)


def _roc(name: str, roc: Roc, colour: int) -> Line:
    return Line(name, roc.false_positive_rate, roc.true_positive_rate, colour)


def _calibration(
    found: Mapping[str, Curves], names: SystemNames, about: str | None
) -> Iterator[Figure]:
    lines = [
        Line(
            f"{names.full(name)}: off by {share(own.error)}",
            own.predicted[own.rows >= _BIN_ROWS],
            own.observed[own.rows >= _BIN_ROWS],
            names.place(name),
            "marked",
        )
        for name, each in found.items()
        if (own := each.calibration)
    ]
    if lines:
        subject = "the answer" if about is None else repr(about)
        x, y = Axis(f"Probability given to {subject}", True, _WHOLE), Axis("Observed", True, _WHOLE)
        caption = f"Calibration, in tenths with {_BIN_ROWS} rows or more. The diagonal is perfect."
        yield Figure("calibration", caption, LineChart(x, y, lines, diagonal=True))


def _abstention(found: Mapping[str, Curves], names: SystemNames) -> Figure:
    lines = []
    for name, each in found.items():
        coverage, accuracy = each.coverage.coverage, each.coverage.precision
        kept = coverage >= 0.05  # Before that, single rows throw the line about.
        lines.append(Line(names.full(name), coverage[kept], accuracy[kept], names.place(name)))
    chart = LineChart(Axis("Rows answered", True, _WHOLE), Axis("Accuracy on them", True), lines)
    return Figure("coverage", "Accuracy when a system abstains where it is least sure.", chart)


def _moving(own: Curves, label: str, number: int, of: str, cut: float | None) -> Iterator[Figure]:
    sweep = own.classes[label]
    scores = {"Precision": sweep.precision, "Recall": sweep.recall, "F1": sweep.f1}
    caption = f"Scores{of} for {label!r} as the cut-off moves."
    caption += " Dotted: the suggested one." * (cut is not None)

    def chart(x: Floats, axis: Axis, mark: float | None) -> LineChart:
        kept = np.isfinite(x)
        lines = [Line(name, x[kept], y[kept], at) for at, (name, y) in enumerate(scores.items())]
        return LineChart(axis, Axis("Score", True, _WHOLE), lines, mark=mark)

    if own.probabilistic:
        axis = Axis("Cut-off, as a probability", limits=_WHOLE)
        mark = None if cut is None else probability(cut)
        yield Figure(
            f"threshold-{number}", caption, chart(probability(sweep.thresholds), axis, mark)
        )
    scale = "log-odds" if own.probabilistic else "a decision value"
    axis = Axis(f"Cut-off, as {scale}", limits=_bulk(sweep))
    yield Figure(f"threshold-{number}-raw", caption, chart(sweep.thresholds, axis, cut))


def _bulk(sweep: Sweep) -> tuple[float, float] | None:
    """A few extreme scores must not squeeze the rest into a corner."""
    inner = (sweep.recall >= 0.02) & (sweep.false_positive_rate <= 0.98)
    kept = sweep.thresholds[inner & np.isfinite(sweep.thresholds)]
    return (float(kept[-1]), float(kept[0])) if len(kept) > 1 else None


def _cut(value: float, probabilistic: bool) -> list[str]:
    """As a probability, and on its own scale."""
    chance = float(probability(value))
    shown = "> 0.9999" if chance > 0.9999 else "< 0.0001" if chance < 0.0001 else f"{chance:.4f}"
    return [
        shown if probabilistic else NOTHING,
        f"{value:z.2f}".replace("-", "−").replace("inf", "∞"),
    ]


def _suggested(result: Diagnosis, names: SystemNames, positive: str) -> TableBlock:
    metric = next(iter(result.thresholds.values())).metric
    rows = [
        [
            names.key(name),
            *_cut(own.score, result.curves[name].probabilistic),
            score(own.held_out, metric.percent, precise=True),
            gap(own.gain, metric.percent),
            interval(own.gain, metric.percent),
        ]
        for name, own in result.thresholds.items()
    ]
    return TableBlock(
        f"Suggested cut-off for {positive!r}",
        ["System", *_CUT_HEADERS, capital(metric.title), "Gain", "Interval"],
        rows,
        note="Each fifth of the rows is scored at the cut-off that the other four chose, and the "
        f"gain is over the system's own answers. {_RAW}",
    )


def _landmarks(rising: Floats, wanted: Sequence[float]) -> list[int]:
    return sorted(set(rising.searchsorted(wanted).tolist()))


def _cut_offs(found: Mapping[str, Curves], names: SystemNames, positive: str) -> TableBlock:
    rows = [
        [
            names.key(name),
            *_cut(sweep.thresholds[at], each.probabilistic),
            *(share(values[at]) for values in (sweep.precision, sweep.recall, sweep.f1)),
        ]
        for name, each in found.items()
        for sweep in [each.classes[positive]]
        for at in _landmarks(sweep.recall, _RECALLS)
    ]
    headers = ["System", *_CUT_HEADERS, "Precision", "Recall", "F1"]
    return TableBlock(f"Answering {positive!r} from a cut-off up", headers, rows)


def _abstaining(found: Mapping[str, Curves], names: SystemNames) -> TableBlock:
    rows = [
        [
            names.key(name),
            *_cut(each.coverage.thresholds[at], each.probabilistic),
            share(each.coverage.coverage[at]),
            share(each.coverage.precision[at]),
        ]
        for name, each in found.items()
        for at in _landmarks(each.coverage.coverage, _COVERAGES)
    ]
    headers = ["System", *_CUT_HEADERS, "Rows answered", "Accuracy on them"]
    return TableBlock("Abstaining when the top class is below a cut-off", headers, rows)
