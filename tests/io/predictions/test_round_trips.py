"""What evalkit writes, it reads back."""

import json

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from sklearn.metrics import log_loss
from sklearn.model_selection import ShuffleSplit, TimeSeriesSplit

import evalkit
from evalkit import EvalkitError
from tests.experiments import texts
from tests.io.predictions.files import (
    correct,
    findings,
    judged,
    predicted,
    rounded,
    shuffled,
    value,
    write,
)

X, Y = texts()
NAMES = {"c000": "=sum", "c001": "'@x", "c002": "-1"}
DATA = pl.DataFrame({"id": [f"-r{row // 2}" for row in range(90)], "text": X, "label": Y})
DATA = DATA.with_columns(pl.col("label").replace(NAMES), author=pl.int_range(90) // 3)
PIPELINES = {"@nb": "nb", "text": "nb(alpha=30)"}


def live(file, pipelines=PIPELINES, data=DATA, **options):
    return evalkit.compare(data, pipelines, save_predictions=file, **options).to_dict()


def assert_same_verdict(report, original):
    keys = ("name", "correct", "tested", "fold_correct", "confusion")
    for ours, theirs in zip(
        report["systems"] + report["baselines"][:1],
        original["systems"] + original["baselines"][:1],
        strict=True,
    ):
        assert [ours[key] for key in keys] == [theirs[key] for key in keys]
    [ours], [theirs] = report["comparisons"], original["comparisons"]
    assert ours["test"] == theirs["test"]
    assert ours["p"] == pytest.approx(theirs["p"])
    assert ours["difference"] == pytest.approx(theirs["difference"])


@pytest.mark.parametrize("file", ["all.csv", "all.tsv", "all.parquet"])
@pytest.mark.parametrize("options", [{"repeats": 2}, {"group": "author"}])
def test_saved_folds_count_as_folds(file, options):
    original = live(file, folds=5, **options)
    report = judged(None, [file])
    assert_same_verdict(report, original)
    assert report["baselines"][1]["correct"] == original["baselines"][1]["correct"]


def test_shuffling_saved_predictions_changes_nothing():
    live("all.parquet", folds=3, repeats=2)
    before = judged(None, "all.parquet")
    assert judged(None, write("all.parquet", shuffled(pl.read_parquet("all.parquet")))) == before


def test_runs_on_the_same_splits_are_paired_and_others_refused():
    original = live("all.csv", folds=3, repeats=2)
    for name, file in zip(PIPELINES, ("a.csv", "b.parquet"), strict=True):
        live(file, {name: PIPELINES[name]}, folds=3, repeats=2)
    assert_same_verdict(judged(None, ["a.csv", "b.parquet"]), original)
    for options in ({"repeats": 2, "seed": 1}, {}):
        live("c.csv", ["nb"], folds=3, **options)
        with pytest.raises(EvalkitError, match="different repeats or folds"):
            judged(None, ["a.csv", "c.csv"])


@pytest.mark.parametrize("data", [DATA, DATA.drop("id"), DATA.with_columns(id=pl.int_range(90))])
def test_the_data_is_the_truth_of_a_saved_holdout(data):
    original = live("all.csv", data=data, split="holdout", test_size=0.4)
    report = evalkit.compare_predictions(write("data.csv", data), "all.csv")
    assert correct(report.to_dict()) == correct(original)
    rows = report.result.run.rows
    assert rows.text.to_list() == data["text"].gather(rows.positions).to_list()


def test_repeated_holdouts_without_their_training_sizes_are_never_surer_than_they_were():
    original = live("all.csv", split="holdout", repeats=4)
    report = judged(None, write("old.csv", pl.read_csv("all.csv").drop("train_size")))
    ours, theirs = (each["comparisons"][0] for each in (report, original))
    assert ours["test"] == theirs["test"]
    assert ours["difference"]["value"] == pytest.approx(theirs["difference"]["value"])
    assert ours["p"] >= theirs["p"]
    assert "training_rows_unknown" in findings(report)
    assert "training_rows_unknown" not in findings(judged(None, "all.csv"))


def noisy(seed, copies):
    """Texts that say little about their labels, of which the first 20 occur `copies` times."""
    random = np.random.default_rng(seed)
    labels = np.arange(80) % 2
    words = random.integers(12, size=(80, 6)) + 3 * labels[:, None]
    texts = [" ".join(f"w{word}" for word in row) for row in words]
    frame = pl.DataFrame({"text": texts, "label": labels, "author": np.arange(80) // 4})
    frame = shuffled(pl.concat([frame, *[frame[:20]] * (copies - 1)]), seed)
    row = pl.int_range(len(frame))
    part = (row % 4).cast(pl.String).replace("0", "train")
    return frame.with_columns(id=pl.format("r{}", row), part=part)


SPLITS = {
    "stratified": {"folds": 4},
    "repeated": {"folds": 3, "repeats": 2},
    "holdout": {"split": "holdout", "test_size": 0.5},
    "repeated holdouts": {"split": "holdout", "repeats": 3},
    "progressive": {"split": "progressive", "folds": 4},
    "shuffled progressive": {"split": "progressive(shuffle=true)", "folds": 3},
    "contiguous": {"split": "contiguous", "folds": 4},
    "round-robin": {"split": "round-robin", "folds": 4},
    "predefined": {"split": "predefined(part)"},
    "test": {"test": noisy(99, 3)},
    "groups": {"folds": 4, "group": "author"},
    "a group out": {"split": "leave-one-out", "group": "author"},
    "holdouts of groups": {"split": "holdout", "repeats": 3, "group": "author"},
    "sliding window": {"split": TimeSeriesSplit(4, max_train_size=20, gap=3)},
    "small shuffles": {"split": ShuffleSplit(5, test_size=0.15, train_size=0.3)},
}


def figures(report):
    """The verdict, and every estimate and test about the systems."""
    data = report.to_dict()
    systems = [(each["name"], each["metrics"][data["metric"]]) for each in data["systems"]]
    design = [data["design"][key] for key in ("folds", "repeats", "method")]
    text = json.dumps([data["verdict"], systems, data["comparisons"], design])
    # Advice on how to train again does not apply to a file.
    return rounded(json.loads(text.replace("; --repeats 3 regains much of the power", "")))


@pytest.mark.parametrize("split", SPLITS)
@settings(max_examples=3)
@given(
    seed=st.integers(0, 999),
    copies=st.sampled_from([4, 1]),
    suffix=st.sampled_from([".csv", ".parquet"]),
    metric=st.sampled_from(["accuracy", "macro_f1"]),
)
def test_saved_predictions_give_the_verdict_of_their_run(split, seed, copies, suffix, metric):
    data, file, systems = noisy(seed, copies), "all" + suffix, {"a": "nb", "b": "nb(alpha=90)"}
    options = {"metric": metric, "text": "text", "jobs": 1, **SPLITS[split]}
    original = evalkit.compare(data, systems, save_predictions=file, **options)
    assert figures(evalkit.compare_predictions(None, file, metric=metric)) == figures(original)


@pytest.mark.parametrize("split", ["progressive", "repeated holdouts", "predefined"])
def test_the_splits_survive_the_data_as_truth_and_being_saved_again(split):
    data = write("data.csv", noisy(0, 3))
    options = {"text": "text", "save_predictions": "all.csv", **SPLITS[split]}
    original = evalkit.compare(data, ["nb", "nb(alpha=90)"], **options)
    read = evalkit.compare_predictions(data, "all.csv", out="run", save_predictions="again.csv")
    assert figures(read) == figures(evalkit.load_report("run")) == figures(original)
    assert figures(evalkit.compare_predictions(None, "again.csv")) == figures(original)


@pytest.mark.parametrize(
    ("split", "copies", "added"),
    [
        ("stratified", 1, []),
        ("holdout", 1, []),
        ("groups", 1, ["group"]),
        ("stratified", 3, ["cluster"]),
        ("repeated holdouts", 1, ["train_size"]),
        ("progressive", 1, ["train_size", "train_folds"]),
    ],
)
def test_columns_are_added_only_where_they_say_something(split, copies, added):
    report = evalkit.compare(noisy(0, copies), ["nb"], text="text", **SPLITS[split])
    assert report.predictions.columns[:-2] == ["row", "repeat", "fold", "id", *added, "label", "nb"]


def test_progressive_folds_list_the_earlier_ones():
    table = evalkit.compare(noisy(0, 1), ["nb"], text="text", **SPLITS["progressive"]).predictions
    folds = table.select("train_size", "train_folds").unique(maintain_order=True)
    assert folds.rows() == [(16, None), (32, "0"), (48, "0..1"), (64, "0..2")]
    with pytest.raises(EvalkitError, match="train_folds is 'all'"):
        judged(None, table.with_columns(train_folds=pl.lit("all")))


def test_a_system_may_be_called_cluster():
    original = live("all.csv", {"cluster": "nb", "train_size": "nb(alpha=30)"}, folds=3)
    assert_same_verdict(judged(None, "all.csv"), original)


def test_a_reports_predictions_keep_their_probabilities():
    original = evalkit.compare(DATA, PIPELINES, folds=3, metric="log_loss")
    read = evalkit.compare_predictions(None, original.predictions, metric="log_loss")
    assert figures(read) == figures(original)


def test_anyones_out_of_fold_predictions_count_as_folds():
    frame = predicted().with_columns(fold="Fold" + (pl.int_range(60) % 4).cast(pl.String))
    report = judged(None, frame)
    hits = frame.group_by("fold").agg((pl.col("a") == pl.col("label")).sum()).sort("fold")
    assert report["systems"][0]["fold_correct"] == hits["a"].to_list()
    assert report["comparisons"][0]["test"] == "corrected fold jackknife"


@pytest.mark.parametrize("ids", [True, False])
def test_the_output_of_predict(ids):
    data = DATA.with_columns(id="=" + pl.int_range(90).cast(pl.String)) if ids else DATA.drop("id")
    train, test = write("train.csv", data[:60]), write("test.csv", data[60:])
    table = evalkit.predict(train, "nb", on=test, save_predictions="nb.csv")
    report = judged(test, ["nb.csv"])
    assert correct(report) == {"nb": (table["prediction"] == data["label"][60:]).sum()}
    assert value(report, "log_loss") == pytest.approx(log_loss(data["label"][60:], table[:, 2:]))
