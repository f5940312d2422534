import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.compose import make_column_transformer
from sklearn.decomposition import PCA
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import KFold, RepeatedKFold, cross_val_predict
from sklearn.naive_bayes import GaussianNB, MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC

import evalkit
from tests.experiments import numbers, pooled, run, table, texts

FOLDS = {"split": "contiguous", "folds": 3}


@pytest.mark.parametrize(
    ("pipeline", "twin"),
    [
        (
            "scale+sklearn.svm.SVC(C=10, kernel=poly)",
            make_pipeline(StandardScaler(), SVC(C=10, kernel="poly")),
        ),
        (
            "sklearn.decomposition.PCA(n_components=2)+gaussian_nb",
            make_pipeline(PCA(2), GaussianNB()),
        ),
        ([PCA(2), "gaussian_nb"], make_pipeline(PCA(2), GaussianNB())),
        (RandomForestClassifier(5), RandomForestClassifier(5, random_state=0)),
        (RandomForestClassifier(5, random_state=7), RandomForestClassifier(5, random_state=7)),
        (SVC(class_weight={"c001": 9}), SVC(class_weight={"c001": 9})),
    ],
)
def test_estimators_predict_as_they_do_in_scikit_learn(pipeline, twin):
    x, y = numbers()
    expected = cross_val_predict(twin, x, np.array(y), cv=KFold(3))
    assert pooled(run((x, y), [pipeline], **FOLDS))[0].tolist() == expected.tolist()


def test_probabilities_follow_the_labels_when_numbers_sort_differently_as_text():
    x, y = numbers()
    y = np.array([2, 10, 1])[np.unique(y, return_inverse=True)[1]]
    expected = cross_val_predict(GaussianNB(), x, y, cv=KFold(3), method="predict_proba")
    np.testing.assert_allclose(
        np.exp(pooled(run((x, y), [GaussianNB()], **FOLDS))[1]), expected[:, [0, 2, 1]]
    )


def test_the_users_estimator_is_left_unfitted_and_unseeded():
    forest = RandomForestClassifier(3)
    run(numbers(), [forest], **FOLDS)
    assert forest.random_state is None
    assert not hasattr(forest, "classes_")


@pytest.mark.parametrize(
    "pipeline",
    [
        make_pipeline(CountVectorizer(), MultinomialNB()),
        "sklearn.feature_extraction.text.CountVectorizer+nb",
        ["tokenize('\\w\\w+')", MultinomialNB()],
    ],
)
def test_text_reaches_whichever_step_takes_it(pipeline):
    x, y = texts()
    expected = cross_val_predict(
        make_pipeline(CountVectorizer(), MultinomialNB()), x, y, cv=KFold(3)
    )
    assert pooled(run((x, y), [pipeline], **FOLDS))[0].tolist() == expected.tolist()


def test_a_pipeline_gets_a_frame_with_its_column_names(tmp_path):
    frame = table().drop("height", "colour")
    frame.write_csv(path := tmp_path / "table.csv")
    given = pd.read_csv(path)
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore"), ["town"]), remainder="passthrough"
    )
    pipeline = make_pipeline(columns, LogisticRegression())
    expected = cross_val_predict(pipeline, given.drop(columns="label"), given["label"], cv=KFold(3))
    for data in (given, path):
        assert pooled(run(data, [pipeline], **FOLDS))[0].tolist() == expected.tolist()


class Rules(ClassifierMixin, BaseEstimator):
    def __init__(self, answer="c000"):
        self.answer = answer

    def fit(self, x, y):
        return self

    def predict(self, x):
        return [self.answer if "rain" in text else "c001" for text in x]


def test_an_estimator_of_ones_own_gets_raw_text_and_is_blamed_for_unknown_labels():
    x, y = texts()
    result = run((x, y), {"good": Rules(), "bad": Rules("maybe")}, **FOLDS)
    assert pooled(result)[0].tolist() == Rules().predict(x)
    assert "Rules: it predicted 'maybe'" in result.systems[1].error


def test_a_solver_that_does_not_converge_is_one_finding(recwarn):
    result = run(
        numbers(), ["sklearn.linear_model.LogisticRegression(max_iter=1)", "logistic"], **FOLDS
    )
    assert [finding.code for finding in result.findings] == ["not_converged"]
    assert "max_iter=1" in result.findings[0].message
    assert not recwarn


def test_a_scikit_learn_splitter_is_a_splitter():
    x, y = numbers(30)
    splitter = RepeatedKFold(n_splits=3, n_repeats=2, random_state=1)
    splits = evalkit.splits((x, y), splitter)
    assert [s.test.tolist() for s in splits] == [test.tolist() for _, test in splitter.split(x)]
    assert [s.repeat for s in splits] == [0, 0, 0, 1, 1, 1]


@pytest.mark.parametrize(
    ("pipeline", "message"),
    [
        ("os.system(command='touch {}')", "not an estimator class"),
        ("subprocess.Popen(args=['touch', '{}'])", "not a component or a scikit-learn"),
        ("logging.FileHandler(filename='{}')", "not a component or a scikit-learn"),
        ("sklearn.svm.SVCC", "Did you mean 'SVC'"),
        ("sklearn.svm.SVC(c=1)", "Did you mean 'C'"),
        ("sklearn.svm.SVC(C=-1)", "'C' parameter"),
        ("sklearn.linear_model.Ridge", "regressor"),
        ("nosuchlibrary.Model", "Cannot import"),
        ("sklearn.naive_bayes.MultinomialNB", "never negative"),
    ],
)
def test_only_sound_estimator_classes_are_called(pipeline, message, tmp_path):
    with pytest.raises(evalkit.EvalkitError, match=message):
        run(numbers(), [pipeline.format(tmp_path / "made")])
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("pipeline", ["svm", "sgd", "columns+perceptron", "tree"])
def test_a_sparse_matrix_with_wide_indices_reaches_the_solvers(pipeline):
    x, y = numbers()
    wide = sparse.csr_array((x.ravel(), np.indices(x.shape).reshape(2, -1).astype(np.int64)))
    assert run((wide, y), [pipeline], **FOLDS).systems[0].error is None


def test_a_column_transformer_gets_the_text_with_the_other_columns():
    x, y = texts()
    frame = pd.DataFrame({"text": x, "n": np.arange(90) % 7, "label": y})
    columns = make_column_transformer((CountVectorizer(), "text"), ("passthrough", ["n"]))
    pipeline = make_pipeline(columns, MultinomialNB())
    expected = cross_val_predict(pipeline, frame, y, cv=KFold(3))
    assert pooled(run(frame, [pipeline], **FOLDS))[0].tolist() == expected.tolist()


def test_checking_hyperparameters_never_fits_the_users_estimator_without_data():
    fitted_on = []

    class Recording(GaussianNB):
        def fit(self, x, y):
            fitted_on.append(x)
            return super().fit(x, y)

    run(numbers(), [Recording(), make_pipeline(StandardScaler(), Recording())], **FOLDS)
    assert all(x is not None for x in fitted_on)
