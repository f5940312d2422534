"""Systems in detail: every metric, each class, the confusions and the strongest features."""

from collections.abc import Iterator

import numpy as np

from evalkit.analysis.classification.evaluation import Diagnosis
from evalkit.analysis.results import Confusion, Performance
from evalkit.core.run import System
from evalkit.report.blocks import Block, Extent, Figure, TableBlock
from evalkit.report.charts import Axis, HeatMap
from evalkit.report.system_names import SystemNames
from evalkit.report.views.cells import interval, score, share, with_interval
from evalkit.stats import Estimate

FIGURED_SYSTEMS = 4
_MATRIX = 12
_WORST = 10
_MAPPED = 400
_LISTED = 300


def in_detail(result: Diagnosis, names: SystemNames, extent: Extent) -> Iterator[Block]:
    scored = [(each.system, each.performance) for each in result.ranked if each.performance]
    if extent.page:
        for number, (system, own) in enumerate(scored[:FIGURED_SYSTEMS], 1):
            yield from _heat_maps(own.confusion, number, names.of(system.name))
    for system, own in scored:
        of, confusion = names.of(system.name), own.confusion
        yield _classes(own, of, extent, result.class_note if system is scored[0][0] else None)
        if len(confusion.labels) > _MATRIX and np.any(confusion.true != confusion.predicted):
            yield _commonest(own, of)
        elif len(confusion.labels) <= _MATRIX and not extent.page:
            yield _matrix(confusion, of)
        if extent.details or len(confusion.labels) <= _MATRIX:
            yield from _strongest(system, own, of, extent)


def training(result: Diagnosis, names: SystemNames) -> Iterator[Block]:
    """Scores on the training rows, beside those on the test rows."""
    many = len(result.run.rows.classes) > 2
    averaged = ["macro_" * many + name for name in ("precision", "recall", "f1")]
    shown = list(dict.fromkeys([result.metric, *averaged, "brier"]))
    named = [(names.key(each.system.name), each) for each in result.ranked]
    named += [(f"{each.system.name} baseline", each) for each in result.baselines]
    rows = [
        [label, side, *(score(metrics[name], name in result.percent) for name in shown)]
        for label, each in named
        if (own := each.performance) and own.train
        for side, metrics in (("training", own.train.metrics), ("test", own.metrics))
    ]
    if rows:
        yield TableBlock("Training and test rows", ["System", "Rows", *shown], rows, 2, plain=True)


def metrics(result: Diagnosis, names: SystemNames) -> TableBlock:
    scored = {each.system.name: each.performance for each in result.ranked if each.performance}
    rows, lacking = [], dict[str, list[str]]()
    for name, best in next(iter(scored.values())).metrics.items():
        values, percent = [own.metrics[name] for own in scored.values()], name in result.percent
        if len(scored) == 1 and isinstance(best, Estimate):
            rows.append(
                [name, best.method, score(best, percent, precise=True), interval(best, percent)]
            )
        elif any(isinstance(value, Estimate) for value in values):
            rows.append([name, *(with_interval(value, percent) for value in values)])
        elif not isinstance(best, Estimate):
            lacking.setdefault(best.reason, []).append(name)
    note = " ".join(f"No {', '.join(each)} ({reason})." for reason, each in lacking.items())
    if not {"precision", "recall", "f1"}.isdisjoint(row[0] for row in rows):
        positive = result.run.rows.classes[result.run.positive]
        note = f"Plain precision, recall and f1 are for {positive!r}. {note}".strip()
    if len(scored) == 1:
        return TableBlock(
            "Metrics", ["Metric", "Method", "Value", "Interval"], rows, 2, note, plain=True
        )
    return TableBlock("Metrics", ["Metric", *map(names.key, scored)], rows, note=note, plain=True)


def _classes(own: Performance, of: str, extent: Extent, note: str | None) -> TableBlock:
    title, shown = f"Classes{of}", list(own.classes.items())
    most = _LISTED if extent.page else len(shown) if extent.details else _WORST
    if len(shown) > max(most, _MATRIX):
        title = f"The {most} classes with the lowest F1{of}; --details lists all {len(shown):,}"
        shown.sort(key=lambda item: (getattr(item[1].f1, "value", 2), -item[1].support))
        shown = shown[:most]
    elif len(shown) > _MATRIX and extent.page:
        title += ", largest first"
        shown.sort(key=lambda item: -item[1].support)
    rows = [
        [label, *(with_interval(v, True) for v in (c.precision, c.recall, c.f1)), f"{c.support:,}"]
        for label, c in shown
    ]
    headers = ["Class", "Precision", "Recall", "F1", "Rows"]
    return TableBlock(title, headers, rows, note=note, searchable=extent.page and len(rows) > 30)


