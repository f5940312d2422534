from collections import Counter

import numpy as np
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from evalkit.features.ngrams import _sort, ngrams
from evalkit.plugin import Tokens

rows = st.lists(
    st.lists(st.sampled_from(["a", "b", "ç", "dd"]), max_size=7), min_size=1, max_size=6
)


def tokens(lists):
    return Tokens.of(pl.Series(lists, dtype=pl.List(pl.String)))


@given(rows, st.integers(1, 3), st.integers(0, 3))
def test_ngrams_are_counted_as_a_plain_loop_counts_them(lists, shortest, more):
    features = ngrams(tokens(lists), shortest, shortest + more)
    names = features.names(np.arange(features.width))
    for row, counts in zip(lists, features.values.toarray(), strict=True):
        lengths = range(shortest, shortest + more + 1)
        expected = Counter(
            " ".join(row[i : i + n]) for n in lengths for i in range(len(row) - n + 1)
        )
        assert {name: count for name, count in zip(names, counts, strict=True) if count} == expected


@pytest.mark.parametrize(("least", "most"), [(1, 1), (0, 1), (0, 3)])
@given(rows, st.data())
def test_replacing_distinct_tokens_equals_replacing_each_occurrence(least, most, lists, draws):
    results = [
        draws.draw(st.lists(st.sampled_from("xyz"), min_size=least, max_size=most))
        for _ in range(4)
    ]
    before = tokens(lists)
    becomes = dict(zip(before.vocabulary, results, strict=False))
    after = before.replace(tokens(list(becomes.values())))
    assert after.to_lists() == [[new for old in row for new in becomes[old]] for row in lists]


@given(st.lists(st.integers(0, 2**63) | st.integers(0, 3), max_size=40))
def test_the_packed_sort_is_a_stable_argsort_even_when_keys_fill_a_word(values):
    keys = np.array(values, np.uint64)
    expected = np.argsort(keys, kind="stable")
    assert _sort(keys).tolist() == expected.tolist()
    assert keys.tolist() == sorted(values)
