"""Infers the role of each column in a file of predictions or of true labels."""

from collections import Counter
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from typing import Any

from evalkit.core.errors import InputError, listing
from evalkit.core.options import ComparePredictionsOptions, ReadOptions
from evalkit.io import column_names, column_types
from evalkit.io.column_names import find_conventional, match_name
from evalkit.io.column_roles import find_roles
from evalkit.io.predictions import id_columns, names, parsing
from evalkit.io.predictions.probabilities import sum_to_one
from evalkit.plugin.readers import Table

SPLIT_COLUMNS = ("cluster", "train_size", "train_folds")
"""The columns that saved predictions have before `label`, where they say something."""


@dataclass(frozen=True)
class PredictionColumns:
    label: str | None = None
    id: str | None = None
    text: str | None = None
    group: str | None = None
    row: str | None = None
    """The row number, which only saved predictions have."""
    cluster: str | None = None
    repeat: str | None = None
    fold: str | None = None
    train_size: str | None = None
    train_folds: str | None = None
    split: str | None = None
    """Says which lines are training rows, and which are test rows."""
    sample: str | None = None
    """Numbers the lines that have the same id."""
    predicted: tuple[str, ...] = ()
    """The columns that may each hold a system's predictions."""
    named: bool = False
    """Whether `--systems` named those columns."""
    probabilities: Mapping[str, str] = field(default_factory=dict)
    """The class of each column of probabilities."""
    by_order: bool = False
    """Whether only the order of those columns gave their classes."""
    others: tuple[str, ...] = ()
    """The columns that have no role."""

    @property
    def has_systems(self) -> bool:
        return bool(self.predicted or self.probabilities)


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
            text = find_roles(table, replace(known, ignore=ignored)).text
            found = replace(found, text=text if text and _is_input(table, text) else None)
    return replace(found, others=tuple(n for n in free if n not in (found.label, found.text)))


def find_prediction_roles(table: Table, options: ComparePredictionsOptions) -> PredictionColumns:
    systems = tuple(filter(None, (resolve_column(table, name) for name in options.systems)))
    found, free = _find_common_roles(table, options, systems)
    found = _add_split_roles(table, found, free)
    taken = {found.repeat, found.fold, found.train_size, found.train_folds, found.sample}
    taken |= {resolve_column(table, name) for name in options.slice}
    free = [name for name in free if name not in taken and not id_columns.is_index(table, name)]
    if found.row:
        return replace(found, predicted=systems or tuple(free), named=bool(systems))
    is_matrix = not table.named and sum_to_one([table.frame[name] for name in free])
    if not table.named and len(free) > 1 and not systems and not is_matrix:
        raise InputError(
            f"{table.name} has {table.frame.width} columns and no header. Name them, as in "
            "--columns id,label,prediction, or add --reader lines if each line is one label."
        )
    stated = [*systems] or find_conventional(names.PREDICTIONS, free)
    matches = ((name, names.PROBABILITY.fullmatch(name)) for name in free if name not in stated)
    classes = {n: match[1] for n, match in matches if match and parsing.is_numeric(table.frame[n])}
    if not stated and found.label and _is_label_predicted(table, found.label, free, options):
        stated, found = [found.label], replace(found, label=None)
    elif not stated and classes:
        stated = find_conventional([{"response"}], free)  # As mlr3 calls it.
    elif not stated or not (systems or classes or _stands_alone(table, stated[0], free)):
        stated = [name for name in free if name.casefold() not in ("row", "group")]
    if not stated and not classes:
        raise InputError(
            f"{table.name} has no predictions: its columns are {listing(table.frame.columns, 20)}. "
            "Call their column 'prediction', and give any file of true labels with --truth."
        )
    classes = classes if len(stated) < 2 else {}
    others = tuple(name for name in free if name not in stated and name not in classes)
    found = replace(found, predicted=tuple(stated), named=bool(systems))
    return replace(found, probabilities=classes, others=others)


def _is_label_predicted(
    table: Table, label: str, free: Sequence[str], options: ComparePredictionsOptions
) -> bool:
    """Whether `label` holds predictions, as in a submission or a Hugging Face pipeline's output."""
    if not free:
        return options.truth is not None
    if len(free) > 1 or not names.is_score(free[0]) or not parsing.is_share(table.frame[free[0]]):
        return False
    top = table.frame.head(parsing.SAMPLE_ROWS)
    scores, count = parsing.parse_floats(top[free[0]]), top[label].n_unique()
    # Such a score cannot be the positive class's probability beside the true label.
    is_confidence = count > 2 or bool((scores >= 0.5).all())
    if is_confidence and options.truth is None and resolve_column(table, options.label) is None:
        raise InputError(
            f"{table.name}: {label!r} seems to be the predicted class, and {free[0]!r} its "
            "probability. Give the true labels with --truth or, if these are the true labels, "
            f"add --label {label}."
        )
    # A label that follows from the score is the prediction, or else a perfect one's true label.
    follows = count == 2 == top.select(label, (scores > 0.5).alias(free[0])).n_unique()
    return options.truth is not None and (is_confidence or follows)


