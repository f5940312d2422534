import pandas as pd
import pytest


def frame(values):
    return pd.DataFrame({"c": list(values) * 2, "label": ["a", "b"] * len(values)})


@pytest.mark.parametrize("role", ["test", "unlabelled"])
@pytest.mark.parametrize(
    ("train", "other"),
    [([True, False], [1, 0]), ("MF", "mf"), ([1, 0], ["yes", "no"]), ("YN", ["TRUE", "FALSE"])],
)
def test_categories_are_read_as_the_training_set_spells_them(load, role, train, other):
    dataset = load(frame(train), **{role: frame(other)})
    values = dataset.inputs.table["c"].to_list()
    assert values[4:] == values[:4]
    assert [finding.code for finding in dataset.findings] == ["categories_merged"]


def test_a_file_that_has_both_spellings_tells_them_apart(load):
    assert load(frame("AB"), test=frame("AaB")).inputs.table["c"].n_unique() == 3


@pytest.mark.parametrize("other", [["Male", "Female"], [1, 2], [0, 1]])
def test_a_column_of_mostly_unseen_categories_is_named(load, other):
    [finding] = load(frame("MF"), test=frame(other)).findings
    assert finding.code == "categories_unseen"
    assert "In 4 of the 4 rows of data frame, 'c' has" in finding.message
