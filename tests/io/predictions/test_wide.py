"""A column becomes a system only if it can be nothing else."""

import re
import shlex

import numpy as np
import polars as pl
import pytest

from evalkit import EvalkitError
from tests.experiments import cli, cli_json
from tests.io.predictions.files import correct, findings, judged, of, predicted, right, write

WORDS, BITS = predicted(), predicted(classes=("0", "1"))
RANDOM = np.random.default_rng(1)
FLAG, AGE = RANDOM.integers(2, size=60), RANDOM.integers(20, 70, size=60)
OTHER = predicted(seed=1)["label"]


@pytest.mark.parametrize(
    ("frame", "doubt"),
    [
        (WORDS.with_columns(gold_answer=OTHER), "'gold_answer' may be true labels"),
        (WORDS.with_columns(answer=OTHER), "'answer' may be true labels"),
        (WORDS.with_columns(Annotator2=OTHER), "'Annotator2' may be true labels"),
        (WORDS.with_columns(label_2=OTHER), "'label_2' may be true labels"),
        (WORDS.with_columns(verdict="label"), "'verdict' may be true labels"),
        (WORDS.with_columns(topic=OTHER.replace({"cat": "x", "dog": "y"})), "mostly not a class"),
        (WORDS.hstack(pl.DataFrame({"doc.kind": OTHER, "doc.size": AGE})), "describe the item"),
        (BITS.with_columns(is_member=FLAG), "'is_member' may be a feature"),
        (BITS.with_columns(x1=FLAG), "'x1' may be a feature"),
        (BITS.with_columns(smoker=FLAG, age=AGE), "'smoker' may be a feature"),
    ],
)
def test_the_readings_are_listed_and_each_option_works(frame, doubt):
    refusal = cli("compare", "--predictions", path := write("wide.csv", frame))
    assert refusal.exit_code == 2
    assert doubt in refusal.stderr
    only, every, *judge = (
        cli_json("compare", "--predictions", path, *shlex.split(options))
        for options in re.findall(r", add (--.*)", refusal.stderr)
    )
    assert correct(only) == right(frame)
    assert frame.columns[4] in findings(only)["columns_left_out"]
    assert list(correct(every)) == frame.columns[2:5]
    for report in judge:
        assert correct(report) == right(frame.with_columns(label=frame[:, 4]))


@pytest.mark.parametrize(
    "names",
    [("gpt4_answer", "claude_answer"), ("alpha", "beta"), ("bert", "mine"), ("v1.2", "v1.3")],
)
@pytest.mark.parametrize("frame", [WORDS, BITS])
def test_plain_wide_files_need_no_option(frame, names):
    frame = frame.rename(dict(zip("ab", names, strict=True)))
    assert correct(judged(None, frame)) == right(frame, names)


def test_poor_and_perfect_systems_are_systems():
    frame = BITS.select("label", first=FLAG.astype(str), second=FLAG[::-1].astype(str))
    assert correct(judged(None, frame)) == right(frame, ["first", "second"])
    assert correct(judged(None, WORDS.with_columns(perfect="label")))["perfect"] == 60


def test_features_beside_a_named_prediction_are_not_systems():
    frame = BITS.select("label", smoker=FLAG, y_pred="a")
    with pytest.raises(EvalkitError, match="--systems y_pred"):
        judged(None, frame)
    assert correct(judged(None, frame, systems="y_pred")) == {"y_pred": right(BITS)["a"]}


def test_a_column_that_marks_the_right_answers_is_not_a_system():
    frame = BITS.select(y_true="label", y_pred="a", correct=pl.col("a") == pl.col("label"))
    report = judged(None, {"a": frame})
    assert correct(report) == right(BITS, "a")
    assert "'correct'" in findings(report)["columns_left_out"]


def test_the_advice_about_a_feature_names_the_probabilities():
    frame = BITS.select("label", smoker=FLAG, y_proba=np.where(BITS["a"] == "1", 0.8, 0.3))
    with pytest.raises(EvalkitError, match="only 'y_proba', add --systems y_proba"):
        judged(None, frame)


