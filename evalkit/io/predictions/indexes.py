"""Matches the rows of pandas objects by their indexes, where those say more than the position."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import polars as pl

from evalkit.core.errors import InputError
from evalkit.io.predictions.id_columns import is_index
from evalkit.io.predictions.read_file import PredictionFile
from evalkit.io.predictions.row_keys import RowIds
from evalkit.io.python_objects import as_text, to_series
from evalkit.io.row_index import RowIndex


def align_indexes(files: Sequence[PredictionFile], sources: Sequence[Any]) -> list[PredictionFile]:
    """Put pandas objects in the first one's order, unless ids join them."""
    indexes = [RowIndex.of(source, file.name) for file, source in zip(files, sources, strict=True)]
    aligned = [_use_as_ids(file, index, files) for file, index in zip(files, indexes, strict=True)]
    first, reference = aligned[0], indexes[0]
    informative = []
    for at, (file, index) in enumerate(zip(aligned, indexes, strict=True)):
        if not at or index is None or (file.ids and first.ids):
            continue
        if reference and (order := index.order_like(reference)) is not None:
            aligned[at] = file.take(order)
        elif not index.is_fresh and (not reference or reference.is_fresh):
            informative.append(index)
            if not index.values.equals(informative[0].values):
                cause = f"other values or another order, and {first.name} has no index to go by"
                raise index.conflict(informative[0], cause)
    return aligned


def drop_fresh_indexes(files: Sequence[PredictionFile]) -> list[PredictionFile]:
    """Stop taking an index 0, 1, 2... that pandas wrote for ids, if the first file has others."""
    first, kept = files[0], list(files)
    for at, file in enumerate(files[1:], 1):
        if not (first.ids and file.ids and len(file) == len(first)):
            continue
        if not is_index(file.table, file.ids.name) or file.roles.row or first.roles.row:
            continue
        own, theirs = (each.text().cast(pl.Int64, strict=False) for each in (file.ids, first.ids))
        if not own.equals(pl.int_range(len(own), eager=True)) or own.equals(theirs):
            continue
        if not own.equals(theirs.sort()):
            kept[at] = replace(file, ids=None, roles=replace(file.roles, id=None))
        # Labels or texts in both files will show whether the index is right.
        elif not any(getattr(file.roles, r) and getattr(first.roles, r) for r in ("label", "text")):
            name = shlex.quote(file.ids.name)
            raise InputError(
                f"The index of {file.name} is 0, 1, 2..., as pandas numbers any array, and "
                f"{first.name} has those numbers in another order. To match the rows by position, "
                f"add --ignore {name}; to match them by index, add --id {name}."
            )
    return kept


def align_values(values: Any, name: str, source: Any, source_name: str) -> Any:
    """Put a pandas Series of ids or groups in the order of the rows that it describes."""
    index, reference = RowIndex.of(values, name), RowIndex.of(source, source_name)
    order = index.order_like(reference) if index and reference else None
    return values if order is None else values.iloc[order]


def _use_as_ids(
    file: PredictionFile, index: RowIndex | None, files: Sequence[PredictionFile]
) -> PredictionFile:
    """Take an index for the ids, if it holds those of another file."""
    keyed = next((each for each in files if each.ids), None)
    if file.ids or index is None or index.is_fresh or keyed is None or index.values.nlevels > 1:
        return file
    assert keyed.ids
    ids, theirs = as_text(to_series(index.values, keyed.ids.name)), keyed.ids.text()
    if not ids.unique().sort().equals(theirs.unique().sort()):
        return file
    if file is files[0] and theirs.equals(as_text(pl.int_range(len(theirs), eager=True))):
        cause = f"the {keyed.ids.name!r} values, which number the rows, in another order"
        raise index.conflict(RowIndex(keyed.name, theirs), cause)
    return replace(file, ids=RowIds(ids), roles=replace(file.roles, id=ids.name))
