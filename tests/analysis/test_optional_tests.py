import numpy as np
import pytest
from scipy import stats as scipy

from evalkit import stats
from evalkit.tasks.classification import TASK
from tests.analysis.runs import beliefs, guesses, judged, k_folds, run_of

RNG = np.random.default_rng(0)
TRUTH = RNG.integers(3, size=300)
A, B = guesses(RNG, TRUTH, 0.8, 3), guesses(RNG, TRUTH, 0.74, 3)


def pair(run, **options):
    return judged(run, only=True, **options).comparisons[0]


def macro_f1(truth, y_pred, axis=-1):
    scores = [
        2
        * ((truth == c) & (y_pred == c)).sum(axis)
        / ((truth == c).sum(axis) + (y_pred == c).sum(axis))
        for c in range(3)
    ]
    return np.mean(scores, axis=0)


def test_tests_on_folds_see_each_folds_score():
    folds = k_folds(300, 2, 5)
    run = run_of(TRUTH, {"a": A, "b": B}, folds)
    a, b = (np.array([macro_f1(TRUTH[f.test], y_pred[f.test]) for f in folds]) for y_pred in (A, B))
    expected = {
        "corrected-t": stats.corrected_t(a, b, 1).p,
        "5x2cv-t": stats.five_by_two_t((a - b).reshape(5, 2)).p,
        "5x2cv-f": stats.five_by_two_f((a - b).reshape(5, 2)).p,
    }
    ours = {name: pair(run, metric="macro_f1", significance=name).p for name in expected}
    assert ours == pytest.approx(expected)
    result = judged(run, only=True, metric="macro_f1", significance="bayes", margin=0.01)
    [bayes] = result.comparisons
    assert bayes.posterior.within == pytest.approx(stats.bayesian_t(a, b, 1, 0.01).within)
    assert f"{bayes.posterior.above:.1%} that a is better" in TASK.verdict(result).notes(bayes)[0]


def test_mcnemar_decides_when_it_is_named():
    run = run_of(TRUTH, {"a": A, "b": B}, k_folds(300, 5))
    result = judged(run, only=True, significance="mcnemar")
    [found] = result.comparisons
    assert (found.p, found.difference.method) == (result.mcnemar(found).p, "Tango")


def test_resampling_cells_agrees_with_scipy_resampling_rows():
    def gap(truth, a, b, axis=-1):
        return macro_f1(truth, a, axis) - macro_f1(truth, b, axis)

    run, many = run_of(TRUTH, {"a": A, "b": B}), {"n_resamples": 3000, "rng": 0}
    ours = pair(run, metric="macro_f1", significance="bootstrap").difference
    theirs = scipy.bootstrap((TRUTH, A, B), gap, paired=True, method="percentile", **many)
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs.confidence_interval), abs=0.006)
    theirs = scipy.permutation_test(
        (A, B), lambda a, b, axis: gap(TRUTH, a, b, axis), permutation_type="samples", **many
    )
    ours = pair(run, metric="macro_f1", significance="permutation")
    assert ours.p == pytest.approx(theirs.pvalue, abs=0.02)


@pytest.mark.parametrize("test", ["bootstrap", "permutation"])
def test_resampling_keeps_groups_whole_and_mirrors(test):
    plain = pair(run_of(TRUTH, {"a": A, "b": B}), significance=test)
    truth, a, b, clusters = (np.tile(each, 4) for each in (TRUTH, A, B, np.arange(300)))
    copied = pair(run_of(truth, {"a": a, "b": b}, clusters=clusters), significance=test)
    assert copied.p == pytest.approx(plain.p, abs=0.015)
    swapped = pair(run_of(TRUTH, {"b": B, "a": A}), significance=test)
    assert (swapped.p, swapped.difference.low) == (plain.p, -plain.difference.high)


@pytest.mark.parametrize("test", ["bootstrap", "permutation"])
def test_resampling_identical_systems_gives_p_one_and_some_width(test):
    result = pair(run_of(TRUTH, {"a": A, "b": A}), significance=test)
    assert result.p == 1
    assert result.difference.low < 0 < result.difference.high


@pytest.mark.slow
def test_resampling_a_loss_comes_near_the_paired_t():
    rng = np.random.default_rng(1)
    run = run_of(TRUTH, {"a": beliefs(rng, TRUTH, 1.1, 3), "b": beliefs(rng, TRUTH, 1, 3)})
    ours, t = pair(run, metric="brier", significance="permutation"), pair(run, metric="brier")
    assert ours.p == pytest.approx(t.p, abs=0.02)
    assert ours.difference.low == pytest.approx(t.difference.low, abs=0.003)
