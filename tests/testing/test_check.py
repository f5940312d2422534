"""Every built-in passes the kit, and every check catches the fault that it is for."""

import itertools
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import polars as pl
import pytest

from evalkit.builtin.classifiers import Nb
from evalkit.builtin.featurizers import Words
from evalkit.pipeline.from_options import parse_components
from evalkit.pipeline.registry import Registry
from evalkit.plugin import (
    Classifier,
    Component,
    Features,
    Featurizer,
    Metric,
    Split,
    Splitter,
    TextStep,
    TokenStep,
    dense,
    param,
)
from evalkit.testing import RULES, checks
from tests.experiments import cli

ticks = itertools.count()


@pytest.mark.slow
@pytest.mark.parametrize(
    "component", parse_components("evalkit", Registry()), ids=lambda each: each.name
)
def test_every_built_in_conforms(component):
    small = replace(component, trees=3) if component.name == "forest" else component
    assert checks(small)
    for check in checks(small):
        check()


def faulty(base, **members):
    return type("Faulty", (base,), members)()


def model(**methods):
    return faulty(Classifier, fit=lambda self, x, y, task: SimpleNamespace(**methods))


def zeros(x):
    return np.zeros(x.shape[0], int)


def lengths(self, text):
    return Features(text.str.len_chars().to_numpy()[:, None].astype(float))


def wiping(self, features, y, task):
    features.values[:] = 0
    return lambda rows: rows


def relabelling(self, x, y, task):
    y[:] = 0
    return SimpleNamespace(predict=zeros)


def reversed_scores(self, x, y, task):
    return Nb().fit(x, y.max() - y, task)


def unlogged(self, x, y, task):
    return SimpleNamespace(scores=lambda x: np.full((x.shape[0], y.max() + 1), 1 / (y.max() + 1)))


def halves(self, rows, seed):
    return [Split(np.arange(10), np.arange(10, len(rows)))]


def sorting(self, rows, seed):
    rows.labels.sort()
    return halves(self, rows, seed)


class Undecorated(TokenStep):
    size: int = param(1, "")

    def replace(self, token):
        return token


FAULTS = [
    ("is_a_frozen_dataclass", Undecorated()),
    (
        "the_order_of_rows_does_not_matter",
        faulty(Metric, score=lambda self, truth, *_: truth[:9].sum()),
    ),
    (
        "the_same_input_gives_the_same_output",
        faulty(TokenStep, replace=lambda self, token: str(next(ticks))),
    ),
    ("inputs_are_not_changed", faulty(TextStep, rewrite=lambda self, text: text.scatter(0, "x"))),
    (
        "a_row_does_not_depend_on_its_batch",
        faulty(TextStep, rewrite=lambda self, text: text.sort()),
    ),
    (
        "empty_text_works",
        faulty(TextStep, rewrite=lambda self, text: pl.Series([t[0] for t in text])),
    ),
    (
        "the_same_seed_gives_the_same_output",
        faulty(
            Featurizer, extract=lambda self, text: Features(np.full((len(text), 1), next(ticks)))
        ),
    ),
    ("inputs_are_not_changed", faulty(Featurizer, extract=lengths, fit=wiping)),
    (
        "a_row_does_not_depend_on_other_test_rows",
        faulty(
            Featurizer,
            extract=lambda self, text: Features((x := lengths(self, text).values) / x.mean()),
        ),
    ),
    ("a_row_does_not_depend_on_other_test_rows", faulty(Words, fit=lambda *_: lambda rows: rows)),
    (
        "its_features_are_as_declared",
        faulty(Featurizer, extract=lambda self, text: Features(-lengths(self, text).values)),
    ),
    (
        "empty_text_and_unseen_tokens_work",
        faulty(
            Featurizer, extract=lambda self, text: Features(np.array([[1 / len(t)] for t in text]))
        ),
    ),
    (
        "the_shortcut_equals_the_plain_fit",
        faulty(Words, fit=lambda *_: lambda rows: rows.columns(np.arange(2))),
    ),
    ("the_same_seed_gives_the_same_output", model(predict=lambda x: zeros(x) + next(ticks) % 2)),
    ("inputs_are_not_changed", faulty(Classifier, fit=relabelling)),
    ("a_row_does_not_depend_on_its_batch", model(predict=lambda x: np.arange(x.shape[0]) % 2)),
    (
        "empty_rows_and_unseen_features_work",
        model(predict=lambda x: zeros(x) * (1 // int(dense(x).any()))),
    ),
    ("missing_classes_work", model(predict=lambda x: zeros(x) + 1)),
    ("probabilities_are_aligned_and_sum_to_one", faulty(Nb, fit=reversed_scores)),
    ("probabilities_are_aligned_and_sum_to_one", faulty(Nb, fit=unlogged)),
    (
        "the_shortcut_equals_the_plain_fit",
        faulty(Nb, summand=staticmethod(lambda x: x / x.shape[0])),
    ),
    (
        "the_same_seed_gives_the_same_output",
        faulty(Splitter, split=lambda *_: [Split(np.array([0]), np.array([next(ticks)]))]),
    ),
    ("inputs_are_not_changed", faulty(Splitter, split=sorting)),
    (
        "splits_are_disjoint",
        faulty(Splitter, split=lambda *_: [Split(np.arange(3), np.arange(2, 5))]),
    ),
    ("splits_are_partitions", faulty(Splitter, split=halves, partitions=True)),
    ("groups_stay_whole", faulty(Splitter, split=halves)),
]


def named(name, component):
    [check] = [each for each in checks(component) if each.name == name]
    return check


@pytest.mark.parametrize(("name", "component"), FAULTS)
def test_a_fault_fails_its_check(name, component):
    check = named(name, component)
    with pytest.raises((AssertionError, ValueError, IndexError, ZeroDivisionError)):
        check()


def test_a_metric_may_be_a_plain_class_even_if_it_is_a_component():
    class Errors(Metric, Component):
        weight: int = 2

        def score(self, truth, predictions, classes, positive):
            return self.weight * (truth != predictions.labels).mean()

    [check] = checks(Errors())
    assert check.name == "the_order_of_rows_does_not_matter"
    check()


def test_every_check_has_a_fault():
    assert {named(*each).rule for each in FAULTS} == set(RULES)


def test_the_command_reports_each_check(tmp_path):
    (path := tmp_path / "mine.py").write_text(
        """
import itertools
from evalkit.plugin import TokenStep, hookimpl
ticks = itertools.count()
class Restless(TokenStep):
    def replace(self, token):
        return str(next(ticks))
@hookimpl
def evalkit_preprocessors():
    return [Restless]
"""
    )
    failed = cli("plugins", "check", "mine", "--plugin", path)
    assert failed.exit_code == 1
    assert "FAILED  restless: the_same_input_gives_the_same_output" in failed.stdout
    assert cli("plugins", "check", "round-robin(3)").exit_code == 0
