import numpy as np
import polars as pl
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import evalkit
from evalkit.builtin.splitters import Holdout, Stratified
from evalkit.builtin.splitters.unstratified import Contiguous, LeaveOneOut, Progressive, RoundRobin
from evalkit.core.errors import UsageError
from evalkit.plugin import Population
from tests.experiments import numbers, texts

labels = st.lists(st.integers(0, 6), min_size=8, max_size=80)
folds = st.integers(2, 7)
seeds = st.integers(0, 1000)
many = settings(max_examples=100)


def codes(values):
    return np.unique(values, return_inverse=True)[1].astype(np.int32)


@st.composite
def grouped(draw):
    y = draw(labels)
    groups = codes(draw(st.lists(st.integers(0, 20), min_size=len(y), max_size=len(y))))
    return Population(codes(y), groups, groups)


def assert_partitions(splits, rows):
    for repeat in {split.repeat for split in splits}:
        tested = np.concatenate([split.test for split in splits if split.repeat == repeat])
        assert sorted(tested) == list(range(rows))


def assert_two_sided(splits):
    for split in splits:
        assert len(split.train) > 0
        assert len(split.test) > 0
        assert not set(split.train) & set(split.test)


@many
@given(labels, folds, seeds, st.floats(0.01, 0.99))
def test_every_split_has_two_disjoint_sides(y, k, seed, share):
    assume(len(set(y)) < len(y))
    for splitter in [
        Stratified(k, 2),
        RoundRobin(k),
        Contiguous(k),
        Progressive(k),
        LeaveOneOut(),
        Holdout(share, 2),
    ]:
        assert_two_sided(splitter(y, seed))


@many
@given(labels, folds, seeds)
def test_k_folds_test_each_row_once_in_folds_of_even_size(y, k, seed):
    for splitter, repeats in [(Stratified(k, 3), 3), (RoundRobin(k), 1), (Contiguous(k), 1)]:
        splits = splitter(y, seed)
        assert len(splits) == k * repeats
        assert_partitions(splits, len(y))
        assert np.ptp([len(split.test) for split in splits]) <= 1
        assert all(len(split.train) + len(split.test) == len(y) for split in splits)


@many
@given(labels, folds, seeds)
def test_stratified_spreads_each_class_evenly(y, k, seed):
    counts = [np.bincount(np.take(y, s.test), minlength=7) for s in Stratified(k, 2)(y, seed)]
    assert np.ptp(counts, axis=0).max() <= 1


@many
@given(labels, seeds, st.floats(0.01, 0.99))
def test_holdout_has_every_class_of_two_rows_on_both_sides(y, seed, share):
    [split] = Holdout(share)(y, seed)
    sizes = np.bincount(y, minlength=7)
    tested = np.bincount(np.take(y, split.test), minlength=7)
    assert np.all(((tested > 0) & (tested < sizes))[sizes > 1])
    assert np.all(abs(tested - sizes * share) < 1.0001)


@many
@given(grouped(), folds, seeds)
def test_groups_stay_whole(rows, k, seed):
    assume(rows.groups.max() >= k - 1)
    for splitter in [Stratified(k, 2), Holdout(0.3, 2), LeaveOneOut()]:
        splits = list(splitter.split(rows, seed))
        assert_two_sided(splits)
        if splitter.partitions:
            assert_partitions(splits, len(rows))
        for split in splits:
            assert not set(rows.groups[split.train]) & set(rows.groups[split.test])


@pytest.mark.parametrize("groups", [200, 5000])
def test_grouped_folds_are_still_balanced(groups):
    random = np.random.default_rng(0)
    group = codes(random.integers(groups, size=20_000))
    y = codes(random.random(20_000) < random.beta(1, 3, groups)[group])
    rows = Population(y, group, group)
    for split in Stratified(10).split(rows, 0):
        assert len(split.test) == pytest.approx(2000, rel=0.06)
        assert y[split.test].mean() == pytest.approx(y.mean(), abs=0.025)
    [split] = Holdout(0.2).split(rows, 0)
    assert len(split.test) == pytest.approx(4000, rel=0.03)


def test_holdout_puts_a_class_of_two_groups_on_both_sides():
    y, groups = codes([0] * 40 + [1] * 4), codes([*range(40), 40, 40, 41, 41])
    for seed in range(5):
        [split] = Holdout(0.1).split(Population(y, groups, groups), seed)
        assert y[split.test].sum() == 2


