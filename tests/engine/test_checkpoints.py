"""With a folder to save in, each finished (system, fold) is kept, and no stale one is reused."""

import errno
import os
import signal
import subprocess
import sys
import time

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

import evalkit
from evalkit.io.runs.folder import RunFolder, claim_folder
from tests.experiments import texts, timeless

PLUGIN = """
import os, time
from dataclasses import dataclass
from pathlib import Path
from evalkit.builtin.classifiers import Nb
from evalkit.plugin import Classifier, hookimpl

HERE = Path(__file__).parent

@dataclass(frozen=True)
class Counted(Classifier):
    threads = True
    probabilities = True
    alpha: float = 1.0

    def fit(self, x, y, task):
        with (HERE / "fits").open("a") as log:
            log.write("x")
            stop = log.tell() == 3 and os.environ.get("STOP_WITH")
        if stop:
            os.kill(os.getpid(), int(stop))
            time.sleep(99)
        return Nb(self.alpha).fit(x, y, task)

@hookimpl
def evalkit_classifiers():
    return [Counted]
"""


class Bench:
    def __init__(self, folder):
        self.data, self.plugin, self.out = folder / "data.csv", folder / "mine.py", folder / "run"
        self.log, self.stops = folder / "fits", folder / "stops.txt"
        self.frame = pl.DataFrame(dict(zip(["text", "label"], texts(), strict=True)))
        self.frame.write_csv(self.data)
        self.plugin.write_text(PLUGIN)
        self.stops.write_text("the")
        self.pipeline = f"stopwords({str(self.stops)!r})+counted"

    def compare(self, *pipelines, **options):
        """The number of fits, and the report."""
        self.log.write_text("")
        options = {"folds": 4, "out": self.out, "plugin": self.plugin, "jobs": 1, **options}
        report = evalkit.compare(self.data, list(pipelines or [self.pipeline]), **options)
        return len(self.log.read_text()), timeless(report.to_dict())


@pytest.fixture
def bench(tmp_path, monkeypatch):
    render = evalkit.Report.render  # Drawing each run's page would take most of the time.
    monkeypatch.setattr(evalkit.Report, "render", lambda self, *_: render(self, "json"))
    return Bench(tmp_path)


def test_the_same_command_does_nothing_again_and_a_new_pipeline_runs_alone(bench):
    fits, first = bench.compare("counted", train_scores=True)
    assert fits == 4
    assert bench.compare("counted", train_scores=True) == (0, first)
    assert (
        bench.compare("new=counted(2)", "renamed=counted", train_scores=True, metric="f1")[0] == 4
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda bench: {"seed": 1},
        lambda bench: bench.frame.with_columns(
            pl.col("text").str.replace("rain", "hail")
        ).write_csv(bench.data),
        lambda bench: bench.frame.with_columns(pl.col("label").reverse()).write_csv(bench.data),
        lambda bench: {"split": "contiguous"},
        lambda bench: {"train_scores": True},
        lambda bench: setattr(bench, "pipeline", bench.pipeline + "(2)"),
        lambda bench: bench.stops.write_text("rain") and None,
        lambda bench: (
            bench.plugin.write_text(PLUGIN.replace("Nb(self.alpha)", "Nb(self.alpha*9)")) and None
        ),
        lambda bench: (bench.data.parent / "library-2.0.dist-info").mkdir(),
    ],
    ids=[
        "seed",
        "text",
        "labels",
        "splits",
        "train scores",
        "parameter",
        "named file",
        "code",
        "versions",
    ],
)
def test_a_change_is_never_answered_from_before(bench, change, monkeypatch):
    monkeypatch.syspath_prepend(bench.data.parent)
    bench.compare(split="round-robin")
    assert bench.compare(**{"split": "round-robin", **(change(bench) or {})})[0] == 4


def test_tuning_is_done_again_for_another_metric(bench):
    bench.compare("counted(tune(1, 2))", folds=2)
    assert bench.compare("counted(tune(1, 2))", folds=2, metric="log_loss")[0] == 2 * (2 * 5 + 1)


def test_a_function_is_always_run_again(bench):
    assert [bench.compare([str.upper, "counted"])[0] for _ in range(2)] == [4, 4]


def test_a_damaged_fold_is_done_again(bench):
    first = bench.compare()[1]
    for path in RunFolder(bench.out).work.glob("*.parquet"):
        path.write_bytes(path.read_bytes()[:-20])
    assert bench.compare() == (4, first)


def test_after_a_full_disk_only_the_rest_is_done(bench, monkeypatch):
    expected, write, room = bench.compare(out=None)[1], pl.DataFrame.write_parquet, iter(range(2))

    def limited(*arguments, **options):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")
        write(*arguments, **options)

    with monkeypatch.context() as patch:
        patch.setattr(pl.DataFrame, "write_parquet", limited)
        with pytest.raises(evalkit.EvalkitError, match="No space left"):
            bench.compare()
    assert bench.compare() == (2, expected)


@pytest.mark.slow
@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 130), (signal.SIGKILL, -9)])
def test_after_an_interruption_only_the_rest_is_done(bench, stop, status, monkeypatch):
    expected = bench.compare("counted", out=None)[1]
    bench.log.write_text("")
    options = ["--folds", "4", "--jobs", "1", "--plugin", bench.plugin, "--out", bench.out]
    with monkeypatch.context() as patch:
        patch.setenv("STOP_WITH", str(int(stop)))
        command = [sys.executable, "-m", "evalkit", "compare", bench.data, "counted", *options]
        stopped = subprocess.run(command, capture_output=True, text=True, timeout=60)
    assert (stopped.returncode, stopped.stderr.strip()) == (status, "")
    assert bench.compare("counted") == (2, expected)


def test_a_second_run_aimed_at_the_folder_is_refused(bench):
    with claim_folder(bench.out), pytest.raises(evalkit.EvalkitError, match="Another run"):
        bench.compare()


def test_a_module_that_a_plugin_imports_counts_as_its_code(bench, monkeypatch):
    def write(text, when):
        (path := bench.data.with_name("lexicon.py")).write_text(text)
        os.utime(path, (when, when))

    monkeypatch.syspath_prepend(bench.data.parent)
    bench.plugin.write_text(PLUGIN + "from lexicon import DROP\n")
    write("DROP = 1", when=1000)
    assert [bench.compare()[0] for _ in range(2)] == [4, 0]
    write("DROP = 2", when=1000)
    assert bench.compare()[0] == 4
    write("DROP = 3", when=time.time())  # What is loaded may now differ from the file.
    assert [bench.compare()[0] for _ in range(2)] == [4, 4]


def test_an_estimator_that_is_given_a_frame_sees_a_change_in_any_column(bench):
    y = np.arange(40) % 2

    def correct(column):
        x = pd.DataFrame({"size": np.arange(40) // 2, "store_id": column})
        store = make_column_transformer(("passthrough", ["store_id"]))
        model = make_pipeline(store, LogisticRegression())
        report = evalkit.compare((x, y), [model], split="round-robin", folds=3, out=bench.out)
        return report.to_dict()["systems"][0]["correct"]

    assert correct(y) == 40 > correct(y * 0)
