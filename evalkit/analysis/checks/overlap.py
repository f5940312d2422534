"""Checks for duplicates and groups that are on both sides of a split."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np

from evalkit.analysis.evaluation import Evaluation
from evalkit.analysis.out_of_fold import OutOfFold, Positions
from evalkit.core.arrays import Codes, Index, Mask, encode_pairs
from evalkit.core.factorize import factorize
from evalkit.core.run import Rows

_Code = Literal["copies_in_training", "repeated_rows", "groups_in_training"]
SYSTEMS_QUOTED = 3
_LARGE_CLUSTER = 10
"""A large cluster has at least this many rows, and one in this many of all rows."""


@dataclass(frozen=True)
class Overlap:
    """Test rows that have a duplicate, or a member of their group, among the training rows."""

    code: _Code
    rows: int
    tested: int
    exact: int
    """How many of them are identical as they stand in the file."""
    scores: Mapping[str, Sequence[float | None]]
    """The best systems' scores on those rows, and on the rest."""


def check_duplicates(evaluation: Evaluation) -> Iterator[Overlap]:
    tested = evaluation.out_of_fold
    for found, leaked in find_duplicates_in_training(tested):
        yield replace(found, scores=score_subsets(evaluation, leaked, tested.complement(leaked)))


def find_duplicates_in_training(tested: OutOfFold) -> Iterator[tuple[Overlap, Positions]]:
    rows = tested.run.rows
    if rows.duplicates is None or not tested.knows_training_rows:
        return
    is_repeated = np.bincount(rows.duplicates) > 1
    if not len(leaked := _in_training(tested, rows.duplicates, is_repeated)):
        return
    exact = len(leaked)
    if rows.text is not None:  # Someone who checks the file by hand finds only the exact ones.
        keys, repeated = np.zeros(len(rows), np.int32), duplicated_rows(rows)
        keys[repeated] = factorize(rows.text.gather(repeated).hash()) + 1
        exact = len(_in_training(tested, keys, np.arange(keys.max() + 1) > 0))
    code: _Code = "copies_in_training" if are_true_duplicates(rows) else "repeated_rows"
    yield Overlap(code, len(leaked), len(tested), exact, {}), leaked


def check_shared_groups(evaluation: Evaluation) -> Iterator[Overlap]:
    """A separate test set, or a split that ignores inferred groups, may divide a group."""
    rows, tested = evaluation.run.rows, evaluation.out_of_fold
    if rows.groups is None or not tested.knows_training_rows:
        return
    keys = rows.groups.rank("dense").to_numpy().astype(np.int32)
    if len(shared := _in_training(tested, keys, np.ones(keys.max() + 1, bool))):
        scores = score_subsets(evaluation, shared, tested.complement(shared))
        yield Overlap("groups_in_training", len(shared), len(tested), len(shared), scores)


@dataclass(frozen=True)
class LargeCluster:
    """So many duplicates of one row that little is left to vary between splits."""

    rows: int
    first: int


def check_large_cluster(evaluation: Evaluation) -> Iterator[LargeCluster]:
    rows = evaluation.run.rows
    if rows.clusters is not None and rows.groups is None:
        sizes = np.bincount(rows.clusters)
        if sizes.max() >= max(_LARGE_CLUSTER, len(rows) / _LARGE_CLUSTER):
            yield LargeCluster(int(sizes.max()), int((rows.clusters == sizes.argmax()).argmax()))


def duplicated_rows(rows: Rows) -> Index:
    """Return the rows whose input occurs more than once."""
    assert rows.duplicates is not None
    return np.flatnonzero((np.bincount(rows.duplicates) > 1)[rows.duplicates])


def are_true_duplicates(rows: Rows) -> bool:
    """Tell duplicates from rows that may be identical by chance, which form no clusters."""
    if rows.text is not None or rows.clusters is None or rows.duplicates is None:
        return rows.text is not None
    inputs, clusters = (each[duplicated_rows(rows)] for each in (rows.duplicates, rows.clusters))
    return len(np.unique(encode_pairs(inputs, clusters, len(rows)))) == len(np.unique(inputs))


def score_subsets(evaluation: Evaluation, *subsets: Any) -> dict[str, list[float | None]]:
    """Score the best systems on subsets of the test rows, where the last one has a score."""
    tested, metric = evaluation.out_of_fold, evaluation.metric
    scores = {
        each.name: [tested.score(each.system, metric, rows) for rows in subsets]
        for each in evaluation.ranked[:SYSTEMS_QUOTED]
    }
    return {name: values for name, values in scores.items() if values[-1] is not None}


def _in_training(tested: OutOfFold, keys: Codes, wanted: Mask) -> Positions:
    positions, counts = tested.count_in_training(keys, wanted)
    return positions[counts > 0]


CHECKS = (check_duplicates, check_shared_groups, check_large_cluster)
