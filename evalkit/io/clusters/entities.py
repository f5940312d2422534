"""Finds ids, such as a customer's, whose rows share their label or resemble one another."""

import re
from collections.abc import Collection
from dataclasses import dataclass

import numpy as np
import polars as pl

from evalkit.core.arrays import Codes, Index, Mask, count_values, encode_pairs
from evalkit.core.dataset import Inputs
from evalkit.core.factorize import factorize, factorize_if_repeated
from evalkit.io import column_names
from evalkit.io.clusters.duplicate_texts import is_missing
from evalkit.io.clusters.resemblance import measure_resemblance
from evalkit.io.column_roles import is_measurement
from evalkit.io.column_types import sample_values
from evalkit.io.python_objects import strip_text

_ENTITY = re.compile(
    r"(user|usr|customer|cust|client|account|acct|member|patient|pat|subject|subj|participant|person"
    r"|student|employee|emp|speaker|author|writer|reviewer|household|session|conversation|thread"
    r"|device|order|case|doc|document)(id|no|nr|num|number|key|code|name|ref)?"
    r"|[cpsu]id|mrn|screenname|email"
)
_ALSO_CATEGORIES, _MOST_CATEGORIES = ("subject", "device", "order", "case"), 30
"""Under these names, a few plain words, such as `maths` or `tablet`, are categories."""
_ROW_NUMBER = re.compile(r"(?i)(row[ _]?)?(id|idx|index)?|unnamed.*|column_1")
_NOBODY = ("-1", "unknown", "anonymous", "[deleted]")
_SAMPLED_ROWS, _PERMUTATIONS = 10_000, 199
_FEW_IDS, _STRONG = 10, 0.5
"""Fewer ids than this are sites or categories, unless their rows mostly share a label."""
_RECOGNIZABLE = 0.2


@dataclass(frozen=True)
class Entity:
    ids: pl.Series
    """Under the column's name. A missing id is null."""
    codes: Codes
    """Each missing id has its own."""
    agreement: float
    """On the label. It is 0 if the rows only resemble one another."""


def is_entity(name: str) -> bool:
    return column_names.is_id(name) or bool(
        _ENTITY.fullmatch(re.sub(r"[\W_]", "", name.casefold()))
    )


def holds_ids(column: pl.Series) -> bool:
    """Whether both the name and the values are those of an entity's id."""
    if column.name.casefold() in _ALSO_CATEGORIES and not column.dtype.is_nested():
        cells = sample_values(column)
        return len(set(cells)) > _MOST_CATEGORIES or any(re.search(r"\d", c) for c in cells)
    return is_entity(column.name) and not is_measurement(column)


@dataclass(frozen=True)
class EntityFinder:
    """Tests whether rows that have the same value share their label or resemble one another."""

    strata: Codes
    rows: Index
    """The rows to go by: labelled, and no two of them duplicates."""
    in_test_file: Mask
    inputs: Inputs

    def find_entity(self, column: pl.Series, missing: Collection[str]) -> Entity | None:
        if column.dtype.is_nested() or column.n_unique() == len(column):
            return None
        ids = strip_text(column)
        ids = ids.clone().scatter(is_missing(ids, [*missing, *_NOBODY]).arg_true(), None)
        if (codes := factorize_if_repeated(ids)) is None:
            return None
        count = ids.drop_nulls().n_unique()
        classes = np.count_nonzero(np.bincount(self.strata[self.rows]))
        if count <= classes:  # It would hold out whole classes, as a class_id does.
            return None
        keys = codes
        if _ROW_NUMBER.fullmatch(column.name):  # A test file may number its rows anew.
            keys = factorize(pl.Series(encode_pairs(codes, self.in_test_file, 2)))
        if (agreement := self.agreement(keys)) > _STRONG * (count < _FEW_IDS):
            return Entity(ids, codes, agreement)
        if count < _FEW_IDS:
            return None
        # A subject who has rows of every class can still be recognized by the features.
        resemblance = measure_resemblance(self.inputs, self.rows, keys, column.name)
        return Entity(ids, codes, 0.0) if resemblance > _RECOGNIZABLE else None

    def agreement(self, codes: Index) -> float:
        """Return how far rows with one code agree on the label, from 0 for chance to 1.

        It is 0 unless the agreement exceeds that under every one of 199 shuffles of the labels.
        """
        rng = np.random.default_rng(0)
        keys = factorize(pl.Series(codes[self.rows]))
        sizes = np.bincount(keys)
        order = rng.permutation(np.flatnonzero(sizes > 1))
        chosen = order[: max(200, np.cumsum(sizes[order]).searchsorted(_SAMPLED_ROWS))]
        sample = rng.permutation(np.flatnonzero(np.isin(keys, chosen)))[: 2 * _SAMPLED_ROWS]
        if len(chosen) < 2:
            return 0.0
        _, group, sizes = np.unique(keys[sample], return_inverse=True, return_counts=True)
        labels, width = self.strata[self.rows[sample]], int(self.strata.max()) + 1

        def concentration(labels: Codes) -> float:
            """Count the rows that a label drawn from their own group would match."""
            cells, counts = count_values(encode_pairs(group, labels, width), len(sizes) * width)
            return round(float((counts**2 / sizes[cells // width]).sum()), 6)

        observed, by_chance = concentration(labels), []
        for _ in range(_PERMUTATIONS):
            by_chance.append(concentration(rng.permutation(labels)))
            if by_chance[-1] >= observed:
                return 0.0
        return float((observed - np.mean(by_chance)) / (len(sample) - np.mean(by_chance)))
