from dataclasses import replace

import pytest

from kbr.core.items import Item
from kbr.core.vocabulary import Vocabulary
from kbr.engines.native.engine import NativeEngine
from kbr.engines.proving import prove_closure
from kbr.io.knowledge import parse_knowledge
from kbr.knowledge.grounding import ground
from kbr.knowledge.reading import parse_rule, parse_template
from kbr.proofs import Checker, Line, Proof, ProofError

KNOWLEDGE = parse_knowledge("[a] -> [b]\nlast: [b], [c] -> [d], [e]", "k.kbr")


def line(text, by="statement", *cites):
    parsed = parse_template(text)
    left, right = (tuple(term.items[0] for term in side) for side in (parsed.left, parsed.right))
    return Line(left, right, by, cites or ((1,) if by == "statement" else ()), parsed.negated)


def check(knowledge, *lines, cased=()):
    knowledge = parse_knowledge(knowledge) if isinstance(knowledge, str) else knowledge
    return Checker(knowledge, cased).check(Proof(lines, knowledge))


def strikes(lemma, item, text, criterion="closure"):
    rule = parse_rule(text)
    (item,) = line(f"-> {item}").right
    return lemma.strikes(
        item, frozenset(rule.antecedent), frozenset(rule.consequent), rule.negated, criterion
    )


def proof_of(knowledge, start, goal):
    vocabulary = Vocabulary.of(Item("", name) for name in [*start, goal])
    *start, goal = (vocabulary.find(Item("", name)) for name in [*start, goal])
    theory = ground(knowledge, vocabulary)
    return prove_closure(NativeEngine(theory), start, start, [goal])


@pytest.fixture
def proof():
    return proof_of(KNOWLEDGE, "acz", "d")


def test_a_proof_prints_as_numbered_lines(proof):
    assert str(proof).splitlines() == [
        "1. [a] -> [b]             statement k.kbr:1",
        "2. [a], [c] -> [b], [c]   augmentation of 1",
        "3. [b], [c] -> [d]        statement last (k.kbr:2): [b], [c] -> [d], [e]",
        "4. [a], [c] -> [d]        transitivity of 2 and 3",
    ]


def test_a_goal_that_is_given_follows_by_reflexivity():
    proof = proof_of(KNOWLEDGE, "az", "a")
    assert str(proof) == "1. [a] -> [a]   reflexivity"
    assert not strikes(check(KNOWLEDGE, *proof.lines), "[a]", "[a] -> [z]", "algorithm1")


@pytest.mark.parametrize("number", range(4))
@pytest.mark.parametrize(
    "change",
    [
        lambda line: line._replace(left=line.left[1:]),
        lambda line: line._replace(right=(*line.right, Item("", "z"))),
        lambda line: line._replace(left=line.right, right=line.left),
        lambda line: line._replace(negated=True),
        lambda line: line._replace(by="reflexivity", cites=()),
        lambda line: line._replace(by="assumption"),
        lambda line: line._replace(cites=tuple(cited + 1 for cited in line.cites)),
        lambda line: line._replace(cites=tuple(cited - 4 for cited in line.cites)),
    ],
)
def test_a_changed_step_is_rejected(proof, number, change):
    lines = list(proof.lines)
    lines[number] = change(lines[number])
    with pytest.raises(ProofError, match=f"step {number + 1},"):
        check(KNOWLEDGE, *lines)


@pytest.mark.parametrize("number", range(3))
def test_a_dropped_line_is_rejected(proof, number):
    with pytest.raises(ProofError):
        check(KNOWLEDGE, *proof.lines[:number], *proof.lines[number + 1 :])


def test_an_empty_or_circular_proof_is_rejected():
    with pytest.raises(ProofError, match="no lines"):
        check(KNOWLEDGE)
    with pytest.raises(ProofError):
        check(KNOWLEDGE, line("[a] -> [z]", "augmentation", 1))


def test_the_checker_reads_its_own_knowledge_and_not_that_of_the_proof(proof):
    changed = parse_knowledge("[a], [z] -> [b]\n[b], [c] -> [d], [e]")
    with pytest.raises(ProofError, match="no case of the statement"):
        Checker(changed).check(replace(proof, knowledge=KNOWLEDGE))


