"""Recognizes files without one line for each row: harness logs, and systems in long form."""

import shlex
from dataclasses import replace

import numpy as np

from evalkit.core.arrays import Index
from evalkit.core.errors import InputError, listing
from evalkit.io import column_types
from evalkit.io.column_names import default_name, find_conventional
from evalkit.io.predictions import names, parsing
from evalkit.io.predictions.columns import PredictionColumns
from evalkit.io.predictions.id_columns import count_distinct, has_copies, is_index
from evalkit.io.predictions.probabilities import sum_to_one
from evalkit.io.python_objects import strip_text
from evalkit.plugin.readers import Table

_LOG_FIELDS = {
    "lm-evaluation-harness": ({"doc_id", "filtered_resps"}, {"doc_id", "resps"}, {"n-shot"}),
    "Inspect": ({"eval", "plan"}, {"epoch", "messages", "scores"}),
    "HELM": ({"instance_id", "stats"}, {"adapter_spec"}),
    "promptfoo": ({"evalId"}, {"gradingResult"}),
}


def refuse_logs(table: Table) -> None:
    """Refuse an evaluation harness's log, whose other fields would pass for predictions."""
    fields = {name.partition(".")[0] for name in table.frame.columns}
    for harness, signatures in _LOG_FIELDS.items():
        if any(signature <= fields for signature in signatures):
            raise InputError(
                f"{table.name} is a log of {harness}, which evalkit does not read. Write each "
                "system's answers to a file with the columns id, label and prediction."
            )


def read_numbered_header(table: Table) -> Table | None:
    """Take a first line 0, 1, 2... for the header that pandas gives a matrix of probabilities."""
    if table.frame.height < 2:
        return None
    first = [str(cell or "") for cell in table.frame.row(0)]
    numbers = first[1:] if first[0] == "" else first
    if len(numbers) < 2 or numbers != [str(at) for at in range(len(numbers))]:
        return None
    rest = take_lines(table, np.arange(1, len(table)))
    scores = rest.frame.get_columns()[-len(numbers) :]
    if not (sum_to_one(scores) and parsing.is_fractional(scores[0])):
        return None
    header = (cell or default_name(0) for cell in first)
    frame = rest.frame.rename(dict(zip(rest.frame.columns, header, strict=True)))
    return replace(rest, frame=frame, named=True)


def split_by_system(table: Table, roles: PredictionColumns) -> dict[str, Table]:
    """Split a long file, with a line for each row and system. Any other gives no parts."""
    for name in find_conventional(names.SYSTEMS, _spare_columns(table, roles)):
        column = strip_text(table.frame[name]).fill_null("")
        if _sample_classes(table, roles) & set(column_types.sample_values(column)):
            continue
        if roles.id and (ids := count_distinct(table, roles.id)) < len(table):
            is_stacked = count_distinct(table, roles.id, name) > ids
        else:
            is_stacked = has_copies(table, roles.id, roles.label, name)
        if is_stacked:
            rest = replace(table, frame=table.frame.drop(name))
            parts = {each: np.flatnonzero(column == each) for each in column.unique().sort()}
            return {
                each: replace(take_lines(rest, lines), name=f"{table.name} ({each})")
                for each, lines in parts.items()
            }
    return {}


def check_copies(table: Table, roles: PredictionColumns) -> None:
    """Refuse lines that may be several systems' answers, or repeats of unidentified items."""
    spare = _spare_columns(table, roles)
    is_numbered = roles.row or find_conventional(names.TOOL_IDS, [roles.id or ""])
    has_repeats = not is_numbered and roles.repeat and count_distinct(table, roles.repeat) > 1
    if not (spare or roles.sample or has_repeats):
        return
    if roles.sample and names.is_training_run(roles.sample):
        fix = "call the column 'sample'"
        if "sample" in table.frame.columns:
            fix = f"add --ignore {shlex.quote(roles.sample)}"
        repeats = " If they are repeats of a cross-validation, call it 'repeat'."
        raise InputError(
            f"{table.name} has lines from several values of {roles.sample!r}. evalkit does not "
            "model the variation between training runs, so it would take a lucky run for a better "
            f"method. Keep one run of each system or, if the lines are samples of one trained "
            f"model, {fix}.{repeats if roles.fold and not roles.repeat else ''}"
        )
    if (ids := count_distinct(table, roles.id) if roles.id else len(table)) == len(table):
        if has_repeats or (roles.sample and not (roles.text or roles.group)):
            number = roles.repeat if has_repeats else roles.sample
            raise InputError(
                f"{table.name} has several lines for each item, numbered by {number!r}, but "
                "no id that they share. Name the column that identifies the items with --id, or "
                "add one."
            )
        if not roles.id or is_index(table, roles.id):
            _check_runs(table, spare)
        return
    assert roles.id
    for name in spare:
        counts = table.frame[name].unique_counts()
        is_balanced = counts.n_unique() == 1 < len(counts)
        if is_balanced and count_distinct(table, roles.id, name) == ids * len(counts):
            values, option = listing(table.frame[name].unique().sort(), 3), shlex.quote(name)
            raise InputError(
                f"{table.name} has every id with each {name!r} ({values}). If those are different "
                "systems, call the column 'system'. If they are samples of one system, add "
                f"--ignore {option}, or --slice {option} to compare them too."
            )


def _check_runs(table: Table, spare: list[str]) -> None:
    """Ask about a column such as `seed`, where no ids show whether the runs share rows."""
    for name in filter(names.is_training_run, spare):
        if 1 < count_distinct(table, name) <= len(table) / 2:
            raise InputError(
                f"{table.name} has lines from several values of {name!r}, and no ids that show "
                "whether they share rows. If each value is another split of the same data, add an "
                "id column, call this one 'repeat' and give a column train_size. If the lines are "
                f"all different rows, add --ignore {shlex.quote(name)}."
            )


def take_lines(table: Table, lines: Index) -> Table:
    """Select or reorder a table's lines, which keep their places for messages."""
    frame = table.frame[lines] if table.frame.width else table.frame
    matrix, numbers = (
        None if each is None else each[lines] for each in (table.matrix, table.lines)
    )
    return replace(table, frame=frame, matrix=matrix, lines=numbers)


def _sample_classes(table: Table, roles: PredictionColumns) -> set[str]:
    labelled = filter(None, (roles.label, *find_conventional(names.PREDICTIONS, roles.predicted)))
    return {cell for name in labelled for cell in column_types.sample_values(table.frame[name])}


def _spare_columns(table: Table, roles: PredictionColumns) -> list[str]:
    spare = [
        *roles.others,
        *(roles.predicted if len(roles.predicted) > 1 and not roles.named else ()),
    ]
    return [name for name in spare if not roles.row and not table.frame[name].dtype.is_nested()]
