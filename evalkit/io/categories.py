"""Matches the categories of a test set, or of rows to predict, with those of the training set."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace

import polars as pl

from evalkit.core.dataset import Finding
from evalkit.core.errors import listing
from evalkit.io import labels
from evalkit.io.python_objects import strip_text
from evalkit.plugin.readers import Table

_MATCHED, _FEW = 200, 30
"""The most categories whose spellings are matched, and that a training set should all have."""
_FLAGS = dict.fromkeys(("true", "t", "yes", "y"), "1") | dict.fromkeys(
    ("false", "f", "no", "n"), "0"
)


def match_categories(table: Table, first: Table, features: Sequence[str]) -> Table:
    """Spell each category as `first` does, where only one of its categories can be meant."""
    changed, phrases = [], []
    wanted = set(table.frame.columns) - (_find_numeric(table.frame) & _find_numeric(first.frame))
    for name in features:
        if name in wanted and (found := _match(table.frame[name], first.frame[name])):
            changed.append(strip_text(table.frame[name]).replace(found))
            phrases += [f"{old!r} as {new!r} in {name!r}" for old, new in found.items()]
    if not changed:
        return table
    message = (
        f"{table.name} spells categories differently from {first.name}. They were merged, reading"
        f" {labels.join_phrases(phrases)}."
    )
    findings = (*table.findings, Finding("categories_merged", message))
    return replace(table, frame=table.frame.with_columns(changed), findings=findings, given=None)


def _match(column: pl.Series, training: pl.Series) -> dict[str, str]:
    pair = training, column
    if any(each.dtype.is_nested() for each in pair):
        return {}
    if any(each.head(5 * _MATCHED).n_unique() > _MATCHED for each in pair):
        return {}
    known, found = (set(strip_text(each.unique()).drop_nulls()) - {""} for each in pair)
    # `F` and `N` are flags only in a column of nothing else.
    flags = all({_key(value, True) for value in each} <= {0, 1} for each in (known, found))
    candidates: dict[Hashable, list[str]] = {}
    for value in known:
        candidates.setdefault(_key(value, flags), []).append(value)
    matches = {value: candidates.get(_key(value, flags), []) for value in sorted(found - known)}
    # A file that has both `a` and `A` tells them apart.
    return {old: new[0] for old, new in matches.items() if len(new) == 1 and new[0] not in found}


def _find_numeric(frame: pl.DataFrame) -> set[str]:
    """Return the columns that start with mostly numbers, all at once since there may be many."""
    top = frame.head(100).select(pl.selectors.numeric() | pl.selectors.string())
    pairs = zip(top, top.cast(pl.Float64, strict=False), strict=True)
    return {old.name for old, new in pairs if new.count() > old.count() / 2}


def _key(value: str, flags: bool) -> Hashable:
    return labels.spelling_key(_FLAGS.get(value.casefold(), value) if flags else value)


def report_unseen(train: pl.DataFrame, other: pl.DataFrame, name: str) -> Iterator[Finding]:
    """Name the columns of few categories in which most of the `other` rows have a new one."""
    for column in other.select(pl.selectors.enum()):
        known, cells = train[column.name].drop_nulls().unique().sort(), column.drop_nulls()
        unseen = cells.filter(~cells.is_in(known.implode()))
        if 1 < len(known) <= _FEW and len(unseen) > len(cells) / 2:
            yield Finding(
                "categories_unseen",
                f"In {len(unseen):,} of the {len(column):,} rows of {name}, {column.name!r} has a"
                f" category that no training row has: {listing(unseen.unique().sort())}, against"
                f" {listing(known)}. No pipeline can use it there. If they mean the same, spell"
                " them the same in both.",
            )
