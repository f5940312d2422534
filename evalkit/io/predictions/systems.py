"""Finds the systems in a prediction file, with their predicted labels and probabilities."""

import shlex
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes
from evalkit.core.dataset import Finding
from evalkit.core.errors import InputError, UsageError, listing
from evalkit.core.run import Predictions
from evalkit.core.target import NO_CLASS
from evalkit.io.labels import encode_labels, match_labels
from evalkit.io.predictions import names, parsing, score_columns, wide
from evalkit.io.predictions.predicted_labels import PredictedLabels
from evalkit.io.predictions.probabilities import Probabilities, sum_to_one
from evalkit.io.predictions.read_file import PredictionFile


@dataclass(frozen=True)
class SystemColumns:
    """The predicted labels and the probabilities of one system in a file."""

    column: str | None
    """The name of its column of predictions, or None if it has only probabilities by class."""
    predicted: PredictedLabels | None = None
    probabilities: Probabilities | None = None

    @property
    def columns(self) -> set[str | None]:
        scores = self.probabilities.columns if self.probabilities else ()
        return {self.column, *(each.name for each in scores)}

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
        if named := list(file.roles.probabilities.values()):
            codes = match_labels(named, observed)
            unknown = list(compress(named, codes == NO_CLASS))
            if unknown and len(set(codes) - {NO_CLASS}) < len(observed):
                raise InputError(
                    f"{file.name} has probabilities for {listing(unknown)}, but the classes are "
                    f"{listing(observed)}. Probabilities are matched by label: call each column "
                    "p_<class>, or leave it out with --ignore. If each is a system's probability "
                    "of the positive class, name them with --systems."
                )
            more |= set(unknown)
    extra = encode_labels([pl.Series(sorted(more))]).classes if more else ()
    return tuple(sorted([*observed, *extra]))


def report_left_out(file: PredictionFile, systems: Sequence[SystemColumns]) -> list[Finding]:
    used = set().union(*(each.columns for each in systems))
    if not (left := [n for n in (*file.roles.predicted, *file.roles.others) if n not in used]):
        return []
    message = (
        f"Left out of {file.name}: {listing(left, 10)}. Name any that hold predictions with "
        "--systems, and call a column of probabilities p_<class>."
    )
    return [Finding("columns_left_out", message)]


