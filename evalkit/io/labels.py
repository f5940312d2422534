"""Encodes labels as classes, and matches different spellings of the same class."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core import limits
from evalkit.core.arrays import Codes
from evalkit.core.dataset import Finding
from evalkit.core.errors import InputError, LimitError, UsageError, listing, suggestion
from evalkit.core.target import NO_CLASS, ClassTarget
from evalkit.io import other_tasks
from evalkit.io.python_objects import as_text
from evalkit.plugin.readers import Table

NUMERIC_LABEL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_BOOLEANS = {"false": "0", "true": "1"}
_POSITIVE_NAMES = ("1", "true", "yes", "pos", "positive")
_NEAR_TIE = 0.8


@dataclass(frozen=True)
class EncodedLabels:
    classes: tuple[str, ...]
    """The class names, sorted as strings."""
    codes: tuple[Codes, ...]
    """For each column, each row's position in `classes`; `NO_CLASS` where it is empty."""
    findings: tuple[Finding, ...]


def encode_labels(columns: Sequence[pl.Series]) -> EncodedLabels:
    """Encode the label columns of several files with one set of classes, as the first spells them.

    Padding is trimmed, nearly equal labels are merged, and equal numbers match across files.
    """
    factorized = [_factorize(as_text(_unwrap_lists(column))) for column in columns]
    files: list[Counter[str]] = [Counter() for _ in columns]
    for file, (spellings, index) in zip(files, factorized, strict=True):
        for spelling, count in zip(spellings, np.bincount(index).tolist(), strict=True):
            if spelling:
                file[spelling] += count

    ranked = [name for file in files for name in sorted(file, key=lambda n: (-file[n], n))]
    variants = _group_by(dict.fromkeys(ranked), _normalize)
    if sum(len(group[0]) == 1 < len(group) for group in variants) >= 10:
        variants = _group_by(dict.fromkeys(ranked), str)  # An alphabet in both cases.
    canonical = {name: group[0] for group in variants for name in group}
    merged = [group for group in variants if len(set(map(_numeric_value, group))) > 1]
    kept_apart = []
    for group in _group_by((group[0] for group in variants), _numeric_value):
        if len(group) > 1 and any(len({canonical[n] for n in f} & set(group)) > 1 for f in files):
            kept_apart.append(group)
        elif len(group) > 1:
            canonical |= {name: group[0] for name, first in canonical.items() if first in group}

    classes = tuple(sorted(set(canonical.values())))
    position = {name: i for i, name in enumerate(classes)}
    code = {name: position[first] for name, first in canonical.items()} | {"": NO_CLASS}
    codes = [np.array([code[n] for n in names], np.int32)[index] for names, index in factorized]
    return EncodedLabels(classes, tuple(codes), tuple(_report_spellings(merged, kept_apart)))


def read_classes(
    tables: Sequence[Table], name: str, given: Collection[str] = ()
) -> tuple[ClassTarget, Sequence[Finding]]:
    """Encode and check the label column of a training table and of any test table, end to end."""
    for table in tables:
        check_class_count(table.frame[name], f"{table.name}: the label column {name!r}")
    encoded = encode_labels([table.frame[name] for table in tables])
    check_labels(encoded, f"{tables[0].name}: the label column {name!r}", given)
    if len(tables) > 1:
        trained, tested = (set(np.unique(codes)) - {NO_CLASS} for codes in encoded.codes)
        if not trained & tested:
            names, test_names = ([encoded.classes[i] for i in sorted(s)] for s in (trained, tested))
            raise InputError(
                f"{tables[1].name} has {listing(test_names) or 'no'} labels, and none of the"
                f" classes {listing(names)} of {tables[0].name}. Spell them the same in both."
            )
    return ClassTarget(np.concatenate(encoded.codes), encoded.classes), encoded.findings


