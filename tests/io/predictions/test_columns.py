import polars as pl
import pytest

from tests.io.predictions.files import correct, judged, predicted, right

DATA = predicted()


@pytest.mark.parametrize("name", ["kfold", "fold_id", "cv_fold", "FoldNumber", "k-fold"])
def test_folds_have_many_names(name):
    given = DATA.with_columns(fold=pl.int_range(60) % 5)
    expected, report = judged(None, given), judged(None, given.rename({"fold": name}))
    assert report["comparisons"] == expected["comparisons"] != judged(None, DATA)["comparisons"]


def test_a_system_may_be_named_after_a_fold():
    assert len(judged(None, DATA.rename({"a": "fold_0", "b": "fold_1"}))["systems"]) == 2


@pytest.mark.parametrize("name", ["group", "Group", "group_id"])
def test_a_column_called_group_is_the_group(name):
    given = DATA.with_columns((pl.int_range(60) // 3).alias(name))
    for report in (judged(None, given), judged(given["id", name, "label"], DATA.drop("label"))):
        assert "over 20 groups" in report["design"]["method"]
        assert correct(report) == right(DATA)


def test_a_few_groups_are_categories():
    given = DATA.with_columns(group=pl.Series(["young", "old"] * 30))
    assert judged(None, given)["comparisons"] == judged(None, DATA)["comparisons"]


def test_the_true_labels_may_have_the_folds():
    given = DATA.with_columns(kfold=pl.int_range(60) % 5)
    truth, systems = given["id", "label", "kfold"], DATA.drop("label")
    assert judged(truth, systems)["comparisons"] == judged(None, given)["comparisons"]
    ignored = judged(truth, systems, ignore=["kfold"])
    assert ignored["comparisons"] == judged(None, DATA)["comparisons"]
    own = systems.with_columns(fold=pl.int_range(60) % 3)
    assert judged(truth, own)["design"]["folds"] == 3
