"""Each design's rule, against the formula written out plainly."""

from dataclasses import replace

import numpy as np
import pytest
from scipy import stats as scipy
from sklearn import metrics as sk

from evalkit import stats
from evalkit.analysis.design import Design
from evalkit.analysis.intervals_and_tests import estimate, estimate_difference
from evalkit.core.errors import ComponentError
from evalkit.metrics.base import Metric
from evalkit.metrics.measurement import Undefined
from evalkit.tasks.classification import TASK
from tests.analysis.runs import METRICS, beliefs, fold, guesses, judged, k_folds, run_of, verdict

N = 200
RNG = np.random.default_rng(0)
TRUTH = RNG.integers(2, size=N)
P, Q = beliefs(RNG, TRUTH, 1.5), beliefs(RNG, TRUTH, 0.8)
A, B = P.argmax(axis=1), Q.argmax(axis=1)
GAPS = (A == TRUTH) * 1.0 - (B == TRUTH)
PAIR = {"a": P, "b": Q}


def ends(result):
    return result.value, result.low, result.high


def around(value, variance, df=np.inf):
    reach = scipy.t.isf(0.025, df) * np.sqrt(variance)
    return pytest.approx((value, value - reach, value + reach))


def jackknife(statistic, parts, about=None):
    values = np.array([statistic(parts != part) for part in np.unique(parts)])
    return (len(values) - 1) * np.mean((values - (about or values.mean())) ** 2)


def wilson(p, size, z):
    reach = z * np.sqrt(p * (1 - p) / size + z**2 / (4 * size**2))
    return pytest.approx(
        (p, *((p + z**2 / (2 * size) + s * reach) / (1 + z**2 / size) for s in (-1, 1)))
    )


def bonett_price(gaps):
    n = len(gaps) + 2
    return ((np.abs(gaps).sum() + 2) / n - (gaps.sum() / n) ** 2) / n


def test_one_test_set_gets_wilson_mcnemar_and_tango():
    result = judged(run_of(TRUTH, PAIR), against=0.8)
    pair, a, right = result.comparisons[0], result.systems[0], (A == TRUTH).sum()
    report = result.class_report(a)
    counts = (GAPS > 0).sum(), (GAPS < 0).sum()
    assert pair.difference == stats.tango_interval(*counts, N)
    assert pair.p == result.mcnemar(pair).p == stats.mcnemar(*counts).p
    assert result.mcnemar(pair).p_exact == pytest.approx(
        scipy.binomtest(counts[0], sum(counts)).pvalue
    )
    assert a.scores["accuracy"] == report.wilson == stats.proportion_interval(right, N)
    binomial = report.binomial_test(0.8)
    assert binomial.p_design == binomial.p == scipy.binomtest(right, N, 0.8).pvalue
    (_, fp), (fn, tp) = report.matrix()
    assert report.matrix().tolist() == sk.confusion_matrix(TRUTH, A).tolist()
    assert ends(a.scores["f1"]) == pytest.approx(ends(stats.f1_interval(tp, fp, fn)))
    assert a.scores["precision"] == report.classes["c00001"].precision
    assert ends(a.scores["recall"]) == wilson(tp / (tp + fn), tp + fn, scipy.norm.isf(0.025))


def test_macro_f1_gets_the_padded_jackknife():
    truth = np.arange(45) % 3
    a, b = (guesses(np.random.default_rng(seed), truth, 0.7, 3) for seed in (1, 2))

    def f1(y_pred, rows=slice(None)):
        return sk.f1_score(truth[rows], y_pred[rows], average="macro")

    pads = [2 / 9 * np.sum(1 / (15 + np.bincount(y_pred) + 1) ** 2) for y_pred in (a, b)]
    result = judged(run_of(truth, {"a": a, "b": b}), metric="macro_f1")
    alone = jackknife(lambda rows: f1(a, rows), np.arange(45)) + pads[0]
    paired = jackknife(lambda rows: f1(a, rows) - f1(b, rows), np.arange(45)) + np.mean(pads)
    assert ends(result.systems[0].scores["macro_f1"]) == around(f1(a), alone)
    assert ends(result.comparisons[0].difference) == around(f1(a) - f1(b), paired)


def test_auc_gets_delong_and_losses_the_paired_t():
    run, delong = run_of(TRUTH, PAIR), stats.delong(TRUTH, P[:, 1], Q[:, 1])
    auc, loss = judged(run, metric="roc_auc"), judged(run, metric="log_loss").comparisons[0]
    assert auc.comparisons[0].p == pytest.approx(delong.difference.p)
    assert ends(auc.systems[0].scores["roc_auc"]) == pytest.approx(ends(delong.a))
    theirs = scipy.ttest_rel(*(-np.log(each[np.arange(N), TRUTH]) for each in (P, Q)))
    assert (loss.p, loss.winner) == (pytest.approx(theirs.pvalue), "a")
    assert ends(loss.difference)[1:] == pytest.approx(tuple(theirs.confidence_interval()))


