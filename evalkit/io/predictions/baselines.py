"""The majority and random baselines, for rows whose features are unknown."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evalkit.builtin.classifiers.baselines import Majority, Random
from evalkit.core import limits
from evalkit.core.run import Fold, Predictions, Rows, Scores, System
from evalkit.plugin import Additive, ClassSums, Task


def baselines(rows: Rows, folds: Sequence[Fold], seed: int, *, scored: bool) -> tuple[System, ...]:
    """Fitted on each fold's training labels, or for one test set on its own."""
    size = sum(len(fold.test) for fold in folds) * len(rows.classes) * 8

    def tested(classifier: Additive, fold: Fold) -> Predictions:
        y = rows.labels[fold.train] if fold.train_size else rows.labels
        sizes = np.bincount(y, minlength=len(rows.classes))
        present = np.flatnonzero(sizes).astype(np.int32)
        task = Task(tuple(rows.classes[code] for code in present), seed)
        model: Any = classifier.from_sums(ClassSums.of_sizes(sizes[present]), task)
        x = fold.test[:, None]  # A baseline is told only each row's number.
        logs = np.full((1, len(sizes)), -np.inf)
        logs[0, present] = model.scores(x[:1])[0]
        if hasattr(model, "predict"):
            said = present[model.predict(x)]
        else:
            said = np.broadcast_to(np.int32(logs.argmax()), len(x))
        if not scored:
            return Predictions(said)
        every, keep = np.broadcast_to(logs, (len(x), len(sizes))), size <= limits.SCORE_BYTES
        return Predictions(
            said, Scores.of(every, rows.labels[fold.test], probabilistic=True, keep=keep)
        )

    return tuple(
        System(each.name, each.name, tuple(tested(each, fold) for fold in folds))
        for each in (Majority(), Random())
    )
