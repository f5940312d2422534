"""Matches what a system answered to the classes. Whatever is not a class is wrong."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes
from evalkit.core.dataset import NO_CLASS
from evalkit.core.finding import Finding
from evalkit.io import labels
from evalkit.io.column_types import quote_cell
from evalkit.io.labels import match_labels
from evalkit.io.predictions.cells import enumerated
from evalkit.io.python_objects import trimmed

_SPARE_CHARACTERS = 24
"""Enough for `1` as `numpy.savetxt` writes it."""


@dataclass(frozen=True)
class PredictedLabels:
    codes: Codes
    invalid: pl.DataFrame
    """Each `answer` that is not a class, and how many `times` it was given."""
    respelled: dict[str, str]
    """The answers that were read as a class whose name they are not quite."""

    @classmethod
    def of(cls, column: pl.Series, classes: Sequence[str]) -> Self:
        column = enumerated(column)
        assert isinstance(column.dtype, pl.Enum)
        spellings = trimmed(column.dtype.categories).extend_constant("", 1)
        index = column.to_physical().cast(pl.Int32).fill_null(len(spellings) - 1).to_numpy()
        times = np.bincount(index, minlength=len(spellings))
        # A model may write a new sentence on every row, and those need no closer look.
        short = spellings.str.len_chars() <= max(map(len, classes)) + _SPARE_CHARACTERS
        near = short.to_numpy() & (times > 0)
        codes = np.full(len(spellings), NO_CLASS, np.int32)
        codes[near] = match_labels(spellings.filter(near).to_list(), classes)
        valid = codes != NO_CLASS
        invalid = pl.DataFrame({"answer": spellings, "times": times}).filter(~valid & (times > 0))
        respelled = {
            answer: classes[code]
            for answer, code in sorted(zip(spellings.filter(valid), codes[valid], strict=True))
            if answer != classes[code] and not labels.NUMBER.fullmatch(answer)
        }
        return cls(codes[index], invalid.group_by("answer").sum(), respelled)

    @property
    def valid_share(self) -> float:
        return float(np.mean(self.codes != NO_CLASS))

    def examples(self) -> str:
        commonest = self.invalid.sort(-pl.col("times"), "answer").head(3).rows()
        return ", ".join(
            f"{quote_cell(answer, 40) if answer else 'no answer'} ({n:,})"
            for answer, n in commonest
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
            yield Finding("labels_merged", f"{message} {labels.join_phrases(pairs)}.")
