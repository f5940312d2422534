"""The rows of pandas objects are matched by index, by position, or not at all."""

import numpy as np
import pandas as pd
import pytest

import evalkit
from evalkit import EvalkitError
from tests.io.predictions.files import correct, judged, predicted, right, write

DATA = predicted()
FRAME = pd.DataFrame(DATA.drop("id").to_dict(as_series=False))
TEST = FRAME.set_axis(np.random.default_rng(0).permutation(300)[:60])
"""As `train_test_split` leaves a test set."""
NAMED = FRAME.set_axis(DATA["id"].to_list())


def mixed(values, seed=1):
    return values.sample(frac=1, random_state=seed)


def each(frame, change):
    return {name: change(frame[name]) for name in "ab"}


FORMS = {
    "shuffled": (FRAME["label"], {"a": mixed(FRAME["a"]), "b": mixed(FRAME["b"], 2)}),
    "both shuffled": (mixed(FRAME["label"], 2), each(FRAME, mixed)),
    "a fresh index": (TEST["label"], each(TEST, lambda y: pd.Series(y.to_numpy()))),
    "a fresh index for the truth": (TEST["label"].reset_index(drop=True), TEST[["a", "b"]]),
    "sorted, and an array": (TEST["label"], {"a": TEST["a"].sort_index(), "b": TEST["b"].values}),
    "frames": (TEST[["label"]], mixed(TEST[["a", "b"]])),
    "frames with labels": (None, {n: mixed(TEST[["label", n]], ord(n)) for n in "ab"}),
    "words": (NAMED["label"], each(NAMED, mixed)),
    "two levels": (
        TEST.set_index(np.arange(60) % 2, append=True)["label"],
        mixed(TEST.set_index(np.arange(60) % 2, append=True)[["a", "b"]]),
    ),
    "repeated alike": (
        FRAME["label"].set_axis([0, 1] * 30),
        FRAME[["a", "b"]].set_axis([0, 1] * 30),
    ),
    "the truth's ids": (DATA["id", "label"], each(NAMED, mixed)),
    "the predictions' ids": (mixed(NAMED["label"]), DATA["id", "a", "b"]),
}


@pytest.mark.parametrize("form", FORMS)
def test_rows_follow_their_index(form):
    assert correct(judged(*FORMS[form])) == right(DATA)


@pytest.mark.parametrize(
    ("truth", "predictions"),
    [
        (mixed(FRAME["label"]), {"a": FRAME["a"]}),
        (TEST["label"], {"a": TEST["a"].set_axis(TEST.index + 1)}),
        (FRAME["label"].set_axis([0, 1] * 30), {"a": FRAME["a"].set_axis([1, 0] * 30)}),
        (DATA["label"].to_list(), {"a": TEST["a"], "b": mixed(TEST["b"])}),
        (mixed(FRAME["label"]), DATA["a", "b"].with_row_index("id")),
    ],
)
def test_indexes_that_leave_the_order_in_doubt_are_refused(truth, predictions):
    with pytest.raises(EvalkitError, match=r"The index of .* differs.*to_numpy.*\.loc"):
        judged(truth, predictions)


def test_both_ways_out_of_the_doubt_work():
    truth = mixed(FRAME["label"])
    in_its_order = pd.Series(FRAME["a"][truth.index].to_numpy())
    given = {"a": in_its_order.to_numpy(), "b": FRAME["b"].loc[truth.index]}
    assert correct(judged(truth, given)) == right(DATA)


def test_ids_and_groups_follow_their_index():
    ids = pd.Series(DATA["id"].to_list(), TEST.index)
    files = [write("all.csv", DATA["id", "a", "b"].reverse())]
    report = evalkit.compare_predictions(
        TEST["label"], files, id=mixed(ids), group=mixed(ids.str[:2], 2)
    )
    assert correct(report.to_dict()) == right(DATA)
    rows = report.result.run.rows
    assert rows.groups.to_list() == rows.ids.str.head(2).to_list()
