import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import evalkit
from evalkit import EvalkitError
from evalkit.io.predictions import row_keys
from tests.io.predictions.files import (
    CLASSES,
    chances,
    correct,
    findings,
    judged,
    of,
    predicted,
    right,
    shuffled,
    write,
)

DATA = predicted()
A, B = (of(DATA, name, "id", "label") for name in "ab")
BIRDS = (DATA["label"] == "bird").sum()


@pytest.mark.slow
@settings(max_examples=12)
@given(st.tuples(*[st.integers(0, 999)] * 3), st.booleans(), st.sampled_from([None, "bootstrap"]))
def test_shuffling_a_file_changes_nothing(seeds, apart, test):
    def report(order):
        shares = pl.DataFrame(chances(), [f"p_{name}" for name in CLASSES])
        frames = [DATA["id", "label"], A.hstack(shares), B.with_columns(team=pl.int_range(60) // 3)]
        names = ["y.csv", "a.csv", "b.csv"]
        truth, *files = map(write, names, map(order, frames, seeds))
        options = {"metric": "macro_f1", "significance": test, "group": "team"}
        return judged(truth if apart else None, files, **options)

    assert report(shuffled) == report(lambda frame, _: frame)


@pytest.mark.parametrize(
    ("b", "message"),
    [
        (B[5:], r"b.csv lacks 5 ids of a.csv \('r0', 'r1', 'r2' and 2 more\)"),
        (B.vstack(B[:1].with_columns(id=pl.lit("x"))), r"b.csv has 1 id that a.csv lacks \('x'\)"),
        (B.vstack(B[3:5]), r"b.csv has 2 ids more than once \('r3', 'r4'\)"),
        (B.with_columns(pl.col("id").replace("r7", "")), "b.csv, line 9: the row has no id"),
        (
            B.with_columns(pl.col("label").replace("bird", "cat")),
            rf"(?s)on {BIRDS} of 60 rows.*line 2, id 'r0': 'cat', not 'bird'",
        ),
        (B.drop("id")[1:], "a.csv has 60 rows, but b.csv has 59"),
        (shuffled(B.drop("id")), "disagree.*matched by position"),
    ],
)
@pytest.mark.parametrize("held", [0, 2**20], ids=["ids on disk", "ids in memory"])
def test_rows_that_do_not_match_are_refused_with_counts_and_examples(b, message, held, monkeypatch):
    monkeypatch.setattr(row_keys, "_HELD_BYTES", held)
    with pytest.raises(EvalkitError, match=message):
        judged(None, [write("a.csv", A), write("b.csv", b)])


def test_ids_that_waited_on_disk_come_back_with_their_rows(monkeypatch):
    monkeypatch.setattr(row_keys, "_HELD_BYTES", 0)
    evalkit.compare_predictions(None, {"a": A, "b": shuffled(B)}, save_predictions="all.csv")
    assert pl.read_csv("all.csv")[DATA.columns].equals(DATA)


def test_a_system_cannot_skip_rows_of_the_truth():
    with pytest.raises(EvalkitError, match="lacks 1 id of the truth"):
        judged(DATA["id", "label"], {"a": A[1:], "b": B[1:]})


def test_a_lone_file_that_repeats_an_id_does_not_gain_an_item():
    report = judged(None, A.vstack(A[:1]))
    assert "over 60 groups" in report["design"]["method"]
    assert "61 lines are 60 items" in findings(report)["repeated_samples"]


def test_the_truth_may_repeat_ids_that_are_not_joined_on():
    truth = DATA.select("label", id=pl.int_range(60) // 2)
    assert correct(judged(truth, DATA["a", "b"])) == right(DATA)
    files = {name: of(DATA, name).hstack(truth[["id"]]) for name in "ab"}
    assert correct(judged(truth, files, ignore=["id"])) == right(DATA)


def test_whole_number_ids_match_however_they_were_stored():
    numbered = DATA.with_columns(id=pl.int_range(60))
    floats = shuffled(numbered).with_columns(pl.col("id").cast(pl.Float64))
    files = {"a": of(floats, "a", "id"), "b": write("b.csv", of(floats, "b", "id"))}
    assert correct(judged(numbered["id", "label"], files)) == right(DATA)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a": A.drop("label"), "b": shuffled(B.drop("label"))}, "same ids in the same order"),
        ({"a": shuffled(of(DATA, "a").with_row_index("id"))}, "look like row numbers"),
    ],
)
def test_labels_without_ids_are_not_paired_with_files_in_a_doubtful_order(files, message):
    with pytest.raises(EvalkitError, match=message):
        judged(DATA["label"], files)


def test_another_column_shows_that_files_without_ids_are_in_different_orders():
    data = DATA.with_columns(text="this is " + pl.col("id"))
    truth, a = data["text", "label"], shuffled(of(data, "a", "text"))
    with pytest.raises(EvalkitError, match=r"different orders.*--id text"):
        judged(truth, {"a": a})
    assert correct(judged(truth, {"a": a}, id="text")) == right(DATA, "a")


def test_rows_without_a_label_are_left_out_and_need_no_prediction():
    truth = DATA.select("id", label=pl.when(~pl.col("id").is_in(["r4", "r9"])).then("label"))
    a = of(DATA, "a", "id").filter(pl.col("id") != "r9")
    report = judged(write("y.csv", truth), {"a": a, "b": of(DATA, "b", "id")})
    assert correct(report) == right(DATA.filter(truth["label"].is_not_null()))
    assert "2 rows" in findings(report)["rows_without_label"]
    assert "y.csv, line 6" in findings(report)["rows_without_label"]


def test_a_blank_line_among_bare_labels_shifts_nothing():
    labels = DATA["label"].to_list()
    truth = write("y.txt", [*labels[:5], "", *labels[6:]])
    report = judged(truth, [write("a.txt", [*labels[:20], "", *labels[21:]])])
    assert (report["systems"][0]["correct"], report["systems"][0]["tested"]) == (58, 59)
    stray = write("a.txt", [*labels[:20], "", *labels[20:]])
    assert correct(judged(labels, [stray])) == {"a": 60}


def test_a_system_called_pred_does_not_hide_the_others():
    report = judged(None, [write("wide.csv", DATA.select("id", "label", "a", pred="b"))])
    assert [each["name"] for each in report["systems"]] == ["a", "pred"]


def test_true_labels_may_all_differ():
    assert judged(list("abcde"), {"x": list("abcee")})["systems"][0]["correct"] == 4