def match_labels(spellings: Sequence[str], classes: Sequence[str]) -> Codes:
    """Return the class code of each spelling, as `encode_labels` reads it, or `NO_CLASS`."""
    # In Python True equals 1, and thresholding a probability gives booleans.
    folded = {name.strip().casefold() for name in classes}
    if folded == set(_BOOLEANS) or folded <= {"0", "1", "0.0", "1.0"}:
        classes = [_BOOLEANS.get(name.strip().casefold(), name) for name in classes]
        spellings = [_BOOLEANS.get(name.strip().casefold(), name) for name in spellings]
    encoded = encode_labels([pl.Series(each, dtype=pl.String) for each in (classes, spellings)])
    original = np.full(len(encoded.classes) + 1, NO_CLASS, np.int32)
    original[encoded.codes[0]] = np.arange(len(classes))
    return original[encoded.codes[1]]


def find_positive_class(classes: Sequence[str], labels: Codes, asked: object) -> int:
    """Return the class that was asked for, or else a conventional one, or else the rarest."""
    if asked is not None:
        name = str(asked)
        # `match_labels` is case-sensitive for alphabets, even where only one class could be meant.
        similar = [each for each in classes if each.casefold() == name.strip().casefold()]
        if (code := match_labels(similar if len(similar) == 1 else [name], classes)[0]) == NO_CLASS:
            hint = suggestion(name, classes)
            raise UsageError(f"The positive class {name!r} is not a class. {hint}")
        return int(code)
    return default_positive_class(classes, np.bincount(labels, minlength=len(classes)))


def default_positive_class(classes: Sequence[str], counts: NDArray[Any]) -> int:
    present = {c: _numeric_value(name.casefold()) for c, name in enumerate(classes) if counts[c]}
    for name in _POSITIVE_NAMES:
        value = _numeric_value(name)
        if found := [code for code in present if present[code] == value]:
            return next((code for code in found if classes[code] == name), found[0])
    # Near ties go to the last class, so that of 0 and 4 the positive class is 4 in any sample.
    fewest = min(counts[code] for code in present)
    return max(code for code in present if _NEAR_TIE * counts[code] < fewest)


def report_unlabelled(count: int, first_place: str) -> Finding:
    if count == 1:
        message = f"1 row has no label and was left out ({first_place})."
    else:
        message = f"{count:,} rows have no label and were left out (first: {first_place})."
    return Finding("rows_without_label", message)


def check_labels(
    labels: EncodedLabels, column: str, given: Collection[str] = (), *, for_training: bool = True
) -> None:
    """Raise an error if the labels cannot be classes. `column` names them in the message.

    `given` names the options that the user set, since some of them say what the task is.
    Unless the labels are `for_training`, classes may have any number of rows.
    """
    classes = labels.classes
    counts = [np.bincount(codes + 1, minlength=len(classes) + 1)[1:] for codes in labels.codes]
    support = np.sum(counts, axis=0)
    other_tasks.check_single_label(classes, column, given)
    rows = int(support.sum())
    if (amounts := other_tasks.find_amounts(classes, rows)) is not None:
        other_tasks.check_task_is_stated(amounts, support, column, given)
    elif for_training and other_tasks.is_id_like(len(classes), rows):
        raise _id_like_error(column, len(classes), rows)
    if len(classes) > limits.CLASSES:
        raise _limit_error(column, len(classes))
    first = np.flatnonzero(counts[0])
    if len(first) < 2:
        found = f"only one class, {classes[first[0]]!r}" if len(first) else "no labels"
        raise InputError(
            f"{column} has {found}, and a classifier needs two classes. Name the column of classes"
            " with --label."
        )


def check_class_count(values: pl.Series, column: str) -> None:
    """Reject a column with far too many distinct values, before the costly encoding."""
    if len(values) > 10 * limits.CLASSES and (count := values.n_unique()) > 10 * limits.CLASSES:
        many = count > len(values) / 2
        raise _id_like_error(column, count, len(values)) if many else _limit_error(column, count)


def _id_like_error(column: str, count: int, rows: int) -> InputError:
    return InputError(
        f"{column} has {count:,} different values in {rows:,} rows, so it is an id, a text or a"
        " measurement, not a class. Name the column of classes with --label; evalkit does not"
        " support regression."
    )


