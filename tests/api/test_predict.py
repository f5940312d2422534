import io

import numpy as np
import polars as pl
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import BernoulliNB, MultinomialNB
from sklearn.pipeline import make_pipeline

import evalkit
from tests.experiments import cli, texts


@pytest.fixture
def train(tmp_path):
    x, y = texts()
    pl.DataFrame({"id": range(90), "text": x, "label": y}).write_csv(path := tmp_path / "train.csv")
    return path


@pytest.mark.parametrize("label", [{}, {"label": "_"}, {"label": None}])
def test_ids_predictions_and_probabilities_are_scikit_learns(train, label, tmp_path):
    new = texts(12, seed=5)[0]
    pl.DataFrame({"text": new, **label, "id": [f"n{i}" for i in range(12)]}).write_csv(
        tmp_path / "new.csv"
    )
    written = pl.read_csv(
        io.StringIO(cli("predict", train, "nb", "--on", tmp_path / "new.csv").stdout)
    )
    twin = make_pipeline(CountVectorizer(token_pattern=r"\w+"), MultinomialNB()).fit(*texts())
    assert written.columns == ["id", "prediction", "p_c000", "p_c001", "p_c002"]
    assert written["id"].to_list() == [f"n{i}" for i in range(12)]
    assert written["prediction"].to_list() == twin.predict(new).tolist()
    np.testing.assert_allclose(written[:, 2:].to_numpy(), twin.predict_proba(new))


def test_tuned_values_are_told_and_a_file_is_written(train, tmp_path):
    target = tmp_path / "out.parquet"
    done = cli(
        "predict", train, "svm(C=tune(1e-6, 1))", "--on", train, "--save-predictions", target
    )
    assert (done.stdout, done.stderr) == ("", "Tuning chose svm.C=1.0.\n")
    assert pl.read_parquet(target).columns == ["id", "prediction"]


@pytest.mark.parametrize(("prior", "twin_prior"), [("learned", None), ("[0.9, 0.1]", [0.9, 0.1])])
def test_passages_add_up_their_words_and_count_the_prior_once(prior, twin_prior):
    words = ["with", "what", "think", "weather", "would", "oui", "quel", "deux"]
    languages = ["en"] * 5 + ["fr"] * 3
    passages = ["What we think, we think.", "Qui veut deux?", "42"]
    found = evalkit.predict(
        (words, languages), f"letters+bernoulli_nb(prior={prior})", on=passages, passages=True
    )

    letters = CountVectorizer(analyzer="char", vocabulary=list("abcdefghijklmnopqrstuvwxyz"))
    twin = BernoulliNB(class_prior=twin_prior).fit(letters.transform(words), languages)
    for passage, p_en in zip(
        ["what we think we think", "qui veut deux"], found["p_en"], strict=False
    ):
        likelihoods = (
            twin.predict_joint_log_proba(letters.transform(passage.split())) - twin.class_log_prior_
        )
        odds = np.exp(likelihoods.sum(axis=0) + twin.class_log_prior_)
        assert p_en == pytest.approx(odds[0] / odds.sum(), rel=1e-9)
    assert found["p_en"][2] == pytest.approx(np.exp(twin.class_log_prior_[0]))


@pytest.mark.parametrize(
    ("arguments", "status", "message"),
    [
        (["svm", "--passages"], 2, "gives probabilities"),
        (["tokenize('zz')+nb"], 1, "no tokens"),
        (["nb", "--save-predictions", "{}"], 2, "is an input"),
    ],
)
def test_what_cannot_be_predicted_says_why(train, arguments, status, message):
    before = train.read_bytes()
    done = cli("predict", train, *(each.format(train) for each in arguments), "--on", train)
    assert (done.exit_code, message in done.stderr, train.read_bytes()) == (status, True, before)
