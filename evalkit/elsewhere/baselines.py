"""The majority and random baselines, for rows whose features are unknown."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from evalkit import limits
from evalkit.builtin.classifiers.baselines import Majority, Random
from evalkit.plugin import Classifier, Task
from evalkit.run import Fold, Predictions, Rows, Scores, System


def baselines(rows: Rows, folds: Sequence[Fold], seed: int, *, scored: bool) -> tuple[System, ...]:
    """Fitted on each fold's training labels, or for one test set on its own."""
    size = sum(len(fold.test) for fold in folds) * len(rows.classes) * 8

    def tested(classifier: Classifier, fold: Fold) -> Predictions:
        y = rows.labels[fold.train] if fold.train_size else rows.labels
        seen = np.bincount(y, minlength=len(rows.classes)) > 0
        present = np.flatnonzero(seen).astype(np.int32)
        task = Task(tuple(rows.classes[code] for code in present), seed)
        model: Any = classifier.fit(None, (np.cumsum(seen, dtype=np.int32) - 1)[y], task)
        x = fold.test[:, None]  # A baseline is told only each row's number.
        logs = np.full((1, len(seen)), -np.inf)
        logs[0, present] = model.scores(x[:1])[0]
        if hasattr(model, "predict"):
            said = present[model.predict(x)]
        else:
            said = np.broadcast_to(np.int32(logs.argmax()), len(x))
        if not scored:
            return Predictions(said)
        # Every row has the same scores, so one row's are held.
        one = Scores.of(logs, present[:1], probabilistic=True)
        assert one.classes is not None
        assert one.squares is not None
        top, squares = (np.broadcast_to(each, len(x)) for each in (one.top, one.squares))
        every = np.broadcast_to(one.classes, (len(x), len(seen)))
        true = one.classes[0, rows.labels[fold.test]]
        kept = every if size <= limits.SCORE_BYTES else None
        return Predictions(said, Scores(True, true, top, squares, kept))

    return tuple(
        System(each.name, each.name, tuple(tested(each, fold) for fold in folds))
        for each in (Majority(), Random())
    )
