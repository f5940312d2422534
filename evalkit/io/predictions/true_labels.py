"""The rows that the files are about: their true labels, and whatever else is known of them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core.arrays import Codes
from evalkit.core.dataset import NO_CLASS, Dataset, Inputs, Source
from evalkit.core.duplicates import factorize, rows_of
from evalkit.core.errors import InputError, UsageError
from evalkit.core.finding import Finding
from evalkit.core.options import ReadOptions
from evalkit.core.run import Rows
from evalkit.io import column_names, labels
from evalkit.io.column_roles import check_groups
from evalkit.io.predictions import columns
from evalkit.io.predictions.files import Sheet
from evalkit.io.predictions.joining import Joined, gather
from evalkit.io.predictions.row_keys import ABSENT
from evalkit.io.python_objects import as_text, trimmed


@dataclass(frozen=True)
class Truth:
    classes: tuple[str, ...]
    codes: Codes
    joined: Sequence[Joined]
    """Without the rows that have no label."""
    findings: tuple[Finding, ...]


def settle(joined: Sequence[Joined]) -> Truth:
    """The labels on which every line that gives one agrees."""
    labelled = [each for each in joined if each.sheet.roles.label]
    if not labelled:
        raise InputError(
            f"There are no true labels: {joined[0].sheet.name} has no column called 'label'. Name "
            "theirs with --label, or give a file of them with --truth."
        )
    settled = labels.reconcile([each.sheet[str(each.sheet.roles.label)] for each in labelled])
    codes = np.full(joined[0].lines.shape[1], NO_CLASS, np.int32)
    for each, own in zip(labelled, settled.codes, strict=True):
        for lines in each.lines:
            said = np.where(lines == ABSENT, NO_CLASS, own[lines])
            codes = np.where(codes == NO_CLASS, said, codes)
            if len(wrong := np.flatnonzero((said != codes) & (said != NO_CLASS))):
                raise _disagreement(labelled[0], each, lines, wrong, said, codes, settled.classes)

    findings = list(settled.findings)
    if len(empty := np.flatnonzero(codes == NO_CLASS)):
        first = labelled[0].place(empty[labelled[0].first[empty].argmin()])
        findings.insert(0, labels.report_unlabelled(len(empty), first))
        joined = [Joined(each.sheet, each.lines[:, codes != NO_CLASS]) for each in joined]
        codes = codes[codes != NO_CLASS]
    where = f"{labelled[0].sheet.name}: the label column {labelled[0].sheet.roles.label!r}"
    labels.check(labels.Labels(settled.classes, (codes,), ()), where, learned=False)
    return Truth(settled.classes, codes, joined, tuple(findings))


def _disagreement(
    first: Joined,
    other: Joined,
    lines: Codes,
    rows: NDArray[np.intp],
    said: Codes,
    codes: Codes,
    classes: Sequence[str],
) -> InputError:
    shown = rows[np.argsort(lines[rows])[:3]]
    ids = other.sheet.ids.text() if other.sheet.ids else None
    examples = [
        f"\n  {other.sheet.table.place(line := int(lines[row]))}"
        + ("" if ids is None else f", id {ids[line]!r}")
        + f": {classes[said[row]]!r}, not {classes[codes[row]]!r}"
        for row in shown
    ]
    fix = "Check that they are about the same data"
    if not (first.sheet.ids and other.sheet.ids):
        fix = "Without ids in both, rows are matched by position: give both an id column"
    return InputError(
        f"The true labels of {other.sheet.name} disagree with those of {first.sheet.name} on "
        f"{len(rows):,} of {len(codes):,} rows. {fix}; if {other.sheet.roles.label!r} holds "
        f"predictions, call it 'prediction'.{''.join(examples)}"
    )


def check_options(sheets: Sequence[Sheet], reading: ReadOptions, kept: Sequence[str]) -> None:
    """A column that an option names must be in one of the files at least."""
    known = list(dict.fromkeys(name for each in sheets for name in each.header))
    for name in (reading.label, reading.text, reading.id, reading.group, *reading.ignore, *kept):
        if isinstance(name, str):
            column_names.require_column(name, known, "The input")


def rows(truth: Truth, classes: tuple[str, ...], name: str, kept: Sequence[str]) -> Rows:
    """`classes` holds the true ones, and any more that a system gives probabilities for."""
    joined = truth.joined
    owners = {
        role: owner
        for role in ("label", "text", "id", "group")
        if (owner := next((each for each in joined if getattr(each.sheet.roles, role)), None))
    }
    roles = {role: (getattr(owner.sheet.roles, role),) for role, owner in owners.items()}
    text, groups = (
        trimmed(owners[role].column(*roles[role])).fill_null("") if role in owners else None
        for role in ("text", "group")
    )
    if groups is not None:
        check_groups(groups, owners["group"].place)
    owner = owners.get("id")
    ids = gather(owner.sheet.ids.text(), owner.first) if owner and owner.sheet.ids else None
    saved = next((each for each in joined if each.sheet.roles.row), None)
    positions = saved.sheet.counts["row"][saved.first] if saved else joined[0].first
    codes = truth.codes
    if classes != truth.classes:
        codes = np.array([classes.index(each) for each in truth.classes], np.int32)[codes]
    other = pl.DataFrame({each: _column(joined, each) for each in kept})

    known = codes, classes, Source(name, roles=roles), positions, ids, groups
    if text is not None:
        return rows_of(Dataset(Inputs(len(codes), text), *known, other))
    clusters = None if groups is None else factorize(groups)
    independent = clusters is None or clusters.max() + 1 == len(clusters)
    return Rows(*known, columns=other, units=None if independent else clusters)


def _column(joined: Sequence[Joined], name: str) -> pl.Series:
    for each in joined:
        if found := columns.chosen(each.sheet.table, name):
            return as_text(each.column(found))
    raise UsageError(f"The column {name!r} cannot be used here. Name another.")
