"""Infers the role of each column in a file of predictions or of true labels."""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from evalkit.core.errors import InputError, listing
from evalkit.core.options import ReadOptions
from evalkit.io import column_names, column_types
from evalkit.io.column_names import find_conventional, is_id
from evalkit.io.column_roles import find_roles
from evalkit.io.predictions import parsing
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
    """The row number, which only saved predictions have."""
    repeat: str | None = None
    fold: str | None = None
    predicted: tuple[str, ...] = ()
    """The columns that may each hold a system's predictions."""
    probabilities: tuple[str, ...] = ()


def parse_class_name(column: str) -> str:
    """Return the class of a probability column, such as `spam` for `p_spam`."""
    found = _PROBABILITY.fullmatch(column)
    return found[1] if found else column


def resolve_column(table: Table, name: object) -> str | None:
    """Find the column that an option names, if it names one and this file has it."""
    return column_names.find_column(name, table.frame.columns) if isinstance(name, str) else None


def is_saved_predictions(table: Table) -> bool:
    return all(resolve_column(table, name) for name in ("row", "repeat", "fold", "label"))


def find_label_roles(table: Table, reading: ReadOptions) -> PredictionColumns:
    found, free = _find_common_roles(table, reading)
    if table.frame.width == 2 and not table.named and found.id and not found.label:
        return replace(found, label=free[0])
    # The file is like any labelled data, so its label and its text are found in the same way.
    known = ReadOptions(label=found.label, text=found.text, id=found.id, group=found.group)
    if not found.label:
        label = free[0] if len(free) == 1 else find_roles(table, known).label
        found, known = replace(found, label=label), replace(known, label=label)
    if not found.text and not found.row and table.matrix is None:
        ignored = tuple(filter(None, (resolve_column(table, name) for name in reading.ignore)))
        with suppress(InputError):
            found = replace(found, text=find_roles(table, replace(known, ignore=ignored)).text)
    return found


def find_prediction_roles(
    table: Table, reading: ReadOptions, reserved: Sequence[str], has_true_labels: bool
) -> PredictionColumns:
    """Infer the roles in a prediction file. The `reserved` columns are never systems."""
    found, free = _find_common_roles(table, reading)
    repeat, fold = resolve_column(table, "repeat"), resolve_column(table, "fold")
    found = replace(found, repeat=repeat, fold=fold)
    taken = {repeat, fold, *(resolve_column(table, name) for name in (*reserved, "row", "group"))}
    free = [name for name in free if name not in taken]
    if found.row:
        return replace(found, predicted=tuple(free))
    if not table.named and len(free) > 1:
        raise InputError(
            f"{table.name} has {table.frame.width} columns and no header. Name them, as in "
            "--columns id,label,prediction, or add --reader lines if each line is one label."
        )
    prefixed = filter(_PROBABILITY.fullmatch, free)
    probabilities = [name for name in prefixed if parsing.is_numeric(table.frame[name])]
    predicted = find_conventional(_PREDICTIONS, free)
    if not probabilities and (not predicted or _is_one_of_several(table, predicted[0], free)):
        predicted = [name for name in free if not _is_index(table, name)]
    if not predicted and not probabilities and found.label and has_true_labels:
        return replace(found, label=None, predicted=(found.label,))
    if not predicted and not probabilities:
        raise InputError(
            f"{table.name} has no predictions: its columns are {listing(table.frame.columns, 20)}. "
            "Call their column 'prediction', and give any file of true labels with --truth."
        )
    return replace(found, predicted=tuple(predicted), probabilities=tuple(probabilities))


def _is_one_of_several(table: Table, column: str, free: Sequence[str]) -> bool:
    """Whether a column such as `pred` is just one of several that hold the same classes."""
    if column_names.normalize_name(column) in _PREDICTIONS[0]:
        return False
    values = set(column_types.sample_values(table.frame[column]))
    others = (column_types.sample_values(table.frame[name]) for name in free if name != column)
    return any(sum(cell in values for cell in other) > 0.9 * len(other) for other in others)


def _find_common_roles(table: Table, reading: ReadOptions) -> tuple[PredictionColumns, list[str]]:
    """Return the roles that both kinds of file have, and the remaining columns."""
    options = reading.label, reading.text, reading.id, reading.group
    label, text, row_id, group = (resolve_column(table, name) for name in options)
    ignored = {resolve_column(table, name) for name in reading.ignore}
    free = [name for name in table.frame.columns if name not in {text, row_id, group, *ignored}]
    if is_saved_predictions(table):
        known = {key: column_names.match_name(key, free) for key in ("row", "label", "id", "group")}
        row_id, group = row_id or known["id"], group or known["group"]
        found = PredictionColumns(known["label"], row_id, text, group, known["row"])
        return found, [name for name in free if name not in known.values()]

    labels = [label] if label else [table.label] if table.label else []
    labels = labels or find_conventional(column_names.LABELS, free)
    if len(labels) > 1:
        raise InputError(f"{table.name}: which of {listing(labels)} is the label? Add --label COL.")
    free = [name for name in free if name not in labels]
    if not text and table.text in free and column_types.sample_values(table.frame[table.text]):
        text = table.text
    for name in find_conventional(column_names.TEXTS, free):
        values = column_types.sample_values(table.frame[name])
        if column_names.normalize_name(name) == "text" or column_types.is_varied(values):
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
    # `class_id` is not a row id. A column with few duplicates is, and is rejected later.
    variety = {name: parsing.distinct_ratio(table.frame[name]) for name in free if is_id(name)}
    best = max(variety, key=lambda name: (not _is_index(table, name), variety[name]), default=None)
    if best and variety[best] > 0.5:
        return best
    first = table.frame[free[0]]
    if first.name != table.frame.columns[0] or find_conventional(_PREDICTIONS, free[:1]):
        return None
    likely = len(first) > _FEW_ROWS or not table.named or _is_index(table, first.name)
    words = column_types.mean_words(column_types.sample_values(first)) if likely else 0
    unique = likely and words < 3 and parsing.distinct_ratio(first) == 1
    fractional = unique and parsing.is_fractional(first.head(parsing.SAMPLE_ROWS))
    return first.name if unique and not fractional else None


def _is_index(table: Table, name: str) -> bool:
    """Whether a column is an index that pandas wrote."""
    key, first = column_names.normalize_name(name), column_names.default_name(0)
    return table.named and (key in ("index", first) or key.startswith("unnamed:"))
