"""Matches what a system answered to the classes. Whatever is not a class is wrong."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes
from evalkit.core.dataset import NO_CLASS
from evalkit.core.finding import Finding
from evalkit.io import labels
from evalkit.io.predictions.cells import enumerated
from evalkit.io.python_objects import trimmed

_TRUTH_VALUES = {"false": "0", "true": "1"}
_SHOWN_CHARACTERS = 40
_SPARE_CHARACTERS = 24
"""Enough for `1` as `numpy.savetxt` writes it."""


def match(spellings: Sequence[str], classes: Sequence[str]) -> Codes:
    """The class that each spelling stands for, as it would in a test file, or `NO_CLASS`."""
    # In Python True is 1, and a threshold on a probability gives True.
    folded = [name.strip().casefold() for name in classes]
    if set(folded) == set(_TRUTH_VALUES) or set(folded) <= {"0", "1", "0.0", "1.0"}:
        classes, spellings = (
            [_TRUTH_VALUES.get(name.strip().casefold(), name) for name in names]
            for names in (classes, spellings)
        )
    settled = labels.reconcile([pl.Series(each, dtype=pl.String) for each in (classes, spellings)])
    back = np.full(len(settled.classes) + 1, NO_CLASS, np.int32)
    back[settled.codes[0]] = np.arange(len(classes))
    return back[settled.codes[1]]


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
        codes[near] = match(spellings.filter(near).to_list(), classes)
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
        return ", ".join(f"{_shown(answer)} ({times:,})" for answer, times in commonest)

    def findings(self, system: str) -> list[Finding]:
        found = []
        if count := int(np.count_nonzero(self.codes == NO_CLASS)):
            rate = count / len(self.codes)
            found.append(
                Finding(
                    "invalid_predictions",
                    f"{count:,} of {len(self.codes):,} predictions of {system} "
                    f"({f'{rate:.1%}' if rate >= 0.001 else 'under 0.1%'}) "
                    + ("is not a class and counts" if count == 1 else "are not a class and count")
                    + f" as wrong. Commonest: {self.examples()}.",
                )
            )
        if pairs := [f"{said!r} as {name!r}" for said, name in self.respelled.items()]:
            shown = "; ".join(pairs[:3]) + f"; and {len(pairs) - 3:,} more" * (len(pairs) > 3)
            message = f"Predictions of {system} were matched to classes by reading {shown}."
            found.append(Finding("labels_merged", message))
        return found


def _shown(answer: str) -> str:
    if len(answer) > _SHOWN_CHARACTERS:
        answer = answer[: _SHOWN_CHARACTERS - 1] + "…"
    return repr(answer) if answer else "no answer"
