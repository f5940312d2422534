"""What a classifier must do."""

from dataclasses import replace
from typing import Any

import numpy as np
from hypothesis import strategies as st

from evalkit.core.run import Scores
from evalkit.engine.validation import checked_labels, checked_scores
from evalkit.plugin import Additive, Classifier, ClassSums, Matrix, mapped
from evalkit.testing.check import require, rules, same, snapshot
from evalkit.testing.strategies import TrainingSet, training_sets


def _examples(classifier: Classifier) -> st.SearchStrategy[TrainingSet]:
    sets = training_sets(sparse=classifier.sparse, negative=not classifier.non_negative)
    if classifier.reads_features:
        return sets
    return sets.map(lambda each: replace(each, x=np.arange(len(each.y))[:, None]))


def _answers(classifier: Classifier, model: Any, x: Matrix, classes: int) -> list[Any]:
    """Its predictions, its scores, or both."""
    answers: list[Any] = []
    if hasattr(model, "predict"):
        answers.append(checked_labels(model.predict(x), x.shape[0], classes))
    if hasattr(model, "scores"):
        answers.append(
            checked_scores(model.scores(x), x.shape[0], classes, classifier.probabilities)
        )
    require(answers, "Its model has neither predict nor scores.")
    return answers


def _output(classifier: Classifier, data: TrainingSet, x: Matrix) -> list[Any]:
    model = classifier.fit(data.x.copy(), data.y.copy(), data.task)
    return _answers(classifier, model, x, len(data.task.classes))


def the_same_seed_gives_the_same_output(classifier: Classifier, data: TrainingSet) -> None:
    first, second = (_output(classifier, data, data.x.copy()) for _ in range(2))
    require(same(first, second), "A second fit differed. Seed it with task.seed.")


def inputs_are_not_changed(classifier: Classifier, data: TrainingSet) -> None:
    before = snapshot([data.x, data.y])
    model = classifier.fit(data.x, data.y, data.task)
    _answers(classifier, model, data.x, len(data.task.classes))
    require(same(snapshot([data.x, data.y]), before), "It changed x or y, which others share.")


def a_row_does_not_depend_on_its_batch(classifier: Classifier, data: TrainingSet) -> None:
    model, classes = classifier.fit(data.x, data.y, data.task), len(data.task.classes)
    together = _answers(classifier, model, data.x, classes)
    for row in (1, -1):
        alone = _answers(classifier, model, data.x[[row]], classes)
        require(same([each[[row]] for each in together], alone), "A row on its own differed.")


def empty_rows_and_unseen_features_work(classifier: Classifier, data: TrainingSet) -> None:
    _output(classifier, data, mapped(data.x, np.zeros_like))
    without_last = data.x @ np.diag(np.arange(data.x.shape[1])[::-1] > 0).astype(data.x.dtype)
    x = without_last if isinstance(data.x, np.ndarray) else type(data.x)(without_last)
    _output(classifier, replace(data, x=x), data.x)


def missing_classes_work(classifier: Classifier, data: TrainingSet) -> None:
    """The training rows lack the positive class, and with two classes are then all of one."""
    rows = np.flatnonzero(data.y > 0)
    task = replace(data.task, classes=data.task.classes[1:], positive=None)
    _output(classifier, TrainingSet(data.x[rows], data.y[rows] - 1, task), data.x)


def probabilities_are_aligned_and_sum_to_one(classifier: Classifier, data: TrainingSet) -> None:
    logs = _output(classifier, data, data.x)[-1]
    require(logs.ndim == 2, "It declares probabilities, but its model has no scores.")
    kept = Scores.of(logs, data.y, probabilistic=True)
    require(
        not classifier.reads_features or np.mean(kept.true == kept.top) > 0.75,
        "On plainly separate classes it does not favour the true one: column k must be class k.",
    )


def the_shortcut_equals_the_plain_fit(classifier: Additive, data: TrainingSet) -> None:
    classes = len(data.task.classes)

    def sums(rows: slice) -> ClassSums:
        return ClassSums.of(classifier.summand(data.x[rows]), data.y[rows], classes)

    quick = classifier.from_sums(sums(np.s_[:]) - sums(np.s_[:5]), data.task)
    plain = _output(classifier, replace(data, x=data.x[5:], y=data.y[5:]), data.x)
    require(
        same(_answers(classifier, quick, data.x, classes), plain),
        "The totals less some rows gave another model than a fit on the rest.",
    )


RULES = (
    *rules(
        Classifier,
        _examples,
        the_same_seed_gives_the_same_output,
        inputs_are_not_changed,
        a_row_does_not_depend_on_its_batch,
        empty_rows_and_unseen_features_work,
        missing_classes_work,
    ),
    *rules(
        Classifier,
        _examples,
        probabilities_are_aligned_and_sum_to_one,
        when=lambda c: c.probabilities,
    ),
    *rules(Additive, _examples, the_shortcut_equals_the_plain_fit),
)
