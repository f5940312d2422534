"""Pairs the lines of files in which an id occurs several times, as samples of one item."""

import shlex
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes, Counts, Mask
from evalkit.core.dataset import Finding
from evalkit.core.errors import InputError, listing
from evalkit.io.predictions.read_file import PredictionFile
from evalkit.io.predictions.row_keys import ABSENT, RowKeys
from evalkit.io.python_objects import as_text, strip_text
from evalkit.stats.mcnemar_tango import cochran_q

_FALSE_ALARMS = 1e-4


def has_samples(file: PredictionFile) -> bool:
    """Whether an id occurs more than once in a repeat."""
    return bool(file.ids and len(file.ids.keys) < len(file) and _count_samples(file).max() > 1)


def repeat_true_labels(truth: PredictionFile, sampled: PredictionFile) -> PredictionFile:
    """Repeat the line of each item in the true labels, once for each of its samples."""
    if len(_keys(truth)) < len(truth):
        return truth
    at = _keys(truth).positions_in(_keys(sampled))
    times = np.where(at == ABSENT, 1, _count_samples(sampled)[at])
    return truth.take(np.repeat(np.arange(len(truth)), times))


def check_sample_counts(files: Sequence[PredictionFile]) -> None:
    """Check that the files have equally many lines for each id that they share."""
    for pair in ((files[0], each) for each in files[1:]):
        for file, other in (pair, pair[::-1]):
            at = _keys(file).positions_in(_keys(other))
            more = (at != ABSENT) & (
                _count_samples(file)[_keys(file).index] > _count_samples(other)[at]
            )
            if more.any():
                assert file.ids
                ids = file.ids.text().filter(more).unique(maintain_order=True)
                raise InputError(
                    f"{file.name} has {len(ids):,} id{'s' if len(ids) > 1 else ''} more than once "
                    f"({listing(ids, 3)}), and more often than {other.name} does. Lines with the "
                    "same id are samples of one item: give every system the same number of each."
                )


def check_exchangeable(file: PredictionFile, lines: Codes, correct: Mask) -> None:
    """Refuse numbered samples whose accuracy depends on their number, as training epochs' does."""
    if not (name := file.roles.sample):
        return
    column = file.roles.group or file.roles.text
    items = _item_codes(file) if has_samples(file) or not column else _number(file[column])
    items, numbers = items[lines], _number(file[name])[lines]
    if (shape := (int(items.max()) + 1, int(numbers.max()) + 1))[0] * shape[1] > 10 * len(file):
        return
    table = np.full(shape, -1, np.int8)
    table[items, numbers] = correct
    table = table[(table >= 0).all(axis=1)]
    if len(table) and table.shape[1] > 1 and cochran_q(table).p < _FALSE_ALARMS:
        accuracy = table.mean(axis=0)
        raise InputError(
            f"{file.name}: the accuracy ranges from {accuracy.min():.1%} to {accuracy.max():.1%} "
            f"between the values of {name!r}, far beyond chance, so they are not samples of one "
            "model. evalkit does not model the variation between training runs or epochs. Keep "
            "one value, or call the column 'system' to compare them. To pool them regardless, add "
            f"--ignore {shlex.quote(name)}."
        )


def _number(column: pl.Series) -> Codes:
    return RowKeys.of(as_text(column).hash().to_numpy()).index


def are_interchangeable(files: Sequence[PredictionFile]) -> bool:
    """Whether an item's samples may be paired in any order, because no file tells them apart."""
    varying = [(file, _varying_columns(file)) for file in files if has_samples(file)]
    if any(file.roles.label in columns for file, columns in varying):
        return False
    # True labels that are the same for all of an item's samples fit any order.
    varying = [(file, columns) for file, columns in varying if columns or file.roles.has_systems]
    is_numbered = all(file.roles.sample for file, _ in varying)
    return is_numbered or len({tuple(columns) for _, columns in varying}) == 1


def sample_keys(file: PredictionFile, files: Sequence[PredictionFile]) -> RowKeys:
    """Give each sample of an item its own key, which does not depend on the order of the lines."""
    keys, roles = _keys(file), file.roles
    described = (as_text(file[name]) for name in (roles.sample, *_varying_columns(file)) if name)
    scores = (name for name in (*roles.probabilities, *roles.others) if name in file.table.frame)
    outputs = (as_text(file[name]) for name in (*roles.predicted, *scores))
    by = [pl.Series(_item_codes(file)), *described, *_rate_samples(file, files), *outputs]
    frame = pl.DataFrame({str(at): each for at, each in enumerate(by)})
    ranked = frame.select(pl.arg_sort_by(frame.columns)).to_series().to_numpy()
    items, number = frame["0"].to_numpy()[ranked], np.empty(len(file), np.uint64)
    number[ranked] = np.arange(len(file)) - np.searchsorted(items, items)
    return RowKeys.of(keys.distinct[keys.index] + number)


def _rate_samples(file: PredictionFile, files: Sequence[PredictionFile]) -> Iterator[pl.Series]:
    """Yield keys that sort an item's samples from the worst, whatever the classes are called.

    Any pairing of the systems' samples gives the same variance between items.
    """
    if not (labelled := next((each for each in files if each.roles.label), None)):
        return
    line = np.zeros(len(_keys(labelled)), np.int32)
    line[_keys(labelled).index] = np.arange(len(labelled))
    at = line[_keys(file).positions_in(_keys(labelled))]
    labels = strip_text(labelled[str(labelled.roles.label)].gather(at))
    answers = [strip_text(file[name]) for name in file.roles.predicted]
    yield from (each == labels for each in answers)
    if classes := file.roles.probabilities:
        true = (pl.when(labels == classes[name]).then(as_text(file[name])) for name in classes)
        yield pl.select(pl.coalesce(true)).to_series()
    yield from (each.to_frame().select(pl.len().over(each.name)).to_series() for each in answers)


def report_samples(items: pl.Series, column: str) -> Finding:
    counts = items.unique_counts().to_numpy()
    fewest, most = int(counts.min()), int(counts.max())
    each = f"{most:,}" if fewest == most else f"{fewest:,} to {most:,}"
    weight = "" if fewest == most else " Items with more lines weigh more in the scores."
    return Finding(
        "repeated_samples",
        f"The {len(items):,} lines are {len(counts):,} items by {column!r}, with {each} samples "
        f"each. Confidence intervals and tests count the items, not the lines.{weight}",
    )


def _keys(file: PredictionFile) -> RowKeys:
    assert file.ids
    return file.ids.keys


def _item_codes(file: PredictionFile) -> Codes:
    """Number each line's pair of id and repeat."""
    ids = _keys(file).index
    if "repeat" not in file.numbering:
        return ids
    return RowKeys.of(ids.astype(np.int64) << 32 | file.numbering["repeat"]).index


def _count_samples(file: PredictionFile) -> Counts:
    """Count the lines of each distinct id, in the repeat that has most of them."""
    codes, counts = _item_codes(file), np.zeros(len(_keys(file)), np.int64)
    np.maximum.at(counts, _keys(file).index, np.bincount(codes)[codes])
    return counts


def _varying_columns(file: PredictionFile) -> list[str]:
    """Name the columns that describe a row, and that differ between the lines of an id."""
    roles, items = file.roles, pl.Series(_item_codes(file))
    described = filter(None, (roles.label, roles.group, roles.fold, *file.slices))
    pairs = {name: pl.DataFrame({"item": items, "value": file[name]}) for name in described}
    return sorted(name for name, frame in pairs.items() if frame.n_unique() > items.n_unique())
