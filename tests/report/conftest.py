import numpy as np
import polars as pl
import pytest

import evalkit
from tests import experiments
from tests.report.hostile import LABELS, NAMES, TEXT


@pytest.fixture(scope="session")
def reports():
    """One of each kind, in which every name is one that some format would act on."""
    x, y = experiments.texts(200, len(LABELS))
    data = pl.DataFrame(
        {
            "text": [f"{TEXT} {each}" for each in x],
            "label": [LABELS[int(each[1:])] for each in y],
            "place": [LABELS[number % 2] for number in range(200)],
        }
    )
    systems = dict(zip(NAMES, ["nb", "nb(alpha=9)"], strict=True))
    scores = np.random.default_rng(0).random((2, 8))
    table = pl.DataFrame({"data": list("abcdefgh"), **dict(zip(NAMES, scores, strict=True))})
    return {
        "compare": evalkit.compare(data, systems, folds=3, slice="place"),
        "curve": evalkit.curve(data, systems, folds=3, sizes=[0.5, 1]),
        "transfer": evalkit.transfer(data, systems, by="place"),
        "rank": evalkit.rank(table),
    }


@pytest.fixture(params=["compare", "curve", "transfer", "rank"])
def report(request, reports):
    return reports[request.param]
