import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse
from sklearn import metrics

import evalkit
from tests.experiments import cli, cli_json, numbers, table, texts, timeless


def test_every_form_of_the_same_data_gives_the_same_systems(tmp_path):
    x, y = texts()
    columns = {"text": x, "label": y}
    pl.DataFrame(columns).write_csv(path := tmp_path / "data.csv")
    forms = [
        path,
        pl.DataFrame(columns),
        pd.DataFrame(columns),
        (x, y),
        (pd.Series(x), np.array(y)),
    ]
    first, *others = (timeless(evalkit.compare(each, "nb").to_dict()["systems"]) for each in forms)
    assert all(other == first for other in others)
    assert timeless(cli_json("compare", path, "nb")["systems"]) == first


def test_saved_predictions_give_the_reports_metrics_in_scikit_learn(tmp_path):
    x, y = texts(classes=2)
    frame = pl.DataFrame(
        {"id": [f"r{i}" for i in range(90)], "text": x, "label": y, "by": np.arange(90) // 2}
    )
    options = {"group": "by", "folds": 3, "repeats": 2, "positive": "c000"}
    report = evalkit.compare(
        frame, {"a": "nb"}, save_predictions=tmp_path / "p.csv", **options
    ).to_dict()
    saved = pl.read_csv(tmp_path / "p.csv")
    assert saved.columns == ["row", "repeat", "fold", "id", "group", "label", "a"]
    assert saved["row"].to_list() == [*range(90)] * 2
    assert saved["label"].to_list() == y * 2
    repeats = saved.partition_by("repeat")
    [system] = report["systems"]
    assert system["confusion"]["counts"] == metrics.confusion_matrix(y, repeats[0]["a"]).tolist()
    right = repeats[0].filter(pl.col("a") == pl.col("label"))["fold"]
    assert system["fold_correct"][:3] == np.bincount(right).tolist()
    f1 = np.mean([metrics.f1_score(y, each["a"], pos_label="c000") for each in repeats])
    assert system["metrics"]["f1"]["value"] == pytest.approx(f1)


@pytest.mark.parametrize(
    ("classes", "asked", "positive"),
    [
        (["YES", "YES", "no"], None, "YES"),
        (["+1", "+1", "-1"], None, "+1"),
        ([True, True, False], None, "True"),
        (["spam", "ham", "spam"], None, "ham"),
        ([0, 4], None, "4"),
        ([0, 4], 0, "0"),
        (["Spam", "Ham"], "ham", "Ham"),
    ],
)
def test_the_positive_class(classes, asked, positive):
    data = texts(60)[0], classes * (60 // len(classes))
    report = evalkit.compare(data, ["nb"], positive=asked, folds=2)
    assert report.to_dict()["data"]["positive"] == positive
    assert repr(positive) in str(report)


@pytest.mark.parametrize(
    "data",
    [
        texts(),
        (["oslo", "rome", "bern", "riga", "kyiv", "lyon"], list("ababab")),
        table(),
        numbers(),
        (sparse.csr_array(numbers()[0]), numbers()[1]),
    ],
    ids=["text", "words", "table", "matrix", "sparse"],
)
def test_without_pipelines_a_line_up_suits_the_data(data):
    report = evalkit.compare(data, split="holdout", metric="brier")
    assert (report.exit_status, len(report.to_dict()["systems"])) == (0, 3)


def test_a_tables_other_columns_are_features_only_with_columns():
    x, y = texts(classes=2)
    frame = pl.DataFrame({"text": [f"same words {i}" for i in range(90)], "hint": y, "label": y})
    systems = evalkit.compare(frame, ["tree", "columns+tree"]).to_dict()["systems"]
    assert systems[0]["correct"] < 65
    assert systems[1]["correct"] == len(x)


def test_a_config_file_holds_options_and_pipelines_and_flags_win(tmp_path):
    (path := tmp_path / "study.toml").write_text(
        'data = "example:tickets"\nsplit = "holdout"\ntest-size = 0.5\nseed = 4\n'
        'train_scores = true\n[pipelines]\nplain = "nb"\n'
    )
    flags = ["--split", "holdout", "--test-size", "0.5", "--train-scores", "--seed", "0"]
    expected = cli_json("compare", "example:tickets", "plain=nb", *flags)
    assert timeless(cli_json("compare", "--config", path, "--seed", "0")) == timeless(expected)
    path.write_text("fold = 3")
    assert "Did you mean 'folds'" in cli("compare", "example:tickets", "--config", path).stderr


def test_an_unknown_keyword_is_refused():
    with pytest.raises(evalkit.EvalkitError, match="Did you mean 'metric'"):
        evalkit.compare(texts(), ["nb"], metrics="f1")


def test_a_keyword_takes_a_list_with_commas_as_its_flag_does():
    data = table().rename({"town": "a, b"})

    def ignored(names):
        report = evalkit.compare(data, "gaussian_nb", folds=2, ignore=names)
        return report.to_dict()["source"]["columns"]["ignored"]

    assert ignored("height, colour") == ["height", "colour"]
    assert ignored(["a, b"]) == ["a, b"]
