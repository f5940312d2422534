"""Joins duplicates, groups and repeated ids into the clusters that splits and tests keep whole."""

import shlex
from collections.abc import Sequence
from dataclasses import replace
from functools import reduce

import numpy as np
import polars as pl
from scipy import sparse

from evalkit.core.arrays import Codes
from evalkit.core.dataset import Dataset, Finding, Source
from evalkit.core.factorize import factorize, factorize_if_repeated
from evalkit.core.options import ReadOptions
from evalkit.core.run import Rows
from evalkit.io.clusters.duplicate_rows import find_duplicates, find_partial_duplicates
from evalkit.io.clusters.entities import Entity, EntityFinder, holds_ids
from evalkit.io.column_names import require_column
from evalkit.io.column_types import MISSING_NUMBER

DUPLICATES = "duplicates"
"""The value of `--independent` that is not a column."""
GROUPED_BY_ID = "grouped_by_id"
_GIVEN_IDS = "id"
"""The name of ids that were given as a sequence."""
_CHAIN_SHARE = 0.05


def make_rows(dataset: Dataset, reading: ReadOptions) -> tuple[Rows, list[Finding]]:
    """Select what a run keeps of a data set, and find its duplicates and clusters.

    The inputs must be only those that the pipelines read. The user's groups are the clusters.
    Without them, the clusters are the ids whose rows are alike, joined by duplicates.
    """
    inputs, source, groups = dataset.inputs, dataset.source, dataset.groups
    missing = MISSING_NUMBER | {marker.strip().lower() for marker in reading.missing}
    names = (name for name in reading.independent if name != DUPLICATES)
    known_names = [*dataset.columns.columns, *(() if dataset.ids is None else [_GIVEN_IDS])]
    independent = {
        require_column(n, known_names, source.name, option="--independent") for n in names
    }
    duplicates, findings = find_duplicates(inputs, missing), []
    certain = duplicates.codes if duplicates.certain else None
    if groups is not None:
        links = [factorize_if_repeated(groups)]
    else:
        finder = _make_finder(dataset, certain)
        skipped = independent | {*source.roles.get("label", ()), *source.roles.get("text", ())}
        columns = (column for column in _find_ids(dataset) if column.name not in skipped)
        found = (finder.find_entity(column, missing) for column in columns)
        entities = sorted(filter(None, found), key=lambda entity: -entity.agreement)
        links = [entity.codes for entity in entities]
        if DUPLICATES not in reading.independent:
            partial = find_partial_duplicates(inputs, missing)
            links += [certain, *(c for c in partial if c is not None and finder.agreement(c))]
        if entities:
            groups, source = _to_groups(entities[0]), _set_group(source, entities[0].ids.name)
            findings.append(_describe(entities))
    text = inputs.text if dataset.verbatim is None else dataset.verbatim
    known = dataset.target, source, dataset.positions, dataset.ids, groups, text, dataset.columns
    return Rows(*known, duplicates.codes, _join(links)), findings


def _find_ids(dataset: Dataset) -> list[pl.Series]:
    named = dataset.source.roles.get("id", ())
    found = [column for column in dataset.columns if column.name in named or holds_ids(column)]
    return found if named or dataset.ids is None else [*found, dataset.ids.alias(_GIVEN_IDS)]


def _make_finder(dataset: Dataset, certain: Codes | None) -> EntityFinder:
    usable = dataset.target.labelled
    if certain is not None:  # Codes are in order of first appearance.
        usable = usable & (np.diff(np.maximum.accumulate(certain), prepend=-1) > 0)
    in_test_file = np.arange(len(dataset)) >= (dataset.test_start or len(dataset))
    return EntityFinder(dataset.target.strata, np.flatnonzero(usable), in_test_file, dataset.inputs)


def _to_groups(entity: Entity) -> pl.Series:
    """Make a group of each row whose id is missing."""
    alone = "(missing) " + pl.Series(entity.codes).cast(pl.String)
    return entity.ids.fill_null(alone)


def _set_group(source: Source, name: str) -> Source:
    ignored = tuple(each for each in source.roles.get("ignored", ()) if each != name)
    roles = {**source.roles, "group": (name,), "ignored": ignored}
    return replace(source, roles={role: names for role, names in roles.items() if names})


def _describe(entities: Sequence[Entity]) -> Finding:
    first, names = entities[0], [entity.ids.name for entity in entities]
    alike = "share their label more often" if first.agreement else "resemble one another more"
    return Finding(
        GROUPED_BY_ID,
        f"Rows with the same {first.ids.name!r} {alike} than chance explains, "
        f"so they count as {first.codes.max() + 1:,} groups, as with --group. To treat "
        f"the rows as independent, add --independent {shlex.quote(','.join(names))}.",
    )


def _join(links: Sequence[Codes | None]) -> Codes | None:
    """Merge the sets of rows that overlap, the earlier kinds of set first."""
    present = [link for link in links if link is not None]
    return reduce(_merge, present) if present else None


def _merge(clusters: Codes, sets: Codes) -> Codes:
    """Join the clusters that share a set, except where that would chain too many rows.

    One common text, such as "ok", would otherwise join every speaker who said it.
    """
    from scipy.sparse.csgraph import connected_components

    count, ones = int(clusters.max()) + 1, np.ones(len(sets), bool)
    size = count + int(sets.max()) + 1
    graph = sparse.csc_array((ones, (clusters, sets + count)), (size, size))
    one_link = int(np.bincount(clusters).max() + np.bincount(sets).max())
    most = max(one_link, _CHAIN_SHARE * len(sets))
    # If all the sets chain too many, those that join just two clusters may not.
    for edges in (graph, graph.multiply(np.diff(graph.indptr) <= 2)):
        joined = connected_components(edges > 0, directed=False)[1][clusters]
        if not (chained := np.bincount(joined)[joined] > most).any():
            break
    return factorize(pl.Series(np.where(chained, size + clusters, joined)))
