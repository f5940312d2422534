"""The probabilities that the common tools write are read as they are."""

import numpy as np
import polars as pl
import pytest
from sklearn.metrics import log_loss, roc_auc_score

from evalkit import EvalkitError
from tests.io.predictions.files import CLASSES, chances, findings, judged, predicted, value, write

RANDOM = np.random.default_rng(0)
Y = np.arange(60) % 2
P = np.clip(RANDOM.normal(0.4 + 0.2 * Y, 0.2), 0.02, 0.98)
HARD, TOP = (P > 0.5).astype(int), np.maximum(P, 1 - P)
WORDS = np.array(["no", "yes"])
TRUE, SAID, ROW = WORDS[Y], WORDS[HARD], np.arange(60)
VECTORS = np.c_[1 - P, P].tolist()

LAYOUTS = {
    "class names": {"label": TRUE, "prediction": SAID, "no": 1 - P, "yes": P},
    "scikit-learn": {"y_true": Y, "y_pred": HARD, "y_proba": P},
    "scikit-learn, by number": {"y_true": Y, "y_pred": HARD, "0": 1 - P, "1": P},
    "scikit-learn, lists": {"label": TRUE, "pred": SAID, "probs": list(map(str, VECTORS))},
    "scikit-learn, by position": {"label": TRUE, "pred": SAID, "proba_1": P, "proba_0": 1 - P},
    "the positive class": {"label": Y, "prediction": HARD, "prob_positive": P},
    "a tuned threshold": {"label": Y, "prediction": (P > 0.3).astype(int), "probability": P},
    "the first class": {"label": TRUE, "prediction": SAID, "score": 1 - P},
    "a suffix": {"label": TRUE, "no_proba": 1 - P},
    "tidymodels": {".pred_class": SAID, ".pred_no": 1 - P, ".pred_yes": P, "truth": TRUE},
    "caret": {"pred": SAID, "obs": TRUE, "no": 1 - P, "yes": P, "rowIndex": ROW + 1},
    "mlr3": {"row_ids": ROW, "truth": TRUE, "response": SAID, "prob.yes": P, "prob.no": 1 - P},
    "H2O": {"predict": HARD, "p0": 1 - P, "p1": P, "label": Y},
    "Spark": {"label": Y * 1.0, "probability": list(map(str, VECTORS)), "prediction": HARD * 1.0},
    "PyCaret": {"target": TRUE, "prediction_label": SAID, "prediction_score": TOP},
    "PyCaret, raw": {
        "target": Y,
        "prediction_label": HARD,
        "prediction_score_0": 1 - P,
        "prediction_score_1": P,
    },
    "AutoGluon": {"class": TRUE, "no": 1 - P, "yes": P},
    "a confidence": {"label": TRUE, "my_model": SAID, "confidence": TOP},
}


def assert_scored(report):
    assert value(report, "roc_auc") == pytest.approx(roc_auc_score(Y, P))
    assert value(report, "log_loss") == pytest.approx(log_loss(Y, P))


@pytest.mark.parametrize("layout", LAYOUTS)
def test_layouts(layout):
    report = judged(None, write("a.csv", pl.DataFrame(LAYOUTS[layout])), metric="roc_auc")
    assert_scored(report)
    assert "columns_left_out" not in findings(report)


@pytest.mark.parametrize("vectors", [VECTORS, [{"type": 1, "values": each} for each in VECTORS]])
def test_vectors_in_parquet(vectors):
    frame = pl.DataFrame({"label": Y, "rawPrediction": vectors, "probability": vectors})
    report = judged(None, write("a.parquet", frame.with_columns(prediction=HARD)))
    assert_scored(report)
    assert "rawPrediction" in findings(report)["columns_left_out"]


BEST = [
    {"label": str(label), "score": score} for label, score in zip(SAID, TOP.tolist(), strict=True)
]


@pytest.mark.parametrize(
    ("truth", "output"),
    [
        (TRUE, BEST),
        (TRUE, [[each] for each in BEST]),
        (TRUE, [[{"label": "yes", "score": b}, {"label": "no", "score": a}] for a, b in VECTORS]),
        (Y, pl.DataFrame({"label": [f"LABEL_{each}" for each in HARD], "score": TOP})),
        (Y, pl.DataFrame({"label": HARD, "score": P})),
        (Y, pl.DataFrame({"label": Y, "score": P})),
    ],
)
def test_a_label_with_its_score(truth, output):
    report = judged(truth, {"a": output})
    assert_scored(report)
    assert value(report, "accuracy") == pytest.approx(np.mean(HARD == Y))


