"""Every method against R. Where R has no answer, the test states ours."""

import json
import math
from pathlib import Path

import numpy as np
import pytest

from evalkit import stats

VALUES = json.loads(Path(__file__).with_name("r_values.json").read_text())


def cases(kind):
    return pytest.mark.parametrize("case", VALUES[kind])


def close(expected, case=None):
    return pytest.approx(expected, rel=1e-7, abs=case["R"].get("abs_tol", 1e-12) if case else 1e-12)


def p_of(expected):
    return pytest.approx(expected, rel=1e-7, abs=1e-300)


def test_proportion_intervals():
    for case in VALUES["proportion_ci"]:
        k, n, r = case["k"], case["n"], case["R"]
        ours = stats.proportion_interval(k, n, case["method"], case["confidence"])
        # R's Jeffreys interval leaves out an estimate of 0 or 1.
        assert (ours.low, ours.high) == close(
            (r["lower"] * (k > 0), 1 if k == n else r["upper"])
        ), case
        assert ours.low <= ours.value == k / n <= ours.high


def test_binomial_test():
    for case in VALUES["binomial_test"]:
        ours = stats.binomial_test(case["k"], case["n"], case["p0"], case["alternative"])
        assert ours.p == p_of(case["R"]["p"]), case


def test_mcnemar():
    for case in VALUES["mcnemar"]:
        method = {"midp": "mid-p", "chi2_cc": "chi2-corrected"}.get(case["method"], case["method"])
        ours, r = stats.mcnemar(case["b"], case["c"], method), case["R"]
        assert ours.p == p_of(1 if r["p"] == "NaN" else r.get("p_doubled", r["p"])), case
        if "statistic" in r:
            assert ours.statistic == close(0 if r["p"] == "NaN" else r["statistic"]), case


def test_tango_interval():
    for case in VALUES["paired_diff_ci"]:
        n = case["both_right"] + case["a_only"] + case["b_only"] + case["both_wrong"]
        ours, r = (
            stats.tango_interval(case["a_only"], case["b_only"], n, case["confidence"]),
            case["R"],
        )
        expected = r["estimate"], r["lower"], r["upper"]
        assert (ours.value, ours.low, ours.high) == close(expected, case), case


@cases("binary_f1_ci")
def test_f1_interval(case):
    ours, r = stats.f1_interval(case["tp"], case["fp"], case["fn"], case["confidence"]), case["R"]
    assert (ours.value, ours.low, ours.high) == close((r["f1"], r["lower"], r["upper"]))


@cases("cochran_q")
def test_cochran_q(case):
    ours, r = stats.cochran_q(case["correct"]), case["R"]
    expected = (0, 1) if r["p"] == "NaN" else (r["statistic"], r["p"])
    assert (ours.statistic, ours.p, ours.df) == close((*expected, r["df"]))


@cases("p_adjust")
def test_adjustments(case):
    adjust = {"holm": stats.holm, "bh": stats.benjamini_hochberg}[case["method"]]
    given, expected = (
        [np.nan if p == "NA" else p for p in np.atleast_1d(np.array(each, object))]
        for each in (case["p"], case["R"]["adjusted"])
    )
    assert np.array(adjust(given), float) == pytest.approx(expected, rel=1e-7, nan_ok=True)


@cases("delong")
def test_delong(case):
    ours, r = stats.delong(case["y"], case["score_a"], case["score_b"]), case["R"]
    assert (ours.a.value, ours.b.value) == close((r["auc_a"], r["auc_b"]))
    assert (ours.variance_a, ours.variance_b) == close((r["var_a"], r["var_b"]))
    assert ours.covariance == close(r["cov"])
    if r["z"] == "Inf":
        assert 0.001 < ours.difference.p < 0.05
    else:
        assert (ours.difference.statistic, ours.difference.p) == close((r["z"], r["p"]))
    assert ours.a.low < ours.a.high


@cases("nadeau_bengio")
def test_corrected_t(case):
    ours, r = stats.corrected_t(case["a"], case["b"], case["test_over_train"]), case["R"]
    assert (ours.statistic, ours.df, ours.p) == close((r["statistic"], r["df"], r["p"]))


@cases("paired_t")
def test_paired_t(case):
    ours, r = stats.paired_t(case["a"], case["b"]), case["R"]
    if r["p"] == "NaN":
        assert ours.p == 1
    elif r["p"] == "NA":  # Five pairs that differ alike: near the sign test's 0.0625, not 0.
        assert 0.03 < ours.p < 0.07
    else:
        assert (ours.statistic, ours.p) == close((r["statistic"], r["p"]))
    assert ours.low < ours.value < ours.high


@cases("five_by_two")
def test_five_by_two(case):
    t, f, r = stats.five_by_two_t(case["diff"]), stats.five_by_two_f(case["diff"]), case["R"]
    expected = (0, 1, 0, 1) if r["t"] == "NaN" else (r["t"], r["p_t"], r["F"], r["p_F"])
    assert (t.statistic, t.p, f.statistic, f.p) == close(expected)
    assert (f.low > 0 or f.high < 0) == (f.p < 0.05)


@cases("friedman")
def test_friedman(case):
    ours, r = stats.friedman(case["scores"], higher_is_better=case["higher_is_better"]), case["R"]
    n, k = np.shape(case["scores"])
    assert list(ours.mean_ranks) == close(r["mean_ranks"])
    tied = r["chi2_tie_corrected"] == "NaN"
    expected = (0, 1) if tied else (r["chi2_tie_corrected"], r["p_tie_corrected"])
    assert (ours.chi2.statistic, ours.chi2.p) == close(expected)
    if r["iman_davenport_F"] == "Inf":
        assert ours.iman_davenport.p == close(math.factorial(k) ** (1 - n))
    else:
        assert ours.iman_davenport.statistic == close(r["iman_davenport_F"])
        assert ours.iman_davenport.p == close(r["iman_davenport_p"])
    assert stats.nemenyi(k, n) == pytest.approx(r["nemenyi_cd_05"], abs=1e-4)


def test_nemenyi():
    for case in VALUES["nemenyi_q"]:
        k = case["k"]
        q = stats.nemenyi(k, 6, 1 - case["alpha"]) / math.sqrt(k * (k + 1) / 36)
        assert q == close(case["R"]["q"], case), case


@cases("wilcoxon")
def test_wilcoxon(case):
    expected = case["R"]["p_exact_drop_zeros"]
    assert stats.wilcoxon(case["a"], case["b"]).p == p_of(
        1 if expected in ("NA", "NaN") else expected
    )


@cases("clustered_mcnemar")
def test_group_jackknife(case):
    sides = list(zip(case["n"], case["b"], case["c"], strict=True))
    a = np.concatenate([np.arange(n) < b for n, b, _ in sides])
    b = np.concatenate([np.arange(n) >= n - c for n, _, c in sides])
    ours, r = stats.group_jackknife(a, b, np.repeat(range(len(sides)), case["n"])), case["R"]
    assert (ours.value, ours.se) == close((r["estimate"], r["jackknife_se"]))
    assert ours.p == p_of(r["jackknife_p"])
