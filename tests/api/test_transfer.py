import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import evalkit
from evalkit import stats
from tests import experiments


def domains():
    """In `a` and `b` the classes have the same favourite words, and in `far` others."""
    near, far = experiments.texts(600, 2), experiments.texts(300, 2, seed=5)
    text = [f"{each} n{number}" for number, each in enumerate(near[0] + far[0])]
    place = np.repeat(["a", "b", "far"], 300)
    return pl.DataFrame({"text": text, "label": near[1] + far[1], "place": place})


def test_cells_are_those_of_scikit_learn_on_the_same_rows():
    data = domains()
    report = evalkit.transfer(data, "whitespace+nb", by="place", test_size=0.3)
    x, y, place = (column.to_numpy() for column in data)
    tested = np.isin(np.arange(900), report.result.run.folds[0].test)
    right = {}
    for name in ("a", "b", "far"):
        model = make_pipeline(CountVectorizer(analyzer=str.split), MultinomialNB())
        train = ~tested & (place == name)
        right[name] = model.fit(x[train], y[train]).predict(x) == y
        assert sum(tested & (place == name)) == pytest.approx(90, abs=1)
    cells = report.to_dict()["systems"][0]["cells"]
    for cell in cells:
        away, home = (
            right[cell[side]][tested & (place == cell["test"])] for side in ("train", "test")
        )
        wilson = stats.proportion_interval(sum(away), len(away))
        assert [cell["score"][end] for end in ("value", "low")] == pytest.approx(
            [wilson.value, wilson.low]
        )
        if cell["train"] == cell["test"]:
            assert cell["change"] is None
        else:
            assert cell["change"]["difference"]["value"] == pytest.approx(away.mean() - home.mean())
            assert cell["change"]["p"] == pytest.approx(
                stats.mcnemar(sum(away > home), sum(home > away)).p
            )
            assert (cell["change"]["p_adjusted"] < 0.05) == ("far" in (cell["train"], cell["test"]))
    assert len(cells) == 9
    assert "does worse on 4 of the 6 pairs" in report.verdict
    assert not report.result.findings


def test_a_copy_in_another_domain_stays_on_its_side():
    data = domains()[:300]
    data = pl.concat([data, data.with_columns(place=pl.lit("b"))])
    for fold in evalkit.transfer(data, "nb", by="place").result.run.folds:
        assert not set(data["text"][fold.train]) & set(data["text"][fold.test])


def test_the_domain_is_not_a_feature(tmp_path):
    experiments.table(200).drop("town").write_csv(tmp_path / "rows.csv")
    report = experiments.cli_json("transfer", tmp_path / "rows.csv", "knn", "--by", "colour")
    assert report["source"]["columns"]["ignored"] == ["colour"]
    assert [each["name"] for each in report["domains"]] == ["(missing)", "blue", "green", "red"]


def test_unequal_domains_and_lacking_classes_are_findings():
    data = domains().filter((pl.col("place") != "b") | (pl.col("label") == "c000"))[:-200]
    report = evalkit.transfer(data, "nb", by="place")
    found = {each["code"]: each["message"] for each in report.to_dict()["findings"]}
    tested = data["label"][report.result.run.folds[0].test]
    assert (
        f"up to {(tested == 'c001').sum()} of the {len(tested)}" in found["class_not_in_training"]
    )
    assert "'a' has 240 training rows and 'far' has 80" in found["unequal_domains"]


@pytest.mark.parametrize(
    ("place", "by", "message"),
    [
        (pl.col("place"), None, "--by COLUMN"),
        (pl.col("place"), "plaice", "Did you mean 'place'"),
        (pl.lit("a"), "place", "the one value 'a'"),
        (pl.col("label"), "place", "one class"),
        (pl.int_range(900), "place", "limit of 50"),
        (pl.int_range(900) == 5, "place", "no test rows in '[tT]rue'"),
    ],
)
def test_domains_that_cannot_work_are_refused(place, by, message):
    with pytest.raises(evalkit.EvalkitError, match=message):
        evalkit.transfer(domains().with_columns(place=place), "nb", by=by, text="text")


def test_a_misspelt_domain_column_is_not_blamed_on_another_option():
    with pytest.raises(evalkit.EvalkitError, match=r"no column 'plaec'\. Did you mean 'place'"):
        evalkit.transfer(domains(), "nb", by="plaec")
