"""A module dropped into `evalkit.tasks` gets every command."""

import importlib
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_diabetes
from sklearn.linear_model import LinearRegression
from sklearn.metrics import mean_absolute_error
from sklearn.model_selection import KFold, cross_val_predict

import evalkit
import evalkit.tasks

X, Y = load_diabetes(return_X_y=True)
FRAME = pl.DataFrame(X).with_columns(label=Y)
OPTIONS = {"task": "regression", "split": KFold(5), "jobs": 1}


@pytest.fixture
def systems(monkeypatch):
    added = str(Path(__file__).with_name("added"))
    monkeypatch.setattr(evalkit.tasks, "__path__", [*evalkit.tasks.__path__, added])
    regression = importlib.import_module("evalkit.tasks.regression")
    yield {"two": regression.LeastSquares(2), "ten": regression.LeastSquares(10)}
    del sys.modules["evalkit.tasks.regression"], evalkit.tasks.regression


def test_compare_matches_scikit_learn(systems):
    report = evalkit.compare(FRAME, systems, **OPTIONS)
    expected = [cross_val_predict(LinearRegression(), X[:, :n], Y, cv=KFold(5)) for n in (2, 10)]
    assert report.scores["mae"].to_list() == pytest.approx(
        [mean_absolute_error(Y, each) for each in expected]
    )
    assert report.predictions["ten"].to_numpy() == pytest.approx(expected[1])
    assert report.winner == "ten"
    assert report.to_dict()["task"] == "regression"


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_the_report_does_not_speak_of_classes(systems, format):
    report = evalkit.compare(FRAME, systems, train_scores=True, **OPTIONS)
    page = report.render(format, details=True)
    assert "mae" in page
    assert not any(word in page for word in (" classes", "accuracy", "onfusion"))


def test_a_saved_run_opens_with_its_task(systems, tmp_path):
    report = evalkit.compare(FRAME, systems, out=tmp_path / "run", **OPTIONS)
    opened = evalkit.load_report(tmp_path / "run")
    assert opened.scores.equals(report.scores)
    assert opened.predictions.equals(report.predictions)


def test_curve_and_predict(systems):
    curve = evalkit.curve(FRAME, systems, sizes=[0.25, 1], **OPTIONS)
    whole = curve.scores.filter(pl.col("rows") == pl.col("rows").max())
    assert whole["value"].to_list() == pytest.approx(
        evalkit.compare(FRAME, systems, **OPTIONS).scores["value"].to_list()
    )
    new = FRAME[400:].drop("label")
    predicted = evalkit.predict(FRAME[:400], systems["ten"], on=new, task="regression")
    expected = LinearRegression().fit(X[:400], Y[:400]).predict(X[400:])
    np.testing.assert_allclose(predicted["prediction"], expected)


@pytest.mark.parametrize("option", [{"positive": "151"}, {"metric": "accuracy"}])
def test_options_of_classification_are_refused(systems, option):
    with pytest.raises(evalkit.EvalkitError, match=next(iter(option))):
        evalkit.compare(FRAME, systems, **OPTIONS, **option)


def test_an_unknown_task_is_refused():
    with pytest.raises(evalkit.EvalkitError, match="classification"):
        evalkit.compare(FRAME, task="clasification")