@dataclass(frozen=True)
class SystemFinder:
    classes: Sequence[str]
    observed: Sequence[str]
    """The classes that occur in the true labels."""
    y_true: Codes
    """The true class of each line that is evaluated."""
    positive: int
    chosen: bool
    """Whether the user named the positive class."""
    string_labels: bool

    def find_systems(self, file: PredictionFile, lines: Codes) -> list[SystemColumns]:
        """Find the systems in a file. `lines` are the lines to evaluate, in order."""
        roles = file.roles
        if file.table.matrix is not None:
            return [SystemColumns(None, probabilities=self._read_matrix(file))]
        if roles.probabilities:
            name = next(iter(roles.predicted), None)
            y_pred = self._read_labels(file, name, lines) if name else None
            return [SystemColumns(name, y_pred, self._read_per_class(file, roles.probabilities))]
        columns = roles.predicted if roles.named else self._choose_columns(file, lines)
        systems = [self._read_system(file, name, lines) for name in columns]
        return [self._add_score(file, each, lines, alone=len(systems) == 1) for each in systems]

    def _choose_columns(self, file: PredictionFile, lines: Codes) -> list[str]:
        """Choose the columns that hold classes or, failing that, those that hold probabilities."""
        roles, lines = file.roles, lines[: parsing.SAMPLE_ROWS]
        if len(roles.predicted) == 1 and not roles.label:
            return list(roles.predicted)
        labels: dict[str, Codes | None] = {}
        fractions: dict[str, Codes | None] = {}
        for name in roles.predicted:
            top = file[name].gather(lines)
            predicted = PredictedLabels.of(top, self.classes)
            if self._holds_probabilities(top):
                fractions |= (
                    {} if names.split_words(name) & names.CONFIDENCE_WORDS else {name: None}
                )
            # A count or a length may equal a class by chance.
            elif predicted.valid_share > (0.5 if parsing.is_numeric(top) and not roles.row else 0):
                labels[name] = predicted.codes
        is_binary = len(self.classes) == 2
        if not is_binary or sum_to_one([file[name] for name in fractions]):
            fractions = {}
        labels = {n: each for n, each in labels.items() if not wide.names_outcome(n)} or labels
        models = {n: None for n in fractions if wide.names_model(n) and parsing.is_share(file[n])}
        candidates = (labels | models) if labels else fractions
        if not candidates and len(roles.predicted) == 1:
            return list(roles.predicted)
        if not candidates:
            raise InputError(
                f"{file.name} has no predictions: none of {listing(roles.predicted)} holds the "
                f"classes {listing(self.classes)}. Spell them as the true labels do, or call "
                "probabilities p_<class>."
            )
        if not roles.row:
            wide.check_systems(file, candidates, self.y_true[: len(lines)], self.classes)
        return [name for name in roles.predicted if name in candidates]

    def _read_system(self, file: PredictionFile, name: str, lines: Codes) -> SystemColumns:
        if self._holds_probabilities(file[name].gather(lines)):
            return SystemColumns(name, probabilities=self._read_positive(file, name))
        # `Report.predictions` has each system's probabilities in such columns.
        own = {f"{name}:p_{each}": each for each in self.classes}
        is_scored = all(column in file.table.frame for column in own)
        is_scored = is_scored and sum_to_one([file[column] for column in own])
        scores = self._read_per_class(file, own) if is_scored else None
        return SystemColumns(name, self._read_labels(file, name, lines), scores)

    def _add_score(
        self, file: PredictionFile, system: SystemColumns, lines: Codes, *, alone: bool
    ) -> SystemColumns:
        """Add a column such as `rf_proba` or, for a file's only system, `probability`."""
        if not system.predicted or system.probabilities or len(self.classes) > 2:
            return system
        for name in (*file.roles.predicted, *file.roles.others):
            is_own = names.is_score(name, str(system.column)) or (alone and names.is_score(name))
            if is_own and name in file.table.frame and parsing.is_fractional(file[name]):
                codes = system.predicted.codes
                if found := score_columns.read_lone_score(file, name, codes, lines, self.classes):
                    return replace(system, probabilities=found)
        return system

    def _holds_probabilities(self, column: pl.Series) -> bool:
        """Whether a column holds fractions, provided that the classes are not fractions too."""
        known = parsing.parse_floats(pl.Series(self.classes))
        return parsing.is_fractional(column) and not (known % 1 != 0).any()

    def _read_labels(self, file: PredictionFile, column: str, lines: Codes) -> PredictedLabels:
        predicted = PredictedLabels.of(file[column].gather(lines), self.classes)
        found = f"it has {predicted.examples()}, and the classes are {listing(self.classes)}"
        if not predicted.valid_share and len(predicted.invalid) > 1:
            raise InputError(
                f"None of the predictions of {file.name} is a class: {found}. Use the same "
                "spelling."
            )
        if not (file.roles.named or file.roles.row) and predicted.is_other_scale(
            len(self.observed)
        ):
            raise InputError(
                f"{file.name}: {column!r} seems to hold scores or other class numbers: {found}. "
                "Give the predicted classes, or probabilities from 0 to 1. To count these values "
                f"as wrong answers, add --systems {shlex.quote(column)}."
            )
        return predicted

    def _read_per_class(self, file: PredictionFile, columns: Mapping[str, str]) -> Probabilities:
        codes = match_labels(list(columns.values()), self.classes).tolist()
        if len(set(codes)) < len(codes):
            twice = [n for n, code in zip(columns, codes, strict=True) if codes.count(code) > 1]
            raise InputError(f"{file.name}: {listing(twice)} are for the same class. Keep one.")
        ordered = sorted(zip(codes, columns, strict=True))
        # The 1 of a lone `prob_1` may be a position.
        is_assumed = file.roles.by_order or (len(codes) == 1 and not ordered[0][1].startswith("p_"))
        scores = [file[name] for _, name in ordered]
        return Probabilities(scores, sorted(codes), file.table.place, is_assumed)

    def _read_matrix(self, file: PredictionFile) -> Probabilities:
        matrix = np.asarray(file.table.matrix, np.float64)
        if matrix.shape[1] != len(self.observed):
            raise InputError(
                f"{file.name} has probabilities for {matrix.shape[1]:,} classes, but the true "
                f"labels have {len(self.observed):,}. Pass a frame with a p_<class> for each class."
            )
        order = score_columns.sklearn_order(self.observed, string_labels=self.string_labels)
        columns = [pl.Series(f"p_{name}", each) for name, each in zip(order, matrix.T, strict=True)]
        codes = list(map(self.classes.index, order))
        return Probabilities(columns, codes, file.table.place, is_assumed=True)

    def _read_positive(self, file: PredictionFile, column: str) -> Probabilities:
        if len(self.classes) > 2:
            raise InputError(
                f"{file.name}: {column!r} holds fractions, not classes. With {len(self.classes):,}"
                " classes, give the predicted class, or a probability p_<class> for each."
            )
        # Libraries give the later class's probability, and the default may be the earlier class.
        later = score_columns.sklearn_order(self.classes, string_labels=self.string_labels)[1]
        if not self.chosen and self.classes[self.positive] != later:
            raise UsageError(
                f"{file.name}: {column!r} is the probability of which class, "
                f"{self.classes[0]!r} or {self.classes[1]!r}? Name it with --positive."
            )
        return Probabilities([file[column]], [self.positive], file.table.place, is_assumed=True)
