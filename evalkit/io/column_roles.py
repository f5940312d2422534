"""Infers which columns hold the label, the text and the ids. Ambiguity is an error."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

import polars as pl

from evalkit.core.errors import InputError, UsageError
from evalkit.core.options import ReadOptions
from evalkit.io import column_names, column_types, dates, other_tasks, units
from evalkit.io.column_names import require_column
from evalkit.io.column_types import quote_cell
from evalkit.io.python_objects import index_names, strip_text
from evalkit.plugin.readers import Table

PROSE_WORDS = 6
"""A column of full names has about four words in a cell."""
FEW_CLASSES = 10

_DECIMAL = re.compile(r"[-+]?\d*[.,]?\d+([eE]-\d+)?")
_FRACTION = re.compile(r"[.,]0*[1-9]")


@dataclass(frozen=True)
class ColumnRoles:
    label: str
    text: str | None
    id: str | None
    group: str | None
    features: tuple[str, ...]
    """The other columns that may be features."""
    text_is_guess: bool = False
    """Whether neither the user, the format nor the column's name says that it is the text."""


def find_roles(table: Table, reading: ReadOptions) -> ColumnRoles:
    def resolve(name: object, option: str = "") -> str | None:
        if not isinstance(name, str):
            return None
        return require_column(name, columns, table.name, option=option, has_header=table.named)

    columns, roles = table.frame.columns, ("label", "text", "id", "group")
    label, text, row_id, group = (resolve(getattr(reading, role), f"--{role}") for role in roles)
    # The error names no option, because the columns of --by and of splitters are among these.
    ignored = {resolve(name) for name in reading.ignore}
    if label and label in {text, row_id, group, *ignored}:
        raise UsageError(f"The column {label!r} is the label, so it cannot have another role.")
    if reading.group is None and table.group not in ignored:
        group = table.group
    taken = {label, text, row_id, group, *ignored}
    free = [name for name in columns if name not in taken]
    index = [name for name in index_names(table) if name in free]
    ids = [name for name in free if name != table.label and (name in index or _is_id(table, name))]
    free = [name for name in free if name not in ids]
    label = label or _find_label(table, free, text)
    free = [name for name in free if name != label]
    if table.matrix is None:
        text = text or _find_text(table, free)
        if row_id and not text and _is_also_text(table, row_id, free):
            text = _find_text(table, [row_id])
    if row_id is None and reading.id is None:
        unique = (name for name in ids if table.frame[name].head(10_000).is_unique().all())
        row_id = column_names.match_name("id", ids) or next(unique, None) or next(iter(index), None)
    features = tuple(name for name in free if name != text and table.frame[name].count())
    named = text == table.text or column_names.normalize_name(text or "") in column_names.ONLY_TEXTS
    return ColumnRoles(
        label, text, row_id, group, features, bool(text) and not (reading.text or named)
    )


def _is_also_text(table: Table, row_id: str, free: list[str]) -> bool:
    """Whether the column named by `--id` is the text too, as when words are their own ids."""
    if row_id == table.text or column_names.find_conventional(column_names.TEXTS, [row_id]):
        return True
    return not column_names.is_id(row_id) and not _first_varying(table, free, 1)


def _first_varying(table: Table, names: Sequence[str], most: int) -> list[str]:
    """Return the first columns that are neither empty nor constant. The others decide nothing."""
    columns = (table.frame[name] for name in names)
    varying = (c.name for c in columns if c.head(100).n_unique() > 1 or c.n_unique() > 1)
    return list(islice(varying, most))


def is_measurement(column: pl.Series) -> bool:
    """Whether a column such as `price_idx` holds fractions, and so is no id despite its name."""
    if column_names.normalize_name(column.name) == "id" or column.dtype.is_nested():
        return False
    cells = [c for c in column_types.sample_values(column) if c not in column_types.MISSING]
    return all(map(_DECIMAL.fullmatch, cells)) and any(map(_FRACTION.search, cells))


def _is_id(table: Table, name: str) -> bool:
    """Whether a column is named like an id, or is a first column that numbers the rows."""
    column = table.frame[name]
    if column_names.is_id(name):
        return not is_measurement(column)
    if name != table.frame[:, 0].name or table.frame.width < 3:
        return False
    index_names = column_names.default_name(0), "index", "row", ""
    if table.named and column_names.normalize_name(name) in index_names:
        return column.n_unique() == len(column) and not _holds_dates(column)
    counts = strip_text(column.head(1000)).cast(pl.Int64, strict=False)
    consecutive = (counts.diff() == 1).sum() == len(counts) - 1
    return len(counts) >= 20 and counts[0] in (0, 1) and consecutive


