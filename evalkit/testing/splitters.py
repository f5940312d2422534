"""Conformance checks for splitters."""

from collections.abc import Iterable

import numpy as np
from hypothesis import strategies as st

from evalkit.plugin import Population, Split, Splitter
from evalkit.testing.check import all_close, require, rule, snapshot
from evalkit.testing.strategies import populations


def assert_disjoint(splits: Iterable[Split]) -> None:
    for split in splits:
        require(len(split.train) and len(split.test), "A split has an empty side.")
        require(not np.isin(split.test, split.train).any(), "A row is on both sides of a split.")


def assert_partition(splits: Iterable[Split], rows: int) -> None:
    tested: dict[int, list[int]] = {}
    for split in splits:
        tested.setdefault(split.repeat, []).extend(split.test)
    for test in tested.values():
        require(sorted(test) == list(range(rows)), "A repeat does not test each row exactly once.")


def _examples(splitter: Splitter) -> st.SearchStrategy[Population]:
    return populations(columns=splitter.reads)


@rule(Splitter, _examples)
def the_same_seed_gives_the_same_output(splitter: Splitter, rows: Population) -> None:
    first, second = (snapshot(list(splitter.split(rows, 7))) for _ in range(2))
    require(all_close(first, second), "A second call with the same seed differed.")


@rule(Splitter, _examples)
def inputs_are_not_changed(splitter: Splitter, rows: Population) -> None:
    before = snapshot(rows)
    list(splitter.split(rows, 0))
    require(all_close(snapshot(rows), before), "It changed the rows that it was given.")


@rule(Splitter, _examples)
def splits_are_disjoint(splitter: Splitter, rows: Population) -> None:
    splits = list(splitter.split(rows, 0))
    require(splits, "It made no splits.")
    assert_disjoint(splits)


@rule(Splitter, _examples, when=lambda splitter: splitter.partitions)
def splits_are_partitions(splitter: Splitter, rows: Population) -> None:
    assert_partition(splitter.split(rows, 0), len(rows))


@rule(Splitter, lambda _: populations(groups=True), when=lambda s: not (s.positional or s.reads))
def groups_stay_whole(splitter: Splitter, rows: Population) -> None:
    assert rows.groups is not None
    for split in splitter.split(rows, 0):
        leaks = np.isin(rows.groups[split.test], rows.groups[split.train]).any()
        require(not leaks, "It splits a group. Keep groups together, or set positional = True.")
