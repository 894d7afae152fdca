import pickle
from collections import Counter

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from kbr.core.ragged import Ragged
from kbr.discovery.cells import Cells, RowCounter, grouped

COLUMNS = range(3), range(3, 5)
loose = st.frozensets(st.integers(5, 11), max_size=3)
row = st.tuples(*(st.sampled_from([None, *column]) for column in COLUMNS), loose).map(
    lambda parts: {item for item in parts[:-1] if item is not None} | parts[-1]
)
rows = st.tuples(st.lists(row, min_size=2, max_size=20), st.integers(0, 60)).map(
    lambda parts: parts[0] + [{0}] * parts[1]  # enough of these make the other items rare
)


def counter_of(rows):
    return RowCounter(Ragged.of(rows), 12)


def as_dict(cells):
    return dict(zip(map(tuple, cells.codes.T.tolist()), cells.counts.tolist(), strict=True))


@given(rows, st.lists(st.sampled_from(COLUMNS) | loose, min_size=1, max_size=4).map(tuple))
def test_cells_are_those_of_a_count_row_by_row(rows, factors):
    def code(row, factor):
        if isinstance(factor, range):
            return next((factor.index(item) + 1 for item in row if item in factor), 0)
        return len(row & factor)

    expected = sorted(Counter(tuple(code(row, factor) for factor in factors) for row in rows).items())
    assert list(as_dict(counter_of(rows).cells(factors)).items()) == expected
    halves = [pickle.loads(pickle.dumps(counter_of(half))) for half in (rows[:1], rows[1:])]
    assert list(as_dict(Cells.merged([half.cells(factors) for half in halves])).items()) == expected


@given(rows, st.lists(loose, min_size=1, max_size=4), loose)
def test_sets_are_counted_by_size(rows, sets, items):
    counts = counter_of(rows).count_by_size(Ragged.of(map(sorted, sets)), items, np.array([0, 1, 3]))
    bands = [[row for row in rows if len(row & items) in sizes] for sizes in ([0], [1, 2], [3])]
    assert counts.tolist() == [[sum(each <= row for row in band) for each in sets] for band in bands]


@given(st.lists(st.tuples(*[st.sampled_from([0, 1, 15, 254, 255, 256, 65_535])] * 3), min_size=1, max_size=6))
def test_combinations_are_counted_whatever_integer_holds_them(combinations):
    codes, (counts,) = grouped(list(np.transpose(combinations)))
    assert list(zip(map(tuple, codes.T.tolist()), counts.tolist(), strict=True)) == [
        (each, combinations.count(each)) for each in sorted(set(combinations))
    ]


def test_more_combinations_than_an_integer_holds():
    columns = np.random.default_rng(0).integers(0, 5000, (8, 50)).repeat(2, axis=1)
    codes, (counts,) = grouped(list(columns))
    assert codes.T.tolist() == sorted(columns.T[::2].tolist())
    assert set(counts) == {2}
