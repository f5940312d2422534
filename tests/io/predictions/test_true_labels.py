import numpy as np
import polars as pl
import pytest

from evalkit import EvalkitError
from tests.io.predictions.files import judged, value

Y = np.arange(60) % 2


@pytest.mark.parametrize("mark", [-100, -1, -1.0])
@pytest.mark.parametrize("answers", [Y, 0.1 + 0.8 * Y, np.eye(2)[Y]])
def test_a_placeholder_that_nobody_predicts_is_asked_about(mark, answers):
    truth = np.where(np.arange(60) < 6, mark, Y)
    with pytest.raises(EvalkitError, match=r"--missing=-1.*--task classification") as error:
        judged(truth, {"m": answers})
    advised = str(error.value).split("--missing=")[1].split()[0]
    assert value(judged(truth, {"m": answers}, missing=[advised]), "accuracy") == 1
    assert value(judged(truth, {"m": Y}, task="classification"), "accuracy") == pytest.approx(0.9)


def test_minus_one_may_be_a_class():
    assert value(judged(2 * Y - 1, {"m": np.ones(60, int)}), "accuracy") == 0.5
    three = np.arange(60) % 3 - 1
    assert value(judged(None, pl.DataFrame({"label": three, "prediction": three})), "accuracy") == 1
