import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import sparse

from evalkit.core.errors import InputError, UsageError

TEXTS = ["a b", "c d", "e f"]


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        ([1, 1.0, 0.5], ("0.5", "1")),
        (np.array([[2.0], [10.0], [np.nan]]), ("10", "2")),
        ([True, False, True], ("False", "True")),
        ([1, "a", 1.0], ("1", "a")),
        (list(np.array([1, 2, 1])), ("1", "2")),
        (np.array([b"a", b"b", b"a"]), ("a", "b")),
        (pd.Series([1, None, 2], dtype="Int64"), ("1", "2")),
        (pd.Series(["a", None, "b"], dtype="category"), ("a", "b")),
        (pd.DataFrame({"y": ["a", "b", "a"]}), ("a", "b")),
        (pl.Series(["b", "a", "a"], dtype=pl.Categorical), ("a", "b")),
    ],
)
def test_labels_are_spelled_as_a_person_would(load, y, classes):
    assert load((TEXTS, y)).target.classes == classes


@pytest.mark.parametrize("kind", [list, tuple, np.array, pd.Series, pl.Series])
def test_strings_are_text(load, kind):
    texts = kind(TEXTS)
    inputs = load((texts, [0, 1, 0])).inputs
    assert inputs.text.to_list() == TEXTS
    assert inputs.given is texts
    joined = load((texts, [0, None, 1]), test=(texts, [0, 1, 0])).inputs
    assert list(joined.given) == joined.text.to_list() == ["a b", "e f", *TEXTS]


def test_pixels_are_neither_copied_nor_widened(load):
    images = np.arange(12, dtype=np.uint8).reshape(3, 2, 2)
    inputs = load((images, [0, 1, 0])).inputs
    assert (inputs.matrix.shape, inputs.matrix.dtype) == ((3, 4), np.uint8)
    assert np.shares_memory(inputs.matrix, images)
    assert inputs.given is images
    joined = load((images, [0, 1, 0]), unlabelled=images[:1])
    assert (joined.inputs.given.shape, joined.target.values.tolist()) == ((4, 2, 2), [0, 1, 0, -1])


def test_a_sparse_matrix_is_made_canonical_in_a_copy(load):
    given = sparse.csr_matrix(([1, 2, 3], [1, 0, 1], [0, 3, 3]), shape=(2, 2))
    matrix = load((given, [0, 1])).inputs.matrix
    assert isinstance(matrix, sparse.csr_array)
    assert (matrix.indices.tolist(), matrix.data.tolist()) == ([0, 1], [2, 4])
    assert given.indices.tolist() == [1, 0, 1]


@pytest.mark.parametrize("kind", [pd.DataFrame, pl.DataFrame])
def test_an_estimator_gets_the_frames_own_feature_columns(load, rows, kind):
    columns = {"id": [7, 8, 9], "x": [1, None, 3], "c": ["u", "v", None], "y": ["a", None, "b"]}
    frame = kind(columns)
    dataset = load(frame, test=frame[["y", "c", "x"]][:1])
    assert rows(dataset) == [("a", 1, "u"), ("b", 3, None), ("a", 1, "u")]
    given = dataset.inputs.given
    assert (type(given), list(given.columns), list(given["x"])) == (kind, ["x", "c"], [1, 3, 1])
    assert frame.equals(kind(columns))
    features = frame[["x", "c"]]
    assert load((features, [0, 1, 0])).inputs.given is features


def test_a_pandas_frame_keeps_its_declared_categories(load):
    frame = pd.DataFrame({0: pd.Categorical([10, 2, 10]), 1: [True, False, True], 2: [1, 2, 3]})
    kinds = load((frame, [0, 1, 0]), test=(frame[:1], [0])).inputs.table.dtypes
    assert kinds == [pl.Enum(["10", "2"]), pl.Enum(["False", "True"]), pl.Float64]


def test_groups_and_ids_may_be_sequences(load):
    dataset = load((np.eye(3), [0, None, 1]), group=np.array([5.0, 6.0, 7.0]), id=["x", "y", "z"])
    assert (dataset.groups.to_list(), dataset.ids.to_list()) == (["5", "7"], ["x", "z"])
    with pytest.raises(UsageError, match="group has 2 values for 3 rows"):
        load((np.eye(3), [0, 1, 1]), group=[1, 2])


@pytest.mark.parametrize(
    ("data", "message"),
    [
        ((TEXTS, [0, 1]), "X has 3 rows, but y has 2"),
        ((TEXTS, np.eye(3)), r"shape \(3, 3\)"),
        ((TEXTS, "label"), "a value per row"),
        (([[1, 2], [3]], [0, 1]), "same length"),
        (([], []), "no rows|empty"),
        (np.eye(3), "no labels"),
        (TEXTS, "no labels"),
        (None, "a value per row"),
        (pd.DataFrame([[1, 2]], columns=["a", "a"]), "'a' more than once"),
    ],
)
def test_a_mistake_is_named(load, data, message):
    with pytest.raises(InputError, match=message):
        load(data)


def test_matrices_of_different_widths_are_refused(load):
    with pytest.raises(InputError, match=r"have 3 features, but those of .* have 2"):
        load((np.eye(3), [0, 1, 0]), test=(np.eye(2), [0, 1]))
