"""Conformance checks for classifiers."""

from dataclasses import replace
from typing import Any

import numpy as np
from hypothesis import strategies as st

from evalkit.core.run import Scores
from evalkit.engine.validation import validate_labels, validate_scores
from evalkit.plugin import Additive, Classifier, ClassSums, Matrix, mapped
from evalkit.testing.check import all_close, require, rule, snapshot
from evalkit.testing.strategies import TrainingSet, training_sets


def _examples(classifier: Classifier) -> st.SearchStrategy[TrainingSet]:
    sets = training_sets(sparse=classifier.sparse, negative=not classifier.non_negative)
    if classifier.reads_features:
        return sets
    return sets.map(lambda data: replace(data, x=np.arange(len(data.y))[:, None]))


def _predict(classifier: Classifier, model: Any, x: Matrix, classes: int) -> list[Any]:
    """Return the model's validated predictions, its scores, or both."""
    outputs: list[Any] = []
    n_rows = x.shape[0]
    if hasattr(model, "predict"):
        outputs.append(validate_labels(model.predict(x), n_rows, classes))
    if hasattr(model, "scores"):
        outputs.append(validate_scores(model.scores(x), n_rows, classes, classifier.probabilities))
    require(outputs, "Its model has neither predict nor scores.")
    return outputs


def _fit_predict(classifier: Classifier, data: TrainingSet, x: Matrix) -> list[Any]:
    model = classifier.fit(data.x.copy(), data.y.copy(), data.task)
    return _predict(classifier, model, x, len(data.task.classes))


@rule(Classifier, _examples)
def the_same_seed_gives_the_same_output(classifier: Classifier, data: TrainingSet) -> None:
    first, second = (_fit_predict(classifier, data, data.x.copy()) for _ in range(2))
    require(all_close(first, second), "A second fit gave different output. Seed it with task.seed.")


@rule(Classifier, _examples)
def inputs_are_not_changed(classifier: Classifier, data: TrainingSet) -> None:
    before = snapshot([data.x, data.y])
    model = classifier.fit(data.x, data.y, data.task)
    _predict(classifier, model, data.x, len(data.task.classes))
    require(all_close(snapshot([data.x, data.y]), before), "It modified x or y, which are shared.")


@rule(Classifier, _examples)
def a_row_does_not_depend_on_its_batch(classifier: Classifier, data: TrainingSet) -> None:
    model, classes = classifier.fit(data.x, data.y, data.task), len(data.task.classes)
    together = _predict(classifier, model, data.x, classes)
    for row in (1, -1):
        alone = _predict(classifier, model, data.x[[row]], classes)
        require(all_close([out[[row]] for out in together], alone), "A row changed with its batch.")


@rule(Classifier, _examples)
def empty_rows_and_unseen_features_work(classifier: Classifier, data: TrainingSet) -> None:
    _fit_predict(classifier, data, mapped(data.x, np.zeros_like))
    without_last = data.x @ np.diag(np.arange(data.x.shape[1])[::-1] > 0).astype(data.x.dtype)
    x = without_last if isinstance(data.x, np.ndarray) else type(data.x)(without_last)
    _fit_predict(classifier, replace(data, x=x), data.x)


@rule(Classifier, _examples)
def missing_classes_work(classifier: Classifier, data: TrainingSet) -> None:
    """Train without the positive class, which in a binary problem leaves a single class."""
    rows = np.flatnonzero(data.y > 0)
    task = replace(data.task, classes=data.task.classes[1:], positive=None)
    _fit_predict(classifier, TrainingSet(data.x[rows], data.y[rows] - 1, task), data.x)


@rule(Classifier, _examples, when=lambda classifier: classifier.probabilities)
def probabilities_are_aligned_and_sum_to_one(classifier: Classifier, data: TrainingSet) -> None:
    logs = _fit_predict(classifier, data, data.x)[-1]
    require(logs.ndim == 2, "It declares probabilities, but its model has no scores.")
    scores = Scores.of(logs, data.y, probabilistic=True)
    require(
        not classifier.reads_features or np.mean(scores.true == scores.top) > 0.75,
        "It fails on well-separated classes: column k must be class k.",
    )


@rule(Additive, _examples)
def the_shortcut_equals_the_plain_fit(classifier: Additive, data: TrainingSet) -> None:
    classes = len(data.task.classes)

    def sums(rows: slice) -> ClassSums:
        return ClassSums.of(classifier.summand(data.x[rows]), data.y[rows], classes)

    model = classifier.from_sums(sums(np.s_[:]) - sums(np.s_[:5]), data.task)
    refitted = _fit_predict(classifier, replace(data, x=data.x[5:], y=data.y[5:]), data.x)
    from_sums = _predict(classifier, model, data.x, classes)
    require(all_close(from_sums, refitted), "Subtracting sums differs from refitting.")