@pytest.mark.parametrize(("k", "repeats"), [(10, 1), (3, 1), (5, 3), (N, 1)])
def test_the_k_fold_rule(k, repeats):
    rng, folds = np.random.default_rng(k), k_folds(N, k, repeats)
    a, b = (tuple(guesses(rng, TRUTH, p) for _ in range(repeats)) for p in (0.8, 0.7))
    table = []
    for repeat in range(repeats):
        part = np.empty(N, int)
        for at, each in enumerate(folds[repeat * k : (repeat + 1) * k]):
            part[each.test] = at
        right = a[repeat] == TRUTH
        gaps = right * 1.0 - (b[repeat] == TRUTH)
        by_fold = [jackknife(lambda rows, x=x: x[rows].mean(), part) for x in (gaps, right)]
        table.append((gaps.mean(), right.mean(), *by_fold, bonett_price(gaps)))
    gap, p, gap_fold, p_fold, gap_row = np.mean(table, axis=0)
    c, df = 1 + k / (k - 1), repeats * (k - 1)
    result = judged(run_of(TRUTH, {"a": a, "b": b}, folds))
    pair, first = result.comparisons[0], result.systems[0]
    layout, report = result.design.layout, result.class_report(first)
    variance = c * max(gap_fold, gap_row)
    assert ends(pair.difference) == around(gap, variance, df)
    assert pair.p == pytest.approx(2 * scipy.t.sf(abs(gap) / np.sqrt(variance), df))
    size = min(N, p * (1 - p) / p_fold) / c
    assert ends(first.scores["accuracy"]) == wilson(p, size, scipy.t.isf(0.025, df))
    assert (layout.folds, len(layout.repeats), report.tested) == (k, repeats, N)
    assert report.fold_correct == [(a[0] == TRUTH)[each.test].sum() for each in folds[:k]]


@pytest.mark.parametrize("k", [4, 50])
@pytest.mark.parametrize(
    ("metric", "peer"),
    [("roc_auc", sk.roc_auc_score), ("average_precision", sk.average_precision_score)],
)
def test_a_ranking_metric_is_the_mean_of_the_folds_that_have_both_classes(metric, peer, k):
    folds = k_folds(N, k)
    mixed = [each.test for each in folds if len(set(TRUTH[each.test])) == 2]
    result = judged(run_of(TRUTH, PAIR, folds), metric=metric)
    expected = np.mean([peer(TRUTH[test], P[test, 1]) for test in mixed])
    assert result.systems[0].scores[metric].value == pytest.approx(expected)
    left_out = [each.count for each in result.findings if hasattr(each, "count")]
    assert left_out == ([] if k == 4 else [k - len(mixed)])


def test_scores_of_single_rows_are_not_ranked():
    result = judged(run_of(TRUTH, PAIR, k_folds(N, N)), metric="roc_auc")
    assert "each fold tests only one class" in result.systems[0].scores["roc_auc"].reason


def test_large_folds_are_scored_in_place_with_the_same_result():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=60_000)
    p = beliefs(rng, truth, 1)
    run = run_of(truth, {"a": p, "flat": np.full_like(p, 0.5)}, k_folds(60_000, 3))
    result = judged(run, jobs=2)
    a, flat = (each.scores for each in result.systems)
    assert a["log_loss"].value == pytest.approx(sk.log_loss(truth, p))
    by_fold = [sk.average_precision_score(truth[at::3], p[at::3, 1]) for at in range(3)]
    assert a["average_precision"].value == pytest.approx(np.mean(by_fold))
    assert (flat["roc_auc"].value, flat["average_precision"].value) == pytest.approx(
        (0.5, truth.mean())
    )
    assert a == judged(run, jobs=1).systems[0].scores


def test_random_holdouts_get_the_corrected_t():
    folds = [fold(np.sort(np.random.default_rng(j).permutation(N)[:40]), N, j) for j in range(6)]
    gaps = np.array([GAPS[each.test].mean() for each in folds])
    pair = judged(run_of(TRUTH, PAIR, folds)).comparisons[0]
    assert ends(pair.difference) == around(gaps.mean(), (1 / 6 + 40 / 160) * gaps.var(ddof=1), 5)


