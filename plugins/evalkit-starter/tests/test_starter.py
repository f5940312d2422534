import numpy as np
import polars as pl
import pytest
from evalkit_starter import ByTime, Centroid, MaskNumbers, Readability
from sklearn.neighbors import NearestCentroid

import evalkit
from evalkit.testing import checks


@pytest.mark.parametrize(
    "check", checks(MaskNumbers(), Readability(), Centroid(), ByTime()), ids=str
)
def test_conformance(check):
    check()


def test_numbers_are_masked():
    assert evalkit.tokens("Order 1041, a4", "mask_numbers(mask=N)") == ["order", "N", "aN"]


def test_readability():
    features = Readability().extract(pl.Series(["We go. Everyone follows us!", ""]))
    assert features.values.tolist() == [[5 / 2, 21 / 5, 2 / 5], [0, 0, 0]]


def test_centroid_agrees_with_scikit_learn():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(60, 4)), np.arange(60) % 3
    new = random.normal(size=(30, 4))
    predicted = evalkit.predict((x, y), "centroid", on=new)["prediction"].cast(int)
    assert predicted.to_list() == NearestCentroid().fit(x, y).predict(new).tolist()


def test_by_time_never_trains_on_the_future():
    dates = ["2026-03-01", "2026-01-01", "2026-02-01"] * 2
    frame = pl.DataFrame({"date": dates, "text": list("uvwxyz"), "label": list("ababab")})
    splits = evalkit.splits(frame, "by_time", folds=2)
    assert [(s.train.tolist(), s.test.tolist()) for s in splits] == [
        ([1, 4], [2, 5]),
        ([1, 2, 4, 5], [0, 3]),
    ]


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_comparison_that_uses_every_component(jobs, tmp_path):
    texts = [f"{word} number {day}." for day in range(30) for word in ("Hi", "Unquestionably")]
    frame = pl.DataFrame(
        {"day": np.arange(60) // 2, "text": texts, "label": ["short", "long"] * 30}
    )
    pipelines = ["mask_numbers+centroid", "readability+centroid"]
    report = evalkit.compare(frame, pipelines, split="by_time(day)", jobs=jobs).to_dict()
    assert [(each["correct"], each["tested"]) for each in report["systems"]] == [(50, 50)] * 2
