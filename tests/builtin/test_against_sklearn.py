"""Each component agrees with its twin in scikit-learn, fitted from scratch on each fold."""

import numpy as np
import pytest
from scipy import sparse
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import RandomForestClassifier
from sklearn.feature_extraction.text import CountVectorizer, TfidfTransformer
from sklearn.feature_selection import SelectKBest, chi2, f_classif
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.multiclass import OneVsRestClassifier
from sklearn.naive_bayes import BernoulliNB, GaussianNB, MultinomialNB
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline, make_union
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.svm import SVC, LinearSVC
from sklearn.tree import DecisionTreeClassifier

from evalkit.features import class_sums
from tests.experiments import numbers, pooled, run, table, texts


def words(**settings):
    return CountVectorizer(token_pattern=r"\w+", **settings)


def logistic(**settings):
    return LogisticRegression(solver="newton-cg", tol=1e-10, **settings)


def descent(**settings):
    return SGDClassifier(
        penalty=None, learning_rate="constant", average=True, tol=None, random_state=0, **settings
    )


DENSE = FunctionTransformer(lambda x: x.toarray())
LETTERS = CountVectorizer(
    analyzer="char", vocabulary=list("abcdefghijklmnopqrstuvwxyz"), binary=True
)
TEXT = {
    "nb": [words(), MultinomialNB()],
    "words(ngrams=3)+nb(0.2)": [words(ngram_range=(1, 3)), MultinomialNB(alpha=0.2)],
    "words([2,2])+nb(prior=uniform)": [words(ngram_range=(2, 2)), MultinomialNB(fit_prior=False)],
    "words(binary=true,min_count=3)+nb": [words(binary=True, min_df=3), MultinomialNB()],
    "nb(one_vs_rest=true)": [words(), OneVsRestClassifier(MultinomialNB())],
    "bernoulli_nb(0.5)": [words(), BernoulliNB(alpha=0.5)],
    "bernoulli_nb(one_vs_rest=true)": [words(), OneVsRestClassifier(BernoulliNB())],
    "letters+bernoulli_nb": [LETTERS, BernoulliNB()],
    "chars(4)+nb": [CountVectorizer(analyzer="char_wb", ngram_range=(1, 4)), MultinomialNB()],
    "words+chars([2,3])+nb": [
        make_union(words(), CountVectorizer(analyzer="char_wb", ngram_range=(2, 3))),
        MultinomialNB(),
    ],
    "tfidf+nb": [words(), TfidfTransformer(), MultinomialNB()],
    "tfidf(sublinear=true)+nb": [words(), TfidfTransformer(sublinear_tf=True), MultinomialNB()],
    "tfidf+gaussian_nb": [words(), TfidfTransformer(), DENSE, GaussianNB()],
    "tfidf+select(k=12)+nb": [
        words(),
        TfidfTransformer(),
        SelectKBest(chi2, k=12),
        MultinomialNB(),
    ],
    "tfidf+select(k=12,by=anova)+nb": [
        words(),
        TfidfTransformer(),
        SelectKBest(f_classif, k=12),
        MultinomialNB(),
    ],
    "scale+nb": [words(), StandardScaler(with_mean=False), MultinomialNB()],
    "tfidf+logistic(C=10)": [words(), TfidfTransformer(), logistic(C=10)],
    "majority": [DummyClassifier()],
}
NUMBERS = {
    "gaussian_nb": [GaussianNB()],
    "gaussian_nb(one_vs_rest=true)": [OneVsRestClassifier(GaussianNB())],
    "select(k=2,by=anova)+gaussian_nb": [SelectKBest(f_classif, k=2), GaussianNB()],
    "select(50,by=anova)+gaussian_nb": [SelectKBest(f_classif, k=3), GaussianNB()],
    "scale+logistic(class_weight=balanced)": [StandardScaler(), logistic(class_weight="balanced")],
    "scale+logistic(class_weight={c001:4})": [StandardScaler(), logistic(class_weight={"c001": 4})],
    "scale+logistic(0.1,class_weight=balanced)": [
        StandardScaler(),
        logistic(C=0.1, class_weight="balanced"),
    ],
    "scale+logistic(one_vs_rest=true)": [StandardScaler(), OneVsRestClassifier(logistic())],
    "scale+perceptron": [StandardScaler(), descent(loss="perceptron", eta0=1, max_iter=10)],
    "scale+sgd(passes=3)": [StandardScaler(), descent(loss="log_loss", eta0=0.1, max_iter=3)],
    "scale+svm(0.5)": [StandardScaler(), LinearSVC(C=0.5, random_state=0)],
    "svm(kernel=rbf)": [SVC(break_ties=True)],
    "svm(kernel=rbf,one_vs_rest=true)": [OneVsRestClassifier(SVC())],
    "knn(3)": [KNeighborsClassifier(3)],
    "tree(max_depth=3)": [DecisionTreeClassifier(max_depth=3, random_state=0)],
    "forest(5)": [RandomForestClassifier(5, random_state=0)],
}


def assert_agrees(data, x, y, pipeline, twin):
    result = run(data, [pipeline], split="round-robin", folds=3)
    labels, scores = pooled(result)
    twin, folds = make_pipeline(*twin), PredefinedSplit(np.arange(len(y)) % 3)
    probabilistic = result.systems[0].tested[0].scores.probabilistic
    for train, test in folds.split():
        rows = (lambda at: x.iloc[at]) if hasattr(x, "iloc") else (lambda at: x[at])
        twin.fit(rows(train), y[train])
        assert labels[test].tolist() == twin.predict(rows(test)).tolist()
        if probabilistic:
            expected = twin.predict_proba(rows(test))
            tolerance = 1e-4 if "logistic" in pipeline else 1e-6
            np.testing.assert_allclose(np.exp(scores[test]), expected, atol=tolerance)


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("pipeline", TEXT)
def test_on_text(pipeline, classes):
    x, y = texts(classes=classes)
    assert_agrees((x, y), np.array(x), np.array(y), pipeline, TEXT[pipeline])


