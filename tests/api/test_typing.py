"""What editors and type checkers know of the Python API."""

import inspect
import re
from pathlib import Path

import pytest
from mypy import api

import evalkit
import evalkit.plugin

ROOT = Path(__file__).parents[2]
VALID = """\
import evalkit
from evalkit.plugin import Codes, Metric, Predictions
report = evalkit.compare("a.csv", ["nb"], folds=5, metric="f1", ignore="a,b", slice=["c"])
winner: str | None = report.winner
height: int = report.scores.height + report.pairs.height + report.predictions.height
report.figures()["scores"].savefig("scores.pdf")
evalkit.compare_predictions("truth.csv", ["a.csv", "b.csv"], significance="bootstrap")
evalkit.curve("a.csv", ["nb"], sizes=[0.5, 1])
evalkit.transfer("a.csv", ["nb"], by="site")
evalkit.load_report("run", level=0.9).render("latex")
evalkit.predict("a.csv", "nb", on="b.csv").write_csv("c.csv")
evalkit.rank("scores.csv")
evalkit.splits("a.csv", "kfold", folds=3)
class Cost(Metric):
    def score(self, truth: Codes, predictions: Predictions, classes: int, positive: int) -> float:
        return float((truth != predictions.labels).mean())
"""
MISTAKES = {
    'evalkit.compare("a.csv", fold=5)': "call-arg",
    'evalkit.compare("a.csv", folds="5")': "arg-type",
    'evalkit.compare("a.csv", significance="t")': "arg-type",
    'evalkit.curve("a.csv", margin=0.01)': "call-arg",
    'evalkit.comprae("a.csv")': "attr-defined",
    "report.winer": "attr-defined",
    'report.render("pdf")': "arg-type",
}


@pytest.mark.slow
def test_mypy_accepts_valid_calls_and_flags_each_mistake(tmp_path, monkeypatch):
    monkeypatch.chdir(ROOT)
    program = tmp_path / "program.py"
    program.write_text(VALID + "\n".join(MISTAKES))
    output = api.run([str(program), "--follow-imports=silent", f"--cache-dir={tmp_path}"])[0]
    found = re.findall(r"program\.py:(\d+): error: .*\[([\w-]+)\]$", output, re.MULTILINE)
    first = VALID.count("\n") + 1
    assert found == [(str(line), code) for line, code in enumerate(MISTAKES.values(), first)]


def test_signatures_list_the_options_with_their_defaults():
    parameters = inspect.signature(evalkit.compare).parameters
    assert list(parameters)[:2] == ["data", "pipelines"]
    assert parameters["level"].default == 0.95
    assert parameters["folds"].kind is inspect.Parameter.KEYWORD_ONLY
    assert "margin" not in inspect.signature(evalkit.curve).parameters


def test_the_plugin_reference_names_every_export():
    reference = (ROOT / "docs/plugin-api.md").read_text("utf-8")
    documented = set(re.findall(r"\w+", " ".join(re.findall(r"`([^`\n]+)`", reference))))
    exports = {
        name
        for name, value in vars(evalkit.plugin).items()
        if not name.startswith("_") and not inspect.ismodule(value)
    }
    assert exports - documented == set()
