"""Mining and counting under limits on steps and on time."""

import random
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from kbr.core.gaps import Duration, GapLimit
from kbr.mining.sequential.matching import match_patterns
from kbr.mining.sequential.pepp import find_patterns
from kbr.options.sequences import SequenceOptions
from tests.temporal import logs as naive
from tests.temporal.logs import data_of, durations, edges_of, gap_limits, logs, patterns, patterns_of


def mined(log, limit, **options):
    max_gap = limit.steps and limit.steps - 1
    found = find_patterns(data_of(log), SequenceOptions(max_gap=max_gap, within=str(limit.time), **options))
    return dict(zip(patterns_of(found.edges), found.counts.tolist(), strict=True))


def is_run_of(pattern, other):
    runs = (other[start : start + len(pattern)] for start in range(len(other) - len(pattern) + 1))
    return any(
        all(set(ours) <= set(theirs) for ours, theirs in zip(pattern, run, strict=True)) for run in runs
    )


@given(logs, st.builds(GapLimit, st.none() | st.integers(1, 3), durations), st.integers(1, 2))
def test_mining_within_a_time_follows_the_definition(log, limit, min_count):
    expected = naive.frequent(log, min_count, limit)
    assert mined(log, limit, min_count=min_count, kind="frequent") == expected
    closed = mined(log, limit, min_count=min_count)
    assert closed.items() <= expected.items()
    for pattern, count in expected.items():
        holders = [other for other in closed if closed[other] == count and is_run_of(pattern, other)]
        assert holders == [pattern] if pattern in closed else holders


@given(logs, st.lists(patterns, min_size=1, max_size=6), gap_limits)
def test_matching_follows_the_definition(both_modes, log, wanted, limit):
    matches = match_patterns(data_of(log), edges_of(wanted), limit)
    ends = [[naive.ends(case, pattern, limit) for case in log] for pattern in wanted]
    assert matches.counts.tolist() == [sum(map(bool, each)) for each in ends]
    assert matches.ends.tolist() == [sum(map(len, each)) for each in ends]
    assert matches.sequences.tolist() == list(map(any, zip(*ends, strict=True)))
    assert matches.reachable.tolist() == [
        sum(
            any(naive.is_near(case, end, at, limit) for end in own)
            for case, own in zip(log, each, strict=True)
            for at in range(len(case))
        )
        for each in ends
    ]


@pytest.mark.parametrize("max_gap", [0, 2])
def test_lift_under_a_limit_is_one_for_random_order(max_gap):
    chance = random.Random(0)
    sequences = [chance.choices("abc", [6, 3, 1], k=chance.randint(2, 30)) for _ in range(4000)]
    rules = kbr.mine_sequences(sequences, max_gap=max_gap, max_length=2, confidence=0)
    assert len(rules) == 9
    assert all(0.85 < rule.lift < 1.15 for rule in rules)


def test_a_strict_order_of_common_items_has_a_high_lift():
    (rule,) = kbr.mine_sequences([list("abcde")] * 3, max_gap=0, max_length=2, target="b")
    assert (str(rule), rule.lift) == ("[a] -> next [b]", 4)


@pytest.mark.parametrize(
    ("changes", "within", "message"),
    [
        ({"times": None}, "1h", "only the order of its events"),
        ({}, "1h", "plain numbers"),
        ({"has_clock": True}, "30", "needs a unit"),
    ],
)
def test_a_time_that_cannot_be_measured_is_refused(changes, within, message):
    data = replace(data_of([[(1, {"a"})]]), **changes)
    with pytest.raises(kbr.InputError, match=message):
        data.reaches(GapLimit(time=Duration.parse(within)))