def _matrix(confusion: Confusion, of: str) -> TableBlock:
    labels = heads = list(confusion.labels)
    if sum(max(len(label), 5) + 2 for label in labels) > 74:
        heads = [str(number) for number in range(1, len(labels) + 1)]
        labels = [f"{number}. {label}" for number, label in zip(heads, labels, strict=True)]
    rows = [
        [label, *map("{:,}".format, row)]
        for label, row in zip(labels, confusion.counts, strict=True)
    ]
    return TableBlock(f"Confusion matrix{of}", ["True \\ predicted", *heads], rows)


def _worst_cells(confusion: Confusion) -> np.ndarray:
    wrong = np.flatnonzero(confusion.true != confusion.predicted)
    return wrong[np.argsort(-confusion.rows[wrong], stable=True)]


def _commonest(own: Performance, of: str) -> TableBlock:
    confusion, rows = own.confusion, []
    for at in _worst_cells(confusion)[:_WORST].tolist():
        true, said = confusion.labels[confusion.true[at]], confusion.labels[confusion.predicted[at]]
        count = confusion.rows[at]
        rows.append([true, said, f"{count:,}", share(count / own.classes[true].support)])
    return TableBlock(
        f"Commonest confusions{of}", ["True", "Predicted", "Rows", "Of the class"], rows, 2
    )


def _heat_maps(confusion: Confusion, number: int, of: str) -> Iterator[Figure]:
    count = len(confusion.labels)
    sizes = np.bincount(confusion.true, confusion.rows, count)

    def heat_map(kept: np.ndarray) -> HeatMap:
        place = np.full(count, -1)
        place[kept] = np.arange(len(kept))
        counts = np.zeros((len(kept) + 1, len(kept) + 1), np.int64)  # The last takes all others.
        counts[place[confusion.true], place[confusion.predicted]] = confusion.rows
        counts = counts[:-1, :-1]
        axes, shades = (
            (Axis("Predicted"), Axis("True")),
            counts / np.maximum(sizes[kept], 1)[:, None],
        )
        if len(kept) > _MATRIX:
            return HeatMap(*axes, shades, key="Share of the true class")
        cells = [[f"{n:,}" if n or len(kept) < 5 else "" for n in row] for row in counts]
        return HeatMap(*axes, shades, names=[confusion.labels[at] for at in kept], cells=cells)

    if not len(confusion.rows):
        return
    if count <= _MATRIX:
        caption = f"Confusions{of}, shaded by share of the true class."
        yield Figure(f"confusion-{number}", caption, heat_map(np.arange(count)))
        return
    occurring = np.union1d(confusion.true, confusion.predicted)
    largest = occurring[np.argsort(-sizes[occurring], stable=True)[:_MAPPED]]
    which = f"{'all' if len(largest) == count else 'the largest'} {len(largest)} classes"
    yield Figure(f"confusion-{number}", f"Confusions{of}: {which}, by size.", heat_map(largest))
    worst = _worst_cells(confusion)
    involved = np.column_stack([confusion.true[worst], confusion.predicted[worst]])[: _MATRIX**2]
    if len(most := np.array(list(dict.fromkeys(involved.ravel()))[:_MATRIX])):
        caption = f"Confusions{of}: the {len(most)} classes that are mixed up most."
        yield Figure(f"confusion-{number}-worst", caption, heat_map(most))


def _strongest(system: System, own: Performance, of: str, extent: Extent) -> Iterator[Block]:
    told = {label: top for fit in system.fits[:1] for label, top in fit.strongest.items() if top}
    title, labels = f"Strongest features{of}", list(told)
    if len(labels) > _MATRIX:
        most = _LISTED if extent.page else _MATRIX
        title += f", for the {most} largest classes" * (len(labels) > most)
        labels = sorted(labels, key=lambda label: -own.classes[label].support)[:most]
    if labels:
        rows = [[label, ", ".join(name for name, _ in told[label])] for label in labels]
        note = "From the first fold's fit." if len(system.fits) > 1 else None
        searchable = extent.page and len(rows) > 30
        yield TableBlock(title, ["Class", "Features"], rows, 2, note, searchable=searchable)
