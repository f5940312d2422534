"""Gives the columns of a further file the names that the training file uses."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace

import polars as pl

from evalkit.core.errors import InputError, UsageError, listing
from evalkit.core.options import ReadOptions
from evalkit.io import column_names, sources
from evalkit.io.column_names import match_name
from evalkit.io.column_roles import Roles
from evalkit.io.python_objects import as_text, trimmed
from evalkit.pipeline.registry import Registry
from evalkit.plugin.readers import File, Table

OWN_ID = "(id)"


def with_names(table: Table, columns: Sequence[str]) -> Table:
    """Apply `--columns`. A header that has the same names in any order, or others, stands."""
    found = table.frame.columns
    if not columns or table.matrix is not None or table.text:
        return table
    if table.named and (len(found) != len(columns) or all(match_name(c, found) for c in columns)):
        return table
    if len(set(columns)) < len(columns):
        raise UsageError(f"--columns has a name twice: {listing(columns, 20)}.")
    if len(found) != len(columns):
        raise InputError(
            f"{table.place(0)}: the row has {len(found)} fields, but there are {len(columns)}"
            f" columns: {listing(columns, 20)}. Give --columns one name for each field."
        )
    frame = table.frame.rename(dict(zip(found, columns, strict=True)))
    return replace(table, frame=frame, named=True, label=None, given=None)


def conform(
    table: Table, first: Table, roles: Roles, reading: ReadOptions, *, labelled: bool = True
) -> Table:
    """Columns are matched by name or, where the table has no header, by position."""
    if table.matrix is not None and first.matrix is None and roles.text is None:
        table = _as_columns(table, roles)
    if (table.matrix is None) != (first.matrix is None):
        raise InputError(f"Of {first.name} and {table.name}, only one is a matrix. Convert one.")
    if not table.named:
        order = first.frame.columns
        if not labelled and table.frame.width < len(order):
            order.remove(roles.label)
        only_text = not labelled and table.frame.width == 1
        table = with_names(table, [roles.text] if only_text and roles.text else order)
    own = table.frame.columns
    exact = set(own)
    theirs = {n: n if n in exact else match_name(n, own) for n in first.frame.columns}
    spare = sorted(exact - set(theirs.values()))
    for name, declared, ranks, chosen in (
        (roles.label, table.label, column_names.LABELS, reading.label),
        (roles.text, table.text, column_names.TEXTS, reading.text),
    ):
        if name and not theirs[name]:
            candidates = [] if chosen else column_names.conventional(ranks, spare)
            theirs[name] = declared or next(iter(candidates), None)
    needed = [roles.text] if roles.text else list(roles.features)
    needed = [roles.label, *needed] if labelled else needed
    if absent := [name for name in needed if not theirs[name]]:
        raise InputError(
            f"{table.name} lacks {listing(absent)}, which {first.name} has; its columns are"
            f" {listing(own, 20)}. Name them alike, or leave features out with --ignore."
        )
    if not labelled:
        theirs[roles.label] = None
    kept = [table.frame[old].alias(new) for new, old in theirs.items() if old]
    blank = [] if labelled else [_nulls(roles.label, len(table))]
    if own_id := _own_id(spare, theirs, roles, reading):
        kept.append(table.frame[own_id].alias(OWN_ID))
    return replace(table, frame=pl.DataFrame(kept + blank))


def _own_id(
    spare: list[str], theirs: dict[str, str | None], roles: Roles, reading: ReadOptions
) -> str | None:
    """The column of ids, where it is not one that the training file has too."""
    if roles.id and theirs[roles.id]:
        return None
    if isinstance(reading.id, str):
        return column_names.find_column(reading.id, spare)
    found = column_names.match_name("id", spare) or next(filter(column_names.is_id, spare), None)
    return found if reading.id is None else None


def _nulls(name: str, rows: int) -> pl.Series:
    return pl.Series(name, [None]).new_from_index(0, rows)


def _as_columns(table: Table, roles: Roles) -> Table:
    """An array's columns, in the order of the training table's features."""
    matrix = table.matrix
    if matrix is None or matrix.shape[1] != len(roles.features) or hasattr(matrix, "toarray"):
        return table
    frame = pl.DataFrame(matrix, list(roles.features), orient="row")
    return replace(table, frame=pl.DataFrame([*frame, *table.frame]), matrix=None)


def unlabelled(
    source: Table | File, first: Table, roles: Roles, reading: ReadOptions, registry: Registry
) -> Table:
    """Rows to predict. For text data, a file that is not plainly a table has a text per line."""
    if isinstance(source, Table) or source.suffix not in ("", ".txt", ".text") or not roles.text:
        table = sources.read(source, reading, registry)
        return conform(table, first, roles, reading, labelled=False)
    with suppress(InputError):
        table = sources.read(source, reading, registry)
        if _is_table(table, first, roles):
            return conform(table, first, roles, reading, labelled=False)
    numbers, texts = source.lines()
    table = Table(texts.to_frame("text"), text="text", lines=numbers.to_numpy(), name=source.name)
    return conform(sources.read(table, reading, registry), first, roles, reading, labelled=False)


def _is_table(table: Table, first: Table, roles: Roles) -> bool:
    """By its header, or by known labels or one placeholder where the training file has labels."""
    if not table.text and (table.named or table.frame.width != first.frame.width):
        return bool(table.named and match_name(roles.text or "", table.frame.columns))
    at = table.label or table.frame.columns[first.frame.columns.index(roles.label)]
    found = trimmed(table.frame[at]).fill_null("")
    known = found.is_in(trimmed(first.frame[roles.label]).unique().implode())
    return known.sum() > len(found) / 2 or found.str.contains(r"^(\W*|-?\d+|NA)$").all()


def join(frames: Sequence[pl.DataFrame]) -> pl.DataFrame:
    """End to end. A column whose type differs between them becomes text, or stays categories."""
    if len(frames) == 1:
        return frames[0]
    columns = []
    for name, kind in frames[0].schema.items():
        found = [(frame.get_column(name, default=None), frame.height) for frame in frames]
        pieces = [_nulls(name, rows) if piece is None else piece for piece, rows in found]
        kinds = {piece.dtype for piece in pieces} - {pl.Null()}
        if len(kinds) <= 1 or all(each.is_numeric() for each in kinds):
            common = next(iter(kinds), kind) if len(kinds) <= 1 else pl.Float64
            columns.append(pl.concat([p if p.dtype == common else p.cast(common) for p in pieces]))
        else:
            text = pl.concat([as_text(piece) for piece in pieces])
            declared = isinstance(kind, pl.Enum | pl.Categorical)
            columns.append(text.cast(pl.Categorical) if declared else text)
    return pl.DataFrame(columns)
