"""Three readings of the same statements: kbr's grounding, the expansion in ASP, and the checker's."""

import random
from dataclasses import replace
from functools import cache
from itertools import permutations

import numpy as np
import pytest

from kbr.core.items import Item
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.engines.asp.engine import ClingoEngine, ReferenceEngine
from kbr.engines.asp.expansion import EXPANSION, expand
from kbr.engines.native.engine import NativeEngine
from kbr.engines.proving import Prover
from kbr.knowledge.grounding import ground
from kbr.knowledge.reading import parse_statement
from kbr.knowledge.statements import Group, GroupsFile, Knowledge
from kbr.proofs import Checker, Line, Proof, ProofError
from kbr.pruning.safeguards.set_aside import without
from tests.engines.asp.test_broken_encodings import rules_of
from tests.strategies import ITEMS, WILDCARDS

DATES = [Item("t", "2024-01-05"), Item("u", "2024-02")]
VOCABULARY = Vocabulary.of(
    [*ITEMS, Item("kind", "x"), Item("shelf", "top"), Item("n", "(0,5]"), Item("n", "7"), *DATES]
)
PLAIN = [*map(str, VOCABULARY), "[P]", "[a=1]", "[link]", "[a].[3]", "[kind].[y]", "[d]", "[e].[f]"]
CONCLUDED = [*PLAIN, *map(str, WILDCARDS), "[kind].[*]", "[e].[*]"]
GIVEN = [*CONCLUDED, "[a].[1 | 2]", "[b].[..1]", "[n].[0..5]", "[n].[3..]", "[p | q]", "[kind].[x | y]"]
NEGATED = [
    f"not {term}" for term in ["[p]", "[link]", "[a].[1]", "[a=2]", "[b].[2 | 3]", "[n].[6..]", "[c].[*]"]
]
COMPARISONS = [
    "[a].[*] < [b].[*]",
    "[n].[*] >= [a].[*]",
    "[a].[*] != [b].[*]",
    "[t].[*] = [u].[*]",
    "[t].[*] < [a].[*]",
]
PAIRS = list(permutations(range(len(VOCABULARY)), 2))


@cache
def random_theory(seed):
    rng = random.Random(seed)

    def side(terms, least=1):
        return ", ".join(rng.sample(terms, rng.choice([least, 1, 1, 2, 3])))

    def groups():
        names = [Item("kind", "x"), Item("kind", "y"), Item("shelf", "top")]
        return tuple(Group(name, "a", tuple(rng.sample("pq12z", rng.randint(1, 4)))) for name in names)

    texts = [
        f"{side(GIVEN, 0)} -> {side(CONCLUDED)}",
        f"{side(GIVEN, 0)} -> not {side(PLAIN)}",
        f"{side(CONCLUDED)} <-> {side(CONCLUDED)}",
        f"{side(GIVEN)} ~ {side(GIVEN)}",
        f"{side(GIVEN)} ~ not {side([term for term in GIVEN if '*' not in term])}",
        f"{side(GIVEN)} after {side(GIVEN)}",
        f"{side(GIVEN + NEGATED)} -> {side(CONCLUDED)}",
        f"{side(GIVEN + NEGATED, 0)} -> not {rng.choice(['[p]', '[a].[1]', '[link]'])}",
        f"[g] := {side(NEGATED + PLAIN[:5])}",
        f"[h] := {rng.choice(COMPARISONS)}",
        f"together [{rng.choice('gh')}]",
        f"[d] := {side([term for term in GIVEN if term != '[d]' and '[e]' not in term])}",
        f"[e].[f] := {rng.choice([term for term in GIVEN if '[e]' not in term])}",
        f"together {rng.choice(GIVEN)}",
        f"together {rng.choice(['[d]', '[e].[*]', '[kind].[*]', '[shelf].[top]', '[n].[0..]'])}",
        f"given {rng.choice(GIVEN)}",
        'groups "kinds.csv"',
    ]
    statements = (parse_statement(text) for text in texts if rng.random() < 0.7)
    known = (replace(each, groups=groups()) if isinstance(each, GroupsFile) else each for each in statements)
    theory = ground(Knowledge(tuple(known)), VOCABULARY)
    parts = [
        each if each.negated else each._replace(right=(atom,))
        for each in theory.implications
        for atom in each.right
    ]
    dropped = {(frozenset(part.left), *part[1:]) for part in parts if rng.random() < 0.2}
    return without(theory, [part for part in parts if (frozenset(part.left), *part[1:]) in dropped])


@pytest.mark.parametrize("seed", range(60))
def test_the_readings_agree(seed):
    theory = random_theory(seed)
    native, clingo = NativeEngine(theory), ClingoEngine(theory)
    assert written_out(clingo.theory) == written_out(native.theory)

    rules = RuleTable.from_sides(VOCABULARY, *(Ragged.of([pair[side]] for pair in PAIRS) for side in (0, 1)))
    negated = seed % 3 == 0
    rules = replace(rules, negated=np.full(len(rules), negated))
    verdicts = list(native.verdicts(rules, "closure").items.rows())
    assert list(clingo.verdicts(rules, "closure").items.rows()) == verdicts
    assert list(ReferenceEngine(theory).verdicts(rules, "closure").items.rows()) == verdicts
    prover, items = Prover(native, "closure"), native.verdicts(rules, "closure").items
    places = prover.prove_each(rules.take(items.owners), items.values)
    assert tuple(prover.arguments[place].item for place in places) == theory.items(items.values.tolist())

    checker = Checker(theory.knowledge)

    def is_link(x, y, number):
        try:
            line = Line((VOCABULARY[x],), (VOCABULARY[y],), "link", (number,), negated)
            return checker.check(Proof((line,), theory.knowledge)).is_link
        except ProofError:
            return False

    numbers = range(1, len(theory.knowledge) + 1)
    accepted = [any(is_link(x, y, number) for number in numbers) for x, y in PAIRS]
    assert accepted == (native.linked(rules) >= 0).tolist()


def written_out(theory):
    implications = {(frozenset(left), frozenset(right), *rest) for left, right, *rest in theory.implications}
    ends = {
        (a, b, by, negated)
        for first, second, by, negated in theory.pairings
        for a in first
        for b in ([None] if second is None else second)
        if a != b
    }
    return implications, ends


@pytest.mark.parametrize("name", EXPANSION)
def test_every_rule_of_the_expansion_is_missed(name, break_encoding):
    def is_noticed():
        for theory in map(random_theory, range(300)):
            expanded, values = expand(theory)
            wildcards = {(w, v) for v, w in enumerate(theory.wildcard_of.tolist()) if w not in (-1, v)}
            if (written_out(expanded), set(values)) != (written_out(theory.with_absence_steps()), wildcards):
                return True
        return False

    rules = rules_of(name)
    assert rules
    unnoticed = []
    for rule in rules:
        break_encoding(name, rule, f"{rule[:-1]}; never. #defined never/0.")
        unnoticed += [] if is_noticed() else [rule]
    assert unnoticed == []
