"""A task that is added as new modules gets the commands, with no change to existing ones."""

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
import evalkit.builtin
import evalkit.tasks

X, Y = load_diabetes(return_X_y=True)
FRAME = pl.DataFrame(X).with_columns(label=Y)
SYSTEMS = {"two": "least_squares(2)", "ten": "least_squares(10)"}
OPTIONS = {"task": "regression", "split": KFold(5), "jobs": 1}


@pytest.fixture(autouse=True)
def added_modules(monkeypatch):
    for package, module in ((evalkit.builtin, "regressors"), (evalkit.tasks, "regression")):
        folder = Path(__file__).with_name("added") / package.__name__.removeprefix("evalkit.")
        monkeypatch.setattr(package, "__path__", [*package.__path__, str(folder)])
        importlib.import_module(f"{package.__name__}.{module}")
    yield
    del sys.modules["evalkit.builtin.regressors"], sys.modules["evalkit.tasks.regression"]


def test_compare_matches_scikit_learn():
    report = evalkit.compare(FRAME, SYSTEMS, **OPTIONS)
    expected = [cross_val_predict(LinearRegression(), X[:, :n], Y, cv=KFold(5)) for n in (2, 10)]
    assert report.scores["mae"].to_list() == pytest.approx(
        [mean_absolute_error(Y, each) for each in expected]
    )
    assert report.predictions["ten"].to_numpy() == pytest.approx(expected[1])
    assert report.winner == "ten"
    assert report.to_dict()["task"] == "regression"


@pytest.mark.parametrize("format", ["text", "markdown", "latex", "html"])
def test_the_report_does_not_speak_of_classes(format):
    report = evalkit.compare(FRAME, SYSTEMS, train_scores=True, **OPTIONS)
    page = report.render(format, details=True)
    assert "mae" in page
    assert not any(word in page for word in (" classes", "accuracy", "onfusion"))


def test_a_saved_run_opens_with_its_task(tmp_path):
    report = evalkit.compare(FRAME, SYSTEMS, out=tmp_path / "run", **OPTIONS)
    opened = evalkit.load_report(tmp_path / "run")
    assert opened.scores.equals(report.scores)
    assert opened.predictions.equals(report.predictions)


def test_curve_and_predict():
    curve = evalkit.curve(FRAME, SYSTEMS, sizes=[0.25, 1], **OPTIONS)
    whole = curve.scores.filter(pl.col("rows") == pl.col("rows").max())
    assert whole["value"].to_list() == pytest.approx(
        evalkit.compare(FRAME, SYSTEMS, **OPTIONS).scores["value"].to_list()
    )
    new = FRAME[400:].drop("label")
    predicted = evalkit.predict(FRAME[:400], SYSTEMS["ten"], on=new, task="regression")
    expected = LinearRegression().fit(X[:400], Y[:400]).predict(X[400:])
    np.testing.assert_allclose(predicted["prediction"], expected)


def test_tuning_and_slices_use_the_tasks_metric():
    report = evalkit.compare(
        FRAME, "tuned=least_squares(tune(1, 10))", metric="mae", slice="column_1", **OPTIONS
    )
    expected = cross_val_predict(LinearRegression(), X, Y, cv=KFold(5))
    slices = report.to_dict()["slices"]
    assert len(slices) == 2
    for each in slices:
        rows = np.isclose(X[:, 1], float(each["value"]))
        error = mean_absolute_error(Y[rows], expected[rows])
        assert each["scores"]["tuned"]["value"] == pytest.approx(error)
    assert "Mae by slice" in report.render()
    assert "accuracy" not in report.render()


@pytest.mark.parametrize(
    ("option", "message"),
    [
        ({"positive": "151"}, "--positive does not apply to regression"),
        ({"metric": "accuracy"}, "accuracy is for classification, not regression"),
        ({"pipelines": "logistic"}, "logistic: it is for classification, not regression"),
    ],
)
def test_what_belongs_to_classification_is_refused(option, message):
    with pytest.raises(evalkit.EvalkitError, match=message):
        evalkit.compare(FRAME, **OPTIONS, **option)


def test_predictions_are_imported_for_classification_only():
    given = [0, 1, 1], {"a": [0, 1, 0]}
    report = evalkit.compare_predictions(*given, task="classification")
    assert report.scores["value"].to_list() == [2 / 3]
    with pytest.raises(evalkit.EvalkitError, match="only for classification"):
        evalkit.compare_predictions(*given, task="regression")


def test_ranking_follows_the_direction_of_the_tasks_metric(tmp_path):
    runs = [tmp_path / "first", tmp_path / "second"]
    for run, rows in zip(runs, (FRAME[:220], FRAME[220:]), strict=True):
        evalkit.compare(rows, SYSTEMS, out=run, **OPTIONS)
    assert evalkit.rank(runs).scores["mean_rank"].to_list() == [2, 1]


def test_an_unknown_task_is_refused():
    with pytest.raises(evalkit.EvalkitError, match="classification"):
        evalkit.compare(FRAME, task="clasification")
