"""Lets predictions be class numbers where the file of true labels has both numbers and names."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from evalkit.io.predictions.read_file import PredictionFile
from evalkit.io.python_objects import strip_text


def match_class_numbers(files: Sequence[PredictionFile]) -> list[PredictionFile]:
    """Spell true labels as their class numbers, if the predictions are spelled so."""
    return [_number_labels(each, files) for each in files]


def _number_labels(file: PredictionFile, files: Sequence[PredictionFile]) -> PredictionFile:
    label = file.roles.label
    if not label or not (names := file.table.class_names.get(label)):
        return file
    numbers = {name: str(number) for number, name in enumerate(names)}
    spellings = {name for each in files for name in each.roles.probabilities.values()}
    for each in files:
        for name in each.roles.predicted:
            spellings.update(strip_text(each[name].unique()).str.strip_prefix("LABEL_"))
    only_numbers = set(numbers.values()) - set(names)
    if spellings.isdisjoint(only_numbers) or spellings & (set(names) - set(numbers.values())):
        return file
    frame = file.table.frame.with_columns(file[label].cast(pl.String).replace(numbers))
    return replace(file, table=replace(file.table, frame=frame))
