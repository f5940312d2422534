"""The best that a system can score by a metric without reading its input.

For accuracy that is the majority class. For F1 it is to answer positive every time, and for
macro-F1 to guess each class as often as it occurs.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import numpy as np

from evalkit.analysis.out_of_fold import OutOfFold
from evalkit.core.arrays import Floats
from evalkit.core.run import Predictions, Run, Scores, System
from evalkit.core.target import Target
from evalkit.metrics.base import Metric
from evalkit.metrics.confusion_matrix import ClassCounts

_CONSTANTS = 20
"""The positive class is tried as a constant answer, and this many of the largest classes."""
_POWERS = (1, 1.5, 2, 3)
_SAMPLED_ROWS = 100_000


@dataclass(frozen=True)
class Guess:
    """Answers that ignore the input."""

    name: str
    description: str
    shares: Floats
    """How often each class is the answer."""
    probabilities: Floats | None
    """The same for every row. None for scores that are drawn at random."""

    @classmethod
    def of(cls, baseline: System, classes: int) -> Self:
        first = baseline.tested[0]
        shares = np.full(classes, 1 / classes)
        if baseline.name != "random":
            shares = _one_hot(first.labels[0], classes)
        kept = None if first.scores is None else first.scores.classes
        return cls(baseline.name, "", shares, shares if kept is None else np.exp(kept[0]))

    def predict(self, y_true: Target, metric: Metric, rng: np.random.Generator) -> Predictions:
        shape = len(y_true), len(self.shares)
        labels = rng.choice(shape[1], shape[0], p=self.shares).astype(np.int32)
        if metric.needs == "labels":
            return Predictions(labels)
        if self.probabilities is None:
            scores = rng.random(shape)
        else:
            with np.errstate(divide="ignore"):
                scores = np.broadcast_to(np.log(self.probabilities), shape)
        return Predictions(labels, Scores.of(scores, y_true.values, probabilistic=True))

    def expected_score(self, y_true: Target, metric: Metric) -> float:
        """Compute it from the expected confusion matrix if the metric can, and else by drawing."""
        true, shares = np.append(y_true.support, 0.0), np.append(self.shares, 0.0)
        counts = ClassCounts(true * shares, true, shares * len(y_true), np.arange(len(true)))
        if (value := metric.score_counts(counts, y_true.positive)) is None:
            rng = np.random.default_rng(0)
            y_true = y_true[rng.permutation(len(y_true))[:_SAMPLED_ROWS]]
            value = metric.evaluate(y_true, self.predict(y_true, metric, rng))
        return math.nan if value is None else float(value)


def find_best_guess(tested: OutOfFold, metric: Metric) -> System | None:
    """Return the baseline to measure gains from: one of the run's, unless another does better."""
    run, y_true = tested.run, tested.run.target[tested.rows]
    baselines = {each.name: each for each in run.baselines if not each.error}
    if not baselines or (metric.needs == "scores" and not metric.rewards_noise):
        return None
    frequencies = y_true.support / len(y_true)
    if metric.needs == "scores":
        return _to_system(Guess("noise", "gives random scores", frequencies, None), run, metric)
    given = [
        Guess.of(each, len(frequencies))
        for each in baselines.values()
        if not _leans_away(each, tested)
    ]
    best, to_beat, sign = None, -math.inf, 1 if metric.higher_is_better else -1
    for guess in (*given, *_list_guesses(y_true, frequencies, metric)):
        try:
            value = sign * guess.expected_score(y_true, metric)
        except Exception:
            continue  # Scoring the systems reports a plugin's error.
        if value > to_beat:
            # A later guess must be ahead by about a quarter of a standard error.
            best, to_beat = guess, value + abs(value) / (4 * math.sqrt(len(y_true))) + 1e-9
    return None if best is None else baselines.get(best.name) or _to_system(best, run, metric)


def _leans_away(baseline: System, tested: OutOfFold) -> bool:
    """Whether a saved run's majority is each fold's own, and clearly worse than one answer."""
    answers = {part.labels[0] for part in baseline.tested}
    if baseline.name == "random" or len(answers) == 1:
        return False
    correct = np.count_nonzero(tested.y_pred(baseline) == tested.y_true)
    return bool(correct < np.bincount(tested.y_true).max() - math.sqrt(len(tested)) / 2)


def _list_guesses(y_true: Target, frequencies: Floats, metric: Metric) -> Iterator[Guess]:
    largest = np.argsort(-frequencies, stable=True)[:_CONSTANTS].tolist()
    if metric.needs == "probabilities":
        shares = _one_hot(largest[0], len(frequencies))
        yield Guess("constant", "gives the test rows' class frequencies", shares, frequencies)
        return
    for label in dict.fromkeys([y_true.positive, *largest]):
        shares = _one_hot(label, len(frequencies))
        yield Guess("constant", f"always predicts {y_true.classes[label]!r}", shares, shares)
    for power in _POWERS:
        shares = frequencies**power / (frequencies**power).sum()
        yield Guess("weighted random", "guesses frequent classes more often", shares, shares)


def _one_hot(label: int, classes: int) -> Floats:
    return np.asarray(np.arange(classes) == label, np.float64)


def _to_system(guess: Guess, run: Run, metric: Metric) -> System:
    rng = np.random.default_rng([run.provenance.seed, len(run.rows)])
    tested = tuple(guess.predict(run.target[fold.test], metric, rng) for fold in run.folds)
    return System(guess.name, guess.description, tested)
