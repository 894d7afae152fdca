"""Random items, knowledge, rules and data, few enough in kind to collide often."""

from unittest.mock import patch

import numpy as np
from hypothesis import strategies as st

from kbr.core.dataset import LocalDataset, Reading
from kbr.core.items import Item, format_rule
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary

ITEMS = [Item("", name) for name in "pqr"] + [Item(attribute, value) for attribute in "abc" for value in "12"]
WILDCARDS = [Item.wildcard(attribute) for attribute in "abc"]
VOCABULARY = Vocabulary.of(ITEMS)

items = st.sampled_from(ITEMS)
atoms = st.sampled_from([*ITEMS, *WILDCARDS, Item("", "link"), Item("a", "3")])
criteria = st.sampled_from(["closure", "definition4", "algorithm1"])
baskets = st.lists(st.frozensets(items, max_size=6), min_size=1, max_size=12)
one_row = st.builds(
    lambda basket, *values: frozenset({*basket, *filter(None, values)}),
    st.sets(st.sampled_from(ITEMS[:3])),
    *(st.sampled_from([*ITEMS[start : start + 2], None]) for start in (3, 5, 7)),
)
# Rows repeat, so that differences can be significant.
tables = st.lists(st.tuples(one_row, st.sampled_from([1, 12, 40])), min_size=2, max_size=7).map(
    lambda weighted: [row for row, weight in weighted for _ in range(weight)]
)


@st.composite
def statements(draw):
    negated = draw(st.integers(0, 7)) == 7
    left = draw(st.lists(atoms, min_size=draw(st.integers(0, 9)) < 9, max_size=2, unique=True))
    right = draw(st.lists(items if negated else atoms, min_size=1, max_size=2, unique=True))
    return format_rule(left, right, negated)


knowledge_texts = st.lists(statements(), max_size=8).map("\n".join)


@st.composite
def rules(draw, negatives=True):
    """(X, Y, negated)"""
    both = draw(st.lists(items, min_size=2, max_size=5, unique=True))
    cut = draw(st.integers(1, len(both) - 1))
    return frozenset(both[:cut]), frozenset(both[cut:]), negatives and draw(st.integers(0, 4)) == 4


def ids(itemset):
    return sorted(map(VOCABULARY.find, itemset))


def rule_table(rules):
    left, right = Ragged.of(ids(x) for x, _, _ in rules), Ragged.of(ids(y) for _, y, _ in rules)
    return RuleTable.from_sides(VOCABULARY, left, right, negated=np.array([rule[2] for rule in rules], bool))


def dataset(rows):
    return LocalDataset(VOCABULARY, Ragged.of(map(ids, rows)), Reading("a test", "baskets", "baskets"))


def as_sets(rules):
    """(X, Y) of each `Rule`."""
    return [(frozenset(rule.antecedent), frozenset(rule.consequent)) for rule in rules]


def sparse_ranks(count):
    """Within this, so many of the rarest items are sparse. A few rows would else have only dense ones."""
    return patch("kbr.mining.occurrences._first_dense", lambda counts, rows: min(count, len(counts)))
