"""`kbr diff`."""

import pytest
from hypothesis import given, settings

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


def test_the_command_lists_the_rules_that_go_and_come_back(run_kbr, examples, tmp_path):
    old, new = examples / "loans.kbr", tmp_path / "new.kbr"
    new.write_text("[loan].[no] -> [income].[low]\n[rich] := [income].[high], [balance].[high]\n")
    assert run_kbr("diff", old, old).exit_code == 0
    run = run_kbr("diff", old, new, "--data", examples / "loans.csv", "--support", 0.4)
    assert run.exit_code == 1
    assert "\n- [loan].[no] -> [income].[low]" in run.stdout
    assert "\n+ [income].[high] -> [loan].[yes]" in run.stdout
    assert run_kbr("diff", old, tmp_path / "nowhere.kbr").exit_code == 2
