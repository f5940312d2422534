import numpy as np
import pandas as pd
import pytest

from evalkit.core.errors import InputError

VECTORS = [[0.1, -2.0], [0.3, 4e-05]]


@pytest.mark.parametrize("form", [list, str, np.array, lambda v: str(np.array(v)), tuple])
def test_vectors_are_numeric_columns(load, form):
    frame = pd.DataFrame({"emb": list(map(form, VECTORS)), "label": ["a", "b"]})
    table = load(frame, test=frame, unlabelled=frame[["emb"]]).inputs.table
    assert (table.columns, table.to_numpy().tolist()) == (["emb[0]", "emb[1]"], VECTORS * 3)


@pytest.mark.parametrize(
    ("cell", "cause"), [("[0.1, 0.2, 0.3]", "of 2 numbers, but here 3"), ("[0.1 ... 2.]", "short")]
)
def test_incomplete_vectors_are_refused_unless_ignored(load, cell, cause):
    frame = pd.DataFrame({"emb": ["[0.5, 1]", cell], "x": [1, 2], "label": ["a", "b"]})
    with pytest.raises(InputError, match=f"row 2: .*{cause}"):
        load(frame)
    assert load(frame, ignore=["emb"]).inputs.table.columns == ["x"]


@pytest.mark.parametrize("cells", [["(0.0, 30.0]", "(30.0, 62.0]"], ["[0,30)", "[30,62]"]])
def test_bins_are_categories(load, cells):
    frame = pd.DataFrame({"age": cells * 2, "x": [1, 2, 3, 4], "label": ["a", "b"] * 2})
    assert load(frame).source.roles["categorical"] == ("age",)
