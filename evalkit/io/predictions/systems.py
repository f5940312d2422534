"""Finds the systems in a sheet, and what each of them says."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes
from evalkit.core.dataset import NO_CLASS
from evalkit.core.errors import InputError, UsageError, listing
from evalkit.core.finding import Finding
from evalkit.core.run import Predictions
from evalkit.io import labels
from evalkit.io.labels import match_labels
from evalkit.io.predictions import cells
from evalkit.io.predictions.columns import class_of
from evalkit.io.predictions.files import Sheet
from evalkit.io.predictions.predicted_labels import PredictedLabels
from evalkit.io.predictions.probabilities import SUM_TOLERANCE, Probabilities, python_order

_CONFIDENCE = {"confidence", "conf", "certainty"}


@dataclass(frozen=True)
class SystemColumns:
    """One system of a sheet."""

    column: str | None
    """None if the sheet is all about this system."""
    answers: PredictedLabels | None = None
    probabilities: Probabilities | None = None

    def predictions(self, lines: Codes, truth: Codes, classes: int) -> Predictions:
        if self.probabilities is None:
            assert self.answers
            return Predictions(self.answers.codes)
        likeliest = self.probabilities.predictions(lines, truth, classes)
        return replace(likeliest, labels=self.answers.codes) if self.answers else likeliest


def all_classes(true: Sequence[str], sheets: Sequence[Sheet]) -> tuple[str, ...]:
    """The true classes, and those that no row has but a system gives probabilities for."""
    more = set()
    for sheet in sheets:
        if named := [class_of(column) for column in sheet.roles.probabilities]:
            codes = match_labels(named, true)
            unknown = list(compress(named, codes == NO_CLASS))
            if unknown and len(set(codes) - {NO_CLASS}) < len(true):
                raise InputError(
                    f"{sheet.name} has probabilities for {listing(unknown)}, but the classes are "
                    f"{listing(true)}. Probabilities are matched by label: call each column "
                    "p_<class>, or leave it out with --ignore."
                )
            more |= set(unknown)
    further = labels.reconcile([pl.Series(sorted(more))]).classes if more else ()
    return tuple(sorted([*true, *further]))


@dataclass(frozen=True)
class Finder:
    classes: Sequence[str]
    true: Sequence[str]
    """The classes that rows have."""
    positive: int
    chosen: bool
    """Whether the user named the positive class."""
    quoted: bool

    def entries(self, sheet: Sheet, lines: Codes) -> tuple[list[SystemColumns], list[Finding]]:
        """`lines` are the sheet's lines that count, in their order."""
        roles = sheet.roles
        if sheet.table.matrix is not None:
            return [SystemColumns(None, probabilities=self._in_order(sheet))], []
        if roles.probabilities and len(roles.answers) < 2:
            said = self._said(sheet, roles.answers[0], lines) if roles.answers else None
            return [SystemColumns(None, said, self._by_label(sheet, roles.probabilities))], []
        numeric = [name for name in roles.answers if cells.is_numeric(sheet[name])]
        by_class = list(compress(numeric, match_labels(numeric, self.true) != NO_CLASS))
        if len(by_class) == len(self.true) and not roles.row and _sum_to_one(sheet, by_class):
            return [SystemColumns(None, probabilities=self._by_label(sheet, by_class))], []
        if len(roles.answers) == 1 and not roles.row:
            [name] = roles.answers
            if self._holds_shares(sheet[name].gather(lines)):
                return [SystemColumns(None, probabilities=self._of_positive(sheet, name))], []
            return [SystemColumns(None, self._said(sheet, name, lines))], []

        entries = list(self._wide(sheet, lines))
        if not entries:
            raise InputError(
                f"{sheet.name} has no predictions: none of {listing(roles.answers)} holds the "
                f"classes {listing(self.classes)}. Spell them as the true labels do, or call "
                "probabilities p_<class>."
            )
        left = [name for name in roles.answers if name not in {each.column for each in entries}]
        message = f"In {sheet.name}, {listing(left)} did not hold classes, and so are not systems."
        return entries, [Finding("columns_left_out", message)] if left else []

    def _wide(self, sheet: Sheet, lines: Codes) -> Iterator[SystemColumns]:
        """Its columns of classes, or if there are none, its columns of probabilities."""
        shares, found = [], False
        for name in sheet.roles.answers:
            top = sheet[name].gather(lines[: cells.SAMPLE])
            share = PredictedLabels.of(top, self.classes).valid_share
            if not sheet.roles.row and self._holds_shares(top):
                shares += [] if name.casefold() in _CONFIDENCE else [name]
            # A count or a length is now and then equal to a class.
            elif share > (0.5 if cells.is_numeric(top) else 0):
                found = True
                y_pred = PredictedLabels.of(sheet[name].gather(lines), self.classes)
                yield SystemColumns(name, y_pred)
        if not found and len(self.classes) == 2 and not _sum_to_one(sheet, shares):
            yield from (SystemColumns(n, probabilities=self._of_positive(sheet, n)) for n in shares)

    def _holds_shares(self, column: pl.Series) -> bool:
        """Fractions are probabilities, unless the classes themselves are fractions."""
        known = cells.numbers(pl.Series(self.classes))
        return cells.is_fractional(column) and not (known % 1 != 0).any()

    def _said(self, sheet: Sheet, column: str, lines: Codes) -> PredictedLabels:
        answers = PredictedLabels.of(sheet[column].gather(lines), self.classes)
        if not answers.valid_share and len(answers.invalid) > 1:
            raise InputError(
                f"None of the predictions of {sheet.name} is a class: it has {answers.examples()}, "
                f"and the classes are {listing(self.classes)}. Spell them alike."
            )
        return answers

    def _by_label(self, sheet: Sheet, columns: Sequence[str]) -> Probabilities:
        codes = match_labels([class_of(name) for name in columns], self.classes).tolist()
        if len(set(codes)) < len(codes):
            twice = [n for n, code in zip(columns, codes, strict=True) if codes.count(code) > 1]
            raise InputError(f"{sheet.name}: {listing(twice)} are about one class. Keep one.")
        ordered = sorted(zip(codes, columns, strict=True))
        return Probabilities([sheet[name] for _, name in ordered], sorted(codes), sheet.table.place)

    def _in_order(self, sheet: Sheet) -> Probabilities:
        matrix = np.asarray(sheet.table.matrix, np.float64)
        if matrix.shape[1] != len(self.true):
            raise InputError(
                f"{sheet.name} has probabilities for {matrix.shape[1]:,} classes, but the true "
                f"labels have {len(self.true):,}. Pass a frame with a column p_<class> for each."
            )
        names = [self.true[at] for at in python_order(self.true, quoted=self.quoted)]
        columns = [pl.Series(f"p_{name}", each) for name, each in zip(names, matrix.T, strict=True)]
        return Probabilities(columns, list(map(self.classes.index, names)), sheet.table.place)

    def _of_positive(self, sheet: Sheet, column: str) -> Probabilities:
        if len(self.classes) > 2:
            raise InputError(
                f"{sheet.name}: {column!r} holds fractions, not classes. With {len(self.classes):,}"
                " classes, give the predicted class, or a probability p_<class> for each."
            )
        # Libraries give the later class's probability, and the default may be the earlier class.
        if not self.chosen and self.positive != python_order(self.classes, quoted=self.quoted)[1]:
            raise UsageError(
                f"{sheet.name}: {column!r} is the probability of which class, "
                f"{self.classes[0]!r} or {self.classes[1]!r}? Name it with --positive."
            )
        return Probabilities([sheet[column]], [self.positive], sheet.table.place)


def _sum_to_one(sheet: Sheet, columns: Sequence[str]) -> bool:
    """Whether the columns are, on most lines, one system's probabilities."""
    total = sum(cells.numbers(sheet[name].head(cells.SAMPLE)).to_numpy() for name in columns)
    return len(columns) > 1 and bool(np.mean(abs(total - 1) <= SUM_TOLERANCE) > 0.9)
