"""Published examples, and inputs on which a reduction could go wrong."""

from dataclasses import replace
from itertools import permutations

import numpy as np
import pytest

from kbr.core.dataset import LocalDataset, Reading
from kbr.core.ragged import Ragged
from kbr.messages.errors import InputError, OptionError
from kbr.pruning.reductions.chain import REDUCTIONS, check_names, reduce_rules
from tests.pruning.reductions.tables import table_of


def staying(table, *names, **options):
    return np.flatnonzero(reduce_rules(table, names, **options).by < 0).tolist()


def exact(sides):
    ones = [1] * len(sides)
    return table_of(sides, support=ones, confidence=ones, lift=ones)


def test_the_published_lift_tie_breaks():
    sides = [
        ([36, 79, 94], [90]),
        ([36, 79, 90], [94]),
        ([88, 94], [36, 90]),
        ([36, 88], [90, 94]),
        ([88, 90], [36, 94]),
        ([88], [36, 90, 94]),
    ]
    lifts = [1, 1.02434, 1.02634, 1.02434, 1.02734, 1.02734]
    table = table_of(sides, count=[4744] * 2 + [4640] * 4, confidence=[1] * 6, lift=lifts)
    assert staying(table, "lift") == [1, 4, 5]


def test_a_gain_exactly_at_the_limit_is_within_it():
    table = table_of([([0], [9]), ([0, 1], [9]), ([0, 2], [9])], confidence=[0.75, 0.8, 0.8001])
    assert staying(table, "improvement") == [0, 1, 2]
    assert staying(table, "improvement", min_improvement=0.05) == [0, 2]


@pytest.mark.parametrize("size", [3, 4, 6])
def test_transitive_leaves_every_item_of_a_cycle_reachable(size):
    sides = [([a], [b]) for a, b in permutations(range(size), 2)]
    edges = np.eye(size, dtype=int)
    for index in (left := staying(exact(sides), "transitive")):
        edges[sides[index]] = 1
    assert len(left) < len(sides)
    assert np.linalg.matrix_power(edges, size).all()


def test_a_negative_rule_is_stronger_for_denying_less():
    table = table_of([([0], [1]), ([0], [1, 2]), ([0], [1, 2])], negated=[True, True, False])
    assert staying(table, "representative") == [0, 2]


@pytest.mark.parametrize(
    ("name", "expected"),
    [("minmax", [1]), ("reliable", [1]), ("representative", [1]), ("improvement", [1, 2])],
)
def test_long_rules_are_not_taken_apart(name, expected):
    left, right = range(1_000), range(1_000, 2_000)
    table = exact([(left, right), (left[::7], right), (left, right[::3])])
    assert staying(table, name) == expected


@pytest.mark.parametrize(
    ("name", "given", "missing"),
    [
        ("reliable", "support", "confidence"),
        ("improvement", "lift", "confidence"),
        ("swapped", "lift", "confidence"),
        ("minmax", "confidence", "support"),
        ("transitive", "count", "confidence"),
    ],
)
def test_a_missing_measure_is_named(name, given, missing):
    with pytest.raises(InputError, match=f"--reduce {name} compares {missing}.*Save the rules with"):
        staying(table_of([([0], [1])], **{given: [1]}), name)


def test_one_rule_without_a_measure_is_shown():
    table = table_of([([0], [1]), ([2], [3])], support=[1, 1], confidence=[1, 1], lift=[1, np.nan])
    with pytest.raises(InputError, match=r"lift, which is missing for 1 rule, such as \[0002\] -> \[0003\]"):
        staying(table, "lift")


@pytest.mark.parametrize(
    ("name", "cure"),
    [
        ("significant", "data"),
        ("metarules", "data"),
        ("coherent", "data"),
        ("absence", "data"),
        ("synonyms", "-k"),
    ],
)
def test_a_reduction_says_what_it_needs(name, cure):
    with pytest.raises(OptionError, match=f"Give (the )?{cure}"):
        staying(exact([([0], [1])]), name)


@pytest.mark.parametrize("name", ["significant", "metarules", "coherent", "absence"])
def test_a_rule_that_the_data_cannot_count_is_not_judged(name):
    table = exact([([0], [1])])
    data = LocalDataset(table.vocabulary, Ragged.of([[0], [2]]), Reading("rows", "baskets", "baskets"))
    with pytest.raises(OptionError, match="with every item that the rules name"):
        staying(table.counted_in(data), name)


def test_printed_measures_outrank_the_counts():
    table = table_of([([0], [9]), ([0, 1], [9])], support=[0.1, 0.1], confidence=[0.67, 0.67])
    counts = {(): 1000, (0,): 150, (0, 1): 149, (9,): 500, (0, 9): 101, (0, 1, 9): 100}
    table = replace(table, set_counts=np.array([counts[tuple(row)] for row in table.sets.members.rows()]))
    assert staying(table, "minmax") == [0]
    assert staying(replace(table, imported=None), "minmax") == [0, 1]


def test_no_rules_need_no_measures():
    assert staying(table_of([]), *REDUCTIONS) == []


def test_an_unknown_name_is_refused():
    with pytest.raises(OptionError, match="Did you mean minmax"):
        check_names(["lift", "min-max"])
    with pytest.raises(OptionError, match="Choose from minmax, reliable"):
        check_names(["zzz"])
    with pytest.raises(OptionError, match="100 times at most"):
        check_names(["lift"] * 200)
