"""Every reduction against its definition, on any subset of rules."""

from dataclasses import replace
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbr.pruning.reductions.chain import REDUCTIONS, reduce_rules
from tests.pruning.reductions.definitions import Plain, removals
from tests.pruning.reductions.tables import counted_rules, imported_rules, shapes, table_of

WITH_DATA = [name for name in REDUCTIONS if name != "synonyms"]
WITHOUT_DATA = [name for name in WITH_DATA if name not in ("significant", "metarules", "coherent", "absence")]
GAINS = st.sampled_from([Fraction(0), Fraction(5, 100), Fraction(1, 4)])

pytestmark = pytest.mark.usefixtures("both_modes")


def check(case, names, gain=Fraction(0)):
    table, plain, rows = case
    by, witnesses = reduce_rules(table, names, min_improvement=float(gain))
    left = dict(enumerate(plain))
    for step, name in enumerate(names):
        expected = removals(name, left, rows, gain)
        assert {index for index in left if by[index] == step} == set(expected), name
        for index, choices in expected.items():
            assert witnesses.row(index) in choices, name
            if name != "swapped" and not (name == "improvement" and gain):
                assert not set(witnesses.row(index)) & set(expected), f"a witness of {name} goes"
            del left[index]
    assert all(by[index] == -1 and not witnesses.row(index) for index in left)


@given(imported_rules(), GAINS)
def test_each_reduction_of_imported_rules(case, gain):
    for name in WITHOUT_DATA:
        check(case, [name], gain)


@given(counted_rules(), GAINS)
def test_each_reduction_of_counted_rules(case, gain):
    for name in WITH_DATA:
        check(case, [name], gain)


@given(shapes(), st.data())
def test_minmax_on_counts_that_no_data_need_bear_out(sides, data):
    sets = table_of(sides).sets
    counts = data.draw(st.lists(st.integers(1, 2), min_size=len(sets), max_size=len(sets)))
    if data.draw(st.booleans()):  # so that no set has more rows than its parts
        counts = np.where(sets.lengths > 2, 1, 2)
    rows = dict(zip(map(frozenset, sets.members.rows()), counts, strict=True))
    hits = data.draw(st.lists(st.integers(1, 2), min_size=len(sides), max_size=len(sides)))
    plain = [Plain(*rule, n, Fraction(n, int(rows[rule[0]])), 1) for rule, n in zip(sides, hits, strict=True)]
    negated, confidences = [rule.negated for rule in plain], [rule.confidence for rule in plain]
    table = table_of(plain, negated, support=hits, confidence=confidences)
    check((replace(table, set_counts=np.array(counts)), plain, None), ["minmax"])


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(1, 4), st.sampled_from([1, 1, 1, 0])), min_size=8))
def test_transitive_on_graphs_with_many_cycles(edges):
    plain = [Plain(frozenset([a]), frozenset([(a + step) % 5]), False, 1, kind, 1) for a, step, kind in edges]
    table = table_of(plain, support=[1] * len(plain), confidence=[rule.confidence for rule in plain])
    check((table, plain, None), ["transitive"])


@settings(max_examples=settings().max_examples // 2)
@given(counted_rules(), st.lists(st.sampled_from(WITH_DATA), max_size=4))
def test_a_reduction_sees_only_what_those_before_it_left(case, names):
    check(case, names)