def _find_label(table: Table, free: list[str], text: str | None) -> str:
    if table.label in free:
        other_tasks.check_single_label_column(table)
        return str(table.label)
    found = column_names.find_conventional(column_names.LABELS, free)
    if len(found) == 1 and column_names.normalize_name(found[0]) in column_names.LABELS[-1]:
        found += _find_rival_labels(table, free, found[0], text)
    if not found and len(free) > (1 if text else 2):
        varying = _first_varying(table, free, 3)
        free = varying if len(varying) == (1 if text else 2) else free
    if not found and text and len(free) == 1:
        found = free
    if not found and len(free) == 2 and table.matrix is None:
        samples = {name: column_types.sample_values(table.frame[name]) for name in free}
        words = {name: column_types.mean_words(samples[name]) for name in free}
        fewer, more = sorted(free, key=lambda name: (len(set(samples[name])), words[name]))
        if column_types.is_varied(samples[more]) or words[more] >= 3:
            found = [fewer] if words[fewer] < PROSE_WORDS else []
    if len(found) == 1:
        return found[0]
    if table.matrix is not None or table.name == "X":
        raise InputError(f"{table.name} has no labels. Give (X, y), or idx:IMAGES,LABELS.")
    if table.frame.width == 1:
        raise InputError(
            f"{table.name} has one column, as in {_example_value(table.frame[:, 0])}, but needs"
            " labels too. If spaces separate its fields, name them, as in --columns label,text."
        )
    fix = "--label COL" if table.named else "--columns NAME,NAME,... with one of them called label"
    raise _ambiguous_role_error(table, "label", found or table.frame.columns, fix)


def _find_rival_labels(table: Table, free: list[str], label: str, text: str | None) -> list[str]:
    """Return the columns that are as likely to be the label as one named `category` or the like."""
    normalize = column_names.normalize_name
    if len(free) + bool(text) < 3 or (label == free[-1] and normalize(label) in ("y", "outcome")):
        return []
    flags = [name for name in free if re.match(r"(?i:is|has)([\W_]|(?-i:[A-Z][a-z]))", name)]
    last = [] if column_names.find_conventional(column_names.TEXTS, free[-1:]) else free[-1:]
    others = [name for name in dict.fromkeys([*flags, *last]) if name != label]
    most = min(FEW_CLASSES, len(table) / 2)
    return [name for name in others if 1 < table.frame[name].drop_nulls().n_unique() <= most]


def _find_text(table: Table, free: list[str]) -> str | None:
    if table.text in free:
        return table.text
    if found := column_names.find_conventional(column_names.TEXTS[:1], free):
        return found[0]
    strings = [name for name in free if _has_letters(table.frame[name])]
    # A column of remarks that most rows leave empty does not make a table text.
    filled = [name for name in strings if table.frame[name].count() > len(table) / 2]
    samples = {name: column_types.sample_values(table.frame[name]) for name in filled}
    words = {name: column_types.mean_words(samples[name]) for name in filled}
    varied = [name for name in filled if column_types.is_varied(samples[name])]
    prose = [name for name in varied if words[name] >= PROSE_WORDS]
    named = column_names.find_conventional(column_names.TEXTS, filled)
    if len(only := free if len(free) == 1 else _first_varying(table, free, 2)) == 1:
        prose = varied or [name for name in only if name in filled and words[name] >= 3]
    found = [name for name in named if name in varied or words[name] >= 2] or prose
    found = [name for name in found if not _holds_dates(table.frame[name])]
    found = [name for name in found if not units.find_unit(samples[name])]
    if len(found) > 1 and not _first_varying(table, [n for n in free if n not in found], 1):
        fix = "--text COL; pipelines that start with columns+ then read the others too"
        raise _ambiguous_role_error(table, "text", found, fix)
    # In a table with several columns of prose, each is a feature like the other columns.
    return found[0] if len(found) == 1 else None


def _holds_dates(column: pl.Series) -> bool:
    return dates.look_like_dates(column_types.sample_values(column))


def _has_letters(column: pl.Series) -> bool:
    cells = column[:200].to_list() if column.dtype == pl.String else []
    return bool(re.search(r"[^-+\d.,\seE]", "".join(filter(None, cells))))


def _example_value(column: pl.Series) -> str:
    return quote_cell(next(iter(column_types.sample_values(column.head(100))), ""), 50)


def _ambiguous_role_error(table: Table, role: str, columns: Sequence[str], fix: str) -> InputError:
    shown = [*columns[:20], *columns[20:][-5:]]
    lines = [f"  {name!r}, such as {_example_value(table.frame[name])}" for name in shown]
    if len(columns) > len(shown):
        lines.insert(20, f"  ({len(columns) - len(shown):,} more)")
    question = f"{table.name}: which column is the {role}? Add {fix}."
    return InputError("\n".join([question, *lines]))


def check_groups(groups: pl.Series, place: column_types.Place) -> None:
    if (row := groups.index_of("")) is not None:
        raise InputError(f"{place(row)}: the row has no group. Give every row one.")
