import numpy as np
import pytest

from evalkit.analysis.design import SplitLayout
from tests.analysis.runs import fold, k_folds


def holdouts(repeat):
    rng = np.random.default_rng(0)
    return [fold(np.sort(rng.permutation(20)[:5]), 20, repeat(at)) for at in range(4)]


@pytest.mark.parametrize(
    ("folds", "kind", "shape"),
    [
        ([fold([0, 1], 20)], "one", (1, 1)),
        (k_folds(20, 4), "folds", (1, 4)),
        (k_folds(20, 20), "folds", (1, 20)),
        (k_folds(20, 4, 3), "folds", (3, 4)),
        ([fold(each.test, 20) for each in k_folds(20, 4, 3)], "folds", (3, 4)),
        ([fold(each.test, 21, unused=[20]) for each in k_folds(20, 4)], "folds", (1, 4)),
        (holdouts(lambda at: at), "holdouts", (4, 1)),
        (holdouts(lambda at: 0), "holdouts", (4, 1)),
        ([fold([0], 20), fold([7], 20)], "holdouts", (2, 1)),
        ([fold([at], 5, unused=range(at + 1, 5)) for at in range(1, 5)], "pooled", (1, 4)),
        ([fold(range(5), 5, repeat) for repeat in range(2)], "pooled", (2, 1)),
    ],
)
def test_the_splits_alone_pick_the_method(folds, kind, shape):
    layout = SplitLayout.of(folds)
    assert (layout.kind, (len(layout.repeats), layout.folds)) == (kind, shape)
