"""Probabilities go to the right classes, or to none."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.metrics import roc_auc_score

from evalkit import EvalkitError
from tests.io.predictions.files import chances, correct, judged, value

Y = np.arange(200) % 2
P = 1 / (1 + np.exp(-(2 * Y - 1 + np.random.default_rng(0).normal(size=200))))
GUESS = (P > 0.5).astype(int)
THREE = np.arange(60) % 3
MATRIX = 0.7 * chances() + 0.3 * np.eye(3)[THREE]
LEVELS = np.array(["low", "medium", "high"])


@pytest.mark.parametrize(
    "columns",
    [
        {"label": Y, "prediction": GUESS, "p_true": np.where(Y, P, 1 - P)},
        {"label": Y + 1, "prediction": GUESS + 1, "prob_1": P},
        {"label": Y, "prediction": GUESS, "p_0": P, "p_1": 1 - P},
    ],
)
def test_probabilities_may_not_contradict_the_predictions(columns):
    with pytest.raises(EvalkitError, match=r"contradict its predictions.*--ignore"):
        judged(None, {"m": pl.DataFrame(columns)})
    report = judged(None, {"m": pl.DataFrame(columns)}, ignore=list(columns)[2:])
    assert correct(report) == {"m": (GUESS == Y).sum()}


@pytest.mark.parametrize(
    ("truth", "scores", "options"),
    [
        (Y, pl.DataFrame({"y_prob": P}), {"positive": 0}),
        (Y + 1, pl.DataFrame({"prob_1": P}), {}),
        (pd.Series(pd.Categorical(LEVELS[THREE], LEVELS)), np.eye(3)[THREE] * 0.7 + 0.1, {}),
        (Y, pd.DataFrame(np.c_[P, 1 - P]).to_numpy(), {}),
    ],
)
def test_an_assumed_class_may_not_do_worse_than_chance(truth, scores, options):
    with pytest.raises(EvalkitError, match=r"worse than chance.*p_"):
        judged(truth, {"m": scores}, **options)


@pytest.mark.parametrize("scores", [P, 1 - P])
def test_a_named_class_is_believed(scores):
    report = judged(Y, {"m": pl.DataFrame({"p_1": scores})}, positive=0, metric="roc_auc")
    assert value(report, "roc_auc") == pytest.approx(roc_auc_score(Y, scores))


@pytest.mark.parametrize("classes", [[0, 1, 2], [1, 2, 3], [-1, 0, 1], ["a", "b", "c"]])
def test_matrices_without_class_names_are_read_like_arrays(classes):
    np.savetxt("spaces.txt", MATRIX)
    np.savetxt("commas.csv", MATRIX, delimiter=",", fmt="%.5f")
    pd.DataFrame(MATRIX).to_csv("indexed.csv")
    pd.DataFrame(MATRIX).to_csv("numbered.csv", index=False)
    for scores in (pd.DataFrame(MATRIX), "spaces.txt", "commas.csv", "indexed.csv", "numbered.csv"):
        report = judged(np.array(classes)[THREE], {"m": scores})
        assert correct(report) == {"m": (MATRIX.argmax(axis=1) == THREE).sum()}, scores
