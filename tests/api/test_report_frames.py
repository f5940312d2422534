"""`Report.winner`, `scores`, `pairs`, `predictions` and `figures()`."""

import io

import numpy as np
import polars as pl
import pytest
from matplotlib.figure import Figure
from scipy.stats import binom
from sklearn.datasets import load_wine
from sklearn.metrics import accuracy_score, f1_score
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB

import evalkit
from tests.report.hostile import LABELS, NAMES

X, Y = load_wine(return_X_y=True)
FOLDS = KFold(5, shuffle=True, random_state=0)


class Broken(GaussianNB):
    def fit(self, x, y):
        raise ValueError("no luck")


def predicted(**errors):
    """A report on 100 rows, where each system gets the rows of its slice wrong."""
    truth = np.arange(100) % 2
    wrong = {name: np.isin(np.arange(100), np.arange(100)[rows]) for name, rows in errors.items()}
    return evalkit.compare_predictions(truth, {name: truth ^ flip for name, flip in wrong.items()})


def test_scores_and_predictions_match_scikit_learn():
    report = evalkit.compare((X, Y), {"gauss": GaussianNB(), "broken": Broken()}, split=FOLDS)
    proba = cross_val_predict(GaussianNB(), X, Y, cv=FOLDS, method="predict_proba")
    [scores] = report.scores.to_dicts()
    assert scores["system"] == "gauss"
    assert scores["low"] < scores["value"] == accuracy_score(Y, proba.argmax(1)) <= scores["high"]
    assert scores["macro_f1"] == pytest.approx(f1_score(Y, proba.argmax(1), average="macro"))
    table = report.predictions
    assert table["label"].cast(int).to_list() == Y.tolist()
    assert table["gauss"].cast(int).to_list() == proba.argmax(1).tolist()
    np.testing.assert_allclose(table.select(pl.col("^gauss:p_.*$")), proba, atol=1e-9)
    assert "broken" not in table.columns
    assert report.pairs.is_empty()
    assert report.winner is None


def test_pairs_have_the_difference_and_mcnemars_mid_p():
    [pair] = predicted(old=np.s_[:20], new=np.s_[17:22]).pairs.to_dicts()
    assert (pair["a"], pair["b"], pair["winner"]) == ("old", "new", "new")
    assert pair["low"] < pair["difference"] < pair["high"] < 0
    assert pair["difference"] == pytest.approx(-0.15)
    mid_p = 2 * binom.cdf(2, 19, 0.5) - binom.pmf(2, 19, 0.5)
    assert pair["p"] == pair["p_adjusted"] == pytest.approx(mid_p)


def test_the_winner_must_beat_every_other_system():
    assert predicted(poor=np.s_[:40], fair=np.s_[:20], good=np.s_[:2]).winner == "good"
    assert predicted(poor=np.s_[:40], close=np.s_[:3], good=np.s_[:2]).winner is None


def test_a_report_in_which_every_pipeline_failed_has_empty_frames():
    report = evalkit.compare((X, Y), [Broken()], folds=2)
    assert (report.winner, report.scores.height, report.pairs.height) == (None, 0, 0)
    assert report.figures() == {}


@pytest.mark.filterwarnings("ignore:Glyph")
def test_figures_are_those_of_the_plot_files_and_draw_any_label():
    truth = np.array(LABELS * 10)
    report = evalkit.compare_predictions(truth, {NAMES[0]: truth, NAMES[1]: np.roll(truth, 1)})
    figures = report.figures()
    assert [f"{name}.svg" for name in figures] == list(report.plots())
    for figure in figures.values():
        assert isinstance(figure, Figure)
        figure.savefig(io.BytesIO(), format="svg")


def test_a_curve_ends_at_the_comparisons_scores():
    systems = {"gauss": GaussianNB(), "guess": "random"}
    curve = evalkit.curve((X, Y), systems, sizes=[0.3, 1], split=FOLDS)
    whole = evalkit.compare((X, Y), systems, split=FOLDS)
    last = curve.scores.group_by("system", maintain_order=True).last()
    assert last["value"].to_list() == whole.scores["value"].to_list()
    assert curve.winner == whole.winner == "gauss"


def test_a_transfer_has_a_score_for_each_pair_of_domains():
    frame = pl.DataFrame(X).with_columns(label=Y, site=np.array(["a", "b"])[np.arange(len(Y)) % 2])
    report = evalkit.transfer(frame, {"gauss": GaussianNB()}, by="site")
    assert report.scores.select("train", "test").rows() == [(a, b) for a in "ab" for b in "ab"]
    assert report.winner is None
    assert report.pairs.is_empty()


def test_a_ranking_has_mean_ranks_and_no_predictions():
    good, poor = np.linspace(0.8, 0.9, 12), np.linspace(0.5, 0.7, 12)
    report = evalkit.rank(pl.DataFrame({"dataset": list("abcdefghijkl"), "a": good, "b": poor}))
    assert report.scores.select("system", "mean_rank").rows() == [("a", 1), ("b", 2)]
    assert report.winner == "a"
    with pytest.raises(evalkit.EvalkitError, match="no predictions"):
        _ = report.predictions
