import pytest

import evalkit
from evalkit.core.errors import InputError
from evalkit.io.column_names import find_column, require_column


@pytest.mark.parametrize(
    ("name", "columns", "expected"),
    [
        ("Label", ["label", "Label"], "Label"),
        ("true label", ["id", " True-Label "], " True-Label "),
        ("2", ["column_1", "column_2"], "column_2"),
        ("2", ["column_2", "2"], "2"),
        ("lable", ["label"], None),
    ],
)
def test_the_closest_kind_of_match_wins(name, columns, expected):
    assert find_column(name, columns) == expected


def test_a_missing_column_is_an_error_with_advice():
    assert require_column("LABEL", ["label"], "a.csv") == "label"
    with pytest.raises(InputError, match=r"a.csv has no column 'lable' for --by. Did you mean 'la"):
        require_column("lable", ["label"], "a.csv", option="--by")
    with pytest.raises(InputError, match=r"no column 'y'\. It has no header: add --columns"):
        require_column("y", ["column_1"], "a.csv", has_header=False)


def test_a_numbered_id_column_is_found_when_there_is_a_test_set(load, write):
    path = write("7,a,one two three\n8,b,four five six\n9,a,seven eight nine\n")
    dataset = load(path, test=path, id="1", label="2", text="3")
    assert dataset.ids.to_list() == ["7", "8", "9"] * 2


@pytest.mark.parametrize("name", ["column_3", "Column 3", "3"])
def test_an_unnamed_column_is_ignored_by_any_spelling(load, write, name):
    path = write("label,text,\na,b c,\nb,c d,stray\n")
    assert load(path, ignore=[name]).inputs.text.to_list() == ["b c", "c d"]


def test_a_slice_column_is_matched_like_the_others(write):
    rows = "".join(f"{'ab'[i % 2]},word{i % 2} w{i},{'xy'[i // 10]}\n" for i in range(20))
    path = write("label,text,Source Site\n" + rows)
    slices = evalkit.compare(path, "nb", folds=2, slice="source_site").to_dict()["slices"]
    assert {(s["value"], s["rows"]) for s in slices} >= {("x", 10), ("y", 10)}
