"""No figure depends on the order of a file's lines, or on what its classes are called."""

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from evalkit.pipeline.registry import Registry
from tests.io.predictions.files import judged, rounded, shuffled

METRICS = [entry.name for entry in Registry(installed=False).builtins("metric")]
NAMES = [("z", "m", "a"), ("10", "2", "-1"), ("yes", "no", "NA"), ("0", "1", "2")]


def make_files(seed, names, design):
    """Two systems' files, whose predictions and probabilities depend only on the seed."""
    random, names = np.random.default_rng(seed), np.array(names)
    items = np.arange(48) // (3 if design == "samples" else 1)
    labels = items % len(names)
    shared = {"id": [f"q{item}" for item in items], "label": names[labels]}
    shared |= {"fold": items // 12} if design == "folds" else {}
    files = {}
    for system, skill in (("a", 1.0), ("b", 0.4)):
        odds = np.exp(random.normal(size=(48, len(names))) + skill * np.eye(len(names))[labels])
        shares = odds / odds.sum(axis=1, keepdims=True)
        columns = {f"p_{name}": share for name, share in zip(names, shares.T, strict=True)}
        files[system] = pl.DataFrame({**shared, "prediction": names[shares.argmax(1)], **columns})
    return files


def figures(report):
    keys = ("difference", "p", "p_adjusted", "winner")
    pairs = [[pair[key] for key in keys] for pair in report["comparisons"]]
    return rounded([[each["metrics"] for each in report["systems"]], pairs])


@pytest.mark.parametrize("metric", METRICS)
@settings(max_examples=4)
@given(
    seed=st.integers(0, 999),
    names=st.sampled_from(NAMES),
    classes=st.sampled_from([2, 3]),
    design=st.sampled_from(["samples", "one test set", "folds"]),
)
def test_shuffling_lines_and_renaming_classes_change_no_figure(
    metric, seed, names, classes, design
):
    plain = make_files(seed, ("c0", "c1", "c2")[:classes], design)
    report = judged(None, plain, metric=metric, positive="c1")
    mixed = {system: shuffled(frame, seed + ord(system)) for system, frame in plain.items()}
    assert judged(None, mixed, metric=metric, positive="c1") == report
    renamed = make_files(seed, names[:classes], design)
    assert figures(judged(None, renamed, metric=metric, positive=names[1])) == figures(report)
