"""Which column of a file of predictions or of true labels is which."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from evalkit.core.errors import InputError, listing
from evalkit.core.options import ReadOptions
from evalkit.io import column_names, column_types
from evalkit.io.column_roles import find_roles
from evalkit.io.predictions import cells
from evalkit.plugin.readers import Table

_PREDICTIONS = (
    {"prediction", "predictions"},
    {"predicted", "pred", "preds", "y_pred", "y_hat", "yhat", "predicted_label", "pred_label"}
    | {"predicted_class", "pred_class"},
)
_PROBABILITY = re.compile(r"(?:p|prob|proba|probability)[_ ](.+)", re.IGNORECASE | re.DOTALL)
_FEW_ROWS = 20


@dataclass(frozen=True)
class PredictionColumns:
    label: str | None = None
    id: str | None = None
    text: str | None = None
    group: str | None = None
    row: str | None = None
    """In saved predictions only."""
    repeat: str | None = None
    fold: str | None = None
    answers: tuple[str, ...] = ()
    """Those that may each hold a system's predictions."""
    probabilities: tuple[str, ...] = ()


def class_of(column: str) -> str:
    """`spam` for `p_spam`."""
    found = _PROBABILITY.fullmatch(column)
    return found[1] if found else column


def chosen(table: Table, name: object) -> str | None:
    """The column that an option names, if this file has it."""
    return column_names.find_column(name, table.frame.columns) if isinstance(name, str) else None


def is_saved(table: Table) -> bool:
    return all(chosen(table, name) for name in ("row", "repeat", "fold", "label"))


def of_truth(table: Table, reading: ReadOptions) -> PredictionColumns:
    found, free = _common(table, reading)
    if table.frame.width == 2 and not table.named and found.id and not found.label:
        return replace(found, label=free[0])
    # The file is like any labelled data, so its label and its text are found in the same way.
    own = ReadOptions(label=found.label, text=found.text, id=found.id, group=found.group)
    if not found.label:
        label = free[0] if len(free) == 1 else find_roles(table, own).label
        found, own = replace(found, label=label), replace(own, label=label)
    if not found.text and not found.row and table.matrix is None:
        ignored = tuple(filter(None, (chosen(table, name) for name in reading.ignore)))
        with suppress(InputError):
            found = replace(found, text=find_roles(table, replace(own, ignore=ignored)).text)
    return found


def of_predictions(
    table: Table, reading: ReadOptions, apart: Sequence[str], truth: bool
) -> PredictionColumns:
    """The columns set `apart` are not systems. `truth` tells if there is a file of true labels."""
    found, free = _common(table, reading)
    found = replace(found, repeat=chosen(table, "repeat"), fold=chosen(table, "fold"))
    taken = {found.repeat, found.fold, *(chosen(table, name) for name in (*apart, "row", "group"))}
    free = [name for name in free if name not in taken]
    if found.row:
        return replace(found, answers=tuple(free))
    if not table.named and len(free) > 1:
        raise InputError(
            f"{table.name} has {table.frame.width} columns and no header. Name them, as in "
            "--columns id,label,prediction, or add --reader lines if each line is one label."
        )
    shares = [n for n in free if _PROBABILITY.fullmatch(n) and cells.is_numeric(table.frame[n])]
    answers = column_names.conventional(_PREDICTIONS, free)
    if not shares and (not answers or _has_rivals(table, answers[0], free)):
        answers = [name for name in free if not _is_index(table, name)]
    if not answers and not shares and found.label and truth:
        return replace(found, label=None, answers=(found.label,))
    if not answers and not shares:
        raise InputError(
            f"{table.name} has no predictions: its columns are {listing(table.frame.columns, 20)}. "
            "Call their column 'prediction', and give any file of true labels with --truth."
        )
    return replace(found, answers=tuple(answers), probabilities=tuple(shares))


def _has_rivals(table: Table, answer: str, free: Sequence[str]) -> bool:
    """Whether a column such as `pred` is just one of several that hold the same classes."""
    if column_names.key(answer) in _PREDICTIONS[0]:
        return False
    said = set(column_types.sample(table.frame[answer]))
    others = (column_types.sample(table.frame[name]) for name in free if name != answer)
    return any(sum(cell in said for cell in other) > 0.9 * len(other) for other in others)


def _common(table: Table, reading: ReadOptions) -> tuple[PredictionColumns, list[str]]:
    """The roles that both kinds of file have, and the columns that are left."""
    options = reading.label, reading.text, reading.id, reading.group
    label, text, row_id, group = (chosen(table, name) for name in options)
    ignored = {chosen(table, name) for name in reading.ignore}
    free = [name for name in table.frame.columns if name not in {text, row_id, group, *ignored}]
    if is_saved(table):
        own = {key: column_names.match_name(key, free) for key in ("row", "label", "id", "group")}
        row_id, group = row_id or own["id"], group or own["group"]
        found = PredictionColumns(own["label"], row_id, text, group, own["row"])
        return found, [name for name in free if name not in own.values()]

    labels = [label] if label else [table.label] if table.label else []
    labels = labels or column_names.conventional(column_names.LABELS, free)
    if len(labels) > 1:
        raise InputError(f"{table.name}: which of {listing(labels)} is the label? Add --label COL.")
    free = [name for name in free if name not in labels]
    if not text and table.text in free and column_types.sample(table.frame[table.text]):
        text = table.text
    for name in column_names.conventional(column_names.TEXTS, free):
        values = column_types.sample(table.frame[name])
        if column_names.key(name) == "text" or column_types.is_varied(values):
            text = text or name
    free = [name for name in free if name not in (text, table.text)]
    row_id = row_id or _find_id(table, free)
    found = PredictionColumns(next(iter(labels), None), row_id, text, group)
    return found, [name for name in free if name != row_id]


def _find_id(table: Table, free: Sequence[str]) -> str | None:
    if name := column_names.match_name("id", free):
        return name
    if table.frame.width < 2 or not free:
        return None
    # A column such as `class_id` names no row. One with a few repeats does, and is refused later.
    variety = {name: cells.variety(table.frame[name]) for name in free if column_names.is_id(name)}
    best = max(variety, key=lambda name: (not _is_index(table, name), variety[name]), default=None)
    if best and variety[best] > 0.5:
        return best
    first = table.frame[free[0]]
    if first.name != table.frame.columns[0] or column_names.conventional(_PREDICTIONS, free[:1]):
        return None
    likely = len(first) > _FEW_ROWS or not table.named or _is_index(table, first.name)
    words = column_types.words(column_types.sample(first)) if likely else 0
    unique = likely and words < 3 and cells.variety(first) == 1
    return first.name if unique and not cells.is_fractional(first.head(cells.SAMPLE)) else None


def _is_index(table: Table, name: str) -> bool:
    """As pandas writes it."""
    key = column_names.key(name)
    return table.named and (key in ("index", column_names.unnamed(0)) or key.startswith("unnamed:"))
