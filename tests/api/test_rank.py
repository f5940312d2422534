import json
import shutil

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


def measured_as(name, sign=1):
    return LONG.select("dataset", "model", (sign * pl.col("score")).alias(name))


MIRRORED = {name: 4 - rank for name, rank in RANKS.items()}


@pytest.mark.parametrize(
    "name",
    [
        *("logloss", "rmse", "RMSE", "LogLoss", "mlogloss", "multi_logloss", "mn_log_loss", "MAE"),
        *("classif.ce", "regr.mse", "test-rmse-mean", "eval/loss", "sMAPE", "WER (%)", "val_ppl"),
        *("brier_score_loss", "mean_absolute_percentage_error", "false_negative_rate", "ECE"),
        *("negative_log_likelihood", "word_perplexity", "meanSquaredError", "fit_time"),
    ],
)
def test_lower_errors_are_better(name):
    assert ranks(ranked(measured_as(name))) == MIRRORED
    assert ranks(ranked(LONG.with_columns(metric=pl.lit(name)))) == MIRRORED
    assert ranks(ranked(WIDE, metric=name)) == MIRRORED


@pytest.mark.parametrize(
    "name",
    ["neg_log_loss", "mean_test_neg_log_loss", "test_neg_mean_squared_error", "neg_whatever"],
)
def test_higher_negated_errors_are_better(name):
    assert ranks(ranked(measured_as(name, -1))) == MIRRORED


@pytest.mark.parametrize(
    "name",
    [
        "AUROC",
        "classif.acc",
        "f1_macro",
        "r2",
        "pass@1",
        "mean_reciprocal_rank",
        "mcc",
        "f1_negative",
        "recall_neg",
        "Rank-1 accuracy",
        "negative_predictive_value",
    ],
)
def test_higher_scores_are_better(name):
    report = ranked(measured_as(name))
    assert ranks(report) == RANKS
    assert not report["findings"]


@pytest.mark.parametrize(
    ("file", "table"),
    [
        ("t.csv", measured_as("wobble")),
        ("t.csv", measured_as("error_reduction")),
        ("t.csv", measured_as("1-accuracy")),
        ("t.csv", measured_as("neg_log_loss")),
        ("t.csv", LONG.with_columns(pl.col("score") - 1, eval_metric=pl.lit("log_loss"))),
        ("rmse_by_dataset.csv", WIDE),
        ("t.csv", measured_as("Rank-1")),
        ("t.csv", measured_as("neg_recall")),
        ("t.csv", measured_as("loss_neg")),
    ],
)
def test_a_doubtful_direction_is_asked_for(file, table, tmp_path):
    path = write(tmp_path / file, table)
    with pytest.raises(EvalkitError, match="Add --lower-is-better or --higher-is-better"):
        ranked(path)
    assert ranks(cli_json("rank", path, "--higher-is-better")) == RANKS
    assert ranks(cli_json("rank", path, "--lower-is-better")) == MIRRORED


@pytest.mark.parametrize("table", [WIDE, LONG, measured_as("mean_test_score")])
def test_unnamed_scores_count_upwards_and_the_report_says_so(table):
    assert ranks(report := ranked(table)) == RANKS
    assert "--lower-is-better" in findings(report)["direction_assumed"]
    assert not ranked(table, higher_is_better=True)["findings"]


@pytest.mark.parametrize(
    "names", [("a_rmse", "b_rmse"), ("focal_loss", "ce_loss"), ("l1", "l2"), ("LR-L1", "LR-L2")]
)
def test_names_of_errors_or_of_systems_leave_the_direction_open(names):
    table = WIDE.select("dataset", **dict(zip(names, "ac", strict=True)))
    with pytest.raises(EvalkitError, match="Add --lower-is-better or --higher-is-better"):
        ranked(table)
    assert evalkit.rank(table, higher_is_better=True).winner == names[0]
    assert evalkit.rank(table, lower_is_better=True).winner == names[1]


def test_penalties_name_systems_unless_one_is_the_metric():
    table = WIDE.select("dataset", lr_l1="a", lr_l2="c")
    assert evalkit.rank(table, metric="accuracy").winner == "lr_l1"
    table = WIDE.select("dataset", a_l1="a", c_l1="c", a_l2="c", c_l2="a")
    assert evalkit.rank(table, metric="l1").winner == "c"


@pytest.mark.parametrize(
    ("measure", "right", "wrong", "winner"),
    [
        ("acc", "accuracy", "log_loss", "a"),
        ("test_auc", "roc_auc", "f1", "a"),
        ("err", "error", "accuracy", "c"),
        ("logloss", "log_loss", "neg_log_loss", "c"),
    ],
)
def test_the_metric_must_be_the_one_that_the_columns_name(measure, right, wrong, winner):
    table = WIDE.select("dataset", **{f"{name}_{measure}": name for name in "ac"})
    with pytest.raises(EvalkitError, match=f"named after {measure}, not {wrong}"):
        ranked(table, metric=wrong)
    for metric in (right, measure):
        assert evalkit.rank(table, metric=metric).winner == f"{winner}_{measure}"


