import dataclasses
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import average_precision_score

import evalkit
from evalkit.core import limits
from evalkit.io.runs.folder import RunFolder
from evalkit.io.runs.save_load import SavedRun, load_run, save_run
from evalkit.tasks import find_task
from tests.experiments import cli, cli_json, run, table, texts

FORMAT_1 = Path(__file__).with_name("format1")


def load(folder):
    return load_run(folder, lambda task: find_task(task).target_type)


def plain(value):
    if dataclasses.is_dataclass(value):
        return {each.name: plain(getattr(value, each.name)) for each in dataclasses.fields(value)}
    if isinstance(value, pl.DataFrame):
        return value.to_dict(as_series=False)
    if isinstance(value, list | tuple):
        return list(map(plain, value))
    return np.array(value).tolist() if isinstance(value, np.ndarray | pl.Series) else value


def authored():
    x, y = texts(60)
    x[7] = x[3]
    return pl.DataFrame(
        {
            "id": range(60),
            "text": x,
            "label": y,
            "by": np.arange(60) // 3,
            "part": ["p", "q", "r"] * 20,
        }
    )


@pytest.mark.parametrize("budget", [limits.SCORE_BYTES, 0])
@pytest.mark.parametrize(
    ("data", "pipelines", "options"),
    [
        (
            authored(),
            ["nb(tune(1, 2))", "svm", "top_words", "tokenize('zz')+nb"],
            {"group": "by", "folds": 3, "repeats": 2, "train_scores": True},
        ),
        (authored(), ["nb"], {"split": "predefined(part)"}),
        (table(), ["tree"], {"split": "progressive(3)"}),
    ],
)
def test_a_run_opens_whole(data, pipelines, options, budget, tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "SCORE_BYTES", budget)
    saved = SavedRun(run(data, pipelines, **options), {"level": 0.9})
    save_run(saved, RunFolder(tmp_path))
    assert plain(load(tmp_path)) == plain(saved)


def test_report_gives_what_compare_gave_by_any_metric(tmp_path):
    command = ["compare", "example:tickets", "nb", "nb(0.1)", "--level", "0.9"]
    assert cli_json(*command, "--out", tmp_path / "run") == cli_json("report", tmp_path / "run")
    other = ["--metric", "f1", "--positive", "billing"]
    again, fresh = cli_json("report", tmp_path / "run", *other), cli_json(*command, *other)
    assert (again["metric"], again["comparisons"]) == ("f1", fresh["comparisons"])


def test_predictions_may_be_saved_in_the_runs_new_folder(tmp_path):
    evalkit.compare(texts(), ["nb"], out=tmp_path / "new", save_predictions=tmp_path / "new/p.csv")
    assert len(pl.read_csv(tmp_path / "new/p.csv")) == 90


def test_a_metric_typed_with_a_hyphen_is_remembered(tmp_path):
    evalkit.compare(texts(), ["nb"], metric="macro-f1", out=tmp_path)
    assert evalkit.load_report(tmp_path).to_dict()["metric"] == "macro_f1"


def test_a_run_records_what_reproduces_it(tmp_path):
    cli("compare", "example:tickets", "a=nb", "--seed", "3", "--jobs", "1", "--out", tmp_path)
    made = load(tmp_path).run.provenance
    assert (made.command, made.seed) == ("evalkit compare example:tickets a=nb --seed 3", 3)
    assert (made.versions["numpy"], len(made.data_hash)) == (np.__version__, 64)


def test_format_1_keeps_the_scores_behind_average_precision():
    report = evalkit.load_report(FORMAT_1)
    name, classes = report.scores["system"][0], report.to_dict()["data"]["classes"]
    by_fold = [
        average_precision_score(fold["label"] == label, fold[f"{name}:p_{label}"])
        for fold in report.predictions.partition_by("repeat", "fold")
        for label in classes
    ]
    assert report.scores["average_precision"][0] == pytest.approx(np.mean(by_fold))


def test_format_1_still_opens():
    report = evalkit.load_report(FORMAT_1).to_dict()
    first = json.loads((FORMAT_1 / "report.json").read_text("utf-8"))
    for now, then in zip(
        report["systems"] + report["baselines"], first["systems"] + first["baselines"], strict=True
    ):
        for key in ("name", "pipeline", "error", "seconds", "fold_correct", "confusion", "tuned"):
            assert now.get(key) == then.get(key)
        for name, estimate in (then["metrics"] or {}).items():
            # That report ranked all folds' scores together for average precision.
            if name != "average_precision":
                assert now["metrics"][name]["value"] == pytest.approx(estimate["value"])
    assert report["systems"][0]["train"]["correct"] == first["systems"][0]["train"]["correct"]


@pytest.mark.slow
def test_a_report_imports_no_plugin_and_no_solver():
    code = (
        "import sys, evalkit, evalkit.pipeline.registry as r; r.entry_points = None;"
        f"evalkit.load_report({str(FORMAT_1)!r}); print('sklearn' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "False"


@pytest.mark.parametrize("name", ["notes.txt", "run.json", "report.html"])
def test_a_folder_that_is_not_ours_is_left_alone(name, tmp_path):
    (tmp_path / name).write_text("{}")
    for out in (tmp_path, tmp_path / name):
        assert cli("compare", "example:tickets", "nb", "--out", out).exit_code == 2
    assert [(each.name, each.read_text()) for each in tmp_path.iterdir()] == [(name, "{}")]


def test_saving_again_replaces_only_our_own_files(tmp_path):
    evalkit.compare(texts(), ["nb", "nb(2)"], out=tmp_path)
    (tmp_path / "rows.parquet").write_text("mine")
    evalkit.compare(texts(), ["nb(3)"], out=tmp_path)
    assert [each.name for each in load(tmp_path).run.systems] == ["nb(3)"]
    assert (tmp_path / "rows.parquet").read_text() == "mine"
    assert len(list(tmp_path.glob("tested-*"))) == 3


def test_a_save_that_fails_leaves_the_earlier_run(tmp_path, monkeypatch):
    first = evalkit.compare(texts(), ["nb"], out=tmp_path).to_dict()
    monkeypatch.setattr(Path, "write_text", lambda *_: (tmp_path / "no" / "room").touch())
    with pytest.raises(evalkit.EvalkitError, match="Cannot write"):
        evalkit.compare(texts(), ["nb(2)"], out=tmp_path)
    assert evalkit.load_report(tmp_path).to_dict() == first


@pytest.mark.parametrize(
    ("pattern", "change", "message"),
    [
        ("run.json", lambda data: data.replace(b'"format": 1', b'"format": 99'), "format 99"),
        ("run.json", lambda data: data[:50], "damaged"),
        (
            "run.json",
            lambda data: data.replace(b'"rows.', b'"../rows.'),
            "not one of a run's tables",
        ),
        ("tested-0*", lambda data: data[:50], "damaged"),
    ],
)
def test_a_damaged_or_newer_run_is_refused(pattern, change, message, tmp_path):
    path = next(shutil.copytree(FORMAT_1, tmp_path / "run").glob(pattern))
    path.write_bytes(change(path.read_bytes()))
    refused = cli("report", tmp_path / "run")
    assert (refused.exit_code, message in refused.stderr) == (2, True)
