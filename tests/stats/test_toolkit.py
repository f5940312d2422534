import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats as scipy
from sklearn.metrics import roc_auc_score

from evalkit import stats
from evalkit.core.errors import EvalkitError

pairs = st.lists(
    st.tuples(*[st.integers(0, 10).map(lambda x: x / 10)] * 2), min_size=2, max_size=12
)


@pytest.mark.parametrize(
    "test",
    [
        stats.paired_t,
        lambda a, b: stats.corrected_t(a, b, 1 / 9),
        lambda a, b: stats.paired_bootstrap(a, b, resamples=199),
        lambda a, b: stats.paired_permutation(a, b, resamples=199),
        lambda a, b: stats.group_jackknife(a, b, np.arange(len(a)) % 3),
    ],
)
@given(pairs)
def test_swapping_mirrors_a_difference(test, scores):
    a, b = np.array(scores).T
    one, other = test(a, b), test(b, a)
    assert one.low <= one.value <= one.high
    assert 0 < one.p == pytest.approx(other.p)
    assert one.value == pytest.approx(-other.value)
    if one.value:
        assert (one.low, one.high) == pytest.approx((-other.high, -other.low))


def test_the_bootstrap_agrees_with_scipy():
    a, b = np.random.default_rng(0).random((2, 300)) < [[0.8], [0.7]]
    theirs = scipy.bootstrap([a * 1.0 - b], np.mean, method="percentile", rng=0).confidence_interval
    ours = stats.paired_bootstrap(a, b)
    assert (ours.low, ours.high) == pytest.approx(tuple(theirs), abs=0.004)


def test_permuting_right_and_wrong_rows_is_the_exact_mcnemar_test():
    a, b = np.repeat([[1, 0, 1], [0, 1, 1]], [20, 10, 70], axis=1)
    assert stats.paired_permutation(a, b).p == pytest.approx(
        scipy.binomtest(10, 30).pvalue, abs=0.01
    )


def test_the_bayesian_posterior_is_a_t_with_the_corrected_scale():
    gaps = np.array([0.02, 0.01, 0.03, -0.01, 0.02])
    posterior = scipy.t(4, gaps.mean(), np.sqrt((1 / 5 + 1 / 4) * gaps.var(ddof=1)))
    ours = stats.bayesian_t(gaps, np.zeros(5), 1 / 4, margin=0.01)
    assert (ours.above, ours.below) == pytest.approx((posterior.sf(0.01), posterior.cdf(-0.01)))
    assert ours.above + ours.within + ours.below == pytest.approx(1)


def test_wilcoxon_on_many_pairs_agrees_with_scipy():
    a, b = np.random.default_rng(0).integers(20, size=(2, 400))
    assert stats.wilcoxon(a, b).p == pytest.approx(scipy.wilcoxon(a, b).pvalue)


def test_many_scores_that_differ_only_in_their_last_bits_are_ranked_exactly():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=30_000)
    scores = (1 + (rng.integers(5000, size=30_000) + 999 * truth) * 2.0**-52) * rng.choice(
        [-1, 0, 1, 1], 30_000
    )
    ours = stats.delong(truth, scores, -scores)
    assert ours.a.value == pytest.approx(roc_auc_score(truth, scores), abs=1e-12)


def test_a_plan_has_the_power_that_it_promises():
    plan = stats.power(difference=0.05, disagreement=0.2)
    drawn = np.random.default_rng(0).multinomial(plan.rows, [0.125, 0.075, 0.8], 1000)
    assert np.mean([stats.mcnemar(a, b).p <= 0.05 for a, b, _ in drawn]) == pytest.approx(
        0.8, abs=0.03
    )
    assert stats.power(rows=plan.rows, disagreement=0.2).difference == pytest.approx(0.05, rel=0.01)
    both = stats.power(rows=plan.rows, difference=0.05, disagreement=0.2)
    assert both.power == pytest.approx(0.8, abs=0.002)
    assert stats.power(difference=0.05, disagreement=0.2, folds=10).rows > 2 * plan.rows


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: stats.proportion_interval(5, 3), "5 successes in 3 trials"),
        (lambda: stats.proportion_interval(0, 0), "at least 1, not 0"),
        (lambda: stats.proportion_interval(0.8, 100), "whole number"),
        (lambda: stats.proportion_interval(np.nan, 100), "whole number"),
        (lambda: stats.proportion_interval(1, 10**400), "limit"),
        (lambda: stats.proportion_interval(1, 2, level=95), "between 0 and 1, not 95"),
        (lambda: stats.proportion_interval(1, 2, "wilsen"), "Did you mean 'wilson'"),
        (lambda: stats.binomial_test(1, 2, 80), "between 0 and 1"),
        (lambda: stats.binomial_test(1, 2, 0.5, "up"), "no alternative 'up'"),
        (lambda: stats.mcnemar(-1, 2), "only_a"),
        (lambda: stats.mcnemar("1", 2), "only_a"),
        (lambda: stats.tango_interval(5, 6, 10), "at least 11"),
        (lambda: stats.cochran_q([[0, 2]]), "only 0 and 1"),
        (lambda: stats.holm([0.1, 1.5]), "1.5"),
        (lambda: stats.paired_t([1, 2], [1]), "must pair"),
        (lambda: stats.paired_t([1, np.nan], [1, 2]), r"a\[1\] is missing"),
        (lambda: stats.paired_t(["x", "y"], [1, 2]), "list of numbers"),
        (lambda: stats.five_by_two_t(np.ones((2, 5))), "5 rows of 2"),
        (lambda: stats.delong([1, 1], [1, 2], [1, 2]), "both 0 and 1"),
        (lambda: stats.group_jackknife([1, 0], [0, 0], ["g", "g"]), "one group"),
        (lambda: stats.friedman([[1, 2]]), "2 or more"),
        (lambda: stats.power(disagreement=0.1), "Give a difference"),
        (lambda: stats.power(disagreement=0.1, difference=0.2), "cannot differ"),
        (lambda: stats.power(disagreement=0.1, rows=5), "no difference can be"),
    ],
)
def test_bad_input_gets_a_message(call, message):
    with pytest.raises(EvalkitError, match=message):
        call()


@pytest.mark.slow
def test_importing_loads_no_heavy_library():
    code = "import sys, evalkit.stats; print({'scipy', 'statsmodels', 'polars'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