def test_a_pipelines_own_labels_are_not_the_truth():
    with pytest.raises(EvalkitError, match=r"seems to be the predicted class.*--truth.*--label"):
        judged(None, {"a": BEST})
    assert value(judged(None, {"a": BEST}, label="label"), "accuracy") == pytest.approx(HARD.mean())


@pytest.mark.parametrize(
    "split",
    [
        {".row": ROW, "id": [f"Fold{row % 5}" for row in ROW], ".config": "Model1"},
        {"rowIndex": ROW, "Resample": [f"Fold{row % 5}.Rep1" for row in ROW]},
        {"row_ids": ROW, "iteration": ROW % 5},
    ],
)
def test_the_folds_of_r_packages(split):
    report = judged(None, pl.DataFrame({**LAYOUTS["tidymodels"], **split}))
    assert (report["design"]["folds"], report["data"]["rows"]) == (5, 60)


def test_each_system_of_a_wide_file_gets_its_own_probabilities():
    columns = {"m1_pred": HARD, "m2_pred": 1 - HARD, "m2_proba": 1 - P, "m1_proba": P}
    assert_scored(report := judged(None, pl.DataFrame({"label": Y, **columns})))
    assert value(report, "roc_auc", 1) == pytest.approx(roc_auc_score(Y, 1 - P))


def test_carets_repeats():
    frames = (
        pl.DataFrame({**LAYOUTS["caret"], "Resample": [f"Fold{row % 5}.Rep{rep}" for row in order]})
        for rep, order in enumerate([ROW, ROW // 3])
    )
    design = judged(None, pl.concat(frames))["design"]
    assert (design["folds"], design["repeats"]) == (5, 2)


def test_several_classes_of_which_the_test_set_lacks_one():
    data = predicted()
    truth = data["label"].replace("bird", "cat")
    report = judged(
        truth, {"a": pl.DataFrame(chances(), list(CLASSES)).with_columns(pred=data["a"])}
    )
    assert value(report, "log_loss") == pytest.approx(log_loss(truth, chances(), labels=CLASSES))


@pytest.mark.parametrize(
    "extra",
    [
        {"score": RANDOM.random(60)},
        {"score": P * 8 - 4},
        {"probability": [None, *P[1:].tolist()]},
        {"latency": P},
        {"baseline": 1 - HARD},
    ],
)
def test_a_column_that_is_not_read_is_named(extra):
    report = judged(None, pl.DataFrame({"label": Y, "prediction": HARD, **extra}))
    assert report["systems"][0]["metrics"].get("roc_auc", {}).get("value") is None
    assert repr(*extra) in findings(report)["columns_left_out"]


@pytest.mark.parametrize(
    ("truth", "said"),
    [(Y, (P * 10).astype(int)), (Y, 2 * HARD - 1), (Y + 1, HARD), (Y + 0.5, (P + 0.5).round(1))],
)
def test_scores_and_other_class_numbers_are_not_taken_for_labels(truth, said):
    said = np.r_[truth[:2], said[2:]] if said.max() > 1 else said
    with pytest.raises(EvalkitError, match=r"scores or other class numbers.*--systems prediction"):
        judged(truth, {"a": said})
    report = judged(truth, {"a": said}, systems=["prediction"])
    assert value(report, "accuracy") == pytest.approx(np.mean(truth == said))


def test_a_number_may_stand_for_no_answer():
    said = np.where(ROW % 3, HARD, -1)
    assert value(judged(Y, {"a": said}), "accuracy") == pytest.approx(np.mean(said == Y))


@pytest.mark.parametrize(("said", "scores"), [(1, P / 2), (0, P / 2), (0, 0.5 + P / 2)])
def test_constant_predictions_do_not_show_whose_probability_it_is(said, scores):
    frame = pl.DataFrame({"label": Y, "prediction": [said] * 60, "y_prob": scores})
    with pytest.raises(EvalkitError, match="p_0 or p_1, or leave it out with --ignore y_prob"):
        judged(None, frame)
    report = judged(None, frame.rename({"y_prob": "p_1"}))
    assert value(report, "roc_auc") == pytest.approx(roc_auc_score(Y, P))
