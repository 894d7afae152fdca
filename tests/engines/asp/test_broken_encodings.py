"""A check that cannot fail is worthless: break each rule of the encodings, and the engines must disagree."""

import re
from functools import cache

import pytest

from kbr.engines.asp import solver
from kbr.engines.verification import compare_engines
from kbr.io.knowledge import parse_knowledge
from kbr.knowledge.grounding import ground
from kbr.knowledge.reading import parse_rule
from tests.strategies import VOCABULARY, rule_table

CASES = {
    "[p] -> [link]\n[link], [q] -> [r]\n[q] -> [p]\n[r] -> [b].[1]": [
        "[p], [q] -> [r]",
        "[q], [r] -> [a].[1]",
        "[q], [r] -> not [a].[1]",
        "[p], [q] -> not [a].[1]",
        "[p], [q] -> [a].[1]",
        "[a].[1] -> [p], [q]",
        "[q] -> [p], [a].[1]",
        "[q] -> [r], [b].[1]",
        "[r] -> [q]",
    ],
    "-> [link]\n[link] -> [p], [q]": ["[r] -> [p], [q]", "[r] -> [p], [a].[1]"],
    "[a].[*] -> [b].[*]\n[b].[1] -> [p]\n[b].[*] -> [q]": [
        "[a].[1] -> [b].[1], [p]",
        "[a].[1] -> [p]",
        "[a].[1] -> [q]",
    ],
    "[p] -> [a].[*]\n[a].[1] -> [q]\n[a].[1] -> [b].[*]": ["[p] -> [q]", "[p], [a].[1] -> [b].[1]"],
    "[p] -> [a].[1], [r]\n[a].[*], [r] -> [q], [b].[*]": ["[p] -> [q]", "[p] -> [b].[1]"],
    "[a].[*] -> [a].[1]": ["[a].[1] -> [p]", "[a].[1], [a].[2] -> [p]"],
    "[p], [q] -> [r], [p]": ["[p], [q] -> [a].[1]", "[p], [q] -> [r]"],
    "[a].[*] -> [b].[*]\n[b].[*] -> [c].[*]": ["[a].[1] -> [c].[1]", "[a].[1] -> [b].[1], [c].[1]"],
    "[p] -> [a].[*]\n[a].[1] -> [link]\n[link] -> [q]": ["[p] -> [q], [a].[1]"],
    "[p] -> [q]\n[q] -> not [r]": ["[p] -> not [r], [a].[1]", "[a].[1] -> not [r]"],
    "[p] -> [a].[*]\n[a].[1] -> not [r]": ["[p], [a].[1] -> not [r]"],
    "[p] -> [a].[*], [r]\n[a].[1], [r] -> [q]": ["[p], [a].[1] -> [q]", "[p] -> [q]"],
    "[p] -> [p], [r]\n[p], [r] -> [q]": ["[p] -> [q]"],
    "-> not [r]": ["[p] -> not [r]", "[p] -> [r]"],
    "[p] -> [link]\n[link] -> [q], [r]": ["[p] -> [q], [r]"],
    "[p] -> [a].[1]\n[a].[*] -> not [r]": ["[r] -> not [p]", "[q] -> not [p]"],
    "[p] ~ [q]\ngiven [r]": ["[q] -> [p]", "[a].[1] -> [r]", "[p], [a].[1] -> [q]"],
    "[p] -> [a].[1]": ["[p] -> not [a].[2]", "[a].[2] -> not [p]"],
    "[p] ~ not [q]\n[p] ~ [r]": ["[q] -> not [p]", "[q] -> [p]", "[p] -> not [r]"],
}

# Rules that only save time, and without which the slower way gives the same verdicts.
SHORTCUTS = {
    "matched(S) :- examined(S).",
    "direct(S,Z) :- follows(S,I,Z).",
    "screened(S) :- undecided(S,Z), undecided(S,Other), Z < Other.",
}
# Rules that only `ClingoEngine.conditions` depends on.
IDLE = {
    "called(I,I) :- implication(I,S), cite.",
    "offered(I,U,root) :- middle(I,U).",  # condition 1 holds too
}


def rules_of(name):
    return re.findall(r"^[a-z][^%]*?:-[^%]*?\.$", solver.encoding(name), re.MULTILINE)


@cache
def problems():
    def sides(rule):
        return rule.antecedent, rule.consequent, rule.negated

    return [
        (ground(parse_knowledge(text), VOCABULARY), rule_table([sides(parse_rule(rule)) for rule in rules]))
        for text, rules in CASES.items()
    ]


def disagree(criteria):
    return any(compare_engines(*problem, each).disputed.any() for each in criteria for problem in problems())


def test_the_engines_agree_while_nothing_is_broken():
    assert not disagree(solver.CRITERIA)


@pytest.mark.parametrize("name", sorted({name for names in solver.CRITERIA.values() for name in names}))
def test_every_rule_is_missed(name, break_encoding):
    criteria = [criterion for criterion, names in solver.CRITERIA.items() if name in names]
    rules, unnoticed = rules_of(name), set()
    assert len(rules) == solver.encoding(name).count(":-")
    for rule in rules:
        break_encoding(name, rule, f"{rule[:-1]}; never. #defined never/0.")
        if not disagree(criteria):
            unnoticed.add(" ".join(rule.split()))
    assert unnoticed == {" ".join(rule.split()) for rule in rules} & (SHORTCUTS | IDLE)


@pytest.mark.parametrize(
    ("name", "old", "new"),
    [
        ("determined", ", A != Z.", "."),
        ("closure", "determined(U,Z), member(Y,Z)", "determined(U,Z)"),
        ("one_step", ", V != Z.", "."),
        ("statements", "right(I,A), not negated(I)", "right(I,A)"),
        ("statements", "asserts(I,A), not needs(I,A)", "asserts(I,A)"),
        ("definition4", "stands_for(U,W,V), not", "value(W,V), not"),
        ("negation", "negated(I), holds(C,B) : right(I,B).", "negated(I)."),
        ("links", ", Other = Z : member(S,Other).", "."),
    ],
)
def test_a_rule_that_says_too_much_is_noticed(name, old, new, break_encoding):
    break_encoding(name, old, new)
    assert disagree(solver.CRITERIA)
