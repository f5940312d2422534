"""Selects the test scores by one measure, from a table that also holds others."""

import re
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from evalkit.core.dataset import Finding
from evalkit.core.errors import UsageError, listing
from evalkit.io.column_names import normalize_name
from evalkit.io.python_objects import strip_text
from evalkit.io.scores.direction import direction_of
from evalkit.plugin.readers import Table

_PARTS = {"test": "test", "testing": "test", "holdout": "test", "train": "train"}
_PARTS |= {"training": "train", "val": "val", "valid": "val", "validation": "val", "dev": "val"}
_NOT_A_SCORE = re.compile(
    r"(.*_)?(std|stdev|stddev|sd|se|sem|stderr|ci|variance)|(std|sd)_.*"
    r"|n|size|n_?(train|test)"
    r"|(n|num|no|number_of|#)?_?(samples|rows|instances|examples|features|attributes|classes)"
)


def filter_lines(table: Table, keep: pl.Series, column: str) -> Table:
    """Keep some lines, and drop the column that chose them."""
    lines = None if table.lines is None else table.lines[keep.to_numpy()]
    return replace(table, frame=table.frame.filter(keep).drop(column), lines=lines)


def select_test_lines(table: Table) -> Table:
    """Of lines marked as train, validation and test, keep the last kind that the table has."""
    for column in table.frame:
        cells = strip_text(column).str.to_lowercase()
        parts = cells.replace_strict(_PARTS, default=None, return_dtype=pl.String)
        if not parts.has_nulls() and parts.n_unique() > 1:
            kept = "test" if "test" in parts else "val"
            message = f"Of {table.name}, only the lines whose {column.name!r} is {kept} were used."
            findings = (*table.findings, Finding("scores_left_out", message))
            return replace(filter_lines(table, parts == kept, column.name), findings=findings)
    return table


def select_systems(
    names: Iterable[str], metric: str | None, source: str
) -> tuple[dict[str, str], str | None]:
    """Return the system of each column of a wide table that holds one, and their measure.

    Columns such as `svm_std` and `n_samples` hold none. Of `svm_acc` and `svm_f1`, one does.
    """
    columns = [name for name in names if not _NOT_A_SCORE.fullmatch(normalize_name(name))]
    split = {name: _split_measure(name) for name in columns}
    measures = list(dict.fromkeys(found[1] for found in split.values() if found))
    if len(measures) < 2 or None in split.values():
        return {name: name for name in columns}, None
    if metric is None or normalize_name(metric) not in measures:
        raise UsageError(f"{source} holds {listing(measures)}. Pick one with --metric.")
    chosen = normalize_name(metric)
    return {name: found[0] for name, found in split.items() if found and found[1] == chosen}, chosen


def _split_measure(name: str) -> tuple[str, str] | None:
    """Split a name such as `svm_test_f1` or `f1_svm` into its system and its measure."""
    words = normalize_name(name).split("_")
    qualifiers = {*_PARTS, "macro", "micro", "weighted", "balanced", "roc", "pr", "log", "neg"}
    is_measure = [word in qualifiers or direction_of(word) is not None for word in words]
    system, measure = (
        "_".join(word for word, each in zip(words, is_measure, strict=True) if each == side)
        for side in (False, True)
    )
    return (system, measure) if system and measure else None
