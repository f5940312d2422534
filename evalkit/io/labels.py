"""Settles which spellings are one class, within a file and across files."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from evalkit.core import limits
from evalkit.core.arrays import Codes
from evalkit.core.dataset import NO_CLASS
from evalkit.core.errors import InputError, LimitError, UsageError, listing, suggestion
from evalkit.core.finding import Finding
from evalkit.io.python_objects import as_text

NUMBER = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d{1,3})?")
_BOOLEANS = {"false": "0", "true": "1"}
_POSITIVE_NAMES = ("1", "true", "yes", "pos", "positive")


@dataclass(frozen=True)
class Labels:
    classes: tuple[str, ...]
    """Sorted as text."""
    codes: tuple[Codes, ...]
    """For each column, each row's position in `classes`; `NO_CLASS` where it is empty."""
    findings: tuple[Finding, ...]


def reconcile(columns: Sequence[pl.Series]) -> Labels:
    """One set of classes for the label columns of several files. The first file's spelling wins.

    Padding is trimmed, near-twins are merged, and equal numbers match across files, one to one.
    """
    spelled = [_factorize(as_text(_single(column))) for column in columns]
    files: list[Counter[str]] = [Counter() for _ in columns]
    for file, (spellings, index) in zip(files, spelled, strict=True):
        for spelling, count in zip(spellings, np.bincount(index).tolist(), strict=True):
            if spelling:
                file[spelling] += count

    ranked = [name for file in files for name in sorted(file, key=lambda n: (-file[n], n))]
    twins = _grouped(dict.fromkeys(ranked), _twin)
    if sum(len(group[0]) == 1 < len(group) for group in twins) >= 10:
        twins = _grouped(dict.fromkeys(ranked), str)  # An alphabet in both cases.
    meaning = {name: group[0] for group in twins for name in group}
    merged = [group for group in twins if len(set(map(_number, group))) > 1]
    apart = []
    for group in _grouped((group[0] for group in twins), _number):
        if len(group) > 1 and any(len({meaning[n] for n in f} & set(group)) > 1 for f in files):
            apart.append(group)
        elif len(group) > 1:
            meaning |= {name: group[0] for name, first in meaning.items() if first in group}

    classes = tuple(sorted(set(meaning.values())))
    position = {name: i for i, name in enumerate(classes)}
    code = {name: position[first] for name, first in meaning.items()} | {"": NO_CLASS}
    codes = [np.array([code[n] for n in names], np.int32)[index] for names, index in spelled]
    return Labels(classes, tuple(codes), tuple(_findings(merged, apart)))


def match_labels(spellings: Sequence[str], classes: Sequence[str]) -> Codes:
    """Return the class code of each spelling, as `encode_labels` reads it, or `NO_CLASS`."""
    # In Python True equals 1, and thresholding a probability gives booleans.
    folded = {name.strip().casefold() for name in classes}
    if folded == set(_BOOLEANS) or folded <= {"0", "1", "0.0", "1.0"}:
        classes = [_BOOLEANS.get(name.strip().casefold(), name) for name in classes]
        spellings = [_BOOLEANS.get(name.strip().casefold(), name) for name in spellings]
    encoded = reconcile([pl.Series(each, dtype=pl.String) for each in (classes, spellings)])
    original = np.full(len(encoded.classes) + 1, NO_CLASS, np.int32)
    original[encoded.codes[0]] = np.arange(len(classes))
    return original[encoded.codes[1]]


def find_positive_class(
    classes: Sequence[str], labels: Codes, asked: object, directives: Mapping[str, str]
) -> int:
    """Return the class that the user or the file names, or a conventional one, or the rarest."""
    if (name := directives.get("pos-label") if asked is None else str(asked)) is not None:
        # `match_labels` is case-sensitive for alphabets, even where only one class could be meant.
        similar = [each for each in classes if each.casefold() == name.strip().casefold()]
        if (code := match_labels(similar if len(similar) == 1 else [name], classes)[0]) == NO_CLASS:
            hint = suggestion(name, classes)
            raise UsageError(f"The positive class {name!r} is not a class. {hint}")
        return int(code)
    counts = np.bincount(labels, minlength=len(classes))
    present = {int(code): _number(classes[code].casefold()) for code in np.flatnonzero(counts)}
    for name in _POSITIVE_NAMES:
        value = _number(name)
        if found := [code for code in present if present[code] == value]:
            return next((code for code in found if classes[code] == name), found[0])
    # Ties go to the last class, so that of 0 and 4 the positive class is 4.
    return min(reversed(present), key=lambda code: counts[code])


def report_unlabelled(count: int, first_place: str) -> Finding:
    if count == 1:
        return Finding(
            "rows_without_label", f"1 row has no label and was left out ({first_place})."
        )
    message = f"{count:,} rows have no label and were left out (first: {first_place})."
    return Finding("rows_without_label", message)