@pytest.mark.parametrize(
    ("statement", "case", "accepted"),
    [
        ("[a].[x | y] -> [b]", "[A].[Y] -> [b]", True),
        ("[a].[x | y] -> [b]", "[a].[z] -> [b]", False),
        ("[a].[x] -> [b]", "[a=x] -> [b]", True),
        ("[a].[x] -> [b]", "[a].[*] -> [b]", False),
        ("[age].[..17] -> [b]", "[age].[5..17] -> [b]", True),
        ("[age].[..17] -> [b]", "[age].[5..18] -> [b]", False),
        ("[age].[..17] -> [b]", "[size].[5] -> [b]", False),
        ("[b] -> [age].[..17]", "[b] -> [age].[5]", False),
        ("[a] <-> [b], [c]", "[b], [c] -> [a]", True),
        ("[a] <-> [b], [c]", "[b] -> [a]", False),
        ("[a] -> [b]", "[b] -> [a]", False),
        ("[zip].[*] -> [city].[*]", "[zip].[1] -> [city].[x], [city].[*]", True),
        ("[zip].[*] -> [city].[*]", "[zip].[1] -> [state].[x]", False),
        ("[a] -> [city].[x]", "[a] -> [city].[*]", False),
        ("[a] -> not [b], [c]", "[a] -> not [b], [c]", True),
        ("[a] -> not [b], [c]", "[a] -> not [b]", False),
        ("[a] -> not [b]", "[a] -> [b]", False),
    ],
)
def test_a_cited_line_must_be_a_case_of_the_statement(statement, case, accepted):
    if accepted:
        assert check(statement, line(case)).right == set(line(case).right)
    else:
        with pytest.raises(ProofError):
            check(statement, line(case))


def test_spelling_decides_between_items_that_differ_only_in_case():
    cased = [Item("gene", "Aa"), Item("gene", "aa")]
    assert check("[gene].[Aa] -> [b]", line("[gene].[Aa] -> [b]"), cased=cased).left == {cased[0]}
    with pytest.raises(ProofError):
        check("[gene].[Aa] -> [b]", line("[gene].[aa] -> [b]"), cased=cased)


def test_nothing_follows_from_an_absence():
    knowledge, denial = "[a] -> not [b]\n[b] -> [c]", line("[a] -> not [b]")
    with pytest.raises(ProofError):
        check(knowledge, denial, line("[b] -> [c]", "statement", 2), line("[a] -> [c]", "transitivity", 1, 2))
    with pytest.raises(ProofError):
        check(knowledge, denial, line("[a], [c] -> not [b], [c]", "augmentation", 1))


@pytest.mark.parametrize(
    ("rule", "criteria"),
    [
        ("[a], [c] -> [d]", {"closure", "algorithm1"}),
        ("[a] -> [c], [d]", {"closure", "algorithm1"}),
        ("[a], [c], [d] -> not [z]", {"closure", "algorithm1"}),
        ("[a], [d] -> [c]", {"algorithm1"}),
        ("[a] -> [d]", set()),
        ("[a], [c] -> [z]", set()),
        ("[a], [c] -> not [d]", set()),
    ],
)
def test_a_sound_proof_serves_only_the_rules_and_criteria_that_it_fits(proof, rule, criteria):
    lemma = check(KNOWLEDGE, *proof.lines)
    assert {c for c in ("closure", "definition4", "algorithm1") if strikes(lemma, "[d]", rule, c)} == criteria


def test_a_wildcard_takes_its_value_from_the_set_under_test():
    lemma = check(
        "[a] -> [city].[*]\n[city].[x] -> [b]",
        line("[a] -> [city].[x]"),
        line("[city].[x] -> [b]", "statement", 2),
        line("[a] -> [b]", "transitivity", 1, 2),
    )
    assert strikes(lemma, "[b]", "[a] -> [b], [city].[x]")
    assert not strikes(lemma, "[b]", "[a] -> [b]")
    assert not strikes(lemma, "[b]", "[a], [b] -> [city].[x]")


@pytest.mark.parametrize("link", ["[a{0}] -> [a{1}]", "-> [b{0}]\n[b{0}], [a{0}] -> [a{1}]"])
def test_a_proof_grows_as_its_chain_does(link):
    steps = 10_000 // len(link.splitlines())
    knowledge = parse_knowledge("\n".join(link.format(step, step + 1) for step in range(steps)))
    proof = proof_of(knowledge, ["a0"], f"a{steps}")
    assert strikes(check(knowledge, *proof.lines), f"[a{steps}]", f"[a0] -> [a{steps}]")
    assert len(proof.statements) == 10_000
    assert sum(len(line.left) + len(line.right) for line in proof.lines) < 10 * len(knowledge)
