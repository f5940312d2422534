import json

import numpy as np
import polars as pl
import pytest
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import brier_score_loss, f1_score, log_loss, roc_auc_score

import evalkit
from evalkit import EvalkitError
from tests.io.predictions.files import (
    CLASSES,
    chances,
    correct,
    findings,
    judged,
    predicted,
    right,
    value,
    write,
)

DATA = predicted()
SHARES = pl.DataFrame(chances(), [f"p_{name}" for name in CLASSES])
SPAM = predicted(classes=("ham", "spam"))["label"]


def test_an_answer_outside_the_classes_is_wrong_and_not_a_class():
    said = ["I cannot answer"] * 4 + [None] * 2 + DATA["label"].to_list()[6:]
    report = judged(DATA["label"], {"llm": said})
    assert correct(report) == {"llm": 54}
    assert tuple(report["data"]["classes"]) == CLASSES
    expected = f1_score(DATA["label"], list(map(str, said)), labels=CLASSES, average="macro")
    assert value(report, "macro_f1") == pytest.approx(expected)
    message = findings(report)["invalid_predictions"]
    assert "6 of 60 predictions of llm (10.0%)" in message
    assert "'I cannot answer' (4), no answer (2)" in message


@pytest.mark.parametrize(
    ("truth", "said"),
    [
        (["spam", "ham"], ["Spam.", " HAM"]),
        ([1, -1], ["1.0", f"{-1:.18e}"]),
        ([1, 0], [True, False]),
        ([True, False], [1.0, 0.0]),
        (["NA", "None"], ["NA", "None"]),
        (["1.1", "1.10"], ["1.1", "1.10"]),
        ([0.5, 1.5], [0.5, 1.5]),
    ],
)
def test_spellings_of_a_class(truth, said):
    report = judged(truth * 10, {"same": said * 10, "swapped": said[::-1] * 10})
    assert correct(report) == {"same": 20, "swapped": 0}
    assert "invalid_predictions" not in findings(report)


def test_answers_in_another_vocabulary_are_refused():
    with pytest.raises(EvalkitError, match=r"None of the predictions of a.*'LABEL_0'.*'ham'"):
        judged(SPAM, {"a": ["LABEL_0", "LABEL_1"] * 30})


@pytest.mark.parametrize("metric", ["accuracy", "macro_f1"])
def test_identical_perfect_and_hopeless_systems(metric):
    wrong = DATA["label"].replace(CLASSES, [*CLASSES[1:], CLASSES[0]])
    systems = {"a": DATA["a"], "twin": DATA["a"], "perfect": DATA["label"], "wrong": wrong}
    report = judged(DATA["label"], {**systems, "mute": ["no idea"] * 60}, metric=metric)
    json.dumps(report, allow_nan=False)
    assert (report["comparisons"][0]["p"], report["comparisons"][0]["winner"]) == (1, None)
    assert [value(report, metric, at) for at in (2, 3, 4)] == [1, 0, 0]
    intervals = [each["metrics"][metric] for each in report["systems"]]
    intervals += [each["difference"] for each in report["comparisons"]]
    assert all(each["low"] < each["high"] for each in intervals)


@pytest.mark.parametrize(
    "frame",
    [
        SHARES[:, ::-1],
        SHARES.rename(lambda name: name.replace("_", " ").title()),
        SHARES.rename(lambda name: name[2:])[:, ::-1],
        SHARES.select(pl.all().cast(pl.String).str.replace(".", ",", literal=True)),
    ],
)
def test_probability_columns_are_matched_by_label(frame):
    report = judged(DATA["label"], [write("a.csv", frame)])
    likeliest = np.array(CLASSES)[chances().argmax(axis=1)]
    assert correct(report) == {"a": (likeliest == DATA["label"].to_numpy()).sum()}
    assert value(report, "log_loss") == pytest.approx(log_loss(DATA["label"], chances()))
    auc = roc_auc_score(DATA["label"], chances(), multi_class="ovr")
    assert value(report, "roc_auc") == pytest.approx(auc)


def test_a_stated_prediction_stands_beside_the_probabilities():
    report = judged(DATA["label"], {"a": SHARES.with_columns(prediction=DATA["a"])})
    assert correct(report) == right(DATA, "a")
    shares = DATA["label"].value_counts(normalize=True)["proportion"].to_numpy()
    losses = [each["metrics"]["log_loss"]["value"] for each in report["baselines"]]
    assert losses == pytest.approx([-(shares @ np.log(shares)), np.log(3)])


