"""The featurizer that stands in when the data already is what the next step takes."""

from dataclasses import dataclass

import numpy as np
import polars as pl

from evalkit.dataset import Inputs, is_sparse
from evalkit.plugin.features import Features, stored
from evalkit.plugin.featurizers import Featurizer, Traits


@dataclass(frozen=True)
class Given(Featurizer):
    """The data unchanged: a matrix, or the text or frame that your own estimator takes."""

    reads = "inputs"
    threads = True

    def extract(self, source: Inputs) -> Features:
        if source.matrix is not None:
            return Features(source.matrix)
        if hasattr(source.given, "shape"):
            return Features(source.given)
        if source.text is not None:
            return Features(source.text.to_numpy())
        import pandas as pd

        assert source.table is not None
        table = source.table.cast({pl.Enum: pl.String})
        return Features(pd.DataFrame({column.name: column.to_numpy() for column in table}))

    def gives(self, inputs: Inputs) -> Traits:
        if inputs.matrix is None:
            return Traits()
        return Traits(is_sparse(inputs.matrix), bool(np.any(stored(inputs.matrix) < 0)))