@pytest.mark.parametrize(
    ("files", "options", "message"),
    [
        (WIDE, {"positive": "x"}, "--positive applies to saved runs"),
        (measured_as("accuracy"), {"metric": "f1"}, "no column 'f1' for --metric"),
        (WIDE, {"lower_is_better": True, "higher_is_better": True}, "Give one of"),
        (pl.DataFrame({"model": ["a", "b"], "auc": [1, 0], "rmse": [0, 1]}), {}, "is the score"),
    ],
)
def test_no_option_and_no_measure_is_passed_over(files, options, message):
    with pytest.raises(EvalkitError, match=message):
        ranked(files, **options)


def test_saved_runs_are_ranked_by_the_metric_that_judged_them(runs, tmp_path):
    again = [str(tmp_path / f"set{at}") for at in range(3)]
    for run, out in zip(runs, again, strict=True):
        evalkit.load_report(run, metric="log_loss", out=out)
    assert ranked(again) == ranked(list(runs), metric="log_loss") != ranked(list(runs))
    mixed = [*again[:2], list(runs)[2]]
    with pytest.raises(EvalkitError, match=r"judged by 'log_loss', 'accuracy'.*--metric"):
        ranked(mixed)
    assert ranked(mixed, metric="log_loss") == ranked(again)
    with pytest.raises(EvalkitError, match="Lower log_loss is better"):
        ranked(again, higher_is_better=True)
    with pytest.raises(EvalkitError, match="one measure"):
        ranked([*again, measured_as("accuracy")])


def test_a_run_that_a_plugins_metric_judged_is_not_scored_by_another(runs, tmp_path):
    copies = [shutil.copytree(run, tmp_path / f"set{at}") for at, run in enumerate(runs)]
    manifest = json.loads((copies[0] / "run.json").read_text())
    (copies[0] / "run.json").write_text(json.dumps(manifest | {"options": {"metric": "cost"}}))
    with pytest.raises(EvalkitError, match=r"set0 was judged by cost.*--metric"):
        ranked(copies)
    assert ranked(copies, metric="accuracy") == ranked(list(runs))


BACKWARDS = LONG.with_columns(score=1.5 - pl.col("score"))
OTHER_FIGURES = {
    "training scores": pl.concat(
        [BACKWARDS.with_columns(split=pl.lit("train")), LONG.with_columns(split=pl.lit("Test"))]
    ),
    "validation scores": pl.concat(
        [LONG.with_columns(set=pl.lit("val")), BACKWARDS.with_columns(set=pl.lit("training"))]
    ),
    "spreads and sizes": WIDE.with_columns(a_std=0.01, n_samples=1000),
    "years and counts": WIDE.with_columns(year=2020, n_obs=1000),
    **{
        name: pl.concat([WIDE, WIDE[0].with_columns(dataset=pl.lit(name))])
        for name in ("Average accuracy", "Avg. Score", "Mean rank", "F1 (mean)")
    },
    "an overall row": pl.concat([WIDE, WIDE[0].with_columns(dataset=pl.lit("Overall"), c=1.0)]),
}


@pytest.mark.parametrize("table", OTHER_FIGURES.values(), ids=OTHER_FIGURES)
def test_other_figures_than_test_scores_are_left_out_and_named(table):
    report = ranked(table)
    assert (ranks(report), len(report["data_sets"])) == (RANKS, 9)
    assert "scores_left_out" in [each["code"] for each in report["findings"]]


@pytest.mark.parametrize(
    ("wanted", "other", "metric"),
    [("{}_f1", "{}_acc", "f1"), ("AUC {}", "RMSE {}", "auc"), ("{}_test", "{}_train", "test")],
)
def test_a_metric_picks_its_columns_of_a_wide_table(wanted, other, metric):
    columns = {wanted.format(n): pl.col(n) for n in "abc"} | {
        other.format(n): 1 - pl.col(n) for n in "abc"
    }
    table = WIDE.select("dataset", **columns)
    with pytest.raises(EvalkitError, match="Pick one with --metric"):
        ranked(table)
    assert ranks(ranked(table, metric=metric)) == RANKS


@pytest.mark.parametrize("name", ["fold", "fold_id", "folds", "run_id", "cv_fold", "random_seed"])
def test_the_folds_of_one_data_set_are_not_data_sets_or_systems(name):
    with pytest.raises(EvalkitError, match="For one data set"):
        ranked(WIDE.drop("dataset").with_row_index(name))
    assert ranks(ranked(WIDE.with_row_index(name))) == RANKS


@pytest.mark.parametrize("name", ["Resample", "id"])
def test_named_folds_are_not_data_sets(name):
    folds = pl.col("dataset").str.replace("d", "Fold0").alias(name)
    for table in (WIDE, LONG):
        with pytest.raises(EvalkitError, match="For one data set"):
            ranked(table.select(folds, pl.exclude("dataset")))


def test_a_name_that_only_begins_like_a_summary_is_kept():
    table = WIDE.with_columns(pl.col("dataset").replace("d0", "Total-Text"))
    report = ranked(table.rename({"a": "Mean Teacher"}))
    assert (len(report["systems"]), len(report["data_sets"])) == (3, 9)


def test_percentages_beside_fractions_are_refused():
    table = WIDE.with_columns(pl.col("c") * 100)
    with pytest.raises(EvalkitError, match="percentages"):
        ranked(table)
    assert evalkit.rank(table, higher_is_better=True).winner == "c"
