from fractions import Fraction
from itertools import combinations, product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbr.core.dataset import LocalDataset, Reading
from kbr.core.ragged import Ragged
from kbr.core.vocabulary import Vocabulary
from kbr.io.inputs import read_input
from kbr.messages.errors import LimitError
from kbr.mining import negative
from kbr.mining.eclat import frequent_sets
from kbr.mining.miner import search_for
from kbr.options.mining import MineOptions
from kbr.options.reading import ReadOptions

VOCABULARY = Vocabulary(["", "", "", "sex", "sex"], ["a", "b", "c", "f", "m"])
SEXES = {3, 4}


def mined(data, target=-1, **keywords):
    options = MineOptions(negative=True, **keywords)
    frequent = frequent_sets(data, search_for(data, options))
    return negative.negative_rules(data, frequent, options, target)


def naive(rows, min_count, confidence, min_lift, max_length, max_consequent, target):
    def count(items):
        return sum(set(items) <= row for row in rows)

    sets = sorted(s for size in range(5) for s in combinations(range(5), size + 1) if count(s) >= min_count)
    for x, y in product(sets, sets):
        hits, n = count(x) - count(x + y), len(rows)
        if (
            not (set(x) & set(y) or (set(x) & SEXES and set(y) & SEXES))
            and count(x + y) * n < count(x) * count(y)
            and hits >= min_count
            and Fraction(hits, count(x)) >= Fraction(str(confidence))
            and Fraction(hits * n, count(x) * (n - count(y))) >= Fraction(str(min_lift or 0))
            and len(x + y) <= (max_length or 5)
            and len(y) <= (max_consequent or 5)
            and (target < 0 or y == (target,))
        ):
            yield list(x), list(y), hits


@given(
    st.lists(
        st.builds(set.union, st.sets(st.integers(0, 2)), st.sets(st.integers(3, 4), max_size=1)), min_size=1
    ),
    st.fixed_dictionaries(
        {
            "min_count": st.integers(1, 3),
            "confidence": st.sampled_from([0, 0.5, 0.6, 0.75, 1]),
            "min_lift": st.sampled_from([None, 1.2, 1.5]),
            "max_length": st.none() | st.integers(1, 4),
            "max_consequent": st.none() | st.integers(1, 2),
            "target": st.sampled_from([-1, -1, 0, 4]),
        }
    ),
)
def test_rules_follow_the_definition(both_modes, monkeypatch, rows, options):
    monkeypatch.setattr(negative, "_PAIRS_A_TASK", 50)
    rules = mined(LocalDataset(VOCABULARY, Ragged.of(rows), Reading("a list", "baskets", "")), **options)
    found = [(*rules.sides(rule), count) for rule, count in enumerate(rules.measure("count"))]
    assert found == list(naive(rows, **options))
    assert rules.is_negated.all()


def test_canned_beer_goes_with_less_whole_milk(data):
    rules = mined(read_input(data / "baskets/groceries.csv", ReadOptions()), support=0.05)
    rule = {str(rule): rule for rule in rules.rules()}["[canned beer] -> not [whole milk]"]
    assert round(1 - rule.confidence, 2) == 0.11
    assert round(1 - rule.confidence / rule.lift, 2) == 0.26


@pytest.mark.parametrize(("items", "reached"), [(300, "over 89,700"), (3_000, "about 9,000,000")])
def test_rules_that_cannot_fit_are_refused(items, reached):
    data = read_input(np.arange(items).reshape(-1, 1).tolist(), ReadOptions())
    with pytest.raises(LimitError, match=f"there are {reached} negative rules. Raise --min-count"):
        mined(data, min_count=1, max_memory="10MB")


def test_too_many_pairs_are_refused(monkeypatch):
    monkeypatch.setattr(negative, "MOST_PAIRS", 8)
    with pytest.raises(LimitError, match="would have to count 9 pairs"):
        mined(read_input([["a"], ["b"], ["c"]], ReadOptions()), min_count=1)
