"""Every form that predictions come in gives the same answer."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy.stats import binom
from sklearn.metrics import f1_score

import evalkit
from evalkit import EvalkitError
from tests.experiments import cli, cli_json
from tests.io.predictions.files import (
    correct,
    findings,
    judged,
    of,
    predicted,
    right,
    shuffled,
    value,
    write,
)

DATA = predicted()


def pair(*columns, suffix=".csv"):
    return [write(name + suffix, of(DATA, name, *columns)) for name in "ab"]


def test_two_files_get_the_textbook_verdict():
    report = cli_json("compare", "--predictions", *pair("id", "label"))
    a, b = (DATA[name] == DATA["label"] for name in "ab")
    only_a, only_b = (a & ~b).sum(), (b & ~a).sum()
    few, both = min(only_a, only_b), only_a + only_b
    assert correct(report) == right(DATA)
    assert report["design"] == {**report["design"], "split": "predictions", "folds": 1}
    assert report["comparisons"][0]["mcnemar"]["only_a"] == only_a
    mid_p = 2 * binom.cdf(few, both, 0.5) - binom.pmf(few, both, 0.5)
    assert report["comparisons"][0]["p"] == pytest.approx(mid_p)
    expected = f1_score(DATA["label"], DATA["a"], average="macro")
    assert value(report, "macro_f1") == pytest.approx(expected)


@pytest.mark.parametrize("suffix", [".csv", ".parquet", ".jsonl", ".xlsx"])
def test_any_format(suffix):
    truth = write("truth" + suffix, shuffled(DATA["id", "label"]))
    assert correct(judged(truth, pair("id", suffix=suffix))) == right(DATA)


FORMS = {
    "wide": lambda: (None, [write("all.csv", DATA)]),
    "wide, no ids": lambda: (None, write("all.csv", DATA.drop("id"))),
    "wide, truth apart": lambda: (DATA["id", "label"], shuffled(DATA.drop("label"))),
    "bare": lambda: (write("y.txt", DATA["label"]), [write(f"{n}.txt", DATA[n]) for n in "ab"]),
    "bare with a header": lambda: (write("y.csv", DATA["id", "label"]), pair()),
    "fastText": lambda: (
        write("y.txt", "__label__" + DATA["label"] + " some words " + DATA["id"]),
        [write(f"{n}.txt", "__label__" + DATA[n]) for n in "ab"],
    ),
    "no headers": lambda: (
        write("y.csv", DATA["id"] + "," + DATA["label"]),
        [
            write(f"{n}.csv", shuffled(DATA).select(pl.col("id") + "," + pl.col(n))["id"])
            for n in "ab"
        ],
    ),
    "labels and text with no header": lambda: (
        write("y.tsv", DATA["label"] + "\tthis is the text of " + DATA["id"]),
        pair(),
    ),
    "submissions": lambda: (
        write("y.csv", DATA.select(PassengerId="id", target="label")),
        [write(f"{n}.csv", shuffled(DATA).select(PassengerId="id", target=n)) for n in "ab"],
    ),
    "files as ids": lambda: (
        DATA.select(file="id", label="label"),
        {n: shuffled(DATA).select(file="id", y_pred=n) for n in "ab"},
    ),
    "lists": lambda: (DATA["label"].to_list(), {n: DATA[n].to_list() for n in "ab"}),
    "arrays": lambda: (DATA["label"].to_numpy(), {n: DATA[n].to_numpy()[:, None] for n in "ab"}),
    "pandas": lambda: (
        pd.Series(DATA["label"].to_list(), dtype="category"),
        pd.DataFrame(DATA["a", "b"].to_dict(as_series=False)),
    ),
    "pandas with an index": lambda: (
        pd.DataFrame(DATA["id", "label"].to_dict(as_series=False)).set_index("id"),
        pd.DataFrame(shuffled(DATA.drop("label")).to_dict(as_series=False)).set_index("id"),
    ),
    "mixed": lambda: (DATA["label"], {"a": pair("id")[0], "b": of(DATA, "b")}),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    assert correct(judged(*FORMS[form]())) == right(DATA)


def test_bare_labels_may_hold_spaces():
    stars = predicted(classes=("1 star", "2 stars", "5 stars"))
    report = judged(write("y.txt", stars["label"]), [write(f"{n}.txt", stars[n]) for n in "ab"])
    assert correct(report) == right(stars)
    assert list(report["data"]["classes"]) == ["1 star", "2 stars", "5 stars"]


def test_a_wide_file_may_have_columns_that_are_not_systems():
    digits = predicted(classes=("0", "1", "2"))
    wide = digits.with_columns(source=pl.lit("web"), length=pl.int_range(60), confidence=0.5)
    report = judged(None, write("all.csv", wide))
    assert correct(report) == right(digits)
    assert "'source', 'length', 'confidence'" in findings(report)["columns_left_out"]
    assert correct(judged(None, "all.csv", ignore=["b"])) == {"all": right(digits)["a"]}


@pytest.mark.parametrize(
    ("files", "names"),
    [
        (["x/pred.csv", "y/pred.csv"], ["x/pred", "y/pred"]),
        (["v1.2.csv", "v1.2.parquet"], ["v1.2.csv", "v1.2.parquet"]),
        (["a.csv", "a.csv"], ["a", "a (2)"]),
        (["old=a.csv", "lr=0.1.csv"], ["old", "lr=0.1"]),
    ],
)
def test_systems_are_named_after_their_files(files, names):
    for file in files:
        write(file.removeprefix("old="), of(DATA, "a", "id", "label"))
    assert list(correct(judged(None, files))) == names


def test_wide_files_with_the_same_columns_are_told_apart():
    report = judged(None, [write("x.csv", DATA), write("y.csv", DATA.rename({"b": "c"}))])
    assert list(correct(report)) == ["x/a", "b", "y/a", "c"]


def test_baselines_are_the_commonest_class_and_a_seeded_draw():
    many = predicted(3000)
    first, again, other = (judged(None, many, seed=seed)["baselines"] for seed in (0, 0, 1))
    assert [each["name"] for each in first] == ["majority", "random"]
    assert first[0]["correct"] == many["label"].value_counts()["count"].max()
    assert np.sum(first[1]["confusion"]["counts"], axis=0) == pytest.approx([1000] * 3, rel=0.1)
    assert first == again
    assert first[1] != other[1]


def test_duplicates_and_groups_are_not_independent_rows():
    texts = [f"the text of review number {row // 2}" for row in range(60)]
    truth = DATA.select("id", "label", text=pl.Series(texts), author=pl.int_range(60) // 6)
    files = pair("id")
    duplicated = evalkit.compare_predictions(write("y.csv", truth), files)
    grouped = evalkit.compare_predictions("y.csv", files, group="author")
    given = evalkit.compare_predictions(DATA["label"], DATA["a", "b"], group=truth["author"])
    assert "over 30 groups" in duplicated.to_dict()["design"]["method"]
    assert "over 10 groups" in grouped.to_dict()["design"]["method"]
    assert given.result.comparisons[0].p == pytest.approx(grouped.result.comparisons[0].p)


def test_slice_columns_follow_their_rows():
    truth = DATA.select("id", "label", Topic=pl.col("id").str.len_chars())
    rows = evalkit.compare_predictions(shuffled(truth), pair("id"), slice=["topic"]).result.run.rows
    assert rows.columns["topic"].to_list() == [str(len(name)) for name in rows.ids]


def test_the_run_is_saved_and_gated_like_any_other():
    files = pair("id", "label")
    saving = ["--out", "run", "--save-predictions", "all.csv"]
    first = cli_json("compare", "--predictions", *files, *saving)
    assert cli_json("report", "run")["comparisons"] == first["comparisons"]
    assert pl.read_csv("all.csv")[DATA.columns].equals(DATA)
    assert "evalkit compare --predictions a.csv b.csv" in Path("run/run.json").read_text()
    assert cli("compare", "--predictions", *files, "--require", "b>a").exit_code == 3


def test_an_input_is_never_overwritten():
    files = pair("id", "label")
    before = Path("a.csv").read_bytes()
    with pytest.raises(EvalkitError, match="is an input"):
        judged(None, ["old=a.csv", files[1]], save_predictions="a.csv")
    assert Path("a.csv").read_bytes() == before


@pytest.mark.parametrize(
    ("truth", "predictions", "options", "message"),
    [
        (None, None, {}, "Give the predictions"),
        (DATA["label"], {}, {}, "Give the predictions"),
        (None, {"a": DATA["a"]}, {}, "no true labels.*--truth"),
        (None, [DATA["id", "label"]], {}, "has no predictions.*--truth"),
        (None, ["nowhere.csv"], {}, "no file 'nowhere.csv'"),
        (DATA["label"], {"a": []}, {}, "no rows"),
        (DATA["label"], {"a": 3}, {}, "a value per row"),
        (np.eye(3), {"a": [0, 1, 2]}, {}, "one-hot"),
        (None, DATA, {"group": "auther"}, "The input has no column 'auther'"),
        (None, DATA, {"folds": 5}, "no option 'folds'"),
        (["cat"] * 60, DATA["a", "b"], {}, "only one class"),
    ],
)
def test_refusals(truth, predictions, options, message):
    with pytest.raises(EvalkitError, match=message):
        judged(truth, predictions, **options)
