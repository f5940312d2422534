import os
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.model_selection import GridSearchCV
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import evalkit
from evalkit.builtin.classifiers import Nb
from evalkit.builtin.preprocessors import Whitespace
from evalkit.core import limits
from evalkit.engine import extraction, fitting, workers
from evalkit.plugin import Classifier, Features, Featurizer, Split, Splitter
from tests.experiments import numbers, pooled, run, texts, timeless


def test_text_is_tokenized_once_and_a_token_step_sees_each_token_once():
    rows, seen = [], Counter()

    @dataclass(frozen=True)
    class Spy(Whitespace):
        def split(self, text):
            rows.extend(text)
            return super().split(text)

    def step(token):
        seen[token] += 1
        return token

    x, y = texts()
    start = [Spy(), step]
    run((x, y), {"a": [*start, "nb"], "b": [*start, "words(2)+tfidf+nb"], "c": [Spy(), "nb"]})
    assert rows == x
    assert seen == Counter(set(" ".join(x).split()))


def test_naive_bayes_gets_its_folds_without_a_fit_on_their_rows(monkeypatch):
    monkeypatch.setattr(Nb, "fit", lambda *_: pytest.fail("a fold was fitted from its rows"))
    assert run(texts(), ["nb"]).systems[0].error is None


def test_a_function_before_the_tokenizer_is_given_whole_texts():
    assert evalkit.tokens("a b", [lambda text: text[::-1], "whitespace", str.upper]) == ["B", "A"]


def test_working_in_chunks_changes_nothing(monkeypatch):
    x, y = texts()
    x[5] = x[-1] = ""
    expected = pooled(run((x, y), ["lowercase+words(2)+chars+nb"]))
    monkeypatch.setattr("evalkit.engine.feature_store._ROWS_IN_A_PIECE", 20)
    monkeypatch.setattr("evalkit.features.tokens._CHUNK_SIZE", 16)
    monkeypatch.setattr("evalkit.builtin.featurizers.counts._ROWS_AT_ONCE", 16)
    monkeypatch.setattr(extraction, "_CHUNK_BYTES", 100)
    monkeypatch.setattr(fitting, "_SCORES_AT_ONCE", 7)
    np.testing.assert_equal(pooled(run((x, y), ["lowercase+words(2)+chars+nb"])), expected)


def test_past_the_budget_scores_shrink_but_still_give_the_losses(monkeypatch):
    def metrics():
        return evalkit.compare(texts(), ["nb"]).to_dict()["systems"][0]["metrics"]

    whole = metrics()
    monkeypatch.setattr(limits, "SCORE_BYTES", 100)
    assert run(texts(), ["nb"]).systems[0].tested[0].scores.classes is None
    assert [metrics()[name] for name in ("log_loss", "brier")] == [
        whole["log_loss"],
        whole["brier"],
    ]


def test_the_report_does_not_depend_on_jobs():
    pipelines = ["nb(tune(0.1, 1))", "tfidf+logistic", "tfidf+svm", "svm(C=2)", "forest(3)", "sgd"]
    one, three = (evalkit.compare(texts(), pipelines, folds=6, jobs=jobs) for jobs in (1, 3))
    assert timeless(one.to_dict()) == timeless(three.to_dict())


@pytest.mark.slow
def test_plain_python_classifiers_run_in_other_processes_with_the_same_result(monkeypatch):
    @dataclass(frozen=True)
    class Sleepy(Classifier):
        def fit(self, x, y, task):
            time.sleep(0.05)
            return SimpleNamespace(scores=Nb().fit(x, y, task).scores, chosen={"pid": os.getpid()})

    monkeypatch.setattr(workers, "_PATIENCE", 0)
    result = run(texts(), {"far": Sleepy(), "near": "nb"}, jobs=2, folds=4)
    assert len({fit.chosen["pid"] for fit in result.systems[0].fits}) == 2
    assert pooled(result, 0)[0].tolist() == pooled(result, 1)[0].tolist()


def test_tuning_chooses_what_grid_search_chooses_on_the_same_inner_folds():
    x, y = map(np.array, texts(150))
    alphas = [0.01, 0.3, 3, 30]
    result = run((x.tolist(), y), [f"nb(alpha=tune{tuple(alphas)})"], split="round-robin", folds=3)
    twin = make_pipeline(CountVectorizer(token_pattern=r"\w+"), MultinomialNB())
    for fold, fit in zip(result.folds, result.systems[0].fits, strict=True):
        train = x[fold.train].tolist(), y[fold.train]
        inner = [(split.train, split.test) for split in evalkit.splits(train, folds=5)]
        search = GridSearchCV(twin, {"multinomialnb__alpha": alphas}, cv=inner).fit(*train)
        assert fit.tuned == {"nb.alpha": search.best_params_["multinomialnb__alpha"]}
        assert pooled(result)[0][fold.test].tolist() == search.predict(x[fold.test]).tolist()


def test_tuning_follows_the_direction_of_the_metric():
    result = run(texts(), ["nb(tune(1e-9, 1))"], metric="log_loss", folds=2)
    assert [fit.tuned for fit in result.systems[0].fits] == [{"nb.alpha": 1.0}] * 2


