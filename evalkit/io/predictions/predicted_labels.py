"""Matches a column of predictions to the classes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes
from evalkit.core.dataset import Finding
from evalkit.core.target import NO_CLASS
from evalkit.io.column_types import quote_cell
from evalkit.io.labels import NUMERIC_LABEL, join_phrases, match_labels
from evalkit.io.predictions import parsing
from evalkit.io.python_objects import strip_text

_SPARE_CHARACTERS = 24
"""Enough for `1` as `numpy.savetxt` writes it."""


@dataclass(frozen=True)
class PredictedLabels:
    """Predicted labels as class codes. A prediction that is not a class counts as wrong."""

    codes: Codes
    invalid: pl.DataFrame
    """Each predicted `label` that is not a class, and how many `times` it occurs."""
    respelled: dict[str, str]
    """The class of each prediction that matched under a different spelling."""

    @classmethod
    def of(cls, column: pl.Series, classes: Sequence[str]) -> Self:
        column = parsing.to_enum(column)
        assert isinstance(column.dtype, pl.Enum)
        spellings = strip_text(column.dtype.categories).extend_constant("", 1)
        index = column.to_physical().cast(pl.Int32).fill_null(len(spellings) - 1).to_numpy()
        times = np.bincount(index, minlength=len(spellings))
        # A model may write a new sentence on every row, which is too long to be a class.
        short = spellings.str.len_chars() <= max(map(len, classes)) + _SPARE_CHARACTERS
        candidates = short.to_numpy() & (times > 0)
        codes = np.full(len(spellings), NO_CLASS, np.int32)
        answers = spellings.filter(candidates)
        if all(map(NUMERIC_LABEL.fullmatch, classes)):  # Hugging Face's names for class numbers.
            answers = answers.str.strip_prefix("LABEL_")
        codes[candidates] = match_labels(answers.to_list(), classes)
        valid = codes != NO_CLASS
        invalid = pl.DataFrame({"label": spellings, "times": times}).filter(~valid & (times > 0))
        respelled = {
            label: classes[code]
            for label, code in sorted(zip(spellings.filter(valid), codes[valid], strict=True))
            if label != classes[code] and not NUMERIC_LABEL.fullmatch(label)
        }
        return cls(codes[index], invalid.group_by("label").sum(), respelled)

    @property
    def valid_share(self) -> float:
        return float(np.mean(self.codes != NO_CLASS))

    def is_other_scale(self, classes: int) -> bool:
        """Whether the predictions are numbers of another kind, which equal a class by chance."""
        numbers = self.invalid.filter(parsing.parse_floats(self.invalid["label"]).is_not_null())
        share = float(numbers["times"].sum()) / len(self.codes)
        unused = classes - int(np.count_nonzero(np.bincount(self.codes + 1)[1:]))
        # Scores have many other values. With -1 and 1 for 0 and 1, one takes a class's place.
        return (share > 0.5 and len(numbers) > 1) or (share > 0.1 and 0 < unused == len(numbers))

    def examples(self) -> str:
        commonest = self.invalid.sort(-pl.col("times"), "label").head(3).rows()
        return ", ".join(
            f"{quote_cell(label, 40) if label else 'no answer'} ({n:,})" for label, n in commonest
        )

    def findings(self, system: str) -> Iterator[Finding]:
        if count := int(np.count_nonzero(self.codes == NO_CLASS)):
            rate = count / len(self.codes)
            share = f"{rate:.1%}" if rate >= 0.001 else "under 0.1%"
            verbs = "is not a class and counts" if count == 1 else "are not a class and count"
            yield Finding(
                "invalid_predictions",
                f"{count:,} of {len(self.codes):,} predictions of {system} ({share}) {verbs} as"
                f" wrong. Commonest: {self.examples()}.",
            )
        if pairs := [f"{spelling!r} as {name!r}" for spelling, name in self.respelled.items()]:
            message = f"Predictions of {system} were matched to classes by reading"
            yield Finding("labels_merged", f"{message} {join_phrases(pairs)}.")
