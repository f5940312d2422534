"""The report of learning curves."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from evalkit.analysis.learning_curves import LearningCurve, LearningCurves
from evalkit.metrics.measurement import Undefined
from evalkit.report import numbers
from evalkit.report.blocks import (
    Axis,
    Block,
    Bullets,
    Figure,
    Line,
    LineChart,
    Paragraph,
    ReportScope,
    TableBlock,
)
from evalkit.report.names import SystemNames, capitalize
from evalkit.report.sections.base import JsonDict, Section, change_data, estimates_data
from evalkit.report.sections.findings import Findings
from evalkit.report.sections.method import Method
from evalkit.report.sections.verdict import Verdict


def learning_curve_sections(result: LearningCurves, verdict: Verdict[Any]) -> list[Section[Any]]:
    """`verdict` is that of the comparison at the largest size."""
    extra = " Smaller training sets were nested, stratified subsets of each split's training rows."
    largest = result.largest
    return [_Trends(result, verdict), Findings(largest), _Points(result), Method.of(largest, extra)]


@dataclass(frozen=True)
class _Trends(Section[LearningCurves]):
    """The verdict, and whether more training rows would help."""

    verdict: Verdict[Any]

    def blocks(self, scope: ReportScope) -> Iterator[Block]:
        (first, *trends), metric = self._sentences(), self.result.largest.metric
        yield Paragraph(first, strong=True)
        if trends:
            yield Bullets(trends)
        if scope.page and (finished := [curve for curve in self.result.curves if curve.points]):
            title, level = capitalize(metric.title), numbers.level(self.result.largest.level)
            lines = [line for at, curve in enumerate(finished) for line in _lines(curve, at)]
            chart = LineChart(Axis("Training rows"), Axis(title, metric.percent), lines)
            caption = f"{title} on test rows and, dashed, on training rows, with {level} CIs."
            yield Figure("learning-curve", caption, chart)

    def data(self, details: bool) -> JsonDict:
        comparisons = list(map(self.verdict.pair_data, self.result.largest.comparisons))
        return {"verdict": " ".join(self._sentences()), "comparisons": comparisons}

    def _sentences(self) -> list[str]:
        return [self.verdict.sentences()[0], *filter(None, map(self._trend, self.result.curves))]

    def _trend(self, curve: LearningCurve) -> str | None:
        growth, metric = curve.growth, self.result.largest.metric
        if growth is None or self.result.half is None or isinstance(growth.difference, Undefined):
            return None
        adjusted = "adjusted " if growth.p_adjusted != growth.p else ""
        change, interval, _ = numbers.difference_cells(growth, metric.percent)
        conclusion = {
            growth.b: "it got worse with more rows",
            growth.a: "more rows should still help",
            None: "too uncertain to say whether more rows help",
        }[growth.winner]
        if not self.result.largest.design.layout.compares_algorithms:
            conclusion = "that compares two fitted models; cross-validate to say if more rows help"
        return (
            f"From {curve.points[self.result.half].rows:,} to {curve.points[-1].rows:,} training "
            f"rows, the {metric.title} of {curve.system.name} moved by {change}"
            f"{numbers.points(metric.percent)} ({interval}; {adjusted}"
            f"{numbers.p_equals(growth.p_adjusted)}): {conclusion}."
        )


class _Points(Section[LearningCurves]):
    def blocks(self, scope: ReportScope) -> Iterator[Block]:
        if not (finished := [curve for curve in self.result.curves if curve.points]):
            return
        metric, level = self.result.largest.metric, numbers.level(self.result.largest.level)
        names = SystemNames([curve.system.name for curve in finished])
        headers, rows = ["Training rows"], [[f"{point.rows:,}"] for point in finished[0].points]
        show_train = numbers.score_with_interval if scope.details else numbers.score
        for curve in finished:
            name = names.short(curve.system.name)
            prefixed = [f"{name} test", f"{name} training"]
            headers += prefixed if finished[1:] else ["Test", "Training"]
            for row, point in zip(rows, curve.points, strict=True):
                row.append(numbers.score_with_interval(point.test, metric.percent))
                row.append(show_train(point.train, metric.percent))
        key = [names.full(name) for name in names.names if names.short(name) != name]
        note = f"{capitalize(metric.title)}, with {level} confidence intervals."
        note += f" {'; '.join(key)}." if key else ""
        yield TableBlock("Learning curves", headers, rows, note=note, plain=True)

    def data(self, details: bool) -> JsonDict:
        def curve_data(curve: LearningCurve) -> JsonDict:
            points, growth = curve.points, None
            if curve.growth and self.result.half is not None:
                sizes = {"from": points[self.result.half].rows, "to": points[-1].rows}
                growth = sizes | change_data(curve.growth)
            scores = [estimates_data({"test": p.test, "train": p.train}) for p in points]
            scores = [{"rows": p.rows} | each for p, each in zip(points, scores, strict=True)]
            return {"points": scores, "growth": growth}

        return {"systems": list(map(curve_data, self.result.curves))}


def _lines(curve: LearningCurve, colour: int) -> Iterator[Line]:
    sizes = [point.rows for point in curve.points]
    for side in ("test", "train"):
        value, low, high = (
            [getattr(getattr(point, side), part, np.nan) for point in curve.points]
            for part in ("value", "low", "high")
        )
        line = Line(curve.system.name, sizes, value, colour, "marked", (low, high))
        yield line if side == "test" else replace(line, name=None, style="dashed")
