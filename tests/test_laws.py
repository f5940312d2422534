"""What must hold of a verdict under every splitter and every metric."""

from functools import cache

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binom

from evalkit.core.options import ReportOptions
from evalkit.core.run import Provenance, Run
from evalkit.metrics.base import MetricSet
from evalkit.pipeline.registry import Registry
from evalkit.stats.results import Estimate
from evalkit.tasks.classification import TASK
from tests.analysis.runs import METRICS, beliefs, system
from tests.experiments import run

SPLITS = {
    "stratified": ["stratified(5)", "stratified(3, repeats=2)"],
    "shuffled": ["shuffled(4)"],
    "holdout": ["holdout", "holdout(0.3, repeats=4)"],
    "round-robin": ["round-robin(4)"],
    "contiguous": ["contiguous(4)"],
    "progressive": ["progressive(5)", "progressive(3, shuffle=true)"],
    "leave-one-out": ["leave-one-out"],
    "predefined": ["predefined(site)"],
}
EVERY_SPLIT = [split for splits in SPLITS.values() for split in splits]
REPLICATES = 12


def noise(seed, rows, classes):
    """The features say nothing. The classes are uneven, and drift along the rows."""
    rng = np.random.default_rng(seed)
    drift = np.linspace(0, 1.5, rows)[:, None] * np.arange(classes)
    odds = np.exp(drift - rng.uniform(0, 1.5) * np.arange(classes))
    y = (rng.random(rows)[:, None] > np.cumsum(odds / odds.sum(axis=1)[:, None], axis=1)).sum(1)
    y[: 2 * classes] = np.tile(np.arange(classes), 2)
    columns = {"x": rng.normal(size=rows), "z": rng.normal(size=rows), "label": y}
    return pl.DataFrame(columns | {"site": np.arange(rows) * 4 // rows})


@cache
def noise_run(split, seed):
    data = noise(seed, 60 if split == "leave-one-out" else 600, 2 + seed % 2)
    return run(data, ["gaussian_nb", "tree"], split=split, seed=seed, ignore="site", jobs=1)


def evaluate(result, metric):
    chosen = MetricSet(METRICS, metric).only_primary()
    return TASK.evaluate(result, chosen, ReportOptions())


def test_every_splitter_is_covered():
    assert {entry.name for entry in Registry().builtins("splitter")} == set(SPLITS)


@pytest.mark.slow
@pytest.mark.parametrize("metric", METRICS)
def test_on_noise_no_system_beats_the_baseline_beyond_the_level(metric):
    wins = {}
    for split in EVERY_SPLIT:
        results = (evaluate(noise_run(split, seed), metric) for seed in range(REPLICATES))
        wins[split] = [g.winner == g.a for result in results for g in result.gains.values()]
    # A two-sided test at 5% may be wrong on this side 2.5% of the time.
    overall = [each for won in wins.values() for each in won]
    for won in (*wins.values(), overall):
        assert sum(won) <= binom.ppf(0.999, len(won), 0.025), {k: sum(v) for k, v in wins.items()}


@pytest.mark.parametrize("split", EVERY_SPLIT)
@pytest.mark.parametrize("seed", [0, 1])
def test_a_constant_scores_as_a_constant(split, seed):
    result = noise_run(split, seed)
    majority = TASK.evaluate(result, MetricSet(METRICS, "accuracy"), ReportOptions()).baselines[0]
    [answer] = np.unique(np.concatenate([part.labels for part in majority.system.tested]))
    tested = result.target.values[np.concatenate([fold.test for fold in result.folds])]
    assert majority.scores["accuracy"].value == pytest.approx(np.mean(tested == answer))
    assert majority.scores["roc_auc"].value == 0.5
    assert majority.scores["kappa"].value == pytest.approx(0)
    assert majority.scores["balanced_accuracy"].value == pytest.approx(1 / len(set(tested)))


@pytest.mark.parametrize("split", EVERY_SPLIT)
@settings(max_examples=4)
@given(seed=st.integers(0, 1), draw=st.integers(0, 99), share=st.floats(0.02, 1))
def test_a_strictly_better_system_never_loses(split, seed, draw, share):
    result, rng = noise_run(split, seed), np.random.default_rng(draw)
    y_true, classes = result.target.values, len(result.target.classes)
    worse = beliefs(rng, y_true, 0.5, classes)
    mended = rng.random(len(y_true)) < share
    sure = np.eye(classes)[y_true] * (1 - 1e-9 * classes) + 1e-9
    answers = {"worse": worse, "better": np.where(mended[:, None], sure, worse)}
    systems = tuple(system(name, y_true, each, result.folds) for name, each in answers.items())
    both = Run(result.rows, result.folds, systems, (), Provenance(split))
    for name, metric in METRICS.items():
        [pair] = evaluate(both, name).comparisons
        assert pair.winner != "worse"
        if isinstance(pair.difference, Estimate):
            assert pair.difference.value * (1 if metric.higher_is_better else -1) <= 1e-12, name