def _stands_alone(table: Table, column: str, free: Sequence[str]) -> bool:
    """Whether a column such as `pred` is not just one of several that hold the same classes."""
    if column_names.normalize_name(column) in names.PREDICTIONS[0]:
        return True
    values = set(column_types.sample_values(table.frame[column]))
    others = (column_types.sample_values(table.frame[name]) for name in free if name != column)
    return not any(sum(cell in values for cell in other) > 0.9 * len(other) for other in others)


def _add_split_roles(table: Table, found: PredictionColumns, free: list[str]) -> PredictionColumns:
    repeat, fold = match_name("repeat", free), match_name("fold", free)
    if not found.row:
        fold = fold or next(filter(names.is_fold, free), None)
        repeat = repeat or (next(filter(names.is_repeat, free), None) if fold else None)
    tool = column_names.normalize_name(found.id or "")
    if tool == ".row" and "id" in free:  # tidymodels
        repeat, fold = ("id", "id2") if "id2" in free else (None, "id")
    elif tool in ("rowindex", "row_ids"):  # caret, whose folds are like `Fold1.Rep2`, and mlr3
        fold = fold or match_name("resample", free) or match_name("iteration", free)
        repeat = repeat or (fold if fold and ".Rep" in str(table.frame[fold][0]) else None)
    if not fold and repeat and id_columns.numbers_samples(table, found.id, found.label, repeat):
        repeat = None
    if fold and not found.row:
        size, trained = match_name("train_size", free), match_name("train_folds", free)
        found = replace(found, train_size=size, train_folds=trained)
    samples = [name for name in free if name != repeat and names.is_sample(name)]
    samples = [
        name for name in samples if id_columns.numbers_samples(table, found.id, found.label, name)
    ]
    sample = None if found.row else max(samples, key=names.is_training_run, default=None)
    return replace(found, repeat=repeat, fold=fold, sample=sample)


def _find_common_roles(
    table: Table, reading: ReadOptions, systems: Sequence[str] = ()
) -> tuple[PredictionColumns, list[str]]:
    """Return the roles that both kinds of file have, and the remaining columns."""
    options = reading.label, reading.text, reading.id, reading.group
    label, text, row_id, group = (resolve_column(table, name) for name in options)
    taken = {label, text, row_id, group, *systems}
    taken |= {resolve_column(table, name) for name in reading.ignore}
    free = [name for name in table.frame.columns if name not in taken]
    if is_saved_predictions(table):
        # A system, which comes after the label, may have the name of one of the split's columns.
        before = table.frame.columns[
            : table.frame.columns.index(resolve_column(table, "label") or "")
        ]
        known = {key: match_name(key, [n for n in before if n in free]) for key in SPLIT_COLUMNS}
        known |= {key: match_name(key, free) for key in ("row", "label", "id", "group")}
        free = [name for name in free if name not in known.values()]
        given = {"label": label, "id": row_id, "group": group, "text": text}
        roles: dict[str, Any] = known | {role: name for role, name in given.items() if name}
        return PredictionColumns(**roles), free

    labels = [label] if label else [table.label] if table.label in free else []
    labels = labels or find_conventional(names.LABELS, free)
    if len(labels) > 1:
        raise InputError(f"{table.name}: which of {listing(labels)} is the label? Add --label COL.")
    label = next(iter(labels), None)
    free = [name for name in free if name != label]
    if not text and table.text in free and column_types.sample_values(table.frame[table.text]):
        text = table.text
    inputs = (name for rank in names.INPUTS for name in find_conventional([rank], free))
    text = text or next((name for name in inputs if _is_input(table, name)), None)
    free = [name for name in free if name not in (text, table.text)]
    row_id = row_id or id_columns.find_id(table, free)
    freed = {row_id, *(resolve_column(table, name) for name in reading.independent)}
    items = id_columns.find_items(table, [name for name in free if name not in freed], label)
    if reading.id is None and (not row_id or id_columns.is_index(table, row_id)):
        row_id = items or row_id
    elif reading.group is None and label:
        group = items
    # A lone column is the label or the prediction, whatever it is called.
    spare = [name for name in free if name not in (row_id, group)]
    sliced = {resolve_column(table, name) for name in getattr(reading, "slice", ())}
    spare = [name for name in spare if name not in sliced] if label or len(spare) > 1 else []
    if reading.group is None and not group:
        group = id_columns.find_group(table, [n for n in spare if n not in freed], row_id)
    split = id_columns.find_split(table, spare)
    found = PredictionColumns(label, row_id, text, group, split=split)
    return found, [name for name in free if name not in (row_id, group, split)]


def _is_input(table: Table, name: str) -> bool:
    """Whether a column is surely the model's input, so that equal cells make rows duplicates."""
    column = table.frame[name]
    cells = column_types.sample_values(column)
    is_text = column_types.is_varied(cells) or column_types.mean_words(cells) >= 2
    if not is_text or column_names.normalize_name(name) == "text":
        return is_text
    # Remarks are left empty, or repeat stock phrases.
    sampled = len(column.gather_every(max(1, len(column) // column_types.SAMPLE)))
    commonest = max(Counter(cells).values())
    return (
        len(cells) > 0.9 * sampled
        and commonest <= max(2, sampled / 10)
        and not names.is_remark(name)
    )
