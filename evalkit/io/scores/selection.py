"""Selects the test scores by one measure, from a table that also holds others."""

import re
from collections.abc import Iterable
from dataclasses import replace

import polars as pl

from evalkit.core.dataset import Finding
from evalkit.core.errors import UsageError, listing
from evalkit.io.column_names import normalize_name
from evalkit.io.python_objects import strip_text
from evalkit.io.scores.direction import direction_of, is_generic
from evalkit.plugin.readers import Table

_PARTS = {"test": "test", "testing": "test", "holdout": "test", "train": "train"}
_PARTS |= {"training": "train", "val": "val", "valid": "val", "validation": "val", "dev": "val"}
_NOT_A_SCORE = re.compile(
    r"(.*_)?(std|stdev|stddev|sd|se|sem|stderr|ci|variance)|(std|sd)_.*"
    r"|n|size|year|n_?(train|test)"
    r"|(n|num|no|number_of|#)?_?"
    r"(samples|rows|instances|examples|obs|observations|features|attributes|classes)"
)
_PENALTIES = {"l1", "l2"}
"""These tell systems apart, as in `LR-L1` and `LR-L2`, unless `--metric` names one of them."""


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
    chosen = normalize_name(metric or "")
    whole_names = {name: name for name in columns}
    if None in split.values() or set(measures) <= _PENALTIES - {chosen}:
        return whole_names, None
    if len(measures) == 1:
        if metric and _contradicts(metric, measures[0]):
            raise UsageError(
                f"The columns of {source} are named after {measures[0]}, not {metric}. If they hold"
                f" {measures[0]}, give --metric {measures[0]}. If that is part of the systems'"
                " names, replace --metric with --lower-is-better or --higher-is-better."
            )
        return whole_names, None
    if chosen not in measures:
        raise UsageError(f"{source} holds {listing(measures)}. Pick one with --metric.")
    return {name: found[0] for name, found in split.items() if found and found[1] == chosen}, chosen


def _contradicts(metric: str, measure: str) -> bool:
    """Whether `measure` differs from `metric`. `test_acc` and `accuracy` are the same."""
    if is_generic(metric) or (higher := direction_of(measure)) is None:
        return False
    asked = normalize_name(metric).replace("_", "")
    words = [word for word in measure.split("_") if direction_of(word) is not None]
    return higher != direction_of(metric) or not any(w in asked or asked in w for w in words)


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
