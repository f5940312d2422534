import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalkit import stats
from evalkit.analysis.evaluation import check_test_options
from evalkit.core.errors import EvalkitError
from evalkit.core.options import TestOptions
from evalkit.core.target import NO_CLASS
from evalkit.metrics.measurement import Undefined
from evalkit.report import numbers
from evalkit.tasks.classification import TASK
from tests.analysis.runs import METRICS, beliefs, fold, guesses, judged, k_folds, run_of, verdict

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


@st.composite
def experiments(draw):
    """Small and awkward: absent classes, zeros, perfect and useless systems, odd groups."""
    rng = np.random.default_rng(draw(st.integers(0, 9999)))
    rows, classes = draw(st.sampled_from([3, 4, 8, 60])), draw(st.integers(2, 4))
    truth = rng.choice(classes, rows, p=rng.dirichlet(np.ones(classes)))
    skills = st.sampled_from([-50, 0, 1, 3, 50])
    systems = {
        name: rng.multinomial(5, beliefs(rng, truth, draw(skills), classes)) / 5 for name in "ab"
    }
    holdouts = [fold(np.sort(rng.permutation(rows)[: rows // 2]), rows, j) for j in range(3)]
    designs = [None, [fold([0], rows)], k_folds(rows, 3, 2), k_folds(rows, rows), holdouts]
    clusters = draw(
        st.sampled_from([None, None, *rng.integers([[1], [3], [rows]], size=(3, rows)).tolist()])
    )
    return (
        truth,
        systems,
        {"folds": draw(st.sampled_from(designs)), "clusters": clusters, "classes": classes},
    )


@given(experiments())
def test_every_interval_has_width_holds_its_estimate_and_stays_in_range(experiment):
    truth, systems, design = experiment
    result = judged(run_of(truth, systems, **design), against=0.5)
    for each in (*result.systems, *result.baselines):
        scores = list(each.scores.items())
        for one in result.class_report(each).classes.values():
            scores += [("precision", one.precision), ("recall", one.recall), ("f1", one.f1)]
        for name, score in scores:
            if not isinstance(score, Undefined):
                least, most = METRICS[name].bounds_for(result.run.target)
                assert least <= score.low <= score.value <= score.high <= most, name
                assert score.high - score.low > 1e-9, name
        assert 0 <= result.class_report(each).binomial_test(0.5).p_design <= 1


@pytest.mark.parametrize("metric", ["accuracy", "f1", "macro_f1", "mcc", "roc_auc", "log_loss"])
@given(experiments())
def test_swapping_mirrors_and_a_winners_interval_excludes_zero(metric, experiment):
    truth, systems, design = experiment
    one, other = (
        judged(run_of(truth, each, **design, baselines={}), metric=metric, only=True).comparisons[0]
        for each in (systems, dict(reversed(systems.items())))
    )
    assert (one.winner, one.p) == (other.winner, pytest.approx(other.p))
    if not isinstance(gap := one.difference, Undefined):
        mirrored = -other.difference.high, -other.difference.value, -other.difference.low
        assert (gap.low, gap.value, gap.high) == pytest.approx(mirrored)
        assert gap.low <= gap.value <= gap.high
        assert gap.high - gap.low > 1e-9
        assert one.winner is None or gap.low > 0 or gap.high < 0


@pytest.mark.parametrize("metric", METRICS)
def test_the_order_of_rows_changes_nothing_and_identical_systems_get_p_one(metric):
    rng = np.random.default_rng(0)
    truth, clusters = rng.integers(3, size=80), rng.integers(60, size=80)
    p, q = beliefs(rng, truth, 1, 3), beliefs(rng, truth, 2, 3)
    one, other = (
        judged(
            run_of(truth[o], {"a": p[o], "b": q[o], "c": p[o]}, clusters=clusters[o]),
            metric=metric,
            only=True,
        )
        for o in (np.arange(80), rng.permutation(80))
    )
    assert verdict(one) == verdict(other)
    assert one.comparisons[0].p == pytest.approx(other.comparisons[0].p)
    same = one.comparisons[1]
    assert (same.p, same.difference.value) == (1, 0)
    assert same.difference.low < 0 < same.difference.high


def counted(only_a, only_b, rows=1000, folds=None, **more):
    """Two systems with these discordant rows, and otherwise right."""
    truth, row = np.arange(rows) % 2, np.arange(rows)
    systems = {"new": truth ^ (row >= rows - only_b), "old": truth ^ (row < only_a), **more}
    return run_of(truth, systems, folds)


def test_a_win_on_one_test_set_is_about_these_models():
    assert verdict(judged(counted(60, 20))) == (
        "new is more accurate than old on data like this test set: by 4.0 points "
        "(95% confidence interval 2.3 to 5.8; p = 5.7e-06, mid-p McNemar).",
    )


def test_a_win_under_k_fold_is_about_the_methods():
    result = judged(counted(20, 90, folds=k_folds(1000, 10)))
    assert verdict(result)[0].startswith(
        "Trained on about 900 rows like these, old is more accurate than new"
    )


def test_an_inconclusive_verdict_says_what_would_settle_it():
    result = judged(counted(55, 45))
    pair, plan = result.comparisons[0], stats.power(difference=0.01, disagreement=0.1)
    assert verdict(result)[0].startswith(
        "Not enough evidence to say which is better: new − old is plausibly between −1.0 and 3.0"
    )
    assert pair.rows_needed == pytest.approx(plan.rows, rel=0.05)
    detectable = stats.power(rows=1000, disagreement=0.1).difference
    assert pair.detectable == pytest.approx(detectable, rel=0.05)
    assert "about 2.8 points" in verdict(result)[1]


def test_the_verdict_says_why_mcnemar_does_not_decide_under_k_fold():
    result = judged(counted(60, 30, folds=k_folds(1000, 10)))
    assert result.mcnemar(result.comparisons[0]).p < 0.05 < result.comparisons[0].p
    assert "ignores variation from training" in verdict(result)[1]
    assert "--repeats" not in verdict(result)[1]  # These folds cannot be repeated.


def test_a_winner_needs_holms_p_and_baselines_are_outside_the_family():
    alone, result = judged(counted(5, 0)), judged(counted(5, 0, twin=np.arange(1000) % 2))
    pair = result.comparisons[0]
    assert (alone.comparisons[0].winner, pair.winner) == ("new", None)
    assert pair.p_adjusted == pytest.approx(3 * pair.p)
    assert "among several pairs" in TASK.verdict(result).notes(pair)[0]
    assert result.gains["new"] == alone.gains["new"]


@pytest.mark.parametrize(
    ("counts", "margin", "equivalent", "words"),
    [
        ((10, 10), 0.02, True, "equivalent within the margin of 2 points"),
        ((10, 10), 0.005, False, "Not enough evidence"),
        ((12, 0), 0.03, True, "too small to matter"),
    ],
)
def test_equivalence_needs_the_interval_inside_the_margin(counts, margin, equivalent, words):
    result = judged(counted(*counts), margin=margin)
    assert result.comparisons[0].equivalent is equivalent
    assert words in " ".join(verdict(result))


def test_claims():
    shown = {"new>old": True, "old > new": False, "old>=new": False, "new>=old": True}
    shown |= {"new>majority": True, "majority>=new": False, "a>b>old": False}
    result = judged(counted(60, 20, **{"a>b": None}), margin=0.05, require=tuple(shown))
    assert {each.claim.text: each.shown for each in result.requirements} == shown
    assert judged(counted(60, 20), margin=0.06, require="old>=new").requirements[0].shown


def test_a_claim_means_better_not_larger():
    rng = np.random.default_rng(0)
    truth = rng.integers(2, size=300)
    run = run_of(truth, {"good": beliefs(rng, truth, 2), "poor": beliefs(rng, truth, 0)})
    claims = ("good>poor", "good>=poor", "poor>good", "poor>=good")
    result = judged(run, metric="log_loss", margin=0.01, require=claims)
    assert [each.shown for each in result.requirements] == [True, True, False, False]


@pytest.mark.parametrize(
    ("metric", "options", "message"),
    [
        ("accuracy", {"require": "new"}, "not a claim"),
        ("accuracy", {"require": "nw>old"}, "Did you mean 'new'"),
        ("accuracy", {"require": "new>new"}, "with itself"),
        ("accuracy", {"require": "new>=old"}, "needs --margin"),
        ("accuracy", {"margin": 1}, "write 0.01"),
        ("f1", {"significance": "mcnemar"}, "compares accuracies"),
        ("accuracy", {"significance": "bayes"}, "needs cross-validation"),
        ("accuracy", {"significance": "5x2cv-f"}, "--folds 2 --repeats 5"),
        ("roc_auc", {"significance": "permutation"}, "different scales"),
        ("roc_auc", {"significance": "bootstrap"}, "limit"),
    ],
)
def test_what_cannot_work_is_refused_before_training(metric, options, message):
    with pytest.raises(EvalkitError, match=message):
        check_test_options(
            [fold(np.arange(300_000), 300_000)],
            ["new", "old"],
            METRICS[metric],
            TestOptions(**options),
        )


def test_failed_systems_are_left_out_of_the_verdict():
    truth = np.arange(100) % 2
    result = judged(run_of(truth, {"broken": None, "fine": truth}))
    assert ([each.name for each in result.systems], result.comparisons) == (["fine"], ())
    assert verdict(result) == (
        "The accuracy of fine is 100.0% on data like this test set "
        "(95% confidence interval 96.3 to 100.0).",
        "That is better than the majority baseline, by 50.0 points.",
    )
    assert "No system finished" in verdict(judged(run_of(truth, {"broken": None})))[0]


def test_an_undefined_metric_says_why():
    result = judged(counted(0, 0, never=np.zeros(1000, int)), metric="precision")
    assert result.comparisons[1].p is None
    assert (
        verdict(result)[-1]
        == "never has no precision for 'c00001': no row was predicted as this class."
    )
    assert result.gains["new"].b == "random"


def test_a_prediction_that_is_no_class_is_wrong_and_in_no_cell():
    result = judged(run_of([0, 0, 1, 1], {"a": [0, NO_CLASS, 1, 1]}))
    scores, report = result.systems[0].scores, result.class_report(result.systems[0])
    assert (report.matrix().tolist(), report.invalid) == ([[1, 0], [0, 2]], 1)
    assert scores["accuracy"].value == scores["macro_recall"].value == 0.75
    assert scores["macro_precision"].value == 1


def test_ten_thousand_classes_stay_sparse():
    truth = np.arange(20_000) % 10_000
    y_pred = guesses(np.random.default_rng(0), truth, 0.7, 10_000)
    result = judged(
        run_of(truth, {"a": y_pred}, k_folds(20_000, 3), baselines={}),
        metric="macro_recall",
        only=True,
    )
    scores = result.systems[0].scores
    assert len(result.class_report(result.systems[0]).cells) == len(
        set(zip(truth, y_pred, strict=True))
    )
    assert scores["macro_recall"].value == pytest.approx(np.mean(truth == y_pred))


UNEVEN_CLASSES = np.repeat(np.arange(20), [5, 15] * 10)


@pytest.mark.parametrize(
    ("truth", "folds", "options", "codes"),
    [
        (np.arange(200) // 100, 5, {}, []),
        (np.arange(200) // 100, 5, {"metric": "precision"}, ["class_metric_of_these_models"]),
        (np.arange(200) // 100, 5, {"significance": "mcnemar"}, ["test_ignores_training"]),
        (np.arange(200) // 187, 5, {"metric": "roc_auc"}, ["few_rows_to_rank"]),
        (UNEVEN_CLASSES, 5, {}, ["small_classes_flattered"]),
        (np.random.default_rng(0).permutation(UNEVEN_CLASSES), 5, {}, []),
        (np.arange(200) // 10, 5, {}, []),
    ],
)
def test_a_known_weakness_is_named_only_where_it_applies(truth, folds, options, codes):
    rng = np.random.default_rng(0)
    systems = {name: beliefs(rng, truth, 2, truth.max() + 1) for name in "ab"}
    result = judged(run_of(truth, systems, k_folds(200, folds)), only=True, **options)
    assert [each.code for each in result.findings] == codes


def test_numbers_never_hide_which_side_they_are_on():
    assert [numbers.p_equals(p) for p in (0, 5e-9, 0.0496, 0.42, 1)] == [
        "p < 1e-300",
        "p = 5.0e-09",
        "p = 0.0496",
        "p = 0.42",
        "p = 1",
    ]
    assert (
        numbers.interval(stats.Estimate(0.01, -0.0002, 0.02, ""), percent=True) == "−0.02 to 2.00"
    )


def test_a_saved_majority_that_leans_away_from_each_fold_is_not_the_baseline():
    truth, coin = np.arange(60) % 2, np.random.default_rng(0).integers(2, size=60)
    run = run_of(truth, {"coin": coin}, k_folds(60, 60), baselines={"majority": 1 - truth})
    gain = judged(run).gains["coin"]
    assert (gain.b, gain.winner) == ("constant", None)


def test_folds_that_cannot_be_ranked_give_no_degrees_of_freedom():
    truth, wins = (np.arange(300) < 3).astype(int), 0
    for seed in range(200):
        noise = beliefs(np.random.default_rng(seed), truth, 0)
        run = run_of(truth, {"noise": noise, "flat": np.full_like(noise, 0.5)}, k_folds(300, 10))
        wins += judged(run, only=True, metric="roc_auc").comparisons[0].winner is not None
    assert wins <= 14
