"""The measures of chance, as users ask for them."""

import numpy as np
import pytest
from scipy import stats

import kbr

CHANCE = ["p_value", "odds_ratio", "confidence_low", "confidence_high"]


def test_the_p_value_of_three_baskets_in_four():
    rules = kbr.mine([list("abc"), list("abc"), list("ab"), ["d"]], support=0.5, confidence=1)
    assert dict(zip(map(str, rules), rules.measure("p_value"), strict=True))["[a] -> [b]"] == pytest.approx(
        1 / 4
    )


def test_they_agree_with_scipy():
    rows = [["a", "b"]] * 30 + [["a"]] * 10 + [["b"]] * 20 + [["c"]] * 40
    frame = kbr.mine(rows, confidence=0.7, target="b").to_frame(CHANCE)
    test = stats.fisher_exact([[30, 10], [20, 40]], alternative="greater")
    interval = stats.binomtest(30, 40).proportion_ci(method="wilson")
    assert frame[CHANCE].to_numpy().tolist() == [pytest.approx([test.pvalue, test.statistic, *interval])]


def test_the_least_likely_rule_sorts_first_even_below_the_smallest_float(run_kbr, tmp_path):
    (tmp_path / "rows.csv").write_text("a,b\n" * 2_000 + "y,z\n" * 3_000 + "c\n" * 3_000)
    result = run_kbr("mine", "rows.csv", "--layout", "baskets", "--sort", "p_value", "--top", 1)
    assert result.stdout.splitlines()[1].endswith("[y] -> [z]")


def test_shares_without_counts_say_nothing_of_chance(tmp_path):
    (tmp_path / "rules.csv").write_text(
        "antecedent,consequent,support,confidence,lift\n[a],[b],0.3,0.75,1.5\n"
    )
    frame = kbr.read_rules(tmp_path / "rules.csv").to_frame(CHANCE)
    assert frame[CHANCE].to_numpy().tolist() == [pytest.approx([np.nan, 6, np.nan, np.nan], nan_ok=True)]