@pytest.mark.parametrize("classes", [2, 3])
@pytest.mark.parametrize("pipeline", NUMBERS)
def test_on_numbers(pipeline, classes):
    x, y = numbers(classes=classes)
    assert_agrees((x, y), x, np.array(y), pipeline, NUMBERS[pipeline])


@pytest.mark.parametrize("cells", [0, 10**6])
@pytest.mark.parametrize(
    "pipeline",
    [
        "nb",
        "nb(one_vs_rest=true)",
        "bernoulli_nb(0.5)",
        "words+chars([2,3])+nb",
        "tfidf+select(k=12)+nb",
    ],
)
def test_with_many_classes_whether_the_sums_are_sparse_or_dense(pipeline, cells, monkeypatch):
    monkeypatch.setattr(class_sums, "_DENSE_CELLS", cells)
    x, y = texts(rows=240, classes=10, seed=1)
    assert_agrees((x, y), np.array(x), np.array(y), pipeline, TEXT[pipeline])


@pytest.mark.parametrize("prior", ["[0.9,0.1]", "{c001:0.1,c000:0.9}"])
def test_a_given_prior(prior):
    x, y = texts(classes=2)
    twin = [words(), MultinomialNB(class_prior=[0.9, 0.1])]
    assert_agrees((x, y), np.array(x), np.array(y), f"nb(prior={prior})", twin)


def test_a_large_logistic_regression_takes_short_cuts_to_the_same_optimum():
    x, y = map(np.array, texts(6000, classes=3))
    x = np.array([f"{text} own{row} also{row} also{row}" for row, text in enumerate(x)])
    new = [f"own{row} also{row + 1} rain" for row in range(200)]
    result = run((x.tolist(), y), ["tfidf+logistic(C=10)"], test=(new, y[:200]))
    twin = make_pipeline(words(), TfidfTransformer(), logistic(C=10)).fit(x, y)
    np.testing.assert_allclose(np.exp(pooled(result)[1]), twin.predict_proba(new), atol=0.02)


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_the_precomputed_kernel_is_libsvms_own(layout):
    x, y = numbers(width=400)
    x *= np.random.default_rng(0).random(x.shape) < 0.03
    result = run((layout(x), y), ["svm(kernel=rbf)"], test=(layout(x[:30] * 0.7), y[:30]))
    expected = SVC().fit(x, y).decision_function(x[:30] * 0.7)
    np.testing.assert_allclose(pooled(result)[1], expected, atol=1e-3)


def test_a_large_dense_logistic_regression_gets_near_the_optimum():
    x, y = numbers(4000, width=20)
    result = run((x, y), ["scale+logistic"], test=(x[:200] * 0.9, y[:200]))
    twin = make_pipeline(StandardScaler(), logistic()).fit(x, y)
    np.testing.assert_allclose(
        np.exp(pooled(result)[1]), twin.predict_proba(x[:200] * 0.9), atol=0.03
    )


def test_many_rows_sorted_by_label_are_shuffled_before_descent(monkeypatch):
    monkeypatch.setattr("evalkit.builtin.classifiers.sgd._MANY_ROWS", 100)
    x, y = numbers(2000, classes=2)
    x, y = StandardScaler().fit_transform(x)[np.argsort(y)], np.sort(y)
    labels = pooled(run((x, y), ["sgd(passes=1)"], test=(x, y)))[0]
    assert np.mean(labels == y) == pytest.approx(logistic().fit(x, y).score(x, y), abs=0.01)


def test_gaussian_nb_keeps_its_precision_far_from_zero():
    x, y = numbers()
    assert_agrees((x + 1e7, y), x + 1e7, np.array(y), "gaussian_nb", [GaussianNB()])


def test_columns_on_a_table():
    import pandas as pd

    frame = table()
    twin = make_column_transformer(
        (make_pipeline(SimpleImputer(), StandardScaler()), ["height", "weight"]),
        (OneHotEncoder(categories=[["blue", "green", "red"]], handle_unknown="ignore"), ["colour"]),
        (OneHotEncoder(handle_unknown="ignore"), ["town"]),
        sparse_threshold=0,
    )
    x = pd.DataFrame(frame.fill_null("none").to_dict(as_series=False))
    assert_agrees(
        frame,
        x,
        frame["label"].to_numpy(),
        "gaussian_nb(0.01)",
        [twin, GaussianNB(var_smoothing=0.01)],
    )


@pytest.mark.parametrize("layout", [np.array, sparse.csr_array])
def test_columns_fills_a_matrix(layout):
    x, y = numbers()
    x[::7, 1] = np.nan
    twin = [SimpleImputer(), GaussianNB()]
    assert_agrees((layout(x), y), x, np.array(y), "columns(scale=false)+gaussian_nb", twin)


def test_cross_val_predict_gives_the_same_for_a_whole_pipeline_object():
    x, y = texts()
    twin = make_pipeline(words(), TfidfTransformer(), LinearSVC(random_state=0))
    expected = cross_val_predict(twin, x, y, cv=PredefinedSplit(np.arange(len(y)) % 3))
    assert (
        pooled(run((x, y), [twin], split="round-robin", folds=3))[0].tolist() == expected.tolist()
    )
