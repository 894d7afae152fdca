"""Both engines' proofs pass the checker. KBR_PROOF_CASES sets how many random cases are tried."""

import os
import random

import pytest

from kbr.core.items import Item
from kbr.engines.asp.engine import ClingoEngine
from kbr.engines.native.engine import NativeEngine
from kbr.engines.protocol import Sides
from kbr.engines.proving import Prover
from kbr.io.knowledge import parse_knowledge
from kbr.knowledge.grounding import ground
from kbr.proofs import Checker, Proof
from tests import naive
from tests.strategies import ITEMS, VOCABULARY, WILDCARDS, ids, rule_table

CASES = int(os.environ.get("KBR_PROOF_CASES", "300"))
RULES_PER_KNOWLEDGE = 10
CRITERIA = ["closure", "definition4", "algorithm1"]

PLAIN = [*map(str, ITEMS), "[P]", "[a=1]", "[link]", "[a].[3]"]
CONCLUDED = [*PLAIN, *map(str, WILDCARDS)]
GIVEN = [*CONCLUDED, "[a].[1 | 2]", "[b].[..1]", "[c].[1..]", "[a].[2..3]", "[p | q]"]


def random_statement(rng):
    def side(terms, least=1):
        return ", ".join(rng.sample(terms, rng.choice([least, 1, 1, 1, 2, 2, 3])))

    kind = rng.random()
    if kind < 0.12:
        return f"{side(GIVEN, 0)} -> not {side(PLAIN)}"
    if kind < 0.25:
        return f"{side(CONCLUDED)} <-> {side(CONCLUDED)}"
    return f"{side(GIVEN, 0)} -> {side(CONCLUDED)}"


def random_rule(rng):
    both = rng.sample(ITEMS, rng.randint(2, 5))
    cut = rng.randint(1, len(both) - 1)
    return frozenset(both[:cut]), frozenset(both[cut:]), rng.random() < 0.2


def random_problem(seed):
    rng = random.Random(seed)
    knowledge = parse_knowledge("\n".join(random_statement(rng) for _ in range(rng.randint(1, 8))))
    return ground(knowledge, VOCABULARY), [random_rule(rng) for _ in range(RULES_PER_KNOWLEDGE)]


def assert_accepted(reason, rule, theory, criterion):
    """By a new checker, and after a trip through JSON."""
    proof = Proof.from_json(reason.proof.to_json(), theory.knowledge)
    assert Checker(theory.knowledge).check(proof).strikes(reason.item, *rule, criterion)


@pytest.mark.parametrize("make_engine", [NativeEngine, ClingoEngine])
def test_every_redundant_rule_gets_a_proof_that_passes(make_engine):
    proved = 0
    for seed in range(CASES // RULES_PER_KNOWLEDGE):
        theory, rules = random_problem(seed)
        criterion, implications = CRITERIA[seed % 3], naive.implications_of(theory)
        engine, table = make_engine(theory), rule_table(rules)
        prover, items = Prover(engine, criterion), engine.verdicts(table, criterion).items
        places = items._replace(values=prover.prove_each(table.take(items.owners), items.values))
        for rule, row in zip(rules, places.rows(), strict=True):
            expected = naive.redundant_items(*rule[:2], implications, criterion, rule[2])
            assert {prover.arguments[place].item for place in row} == expected, (seed, rule)
            for place in row:
                assert_accepted(prover.arguments[place], rule, theory, criterion)
            proved += bool(expected)
    print(f"{proved:,} of {CASES:,} cases were redundant, and proved")
    assert proved > CASES / 4


@pytest.mark.parametrize("criterion", CRITERIA)
def test_a_proof_strikes_just_the_items_that_the_definitions_do(criterion):
    """Every redundant item has a proof, and no proof made for one rule misleads about another."""
    for seed in range(100):
        theory, rules = random_problem(seed)
        implications, checker = naive.implications_of(theory), Checker(theory.knowledge)
        for other in CRITERIA:
            prover = Prover(NativeEngine(theory), other)
            for x, y, negated in rules:
                for item in naive.redundant_items(x, y, implications, other, negated):
                    prover.prove(Sides(ids(x), ids(y), negated), VOCABULARY.find(item))
            lemmas = {checker.check(reason.proof) for reason in prover.arguments}
            for x, y, negated in rules:
                expected = naive.redundant_items(x, y, implications, criterion, negated)
                struck = {
                    item
                    for item in [*ITEMS, Item("", "link")]
                    if any(lemma.strikes(item, x, y, negated, criterion) for lemma in lemmas)
                }
                assert struck == expected if other == criterion else struck <= expected, (seed, x, y)
