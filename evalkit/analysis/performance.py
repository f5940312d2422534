"""One system's scores."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from evalkit import stats
from evalkit.analysis import inference
from evalkit.analysis.design import Design, Layout
from evalkit.analysis.inference import Measurements, all_defined
from evalkit.analysis.results import Against, ClassScores, Confusion, Performance, TrainScores
from evalkit.core.run import Fold, Predictions, System
from evalkit.metrics import Metric
from evalkit.metrics.classification import F1, Accuracy, Precision, Recall
from evalkit.metrics.confusion_matrix import Cells
from evalkit.metrics.measurement import Spread, Undefined

_PER_CLASS = (Precision(), Recall(), F1())


@dataclass(frozen=True)
class Scored:
    """All that is needed of a system's rows. Making it is the part that can run on a thread."""

    system: System
    cells: Cells
    """The first repeat's."""
    decisive: Measurements
    """The verdict's metric, the only one whose shifts are kept."""
    metrics: Mapping[Metric, Sequence[Spread] | Undefined]
    classes: Sequence[Sequence[Spread]]
    accuracy: Sequence[Spread] | Undefined


def score(design: Design, system: System, metrics: Sequence[Metric], decisive: Metric) -> Scored:
    spreads: dict[Metric, list[Spread | Undefined]] = {metric: [] for metric in metrics}
    cells, measured, classes, accuracy = None, [], [], []
    for repeat in range(len(design.samples)):
        answers = design.answers(system.tested, repeat)
        cells = cells or answers.cells
        measured.append(inference.measure(decisive, answers))
        for metric in metrics:
            known = measured[-1] if metric is decisive else None
            spreads[metric].append(inference.spread(metric, answers, known))
        classes.append([metric.proportions(answers.cells) for metric in _PER_CLASS])
        accuracy.append(inference.spread(Accuracy(), answers))
    assert cells
    return Scored(
        system,
        cells,
        all_defined(measured),
        {metric: all_defined(each) for metric, each in spreads.items()},
        list(zip(*classes, strict=True)),
        all_defined(accuracy),
    )


def performance(design: Design, scored: Scored, level: float, against: float | None) -> Performance:
    cells, labels = scored.cells, design.rows.classes
    correct, tested = int(cells.margins.correct.sum()), len(cells.sample)
    sizes = np.array([len(design.folds[at].test) for at in design.layout.repeats[0]])
    by_fold = np.split(cells.right, np.cumsum(sizes)[:-1])
    precision, recall, f1 = (
        inference.proportions(design, metric, spreads, level)
        for metric, spreads in zip(_PER_CLASS, scored.classes, strict=True)
    )
    support = cells.margins.true.astype(int).tolist()
    return Performance(
        correct=correct,
        tested=tested,
        fold_correct=tuple(int(np.count_nonzero(fold)) for fold in by_fold),
        confusion=_confusion(cells, labels),
        metrics={
            metric.name: inference.interval(design, metric, spreads, level)
            for metric, spreads in scored.metrics.items()
        },
        classes=dict(zip(labels, map(ClassScores, precision, recall, f1, support), strict=False)),
        wilson=stats.proportion_interval(correct, tested, level=level),
        against=None if against is None else _against(design, scored, correct, against),
        train=_train(design, scored, level) if scored.system.trained else None,
    )


def _confusion(cells: Cells, labels: tuple[str, ...]) -> Confusion:
    valid = cells.said < len(labels)
    invalid = int(cells.counts[~valid].sum())
    return Confusion(labels, cells.true[valid], cells.said[valid], cells.counts[valid], invalid)


def _against(design: Design, scored: Scored, correct: int, value: float) -> Against:
    exact = stats.binomial_test(correct, len(scored.cells.sample), value).p
    if design.textbook or isinstance(scored.accuracy, Undefined):
        return Against(value, exact, exact)
    p = inference.against(design, scored.accuracy, value)
    return Against(value, exact, p if design.layout.retrains else max(p, exact))


def _train(design: Design, scored: Scored, level: float) -> TrainScores:
    """The folds' training rows as one test set, in which the appearances of a row are a unit."""
    trained, data = scored.system.trained, design.rows
    taken = np.concatenate([fold.train for fold in design.folds[: len(trained)]])
    units = taken if data.units is None else data.units[taken]
    rows = replace(data, labels=data.labels[taken], units=units)
    folds = [Fold(np.arange(len(taken), dtype=np.int32), taken[:0], len(taken))]
    pooled = Design(Layout.of(folds), rows, folds, design.positive)
    answers = pooled.answers([Predictions.join(trained)])
    metrics = {
        metric.name: inference.interval(
            pooled, metric, all_defined([inference.spread(metric, answers)]), level
        )
        for metric in scored.metrics
    }
    return TrainScores(int(answers.cells.margins.correct.sum()), len(taken), metrics)
