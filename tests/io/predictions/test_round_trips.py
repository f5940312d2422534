"""What evalkit writes, it reads back."""

import polars as pl
import pytest
from sklearn.metrics import log_loss

import evalkit
from evalkit import EvalkitError
from tests.experiments import texts
from tests.io.predictions.files import correct, findings, judged, predicted, shuffled, value, write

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


def test_repeated_holdouts_are_never_surer_than_they_were():
    original = live("all.csv", split="holdout", repeats=4)
    report = judged(None, "all.csv")
    ours, theirs = (each["comparisons"][0] for each in (report, original))
    assert ours["test"] == theirs["test"]
    assert ours["difference"]["value"] == pytest.approx(theirs["difference"]["value"])
    assert ours["p"] >= theirs["p"]
    assert "training_rows_unknown" in findings(report)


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
