"""Twins: which items pair up, and on what evidence."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbr.core.dataset import LocalDataset, Reading
from kbr.core.items import Item, format_rule
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.io.knowledge import parse_knowledge
from kbr.knowledge.grounding import ground
from kbr.knowledge.reading import parse_rule
from kbr.pruning.reductions.chain import reduce_rules
from tests.pruning.reductions.definitions import by_relation
from tests.pruning.reductions.tables import VOCABULARY, imported_rules

ITEMS = Vocabulary.of(map(Item.from_label, ["a=1", "a=2", "b=1", "b=2", "c=1", "c=2", "p", "y"]))
STATEMENTS = st.tuples(st.sets(st.integers(0, 4), max_size=2), st.integers(0, 4))
DETERMINED = "[a].[*] <-> [b].[*]"
RULES = ["[a].[1] -> [y]", "[a].[2] -> [y]", "[b].[1] -> [y]", "[b].[2] -> [y]"]


def synonyms(knowledge, rules, rows=None, pruned=(), **fields):
    """Each rule that goes, and the one that stays for it."""
    parsed = list(map(parse_rule, [*rules, *pruned]))
    left = Ragged.of(map(ITEMS.find, rule.antecedent) for rule in parsed)
    right = Ragged.of(map(ITEMS.find, rule.consequent) for rule in parsed)
    table = RuleTable.from_sides(ITEMS, left, right, **fields).take(slice(len(rules)))
    if rows:
        ids = Ragged.of([ITEMS.find(Item.from_label(label)) for label in row.split()] for row in rows)
        table = replace(table, data=LocalDataset(ITEMS, ids, Reading("rows", "table", "a table")))
    by, witnesses = reduce_rules(table, ["synonyms"], theory=ground(parse_knowledge(knowledge), ITEMS))
    return {rules[index]: rules[witnesses.row(index)[0]] for index in np.flatnonzero(by == 0)}


@given(imported_rules(), st.lists(STATEMENTS, min_size=1, max_size=12))
def test_synonyms_are_those_of_the_definition(case, statements):
    def closure(item):
        closed = {item}
        for _ in statements:
            closed |= {right for left, right in statements if left <= closed}
        return closed

    def kinds(items):
        return sorted(sorted(other for other in closure(item) if item in closure(other)) for item in items)

    table, plain, _ = case
    text = "\n".join(format_rule(VOCABULARY.items(left), [VOCABULARY[right]]) for left, right in statements)
    by, witnesses = reduce_rules(table, ["synonyms"], theory=ground(parse_knowledge(text), VOCABULARY))
    expected = by_relation(
        dict(enumerate(plain)), lambda other, rule: all(kinds(other[s]) == kinds(rule[s]) for s in (0, 1))
    )
    assert set(np.flatnonzero(by == 0)) == set(expected)
    for index, choices in expected.items():
        assert witnesses.row(index) in choices
        assert witnesses.row(index)[0] not in expected


def test_the_data_say_which_values_pair_up():
    found = synonyms(DETERMINED, RULES, ["a=1 b=2", "a=2 b=1"])
    assert found == {"[b].[2] -> [y]": "[a].[1] -> [y]", "[b].[1] -> [y]": "[a].[2] -> [y]"}


def test_one_direction_makes_no_synonyms():
    assert synonyms("[a].[*] -> [b].[*]", RULES, ["a=1 b=2", "a=2 b=1"]) == {}


def test_equal_columns_make_no_synonyms_without_knowledge():
    assert synonyms("[p] -> [y]", RULES, ["a=1 b=2", "a=2 b=1"]) == {}


@pytest.mark.parametrize(("confidence", "expected"), [(0.9, 1), (0.91, 0)])
def test_a_pairing_must_hold_as_often_as_a_statement(confidence, expected):
    assert (
        len(synonyms(DETERMINED, RULES, ["a=1 b=1"] * 9 + ["a=1 b=2"], min_confidence=confidence)) == expected
    )


def test_half_of_the_rows_pair_nothing():
    assert synonyms(DETERMINED, RULES, ["a=1 b=1", "a=1 b=2", "a=2 b=1", "a=2 b=2"], min_confidence=0.1) == {}


def test_a_ring_of_attributes_pairs_them_all():
    ring = "[a].[*] -> [b].[*]\n[b].[*] -> [c].[*]\n[c].[*] -> [a].[*]"
    found = synonyms(
        ring, ["[y] -> [c].[2]", "[y] -> [c].[1]", "[y] -> [a].[1]"], ["a=1 b=1 c=2", "a=2 b=2 c=1"]
    )
    assert found == {"[y] -> [c].[2]": "[y] -> [a].[1]"}


def test_a_basket_item_pairs_with_the_value_that_it_determines():
    knowledge, rules = "[p] -> [a].[*]\n[a].[*] -> [p]", ["[p] -> [y]", *RULES]
    assert synonyms(knowledge, rules, ["p a=2", "a=1"]) == {"[a].[2] -> [y]": "[p] -> [y]"}


def test_without_data_only_a_rule_that_holds_both_pairs_them():
    assert synonyms(DETERMINED, RULES) == {}
    assert synonyms(DETERMINED, RULES, pruned=["[a].[1] -> [b].[2]"]) == {"[b].[2] -> [y]": "[a].[1] -> [y]"}
    assert synonyms(DETERMINED, RULES, pruned=["[a].[1] -> [b].[2]", "[a].[1] -> [b].[1]"]) == {}
    negated = np.array([False] * len(RULES) + [True])
    assert synonyms(DETERMINED, RULES, pruned=["[a].[1] -> not [b].[2]"], negated=negated) == {}
