"""What a splitter must do."""

from collections.abc import Iterable

import numpy as np
from hypothesis import strategies as st

from evalkit.plugin import Population, Split, Splitter
from evalkit.testing.check import require, rules, same, snapshot
from evalkit.testing.strategies import populations


def assert_disjoint(splits: Iterable[Split]) -> None:
    for split in splits:
        require(len(split.train) and len(split.test), "A split has an empty side.")
        require(not np.isin(split.test, split.train).any(), "A row is on both sides of a split.")


def assert_partition(splits: Iterable[Split], rows: int) -> None:
    tested: dict[int, list[int]] = {}
    for split in splits:
        tested.setdefault(split.repeat, []).extend(split.test)
    for each in tested.values():
        require(sorted(each) == list(range(rows)), "A repeat does not test each row exactly once.")


def _examples(splitter: Splitter) -> st.SearchStrategy[Population]:
    return populations(columns=splitter.reads)


def the_same_seed_gives_the_same_output(splitter: Splitter, rows: Population) -> None:
    first, second = (snapshot(list(splitter.split(rows, 7))) for _ in range(2))
    require(same(first, second), "A second call with the same seed differed.")


def inputs_are_not_changed(splitter: Splitter, rows: Population) -> None:
    before = snapshot(rows)
    list(splitter.split(rows, 0))
    require(same(snapshot(rows), before), "It changed the rows that it was given.")


def splits_are_disjoint(splitter: Splitter, rows: Population) -> None:
    splits = list(splitter.split(rows, 0))
    require(splits, "It made no splits.")
    assert_disjoint(splits)


def splits_are_partitions(splitter: Splitter, rows: Population) -> None:
    assert_partition(splitter.split(rows, 0), len(rows))


def groups_stay_whole(splitter: Splitter, rows: Population) -> None:
    assert rows.groups is not None
    for split in splitter.split(rows, 0):
        cut = np.isin(rows.groups[split.test], rows.groups[split.train]).any()
        require(not cut, "It cuts a group. Keep groups whole, or declare positional = True.")


RULES = (
    *rules(
        Splitter,
        _examples,
        the_same_seed_gives_the_same_output,
        inputs_are_not_changed,
        splits_are_disjoint,
    ),
    *rules(Splitter, _examples, splits_are_partitions, when=lambda each: each.partitions),
    *rules(
        Splitter,
        lambda _: populations(groups=True),
        groups_stay_whole,
        when=lambda each: not each.positional and not each.reads,
    ),
)
