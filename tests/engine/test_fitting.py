"""A fold's predictions are those of a fit from scratch on its training rows alone."""

import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from evalkit.engine import fitting
from evalkit.pipeline.parser import parse
from evalkit.pipeline.registry import Registry
from evalkit.pipeline.steps import PIPELINE_ROLES
from tests.experiments import run, table, texts

SUMMED = [
    "nb",
    "lowercase+whitespace+normalize+words(ngrams=2, min_count=2)+nb(0.3)",
    "strip_accents+tweet+tokenize+stopwords+stem+chars(3, binary=true)+nb(one_vs_rest=true)",
    "words(min_count=2)+letters+shape+bernoulli_nb",
    "top_words(2)",
    "keywords([rain, rare1])",
    "words(tune(1, 2))+nb(tune(0.1, 3))",
]
ON_TEXT = [
    *SUMMED,
    "tfidf+logistic",
    "select(30)+perceptron",
    "scale+sgd",
    "tfidf+select(k=9, by=anova)+gaussian_nb",
    "svm",
    "knn",
    "tree",
    "forest(3)",
    "majority",
]
ON_TABLES = [
    "columns+logistic",
    "columns(scale=false)+gaussian_nb",
    "columns+tree",
    "binned_columns+nb",
]
seeds = st.integers(0, 10_000)


def assert_same(first, second, first_classes, second_classes):
    assert (
        np.take(first_classes, first.labels).tolist()
        == np.take(second_classes, second.labels).tolist()
    )
    if first.scores:
        shared = sorted(set(first_classes) & set(second_classes))
        one = first.scores.classes[:, [first_classes.index(name) for name in shared]]
        other = second.scores.classes[:, [second_classes.index(name) for name in shared]]
        np.testing.assert_allclose(one, other, rtol=1e-9, atol=1e-12)


def frame_of(seed, classes):
    x, y = texts(36, classes, seed)
    return pl.DataFrame({"text": x, "label": y})


def assert_each_row_is_predicted_as_if_alone(frame, pipelines, seed, **options):
    """The other test rows are gone, and the row's label is changed."""
    whole = run(frame, pipelines, split="round-robin", folds=3, **options)
    number, place = seed % 3, seed % 11
    fold = whole.folds[number]
    train = frame[fold.train]
    assume(
        train["label"].n_unique() > 1
        and options.get("positive", train["label"][0]) in train["label"]
    )
    row = frame[int(fold.test[place])]
    row = row.with_columns(label=pl.lit(min(set(train["label"]) - set(row["label"]))))
    alone = run(train, pipelines, test=row, **options)
    for first, second in zip(whole.systems, alone.systems, strict=True):
        assert (first.error, second.error) == (None, None)
        assert first.fits[number].tuned == second.fits[0].tuned
        assert_same(
            first.tested[number][[place]],
            second.tested[0],
            whole.target.classes,
            alone.target.classes,
        )


@settings(max_examples=8)
@given(seeds, st.integers(2, 9))
def test_test_rows_cannot_influence_a_text_pipeline(seed, classes):
    assert_each_row_is_predicted_as_if_alone(
        frame_of(seed, classes), ON_TEXT, seed, positive="c001"
    )


@settings(max_examples=8)
@given(seeds)
def test_test_rows_cannot_influence_a_table_pipeline(seed):
    assert_each_row_is_predicted_as_if_alone(table(60, seed), ON_TABLES, seed)


@settings(max_examples=12)
@given(
    seeds, st.integers(2, 9), st.sampled_from(["stratified(3)", "progressive(3)", "holdout(0.7)"])
)
def test_sums_give_the_predictions_of_a_plain_fit(seed, classes, split):
    pipelines = [each for each in SUMMED if not each.startswith("keywords")]
    frame = frame_of(seed, classes)
    quick = run(frame, pipelines, split=split, train_scores=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "fits_from_sums", lambda pipeline: False)
        plain = run(frame, pipelines, split=split, train_scores=True)
    for first, second in zip(quick.systems, plain.systems, strict=True):
        assert (first.error, second.error) == (None, None)
        for one, other in zip(
            first.tested + first.trained, second.tested + second.trained, strict=True
        ):
            assert_same(one, other, quick.target.classes, plain.target.classes)


def test_the_law_is_tested_on_every_built_in_that_learns_or_reads():
    used = {call.name for each in ON_TEXT + ON_TABLES for call in parse(each)}
    offered = {entry.name for entry in Registry().builtins(*PIPELINE_ROLES)}
    assert offered - used == {"given", "random"}


def test_selection_and_tuning_score_at_chance_on_random_labels():
    random = np.random.default_rng(0)
    x, y = random.normal(size=(200, 3000)), random.integers(2, size=200)
    tuned = "select(k=tune(3, 10, 30), by=anova)+gaussian_nb"
    result = run((x, y), ["select(k=30, by=anova)+gaussian_nb", tuned], folds=5)
    for system in result.systems:
        right = [p.labels == y[f.test] for p, f in zip(system.tested, result.folds, strict=True)]
        assert np.concatenate(right).mean() == pytest.approx(0.5, abs=0.09)

    leaked = np.argsort(-abs(x[y == 0].mean(axis=0) - x[y == 1].mean(axis=0)))[:30]
    result = run((x[:, leaked], y), ["gaussian_nb"], folds=5)
    right = [
        p.labels == y[f.test] for p, f in zip(result.systems[0].tested, result.folds, strict=True)
    ]
    assert np.concatenate(right).mean() > 0.75
