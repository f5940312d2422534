import numpy as np
import pytest
from scipy.stats import fisher_exact
from sklearn.metrics import f1_score, recall_score
from statsmodels.stats.multitest import multipletests

import evalkit
from evalkit import stats
from evalkit.core import limits
from tests import experiments
from tests.analysis.runs import beliefs, diagnosis, guesses, k_folds


@pytest.mark.parametrize("folds", [None, k_folds(3000, 5), k_folds(3000, 5, repeats=2)])
def test_a_planted_weak_slice_is_found(folds):
    random = np.random.default_rng(0)
    truth, town = random.integers(2, size=3000), random.choice(list("abcdef"), 3000)
    weak = guesses(random, truth, np.where(town == "d", 0.55, 0.85))
    systems = {"new": weak, "old": guesses(random, truth, 0.85)}
    found = diagnosis(truth, systems, folds, columns={"town": town}).slices
    assert [(s.value, gap.winner) for s in found for gap in s.comparisons if gap.winner] == [
        ("d", "old")
    ]
    alone = diagnosis(truth, {"new": weak}, folds, columns={"town": town}).slices
    assert [each.value for each in alone if each.weak] == ["d"]


@pytest.mark.slow
@pytest.mark.parametrize(("systems", "folds"), [(2, None), (3, k_folds(400, 4))])
def test_equal_systems_seldom_raise_an_alarm(systems, folds):
    random, runs, winners, weak, unadjusted = np.random.default_rng(0), 200, 0, 0, 0
    for _ in range(runs):
        truth, town = random.integers(2, size=400), random.choice(list("abcde"), 400)
        answers = {f"s{n}": guesses(random, truth, 0.75) for n in range(systems)}
        found = diagnosis(truth, answers, folds, columns={"town": town}).slices
        winners += any(gap.winner for each in found for gap in each.comparisons)
        weak += any(each.weak for each in found)
        unadjusted += any(gap.p < 0.05 for each in found for gap in each.comparisons)
    assert max(winners, weak) <= 0.06 * runs
    assert folds or unadjusted > 0.1 * runs


def test_classes_get_mcnemar_on_their_own_rows_with_holm():
    random, truth = np.random.default_rng(2), np.arange(600) % 3
    a, b = guesses(random, truth, 0.9, 3), guesses(random, truth, 0.9 - 0.1 * truth, 3)
    found = diagnosis(truth, {"a": a, "b": b}).class_slices
    recalls = [recall_score(truth, each, average=None) for each in (a, b)]
    raw = [
        stats.mcnemar(
            sum((truth == k) & (a == k) & (b != k)), sum((truth == k) & (a != k) & (b == k))
        ).p
        for k in range(3)
    ]
    assert [each.scores["b"].value for each in found] == pytest.approx(recalls[1])
    assert [each.comparisons[0].difference.value for each in found] == pytest.approx(
        recalls[0] - recalls[1]
    )
    assert [s.comparisons[0].p_adjusted for s in found] == pytest.approx(
        multipletests(raw, method="holm")[1]
    )


def test_a_slice_is_tested_against_the_rest_by_fisher():
    truth = np.arange(200) % 2
    y_pred = np.where((np.arange(200) < 30) | (np.arange(200) >= 190), 1 - truth, truth)
    found = diagnosis(truth, {"a": y_pred}, columns={"half": np.arange(200) // 100}).slices
    assert found[0].p_adjusted == pytest.approx(2 * fisher_exact([[70, 30], [90, 10]]).pvalue)
    assert [each.weak for each in found] == [True, False]


def test_slices_use_the_verdicts_metric():
    random, truth = np.random.default_rng(3), np.arange(300) % 3
    side, y_pred = np.arange(300) < 120, guesses(random, truth, 0.7, 3)
    found = diagnosis(truth, {"a": y_pred}, columns={"side": side}, metric="macro_f1").slices
    expected = [
        f1_score(truth[side == each], y_pred[side == each], average="macro") for each in (0, 1)
    ]
    assert [each.scores["a"].value for each in found] == pytest.approx(expected)


def test_a_slice_on_which_the_metric_is_undefined_has_no_p():
    random, truth = np.random.default_rng(3), np.arange(100) % 2
    systems = {name: beliefs(random, truth, 1) for name in "ab"}
    found = diagnosis(truth, systems, columns={"kind": truth}, metric="roc_auc").slices
    assert [(gap.p, gap.winner) for each in found for gap in each.comparisons] == [(None, None)] * 2


def test_lengths_and_numbers_come_in_quarters_and_rare_values_together():
    truth, numbers = np.arange(120) % 2, np.arange(120)
    columns = {"age": [*range(100), *[None] * 20], "name": [f"n{n:03}" for n in numbers]}
    found = diagnosis(truth, {"a": truth}, columns=columns, text=["é" * (n + 1) for n in numbers])
    sizes = {(each.by, each.value): each.rows for each in found.slices}
    assert sizes["text length", "1 to 30"] == sizes["text length", "91 to 120"] == 30
    assert [sizes["age", name] for name in ("0 to 24", "75 to 99", "(missing)")] == [25, 25, 20]
    assert sizes["name", "(all others)"] == 120 - limits.SLICES + 1


def test_a_saved_run_remembers_its_slices_and_names_a_column_it_lacks(tmp_path):
    first = evalkit.compare(
        experiments.table(), "columns+knn", slice="colour", out=tmp_path, folds=2
    )
    assert "colour: (missing)" in str(first)
    assert evalkit.load_report(tmp_path).to_dict()["slices"] == first.to_dict()["slices"]
    with pytest.raises(evalkit.EvalkitError, match="did not keep a column 'town'"):
        evalkit.load_report(tmp_path, slice="town")