def check(labels: Labels, column: str, *, learned: bool = True) -> None:
    """Refuse labels that are not classes. `column` names them in the message.

    Labels that need not be `learned` may have as few rows as they like.
    """
    classes, rows = labels.classes, sum(int((codes >= 0).sum()) for codes in labels.codes)
    other = "Name the column of classes with --label"
    numbers = [Decimal(n) for name in classes if NUMBER.fullmatch(n := name.replace(",", "."))]
    many = len(classes) > max(10, rows / 2) or len(classes) == rows > 4
    fractions = len(numbers) == len(classes) and any(n != n.to_integral_value() for n in numbers)
    if fractions and (many or len(classes) > 20):
        raise InputError(
            f"{column} holds measurements, not classes: {listing(classes, 3)}."
            f" {other}, or cut the numbers into ranges."
        )
    if many and learned:
        raise _like_ids(column, len(classes), rows)
    if len(classes) > limits.CLASSES:
        raise _too_many(column, len(classes))
    known = set(classes)
    for name in classes:
        parts = {part.strip(" '\"") for part in re.split(r"[,;|]", name.strip("[]"))}
        if len(parts) > 1 and (parts <= known or re.fullmatch(r"\[['\"].*['\"]\]", name)):
            raise _several(column, name)
    first = np.flatnonzero(np.bincount(labels.codes[0] + 1)[1:])
    if len(first) < 2:
        found = f"only one class, {classes[first[0]]!r}" if len(first) else "no labels"
        raise InputError(f"{column} has {found}, and a classifier needs two classes. {other}.")


def check_count(values: pl.Series, column: str) -> None:
    """A quick refusal of very many different values, before each is looked at."""
    if len(values) > 10 * limits.CLASSES and (count := values.n_unique()) > 10 * limits.CLASSES:
        many = count > len(values) / 2
        raise _like_ids(column, count, len(values)) if many else _too_many(column, count)


def _like_ids(column: str, count: int, rows: int) -> InputError:
    return InputError(
        f"{column} has {count:,} different values in {rows:,} rows, so it is an id, a text or a"
        " measurement, not a class. Name the column of classes with --label."
    )


def _too_many(column: str, count: int) -> LimitError:
    return LimitError(
        f"{column} has {count:,} classes, and the limit is {limits.CLASSES:,}."
        " Check --label, or merge the rare classes."
    )


def _several(column: str, example: object) -> InputError:
    return InputError(
        f"{column} has several labels on a row, such as {example!r}, but a row has one class."
        " Keep one label per row, or evaluate each label on its own as yes or no."
    )


def _single(column: pl.Series) -> pl.Series:
    if not isinstance(column.dtype, pl.List | pl.Array):
        return column
    lists = column if isinstance(column.dtype, pl.List) else column.arr.to_list()
    if len(several := lists.filter(lists.list.len() > 1)):
        raise _several(f"The column {column.name!r}", several[0].to_list())
    return lists.list.first()


def _factorize(text: pl.Series) -> tuple[list[str], NDArray[np.unsignedinteger[Any]]]:
    """The different values, trimmed, and each row's position among them."""
    text = text.fill_null("")
    values = text.unique()
    index = text.cast(pl.Enum(values)).to_physical().to_numpy()
    return [value.strip() for value in values], index


def _twin(name: str) -> Hashable:
    """The same for spellings that differ in case, a final full stop, `.0` or what joins words."""
    name = unicodedata.normalize("NFKC", name).casefold().replace("−", "-")
    name = re.sub(r"[\u200b\ufeff]|(?<=\w)\.$", "", name)
    return re.sub(r"^([-+]?\d+)[.,]0+$", r"\1", re.sub(r"(?<=[^\W\d])[\s_-]+(?=\w)", " ", name))


def _number(name: str) -> Hashable:
    return Decimal(name) if NUMBER.fullmatch(name) else name


def merge_categories(table: pl.DataFrame) -> tuple[pl.DataFrame, list[Finding]]:
    """Near-twins within a feature are one category too, except short codes such as `Aa`, `aa`."""
    phrases = []
    for name, kind in table.schema.items():
        if isinstance(kind, pl.Enum) and len(kind.categories) <= limits.CLASSES:
            values = [value for value in kind.categories.to_list() if len(value) > 2]
            if twins := [group for group in _grouped(values, _twin) if len(group) > 1]:
                counts = Counter(dict(table[name].value_counts(name=f"{name} rows").rows()))
                twins = [sorted(group, key=lambda value: -counts[value]) for group in twins]
                cells = as_text(table[name]).replace({v: g[0] for g in twins for v in g[1:]})
                table = table.with_columns(cells.cast(pl.Enum(cells.drop_nulls().unique().sort())))
                phrases += [f"{listing(g[1:])} as {g[0]!r} in {name!r}" for g in twins]
    message = f"Nearly equal categories were merged, reading {join_phrases(phrases)}."
    return table, [Finding("categories_merged", message)] if phrases else []


def _grouped(names: Iterable[str], same: Callable[[str], Hashable]) -> list[list[str]]:
    groups = defaultdict(list)
    for name in names:
        groups[same(name)].append(name)
    return list(groups.values())


def join_phrases(phrases: list[str]) -> str:
    return "; ".join(phrases[:3]) + (f"; and {len(phrases) - 3:,} more" if phrases[3:] else "")


def _findings(merged: list[list[str]], apart: list[list[str]]) -> Iterable[Finding]:
    if merged:
        phrases = [f"{listing(group[1:])} as {group[0]!r}" for group in merged]
        message = f"Nearly equal labels were merged, reading {join_phrases(phrases)}."
        yield Finding("labels_merged", message)
    if apart:
        yield Finding(
            "labels_kept_apart",
            "Labels that are equal as numbers but spelled differently in one file are separate"
            f" classes: {join_phrases([listing(group) for group in apart])}.",
        )