def test_named_systems_may_hold_labels_or_probabilities():
    chance = np.where(BITS["b"] == "1", 0.8, 0.3)
    assert correct(judged(None, BITS.with_columns(b=chance), systems="a,b")) == right(BITS)
    assert correct(judged(None, BITS.with_columns(b=chance))) == right(BITS)
    frame = BITS.select("label", prob_rf=chance, prob_nb=1 - chance)
    with pytest.raises(EvalkitError, match="name them with --systems"):
        judged(None, frame)
    assert correct(judged(None, frame, systems="prob_rf,prob_nb"))["prob_rf"] == right(BITS)["b"]


@pytest.mark.parametrize(
    ("record", "harness"),
    [
        ({"doc_id": 0, "doc": {"gold": "a"}, "target": "a", "filtered_resps": ["b"]}, "lm-eval"),
        ({"instance_id": "id1", "stats": [{"mean": 1}]}, "HELM"),
        ({"epoch": 1, "target": "a", "messages": ["?"], "scores": {"match": "C"}}, "Inspect"),
    ],
)
def test_a_harnesss_log_is_refused(record, harness):
    with pytest.raises(EvalkitError, match=f"is a log of {harness}.*id, label and prediction"):
        judged(None, write("log.jsonl", pl.DataFrame([record] * 5)))


def test_no_real_log_is_misread(data):
    logs = [path for path in (data / "logs").rglob("*.*") if path.suffix != ".md"]
    assert logs
    for path in logs:
        with pytest.raises(EvalkitError):
            judged(None, [path])


REMARK = "this row was checked twice before it was sent out"
ROW = pl.int_range(60)


@pytest.mark.parametrize(
    "column",
    [
        pl.when(ROW < 2).then(pl.lit(REMARK)).otherwise(pl.lit("NA")).alias("notes"),
        pl.when(ROW < 2).then(pl.lit(REMARK)).otherwise(pl.lit("N/A")).alias("text"),
        pl.when(ROW < 35)
        .then(pl.format(REMARK + " {}", ROW))
        .otherwise(pl.lit("looks fine"))
        .alias("comment"),
        pl.format(REMARK + " by {}", ROW // 3).alias("remarks"),
        pl.lit("answer with one of the classes").alias("prompt"),
    ],
)
def test_only_the_models_input_makes_rows_duplicates(column):
    truth = WORDS.select("id", "label", column)
    truth = truth.with_columns(truth[:, 2].scatter(0, "another " + REMARK))
    files = {name: of(WORDS, name, "id") for name in "ab"}
    report = judged(write("truth.csv", truth), files)
    assert report["comparisons"] == judged(None, WORDS)["comparisons"]
    assert truth.columns[2] in str(report["source"]["columns"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"systems": "c"}, "no column 'c'"),
        ({"columns": "x,y"}, "no column 'x'"),
        ({"encoding": "cp1252"}, "--encoding applies to files"),
    ],
)
def test_no_option_is_ignored(options, message):
    with pytest.raises(EvalkitError, match=message):
        judged(None, WORDS, **options)


def test_missing_marks_rows_without_a_label():
    frame = WORDS.with_columns(WORDS["label"].clone().scatter([4, 9], "unsure"))
    report = judged(None, frame, missing="unsure")
    assert correct(report) == right(frame)
    assert (report["data"]["rows"], len(report["data"]["classes"])) == (58, 3)


@pytest.mark.parametrize(
    ("truth", "label", "score"), [("sentiment", "label", "score"), ("Purchase", "Label", "Score")]
)
def test_a_label_and_score_joined_to_the_data_are_asked_about(truth, label, score):
    frame = pl.DataFrame({truth: WORDS["label"], label: WORDS["a"], score: AGE / 200 + 0.5})
    with pytest.raises(EvalkitError, match=f"(?s)--systems {truth}.*--label {truth} --systems"):
        judged(None, frame)
    assert correct(judged(None, frame, label=truth, systems=label)) == {label: right(WORDS)["a"]}


@pytest.mark.parametrize("names", [("ANN", "SVM", "KNN"), ("lr", "rf", "ridge", "stacking")])
def test_common_models_are_systems(names):
    frame = BITS.select("id", "label", age=AGE, **dict.fromkeys(names, "a"))
    assert correct(judged(None, frame)) == right(frame, names)
