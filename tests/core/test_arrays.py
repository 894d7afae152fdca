"""Ragged arrays, item sets and counting against plain lists and sets."""

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from kbr.core.counting import Tidlists, common_items, count_sets
from kbr.core.itemsets import ItemSets
from kbr.core.ordering import sort_rows
from kbr.core.ragged import Ragged
from kbr.measures.interest import least_count


@pytest.fixture(autouse=True)
def small_blocks(monkeypatch):
    """The smallest examples then fit in one block, and the others take many."""
    monkeypatch.setattr("kbr.core.ragged._ENTRIES_A_BLOCK", 5)
    monkeypatch.setattr("kbr.core.ordering._ROWS_A_BLOCK", 5)
    monkeypatch.setattr("kbr.runtime.threads._STEPS_WORTH_A_TASK", 5)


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
    assert [sets.find_one(row) for row in queries] == [place(row) for row in queries]
    assert sets.subsets.tolist() == [place([v for v in row if v != gone]) for row in distinct for gone in row]


@pytest.mark.usefixtures("both_modes")
@given(st.lists(itemset, max_size=80), itemsets)
def test_counting(rows, sets):
    expected = [sum(set(items) <= set(row) for row in rows) for items in sets]
    assert count_sets(Ragged.of(rows), Ragged.of(sets), 8).tolist() == expected
    lacking = [sum(set(items).isdisjoint(row) for row in rows) for items in sorted(sets)]
    assert count_sets(Ragged.of(rows), Ragged.of(sorted(sets)), 8, absent=True).tolist() == lacking


@given(itemsets, st.lists(itemset, max_size=3))
def test_matching_rows(rows, clauses):
    tidlists = Tidlists.of(Ragged.of(rows), 8)
    assert tidlists.matching(clauses).tolist() == [all({*row} & {*each} for each in clauses) for row in rows]
    for items in clauses:
        assert tidlists.holding_all(items).tolist() == [{*items} <= {*row} for row in rows]


@given(itemsets, itemsets)
def test_items_common_to_the_rows_of_a_set(rows, sets):
    def common(items):
        covered = [{*row} for row in rows if {*items} <= {*row}]
        return sorted(set().union(*sets).intersection(*covered) - {*items}) if covered else None

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("kbr.core.counting._ROWS_A_BLOCK", 4)
        assert common_items(Ragged.of(rows), Ragged.of(sets), 8) == list(map(common, sets))


@pytest.mark.usefixtures("both_modes")
def test_counting_across_blocks(monkeypatch):
    monkeypatch.setattr("kbr.core.counting._WORDS_AT_ONCE", 200)
    table = np.random.default_rng(1).random((17_000, 3)) < 0.5
    rows = Ragged.of(np.flatnonzero(row) for row in table)
    expected = [17_000, (table[:, 0] & table[:, 2]).sum()]
    assert count_sets(rows, Ragged.of([[], [0, 2]]), 3).tolist() == expected


@given(st.integers(0, 10_000), st.integers(0, 10**9))
def test_thresholds_are_exact(parts, total):
    assert least_count(parts / 10_000, total) == -(-parts * total // 10_000)


@given(st.sampled_from([1, 254, 255, 256, 65_535, 70_000]), st.data())
def test_sorting_is_stable_and_tells_equal_rows(largest, data):
    value = st.sampled_from([0, 1, largest - 1, largest])
    prefix = data.draw(st.lists(value, min_size=data.draw(st.sampled_from([0, 70])), max_size=70))
    row = st.builds(lambda cut, rest: prefix[:cut] + rest, st.integers(0, 70), st.lists(value, max_size=3))
    rows = data.draw(st.lists(row, max_size=40))
    if data.draw(st.booleans()):  # With every value in use, a digit takes up to four bytes.
        rows.append(list(range(largest + 1)))
    order, is_new = sort_rows(Ragged.of(rows))
    assert order.tolist() == sorted(range(len(rows)), key=rows.__getitem__)
    assert [rows[row] for row in order[is_new]] == [list(row) for row in sorted(set(map(tuple, rows)))]


@given(st.lists(itemset | st.lists(st.integers(0, 9), min_size=15, max_size=40), max_size=12), st.data())
def test_taking_rows(rows, data):
    chosen = data.draw(st.lists(st.sampled_from(range(len(rows))))) if rows else []
    assert list(Ragged.of(rows).take(np.array(chosen, int)).rows()) == [rows[row] for row in chosen]


def test_sets_that_share_a_hash_are_told_apart(monkeypatch):
    monkeypatch.setattr("kbr.core.itemsets.item_hash", lambda items: np.ones(len(items), np.uint64))
    sets = ItemSets(Ragged.of([[], [0], [0, 1], [1]]), has_all_subsets=True)
    assert sets.subsets.tolist() == [0, 3, 1, 0]
    assert sets.find(Ragged.of([[1], [2], [0, 2]])).tolist() == [3, -1, -1]


@given(
    st.lists(st.lists(st.integers(0, 7)), max_size=12), st.lists(st.integers(-2, 7), min_size=8, max_size=8)
)
@example([[0, 1], [], [0, 2], [1, 1]], [7, 6, -1, 4, 3, 2, 1, 0])
def test_renaming_and_counting_values(rows, new_values):
    ragged = Ragged.of(rows)
    renamed = ragged.renamed(np.array(new_values, np.int32))
    assert list(map(sorted, renamed.rows())) == [
        sorted({new_values[v] for v in row} - {-1, -2}) for row in rows
    ]
    assert ragged.value_counts(8).tolist() == [sum(row.count(value) for row in rows) for value in range(8)]
    assert list(ragged.rows()) == rows
    assert ragged.are_sets() == all(row == sorted(set(row)) for row in rows)
