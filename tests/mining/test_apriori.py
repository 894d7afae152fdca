"""The level-wise search, in this process, against Eclat."""

import tracemalloc
from itertools import combinations
from unittest.mock import Mock

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbr.core.ragged import Ragged
from kbr.engines.native.constraint import KnowledgeConstraint
from kbr.io.inputs import read_input
from kbr.messages.errors import LimitError
from kbr.mining import apriori, pairs
from kbr.mining.eclat import frequent_by_eclat
from kbr.mining.search import Search
from kbr.options.reading import ReadOptions
from tests.strategies import sparse_ranks

LETTERS = "abcdefg"
letter = st.sampled_from(LETTERS)


def every_pair(search, wanted):
    items = [item for item in np.flatnonzero(wanted) if item != search.target]
    return [np.array(list(combinations(items, 2)), np.int32)]


@given(st.lists(st.sets(st.integers(0, 6)), max_size=12), st.sets(st.integers(0, 6)), st.integers(1, 3))
def test_pairs_from_a_product(rows, wanted, min_count):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pairs, "_CELLS_AT_ONCE", 9)
        found = np.vstack(list(pairs.pairs_in(Ragged.of(rows), np.isin(range(7), list(wanted)), min_count)))
    every = map(list, combinations(sorted(wanted), 2))
    assert found.tolist() == [pair for pair in every if sum({*pair} <= row for row in rows) >= min_count]


@pytest.mark.parametrize("target", [-1, 0])
def test_sparse_baskets_start_from_their_pairs(target, monkeypatch):
    rows = np.random.default_rng(0).integers(0, 900, (3000, 3)).tolist() + [[0, 5, 6, 7]] * 4
    data, search = read_input(rows, ReadOptions(layout="baskets")), Search(2, 9, 10**9, target)
    expected, product = frequent_by_eclat(data, search), Mock(wraps=pairs.pairs_in)
    monkeypatch.setattr(apriori, "pairs_in", product)
    assert listing(apriori.apriori_if_small(data, search, Mock(stays_small=lambda steps: True))) == listing(
        expected
    )
    assert product.called


def test_the_pairs_of_one_long_row_are_refused_before_they_fill_the_memory():
    data, budget = read_input([list(range(6000)), [0, 1]], ReadOptions()), 50 * 10**6
    tracemalloc.start()
    try:
        with pytest.raises(LimitError, match="frequent item sets"):
            apriori.apriori_if_small(data, Search(1, 2, budget), Mock(stays_small=lambda steps: True))
        _, peak = tracemalloc.get_traced_memory()
    finally:
        tracemalloc.stop()
    assert peak < 2 * budget


def listing(found):
    return list(found.sets.members.rows()), found.counts.tolist(), found.sets.subsets.tolist()


@given(
    baskets=st.lists(st.lists(letter), max_size=12),
    statements=st.lists(st.permutations(LETTERS), max_size=3),
    min_count=st.integers(1, 4),
    max_length=st.integers(1, 8),
    target=st.integers(-1, 1),
    exceptions=st.booleans(),
    nominate=st.sampled_from([None, every_pair]),
    sparse=st.integers(0, 7),
)
def test_it_finds_what_eclat_finds(
    baskets, statements, min_count, max_length, target, exceptions, nominate, sparse
):
    data = read_input([*baskets, list(LETTERS)], ReadOptions())
    left, right = (Ragged.of([LETTERS.index(each[side])] for each in statements) for side in (0, 1))
    constraint = KnowledgeConstraint(left, right.values, len(LETTERS), exceptions) if statements else None
    search = Search(min_count, max_length, 10**9, target, constraint)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(apriori, "_CANDIDATES_AT_ONCE", 7)
        found = apriori.apriori(data, search, nominate)
    with sparse_ranks(sparse):
        assert listing(found) == listing(frequent_by_eclat(data, search))


@pytest.mark.parametrize(
    ("max_length", "budget", "reached"), [(40, 10**9, "subsets"), (3, 10**5, "frequent item sets")]
)
def test_what_cannot_fit_is_refused(max_length, budget, reached):
    data = read_input([list(range(30))], ReadOptions())
    with pytest.raises(LimitError, match=reached):
        apriori.apriori(data, Search(1, max_length, budget), every_pair)
