"""Rows that were matched must agree in the columns that describe them."""

import numpy as np
import pandas as pd
import polars as pl
import pytest

from evalkit import EvalkitError
from tests.io.predictions.files import correct, judged, of, predicted, right, shuffled, write

DATA = predicted().with_columns(text="this is " + pl.col("id"), image=pl.col("id") + ".jpg")
A = right(DATA, "a")


def to_csv(path, frame, index=None):
    pd.DataFrame(frame.to_dict(as_series=False), index).to_csv(path)
    return path


@pytest.mark.parametrize("column", ["text", "image"])
def test_an_index_does_not_join_rows_that_differ(column):
    truth = to_csv("y.csv", DATA[column, "label"])
    files = [to_csv("a.csv", shuffled(of(DATA, "a", column)))]
    with pytest.raises(EvalkitError, match=f"--id {column} --ignore column_1"):
        judged(truth, files)
    assert correct(judged(truth, files, id=column, ignore=["column_1"])) == A


@pytest.mark.parametrize("column", ["text", "image"])
def test_an_id_does_not_join_rows_that_differ(column):
    truth, a = DATA["id", column, "label"], shuffled(of(DATA, "a", column)).hstack(DATA[["id"]])
    with pytest.raises(EvalkitError, match=f"same id differ.*--id {column} --ignore id"):
        judged(truth, {"a": a})
    assert correct(judged(truth, {"a": a}, id=column, ignore=["id"])) == A


def test_texts_may_be_reworded_and_lines_numbered_anew():
    a = shuffled(of(DATA, "a", "id", pl.col("text").str.to_uppercase()))
    assert correct(judged(to_csv("y.csv", DATA["id", "text", "label"]), [to_csv("a.csv", a)])) == A


@pytest.mark.parametrize("columns", [("filename", "prediction"), ("prediction", "filename")])
def test_the_same_values_under_other_names_are_not_matched_by_position(columns):
    truth, a = DATA["label", "image"], of(DATA, "a", pl.col("image").alias("filename"))[columns]
    assert correct(judged(truth, {"a": a})) == A
    with pytest.raises(EvalkitError, match="call both columns 'id'"):
        judged(truth, {"a": shuffled(a)})
    a = shuffled(a).rename({"filename": "id"})
    assert correct(judged(truth.rename({"image": "id"}), {"a": a})) == A


def test_a_fresh_index_beside_a_shuffled_one_has_two_readings():
    order = np.random.default_rng(0).permutation(len(DATA))
    truth = to_csv("y.csv", DATA[["label"]], order)
    files = [to_csv("a.csv", of(DATA, "a"))]
    for labels in (truth, write("ids.csv", DATA.select("label", id=order))):
        with pytest.raises(EvalkitError, match=r"--ignore column_1.*--id column_1"):
            judged(labels, files)
        assert correct(judged(labels, files, ignore=["column_1"])) == A
    to_csv("a.csv", of(DATA, "a")[order.argsort()])
    assert correct(judged(truth, files, id="column_1")) == A


def test_a_fresh_index_beside_that_of_a_test_set_is_matched_by_position():
    truth = to_csv("y.csv", DATA[["label"]], np.random.default_rng(0).permutation(300)[:60])
    assert correct(judged(truth, [to_csv("a.csv", of(DATA, "a"))])) == A
