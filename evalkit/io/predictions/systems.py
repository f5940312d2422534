"""Finds the systems in a prediction file, with their predicted labels and probabilities."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress
from typing import Self

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes
from evalkit.core.dataset import Finding
from evalkit.core.errors import InputError, UsageError, listing
from evalkit.core.run import Predictions
from evalkit.core.target import NO_CLASS
from evalkit.io.column_types import quote_cell
from evalkit.io.labels import NUMERIC_LABEL, encode_labels, join_phrases, match_labels
from evalkit.io.predictions import parsing
from evalkit.io.predictions.columns import parse_class_name
from evalkit.io.predictions.probabilities import SUM_TOLERANCE, Probabilities
from evalkit.io.predictions.read_file import PredictionFile
from evalkit.io.python_objects import strip_text

_CONFIDENCE = {"confidence", "conf", "certainty"}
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
        codes[candidates] = match_labels(spellings.filter(candidates).to_list(), classes)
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


@dataclass(frozen=True)
class SystemColumns:
    """The predicted labels and the probabilities of one system in a file."""

    column: str | None
    """The name of its column, or None if the whole file is this system."""
    predicted: PredictedLabels | None = None
    probabilities: Probabilities | None = None

    def predictions(self, lines: Codes, y_true: Codes, classes: int) -> Predictions:
        if self.probabilities is None:
            assert self.predicted
            return Predictions(self.predicted.codes)
        y_pred = self.probabilities.predictions(lines, y_true, classes)
        return replace(y_pred, labels=self.predicted.codes) if self.predicted else y_pred


def collect_classes(observed: Sequence[str], files: Sequence[PredictionFile]) -> tuple[str, ...]:
    """Return the true classes, plus any others for which a system gives probabilities."""
    more = set()
    for file in files:
        if named := [parse_class_name(column) for column in file.roles.probabilities]:
            codes = match_labels(named, observed)
            unknown = list(compress(named, codes == NO_CLASS))
            if unknown and len(set(codes) - {NO_CLASS}) < len(observed):
                raise InputError(
                    f"{file.name} has probabilities for {listing(unknown)}, but the classes are "
                    f"{listing(observed)}. Probabilities are matched by label: call each column "
                    "p_<class>, or leave it out with --ignore."
                )
            more |= set(unknown)
    extra = encode_labels([pl.Series(sorted(more))]).classes if more else ()
    return tuple(sorted([*observed, *extra]))


@dataclass(frozen=True)
class SystemFinder:
    classes: Sequence[str]
    observed: Sequence[str]
    """The classes that occur in the true labels."""
    positive: int
    chosen: bool
    """Whether the user named the positive class."""
    string_labels: bool

    def find_systems(
        self, file: PredictionFile, lines: Codes
    ) -> tuple[list[SystemColumns], list[Finding]]:
        """Find the systems in a file. `lines` are the lines to evaluate, in order."""
        roles = file.roles
        if file.table.matrix is not None:
            return [SystemColumns(None, probabilities=self._read_matrix(file))], []
        if roles.probabilities and len(roles.predicted) < 2:
            y_pred = self._read_labels(file, roles.predicted[0], lines) if roles.predicted else None
            return [
                SystemColumns(None, y_pred, self._read_per_class(file, roles.probabilities))
            ], []
        numeric = [name for name in roles.predicted if parsing.is_numeric(file[name])]
        by_class = list(compress(numeric, match_labels(numeric, self.observed) != NO_CLASS))
        if len(by_class) == len(self.observed) and not roles.row and _sum_to_one(file, by_class):
            return [SystemColumns(None, probabilities=self._read_per_class(file, by_class))], []
        if len(roles.predicted) == 1 and not roles.row:
            [name] = roles.predicted
            if self._holds_probabilities(file[name].gather(lines)):
                return [SystemColumns(None, probabilities=self._read_positive(file, name))], []
            return [SystemColumns(None, self._read_labels(file, name, lines))], []

        systems = list(self._find_wide_systems(file, lines))
        if not systems:
            raise InputError(
                f"{file.name} has no predictions: none of {listing(roles.predicted)} holds the "
                f"classes {listing(self.classes)}. Spell them as the true labels do, or call "
                "probabilities p_<class>."
            )
        left = [name for name in roles.predicted if name not in {each.column for each in systems}]
        message = f"In {file.name}, {listing(left)} did not hold classes, and so are not systems."
        return systems, [Finding("columns_left_out", message)] if left else []

    def _find_wide_systems(self, file: PredictionFile, lines: Codes) -> Iterator[SystemColumns]:
        """Yield a system per column of labels or, failing that, per column of probabilities."""
        probabilities, found = [], False
        for name in file.roles.predicted:
            top = file[name].gather(lines[: parsing.SAMPLE_ROWS])
            share = PredictedLabels.of(top, self.classes).valid_share
            if not file.roles.row and self._holds_probabilities(top):
                probabilities += [] if name.casefold() in _CONFIDENCE else [name]
            # A count or a length may equal a class by chance.
            elif share > (0.5 if parsing.is_numeric(top) else 0):
                found = True
                y_pred = PredictedLabels.of(file[name].gather(lines), self.classes)
                yield SystemColumns(name, y_pred)
        if not found and len(self.classes) == 2 and not _sum_to_one(file, probabilities):
            for name in probabilities:
                yield SystemColumns(name, probabilities=self._read_positive(file, name))

    def _holds_probabilities(self, column: pl.Series) -> bool:
        """Whether a column holds fractions, provided that the classes are not fractions too."""
        known = parsing.parse_floats(pl.Series(self.classes))
        return parsing.is_fractional(column) and not (known % 1 != 0).any()

    def _read_labels(self, file: PredictionFile, column: str, lines: Codes) -> PredictedLabels:
        predicted = PredictedLabels.of(file[column].gather(lines), self.classes)
        if not predicted.valid_share and len(predicted.invalid) > 1:
            raise InputError(
                f"None of the predictions of {file.name} is a class: it has {predicted.examples()},"
                f" and the classes are {listing(self.classes)}. Use the same spelling."
            )
        return predicted

    def _read_per_class(self, file: PredictionFile, columns: Sequence[str]) -> Probabilities:
        codes = match_labels([parse_class_name(name) for name in columns], self.classes).tolist()
        if len(set(codes)) < len(codes):
            twice = [n for n, code in zip(columns, codes, strict=True) if codes.count(code) > 1]
            raise InputError(f"{file.name}: {listing(twice)} are for the same class. Keep one.")
        ordered = sorted(zip(codes, columns, strict=True))
        return Probabilities([file[name] for _, name in ordered], sorted(codes), file.table.place)

    def _read_matrix(self, file: PredictionFile) -> Probabilities:
        matrix = np.asarray(file.table.matrix, np.float64)
        if matrix.shape[1] != len(self.observed):
            raise InputError(
                f"{file.name} has probabilities for {matrix.shape[1]:,} classes, but the true "
                f"labels have {len(self.observed):,}. Pass a frame with a p_<class> for each class."
            )
        names = [self.observed[at] for at in self._sklearn_order(self.observed)]
        columns = [pl.Series(f"p_{name}", each) for name, each in zip(names, matrix.T, strict=True)]
        return Probabilities(columns, list(map(self.classes.index, names)), file.table.place)

    def _read_positive(self, file: PredictionFile, column: str) -> Probabilities:
        if len(self.classes) > 2:
            raise InputError(
                f"{file.name}: {column!r} holds fractions, not classes. With {len(self.classes):,}"
                " classes, give the predicted class, or a probability p_<class> for each."
            )
        # Libraries give the later class's probability, and the default may be the earlier class.
        if not self.chosen and self.positive != self._sklearn_order(self.classes)[1]:
            raise UsageError(
                f"{file.name}: {column!r} is the probability of which class, "
                f"{self.classes[0]!r} or {self.classes[1]!r}? Name it with --positive."
            )
        return Probabilities([file[column]], [self.positive], file.table.place)

    def _sklearn_order(self, classes: Sequence[str]) -> list[int]:
        """Order the classes as scikit-learn does: numbers by value, unless given as strings."""
        by_value = not self.string_labels and all(map(NUMERIC_LABEL.fullmatch, classes))
        return sorted(range(len(classes)), key=lambda at: float(classes[at]) if by_value else at)


def _sum_to_one(file: PredictionFile, columns: Sequence[str]) -> bool:
    """Whether the columns are, on most lines, one system's probabilities."""
    total = sum(parsing.parse_floats(file[n].head(parsing.SAMPLE_ROWS)).to_numpy() for n in columns)
    return len(columns) > 1 and bool(np.mean(abs(total - 1) <= SUM_TOLERANCE) > 0.9)
