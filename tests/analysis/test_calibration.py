"""The calibration benchmark's gates, on fewer and smaller experiments."""

import math

import pytest

from benchmarks.calibration import study

SMALL = {"sizes": (100,), "gap_at": 100}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "replicates", "smaller"),
    [
        ("mid-p", math.inf, {"sizes": (25, 100, 500)}),
        ("naive-bayes", 100, SMALL),
        ("perceptron", 100, SMALL),
        ("1-nn", 200, SMALL),
        ("tree", 100, SMALL),
        ("macro-f1", 200, {"sizes": (100,)}),
        ("groups", 300, {"counts": (10,)}),
        ("holm", 150, {"counts": (3,)}),
    ],
)
def test_gates_hold_within_two_standard_errors(name, replicates, smaller):
    figures, slack = study(name, replicates, **smaller), 2 * math.sqrt(0.05 * 0.95 / replicates)
    assert any(each.at_most or each.at_least for each in figures)
    assert [each for each in figures if not each.met(0 if "power" in each.check else slack)] == []
