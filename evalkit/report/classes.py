"""A system in detail: every metric, each class, and the confusion matrix."""

from collections.abc import Iterator, Sequence

import numpy as np

from evalkit.analysis import Evaluation
from evalkit.analysis.results import Confusion, Evaluated, Performance
from evalkit.report.blocks import Block, Table
from evalkit.report.cells import interval, score, with_interval
from evalkit.stats import Estimate

_MATRIX = 12
_WORST = 10


def in_detail(
    result: Evaluation, ranked: Sequence[Evaluated], *, everything: bool
) -> Iterator[Block]:
    for each in ranked:
        own = each.performance
        assert own is not None
        of = f" of {each.system.name}" * (len(ranked) > 1)
        yield _metrics(result, own, of)
        yield _classes(result, own, of, everything)
        confusion = own.confusion
        if len(confusion.labels) <= _MATRIX:
            yield _matrix(confusion, of)
        elif np.any(confusion.true != confusion.predicted):
            yield _commonest(confusion, of)


def training(result: Evaluation, ranked: Sequence[Evaluated]) -> Iterator[Block]:
    """Scores on the training rows, beside those on the test rows."""
    many = len(result.run.rows.classes) > 2
    averaged = ["macro_" * many + name for name in ("precision", "recall", "f1")]
    names = list(dict.fromkeys([result.metric, *averaged, "brier"]))
    rows = [
        [each.system.name, side, *(score(metrics[name], name in result.percent) for name in names)]
        for each in (*ranked, *result.baselines)
        if (own := each.performance) and own.train
        for side, metrics in (("training", own.train.metrics), ("test", own.metrics))
    ]
    if rows:
        yield Table("", ["System", "Rows", *names], rows, labels=2)


def _metrics(result: Evaluation, own: Performance, of: str) -> Table:
    rows, lacking = [], dict[str, list[str]]()
    for name, value in own.metrics.items():
        if isinstance(value, Estimate):
            percent = name in result.percent
            rows.append(
                [name, value.method, score(value, percent, precise=True), interval(value, percent)]
            )
        else:
            lacking.setdefault(value.reason, []).append(name)
    note = " ".join(f"No {', '.join(names)}: {reason}." for reason, names in lacking.items())
    return Table(f"Metrics{of}", ["Metric", "Method", "Value", "Interval"], rows, 2, note)


def _classes(result: Evaluation, own: Performance, of: str, everything: bool) -> Table:
    title, shown = f"Classes{of}", list(own.classes.items())
    if len(shown) > _MATRIX and not everything:
        title = f"The {_WORST} classes with the lowest F1; --details shows all {len(shown):,}"
        shown.sort(key=lambda item: (getattr(item[1].f1, "value", 2), -item[1].support))
        shown = shown[:_WORST]
    rows = [
        [
            label,
            *(with_interval(v, "f1" in result.percent) for v in (c.precision, c.recall, c.f1)),
            f"{c.support:,}",
        ]
        for label, c in shown
    ]
    return Table(
        title, ["Class", "Precision", "Recall", "F1", "Rows"], rows, note=result.class_note
    )


def _matrix(confusion: Confusion, of: str) -> Table:
    labels = heads = list(confusion.labels)
    if sum(max(len(label), 7) + 4 for label in labels) > 76:
        heads = [str(number) for number in range(1, len(labels) + 1)]
        labels = [f"{number}. {label}" for number, label in zip(heads, labels, strict=True)]
    rows = [
        [label, *map("{:,}".format, row)]
        for label, row in zip(labels, confusion.counts, strict=True)
    ]
    return Table(f"Confusion matrix{of}", ["True \\ predicted", *heads], rows)


def _commonest(confusion: Confusion, of: str) -> Table:
    wrong = np.flatnonzero(confusion.true != confusion.predicted)
    worst = wrong[np.argsort(-confusion.rows[wrong], kind="stable")[:_WORST]]
    name = confusion.labels
    rows = [
        [name[confusion.true[i]], name[confusion.predicted[i]], f"{confusion.rows[i]:,}"]
        for i in worst
    ]
    return Table(f"Commonest confusions{of}", ["True", "Predicted", "Rows"], rows, labels=2)
