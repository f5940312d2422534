"""The plain scripts that evalkit is measured against: `python peers.py NAME DATA RESULT`.

Each imports only what it needs, uses two cores, and saves a row of predictions for each system.
Folds are round-robin, as in evalkit's side of the benchmark.
"""

import os
import sys
import tempfile
from pathlib import Path

import numpy as np

WORDS = r"\w+"


def texts(path):
    import pandas as pd

    frame = pd.read_csv(path, dtype=str, keep_default_na=False)
    return frame["text"].to_numpy(object), frame["label"].to_numpy(str)


def folds(y, count=10):
    from sklearn.model_selection import PredefinedSplit

    return PredefinedSplit(np.arange(len(y)) % count)


def predicted(x, y, *pipelines, count=10):
    from sklearn.model_selection import cross_val_predict
    from sklearn.pipeline import make_pipeline

    return [
        cross_val_predict(make_pipeline(*p), x, y, cv=folds(y, count), n_jobs=2) for p in pipelines
    ]


def bayes(alpha=1.0, **settings):
    from sklearn.feature_extraction.text import CountVectorizer
    from sklearn.naive_bayes import MultinomialNB

    return CountVectorizer(**settings), MultinomialNB(alpha=alpha)


def tfidf(**settings):
    from sklearn.feature_extraction.text import TfidfVectorizer

    return TfidfVectorizer(token_pattern=WORDS, **settings)


def with_mcnemar(y, predictions):
    from statsmodels.stats.contingency_tables import mcnemar

    a, b = (each == y for each in predictions)
    print(mcnemar(np.bincount(a * 2 + b, minlength=4).reshape(2, 2)).pvalue)
    return predictions


def unigrams_and_bigrams(path):
    x, y = texts(path)
    return with_mcnemar(y, predicted(x, y, bayes(), bayes(ngram_range=(1, 2))))


def hashing(path):
    """Hashed once for all folds, which is quick and loses some accuracy."""
    from joblib import Parallel, delayed
    from scipy.sparse import vstack
    from sklearn.feature_extraction.text import HashingVectorizer
    from sklearn.naive_bayes import MultinomialNB

    x, y = texts(path)
    predictions = []
    for longest in (1, 2):
        hasher = HashingVectorizer(ngram_range=(1, longest), alternate_sign=False, norm=None)
        parts = Parallel(2)(delayed(hasher.transform)(part) for part in np.array_split(x, 16))
        predictions += predicted(vstack(parts, "csr"), y, [MultinomialNB()])
    return with_mcnemar(y, predictions)


def bigram_logistic(path):
    from sklearn.linear_model import LogisticRegression

    return predicted(*texts(path), [tfidf(ngram_range=(1, 2)), LogisticRegression()])


def fast_text(path):
    import fasttext
    import polars as pl

    frame = pl.read_csv(path, infer_schema=False)
    text = frame["text"].str.to_lowercase().str.extract_all(WORDS).list.join(" ")
    lines = ("__label__" + frame["label"] + " " + text).to_frame()
    answers = np.empty(len(text), object)
    with tempfile.TemporaryDirectory() as folder:
        for train, test in folds(text).split():
            lines[train].write_csv(f"{folder}/train", include_header=False, quote_style="never")
            model = fasttext.train_supervised(
                f"{folder}/train", dim=10, epoch=2, wordNgrams=2, thread=2, verbose=0
            )
            labels = model.predict(text.gather(test).to_list())[0]
            answers[test] = [each[0].removeprefix("__label__") for each in labels]
    return [answers]


def grid_search(path):
    """The first outer fold only."""
    from sklearn.model_selection import GridSearchCV
    from sklearn.pipeline import make_pipeline

    x, y = texts(path)
    train, test = next(folds(y).split())
    grid = {"multinomialnb__alpha": [0.1, 0.3, 1, 3, 10]}
    search = GridSearchCV(make_pipeline(*bayes(token_pattern=WORDS)), grid, n_jobs=2)
    answers = np.full(len(y), "", y.dtype)
    answers[test] = search.fit(x[train], y[train]).predict(x[test])
    return [answers]


def stemmed():
    import re

    stops, stemmers = frozenset(os.environ["STOP_WORDS"].split()), []

    def analyse(text):
        if not stemmers:  # A stemmer cannot be sent to a worker.
            import Stemmer

            stemmers.append(Stemmer.Stemmer("english"))
        return stemmers[0].stemWords([w for w in re.findall(WORDS, text.lower()) if w not in stops])

    return bayes(analyzer=analyse)


def learning_curve(path):
    """It gives the accuracy at full size, in place of predictions."""
    from sklearn.model_selection import learning_curve
    from sklearn.pipeline import make_pipeline

    x, y = texts(path)
    sizes = np.linspace(0.1, 1, 10)
    *_, tested = learning_curve(
        make_pipeline(*stemmed()), x, y, train_sizes=sizes, cv=folds(y), n_jobs=2, shuffle=True
    )
    return tested[-1].mean()


def stemming(path):
    return predicted(*texts(path), stemmed())


def bayes_and_logistic(path):
    from sklearn.linear_model import LogisticRegression

    x, y = texts(path)
    return with_mcnemar(
        y, predicted(x, y, bayes(token_pattern=WORDS), [tfidf(), LogisticRegression()])
    )


def naive_bayes(path):
    return predicted(*texts(path), bayes(token_pattern=WORDS))


def characters(path):
    x, y = texts(path)
    return predicted(x, y, bayes(analyzer="char_wb", ngram_range=(1, 4)), count=2)


def linear_svm(path):
    from sklearn.svm import LinearSVC

    return predicted(*texts(path), [tfidf(ngram_range=(1, 2)), LinearSVC()])


def logistic(path):
    from sklearn.linear_model import LogisticRegression

    return predicted(*texts(path), [tfidf(), LogisticRegression(C=10)])


def twenty_systems(path):
    return predicted(*texts(path), *(bayes(n / 10, token_pattern=WORDS) for n in range(1, 21)))


def leave_one_out(path):
    x, y = texts(path)
    return predicted(x, y, bayes(token_pattern=WORDS), count=len(y))


def table(path):
    import pandas as pd
    from sklearn.compose import make_column_selector, make_column_transformer
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import OneHotEncoder, StandardScaler

    frame = pd.read_csv(path)
    y = frame.pop("label").to_numpy(str)
    columns = make_column_transformer(
        (StandardScaler(), make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(handle_unknown="ignore"),
    )
    return predicted(frame, y, [columns, LogisticRegression()])


def pixels(path, *steps):
    arrays = np.load(path)
    return predicted(arrays["X"], arrays["y"].astype(str), steps, count=4)


def pixels_svm(path):
    from sklearn.svm import SVC

    return pixels(path, SVC())


def pixels_knn(path):
    from sklearn.neighbors import KNeighborsClassifier

    return pixels(path, KNeighborsClassifier())


def pixels_forest(path):
    from sklearn.ensemble import RandomForestClassifier

    return pixels(path, RandomForestClassifier(random_state=0))


def pixels_logistic(path):
    from sklearn.linear_model import LogisticRegression
    from sklearn.preprocessing import StandardScaler

    return pixels(path, StandardScaler(), LogisticRegression(C=0.01, max_iter=1000))


if __name__ == "__main__":
    name, data, result = sys.argv[1:]
    answers = globals()[name](Path(data))
    np.save(result, answers if np.ndim(answers) == 0 else np.array(answers, str))
