"""Ragged arrays, item sets and counting against plain lists and sets."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbr.core.counting import count_sets
from kbr.core.itemsets import ItemSets
from kbr.core.ordering import lexicographic_order
from kbr.core.ragged import Ragged
from kbr.measures.interest import least_count
from kbr.runtime.kernels import Kernel

pytestmark = pytest.mark.usefixtures("both_modes")

itemset = st.sets(st.integers(0, 7)).map(sorted)
itemsets = st.lists(itemset, max_size=12)


@given(st.lists(st.lists(st.integers(-2, 60), max_size=70), max_size=4))
def test_rows_become_sets(rows):
    assert list(Ragged.of(rows).as_sets().rows()) == [sorted({v for v in row if v >= 0}) for row in rows]


@given(st.lists(st.tuples(itemset, itemset), max_size=6))
def test_union_and_difference(pairs):
    first, second = Ragged.of(a for a, _ in pairs), Ragged.of(b for _, b in pairs)
    assert list(first.union(second).rows()) == [sorted({*a, *b}) for a, b in pairs]
    assert list(first.difference(second).rows()) == [sorted({*a} - {*b}) for a, b in pairs]


@given(itemsets, st.lists(itemset, min_size=8, max_size=8))
def test_uniting_chosen_rows(choices, rows):
    expected = [sorted({value for choice in chosen for value in rows[choice]}) for chosen in choices]
    assert list(Ragged.of(choices).united(Ragged.of(rows)).rows()) == expected


@given(itemsets)
def test_transposing(rows):
    holders = [[index for index, row in enumerate(rows) if value in row] for value in range(8)]
    assert list(Ragged.of(rows).transposed(8).rows()) == holders


@given(itemsets, itemsets)
def test_interned_sets_are_sorted_distinct_and_found(rows, queries):
    sets, (ids,) = ItemSets.intern(Ragged.of(rows))
    distinct = [list(row) for row in sorted({(), *map(tuple, rows)})]

    def place(row):
        return distinct.index(row) if row in distinct else -1

    assert list(sets.members.rows()) == distinct
    assert ids.tolist() == [place(row) for row in rows]
    assert sets.find(Ragged.of(queries)).tolist() == [place(row) for row in queries]
    assert sets.subsets.tolist() == [place([v for v in row if v != gone]) for row in distinct for gone in row]


@given(st.lists(itemset, max_size=80), itemsets)
def test_counting(rows, sets):
    expected = [sum(set(items) <= set(row) for row in rows) for items in sets]
    assert count_sets(Ragged.of(rows), Ragged.of(sets), 8).tolist() == expected


def test_counting_across_blocks():
    table = np.random.default_rng(1).random((17_000, 3)) < 0.5
    rows = Ragged.of(np.flatnonzero(row) for row in table)
    expected = [17_000, (table[:, 0] & table[:, 2]).sum()]
    assert count_sets(rows, Ragged.of([[], [0, 2]]), 3).tolist() == expected


@given(st.integers(0, 10_000), st.integers(0, 10**9))
def test_thresholds_are_exact(parts, total):
    assert least_count(parts / 10_000, total) == -(-parts * total // 10_000)


@pytest.mark.parametrize("threads", ["2", "5"])
def test_sorting_in_buckets_is_stable(threads, monkeypatch):
    monkeypatch.setenv("KBR_THREADS", threads)
    monkeypatch.setattr("kbr.runtime.threads._STEPS_WORTH_A_TASK", 100)
    rows = [np.flatnonzero(row).tolist() for row in np.random.default_rng(2).random((6000, 9)) < 0.4]
    assert lexicographic_order(Ragged.of(rows)).tolist() == sorted(range(6000), key=rows.__getitem__)


def test_sets_that_share_a_hash_are_told_apart(monkeypatch):
    monkeypatch.setattr(Kernel, "forced", False)
    monkeypatch.setattr("kbr.core.itemsets.item_hash", lambda item: np.uint64(1))
    sets = ItemSets(Ragged.of([[], [0], [0, 1], [1]]), has_all_subsets=True)
    assert sets.subsets.tolist() == [0, 3, 1, 0]
