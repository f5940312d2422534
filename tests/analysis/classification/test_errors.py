import numpy as np
import polars as pl
import pytest

import evalkit
from tests import experiments
from tests.analysis.runs import beliefs, diagnosis, k_folds, report_on


def test_flipped_labels_come_first():
    random, truth = np.random.default_rng(0), np.arange(400) % 2
    systems = {name: beliefs(random, truth, 2.5) for name in "ab"}
    flipped = [7, 100, 233]
    for p in systems.values():
        p[flipped] = np.eye(2)[truth[flipped]] * 0.998 + 0.001
    truth[flipped] ^= 1
    found = diagnosis(truth, systems, k_folds(400, 3))
    errors = report_on(found).to_dict()["errors"]
    a, b = (p.argmax(axis=1) == truth for p in systems.values())
    assert sorted(errors["likely_label_errors"][:3]) == flipped
    assert errors["change"] == {"from": "a", "to": "b", "fixed": sum(b > a), "broken": sum(a > b)}
    assert (errors["by_any"], errors["by_all"]) == (sum(~a | ~b), sum(~a & ~b))
    assert found.errors.count("false positive") == sum(~a & ~b & (truth == 0))
    assert found.errors.margin[:3] == pytest.approx(np.log(999))


def test_saved_errors_are_the_wrong_predictions_and_run_no_formula(tmp_path):
    x, y = experiments.texts(120, 2)
    data = pl.DataFrame({"text": [f"=1+{each}" for each in x], "label": y, "kind": ["@k"] * 120})
    files = {"save_errors": tmp_path / "errors.csv", "save_predictions": tmp_path / "all.csv"}
    evalkit.compare(data, {"a": "nb", "b": "nb(alpha=50)"}, slice="kind", folds=3, **files)
    errors, everything = map(pl.read_csv, files.values())
    wrong = everything.filter((pl.col("a") != pl.col("label")) | (pl.col("b") != pl.col("label")))
    shared = ["row", "fold", "label", "a", "b"]
    assert len(wrong)
    assert errors.sort("row")[shared].equals(wrong[shared])
    assert errors["text"].to_list() == [f"'=1+{x[row]}" for row in errors["row"]]
    assert set(errors["column:kind"]) == {"'@k"}
    assert errors["confidence"].min() >= 0.5


def test_errors_are_not_saved_over_something_else(tmp_path):
    experiments.table().write_csv(source := tmp_path / "rows.csv")
    with pytest.raises(evalkit.EvalkitError, match="is an input"):
        evalkit.compare(source, "knn", save_errors=source)
    with pytest.raises(evalkit.EvalkitError, match="different files"):
        evalkit.compare(
            source, "knn", save_errors=tmp_path / "a.csv", save_predictions=tmp_path / "a.csv"
        )
    with pytest.raises(evalkit.EvalkitError, match="a column 'margin'"):
        evalkit.compare(source, "margin=knn", save_errors=tmp_path / "a.csv")
