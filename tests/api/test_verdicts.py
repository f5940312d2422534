"""Every part of a report follows the verdict's metric and the run's design."""

import shlex

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

import evalkit
from evalkit.core.errors import UsageError
from tests.experiments import cli, cli_json, numbers, run, texts

PLUGIN = """
from dataclasses import dataclass
import numpy as np
from evalkit.plugin import Metric, hookimpl, param

@dataclass(frozen=True)
class Cost(Metric):
    miss: float = param(5.0, "The cost of a false negative.")
    higher_is_better = False

    def score(self, truth, predictions, classes, positive):
        return np.mean((predictions.labels != truth) * np.where(truth == positive, self.miss, 1))

class Gini(Metric):
    needs = "scores"

    def score(self, truth, predictions, classes, positive):
        scores = np.exp(predictions.scores.classes[:, positive])
        return np.sign(scores[truth == positive, None] - scores[truth != positive]).mean()

@hookimpl
def evalkit_metrics():
    return [Cost, Gini]
"""


@pytest.fixture
def plugin(tmp_path):
    (path := tmp_path / "mine.py").write_text(PLUGIN)
    return path


def drifting(rows=1500):
    rng = np.random.default_rng(0)
    label = (rng.random(rows) < np.linspace(0.02, 0.95, rows)).astype(int)
    return pl.DataFrame({"noise": rng.normal(size=rows), "label": label})


def weak_signal(rows=1500):
    rng = np.random.default_rng(0)
    y = (rng.random(rows) < 0.25).astype(int)
    return pl.DataFrame({"x": rng.normal(size=rows) + y, "label": y})


@pytest.mark.parametrize("split", ["progressive", "contiguous"])
@pytest.mark.parametrize("metric", ["roc_auc", "average_precision", "gini"])
def test_a_drifting_prior_is_not_taken_for_skill(metric, split, plugin):
    report = evalkit.compare(drifting(), "logistic", split=split, metric=metric, plugin=plugin)
    [system], majority = report.to_dict()["systems"], report.to_dict()["baselines"][0]
    assert system["gain"]["winner"] is None
    assert system["metrics"]["roc_auc"]["value"] == pytest.approx(0.5, abs=0.05)
    assert majority["metrics"]["roc_auc"]["value"] == 0.5


def test_the_bootstrap_ranks_within_folds_too():
    options = {"split": "progressive(3)", "metric": "roc_auc", "significance": "bootstrap"}
    [pair] = evalkit.compare(drifting(400), ["logistic", "random"], **options).pairs.to_dicts()
    assert abs(pair["difference"]) < 0.1
    assert pair["low"] < 0 < pair["high"]


