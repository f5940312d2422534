"""Recognizes the labels of regression and of multi-label tasks, so they never pass for classes."""

import re
import shlex
from collections.abc import Collection, Sequence

import polars as pl

from evalkit.core import limits
from evalkit.core.arrays import Floats, Index
from evalkit.core.errors import InputError, listing
from evalkit.io.column_names import LABELS, find_conventional
from evalkit.io.column_types import COMMA, MISSING_NUMBER, POINT
from evalkit.plugin.readers import Table

_FEW_NUMBERS = 20
"""Up to this many distinct numbers are classes, such as ratings."""

_SMALL_CLASS = 5
_IMPLY_CLASSES = {"pipeline", "pipelines", "metric", "positive"}
"""Every classifier and every metric is for classification, so naming one implies that task."""

_LIST = re.compile(r"\[.*\]|\{.*\}|c?\(.*\)|set\(\)", re.DOTALL)
_SEVERAL_ITEMS = re.compile(r"[^\s,;|][,;|]\s*[^\s)]|^\[\s*[\d.]+\s+\d|['\"]\s+['\"]")


def multilabel_error(cause: str, fix: str = "") -> InputError:
    return InputError(
        f"{cause}. That is a multi-label task, which evalkit does not support. Evaluate each label"
        f" on its own: give it a column of yes and no, and --ignore the other labels.{fix}"
    )


def check_single_label(classes: Sequence[str], column: str, given: Collection[str]) -> None:
    """Refuse labels that are lists, or are joined from labels that also stand alone."""
    if "task" in given:
        return
    several = [name for name in classes if name.count("__label__") > 1]
    if all(map(_LIST.fullmatch, classes)):
        several += filter(_SEVERAL_ITEMS.search, classes)
    known, parts = set(classes), {name: _split_labels(name) for name in classes}
    joined = [name for name in classes if len(parts[name]) > 1]
    alone = [name for name in joined if parts[name] <= known]
    # Among numbers with decimal commas, both halves of a few will also occur alone.
    if len(alone) > len(joined) / 2 or _parse_numbers(classes) is None:
        several += alone
    if several:
        raise multilabel_error(
            f"{column} has several labels on a row, such as {several[0]!r}",
            " If each value is one class, add --task classification.",
        )


def _split_labels(name: str) -> set[str]:
    return {part.strip(" '\"") for part in re.split(r"[,;|]", name.strip("[]"))} - {""}


def check_single_label_column(table: Table) -> None:
    """Refuse a label that is only the last of a block of 0/1 attributes, as in a MULAN file."""
    names = table.frame.columns
    if table.label != names[-1] or find_conventional(LABELS, names[-1:]):
        return
    binary = [kind == pl.Enum(["0", "1"]) for kind in table.frame.dtypes]
    if all(binary):  # Then only their names set the labels apart, as in `Class-1`, `Class-2`.
        stems = [re.split(r"[\W\d_]", name)[0] for name in names]
        binary = [stem == stems[-1] for stem in stems]
    count = sum(binary)
    if 3 <= count < len(names) and all(binary[-count:]):
        raise multilabel_error(
            f"{table.name} ends in {count} columns of 0 and 1, as the labels of a MULAN file do:"
            f" {listing(names[-count:], 10)}",
            f" If the last is the only label, add --label {shlex.quote(names[-1])}.",
        )


def find_amounts(classes: Sequence[str], rows: int) -> Floats | None:
    """Return the labels as numbers if they may be the target of a regression."""
    if (numbers := _parse_numbers(classes)) is None:
        return None
    many = len(numbers) > _FEW_NUMBERS
    if (numbers % 1).any():
        return numbers if many or is_id_like(len(numbers), rows) else None
    # Classes are numbered from 0 or 1 with few gaps, and -1 often stands for "other".
    numbered = numbers.min() >= -1 and (numbers >= 0).sum() >= 0.9 * (numbers.max() + 1)
    return numbers if many and not numbered else None


def check_task_is_stated(
    amounts: Floats, support: Index, column: str, given: Collection[str]
) -> None:
    """Refuse amounts unless the options say that they are classes, each with `support` rows."""
    fractions, small = (amounts % 1).any(), int((support < _SMALL_CLASS).sum())
    implied = not _IMPLY_CLASSES.isdisjoint(given) and small <= len(support) / 2
    if "task" in given or (implied and not fractions):
        return
    values = f"{len(amounts):,} different values from {amounts.min():.10g} to {amounts.max():.10g}"
    if fractions:
        cause = f"continuous values, not classes: {values}. That"
    else:
        rows = f", {small:,} of them on under {_SMALL_CLASS} rows" if small else ""
        cause = f"whole numbers: {values}{rows}. If they are amounts, such as ages or prices, that"
    fix = " If each value is a class, add --task classification."
    fix = fix if len(support) <= limits.CLASSES else ""
    raise InputError(
        f"{column} holds {cause} is a regression task, which evalkit does not support. Bin the"
        f" values, or name another column with --label.{fix}"
    )


def is_id_like(distinct: int, rows: int) -> bool:
    """Whether too few rows share a label for the labels to be classes."""
    return distinct > max(10, rows / 2) or distinct == rows > 4


def _parse_numbers(classes: Sequence[str]) -> Floats | None:
    """Parse the labels if they are numbers, but for missing markers and strays like `90+`."""
    cells = pl.Series(
        [name for name in classes if name.casefold() not in MISSING_NUMBER], dtype=pl.String
    )
    parsed = (number_format.parse(cells) for number_format in (POINT, COMMA))
    best = max(parsed, key=pl.Series.count).drop_nulls()
    return best.to_numpy() if len(best) > 0.95 * len(cells) else None
