from fractions import Fraction
from unittest.mock import patch

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from kbr.core.dataset import LocalDataset
from kbr.core.items import Item
from kbr.core.ragged import Ragged
from kbr.core.vocabulary import Vocabulary
from kbr.mining.eclat import frequent_by_eclat
from kbr.mining.miner import positive_rules, search_for
from kbr.options.mining import MineOptions
from tests import naive
from tests.strategies import VOCABULARY, as_sets, baskets, dataset, items, sparse_ranks

limits = st.none() | st.integers(1, 4)


@pytest.mark.usefixtures("both_modes")
@given(baskets, st.integers(1, 3), st.sampled_from([0, 0.3, 0.5, 0.75, 1]), limits, limits, st.none() | items)
def test_rules_follow_the_definition(rows, min_count, confidence, max_length, max_consequent, target):
    data = dataset(rows)
    options = MineOptions(
        min_count=min_count, confidence=confidence, max_length=max_length, max_consequent=max_consequent
    )
    search = search_for(data, options)._replace(target=VOCABULARY.find(target) if target else -1)
    mined = positive_rules(data, options, search).rules()

    expected = naive.rules(rows, min_count, confidence, max_length, max_consequent, target)
    assert as_sets(mined) == sorted(expected, key=lambda rule: [sorted(side) for side in rule])
    for rule, (x, y) in zip(mined, as_sets(mined), strict=True):
        assert rule.count == expected[x, y]
        assert rule.lift == float(
            Fraction(rule.count * len(rows), naive.count(rows, x) * naive.count(rows, y))
        )


def test_sparse_rows_of_many_words():
    """Hypothesis's rows fit one word, and are too few for siblings to be screened by a tally."""
    random = np.random.default_rng(7)
    rows = [{200, *random.integers(0, 200, 2).tolist()} for _ in range(600)]
    rows += [
        {item} for item in range(200)
    ] * 600  # the hub is now the rarest, and so has many siblings under it
    vocabulary = Vocabulary.of(Item("", f"{item:03}") for item in range(201))
    data = LocalDataset(vocabulary, Ragged.of(rows), dataset([]).reading)
    with sparse_ranks(201):
        sets, counts = frequent_by_eclat(data, search_for(data, MineOptions(min_count=2))).listed()
    found = {
        frozenset(items): count for items, count in zip(sets.rows(), counts, strict=True) if len(items) > 1
    }
    assert found == {
        items: count for items, count in naive.frequent_itemsets(rows[:600], 2).items() if len(items) > 1
    }


@given(
    st.lists(st.lists(st.integers(0, 6), max_size=6), min_size=1, max_size=20).filter(any), st.integers(1, 3)
)
def test_work_cut_into_the_smallest_tasks(rows, min_count):
    with (
        patch("kbr.runtime.threads._STEPS_WORTH_A_TASK", 1),
        patch.multiple("kbr.mining.occurrences", _ENTRIES_A_BLOCK=4, _ENTRIES_A_COUNT=0),
    ):
        mined = kbr.mine(rows, layout="baskets", min_count=min_count, confidence=0.5)
    named = [{Item("", str(item)) for item in row} for row in rows]
    assert dict(zip(as_sets(mined), (rule.count for rule in mined), strict=True)) == naive.rules(
        named, min_count, 0.5
    )
