import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from evalkit.core.errors import UsageError


@pytest.mark.parametrize("kind", [np.array, list, sparse.csr_array, np.float32])
def test_markers_are_missing_in_a_copy_of_a_matrix(load, rows, kind):
    x = kind([[1, -999], [2, 3]])
    dataset = load((x, [0, 1]), missing=["-999"])
    np.testing.assert_equal([row[1:] for row in rows(dataset)], [(1, np.nan), (2, 3)])
    assert np.min(x) == -999


def test_zero_cannot_be_missing_in_a_sparse_matrix(load):
    with pytest.raises(UsageError, match="dense"):
        load((sparse.eye_array(2), [0, 1]), missing=["0"])


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_markers_are_missing_in_the_frame_that_an_estimator_gets(load, kind):
    columns = {"a": [1, -999, 3], "c": ["u", "v", "unknown"], "label": [0, 1, 0]}
    frame = kind(columns)
    given = load(frame, missing=["-999", "unknown"]).inputs.given
    assert [pd.isna(list(given[name])).tolist() for name in "ac"] == [[0, 1, 0], [0, 0, 1]]
    assert frame.equals(kind(columns))


@pytest.mark.parametrize(("cell", "marker"), [("NA", "NA"), (" ? ", "?"), ("-1.0", "-1")])
def test_a_row_whose_label_is_a_marker_is_left_out(load, write, cell, marker):
    dataset = load(write(f"x,label\n1,a\n2,{cell}\n3,b\n"), missing=[marker])
    assert (dataset.target.classes, len(dataset)) == (("a", "b"), 2)
    assert dataset.findings[0].code == "rows_without_label"


def test_a_marker_that_is_one_of_two_classes_stays_a_class(load, write):
    assert load(write("x,label\n0,0\n2,1\n3,0\n"), missing=["0"]).target.classes == ("0", "1")