def test_progressive_splits_are_one_test_set_about_these_models():
    folds = [fold(range(at, at + 50), N, unused=range(at + 50, N)) for at in (50, 100, 150)]
    result = judged(run_of(TRUTH, PAIR, folds))
    assert result.comparisons[0].p == stats.mcnemar((GAPS[50:] > 0).sum(), (GAPS[50:] < 0).sum()).p
    assert verdict(result)[0].startswith("As these models were fitted, a is more accurate")


@pytest.mark.parametrize("duplicates", [1, 5])
def test_copying_rows_within_groups_adds_no_evidence(duplicates):
    clusters = np.arange(N) // 2
    run = run_of(
        np.repeat(TRUTH, duplicates),
        {"a": np.repeat(A, duplicates), "b": np.repeat(B, duplicates)},
        clusters=np.repeat(clusters, duplicates),
    )
    result, grouped = judged(run), stats.group_jackknife(A == TRUTH, B == TRUTH, clusters)
    pair, right = result.comparisons[0], A == TRUTH
    assert pair.p == pytest.approx(max(grouped.p, result.mcnemar(pair).p))
    assert pair.difference.low <= grouped.low + 1e-12
    size = min(N * duplicates, right.var() / jackknife(lambda rows: right[rows].mean(), clusters))
    expected = wilson(right.mean(), size, scipy.t.isf(0.025, N / 2 - 1))
    assert ends(result.systems[0].scores["accuracy"]) == expected


def test_per_class_scores_allow_for_groups_and_folds():
    clusters = np.arange(N) % 130
    folds = [fold(np.flatnonzero(clusters % 5 == f), N) for f in range(5)]
    result = judged(run_of(TRUTH, PAIR, folds, clusters=clusters))
    score = result.class_report(result.systems[0]).classes["c00000"]
    p, rows = TRUTH[A == 0] == 0, (A == 0).sum()
    spread = [
        jackknife(lambda kept: p[kept[A == 0]].mean(), parts, about)
        for parts, about in ((clusters, p.mean()), (clusters % 5, None))
    ]
    size = min(rows, p.var() / max(spread)) / (1 + 5 / 4)
    assert ends(score.precision) == wilson(p.mean(), size, scipy.t.isf(0.025, 4))


def test_a_single_group_cannot_show_a_winner():
    result = judged(run_of(TRUTH, PAIR, clusters=np.zeros(N, int)))
    assert result.comparisons[0].p > 0.5
    assert result.systems[0].scores["accuracy"].low < 0.1


def test_a_subset_of_rows_is_judged_like_a_run_of_those_rows():
    chosen, metric = np.arange(N) < 120, METRICS["brier"]
    run = run_of(TRUTH, PAIR, k_folds(N, 4))
    a, b = (each.tested for each in run.systems)
    alone = judged(
        run_of(TRUTH[:120], {"a": P[:120], "b": Q[:120]}, k_folds(120, 4)), metric="brier"
    )
    design = Design.of(run.rows, run.folds).restrict(chosen)
    assert (
        estimate_difference(design, metric, a, b, 0.95).estimate == alone.comparisons[0].difference
    )
    about_first = replace(design, target=replace(design.target, positive=0))
    recall = estimate(about_first, METRICS["recall"], a, 0.95)
    assert recall == alone.class_report(alone.systems[0]).classes["c00000"].recall
    assert estimate(design.restrict(~chosen), metric, a, 0.95) == Undefined("no rows were tested")


class ErrorRate(Metric):
    """The share of rows labelled wrongly."""

    higher_is_better = False

    def score(self, truth, predictions, classes, positive):
        return np.mean(truth != predictions.labels)


def test_a_plugin_metric_needs_only_a_score():
    options = {"metric": "error_rate", "metrics": {"error_rate": ErrorRate()}}
    result = judged(run_of(TRUTH, PAIR), **options)
    pair = result.comparisons[0]
    assert (pair.p, pair.winner) == (pytest.approx(scipy.ttest_1samp(GAPS, 0).pvalue), "a")
    assert "a has a lower error rate than b" in TASK.verdict(result).pair_sentence(pair)
    pair = judged(run_of(TRUTH, PAIR, k_folds(N, 5)), **options).comparisons[0]
    variance = max(jackknife(lambda rows: GAPS[rows].mean(), np.arange(N) % k) for k in (5, N))
    assert ends(pair.difference) == around(-GAPS.mean(), (1 + 5 / 4) * variance, 4)


def test_a_metric_that_breaks_is_named():
    metrics = {"broken": type("Broken", (Metric,), {})()}
    with pytest.raises(ComponentError, match="metric broken failed with NotImplementedError"):
        verdict(judged(run_of(TRUTH, PAIR), metric="broken", metrics=metrics))
