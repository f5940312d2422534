"""The report of learning curves."""

from collections.abc import Iterator
from dataclasses import asdict, replace
from typing import Any

import numpy as np

from evalkit.analysis.learning_curves import LearningCurve, LearningCurves
from evalkit.report import data, numbers
from evalkit.report.blocks import Block, Bullets, Extent, Figure, Paragraph, TableBlock
from evalkit.report.charts import Axis, Line, LineChart
from evalkit.report.sections import method, opening
from evalkit.report.system_names import SystemNames
from evalkit.report.views.cells import capital, score, with_interval


def learning(result: LearningCurves, extent: Extent) -> Iterator[Block]:
    metric, finished = result.largest.decisive, [each for each in result.curves if each.points]
    names, title = SystemNames([each.system.name for each in finished]), capital(metric.title)
    yield Paragraph(result.verdict[0], strong=True)
    if result.verdict[1:]:
        yield Bullets(result.verdict[1:])
    level = numbers.level(result.largest.level)
    if extent.page and finished:
        lines = [line for at, each in enumerate(finished) for line in _lines(each, at)]
        chart = LineChart(Axis("Training rows"), Axis(title, metric.percent), lines)
        caption = f"{title} on test rows and, dashed, on training rows, with {level} intervals."
        yield Figure("learning-curve", caption, chart)
    yield from opening.warnings(result.findings, result.run.systems)
    if finished:
        headers, rows = ["Training rows"], [[f"{point.rows:,}"] for point in finished[0].points]
        trained = with_interval if extent.details else score
        for each in finished:
            key = f"{names.key(each.system.name)} " * (len(finished) > 1)
            headers += [f"{key}test", f"{key}training"] if key else ["Test", "Training"]
            for row, point in zip(rows, each.points, strict=True):
                row += (
                    with_interval(point.test, metric.percent),
                    trained(point.train, metric.percent),
                )
        keys = [names.full(name) for name in names.names if names.key(name) != name]
        note = f"{title}, with {level} intervals." + f" {'; '.join(keys)}." * bool(keys[1:])
        yield TableBlock("Learning curves", headers, rows, note=note, plain=True)
    yield from method.closing(result.run, _method(result), extent)


def _lines(curve: LearningCurve, colour: int) -> Iterator[Line]:
    sizes = [point.rows for point in curve.points]
    for side in ("test", "train"):
        value, low, high = (
            [getattr(getattr(point, side), part, np.nan) for point in curve.points]
            for part in ("value", "low", "high")
        )
        line = Line(curve.system.name, sizes, value, colour, "marked", (low, high))
        yield line if side == "test" else replace(line, name=None, style="dashed")


def _method(result: LearningCurves) -> method.Method:
    extra = " Smaller training sets were nested, stratified subsets of each split's training rows."
    return replace(method.of_comparison(result.largest), extra=extra)


def learning_data(result: LearningCurves, details: bool) -> dict[str, Any]:
    def system(curve: LearningCurve) -> dict[str, Any]:
        points = [
            {
                "rows": p.rows,
                "test": data.estimate_data(p.test),
                "train": data.estimate_data(p.train),
            }
            for p in curve.points
        ]
        growth = None
        if curve.growth and result.half is not None:
            sizes = {"from": curve.points[result.half].rows, "to": curve.points[-1].rows}
            growth = {**sizes, **data.change_data(curve.growth)}
        return data.system_data(curve.system, points=points, growth=growth)

    largest = result.largest
    return {
        **data.heading(result.run, result.verdict, largest.folds, largest.repeats, _method(result)),
        "metric": largest.metric,
        "systems": list(map(system, result.curves)),
        "comparisons": list(map(data.pair_data, largest.comparisons)),
        "findings": list(map(asdict, result.findings)),
    }
