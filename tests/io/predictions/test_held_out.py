"""Training rows are not scored."""

import pandas as pd
import polars as pl
import pytest

from evalkit import EvalkitError
from tests.io.predictions.files import correct, findings, judged, predicted, right, shuffled

DATA = predicted().with_columns(split=pl.Series(["train", "test", "val"] * 20))
TEST = DATA.filter(split="test")
TRUTH = DATA["id", "label", "split"]
FRAME = pd.DataFrame(DATA.drop("id").to_dict(as_series=False))
FORMS = {
    "one file": (None, DATA),
    "in the truth": (TRUTH, shuffled(DATA["id", "a", "b"])),
    "only test rows predicted": (TRUTH, shuffled(TEST["id", "a", "b"])),
    "in the predictions": (shuffled(DATA["id", "label"]), DATA.drop("label")),
    "by position": (TRUTH.drop("id"), DATA["a", "b"]),
    "test rows by position": (TRUTH.drop("id"), TEST["a", "b"]),
    "pandas": (FRAME[["label", "split"]], FRAME[["a", "b"]]),
    "another name": (None, DATA.rename({"split": "subset"})),
    "source": (None, DATA.rename({"split": "source"})),
    "in_train": (None, DATA.with_columns(in_train=pl.col("split") != "test").drop("split")),
    "a flag": (None, DATA.with_columns(is_train=pl.col("split") != "test").drop("split")),
    "only validation": (None, DATA.with_columns(split=pl.Series(["Train", "dev", "Train"] * 20))),
}


@pytest.mark.parametrize("form", FORMS)
def test_only_the_test_rows_are_scored(form):
    report = judged(*FORMS[form])
    assert correct(report) == right(TEST)
    assert "Only the 20 test rows" in findings(report)["test_rows_only"]


@pytest.mark.parametrize(
    "parts", [["train", "test_a", "test_b"], ["train", "test", "ood"], [0, 1, 2]]
)
def test_an_unclear_test_set_is_asked_about(parts):
    given = DATA.with_columns(split=pl.Series(parts * 20))
    with pytest.raises(EvalkitError, match=r"which rows are the test set.*--ignore split"):
        judged(None, given)
    assert correct(judged(None, given, ignore=["split"])) == right(DATA)


def test_a_system_may_be_called_test():
    given = predicted(classes=("0", "1")).rename({"b": "test"})
    assert correct(judged(None, given, systems=["a", "test"])) == right(given, ["a", "test"])
    assert correct(judged(None, given.rename({"a": "prediction"}))) == {
        "system 1": right(given, "a")["a"]
    }


def test_is_valid_is_asked_about():
    given = DATA.with_columns(is_valid=pl.col("split") == "test").drop("split")
    with pytest.raises(EvalkitError, match=r"which rows are the test set.*--ignore is_valid"):
        judged(None, given)
    assert correct(judged(None, given, ignore=["is_valid"])) == right(DATA)
