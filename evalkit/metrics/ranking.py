"""Metrics of how well scores put a class's rows above the others."""

from dataclasses import replace

import numpy as np

from evalkit.dataset import Codes
from evalkit.metrics.measurement import Measurement, Undefined
from evalkit.metrics.metric import Answers, Metric
from evalkit.metrics.sample import Sample
from evalkit.run import Floats, Predictions
from evalkit.stats.roc import Area, Ranking


class Ranked(Metric):
    """Of the positive class for two classes; for more, the mean of each against the rest."""

    needs = "scores"
    bounds = (0.0, 1.0)
    interval = "logit"
    undefined = "all tested rows have the same class"

    def score(
        self, truth: Codes, predictions: Predictions, classes: int, positive: int
    ) -> float | None:
        answers = Answers(Sample.of(truth, classes, positive), predictions)
        measured = self.lacks(predictions) or self.measure(answers)
        return measured.value if isinstance(measured, Measurement) else None


class RocAuc(Ranked):
    """The area under the ROC curve; with more than two classes, macro one-vs-rest."""

    title = "ROC AUC"
    method = "DeLong"

    def measure(self, answers: Answers) -> Measurement | Undefined:
        sample = answers.sample
        if not (labels := _ranked_classes(sample)):
            return Undefined(self.undefined)
        folds, pooled = _folds(sample), not sample.folds_hold_every_class
        value, rows, areas = 0.0, np.zeros(len(sample)), np.zeros(1 if pooled else len(folds))
        for label in labels:
            scores, positive = _scores(answers, label), sample.truth == label
            parts = [slice(None)] if pooled else folds
            area = Area.of([Ranking.of(scores[part], positive[part]) for part in parts])
            value += area.value
            rows += area.rows
            areas += area.folds
        rows /= len(labels)
        mean = Area(value / len(labels), rows, areas / len(labels))
        size = min(_typical_support(sample, labels), len(sample) - sample.support.max())
        return replace(_measured(sample, mean, size), pooled=pooled)


class MicroRocAuc(Ranked):
    """The area under the ROC curve of all (row, class) pairs: micro one-vs-rest."""

    title = "micro ROC AUC"
    method = "DeLong"
    undefined = "it is for more than two classes: see roc_auc"

    def measure(self, answers: Answers) -> Measurement | Undefined:
        sample, scores = answers.sample, answers.predictions.scores
        if sample.classes <= 2:
            return Undefined(self.undefined)
        assert scores
        assert scores.classes is not None
        parts = [_micro(scores.classes[fold], scores.true[fold]) for fold in _folds(sample)]
        areas = np.array([area for area, _ in parts])
        value = float(areas.mean())
        rows = np.concatenate([(own + area - value) / len(own) for area, own in parts])
        rows *= len(sample) / max(1, len(sample) - 1) / len(parts)
        return _measured(sample, Area(value, rows, areas), len(sample))


class AveragePrecision(Ranked):
    """The mean precision at each positive row's score; with more than two classes, macro."""

    method = "jackknife"

    def measure(self, answers: Answers) -> Measurement | Undefined:
        sample = answers.sample
        if not (labels := _ranked_classes(sample)):
            return Undefined(self.undefined)
        value, rows = 0.0, np.zeros(len(sample))
        for label in labels:
            ranking = Ranking.of(_scores(answers, label), sample.truth == label)
            precision, shifts = _average_precision(ranking)
            value += precision
            rows += shifts
        rows /= len(labels)
        size = _typical_support(sample, labels)
        return Measurement.summed(sample, value / len(labels), size, rows)


def _ranked_classes(sample: Sample) -> list[int]:
    present: list[int] = np.flatnonzero(sample.support).tolist()
    return [] if len(present) < 2 else [sample.positive] if sample.classes == 2 else present


def _typical_support(sample: Sample, labels: list[int]) -> float:
    return 1 / float(np.mean(1 / sample.support[labels]))


def _folds(sample: Sample) -> list[slice]:
    ends = np.cumsum(sample.folds.sizes).tolist() or [len(sample)]
    return [slice(start, end) for start, end in zip([0, *ends], ends, strict=False)]


def _scores(answers: Answers, label: int) -> Floats:
    scores = answers.predictions.scores
    assert scores
    assert scores.classes is not None
    if answers.sample.classes == 2:
        return scores.classes[:, label] - scores.classes[:, 1 - label]
    return _rounded(scores.classes[:, label])


def _rounded(scores: Floats) -> Floats:
    """To 11 digits: normalizing each row must not break ties between equal probabilities."""
    return ((scores.view(np.int64) + 2**15) & -(2**16)).view(np.float64)


def _measured(sample: Sample, area: Area, size: float) -> Measurement:
    measured = Measurement.summed(sample, area.value, size, area.rows)
    if len(area.folds) == 1:
        return measured
    return replace(measured, folds=(area.folds - area.value) / (len(area.folds) - 1))


def _micro(classes: Floats, true: Floats) -> tuple[float, Floats]:
    """The area, and each row's influence on it. Only the true classes' scores are sorted."""
    rows, others = len(true), classes.shape[1] - 1
    steps, own, counts = np.unique(_rounded(true), return_inverse=True, return_counts=True)
    # Slot 2i is below the i-th step and slot 2i+1 is on it.
    positives = np.zeros(2 * len(steps) + 1)
    positives[1::2] = counts
    above = 1 - (np.cumsum(positives) - positives / 2) / rows
    negatives, as_negative = -positives, -above[2 * own + 1]
    for block in np.array_split(classes, min(others, 1 + classes.size // 2**20), axis=1):
        scores = _rounded(block)
        step = steps.searchsorted(scores)
        slots = 2 * step + (steps.take(step, mode="clip") == scores)
        negatives += np.bincount(slots.ravel(), minlength=len(negatives))
        as_negative += above[slots].sum(axis=1)
    as_positive = ((np.cumsum(negatives) - negatives / 2) / (rows * others))[2 * own + 1]
    area = float(as_positive.mean())
    return area, as_positive + as_negative / others - 2 * area


def _average_precision(ranking: Ranking) -> tuple[float, Floats]:
    """The value, and exactly how far it falls without each row."""
    positives = ranking.positives
    found = np.cumsum(positives[::-1])[::-1]
    kept = found + np.cumsum(ranking.negatives[::-1])[::-1]
    total, precision, fewer = found[0], found / kept, np.maximum(kept - 1, 1)
    value = min(1.0, float(np.einsum("i,i", positives, precision) / total))
    # Leaving a row out changes the precision at its own score and at all lower ones.
    rise = np.cumsum(positives * precision / fewer)
    without = (found - 1) / fewer
    fall = np.cumsum(positives * (precision - without))
    of_positives = (fall + without - value) / (total - 1) if total > 1 else np.zeros_like(fall)
    return value, ranking.by_row(rise / -total, of_positives)