def _limit_error(column: str, count: int) -> LimitError:
    return LimitError(
        f"{column} has {count:,} classes, and the limit is {limits.CLASSES:,}."
        " Check --label, or merge the rare classes. evalkit does not support regression."
    )


def _unwrap_lists(column: pl.Series) -> pl.Series:
    if not isinstance(column.dtype, pl.List | pl.Array):
        return column
    lists = column if isinstance(column.dtype, pl.List) else column.arr.to_list()
    if len(several := lists.filter(lists.list.len() > 1)):
        raise other_tasks.multilabel_error(
            f"The column {column.name!r} has several labels on a row, such as"
            f" {several[0].to_list()}"
        )
    return lists.list.first()


def _factorize(text: pl.Series) -> tuple[list[str], NDArray[np.unsignedinteger[Any]]]:
    """Return the distinct values, trimmed, and each row's index into them."""
    text = text.fill_null("")
    values = text.unique()
    index = text.cast(pl.Enum(values)).to_physical().to_numpy()
    return [value.strip() for value in values], index


def _normalize(name: str) -> Hashable:
    """Normalize a label's case, final full stop, trailing `.0`, invisible marks and separators."""
    name = " ".join(unicodedata.normalize("NFKC", name).split()).casefold().replace("−", "-")
    name = re.sub(r"[\0\u200b\ufeff]|(?<=\w)\.$", "", name)
    return re.sub(r"^([-+]?\d+)[.,]0+$", r"\1", re.sub(r"(?<=[^\W\d])[\s_-]+(?=\w)", " ", name))


def _numeric_value(name: str) -> Hashable:
    return Decimal(name) if NUMERIC_LABEL.fullmatch(name) else name


def spelling_key(name: str) -> Hashable:
    """Return a value that is equal for the spellings of one label or category."""
    return _numeric_value(str(_normalize(name)))


def merge_categories(table: pl.DataFrame) -> tuple[pl.DataFrame, list[Finding]]:
    """Merge nearly equal categories of each feature, except short codes such as `Aa` and `aa`."""
    phrases = []
    for name, kind in table.schema.items():
        if isinstance(kind, pl.Enum) and len(kind.categories) <= limits.CLASSES:
            values = [value for value in kind.categories.to_list() if len(value) > 2]
            if variants := [group for group in _group_by(values, _normalize) if len(group) > 1]:
                counts = Counter(dict(table[name].value_counts(name=f"{name} rows").rows()))
                variants = [sorted(group, key=lambda value: -counts[value]) for group in variants]
                cells = as_text(table[name]).replace({v: g[0] for g in variants for v in g[1:]})
                table = table.with_columns(cells.cast(pl.Enum(cells.drop_nulls().unique().sort())))
                phrases += [f"{listing(g[1:])} as {g[0]!r} in {name!r}" for g in variants]
    message = f"Nearly equal categories were merged, reading {join_phrases(phrases)}."
    return table, [Finding("categories_merged", message)] if phrases else []


def _group_by(names: Iterable[str], key: Callable[[str], Hashable]) -> list[list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[key(name)].append(name)
    return list(groups.values())


def join_phrases(phrases: list[str]) -> str:
    return "; ".join(phrases[:3]) + (f"; and {len(phrases) - 3:,} more" if phrases[3:] else "")


def _report_spellings(merged: list[list[str]], kept_apart: list[list[str]]) -> Iterable[Finding]:
    if merged:
        phrases = [f"{listing(group[1:])} as {group[0]!r}" for group in merged]
        message = f"Nearly equal labels were merged, reading {join_phrases(phrases)}."
        yield Finding("labels_merged", message)
    if kept_apart:
        yield Finding(
            "labels_kept_apart",
            "Labels that are equal as numbers but spelled differently in one file are separate"
            f" classes: {join_phrases([listing(group) for group in kept_apart])}.",
        )
