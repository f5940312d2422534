import numpy as np
import polars as pl
import pytest

import evalkit
from tests import experiments
from tests.analysis import runs
from tests.analysis.runs import guesses


def findings(data, pipelines="nb", **options):
    report = evalkit.compare(data, pipelines, **options)
    return {each.code: each.message for each in runs.findings(report.result)}


def frame(x, y):
    return pl.DataFrame({"text": x, "label": y})


def sentences(rows=150, classes=3):
    x, y = experiments.texts(rows, classes)
    return [f"{text} n{number}" for number, text in enumerate(x)], y


@pytest.mark.parametrize("split", ["stratified", "holdout", "round-robin", "contiguous"])
def test_a_clean_experiment_has_no_findings(split):
    assert findings(frame(*sentences(300)), split=split) == {}
    assert findings(experiments.table(300), "columns+logistic", split=split) == {}


@pytest.mark.parametrize("split", ["round-robin", "contiguous", "progressive"])
def test_copies_in_training_are_counted_and_scored_apart(split):
    x, y = sentences()
    x, y = x + x[:41], y + y[:41]
    report = evalkit.compare(frame(x, y), "nb", split=split, folds=4)
    run, right = report.result.run, {True: [], False: []}
    for fold, y_pred in zip(run.folds, run.systems[0].tested, strict=True):
        trained = {x[row] for row in fold.train}
        for row, label in zip(fold.test, y_pred.labels, strict=True):
            right[x[row] in trained].append(run.target.classes[label] == y[row])
    [message] = [
        each.message for each in runs.findings(report.result) if each.code == "copies_in_training"
    ]
    assert message.startswith(
        f"{len(right[True])} of the {sum(map(len, right.values()))} test rows"
    )
    assert f"nb {np.mean(right[True]):.1%} and {np.mean(right[False]):.1%}" in message


def test_copies_that_stay_in_one_fold_are_no_finding():
    x, y = sentences()
    assert findings(frame(x + x[:40], y + y[:40])) == {}


def test_a_given_test_set_is_checked_for_copies_by_any_metric():
    x, y = sentences(200, 2)
    found = findings(frame(x[:120], y[:120]), test=frame(x[100:], y[100:]), metric="roc_auc")
    rest = evalkit.compare(frame(x[:120], y[:120]), "nb", test=frame(x[120:], y[120:])).to_dict()
    assert found["copies_in_training"].startswith("20 of the 100 test rows")
    assert (
        f"and {rest['systems'][0]['metrics']['roc_auc']['value']:.3f}."
        in found["copies_in_training"]
    )


def test_identical_rows_of_categories_may_be_chance():
    random = np.random.default_rng(0)
    a, b = random.choice(list("pqr"), (2, 200))
    label = np.where((a == "p") ^ (random.random(200) < 0.15), "yes", "no")
    found = findings(pl.DataFrame({"a": a, "b": b, "label": label}), "columns+logistic")
    assert list(found) == ["repeated_rows"]
    assert found["repeated_rows"].startswith("200 of the 200 test rows")


def test_a_text_with_conflicting_labels():
    x, y = sentences()
    x += ["same", "same", "same", "other", "other", "calm", "calm"]
    y += ["c000", "c000", "c001", "c001", "c002", "c000", "c000"]
    message = findings(frame(x, y))["conflicting_labels"]
    assert message.startswith(
        "2 texts have more than one label, in 5 rows (such as row 150 and row 152"
    )
    assert "must get 2 of them wrong" in message


def test_a_test_class_absent_from_training():
    x, y = sentences(200)
    train = frame(x[:120], y[:120])
    with_new = frame([*x[120:], *(f"new {n}" for n in range(20))], [*y[120:], *["new"] * 20])
    message = findings(train, test=with_new)["class_not_in_training"]
    without = evalkit.compare(train, "nb", test=frame(x[120:], y[120:]))
    assert not without.result.findings
    assert message.startswith("20 of the 100 test rows have a class that training lacked ('new')")
    assert "cannot exceed 80.0%" in message
    assert f"nb {without.to_dict()['systems'][0]['correct'] / 80:.1%}" in message


def test_classes_too_small_to_learn_or_test():
    x, y = sentences()
    found = findings(frame([*x, "u", "v", "w", "z"], [*y, "few", "few", "few", "one"]))
    assert found["small_classes"].startswith(
        "2 of the 5 classes have fewer than 10 rows ('one', 'few')"
    )
    assert "1 with one row" in found["small_classes"]
    assert "2.6% of the rows, but 40% of a macro average" in found["small_classes"]
    assert found["class_not_in_training"].startswith("1 of the 154")