def test_positional_folds_follow_their_formulas():
    def tested(splitter):
        return [split.test.tolist() for split in splitter("aabbaab")]

    assert tested(RoundRobin(3)) == [[0, 3, 6], [1, 4], [2, 5]]
    assert tested(Contiguous(3)) == [[0, 1], [2, 3], [4, 5, 6]]
    assert tested(Progressive(2)) == [[2, 3], [4, 5, 6]]
    assert [split.train.tolist() for split in Progressive(2)("aabbaab")] == [[0, 1], [0, 1, 2, 3]]


def test_shuffled_progressive_learns_each_block_after_testing_it():
    labels = "a" * 30 + "b" * 30
    first, second = Progressive(2, shuffle=True)(labels)
    assert {labels[row] for row in first.train} == {"a", "b"}
    assert sorted([*first.train, *first.test]) == second.train.tolist()
    assert sorted([*second.train, *second.test]) == list(range(60))


def test_the_seed_and_the_repeat_change_the_folds():
    y = [0, 1] * 20
    first, again, other = (Stratified(2, 2)(y, seed) for seed in (0, 0, 1))
    assert first[0].test.tolist() == again[0].test.tolist()
    assert first[0].test.tolist() != other[0].test.tolist()
    assert first[0].test.tolist() != first[2].test.tolist()


def crosses(splits, rows):
    return any(set(np.take(rows, s.train)) & set(np.take(rows, s.test)) for s in splits)


@pytest.mark.parametrize("split", ["stratified", "holdout"])
def test_copies_of_a_text_stay_together(split):
    x, y = texts(40)
    assert not crosses(evalkit.splits((x * 2, y * 2), split), x * 2)
    assert crosses(evalkit.splits((x * 2, y * 2), f"{split}(keep_copies=false)"), x * 2)


def test_copies_do_not_merge_groups():
    x, y = texts(60)
    x[::6], authors = ["ok"] * 10, [f"a{row // 6}" for row in range(60)]
    splits = evalkit.splits(pl.DataFrame({"text": x, "label": y, "by": authors}), group="by")
    assert [len(split.test) for split in splits] == [6] * 10
    assert not crosses(splits, authors)


@pytest.mark.parametrize("rows", [18, 40])
def test_copied_rows_stay_together_only_where_a_column_is_continuous(rows):
    x, y = numbers(rows)
    twice = list(range(rows)) * 2
    assert not crosses(evalkit.splits((x[twice], y * 2)), twice)
    assert crosses(evalkit.splits(((x[twice] > 3).astype(float), y * 2)), twice)


@pytest.mark.parametrize(
    ("marks", "tested"),
    [
        ([10, 2, 2, 10, -1, -1], [[1, 2], [0, 3]]),
        (["train", "Test", "dev", "test", "train", "train"], [[1, 3]]),
    ],
)
def test_predefined_takes_folds_from_a_column(marks, tested):
    frame = pl.DataFrame({"x": np.arange(6.0) / 4, "label": list("ababab"), "part": marks})
    assert [s.test.tolist() for s in evalkit.splits(frame, "predefined(part)")] == tested


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"split": "round-robin", "group": "by"}, "position"),
        ({"group": "by"}, "needs 10 groups or more, and there are 3"),
        ({"folds": 31}, "needs 31 rows"),
        ({"folds": 1}, "at least 2"),
        ({"split": "holdout", "folds": 3}, "--folds does not apply"),
        ({"split": "stratified(folds=3)", "folds": 4}, "contradicts"),
        ({"split": "stratified(3)", "folds": 4}, "contradicts"),
        ({"split": "round_robbin"}, "Did you mean 'round-robin'"),
        ({"split": "predefined(bye)"}, "'by'"),
    ],
)
def test_splits_that_cannot_be_made_are_refused(options, message):
    x, y = texts(30)
    with pytest.raises(evalkit.EvalkitError, match=message):
        evalkit.splits(pl.DataFrame({"text": x, "label": y, "by": list("pqr") * 10}), **options)


def test_too_few_distinct_texts_name_the_remedy():
    data = ["good film", "bad film"] * 10, ["pos", "neg"] * 10
    with pytest.raises(UsageError, match="--independent duplicates"):
        evalkit.splits(data)
    assert len(evalkit.splits(data, independent="duplicates")) == 10
