import itertools

import numpy as np
import polars as pl
import pytest
from scipy.stats import binomtest
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline

import evalkit
from evalkit.engine.subsampling import make_nested_folds
from tests import experiments

X, Y = map(np.array, experiments.texts(300))
DATA = pl.DataFrame({"text": X, "label": Y})


def folds_for(data, sizes, **options):
    experiment = experiments.prepare(data, "nb", folds=3, **options)
    return experiment.split(), make_nested_folds(experiment.split(), experiment.rows, sizes, 0)


def test_subsets_are_nested_and_stratified():
    splits, folds = folds_for(DATA, [0.1, 0.5, 1])
    for number, split in enumerate(splits):
        own = folds[3 * number : 3 * number + 3]
        assert [fold.train_size for fold in own] == [20, 100, 200]
        assert all(set(a.train) < set(b.train) for a, b in itertools.pairwise(own))
        assert own[-1].train.tolist() == split.train.tolist()
        whole = np.unique(Y[split.train], return_counts=True)[1] / 200
        for fold in own:
            assert fold.test.tolist() == split.test.tolist()
            counts = np.unique(Y[fold.train], return_counts=True)[1]
            assert counts == pytest.approx(whole * fold.train_size, abs=1.5)


def test_subsets_take_whole_groups():
    groups = np.arange(300) // 10
    _, folds = folds_for(DATA.with_columns(author=groups), [45], group="author")
    for fold in folds:
        assert sorted(np.unique(groups[fold.train], return_counts=True)[1]) == [5, 10, 10, 10, 10]


def test_points_are_those_of_scikit_learn_on_the_same_subsets():
    report = evalkit.curve(DATA, "whitespace+nb", sizes=["10%", 100, 1], folds=3).to_dict()
    _, folds = folds_for(DATA, [0.1, 100, 1])
    for number, point in enumerate(report["systems"][0]["points"]):
        right, trained = 0, []
        for fold in folds[number::3]:
            model = make_pipeline(CountVectorizer(analyzer=str.split), MultinomialNB())
            model.fit(X[fold.train], Y[fold.train])
            trained.append(model.predict(X[fold.train]) == Y[fold.train])
            right += sum(model.predict(X[fold.test]) == Y[fold.test])
        assert point["rows"] == folds[number].train_size
        assert point["test"]["value"] == pytest.approx(right / 300)
        assert point["train"]["value"] == pytest.approx(np.mean(trained))
        one_fit = binomtest(trained[0].sum(), len(trained[0])).proportion_ci(method="wilson")
        ends = np.clip(np.array(one_fit) + np.mean(trained) - trained[0].mean(), 0, 1)
        assert [point["train"]["low"], point["train"]["high"]] == pytest.approx(ends)
        assert point["train"]["low"] < point["train"]["value"] <= point["train"]["high"]


@pytest.mark.parametrize(
    "options",
    [{"folds": 3, "repeats": 2}, {"split": "holdout"}, {"test": DATA[:50], "metric": "roc_auc"}],
)
def test_the_last_of_ten_points_is_what_compare_gives(options):
    curve = evalkit.curve(DATA, ["nb", "nb(9)"], **options).to_dict()
    whole = evalkit.compare(DATA, ["nb", "nb(9)"], train_scores=True, **options).to_dict()
    points, growth = curve["systems"][0]["points"], curve["systems"][0]["growth"]
    assert len(points) == 10
    assert points[-1]["test"] == whole["systems"][0]["metrics"][curve["metric"]]
    assert points[-1]["train"] == whole["systems"][0]["train"]["metrics"][curve["metric"]]
    assert curve["comparisons"] == whole["comparisons"]
    assert (growth["from"], growth["to"]) == (points[4]["rows"], points[9]["rows"])
    gained = points[9]["test"]["value"] - points[4]["test"]["value"]
    assert growth["difference"]["value"] == pytest.approx(gained)


def test_the_command_gives_the_same_for_any_jobs():
    arguments = ["curve", "example:tickets", "nb", "--folds", 3, "--sizes", "20,50%,1"]
    one, two = (experiments.timeless(experiments.cli_json(*arguments, "--jobs", n)) for n in (1, 2))
    assert one == two
    assert [point["rows"] for point in one["systems"][0]["points"]] == [20, 100, 200]


def test_a_failed_pipeline_leaves_the_others():
    report = evalkit.curve(DATA, ["nb", "words(min_count=9999)+nb"], sizes=[0.5, 1], folds=2)
    assert report.exit_status == 1
    assert [len(each["points"]) for each in report.to_dict()["systems"]] == [2, 0]
    assert "failed" in str(report)


@pytest.mark.parametrize("size", ["half", 0, -1, 2.5, "150%", "nan", "inf", 5000])
def test_a_size_that_cannot_be_is_refused(size):
    with pytest.raises(evalkit.EvalkitError, match="--sizes"):
        evalkit.curve(DATA, "nb", sizes=[size])
