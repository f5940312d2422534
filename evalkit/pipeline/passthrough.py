"""The featurizer that passes the data on unchanged, when the next step takes it as it is."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from evalkit.core.arrays import is_sparse, with_int32_indices
from evalkit.core.component import Form
from evalkit.core.dataset import Inputs
from evalkit.core.parameters import param
from evalkit.features.matrix import Features, stored
from evalkit.plugin.featurizers import Featurizer, Traits


@dataclass(frozen=True)
class Given(Featurizer):
    """The data unchanged: a matrix, or the text or frame that your own estimator takes."""

    reads = "inputs"
    threads = True

    form: Form = param("matrix", "raw is X as it was passed, or the texts; frame has all columns.")

    def extract(self, source: Inputs) -> Features:
        x, given = source.matrix, source.given
        if self.form == "frame" and source.given_in_full is not None:
            given = source.given_in_full
        if x is not None and is_sparse(x):
            return Features(with_int32_indices(x))
        if self.form == "matrix" or (given is None and x is not None):
            return Features(x)
        if given is not None:
            return Features(given if hasattr(given, "shape") else np.fromiter(given, object))
        if source.text is not None and self.form == "raw":
            return Features(source.text.to_numpy())
        return Features(_to_pandas(source))

    def gives(self, inputs: Inputs) -> Traits:
        if inputs.matrix is None:
            if self.form == "matrix":
                raise ValueError(f"this data is a {inputs.kind}, not a matrix. Leave the step out.")
            return Traits()
        return Traits(is_sparse(inputs.matrix), bool(np.any(stored(inputs.matrix) < 0)))


def _to_pandas(source: Inputs) -> Any:
    import pandas as pd

    columns = [] if source.text is None else [source.text]
    columns += [] if source.table is None else source.table.cast({pl.Enum: pl.String}).get_columns()
    return pd.DataFrame({column.name: column.to_numpy() for column in columns})