@pytest.mark.parametrize("classes", [(2, 10, -1), ("2", "10", "-1"), ("b", "a", "C")])
@pytest.mark.parametrize("container", [np.array, list, lambda y: pl.DataFrame({"label": y})])
def test_an_array_is_in_the_order_that_scikit_learn_gives(classes, container):
    codes = np.arange(60) % 3
    x, y = chances() + 0.3 * np.eye(3)[codes], np.array(classes)[codes]
    model = LogisticRegression().fit(x, y)
    report = judged(container(y), {"a": model.predict_proba(x)})
    assert value(report, "accuracy") == pytest.approx(model.score(x, y))
    assert value(report, "log_loss") == pytest.approx(log_loss(y, model.predict_proba(x)))


P = np.r_[0, 1, 0.5, chances(57)[:, 0]]


@pytest.mark.parametrize(
    "given",
    [
        {"a": P},
        {"a": np.c_[1 - P, P].tolist()},
        {"a": pl.DataFrame({"p_spam": P})},
        pl.DataFrame({"a": P, "b": P**2}),
    ],
)
def test_a_vector_is_the_probability_of_the_positive_class(given):
    report = evalkit.compare_predictions(SPAM, given, positive="spam", metric="roc_auc")
    data, truth = report.to_dict(), (SPAM == "spam").to_numpy()
    assert "positive 'spam'" in str(report)
    assert value(data, "accuracy") == pytest.approx(np.mean((P > 0.5) == truth))
    assert value(data, "roc_auc") == pytest.approx(roc_auc_score(truth, P))
    assert value(data, "brier") == pytest.approx(brier_score_loss(truth, P))


def test_a_vector_that_could_be_about_either_class_is_refused():
    truth = ["cat"] * 20 + ["dog"] * 40
    with pytest.raises(EvalkitError, match=r"which class.*--positive"):
        judged(truth, {"a": P})
    report = judged(truth, {"a": P}, positive="cat")
    assert value(report, "roc_auc") == pytest.approx(roc_auc_score(np.array(truth) == "cat", P))


def test_a_class_that_only_the_model_knows_is_a_valid_answer():
    truth = DATA["label"].replace("bird", "cat")
    report = judged(truth, {"a": SHARES.with_columns(prediction=DATA["a"])})
    assert "invalid_predictions" not in findings(report)
    assert value(report, "log_loss") == pytest.approx(log_loss(truth, chances(), labels=CLASSES))


def with_cell(cell):
    return SHARES.cast(pl.String).with_columns(SHARES["p_cat"].cast(pl.String).scatter(3, cell))


@pytest.mark.parametrize(
    ("frame", "message"),
    [
        (with_cell("1.2"), "a.csv, line 5: p_cat is '1.2', not a probability"),
        (with_cell("-0.1"), "line 5: p_cat is '-0.1'"),
        (with_cell("nan"), "line 5: p_cat is 'nan'"),
        (with_cell(None), "line 5: p_cat is empty"),
        (with_cell("0.999"), r"line 5: the probabilities sum to 1\.\d+, not 1"),
        (SHARES.drop("p_dog"), "sum to.*each of the 3 classes"),
        (SHARES * 100, "not logits or percentages"),
        (pl.DataFrame(chances(), ["p_0", "p_1", "p_2"]), "matched by label"),
        (SHARES.with_columns(p_Cat=0.0), "are for the same class"),
        (SHARES.select(prediction="p_cat"), "holds fractions"),
    ],
)
def test_what_is_not_a_probability_is_refused(frame, message):
    with pytest.raises(EvalkitError, match=message):
        judged(DATA["label"], [write("a.csv", frame)])


@pytest.mark.parametrize(
    ("array", "message"),
    [(P * 4 - 2, "not a probability"), (np.c_[P, P], "sum to"), (chances(), "for 3 classes")],
)
def test_arrays_that_are_not_probabilities_are_refused(array, message):
    with pytest.raises(EvalkitError, match=message):
        judged(SPAM, {"a": array}, positive="spam")


def test_rounded_probabilities_are_accepted():
    report = judged(DATA["label"], {"a": chances().round(2)})
    assert value(report, "brier") == pytest.approx(brier_score_loss(DATA["label"], chances()), 0.01)
