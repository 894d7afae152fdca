import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbr.core.items import Item
from kbr.core.vocabulary import Vocabulary
from kbr.engines.native.engine import NativeEngine
from kbr.io.knowledge import parse_knowledge
from kbr.knowledge.grounding import ground
from tests import naive, strategies
from tests.strategies import VOCABULARY, criteria, ids, knowledge_texts, rule_table

pytestmark = pytest.mark.usefixtures("both_modes")

rule_lists = st.lists(strategies.rules(), max_size=8)


def engine_for(text):
    theory = ground(parse_knowledge(text), VOCABULARY)
    return NativeEngine(theory), naive.implications_of(theory)


def named(rows):
    return [frozenset(VOCABULARY.items(row)) for row in rows.rows()]


@given(knowledge_texts, rule_lists, criteria)
def test_verdicts_follow_the_definitions(text, rules, criterion):
    engine, implications = engine_for(text)
    expected = [naive.redundant_items(x, y, implications, criterion, negated) for x, y, negated in rules]
    assert named(engine.verdicts(rule_table(rules), criterion).items) == expected
    assert engine.redundant(rule_table(rules), criterion).tolist() == list(map(bool, expected))


@given(knowledge_texts, rule_lists)
def test_the_criteria_are_nested(text, rules):
    engine, table = engine_for(text)[0], rule_table(rules)
    assert (engine.redundant(table, "definition4") <= engine.redundant(table, "closure")).all()
    assert (engine.redundant(table, "closure") <= engine.redundant(table, "algorithm1")).all()


@given(knowledge_texts, strategies.rules(negatives=False))
def test_conditions(text, rule):
    engine, implications = engine_for(text)
    found = {(way.number, VOCABULARY[way.item]) for way in engine.conditions(ids(rule[0]), ids(rule[1]))}
    assert found == naive.conditions(rule[0], rule[1], implications)


@given(knowledge_texts, strategies.rules())
def test_closure_and_derivations(text, rule):
    engine, implications = engine_for(text)
    start, under_test = rule[0], rule[0] | rule[1]
    added = [addition.atom for addition in engine.closure(ids(start), ids(under_test))]
    assert start | set(engine.theory.items(added)) == naive.closure(start, implications, under_test)
    for atom in range(engine.theory.atom_count):
        fired = engine.derive(ids(start), ids(under_test), [atom])
        reached = start if fired is not None else naive.closure(start, implications, under_test)
        for left, right, _ in (implications[index] for index in fired or ()):
            assert naive.holds(left, reached)
            reached |= naive.given(right, under_test)
        assert naive.holds({engine.theory.item(atom)}, reached) == (fired is not None)


@given(knowledge_texts, rule_lists, criteria)
def test_the_statements_blamed_suffice(text, rules, criterion):
    engine, implications = engine_for(text)
    for (x, y, negated), blamed in zip(
        rules, engine.because(rule_table(rules), criterion).rows(), strict=True
    ):
        used = naive.implications_of(
            engine.theory.keeping(i for i in engine.theory.implications if i.statement in blamed)
        )
        expected = naive.redundant_items(x, y, implications, criterion, negated)
        if not (negated and naive.denied(frozenset(), x | y, implications)):
            assert naive.redundant_items(x, y, used, criterion, negated) == expected
        elif naive.denied(x, y, implications):  # one way to the contradiction is blamed, of maybe several
            assert naive.denied(frozenset(), x | y, used)
        needs_no_statement = negated and naive.denied(x, y, [])  # the rule itself names two rivals
        assert bool(blamed) == bool(expected) or (needs_no_statement and not blamed)


@given(knowledge_texts, st.lists(strategies.rules(negatives=False), max_size=8))
def test_cores(text, rules):
    engine, implications = engine_for(text)
    cores = zip(*map(named, engine.cores(rule_table(rules))), strict=True)
    assert list(cores) == [naive.core(x, y, implications) for x, y, _ in rules]


@given(knowledge_texts, rule_lists)
def test_surprises(text, rules):
    engine, implications = engine_for(text)
    expected = [naive.is_surprise(x, y, implications, negated) for x, y, negated in rules]
    assert engine.surprises(rule_table(rules)).tolist() == expected


def test_a_long_chain_needs_no_recursion():
    knowledge = parse_knowledge("\n".join(f"[n{link}] -> [n{link + 1}]" for link in reversed(range(10_000))))
    engine = NativeEngine(ground(knowledge, Vocabulary.of([Item("", "n0"), Item("", "n10000")])))
    assert engine.derive([0], [0, 1], [1]) == list(reversed(range(10_000)))
