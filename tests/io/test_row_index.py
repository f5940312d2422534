import pandas as pd
import pytest

from evalkit.core.errors import InputError

X = pd.DataFrame({"x": [1.5, 2.5, 3.5]}, index=[7, 5, 9])
Y = pd.Series(["a", "b", "c"], index=X.index)


@pytest.mark.parametrize("y", [Y, Y.sort_index(), Y.reset_index(drop=True)])
def test_labels_follow_the_index_or_else_the_position(load, rows, y):
    assert rows(load((X, y))) == [("a", 1.5), ("b", 2.5), ("c", 3.5)]


@pytest.mark.parametrize(
    ("x", "y"), [([0, 1, 2], [2, 0, 1]), ([2, 0, 1], [0, 1, 2]), ([7, 5, 9], [7, 5, 8])]
)
def test_indexes_with_two_readings_are_refused(load, x, y):
    with pytest.raises(InputError, match="index of y differs from that of X"):
        load((X.set_axis(x), Y.set_axis(y)))
    assert len(load((X.set_axis(x), Y.set_axis(y).to_numpy()))) == 3


@pytest.mark.parametrize("data", [(X, Y), (X.to_numpy(), Y), X.assign(label=Y)])
def test_ids_and_groups_follow_the_index(load, data):
    dataset = load(data, id=Y.sort_index(), group=Y[::-1])
    assert dataset.ids.to_list() == dataset.groups.to_list() == ["a", "b", "c"]


@pytest.mark.parametrize("names", [["patient_id"], ["who"], ["patient_id", "visit"]])
def test_a_named_index_is_an_id_and_no_feature(load, names):
    frame = X.assign(label=Y, **{name: [4, 4, 6] for name in names}).set_index(names)
    for data in (frame, (frame[["x"]], frame["label"])):
        dataset = load(data)
        assert dataset.ids.to_list() == ["4", "4", "6"]
        assert set(names) < set(dataset.columns.columns)
        assert dataset.inputs.table.columns == list(dataset.inputs.given.columns) == ["x"]
