import numpy as np
import polars as pl
import pytest
from sklearn.naive_bayes import MultinomialNB
from sklearn.preprocessing import KBinsDiscretizer

import evalkit
from tests.experiments import numbers, pooled, run, table, texts

USELESS = [None, "", "NA", "same", "7", "2024-01-05"]


@pytest.mark.parametrize("value", USELESS)
@pytest.mark.parametrize(
    ("columns", "pipeline"),
    [
        (["colour", "town"], "nb"),
        (["height", "weight"], "forest(trees=5)"),
        (["weight"], "columns+scale+logistic"),
    ],
)
def test_an_empty_or_constant_column_changes_nothing(value, columns, pipeline):
    frame = table().select(*columns, "label")
    wider = frame.select(pl.lit(value, pl.String).alias("unused"), pl.all())
    with_it, without = (pooled(run(each, [pipeline], folds=3))[1] for each in (wider, frame))
    np.testing.assert_array_equal(with_it, without)


@pytest.mark.parametrize("value", [None, "same", 7])
def test_nor_does_it_hide_the_label_or_the_text(value):
    x, y = texts()
    frame = pl.DataFrame({"v1": y, "v2": [" ".join(each.split()[:4]) for each in x]})
    with_it = pooled(run(frame.with_columns(unused=pl.lit(value)), "nb"))
    np.testing.assert_array_equal(with_it[1], pooled(run(frame, "nb"))[1])


@pytest.mark.parametrize(("trained", "tested"), [(None, 5.0), (1.0, 1e6), ("a", "b")])
@pytest.mark.parametrize("pipeline", ["forest(trees=5)", "knn(distance=cosine)"])
def test_a_column_that_varies_only_outside_a_training_fold_changes_nothing(
    trained, tested, pipeline
):
    frame = table().with_columns(part=pl.Series(["train"] * 60 + ["test"] * 30))
    wider = frame.with_columns(late=pl.Series([trained] * 60 + [tested] * 29 + [tested * 2]))
    with_it, without = (run(each, [pipeline], split="predefined(part)") for each in (wider, frame))
    np.testing.assert_array_equal(pooled(with_it)[1], pooled(without)[1])


def test_a_test_file_may_lack_an_empty_column():
    frame = table()
    found = evalkit.predict(frame.with_columns(unused=None), "logistic", on=frame)
    assert found.equals(evalkit.predict(frame, "logistic", on=frame))


def test_bins_are_the_training_rows_quantiles():
    x, y = numbers(130, width=3)
    frame = pl.DataFrame(x).with_columns(label=pl.Series(y))
    found = evalkit.predict(frame[:100], "binned_columns(bins=4)+nb", on=frame[:100])
    bins = KBinsDiscretizer(4, quantile_method="linear").fit_transform(x[:100])
    expected = MultinomialNB().fit(bins, y[:100]).predict_proba(bins)
    np.testing.assert_allclose(found[:, 2:].to_numpy(), expected)


def test_a_rare_value_gets_a_bin_of_its_own():
    frame = pl.DataFrame({"flag": [0] * 47 + [1] * 3, "label": ["a"] * 47 + ["b"] * 3})
    found = evalkit.predict(frame, "binned_columns+tree", on=frame)
    assert found["prediction"].to_list() == frame["label"].to_list()
