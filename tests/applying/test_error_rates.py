"""The error rates of `retest`, in small simulations. `benchmarks.retest_errors` runs large ones."""

import numpy as np
import pytest

import kbr
from benchmarks.retest_errors import findings_in, rules_in, sample, verdicts
from kbr.applying.measurements import Measurement, Proportion
from kbr.applying.verdicts import RetestVerdict, compare, moved_base_rates


def measured(random, rules, rows, share, odds_ratio):
    """Independent rules, each with a condition in a `share` of the rows and a rate of 10% without it."""
    inside = random.binomial(rows, share, rules).astype(float)
    hits = random.binomial(inside.astype(int), odds_ratio / (9 + odds_ratio))
    other_hits = random.binomial((rows - inside).astype(int), 0.1)
    overall = Proportion((hits + other_hits).astype(float), np.full(rules, float(rows)))
    return Measurement.of_counts(Proportion(hits.astype(float), inside), overall)


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
@pytest.mark.parametrize("rows", [20, 100, 500, 5000, 100_000])
def test_a_removed_effect_is_rarely_held(rows, share):
    random = np.random.default_rng(rows)
    found = compare(measured(random, 2000, 2000, share, 3), measured(random, 2000, rows, share, 1))
    assert np.mean(found == RetestVerdict.HELD) < 0.05


@pytest.mark.parametrize("share", [0.1, 0.5, 0.9])
def test_an_odds_ratio_of_three_in_2000_rows_is_held(share):
    random = np.random.default_rng(0)
    old, new = (measured(random, 2000, 2000, share, 3) for _ in range(2))
    assert np.mean(compare(old, new) == RetestVerdict.HELD) >= 0.9


@pytest.mark.parametrize(("rules", "rows"), [(1, 2000), (20, 200)])
def test_few_runs_raise_an_alarm_when_nothing_changed(rules, rows):
    random, alarms = np.random.default_rng(0), 0
    for _ in range(300):
        old, new = measured(random, rules, 2000, 0.3, 3), measured(random, rules, rows, 0.3, 3)
        has_moved = len(moved_base_rates(old, new, np.arange(rules))) > 0
        alarms += has_moved or (compare(old, new) <= RetestVerdict.STRONGER).any()
    assert alarms <= 15


@pytest.mark.parametrize("find", [rules_in, findings_in])
def test_the_rates_hold_from_data_to_verdict(find):
    removed, _ = verdicts(find, 300, 1, runs=10)
    assert removed["held"] <= 0.05 * removed.total()
    unchanged, alarms = verdicts(find, 2000, 3, runs=10)
    assert unchanged["held"] >= 0.9 * unchanged.total()
    assert alarms <= 1


@pytest.mark.parametrize("find", [rules_in, findings_in])
def test_repeat_customers_count_once(find):
    removed, _ = verdicts(find, 2000, 1, runs=10, customers=100)
    assert removed["held"] <= 3  # Of 30 or 40 verdicts, a rate of 5% gives up to three.
    assert verdicts(find, 2000, 3, runs=10, customers=100)[1] <= 1


def test_the_same_customers_taken_as_independent_rows_would_raise_alarms():
    random = np.random.default_rng(0)
    pairs = [(rules_in(sample(random, 2000, 3, 100)), sample(random, 2000, 3, 100)) for _ in range(5)]
    summaries = [kbr.retest(rules, new, unit="none").summary for rules, new in pairs]
    assert sum("Changed most" in summary or "base rate" in summary for summary in summaries) >= 3
