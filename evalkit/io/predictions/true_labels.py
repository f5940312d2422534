"""Collects the true labels, ids, groups and text of the rows that were predicted."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes
from evalkit.core.dataset import Dataset, Finding, Inputs, Source
from evalkit.core.errors import InputError, UsageError
from evalkit.core.options import ComparePredictionsOptions, ReadOptions
from evalkit.core.run import Rows
from evalkit.core.target import NO_CLASS, ClassTarget
from evalkit.io import column_names, labels
from evalkit.io.clusters.entities import is_entity
from evalkit.io.clusters.rows import make_rows
from evalkit.io.column_roles import check_groups
from evalkit.io.predictions import columns, parsing
from evalkit.io.predictions.joining import JoinedFile
from evalkit.io.predictions.read_file import PredictionFile
from evalkit.io.predictions.row_keys import ABSENT, RowKeys, gather_lines
from evalkit.io.predictions.samples import has_samples, report_samples
from evalkit.io.python_objects import as_text, strip_text

_ROLES = ("label", "text", "id", "group")


@dataclass(frozen=True)
class TrueLabels:
    classes: tuple[str, ...]
    codes: Codes
    joined: Sequence[JoinedFile]
    """The files, without the rows that have no label."""
    findings: tuple[Finding, ...]


def merge_true_labels(joined: Sequence[JoinedFile], reading: ReadOptions) -> TrueLabels:
    """Merge the true labels of all files, and raise an error where they disagree."""
    labelled = [each for each in joined if each.file.roles.label]
    if not labelled:
        raise InputError(
            f"There are no true labels: {joined[0].file.name} has no column called 'label'. Name "
            "theirs with --label, or give a file of them with --truth."
        )
    encoded = labels.encode_labels([each.file[str(each.file.roles.label)] for each in labelled])
    codes = np.full(joined[0].lines.shape[1], NO_CLASS, np.int32)
    for each, file_codes in zip(labelled, encoded.codes, strict=True):
        for lines in each.lines:
            given = np.where(lines == ABSENT, NO_CLASS, file_codes[lines])
            codes = np.where(codes == NO_CLASS, given, codes)
            if ((given != codes) & (given != NO_CLASS)).any():
                raise _conflict_error(labelled[0], each, lines, np.stack([given, codes]), encoded)

    findings = list(encoded.findings)
    if len(empty := np.flatnonzero(codes == NO_CLASS)):
        first = labelled[0].place(empty[labelled[0].first[empty].argmin()])
        findings.insert(0, labels.report_unlabelled(len(empty), first))
        joined = [JoinedFile(each.file, each.lines[:, codes != NO_CLASS]) for each in joined]
        codes = codes[codes != NO_CLASS]
    where = f"{labelled[0].file.name}: the label column {labelled[0].file.roles.label!r}"
    if "task" not in reading.given:
        _check_placeholders(encoded.classes, [each.file for each in joined], where)
    labels.check_labels(replace(encoded, codes=(codes,)), where, reading.given, for_training=False)
    return TrueLabels(encoded.classes, codes, joined, tuple(findings))


def _check_placeholders(
    classes: Sequence[str], files: Sequence[PredictionFile], where: str
) -> None:
    """Ask about -100 and -1, with which PyTorch and Hugging Face mark rows that have no label."""
    numbers = parsing.parse_floats(pl.Series(classes, dtype=pl.String))
    is_odd = (numbers < 0).sum() == (numbers.is_in([-1.0, -100.0])).sum() < len(classes) - 1
    for name, number in zip(classes, numbers, strict=True):
        is_placeholder = number == -100 or (number == -1 and is_odd)
        if is_placeholder and not any(_may_predict(each, name, len(classes)) for each in files):
            raise InputError(
                f"{where} has {name}, which no system predicts. If it marks rows without a label, "
                f"add --missing={name} to leave them out. If it is a class, add --task "
                "classification."
            )


def _may_predict(file: PredictionFile, label: str, classes: int) -> bool:
    roles, matrix = file.roles, file.table.matrix
    if matrix is not None:
        return bool(matrix.shape[1] == classes)
    shares = [name for name in roles.predicted if parsing.is_fractional(file[name].head(1000))]
    answers = (strip_text(file[name].unique()) for name in roles.predicted if name not in shares)
    return (
        bool(roles.row)
        or classes in (len(roles.probabilities), len(shares))
        or any((parsing.parse_floats(each) == float(label)).any() for each in answers)
    )


def _conflict_error(
    first: JoinedFile, other: JoinedFile, lines: Codes, pair: Codes, encoded: labels.EncodedLabels
) -> InputError:
    (given, codes), classes = pair, encoded.classes
    rows = np.flatnonzero((given != codes) & (given != NO_CLASS))
    shown = rows[np.argsort(lines[rows])[:3]]
    ids = other.file.ids.text() if other.file.ids else None
    examples = [
        f"\n  {other.file.table.place(line := int(lines[row]))}"
        + ("" if ids is None else f", id {ids[line]!r}")
        + f": {classes[given[row]]!r}, not {classes[codes[row]]!r}"
        for row in shown
    ]
    fix = "Check that they are about the same data"
    if not (first.file.ids and other.file.ids):
        fix = "Without ids in both, rows are matched by position: give both an id column"
    return InputError(
        f"The true labels of {other.file.name} disagree with those of {first.file.name} on "
        f"{len(rows):,} of {len(codes):,} rows. {fix}; if {other.file.roles.label!r} holds "
        f"predictions, call it 'prediction'.{''.join(examples)}"
    )


def check_options_apply(
    files: Sequence[PredictionFile], options: ComparePredictionsOptions
) -> None:
    """Check that each column that an option names is in at least one of the files."""
    known = list(dict.fromkeys(name for each in files for name in each.header))
    single = options.label, options.text, options.id, options.group
    renamed = options.columns if len(options.columns) > 1 else ()
    for name in (*single, *options.ignore, *options.slice, *options.systems, *renamed):
        if isinstance(name, str):
            column_names.require_column(name, known, "The input")


def build_rows(
    y_true: TrueLabels, classes: tuple[str, ...], name: str, options: ComparePredictionsOptions
) -> tuple[Rows, list[Finding]]:
    """Build the run's rows. `classes` may include some that only have probabilities."""
    joined = y_true.joined
    # The first file that has a role provides its column.
    providers = {r: each for r in _ROLES for each in joined[::-1] if getattr(each.file.roles, r)}
    roles: dict[str, tuple[str, ...]]
    roles = {role: (getattr(provider.file.roles, role),) for role, provider in providers.items()}

    def read(role: str) -> pl.Series:
        return strip_text(providers[role].column(*roles[role])).fill_null("")

    text, groups = (read(role) if role in providers else None for role in ("text", "group"))
    if groups is not None:
        check_groups(groups, providers["group"].place)
    keyed = providers.get("id")
    ids = gather_lines(keyed.file.ids.text(), keyed.first) if keyed and keyed.file.ids else None
    saved = next((each for each in joined if each.file.roles.row), None)
    findings = []
    if (
        not saved
        and keyed
        and ids is not None
        and has_samples(keyed.file)
        and ids.n_unique() < len(ids)
    ):
        findings = [report_samples(ids, roles["id"][0])]
        groups = ids if groups is None else _check_nested(ids, groups, *roles["group"])
    elif groups is not None and not saved and options.group is None:
        findings = [report_samples(groups, *roles["group"])]
    positions = saved.file.numbering["row"][saved.first] if saved else joined[0].first
    codes = y_true.codes
    if classes != y_true.classes:
        codes = np.array([classes.index(each) for each in y_true.classes], np.int32)[codes]
    other = pl.DataFrame({each: _read_column(joined, each) for each in options.slice})
    truth = joined[0].file
    if not truth.roles.has_systems:
        ignored = tuple(each for each in truth.roles.others if each not in truth.slices)
        roles |= {"ignored": ignored} if ignored else {}

    # Saved predictions come with the clusters of their run.
    spare = [] if saved else [name for each in joined for name in each.file.roles.others]
    entities = pl.DataFrame({name: _read_column(joined, name) for name in filter(is_entity, spare)})
    target, source = ClassTarget(codes, classes), Source(name, roles=roles)
    dataset = Dataset(Inputs(len(codes), text), target, source, positions, ids, groups, entities)
    rows, groupings = make_rows(dataset, options)
    rows = _restore_clusters(replace(rows, columns=other), joined, providers.get("group"))
    return rows, [*findings, *groupings]


def _check_nested(ids: pl.Series, groups: pl.Series, column: str) -> pl.Series:
    """Return the groups, unless they would treat the samples of one item as independent."""
    if pl.DataFrame({"id": ids, "group": groups}).n_unique() > ids.n_unique():
        raise UsageError(
            f"Lines with the same id are in different groups of {column!r}, so they would count as "
            "independent. Leave out --group, or give the items of different groups different ids."
        )
    return groups


def _restore_clusters(rows: Rows, joined: Sequence[JoinedFile], grouped: JoinedFile | None) -> Rows:
    """Use the clusters of the run that saved the predictions, unless other groups were given."""
    saved = next((each for each in joined if each.file.roles.cluster), None)
    if not saved or (
        grouped and not (grouped.file.roles.row and grouped.file.roles.group == "group")
    ):
        return rows
    clusters = RowKeys.of(saved.file.numbering["cluster"][saved.first])
    return replace(rows, clusters=clusters.index if len(clusters) < len(rows) else None)


def _read_column(joined: Sequence[JoinedFile], name: str) -> pl.Series:
    for each in joined:
        if found := columns.resolve_column(each.file.table, name):
            return as_text(each.column(found))
    raise UsageError(f"The column {name!r} cannot be used here. Name another.")
