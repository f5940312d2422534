import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

import evalkit

Y = np.repeat([0, 1], 50)
NOISE = np.random.default_rng(0).normal(size=100)


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
@pytest.mark.parametrize(
    "extra",
    [{"id": range(100)}, {"Unnamed: 0": range(100)}, {"code": [f"c{i}" for i in range(100)]}],
)
def test_an_estimator_gets_only_the_listed_features(load, kind, extra):
    assert list(load((kind(extra | {"a": NOISE}), Y)).inputs.given.columns) == ["a"]


def test_rows_as_dicts_lose_their_ids(load):
    given = load(([{"id": i, "a": a} for i, a in enumerate(NOISE)], Y)).inputs.given
    assert given == [{"a": a} for a in NOISE]


@pytest.mark.parametrize(("pick", "sees_id"), [(["id"], True), ([0], True), (["a"], False)])
def test_a_column_transformer_gets_an_id_only_by_picking_it(pick, sees_id):
    columns = make_column_transformer(("passthrough", pick), remainder="passthrough")
    model = make_pipeline(columns, DecisionTreeClassifier())
    x = pd.DataFrame({"id": range(100), "a": NOISE})
    accuracy = evalkit.compare((x, Y), {"tree": model}, jobs=1).scores.row(0)[1]
    assert (accuracy > 0.9) == sees_id
