"""Sequential rules against their definition."""

import json
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from tests.mining.sequential import naive_sequences as naive
from tests.mining.sequential.test_mining import databases, limits

LINES = "x w x y\nx w y\nx y\nx\n"
SEQUENCES = [line.split() for line in LINES.splitlines()]


def by_definition(sequences, confidence, target, min_count, max_length, max_gap):
    def count(pattern):
        return sum(
            naive.holds(each, pattern, len(each) if max_gap is None else max_gap) for each in sequences
        )

    def lift(pattern, hits):
        """Under a limit on gaps it is tested apart."""
        return (
            hits * len(sequences) / (count(pattern[:-1]) * count(pattern[-1:])) if max_gap is None else None
        )

    return {
        pattern: (hits, hits / count(pattern[:-1]), lift(pattern, hits))
        for pattern, hits in naive.frequent(sequences, min_count, max_length, max_gap).items()
        if len(pattern) > 1 and hits / count(pattern[:-1]) >= confidence
        if target is None or pattern[-1] == (target,)
    }


@given(databases(), limits, st.sampled_from([0, 0.5, 0.6, 1]), st.booleans())
def test_rules_and_their_figures(sequences, options, confidence, is_targeted):
    target = min(item for each in sequences for step in each for item in step) if is_targeted else None
    rules = kbr.mine_sequences(sequences, confidence=confidence, target=target, **options)
    found = {
        tuple(tuple(item.value for item in step) for step in r.earlier + r.later): (
            r.count,
            r.confidence,
            r.lift if options["max_gap"] is None else None,
        )
        for r in rules
    }
    assert found == by_definition(sequences, confidence, target, **options)
    assert len(found) == len(rules)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({"only": "[w] ->"}, ["[w] -> later [y]", "[x]; [w] -> later [y]"]),
        ({"only": "-> [w]"}, ["[x] -> later [w]"]),
        ({"exclude": "[w]"}, ["[x] -> later [y]"]),
        ({"min_inference": 2}, ["[w] -> later [y]", "[x] -> later [y]"]),
    ],
)
def test_filters_choose_rules_and_change_no_figure(options, expected):
    every = set(kbr.mine_sequences(SEQUENCES, min_count=2, confidence=0))
    chosen = kbr.mine_sequences(SEQUENCES, min_count=2, confidence=0, **options)
    assert list(map(str, chosen)) == expected
    assert set(chosen) < every


@pytest.mark.parametrize(
    ("options", "note"),
    [
        ({"min_count": 3, "confidence": 0.9}, "Try --confidence 0.75."),
        ({"min_count": 4, "target": "y"}, "no pattern of two"),
    ],
)
def test_no_rules_come_with_the_cause(options, note):
    rules = kbr.mine_sequences(SEQUENCES, **options)
    assert note in rules.notes[-1]
    assert rules.to_frame().shape == (0, 6)


def test_the_command_shows_and_writes_rules(run_kbr):
    command = ["sequences", "-", "--min-count", 3, "--confidence", 0.5]
    shown = run_kbr(*command, input=LINES).stdout.splitlines()
    assert shown[1].split(maxsplit=4) == ["3", "0.750", "0.750", "1.000", "[x] -> later [y]"]
    record = json.loads(run_kbr(*command, "--format", "jsonl", input=LINES).stdout)
    assert record == {
        "earlier": [["[x]"]],
        "later": [["[y]"]],
        "count": 3,
        "support": 0.75,
        "confidence": 0.75,
        "lift": 1,
    }
    for name in ("out.csv", "out.tsv", "out.parquet", "out.xlsx"):
        assert f"Wrote 1 rule to {name}" in run_kbr(*command, "-o", name, input=LINES).stderr
    assert Path("out.csv").read_text().splitlines()[1].startswith('"[x]","[y]",3,')
    assert "rules are written as one of" in run_kbr(*command, "--format", "spmf", input=LINES).stderr


def test_settings_for_association_rules_do_not_ask_for_sequential_ones(run_kbr):
    Path("kbr.toml").write_text('confidence = 0.5\ntarget = "[loan].[*]"\nonly = "-> [a]"\nmin-count = 3\n')
    assert "2 closed patterns in at least 3 sequences" in run_kbr("sequences", "-", input=LINES).stderr
