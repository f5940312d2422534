from functools import partial

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sk

from evalkit.core.run import Predictions, Scores
from evalkit.core.target import NO_CLASS, ClassTarget
from evalkit.metrics import Counting, Loss
from evalkit.metrics.prediction_set import PredictionSet
from evalkit.metrics.sample import Sample
from tests.analysis.runs import METRICS, beliefs, codes, predictions

pytestmark = pytest.mark.filterwarnings("ignore:::sklearn")
COUNTING = [name for name, metric in METRICS.items() if isinstance(metric, Counting)]


def score(name, truth, answers, classes):
    return METRICS[name].score(codes(truth), predictions(truth, answers), classes, 1)


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(NO_CLASS, 4)), min_size=1, max_size=25))
def test_label_metrics_agree_with_scikit_learn(rows):
    truth, y_pred = np.array(rows).T
    scores = partial(sk.precision_recall_fscore_support, truth, y_pred)
    one = scores(labels=[1], average="macro", zero_division=np.nan)
    macro = scores(labels=np.unique(truth), average="macro", zero_division=0)
    constant = len(set(truth)) == 1 or len(set(y_pred)) == 1
    expected = {
        "accuracy": sk.accuracy_score(truth, y_pred),
        "balanced_accuracy": sk.balanced_accuracy_score(truth, y_pred),
        **dict(zip(("precision", "recall", "f1"), one, strict=False)),
        **dict(zip(("macro_precision", "macro_recall", "macro_f1"), macro, strict=False)),
        "weighted_f1": scores(average="weighted", zero_division=0)[2],
        "micro_f1": scores(average="micro")[2],
        "mcc": np.nan if constant else sk.matthews_corrcoef(truth, y_pred),
        "kappa": sk.cohen_kappa_score(truth, y_pred),
    }
    expected = {name: None if np.isnan(value) else value for name, value in expected.items()}
    assert {name: score(name, truth, y_pred, 5) for name in COUNTING} == pytest.approx(expected)


@given(st.integers(0, 999), st.integers(2, 4), st.integers(4, 40), st.booleans())
def test_score_metrics_agree_with_scikit_learn(seed, classes, rows, votes):
    rng = np.random.default_rng(seed)
    truth = rng.permutation(rows) % classes
    p = beliefs(rng, truth, 1, classes)
    p = rng.multinomial(10, p) / 10 if votes else p  # Ties, zeros and ones.
    hot = np.eye(classes)[truth]
    ranked = (truth, p[:, 1]) if classes == 2 else (hot, p)
    expected = {
        "roc_auc": sk.roc_auc_score(*ranked),
        "micro_roc_auc": sk.roc_auc_score(hot, p, average="micro") if classes > 2 else None,
        "average_precision": sk.average_precision_score(*ranked),
        "log_loss": sk.log_loss(truth, p),
        "brier": sk.brier_score_loss(truth, p[:, 1] if classes == 2 else p),
    }
    assert {name: score(name, truth, p, classes) for name in expected} == pytest.approx(expected)


def test_a_baselines_constant_scores_agree_with_scikit_learn():
    truth, p = np.arange(10) % 3, np.tile([0.4, 0.3, 0.3], (10, 1))
    for name, average in (("roc_auc", "macro"), ("micro_roc_auc", "micro")):
        expected = sk.roc_auc_score(np.eye(3)[truth], p, average=average)
        assert score(name, truth, p, 3) == pytest.approx(expected)


def test_long_rankings_agree_with_scikit_learn():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=60_000)
    p = beliefs(rng, truth, 1).round(5)
    p[:, 0] = 1 - p[:, 1]
    assert score("roc_auc", truth, p, 2) == pytest.approx(sk.roc_auc_score(truth, p[:, 1]))
    expected = sk.average_precision_score(truth, p[:, 1])
    assert score("average_precision", truth, p, 2) == pytest.approx(expected)


def test_log_odds_are_ranked_where_probabilities_would_round_to_one():
    truth, odds = codes([0, 0, 1, 1]), np.array([[0, 800.0], [0, 900], [0, 1000], [0, 1100]])
    y_pred = Predictions(codes([1] * 4), Scores.of(odds, truth, probabilistic=True))
    assert METRICS["roc_auc"].score(truth, y_pred, 2, 1) == 1


def test_a_metric_says_which_scores_it_lacks():
    truth, values = codes([0, 1]), np.eye(2)
    margins = Predictions(truth, Scores.of(values, truth, probabilistic=False))
    shrunk = Predictions(truth, Scores.of(values, truth, probabilistic=True, keep=False))
    assert "no scores" in METRICS["roc_auc"].why_unscorable(Predictions(truth)).reason
    assert "no probabilities" in METRICS["brier"].why_unscorable(margins).reason
    assert "too many to keep" in METRICS["roc_auc"].why_unscorable(shrunk).reason
    assert METRICS["roc_auc"].score(truth, margins, 2, 1) == 1
    assert METRICS["log_loss"].score(truth, margins, 2, 1) is None
    assert METRICS["log_loss"].score(truth, shrunk, 2, 1) == pytest.approx(np.log1p(1 / np.e))


@pytest.mark.parametrize("name", METRICS)
def test_shifts_are_those_of_scoring_again_without_each_row_fold_and_cluster(name):
    rng, metric, n = np.random.default_rng(1), METRICS[name], 90
    truth, clusters = codes(np.arange(n) % 3), codes(rng.integers(60, size=n))
    y_pred = predictions(truth, beliefs(rng, truth, 1, 3))
    y_pred.labels[:4] = NO_CLASS
    fold = np.repeat([0, 1, 2], [24, 30, 36])

    def without(*parts):
        whole = metric.score(truth, y_pred, 3, 1)
        return [whole - metric.score(truth[~part], y_pred[~part], 3, 1) for part in parts]

    target = ClassTarget(truth, tuple("abc"), 1)
    plain = metric.measure(PredictionSet(Sample.of(n, None, clusters), target, [y_pred]))
    by_row = plain.rows if plain.confusion is None else plain.rows[plain.confusion.index]
    # Ranking metrics' clusters are first-order, and DeLong's scale is not quite the jackknife's.
    exact = isinstance(metric, Counting | Loss)
    assert by_row == pytest.approx(
        without(*np.eye(n, dtype=bool)), abs=2e-4 if "auc" in name else 1e-12
    )
    shared = [clusters == each for each in np.flatnonzero(np.bincount(clusters) > 1)]
    assert plain.clusters == pytest.approx(without(*shared), abs=1e-12 if exact else 3e-3)
    if exact:
        sample = Sample.of(n, np.bincount(fold))
        parts = [y_pred[fold == f] for f in range(3)]
        folded = metric.measure(PredictionSet(sample, target, parts))
        assert folded.folds == pytest.approx(without(*(fold == f for f in range(3))), abs=1e-12)
