"""Training scores are pooled over the first repeat's fits, with the interval width of one fit."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import f1_score

from tests.analysis.runs import guesses, judged, k_folds, predictions, run_of

N = 200
Y_TRUE = np.random.default_rng(0).integers(3, size=N)


def evaluate(y_preds, repeats=1):
    """Evaluate a system whose fit in each fold of the first repeat makes these predictions."""
    run = run_of(Y_TRUE, {"a": y_preds[0]}, k_folds(N, len(y_preds), repeats))
    fits = zip(y_preds, run.folds, strict=False)
    trained = tuple(predictions(Y_TRUE, y_pred)[fold.train] for y_pred, fold in fits)
    return judged(replace(run, systems=(replace(run.systems[0], trained=trained),)))


def wilson_around(value, correct):
    """Return SciPy's Wilson interval for these rows, moved so that its estimate is `value`."""
    ends = binomtest(correct.sum(), len(correct)).proportion_ci(method="wilson")
    return pytest.approx((value, *(np.array(ends) + value - correct.mean())))


def test_training_rows_add_no_evidence_however_many_folds_they_are_in():
    y_pred = guesses(np.random.default_rng(1), Y_TRUE, 0.8, 3)
    result, correct = evaluate([y_pred] * 5), y_pred == Y_TRUE
    [system] = result.systems
    assert result.class_report(system).training_counts == (4 * correct.sum(), 4 * N)
    score, first = system.train_scores["accuracy"], result.run.folds[0].train
    assert (score.value, score.low, score.high) == wilson_around(correct.mean(), correct[first])


@pytest.mark.parametrize("repeats", [1, 2])
def test_training_scores_are_scikit_learns_on_the_pooled_predictions(repeats):
    rng = np.random.default_rng(2)
    y_preds = [guesses(rng, Y_TRUE, accuracy, 3) for accuracy in (0.9, 0.5, 0.7)]
    result = evaluate(y_preds, repeats)
    rows = [fold.train for fold in result.run.folds[:3]]
    y_true = Y_TRUE[np.concatenate(rows)]
    y_pred = np.concatenate([each[train] for each, train in zip(y_preds, rows, strict=True)])
    scores = result.systems[0].train_scores
    assert scores["macro_f1"].value == pytest.approx(f1_score(y_true, y_pred, average="macro"))
    score, correct = scores["accuracy"], y_true == y_pred
    expected = wilson_around(correct.mean(), correct[: len(rows[0])])
    assert (score.value, score.low, score.high) == expected
