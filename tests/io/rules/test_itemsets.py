"""Saved item sets, given where data or rules are expected."""

import pandas as pd
import pytest

import kbr

BASKETS = [["tea", "jam", "whole milk"]] * 12 + [["tea", "jam"]] * 3 + [["jam", "bun"]] * 10 + [["egg"]] * 25
SUPPORTS = {("tea",): 0.3, ("jam",): 0.5, ("tea", "jam"): 0.24}


def figures(rules):
    return {str(rule): (rule.support, round(rule.confidence, 9), round(rule.lift, 9)) for rule in rules}


@pytest.mark.parametrize("suffix", ["csv", "jsonl", "parquet"])
def test_the_rules_of_saved_item_sets_are_those_of_the_data(tmp_path, suffix):
    path = tmp_path / f"sets.{suffix}"
    kbr.mine_itemsets(BASKETS, support=0.1).write(path)
    expected = figures(kbr.mine(BASKETS, support=0.1, confidence=0.8))
    assert len(expected) > 5
    assert figures(kbr.read_rules(path, confidence=0.8)) == expected


@pytest.mark.parametrize(
    ("column", "spell"), [("itemsets", frozenset), ("items", lambda items: "{" + ",".join(items) + "}")]
)
def test_the_item_sets_of_other_tools(tmp_path, column, spell):
    frame = pd.DataFrame({"support": SUPPORTS.values(), column: map(spell, SUPPORTS)})
    frame.to_csv(tmp_path / "sets.csv")
    for source in frame, tmp_path / "sets.csv":
        assert figures(kbr.mine(source, confidence=0.8)) == {"[tea] -> [jam]": (0.24, 0.8, 1.6)}
    with pytest.raises(kbr.KbrError, match="without their subsets"):
        kbr.mine(frame[1:])


def test_data_may_have_such_columns():
    frame = pd.DataFrame({"items": ["few", "many", "few"], "support": ["yes", "no", "yes"]})
    assert "[items].[few] -> [support].[yes]" in figures(kbr.mine(frame))
