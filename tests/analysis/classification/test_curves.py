import json

import numpy as np
import pytest
from sklearn.calibration import calibration_curve
from sklearn.metrics import precision_recall_curve, roc_auc_score, roc_curve

from evalkit.analysis.classification.curves import POINTS
from evalkit.core.run import Predictions, Scores
from tests.analysis.runs import beliefs, codes, diagnosis, k_folds, report_on


def curves(truth, answers, folds=None, **options):
    report = report_on(diagnosis(truth, {"a": answers}, folds, **options))
    return json.loads(report.render("json", details=True))["curves"].get("a")


def assert_as_scikit_learn(own, actual, scores):
    """Each point is one of scikit-learn's, at the same threshold."""
    false, true, cuts = (each[1:] for each in roc_curve(actual, scores, drop_intermediate=False))
    precision = precision_recall_curve(actual, scores)[0][-2::-1]
    places = np.abs(cuts[:, None] - own["probability"]).argmin(axis=0)
    assert own["probability"] == pytest.approx(cuts[places])
    assert own["false_positive_rate"] == pytest.approx(false[places])
    assert own["recall"] == pytest.approx(true[places])
    assert own["precision"] == pytest.approx(precision[places])
    assert own["f1"] == pytest.approx((2 * precision * true / (precision + true + 1e-99))[places])
    assert len(places) == len(cuts) if len(actual) <= POINTS else len(places) <= POINTS
    assert (places[0], places[-1]) == (0, len(cuts) - 1)


@pytest.mark.parametrize(("rows", "tied"), [(150, False), (150, True), (5000, False)])
def test_two_classes(rows, tied):
    random = np.random.default_rng(0)
    truth = (random.random(rows) < 0.3).astype(int)
    p = beliefs(random, truth, 1)[:, 1]
    p = np.round(p * 7) / 7 if tied else p
    found = curves(truth, np.column_stack([1 - p, p]), k_folds(rows, 3))
    own = found["classes"]["c00001"]
    assert_as_scikit_learn(own, truth, p)
    area = np.trapezoid([0, *own["recall"]], [0, *own["false_positive_rate"]])
    assert area == pytest.approx(roc_auc_score(truth, p), abs=1e-3)
    observed, predicted = calibration_curve(truth, p, n_bins=10)
    assert found["calibration"]["observed"] == pytest.approx(observed)
    assert found["calibration"]["predicted"] == pytest.approx(predicted)


def test_each_class_micro_and_macro():
    random, truth = np.random.default_rng(1), np.arange(180) % 4
    p = beliefs(random, truth, 1.5, 4)
    found = curves(truth, p)
    for label, own in enumerate(found["classes"].values()):
        assert_as_scikit_learn(own, truth == label, p[:, label])
    assert_as_scikit_learn(found["micro"], np.eye(4)[truth].ravel(), p.ravel())
    area = np.trapezoid(found["macro"]["recall"], found["macro"]["false_positive_rate"])
    assert area == pytest.approx(roc_auc_score(truth, p, multi_class="ovr"), abs=3e-3)


@pytest.mark.parametrize("classes", [2, 3])
def test_accuracy_when_abstaining(classes):
    random, truth = np.random.default_rng(2), np.arange(120) % classes
    p = beliefs(random, truth, 1, classes)
    right = (p.argmax(axis=1) == truth)[np.argsort(-p.max(axis=1))]
    own = curves(truth, p)["coverage"]
    assert own["coverage"] == pytest.approx(np.arange(1, 121) / 120)
    assert own["accuracy"] == pytest.approx(right.cumsum() / np.arange(1, 121))
    assert own["probability"] == pytest.approx(np.sort(p.max(axis=1))[::-1])


def from_log_odds(truth, odds):
    scores = Scores.of(np.column_stack([0 * odds, odds]), codes(truth), probabilistic=True)
    return Predictions(codes(odds > 0), scores)


def test_log_odds_tell_apart_what_probabilities_cannot():
    truth, odds = np.arange(40) // 20, np.linspace(50, 89, 40)
    found = curves(truth, from_log_odds(truth, odds))
    assert found["classes"]["c00001"]["threshold"] == pytest.approx(odds[::-1])
    assert found["suggested"]["threshold"] == pytest.approx(69.5)


def test_labels_alone_have_no_curves():
    assert curves(np.arange(40) % 2, np.arange(40) % 2) is None


def test_a_suggested_threshold_fixes_a_biased_model():
    random, truth = np.random.default_rng(3), np.arange(4000) % 2
    odds = 2 * truth - 1 + random.normal(size=4000) - 2
    own = curves(truth, from_log_odds(truth, odds))["suggested"]
    assert own["threshold"] == pytest.approx(-2, abs=0.25)
    assert own["held_out"]["value"] == pytest.approx(0.841, abs=0.02)
    assert own["gain"]["value"] == pytest.approx(
        own["held_out"]["value"] - np.mean((odds > 0) == truth)
    )


def test_a_suggested_threshold_is_not_flattered_by_the_rows_that_chose_it():
    random, truth, held_out, in_sample = np.random.default_rng(4), np.arange(60) % 2, [], []
    for _ in range(40):
        odds = random.normal(size=60)
        own = diagnosis(truth, {"a": from_log_odds(truth, odds)}).thresholds["a"]
        held_out.append(own.held_out.value)
        in_sample.append(np.mean((odds >= own.score) == truth))
    assert np.mean(held_out) < 0.52 < 0.55 < np.mean(in_sample)


def test_a_system_that_is_always_certain_gets_a_finite_threshold():
    truth = np.arange(60) % 2
    found = curves(truth, np.eye(2)[np.where(np.arange(60) < 50, truth, 1 - truth)])
    assert found["classes"]["c00001"]["threshold"] == [None, None]
    assert found["suggested"]["probability"] == 0.5
