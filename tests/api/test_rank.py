import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

import evalkit
from evalkit import EvalkitError
from tests.experiments import cli, cli_json
from tests.io.predictions.files import chances, findings, predicted, write

SCORES = (np.random.default_rng(0).uniform(0.5, 0.7, (9, 3)) + np.array([0.2, 0.1, 0])).round(3)
RANKS = dict(zip("abc", stats.rankdata(-SCORES, axis=1).mean(axis=0), strict=True))
WIDE = pl.DataFrame(SCORES, list("abc")).select(
    pl.format("d{}", pl.int_range(9)).alias("dataset"), pl.all()
)
LONG = WIDE.unpivot(index="dataset", variable_name="model", value_name="score")
PANDAS = pd.DataFrame(SCORES, WIDE["dataset"].to_list(), list("abc"))


def ranks(report):
    return pytest.approx({each["name"]: each["mean_rank"] for each in report["systems"]})


def ranked(files, **options):
    return evalkit.rank(files, **options).to_dict()


def test_a_wide_table(tmp_path):
    path = write(tmp_path / "scores.csv", WIDE)
    report = cli_json("rank", path)
    assert ranks(report) == RANKS
    assert report["comparisons"][1]["p"] == pytest.approx(stats.wilcoxon(*SCORES.T[::2]).pvalue)
    assert "a is better than" in cli("rank", path).stdout
    mirrored = {name: 4 - rank for name, rank in RANKS.items()}
    assert ranks(cli_json("rank", path, "--lower-is-better")) == mirrored


TRIALS = pl.concat(LONG.with_columns(pl.col("score") + gap, seed=gap) for gap in (-0.1, 0.1))
METRICS = pl.concat(
    [LONG.with_columns(metric=pl.lit("auc")), LONG.with_columns(score=0.0, metric=pl.lit("f1"))]
)
FORMS = {
    "long": (LONG, {}),
    "long, by another name": (LONG.rename({"model": "variant", "score": "auc"}), {}),
    "long, a column per metric": (
        LONG.rename({"score": "auc"}).with_columns(f1=0),
        {"metric": "auc"},
    ),
    "long, a line per metric": (METRICS, {"metric": "auc"}),
    "long, with trials": (TRIALS, {}),
    "long, errors": (LONG.select("dataset", "model", error=1 - pl.col("score")), {}),
    "wide, of a loss": (WIDE.with_columns(-pl.col("a", "b", "c")), {"metric": "log_loss"}),
    "no names": (WIDE.drop("dataset"), {}),
    "numbered data sets": (WIDE.with_columns(dataset=pl.int_range(9)), {}),
    "any name": (WIDE.rename({"dataset": "language"}), {}),
    "transposed": (
        WIDE.transpose(include_header=True, header_name="model", column_names="dataset"),
        {},
    ),
    "pandas index": (PANDAS, {}),
    "pandas column": (PANDAS.reset_index(names="dataset"), {}),
    "stacked": ([WIDE[:4], WIDE[4:, ::-1]], {}),
    "side by side": ([WIDE["dataset", "a"], LONG.filter(pl.col("model") != "a").reverse()], {}),
    "a table per data set": (LONG.partition_by("dataset", include_key=False), {}),
}


@pytest.mark.parametrize("form", FORMS)
def test_forms(form):
    files, options = FORMS[form]
    report = ranked(files, **options)
    assert ranks(report) == RANKS
    assert len(report["data_sets"]) == 9


def test_a_table_from_a_paper(tmp_path):
    lines = [f"d{at};" + ";".join(f"{x} ± 0.01" for x in row) for at, row in enumerate(SCORES)]
    lines = ["Data set;a;b;c", *lines, "hard;0.1;–;0.9", "Average;0.1;0.2;0.3"]
    report = ranked(write(tmp_path / "t.csv", [line.replace(".", ",") for line in lines]))
    assert ranks(report) == RANKS
    assert "'Average'" in findings(report)["scores_left_out"]
    assert "'hard'" in findings(report)["incomplete_data_sets"]


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (None, {}, "Give a table"),
        (SCORES, {}, "a path or a frame"),
        (WIDE[["dataset"]], {}, "no column of scores"),
        ([WIDE, WIDE[:1]], {}, "'a' has more than one score on 'd0'"),
        (WIDE.with_columns(WIDE["b"].cast(str).scatter(2, "0.8x")), {}, "row 3: 'b'.*'0.8x'"),
        (METRICS, {}, "'auc', 'f1'. Pick one with --metric"),
        (LONG.rename({"score": "auc"}).with_columns(f1=0), {}, "which of 'auc', 'f1'"),
        (WIDE, {"metric": "accuracy", "lower_is_better": True}, "Higher accuracy is better"),
        (WIDE[:1], {}, "2 or more data sets"),
    ],
)
def test_refusals(files, options, message):
    with pytest.raises(EvalkitError, match=message):
        ranked(files, **options)


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder, reports = tmp_path_factory.mktemp("runs"), {}
    for seed in range(3):
        systems = {name: chances(seed=10 * seed + at) for at, name in enumerate("abc")}
        out = str(folder / f"set{seed}")
        reports[out] = evalkit.compare_predictions(predicted(seed=seed)["label"], systems, out=out)
    return {path: report.to_dict() for path, report in reports.items()}


@pytest.mark.parametrize(("metric", "sign"), [("macro_f1", -1), ("log_loss", 1)])
def test_saved_runs_are_ranked_in_the_direction_of_the_metric(runs, metric, sign, monkeypatch):
    monkeypatch.delattr("evalkit.pipeline.registry.entry_points")  # No plugin may be imported.
    scores = np.array(
        [[s["metrics"][metric]["value"] for s in r["systems"]] for r in runs.values()]
    )
    report = cli_json("rank", *runs, "--metric", metric)
    assert report["data_sets"] == ["set0", "set1", "set2"]
    assert ranks(report) == dict(
        zip("abc", stats.rankdata(sign * scores, axis=1).mean(axis=0), strict=True)
    )
    assert [each["mean_score"] for each in report["systems"]] == pytest.approx(scores.mean(axis=0))


def test_one_data_set_twice_is_pointed_out(runs):
    assert "same_data_set" not in findings(ranked(list(runs)))
    assert "same_data_set" in findings(ranked([*runs, next(iter(runs))]))


def test_demsars_table(data):
    path = data / "scores" / "demsar2006_table6.csv"
    table, report = pd.read_csv(path, index_col=0), cli_json("rank", path)
    assert ranks(report) == table.rank(axis=1, ascending=False).mean().to_dict()
    assert report["critical_difference"] == pytest.approx(1.25, abs=0.005)
