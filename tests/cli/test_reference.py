"""Whole commands on real data, against answers from scikit-learn 1.9.1 and SciPy 1.17.1."""

import json
import lzma
import shutil
from pathlib import Path

import pytest

from tests.experiments import cli_json

CASES = json.loads(Path(__file__).with_name("known_answers.json").read_text())
pytestmark = pytest.mark.slow


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["name"])
def test_known_answers(case, data, monkeypatch, tmp_path):
    monkeypatch.chdir(data)
    arguments = list(case["args"])
    if Path(arguments[1] + ".xz").exists():
        with lzma.open(arguments[1] + ".xz") as packed, (tmp_path / "rows.csv").open("wb") as file:
            shutil.copyfileobj(packed, file)
        arguments[1] = file.name
    report = cli_json(*arguments)

    for system, known in zip(report["systems"], case["systems"], strict=True):
        assert_matches(system, known, case.get("rows_within", 0))
    for pair, known in zip(report["comparisons"], case.get("pairs", ()), strict=False):
        assert [pair["a"], pair["b"]] == [report["systems"][known[side]]["name"] for side in "ab"]
        counts = pair["mcnemar"]
        assert [counts["only_a"], counts["only_b"]] == [known["only_a"], known["only_b"]]
        assert counts["p_exact"] == pytest.approx(known["mcnemar_exact_p"], rel=1e-7, abs=0)


def assert_matches(system, known, rows):
    """An iterative solver may stop `rows` rows, and 0.002 of log loss, from the optimum."""
    for key, value in known.items():
        match key:
            case "correct":
                assert system[key] == pytest.approx(value, abs=rows)
            case "tested" | "fold_correct":
                assert system[key] == value
            case "labels":
                assert system["confusion"]["labels"] == value
            case "confusion":
                assert system["confusion"]["counts"] == value
            case "wilson":
                assert list(system[key].values()) == pytest.approx(value, rel=1e-9)
            case "binomial_p":
                assert system["binomial"]["p"] == pytest.approx(value, rel=1e-7, abs=0)
            case "train":
                assert_matches(system[key], value, rows)
            case _:
                within = 0.002 if rows else 1e-8
                assert system["metrics"][key]["value"] == pytest.approx(value, abs=within)