def classifier(**methods):
    @dataclass(frozen=True)
    class Faulty(Classifier):
        def fit(self, x, y, task):
            return SimpleNamespace(**methods)

    return Faulty()


def featurizer(extract):
    @dataclass(frozen=True)
    class Faulty(Featurizer):
        def extract(self, source):
            return extract(len(source))

    return [Faulty(), "logistic"]


@pytest.mark.parametrize(
    ("pipeline", "reason"),
    [
        (classifier(predict=lambda x: 1 / 0), "faulty: ZeroDivisionError"),
        (classifier(predict=lambda x: exit(3)), "faulty: SystemExit"),
        (classifier(), "no predict or scores"),
        (classifier(predict=lambda x: [0]), "faulty: it returned predictions of shape (1,)"),
        (classifier(predict=lambda x: [7] * x.shape[0]), "faulty: it predicted 7"),
        (classifier(predict=lambda x: ["c000"] * x.shape[0]), "faulty: it predicted 'c000'"),
        (
            classifier(scores=lambda x: np.zeros((x.shape[0], 2))),
            "faulty: it returned scores of shape",
        ),
        (
            classifier(scores=lambda x: np.full((x.shape[0], 3), np.nan)),
            "faulty: it returned NaN scores",
        ),
        (
            featurizer(lambda rows: Features(np.ones((rows - 1, 1)))),
            "faulty: it returned float64 features of shape",
        ),
        (
            featurizer(lambda rows: Features(np.full((rows, 1), np.nan))),
            "faulty: it returned features that are NaN",
        ),
        ([lambda token: 1, "nb"], "<lambda>: TypeError"),
        ("tokenize('zzz')+nb", "tokenize: it leaves no tokens"),
        ([lambda token: None, "nb"], "<lambda>: it leaves no tokens"),
        ("words(min_count=999)+nb", "min_count=999, binary=false): it leaves no features"),
        ("words(min_count=999)+logistic", "it leaves no features"),
    ],
)
def test_a_pipeline_fails_with_its_reason_and_the_others_finish(pipeline, reason):
    bad, good = run(texts(), {"bad": pipeline, "good": "nb"}, folds=3).systems
    assert reason in bad.error
    assert (good.error, len(good.tested)) == (None, 3)


@pytest.mark.parametrize(
    ("splits", "reason"),
    [
        ([([0, 1, 2], [2, 3])], "overlap"),
        ([([0, 1], [])], "no test rows"),
        ([([], [1])], "no training rows"),
        ([([0], [999])], "numbered from 0"),
        ([([0], [1, 1])], "twice"),
        ([([0], [1]), ([2], [1])], "twice in one repeat"),
        ([], "no splits"),
    ],
)
def test_a_splitter_that_breaks_its_word_is_refused_by_name(splits, reason):
    @dataclass(frozen=True)
    class Faulty(Splitter):
        def split(self, rows, seed):
            return [Split(*each) for each in splits]

    with pytest.raises(evalkit.EvalkitError, match=f"faulty: .*{reason}"):
        run(numbers(), ["tree"], split=Faulty())


@pytest.mark.parametrize("threads", [True, False])
def test_a_classifier_that_writes_to_its_matrix_cannot_touch_the_others(threads):
    def fit(self, x, y, task):
        x[:] = 0
        return SimpleNamespace(predict=lambda x: np.zeros(len(x), int))

    vandal = type("Vandal", (Classifier,), {"fit": fit, "threads": threads})()
    together = run(numbers(), {"vandal": vandal, "tree": "tree"}, jobs=1)
    assert pooled(together, 1)[0].tolist() == pooled(run(numbers(), ["tree"]))[0].tolist()


@pytest.mark.parametrize(
    ("chosen", "told"),
    [({"cut": np.inf, "at": np.arange(2)}, {"cut": None, "at": [0, 1]}), ([1, 2], None)],
)
def test_what_a_model_tells_is_json_or_its_own_fault(chosen, told):
    pipeline = classifier(predict=lambda x: [0] * x.shape[0], chosen=chosen)
    [system] = evalkit.compare(texts(), [pipeline], folds=2).to_dict()["systems"]
    assert system.get("chosen", [None])[0] == told
    assert (system["error"] or "").startswith("faulty: ") == (told is None)


def test_parameters_may_be_lists_dicts_paths_and_infinite():
    @dataclass(frozen=True)
    class Flexible(Nb):
        words: list[str] = field(default_factory=list)
        weights: dict[str, float] = field(default_factory=dict)
        path: Path = Path()
        cut: float = float("inf")

    component = Flexible(words=["a"], weights={"a": 1}, path="here")
    assert (component.words, component.path) == (("a",), Path("here"))
    assert run(texts(), [component]).systems[0].error is None


def test_a_metrics_name_may_have_a_hyphen():
    assert evalkit.compare(texts(), ["nb"], metric="macro-f1").to_dict()["metric"] == "macro_f1"


def test_extractions_that_hold_every_core_can_still_spread_their_work():
    with workers.Workers(1) as pool, pool.core:
        waiting = pool.submit(lambda: None)
        with ThreadPoolExecutor(1) as asker:
            mapped = asker.submit(lambda: list(pool.map(abs, [-1])))
            finished = not wait([mapped], timeout=5).not_done
            pool.core.release()
        waiting.result()
    assert finished
