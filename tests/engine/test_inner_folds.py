"""Tuning splits the training rows as the outer splitter splits the data."""

import numpy as np
import polars as pl
import pytest
from sklearn.model_selection import TimeSeriesSplit

from evalkit.builtin.splitters.unstratified import Predefined, Progressive
from evalkit.core.run import Fold
from evalkit.engine.inner_folds import InnerSplitter
from tests.experiments import run


def bursts(rows=1800):
    """Neighbouring rows are nearly copies, so one neighbour is best only if the folds mix them."""
    rng, burst = np.random.default_rng(0), np.arange(rows) // 6
    x = rng.normal(size=(rows // 6, 2))
    y = x[:, 0] + rng.normal(size=len(x)) > 0
    x = x[burst] + rng.normal(scale=0.001, size=(rows, 2))
    site = np.arange(rows) * 6 // rows
    return pl.DataFrame({"a": x[:, 0], "b": x[:, 1], "site": site, "label": y[burst]})


@pytest.mark.parametrize(
    ("split", "k"),
    [
        ("predefined(site)", 101),
        ("contiguous(3)", 101),
        ("progressive(2)", 101),
        (TimeSeriesSplit(2), 101),
        ("stratified(3)", 1),
    ],
)
def test_tuning_chooses_what_suits_the_outer_folds(split, k):
    [system] = run(bursts(), ["knn(k=tune(1, 101))"], split=split, ignore="site").systems
    assert {fit.tuned["knn.k"] for fit in system.fits} == {k}


def inner_folds(splitter, sites):
    outer = Fold(np.arange(100, 120, dtype=np.int32), np.zeros(0, np.int32), 120)
    inner = InnerSplitter(splitter, columns=pl.DataFrame({"site": sites}).cast(pl.String))
    folds = inner.split(outer, np.arange(100, dtype=np.int32) % 2, 0)
    assert all(set(outer.test) <= set(fold.unused) for fold in folds)
    return folds


def test_many_sites_are_merged_into_five_folds():
    sites = np.arange(120) // 5
    folds = inner_folds(Predefined("site"), sites)
    assert [len(fold.test) for fold in folds] == [20] * 5
    assert not any(set(sites[fold.train]) & set(sites[fold.test]) for fold in folds)


def test_time_ordered_inner_folds_train_on_the_past():
    folds = inner_folds(Progressive(), np.arange(120))
    assert [fold.train.max() < fold.test.min() for fold in folds] == [True] * 5


def test_one_training_site_is_shuffled():
    folds = inner_folds(Predefined("site"), ["train"] * 100 + ["test"] * 20)
    assert [len(fold.test) for fold in folds] == [20] * 5