def test_folds_skewed_by_the_order_of_the_file():
    data = frame(*sentences(300)).sort("label", maintain_order=True)
    message = findings(data, split="contiguous", folds=5)["skewed_folds"]
    assert " is 100% of fold " in message
    assert any(f"and {n / 300:.0%} of all rows" in message for n in data["label"].unique_counts())
    assert findings(data, folds=5) == findings(data, split="round-robin", folds=5) == {}


@pytest.mark.parametrize("kind", ["category", "number"])
def test_a_column_that_gives_the_label_away(kind):
    table = experiments.table(200)
    second, noise = (table["label"] == "c001").to_numpy(), np.random.default_rng(0).random(200)
    hint = (
        second + noise / 2
        if kind == "number"
        else [f"k{n}" for n in second * 4 + np.arange(200) % 4]
    )
    table = table.with_columns(hint=pl.Series(hint))
    message = findings(table, "columns+logistic", folds=2)["column_gives_label_away"]
    counts = "198 of 199" if kind == "number" else "192 of 192"
    assert f"leakage: the column 'hint' alone gets {counts} rows" in message
    assert findings(table, "columns+logistic", ignore="hint") == {}


def test_a_column_that_no_pipeline_reads_gives_nothing_away():
    x, y = sentences()
    data = frame(x, y).with_columns(hint=pl.col("label") + "!")
    assert findings(data, folds=3) == {}
    assert "column_gives_label_away" in findings(data, "words+columns+nb", folds=3)


def test_copied_rows_do_not_make_a_column_look_telling():
    table = experiments.table(100).with_columns(name=pl.Series([f"n{n}" for n in range(100)]))
    assert "column_gives_label_away" not in findings(pl.concat([table] * 3), "columns+knn", folds=2)


def judged(truth, answers, **options):
    report = evalkit.compare_predictions(truth, answers, **options)
    return report.to_dict(), {each.code: each.message for each in runs.findings(report.result)}


def test_a_system_not_shown_to_beat_the_baseline():
    random, truth = np.random.default_rng(1), np.arange(200) % 2
    answers = {"good": guesses(random, truth, 0.9), "coin": guesses(random, truth, 0.5)}
    report, found = judged(truth, answers)
    gain = report["systems"][1]["gain"]["difference"]
    assert found["baseline_not_beaten"].startswith(
        "coin is not shown to beat the majority baseline"
    )
    assert (
        f"{-100 * gain['low']:.1f} to {100 * gain['high']:.1f} points"
        in found["baseline_not_beaten"]
    )
    assert judged(truth, {"good": answers["good"]})[1] == {}


def test_imbalance_that_makes_accuracy_misleading():
    truth = (np.arange(1000) < 100).astype(int)
    timid = {"timid": truth * (np.arange(1000) < 40)}
    message = judged(truth, timid)[1]["imbalanced_classes"]
    assert "'0' has 90% of the test rows, and timid scores 94.0%, but 70.0%" in message
    assert judged(truth, timid, metric="macro_f1")[1] == {}
    assert judged(truth, {"keen": truth * (np.arange(1000) < 95)})[1] == {}


@pytest.mark.slow
def test_real_copies(data):
    path, options = data / "reviews/all_sentiment_shuffled.txt", {"split": "round-robin"}
    columns = ["topic", "label", "id", "text"]
    found = findings(path, "lowercase+whitespace+nb", columns=columns, **options)
    assert found["copies_in_training"].startswith("238 of the 5,000")
    assert "(236 exactly, the rest nearly)" in found["copies_in_training"]
    assert "95.8% and 78.9%" in found["copies_in_training"]


@pytest.mark.slow
def test_real_ceiling(data):
    columns = ["label", "id", "date", "query", "user", "text"]
    found = findings(
        data / "tweets/train_20k.csv", test=data / "tweets/test_498.csv", columns=columns
    )
    assert found["class_not_in_training"].startswith("139 of the 498")
    assert "72.1%" in found["class_not_in_training"]


@pytest.mark.slow
def test_real_columns(data):
    found = findings(data / "wals/language.csv", "columns+knn", label="family", split="holdout")
    assert found["column_gives_label_away"].startswith(
        "Possible target leakage: the column 'genus'"
    )
    assert "112 with one row" in found["small_classes"]
    votes = findings(data / "tables/vote.arff", "columns+logistic")
    assert list(votes) == ["repeated_rows"]


def test_groups_shared_with_a_given_test_set_are_counted():
    rows = frame(*sentences()).with_columns(by=np.arange(150) // 10)
    found = findings(rows[:95], test=rows[95:], group="by")
    assert found["groups_in_training"].startswith("5 of the 55 test rows")
    assert "groups_in_training" not in findings(rows[:100], test=rows[100:], group="by")
