"""A data set in memory: its inputs, its source, and the findings from reading it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from evalkit.core.arrays import Codes, Matrix
from evalkit.core.target import Target

MISSING_CATEGORY = "(missing)"


@dataclass(frozen=True)
class Inputs:
    """The features that a pipeline may read. They include no labels."""

    rows: int
    text: pl.Series | None = None
    """Strings, never null."""
    table: pl.DataFrame | None = None
    """The other feature columns: Float64 for numbers, a sorted Enum for categories and String
    for free text. A missing value is null. A date is a number, and adds categories such as
    `name (month)`."""
    matrix: Matrix | None = None
    given: Any = None
    """The features as Python passed them (a frame, an array), for the user's own estimators."""
    mixed: bool = False
    """Whether the text is just the one column of prose in a table, so that a pipeline that names
    no featurizer reads both."""
    skipped: tuple[str, ...] = ()
    """The columns that have no role, and are not in `table` since they hold lists or codes."""
    unreadable: str | None = None
    """Why the columns beside a text cannot be converted. It stops only pipelines that read them."""
    given_in_full: Any = None
    """`X` with the columns that `given` leaves out, such as ids, for estimators that name them."""

    @property
    def kind(self) -> Literal["text", "table", "matrix"]:
        return "text" if self.text is not None else "table" if self.table is not None else "matrix"


@dataclass(frozen=True)
class Source:
    """Where the rows came from, and the role of each column."""

    name: str
    """As the user gave it, or a word such as `data frame`."""
    test_name: str | None = None
    roles: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """Column names under `label`, `text`, `id`, `group`, `numeric`, `categorical`, `free text`
    and `ignored`. A role with no column is left out."""
    directives: Mapping[str, str] = field(default_factory=dict)
    """Settings in the file itself: `pos-label` (a class, as written in `classes`) and
    `pos-features` (words, separated by spaces)."""


@dataclass(frozen=True)
class Finding:
    code: str
    """Stable, for programs to match on: `rows_without_label`."""
    message: str
    """A sentence or two, with the consequence in numbers."""


@dataclass(frozen=True)
class Dataset:
    inputs: Inputs
    target: Target
    source: Source
    positions: Codes
    """Each row's number in its own file, from 0. Rows that were left out leave gaps."""
    ids: pl.Series | None = None
    """Strings. They may repeat."""
    groups: pl.Series | None = None
    """Strings, never null."""
    columns: pl.DataFrame = field(default_factory=pl.DataFrame)
    """Every named column as it was read, whatever its role, for options that name a column."""
    test_start: int | None = None
    """With a given test set: its rows follow the training rows, from this one on."""
    findings: tuple[Finding, ...] = ()
    verbatim: pl.Series | None = None
    """The text as in the file, including the padding that `inputs.text` lacks."""

    def __len__(self) -> int:
        return len(self.target)


def encode_categories(column: pl.Series) -> tuple[list[str], Codes]:
    """Return the sorted distinct values, and each row's position among them."""
    filled = column.str.strip_chars().replace("", None).fill_null(MISSING_CATEGORY)
    names = filled.unique().sort()
    return names.to_list(), filled.cast(pl.Enum(names)).to_physical().cast(pl.Int32).to_numpy()