@pytest.mark.parametrize("classes", [2, 3, 4])
@pytest.mark.parametrize("split", ["leave-one-out", "contiguous({})"])
def test_the_baseline_is_one_answer_however_the_folds_lean(classes, split):
    x, y = np.random.default_rng(0).normal(size=(60, 1)), np.arange(60) * classes // 60
    report = evalkit.compare(
        (x, y), "random", split=split.format(classes), require="random>majority"
    )
    majority = report.to_dict()["baselines"][0]
    assert (majority["correct"], report.exit_status) == (60 // classes, 3)
    assert majority["metrics"]["roc_auc"]["value"] == 0.5


@pytest.mark.parametrize(
    ("metric", "baseline", "value"),
    [
        ("accuracy", "majority", 0.8),
        ("balanced_accuracy", "majority", 0.5),
        ("f1", "constant", 1 / 3),
        ("recall", "constant", 1),
        ("macro_f1", "weighted random", 0.5),
        ("cost(miss=9)", "constant", 0.8),
    ],
)
def test_gains_are_over_the_best_guess_for_the_metric(metric, baseline, value, plugin):
    y, coin = np.arange(5000) % 5 == 0, np.random.default_rng(0).random(5000) < 0.4
    found = evalkit.compare_predictions(y, {"coin": coin}, metric=metric, plugin=plugin).to_dict()
    gain, scores = (
        found["systems"][0]["gain"],
        {b["name"]: b["metrics"] for b in found["baselines"]},
    )
    assert (gain["b"], gain["winner"] == "coin") == (baseline, False)
    assert scores[baseline][found["metric"]]["value"] == pytest.approx(value, abs=0.02)


def test_a_test_file_with_another_majority_does_not_flatter_noise():
    rng = np.random.default_rng(0)
    train, test = ((rng.normal(size=(2000, 1)), rng.random(2000) < p) for p in (0.45, 0.8))
    gain = evalkit.compare(train, "tree", test=test).to_dict()["systems"][0]["gain"]
    assert gain["winner"] == "constant"


@pytest.mark.parametrize(
    ("metric", "weak"),
    [("accuracy", "a"), ("recall", "b"), ("f1", "b"), ("balanced_accuracy", "b"), ("mcc", "b")],
)
def test_a_weak_slice_is_weak_by_the_verdicts_metric(metric, weak):
    # In a, half the rows are positive and 70% are found. In b, a tenth are, and 20% are found.
    cells = [(1, 1), (1, 0), (0, 0), (0, 1)] * 2
    y_true, y_pred = np.repeat(cells, [700, 300, 700, 300, 40, 160, 1760, 40], axis=0).T
    truth = pl.DataFrame({"label": y_true, "part": np.repeat(["a", "b"], 2000)})
    report = evalkit.compare_predictions(truth, {"m": y_pred}, slice="part", metric=metric)
    assert [s["value"] for s in report.to_dict()["slices"] if s["against_rest"]["weak"]] == [weak]
    assert f"where part is {weak}" in report.render()


@pytest.mark.parametrize("miss", [5, 0.2])
def test_the_threshold_is_chosen_for_a_plugins_metric(miss, plugin):
    report = evalkit.compare(weak_signal(), "logistic", metric=f"cost({miss})", plugin=plugin)
    suggested = report.to_dict()["curves"]["logistic"]["suggested"]
    assert suggested["metric"] == report.to_dict()["metric"]
    assert suggested["probability"] == pytest.approx(1 / (1 + miss), abs=0.15)
    assert suggested["gain"]["value"] < 0


@pytest.mark.parametrize("metric", ["recall", "roc_auc", "log_loss"])
def test_no_threshold_is_suggested_for_another_metric_than_the_verdicts(metric):
    report = evalkit.compare(weak_signal(), "logistic", metric=metric)
    assert report.to_dict()["curves"]["logistic"]["suggested"] is None


@pytest.mark.parametrize("metric", ["cost", "cost(miss=9)", "gini"])
def test_a_reopened_run_keeps_a_plugins_metric_or_asks_for_it(metric, plugin, tmp_path):
    pipelines, out = ["logistic", "tree"], tmp_path / "run"
    live = evalkit.compare(weak_signal(300), pipelines, metric=metric, plugin=plugin, out=out)
    with pytest.raises(UsageError, match="--plugin FILE"):
        evalkit.load_report(out)
    assert cli_json("report", out, "--plugin", plugin)["verdict"] == live.verdict
    assert evalkit.load_report(out, metric="accuracy").to_dict()["metric"] == "accuracy"


def rare_positives(found, false_alarms):
    """Predictions for 50 positive rows and then 3,950 negative ones."""
    return np.r_[np.arange(50) < found, np.arange(3950) < false_alarms].astype(int)


@pytest.mark.parametrize(
    ("old", "new", "claim"),
    [
        ((37, 20), (0, 0), "new>=old"),
        ((45, 100), (0, 0), "new>old"),
        ((37, 20), (1, 10), "new>=old"),
    ],
)
def test_a_dead_model_passes_no_gate_unless_the_metric_was_chosen(old, new, claim):
    systems = {"old": rare_positives(*old), "new": rare_positives(*new)}
    options = {"truth": rare_positives(50, 0), "predictions": systems, "margin": 0.02}
    report = evalkit.compare_predictions(**options, require=claim)
    assert report.exit_status == 3
    assert "equivalent" not in report.verdict
    assert "--metric accuracy" in report.to_dict()["requirements"][0]["sentence"]
    assert evalkit.compare_predictions(**options, require=claim, metric="accuracy").exit_status == 0


def test_a_live_model_passes_the_gate():
    systems = {"old": rare_positives(37, 20), "new": rare_positives(35, 25)}
    options = {"require": "new>=old", "margin": 0.02}
    assert evalkit.compare_predictions(rare_positives(50, 0), systems, **options).exit_status == 0


@pytest.mark.parametrize(
    "wrap",
    [
        lambda search: search,
        lambda search: make_pipeline(StandardScaler(), search),
        lambda search: make_pipeline(StandardScaler(), make_pipeline(StandardScaler(), search)),
    ],
)
@pytest.mark.filterwarnings("ignore")
def test_a_search_that_could_score_nothing_fails_with_the_cause(wrap):
    x, y = numbers(classes=2)
    search = GridSearchCV(LogisticRegression(), {"C": [1e-6, 1]}, scoring="f1", cv=2)
    words = ["Yes" if label == y[0] else "No" for label in y]
    report = evalkit.compare((x, words), {"grid": wrap(search)}, folds=2)
    assert report.exit_status == 1
    assert "pos_label" in report.to_dict()["systems"][0]["error"]


@pytest.mark.parametrize(
    "twice", ["--metric f1 --metric mcc", "--folds 3 --folds 4", "--seed 1 --seed 2"]
)
def test_an_option_given_twice_is_refused(twice):
    result = cli("compare", "example:tickets", "nb", *twice.split())
    assert (result.exit_code, "takes one value" in result.output) == (2, True)


def test_the_printed_command_runs(tmp_path):
    options = "--folds", "2", "--details", "--plots", tmp_path, "--plot-format", "png"
    printed = cli("compare", "example:tickets", "nb", *options).stdout.splitlines()[-1]
    assert cli(*shlex.split(printed)[1:]).exit_code == 0


def test_repeats_are_advised_only_where_they_can_be_given(tmp_path):
    saved, advised = tmp_path / "p.csv", {}
    for split in ("stratified", "round-robin"):
        options = {"split": split, "save_predictions": saved}
        report = evalkit.compare(weak_signal(400), ["logistic", "tree"], **options)
        assert "McNemar's test gives" in report.verdict
        advised[split] = "--repeats" in report.verdict
    assert advised == {"stratified": True, "round-robin": False}
    assert "--repeats" not in evalkit.compare_predictions(None, [saved]).verdict


def test_a_chosen_test_applies_to_a_lone_systems_gain():
    report = evalkit.compare(weak_signal(300), "logistic", significance="corrected-t")
    assert report.to_dict()["systems"][0]["gain"]["test"] == "corrected t"


@pytest.mark.parametrize("pipeline", ["keywords([rain])", "top_words"])
@pytest.mark.parametrize("sizes", [(30, 31), (31, 30), (30, 30)])
def test_a_test_label_does_not_change_the_positive_class_that_a_fold_uses(pipeline, sizes):
    x, y = texts(sum(sizes), 2)[0], np.repeat(["a", "b"], sizes)
    flipped = np.r_[["b"], y[1:]] if sizes[0] > sizes[1] else np.r_[y[:-1], ["a"]]
    fold = int(np.flatnonzero(y != flipped)[0]) % 5
    before, after = (run((x, each), [pipeline], split="round-robin(5)") for each in (y, flipped))
    assert np.array_equal(*(each.systems[0].tested[fold].labels for each in (before, after)))


def test_keywords_ask_for_a_positive_class_on_which_the_folds_disagree():
    data = texts(60, 2)[0], np.repeat(["a", "b"], 30)
    with pytest.raises(UsageError, match="--positive"):
        evalkit.compare(data, "keywords([rain])", split="contiguous(3)")
    assert evalkit.compare(data, "keywords([rain])", split="contiguous(3)", positive="a").verdict


LEAKS = {
    "absent": lambda y, rng: np.where(y, rng.random(len(y)) * 100, np.nan),
    "absent category": lambda y, rng: [str(rng.integers(50)) + "x" if k else None for k in y],
    "absent remark": lambda y, rng: [f"left in week {n}" if k else "" for n, k in enumerate(y)],
    "order": lambda y, rng: np.argsort(np.argsort(y + rng.random(len(y)))) * 1.5,
    "value, with errors": lambda y, rng: np.where(y ^ (np.arange(len(y)) < 5), "won", "lost"),
}


@pytest.mark.parametrize("leak", LEAKS.values(), ids=LEAKS)
def test_a_column_that_nearly_gives_the_label_is_named(leak):
    rng = np.random.default_rng(0)
    y = rng.random(400) < 0.5
    columns = {"a": rng.normal(size=400), "refund": leak(y, rng), "label": y}
    [finding] = [
        each["message"]
        for each in evalkit.compare(pl.DataFrame(columns), "columns+tree").to_dict()["findings"]
        if each["code"] == "column_gives_label_away"
    ]
    assert "--ignore refund." in finding


def test_a_leak_is_named_in_a_matrix_and_among_few_groups():
    rng = np.random.default_rng(0)
    y = rng.integers(2, size=400)
    x = np.column_stack([rng.normal(size=400), y + rng.random(400) / 2])
    report = evalkit.compare((x, y), "tree", group=np.arange(400) // 40)
    assert "the column 1 alone" in report.to_dict()["findings"][0]["message"]


def test_the_default_split_is_not_flattered_by_many_small_classes():
    rng, scores = np.random.default_rng(0), []
    tastes = rng.dirichlet(np.full(100, 1.5), 60)

    def sample(rows):
        y = rng.integers(60, size=rows)
        return rng.multinomial(25, tastes[y]), y

    for _ in range(8):
        data = sample(300)
        designs = {}, {"split": "stratified"}, {"test": sample(2000)}
        fitted = data, data, (data[0][:270], data[1][:270])
        reports = (evalkit.compare(d, "nb", **o) for d, o in zip(fitted, designs, strict=True))
        scores.append([report.scores["value"][0] for report in reports])
    default, stratified, on_new_rows = np.mean(scores, axis=0)
    assert default == pytest.approx(on_new_rows, abs=0.02)
    assert stratified > on_new_rows + 0.02


def test_no_roc_curve_shows_skill_that_only_pooling_the_folds_gives():
    assert "roc" in evalkit.compare(drifting(), "logistic").figures()
    report = evalkit.compare(drifting(), "logistic", split="progressive")
    assert "roc" not in report.figures()
    assert "No ROC or precision–recall curve is drawn for logistic" in report.render("html")


def test_a_column_that_cannot_be_a_feature_is_named():
    unusable = {
        "vector": [["a", str(n)] for n in range(100)],
        "weight": [f"{n}x9" for n in range(100)],
    }
    frame = weak_signal(100).with_columns(pl.DataFrame(unusable), empty=pl.lit("NA"))
    [found] = (
        f for f in evalkit.compare(frame, "tree").to_dict()["findings"] if "left_out" in f["code"]
    )
    assert "'vector', 'weight'." in found["message"].replace(" and", ",")


def test_a_leak_that_is_constant_within_a_group_is_named():
    rng, patient = np.random.default_rng(0), np.arange(500) // 5
    y = rng.integers(2, size=100)
    columns = {"stay": (y + rng.random(100) / 2)[patient], "by": patient, "label": y[patient]}
    report = evalkit.compare(pl.DataFrame(columns), "tree", group="by")
    assert "the column 'stay' alone" in report.to_dict()["findings"][0]["message"]


@pytest.mark.parametrize("pipeline", ["logistic", "binned_columns+nb"])
def test_a_flag_that_is_one_or_empty_is_a_feature(pipeline):
    frame = weak_signal(200).with_columns(flag=pl.when(pl.col("label") == 1).then(1))
    assert evalkit.compare(frame, pipeline).scores["value"][0] > 0.95


def test_a_claim_may_name_the_baseline_that_suits_the_metric():
    y, coin = np.arange(5000) % 5 == 0, np.random.default_rng(0).random(5000) < 0.4
    claims = ["coin>majority", "coin>baseline", "exact>baseline"]
    report = evalkit.compare_predictions(y, {"coin": coin, "exact": y}, metric="f1", require=claims)
    assert [each["shown"] for each in report.to_dict()["requirements"]] == [True, False, True]


def test_a_few_one_class_groups_make_no_winner_of_noise():
    patient = np.arange(400) // 40
    data = np.random.default_rng(0).normal(size=(400, 3)), patient % 2
    report = evalkit.compare(data, ["logistic", "knn"], group=patient)
    assert (report.winner, report.to_dict()["design"]["folds"]) == (None, 5)
    assert report.scores["value"].to_list() == pytest.approx([0.5, 0.5], abs=0.07)
    singly = evalkit.compare(data, "logistic", group=patient, split="leave-one-out")
    assert "The groups skew the split" in singly.render()


def time_series(seed):
    """Random walks, and labels from the sums of twenty later draws of other noise."""
    rng = np.random.default_rng(seed)
    label = np.convolve(rng.normal(size=1019), np.ones(20), "valid") > 0
    frame = pl.DataFrame(rng.normal(size=(1000, 3)).cumsum(axis=0), list("abc"))
    day = pl.date(2022, 1, 1) + pl.duration(days=pl.int_range(1000))
    return frame.with_columns(label=label, day=day)


def test_periods_of_a_time_series_are_the_independent_units():
    options = {"split": "progressive", "ignore": "day", "jobs": 1}
    reports = [evalkit.compare(time_series(s), ["logistic", "knn"], **options) for s in range(20)]
    assert sum(report.winner is not None for report in reports) <= 3


@pytest.mark.parametrize(("split", "named"), [("stratified", True), ("progressive", False)])
def test_a_split_that_mixes_neighbours_in_time_is_named(split, named):
    findings = evalkit.compare(time_series(0), "tree", split=split).to_dict()["findings"]
    assert ("neighbours_in_time" in [each["code"] for each in findings]) == named


@pytest.mark.parametrize(
    ("column", "marks"),
    [
        ("is_test", [0, 0, 1]),
        ("train", [True, True, False]),
        ("part", ["training", "val", "Testing"]),
    ],
)
def test_a_column_that_marks_the_test_rows_makes_one_split(column, marks):
    frame = weak_signal(90).with_columns(pl.Series(column, marks * 30))
    [split] = evalkit.splits(frame, split=f"predefined({column})")
    assert split.test.tolist() == list(range(2, 90, 3))


def test_a_numeric_slice_column_may_have_missing_values():
    ages = pl.Series("age", ["NA" if row % 50 == 0 else str(row % 70) for row in range(400)])
    slices = evalkit.compare(weak_signal(400).with_columns(ages), "tree", slice="age").to_dict()[
        "slices"
    ]
    assert [each["value"] for each in slices[4:]] == ["(missing)"]
