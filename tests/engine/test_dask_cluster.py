"""Against a real scheduler and two workers, started on loopback."""

import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from types import SimpleNamespace

import pytest

import evalkit
from evalkit.builtin.classifiers import Nb
from evalkit.engine import dask_cluster
from evalkit.plugin import Classifier
from tests.experiments import cli_json, texts, timeless

distributed = pytest.importorskip("distributed")
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    folder = tmp_path_factory.mktemp("cluster")
    dask = [sys.executable, "-m", "dask"]
    local = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
    local += ["--scheduler-file", "scheduler.json"]
    commands = [["scheduler", "--port", "0"], *[["worker", "--nthreads", "1", "--no-nanny"]] * 2]
    started = [
        subprocess.Popen([*dask, *each, *local], cwd=folder, stderr=subprocess.DEVNULL)
        for each in commands
    ]
    try:
        with distributed.Client(
            scheduler_file=str(folder / "scheduler.json"), timeout=60
        ) as client:
            client.wait_for_workers(2, timeout=60)
        yield json.loads((folder / "scheduler.json").read_text())["address"]
    finally:
        for process in started:
            process.kill()
            process.wait()


def test_the_command_gives_the_same_report_on_a_cluster(address):
    command = ["compare", "example:tickets", "nb(tune(0.1, 1))", "stem+tfidf+svm", "--folds", "4"]
    assert timeless(cli_json(*command, "--cluster", address)) == timeless(cli_json(*command))


def test_the_data_is_sent_once_and_a_killed_worker_changes_nothing(address, tmp_path, monkeypatch):
    marker, here = str(tmp_path / "killed"), os.getpid()

    @dataclass(frozen=True)
    class Fatal(Classifier):
        def fit(self, x, y, task):
            assert os.getpid() != here
            time.sleep(0.1)
            try:
                Path(marker).touch(exist_ok=False)
            except FileExistsError:
                return SimpleNamespace(scores=Nb().fit(x, y, task).scores)
            return os.kill(os.getpid(), signal.SIGKILL)

    sent, pack = [], dask_cluster.pack_job
    monkeypatch.setattr(
        dask_cluster, "pack_job", lambda job: sent.append(job.grids[0].name) or pack(job)
    )
    with distributed.Client(address) as client:
        report = evalkit.compare(texts(), {"fatal": Fatal()}, cluster=client).to_dict()
        assert len(client.nthreads()) == 1
    assert sent.count("fatal") == 1
    expected = evalkit.compare(texts(), ["nb"]).to_dict()["systems"][0]
    for key in ("error", "fold_correct", "confusion"):
        assert report["systems"][0][key] == expected[key]
