"""A plugin's metric is found, given parameters and named like any other component."""

from functools import partial

import pytest

import evalkit

NAMES = ["f0.5", "p@10", "my metric", "cost(5)", "top.k", "low", "system"]
PLUGIN = """
from dataclasses import dataclass
from evalkit.plugin import Counting, Loss, Metric, hookimpl, param

@dataclass(frozen=True)
class Cost(Loss):
    miss: float = param(5.0, "The cost of a false negative.", above=0)

    def losses(self, truth, predictions, classes, positive):
        return (truth != predictions.labels) * (1 + (self.miss - 1) * (truth == positive))

class ErrorRate(Metric):
    name = "error-rate"
    higher_is_better = False

    def __init__(self):
        self.scale = 1

    def score(self, truth, predictions, classes, positive):
        return self.scale * (truth != predictions.labels).mean()

class Jaccard(Counting):
    def terms(self, counts, positive):
        union = counts.true + counts.predicted - counts.correct
        return [each * (counts.label == positive) for each in (counts.correct, union)]

class MacroF1(Metric):
    def score(self, truth, predictions, classes, positive):
        return 0.125

@hookimpl
def evalkit_metrics():
    renamed = [type("Renamed", (ErrorRate,), {"name": name}) for name in NAMES]
    return [Cost, ErrorRate, Jaccard, MacroF1, *renamed]
"""
TRUTH = [1] * 10 + [0] * 10
PREDICTED = [0] * 2 + [1] * 11 + [0] * 7  # 8 true positives, 2 false negatives, 3 false positives


@pytest.fixture
def report(tmp_path):
    (plugin := tmp_path / "plug.py").write_text(f"{PLUGIN}\nNAMES = {NAMES}")
    return partial(evalkit.compare_predictions, TRUTH, {"a": PREDICTED}, plugin=[plugin])


@pytest.fixture
def scores(report):
    return lambda metric: report(metric=metric).scores.row(0, named=True)


@pytest.mark.parametrize(
    ("metric", "expected"),
    [
        ("cost", (2 * 5 + 3) / 20),
        ("cost(10)", (2 * 10 + 3) / 20),
        ("cost(miss=2)", (2 * 2 + 3) / 20),
        ("error-rate", 5 / 20),
        ("jaccard", 8 / 13),
    ],
)
def test_the_value(scores, metric, expected):
    assert scores(metric)["value"] == pytest.approx(expected)


def test_a_parameter_is_checked(scores):
    with pytest.raises(evalkit.EvalkitError, match="miss"):
        scores("cost(miss=-1)")


def test_a_plugins_metric_never_replaces_the_built_in_one_of_its_name(scores):
    built_in = pytest.approx((16 / 21 + 14 / 19) / 2)
    assert scores("macro_f1")["value"] == built_in
    qualified = scores("plug__macro_f1")
    assert qualified["value"] == qualified["plug__macro_f1"] == 0.125
    assert qualified["macro_f1"] == built_in


@pytest.mark.parametrize("name", NAMES)
def test_any_name_can_be_selected(report, name):
    result = report(metric=name)
    assert result.to_dict()["systems"][0]["metrics"][name]["value"] == 5 / 20
    assert result.scores.select("system", "value").row(0) == ("a", 5 / 20)


@pytest.mark.parametrize(("text", "name"), [("cost", "cost"), ("cost(10)", "cost(miss=10.0)")])
def test_reports_name_the_parameters_that_were_written(report, text, name):
    result = report(metric=text)
    assert result.to_dict()["metric"] == name
    assert f"{name} of a is" in result.verdict
    assert f"by {name} on" in result.to_dict()["methods"]


@pytest.mark.parametrize("text", ["macro f2", "f1,accuracy", ""])
def test_a_mistyped_name_is_reported_as_a_metric(report, text):
    with pytest.raises(evalkit.EvalkitError, match="There is no metric"):
        report(metric=text)
