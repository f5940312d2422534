import numpy as np
import polars as pl
import pytest
from scipy import sparse

import evalkit
from evalkit.builtin.featurizers import Chars, Letters, Shape
from evalkit.plugin import Tokens
from tests.experiments import pooled, run, texts

TRAIN = (
    ["rain rain snow", "rain sun", "snow wind", "a cat", "the dog", "a dog", "one bus"],
    ["wet", "wet", "wet", "pets", "pets", "pets", "bus"],
)


def predicted(pipeline, rows, **options):
    result = run(TRAIN, [pipeline], test=(rows, ["wet"] * len(rows)), positive="wet", **options)
    return pooled(result)[0].tolist(), result.systems[0]


def test_keywords_fire_even_for_a_word_that_no_training_row_has():
    assert predicted("keywords([rain, fog])", ["fog", "rain cat", "snow"])[0] == [
        "wet",
        "wet",
        "pets",
    ]


def test_keywords_pass_through_the_preprocessors():
    assert predicted("stem+keywords('Raining')", ["it rains", "cat"])[0] == ["wet", "pets"]


def test_keywords_refuse_a_step_that_would_hide_unseen_words():
    with pytest.raises(evalkit.EvalkitError, match="tfidf would hide"):
        predicted("tfidf+keywords([fog])", ["fog"])


def test_keywords_need_words():
    with pytest.raises(evalkit.EvalkitError, match="give the words"):
        predicted("keywords", ["rain"])


@pytest.mark.parametrize(
    ("n", "words"),
    [
        (1, ["rain"]),
        (2, ["rain", "snow"]),
        (3, ["rain", "snow", "sun", "wind"]),
        (50, ["rain", "snow", "sun", "wind"]),
    ],
)
def test_top_words_include_ties_at_the_cut(n, words):
    labels, system = predicted(f"top_words({n})", ["rain", "snow", "wind", "cat"])
    assert system.fits[0].chosen == {"words": words}
    assert labels == [
        "wet" if word in words else "pets" for word in ["rain", "snow", "wind", "cat"]
    ]


@pytest.mark.parametrize("pipeline", ["nb", "bernoulli_nb", "majority", "tree"])
def test_equal_scores_go_to_the_first_label(pipeline):
    result = run((["same", "same"], ["b", "a"]), [pipeline], test=(["same", "new"], ["b", "b"]))
    assert pooled(result)[0].tolist() == ["a", "a"]


def test_the_random_baseline_is_uniform_over_the_training_classes_and_seeded():
    def draws(seed):
        return predicted("random", ["x"] * 3000, seed=seed)[0]

    assert np.unique(draws(0), return_counts=True)[1] == pytest.approx([1000] * 3, abs=90)
    assert draws(0) == draws(0) != draws(1)


def test_the_strongest_features_of_naive_bayes_are_its_log_odds():
    x, y = ["rain rain snow", "a cat"], ["wet", "pets"]
    strongest = run((x, y), ["nb"], test=(x, y)).systems[0].fits[0].strongest
    assert strongest["wet"][0] == ("rain", pytest.approx(np.log((3 / 7) / (1 / 6))))
    assert [name for name, _ in strongest["pets"]] == ["a", "cat"]


def test_features_keep_readable_names():
    def named(features):
        values = sparse.csr_array(features.values).toarray()[0]
        return {
            n: v for n, v in zip(features.names(np.arange(len(values))), values, strict=True) if v
        }

    assert named(Chars((3, 3)).extract(Tokens.of(pl.Series([["undo", "do"]])))) == {
        "<un": 1,
        "und": 1,
        "ndo": 1,
        "do>": 2,
        "<do": 1,
    }
    assert named(Letters().extract(pl.Series(["aAb é1"]))) == {"A": 1, "B": 1}
    assert named(Shape().extract(pl.Series(["Oh NO, 42!"]))) == {
        "#characters": 10,
        "#words": 3,
        "#vowels": 2,
        "#capitals": 3,
        "#digits": 2,
        "#punctuation": 2,
        "#exclamations": 1,
    }


def test_shape_reads_the_text_and_not_the_lower_cased_tokens():
    x, y = ["SAME WORDS", "same words"], ["loud", "quiet"]
    assert pooled(run((x, y), ["words+shape+tree"], test=(x, y)))[0].tolist() == y


def test_gaussian_nb_never_makes_sparse_rows_dense():
    random = np.random.default_rng(0)
    rows, y = np.arange(20_000), random.integers(2, size=20_000)
    columns = np.concatenate([y, random.integers(2, 400_000, 20_000)])
    x = sparse.csr_array((random.uniform(1, 2, 40_000), (np.tile(rows, 2), columns)))
    assert run((x, y), ["gaussian_nb"], split="holdout").systems[0].error is None
    refused = run((x, y), ["sklearn.naive_bayes.GaussianNB"], split="holdout").systems[0].error
    assert "past the limit of 2 GiB" in refused


@pytest.mark.parametrize("pipeline", ["logistic", "svm", "perceptron", "gaussian_nb", "nb"])
def test_training_rows_of_one_class_predict_it(pipeline):
    x, _ = texts(20)
    result = run((x, ["a"] * 10 + ["b"] * 10), [pipeline], split="contiguous", folds=2)
    assert pooled(result)[0].tolist() == ["b"] * 10 + ["a"] * 10


def test_a_baseline_is_the_same_after_any_steps():
    assert predicted("stem+tfidf+random", ["x"] * 20)[0] == predicted("random", ["x"] * 20)[0]
