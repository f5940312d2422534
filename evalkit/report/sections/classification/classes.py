"""Each system by class: per-class scores, the confusion matrix and the strongest features."""

from collections.abc import Iterator

import numpy as np

from evalkit.analysis.classification.confusion import ClassReport
from evalkit.analysis.classification.evaluation import ClassificationEvaluation
from evalkit.analysis.scores import ScoredSystem
from evalkit.core.arrays import Index
from evalkit.report import numbers
from evalkit.report.blocks import Axis, Block, Figure, HeatMap, ReportScope, TableBlock
from evalkit.report.sections.base import EvaluationSection, JsonDict, estimates_data
from evalkit.report.sections.findings import CLASS_METRIC_CAVEAT

_MATRIX_CLASSES = 12
"""With more classes than this, a list of the commonest confusions replaces the matrix."""
_SYSTEMS_DRAWN = 4
_WORST_SHOWN = 10
_CLASSES_DRAWN, _CLASSES_LISTED, _DENSE_JSON_CLASSES = 400, 300, 2_000


class Classes(EvaluationSection[ClassificationEvaluation]):
    heading = "Classes"

    @property
    def labels(self) -> tuple[str, ...]:
        return self.result.run.target.classes

    def system_blocks(self, scope: ReportScope) -> Iterator[Block]:
        result, few = self.result, len(self.labels) <= _MATRIX_CLASSES
        if not scope.details and len(result.run.systems) > 1:
            return
        reports = [(result.class_report(each), self.names.of(each.name)) for each in result.ranked]
        for number, (report, of) in enumerate(reports[:_SYSTEMS_DRAWN] if scope.page else (), 1):
            yield from self._heat_maps(report, f"confusion-{number}", of)
        note = CLASS_METRIC_CAVEAT if result.design.layout.compares_algorithms else None
        for report, of in reports:
            yield _class_scores(report, of, scope, note if report is reports[0][0] else None)
            if not few and len(report.commonest_errors):
                yield self._commonest_errors(report, of)
            elif few and not scope.page:
                yield self._matrix(report, of)
            if scope.details or few:
                yield from _strongest_features(report, of, scope)

    def data(self, details: bool) -> JsonDict:
        def by_class(system: ScoredSystem) -> JsonDict:
            report, fits = self.result.class_report(system), system.system.fits
            confusion: JsonDict = {"labels": self.labels, "invalid": report.invalid}
            if len(self.labels) <= _DENSE_JSON_CLASSES:
                confusion |= {"counts": report.matrix()}
            else:
                confusion |= {"counts": None, "cells": report.cells}
            classes = {
                label: estimates_data({"precision": c.precision, "recall": c.recall, "f1": c.f1})
                | {"support": c.support}
                for label, c in report.classes.items()
            }
            data: JsonDict = {"confusion": confusion, "classes": classes}
            if fits and fits[0].strongest:
                data["strongest"] = {label: dict(top) for label, top in fits[0].strongest.items()}
            return data

        return self.for_each_system(by_class, failed={"confusion": None, "classes": None})

    def _matrix(self, report: ClassReport, of: str) -> TableBlock:
        labels = headers = list(self.labels)
        if sum(max(len(label), 5) + 2 for label in labels) > 74:
            headers = [str(number) for number in range(1, len(labels) + 1)]
            labels = [f"{number}. {label}" for number, label in zip(headers, labels, strict=True)]
        counts = zip(labels, report.matrix(), strict=True)
        rows = [[label, *map("{:,}".format, row)] for label, row in counts]
        return TableBlock(f"Confusion matrix{of}", ["True \\ predicted", *headers], rows)

    def _commonest_errors(self, report: ClassReport, of: str) -> TableBlock:
        rows = []
        for y_true, y_pred, count in report.commonest_errors[:_WORST_SHOWN].tolist():
            share = numbers.score(count / report.classes[self.labels[y_true]].support)
            rows.append([self.labels[y_true], self.labels[y_pred], f"{count:,}", share])
        headers = ["True", "Predicted", "Rows", "Of the class"]
        return TableBlock(f"Commonest confusions{of}", headers, rows, 2)

    def _heat_maps(self, report: ClassReport, name: str, of: str) -> Iterator[Figure]:
        count, cells = len(self.labels), report.cells
        sizes = np.bincount(cells[:, 0], cells[:, 2], count)

        def heat_map(classes: Index) -> HeatMap:
            counts, axes = report.matrix(classes), (Axis("Predicted"), Axis("True"))
            shades = counts / np.maximum(sizes[classes], 1)[:, None]
            if len(classes) > _MATRIX_CLASSES:
                return HeatMap(*axes, shades, key="Share of the true class")
            text = [[f"{n:,}" if n or len(classes) < 5 else "" for n in row] for row in counts]
            return HeatMap(*axes, shades, names=[self.labels[at] for at in classes], cells=text)

        if not len(cells):
            return
        if count <= _MATRIX_CLASSES:
            caption = f"Confusion matrix{of}, shaded by share of the true class."
            yield Figure(name, caption, heat_map(np.arange(count)))
            return
        present = np.unique(cells[:, :2])
        largest = present[np.argsort(-sizes[present], stable=True)[:_CLASSES_DRAWN]]
        which = f"{'all' if len(largest) == count else 'the largest'} {len(largest)} classes"
        yield Figure(name, f"Confusion matrix{of}: {which}, by size.", heat_map(largest))
        confused = dict.fromkeys(report.commonest_errors[: _MATRIX_CLASSES**2, :2].ravel())
        if len(most := np.array(list(confused)[:_MATRIX_CLASSES])):
            caption = f"Confusion matrix{of}: the {len(most)} classes that are confused most."
            yield Figure(f"{name}-worst", caption, heat_map(most))


def _class_scores(report: ClassReport, of: str, scope: ReportScope, note: str | None) -> TableBlock:
    title, shown = f"Classes{of}", list(report.classes.items())
    most = _CLASSES_LISTED if scope.page else len(shown) if scope.details else _WORST_SHOWN
    if len(shown) > max(most, _MATRIX_CLASSES):
        title = f"The {most} classes with the lowest F1{of}; --details lists all {len(shown):,}"
        shown.sort(key=lambda item: (getattr(item[1].f1, "value", 2), -item[1].support))
        shown = shown[:most]
    elif len(shown) > _MATRIX_CLASSES and scope.page:
        title += ", largest first"
        shown.sort(key=lambda item: -item[1].support)
    rows = [
        [label, *map(numbers.score_with_interval, (c.precision, c.recall, c.f1)), f"{c.support:,}"]
        for label, c in shown
    ]
    headers = ["Class", "Precision", "Recall", "F1", "Rows"]
    return TableBlock(title, headers, rows, note=note, searchable=scope.page and len(rows) > 30)


def _strongest_features(report: ClassReport, of: str, scope: ReportScope) -> Iterator[Block]:
    fits = report.scored.system.fits
    features = {label: top for fit in fits[:1] for label, top in fit.strongest.items() if top}
    title, labels = f"Strongest features{of}", list(features)
    if len(labels) > _MATRIX_CLASSES:
        most = _CLASSES_LISTED if scope.page else _MATRIX_CLASSES
        title += f", for the {most} largest classes" if len(labels) > most else ""
        labels = sorted(labels, key=lambda label: -report.classes[label].support)[:most]
    if labels:
        rows = [[label, ", ".join(name for name, _ in features[label])] for label in labels]
        note = "From the first fold's fit." if len(fits) > 1 else None
        searchable = scope.page and len(rows) > 30
        yield TableBlock(title, ["Class", "Features"], rows, 2, note, searchable=searchable)
