"""Data of the shapes that the depth-first searches treat specially: many equal rows, and many columns."""

from collections import Counter

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kbr
from kbr.core.ragged import Ragged
from kbr.io.inputs import read_input
from kbr.mining import eclat, lcm, occurrences
from kbr.mining.apriori import apriori
from kbr.mining.search import Search
from kbr.options.reading import ReadOptions
from kbr.runtime.kernels import Kernel
from kbr.runtime.memory import parse_size
from tests.strategies import baskets, dataset, sparse_ranks

pytestmark = pytest.mark.usefixtures("both_modes")


def flagged(table):
    return read_input([np.flatnonzero(row).tolist() for row in table], ReadOptions(layout="baskets"))


def listing(sets, counts):
    return Counter(zip(map(tuple, sets.rows()), counts.tolist(), strict=True))


def searches(data, min_count):
    search = Search(min_count, 99, 10**9)
    kinds = lcm.CLOSED, lcm.MAXIMAL, lcm.GENERATORS, lcm.GENERATORS_AND_CLOSURES
    found = (
        eclat.frequent_by_eclat(data, search).listed(),
        *(lcm.sets_by_lcm(data, search, kind) for kind in kinds),
    )
    return [listing(*each) for each in found]


def check_merging(data, min_count):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(occurrences, "_LEAST_ROWS_TO_MERGE", 10**9)
        expected = searches(data, min_count)
        patch.setattr(occurrences, "_LEAST_ROWS_TO_MERGE", 1)
        patch.setattr(occurrences, "_ROWS_FOR_ONE", 1)
        patch.setattr(occurrences, "_MOST_DISTINCT_IN_A_SAMPLE", 1)
        merged = occurrences.Occurrences.of(data.rows, data.item_counts, min_count)
        assert len(merged.weights.terms) >= len(merged.items)
        assert searches(data, min_count) == expected


@settings(max_examples=30)
@given(baskets, st.randoms(use_true_random=False), st.integers(1, 12))
def test_merging_equal_rows_changes_nothing(rows, random, min_count):
    check_merging(dataset([row for row in rows for _ in range(random.randint(1, 9))]), min_count)


def test_merged_rows_of_several_words():
    table = np.random.default_rng(4).random((1500, 9)) < np.linspace(0.04, 0.9, 9)
    check_merging(flagged(table), 50)


@pytest.mark.parametrize("rows", [40, 200, 380, 500])
def test_many_columns_of_few_rows(rows):
    data, search = flagged(np.random.default_rng(rows).random((rows, 45)) < 0.45), Search(rows // 7, 3, 10**9)
    check_against_apriori(data, search)


def check_against_apriori(data, search):
    found, expected = eclat.frequent_by_eclat(data, search), apriori(data, search)
    assert list(found.sets.members.rows()) == list(expected.sets.members.rows())
    assert found.counts.tolist() == expected.counts.tolist()
    assert found.sets.subsets.tolist() == expected.sets.subsets.tolist()


@pytest.mark.parametrize("sparse", [0, 30, 100, 160])
def test_several_words_of_dense_ranks_and_of_rows(sparse):
    random = np.random.default_rng(sparse)
    table = random.random((300, 160)) < random.permutation(np.geomspace(0.015, 0.08, 160))
    table[:, 0] = random.random(300) < 0.9
    table[:, 1:9] |= table[:, 21:29] & table[:, :1]
    data, search = flagged(table), Search(3, 161, 10**9)
    with sparse_ranks(sparse):
        check_against_apriori(data, search)
        for kind in (lcm.CLOSED, lcm.MAXIMAL, lcm.GENERATORS_AND_CLOSURES)[: 3 if Kernel.forced else 1]:
            found, frequent = lcm.sets_by_lcm(data, search, kind), apriori(data, search)
            expected = listing(*lcm._picked_from(frequent, kind, search.max_length))
            assert (
                listing(*found) >= expected
                if kind == lcm.GENERATORS_AND_CLOSURES
                else listing(*found) == expected
            )


@pytest.mark.parametrize(
    ("memory", "cause"), [("100MB", "pairs of items are frequent. Raise"), ("8GB", "sets of three")]
)
def test_too_many_columns_are_refused_from_a_sample(memory, cause, monkeypatch):
    monkeypatch.setattr(eclat, "MOST_TRIPLES", 10**5)
    monkeypatch.setattr(eclat, "_PAIRS_WORTH_A_FORECAST", 0)
    data = flagged(np.random.default_rng(5).random((40, 1500)) < 0.5)
    with pytest.raises(kbr.LimitError, match=cause):
        eclat.frequent_by_eclat(data, Search(6, 9, parse_size(memory)))


@pytest.mark.parametrize(
    "rows",
    [[range(12_000), [0, 1]], [[0]] * 2000 + [range(25)] * 30],
    ids=["a very long row", "long rows after many short ones"],
)
def test_long_rows_make_a_search_worth_compiling(rows):
    assert lcm._steps_of_search(Ragged.of(rows), 25) > 10**8


@pytest.mark.parametrize(
    ("counts", "rows", "first_dense"),
    [([500] * 100, 1000, 0), ([5] * 100 + [500] * 64, 1000, 100), ([1] * 9999, 50, 9999), ([], 0, 0)],
)
def test_only_ranks_that_fill_their_words_are_dense(counts, rows, first_dense):
    assert occurrences._first_dense(np.array(counts, int), rows) == first_dense
