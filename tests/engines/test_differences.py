"""`kbr diff`."""

from itertools import product

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kbr
from kbr.knowledge.grounding import ground
from tests import naive, strategies
from tests.strategies import VOCABULARY, knowledge_texts


def between(old, new, **options):
    return kbr.diff(*(kbr.parse_knowledge(text.replace(";", "\n")) for text in (old, new)), **options)


@pytest.mark.parametrize(
    ("old", "new", "loses", "gains"),
    [
        ("[a] -> [b]; [b] -> [c]", "[B] -> [c]; [a] -> [b], [c]", False, False),
        ("[a] -> [b]; [b] -> [c]", "[a] -> [c]", True, False),
        ("[a] <-> [b]", "[b] -> [a]; [a] -> [b]", False, False),
        ("[a | b] -> [c]", "[a] -> [c]", True, False),
        ("[a] -> not [b]", "[b] -> not [a]", False, False),
        ("[n].[..17] -> [m]", "[n].[..20] -> [m]", False, True),
        ("[n].[..17] -> [m]", "[n].[5 | 6] -> [m]", True, False),
        ("[n].[1..5] -> [z]; [n].[5..10] -> [z]", "[n].[1..10] -> [z]", False, False),
        ("[n].[1..5] -> [z]; [n].[6..10] -> [z]", "[n].[1..10] -> [z]", False, True),
        ("[n].[..5] -> [y]; [y] -> [z]; [n].[2..] -> [z]", "[n].[0..9] -> [z]", True, False),
        ("[n].[1..5 | 5..9] -> not [z]", "[n].[1..9] -> not [z]", False, False),
        ("[n].[1..5], [n].[3..8] -> [z]", "[n].[3..5] -> [z]", False, False),
        ("[n].[1..2 | 2..3], [m].[1..2 | 2..3] -> [z]", "[n].[1..3], [m].[1..3] -> [z]", False, False),
        (
            "[n].[1..2], [m].[1..3] -> [z]; [n].[2..3], [m].[1..2] -> [z]",
            "[n].[1..3], [m].[1..3] -> [z]",
            False,
            True,
        ),
        ("[z].[*] -> [c].[*]; [c].[*] -> [s].[*]", "[z].[*] -> [s].[*]", True, False),
        ("[z].[*] -> [c].[*]", "[z].[1] -> [c].[2]", True, True),
        ("[a] ~ [b]", "[b] ~ [a]", False, False),
        ("[a] ~ [b]", "[a] -> [b]", True, True),
        ("[d] := [a | b]", "[d] := [a | b]; [a] -> [d]", False, False),
        ("", "[a], [b] -> [a]", False, False),
    ],
)
def test_what_each_implies(old, new, loses, gains):
    result = between(old, new)
    found = [not all(change.is_implied for change in side) for side in (result.removed, result.added)]
    assert (found, result.equivalent) == ([loses, gains], not (loses or gains))
    assert ("Only the old" in str(result), "Only the new" in str(result)) == (loses, gains)


@settings(max_examples=60)
@given(knowledge_texts, strategies.statements(), strategies.rules(negatives=False))
def test_a_statement_that_is_implied_changes_no_verdict(text, statement, rule):
    result = between(text, f"{text};{statement}")
    assert str(result)  # every proof passes the checker
    before, after = (
        naive.redundant_items(*rule[:2], naive.implications_of(ground(kbr.parse_knowledge(each), VOCABULARY)))
        for each in (text, f"{text}\n{statement}")
    )
    assert before == after or not result.equivalent


ranges = st.tuples(st.integers(0, 4), st.integers(0, 3)).map(lambda ends: (ends[0], sum(ends)))
boxes = st.lists(st.tuples(ranges, ranges), min_size=1, max_size=4)


@settings(max_examples=30)
@given(boxes, boxes)
def test_ranges_are_implied_just_when_they_are_covered(old, new):
    def text(boxes):
        return ";".join(f"[n].[{a}..{b}], [m].[{c}..{d}] -> [z]" for (a, b), (c, d) in boxes)

    def points(boxes):
        """In halves, so that the gaps between whole numbers count."""
        return {p for box in boxes for p in product(*(range(2 * low, 2 * high + 1) for low, high in box))}

    result = between(text(old), text(new))
    assert all(change.is_implied for change in result.added) == (points(new) <= points(old))
    assert all(change.is_implied for change in result.removed) == (points(old) <= points(new))
    assert result.format(full=True)


def test_the_numbers_that_no_range_covers_are_named():
    result = between("[n].[1..5] -> [z]; [n].[6..10] -> [z]", "[n].[1..10] -> [z]")
    assert "the old knowledge does not derive it for [n] between 5 and 6" in str(result)


def test_long_chains_are_summarised():
    chain = ";".join(f"[a{n}] -> [a{n + 1}]" for n in range(60))
    result = between(chain, ";".join(f"[a{n}] -> [a60]" for n in range(60)))
    summary, full = str(result), result.format(full=True)
    assert "... and 49 more statements." in summary
    assert "[a0] -> [a60] follows in 119 steps" in summary
    assert "--full" in summary
    assert len(summary) < 5_000 < len(full)
    assert "[a58] -> [a59]" in full
    assert "--full" not in full


def test_the_command_lists_the_rules_that_go_and_come_back(run_kbr, examples, tmp_path):
    old, new = examples / "loans.kbr", tmp_path / "new.kbr"
    new.write_text("[loan].[no] -> [income].[low]\n[rich] := [income].[high], [balance].[high]\n")
    assert run_kbr("diff", old, old).exit_code == 0
    run = run_kbr("diff", old, new, "--data", examples / "loans.csv", "--support", 0.4)
    assert run.exit_code == 1
    assert "\n- [loan].[no] -> [income].[low]" in run.stdout
    assert "\n+ [income].[high] -> [loan].[yes]" in run.stdout
    assert run_kbr("diff", old, tmp_path / "nowhere.kbr").exit_code == 2
