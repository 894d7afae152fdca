"""The statements that the workbench writes for the reader."""

import pytest

import kbr
from kbr.core.items import Item
from kbr.run import Run
from kbr.server.composing import EXAMPLES, compose
from kbr.server.proposals import proposals_for_findings

A, B, C = (Item("", name) for name in ("a", "b|c", "d"))
AGE, PLAN = Item.wildcard("age"), Item.wildcard("plan")
PRO, PLUS = Item("plan", "pro"), Item("plan", "plus")


@pytest.mark.parametrize(
    ("relation", "items", "lines"),
    [
        ("together", [A], []),
        ("together", [A, A], []),
        ("together", [A, B], [r"[a] ~ [b\|c]"]),
        ("together", [A, B, C], [r"together [a | b\|c | d]"]),
        ("together", [AGE, PLAN, A], ["[age].[*], [plan].[*] ~ [a]"]),
        ("same", [A, C], ["[both] := [a | d]"]),
        ("same", [PRO, PLUS], ["[both] := [plan].[pro | plus]"]),
        ("same", [AGE, PLAN], ["[age].[*] <-> [plan].[*]"]),
        ("later", [PRO, AGE], ["[plan].[*] after [age].[*]"]),
    ],
)
def test_the_line_for_picked_names(relation, items, lines):
    assert compose(relation, items, "both").lines == lines
    assert list(map(str, kbr.parse_knowledge("\n".join(lines)))) == lines


@pytest.mark.parametrize(("relation", "items"), [("same", [AGE, PRO]), ("later", [PRO, PLUS])])
def test_what_makes_no_statement_is_refused(relation, items):
    with pytest.raises(kbr.KbrError):
        compose(relation, items, "both")


def test_the_examples_are_valid():
    lines = [line for example in EXAMPLES for line in example.lines]
    assert list(map(str, kbr.parse_knowledge("\n".join(lines)))) == lines


def test_each_proposal_for_the_findings_removes_some(examples):
    run = Run(examples / "baskets.csv")
    proposals = proposals_for_findings(run)["proposals"]
    assert proposals
    for proposal in proposals[:3]:
        knowing = run.knowing(kbr.parse_knowledge("\n".join(proposal["lines"])))
        assert set(run.discovery.findings) - set(knowing.discovery.findings)
