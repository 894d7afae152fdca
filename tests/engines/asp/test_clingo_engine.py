"""The clingo engine against the definitions read literally."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbr.core.items import Item, format_rule
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.engines.asp import engine
from kbr.engines.asp.engine import ClingoEngine, ReferenceEngine
from kbr.engines.asp.solver import Solver, SolverError, answer_in_child, program
from kbr.engines.protocol import Sides
from kbr.io.knowledge import parse_knowledge
from kbr.knowledge.grounding import ground
from tests import naive, strategies
from tests.strategies import VOCABULARY, criteria, ids, knowledge_texts, rule_table

rule_lists = st.lists(strategies.rules(), max_size=25)
itemsets = st.frozensets(strategies.items, max_size=4)


def theory_of(text, vocabulary=VOCABULARY):
    return ground(parse_knowledge(text), vocabulary)


def assert_verdicts(text, rules, criterion):
    theory, table = theory_of(text), rule_table(rules)
    implications = naive.implications_of(theory)
    expected = [ids(naive.redundant_items(x, y, implications, criterion, neg)) for x, y, neg in rules]
    verdicts = ClingoEngine(theory).verdicts(table, criterion)
    assert list(verdicts.items.rows()) == expected
    assert verdicts.redundant.tolist() == list(map(bool, expected))
    assert ClingoEngine(theory).redundant(table, criterion).tolist() == verdicts.redundant.tolist()


@given(knowledge_texts, rule_lists, criteria)
def test_the_reference_encodings_follow_the_definitions(text, rules, criterion):
    theory = theory_of(text)
    implications = naive.implications_of(theory)
    expected = [ids(naive.redundant_items(x, y, implications, criterion, neg)) for x, y, neg in rules]
    assert list(ReferenceEngine(theory).verdicts(rule_table(rules), criterion).items.rows()) == expected


@settings(max_examples=40)
@given(knowledge_texts, rule_lists, criteria)
def test_verdicts_that_are_looked_up_in_a_table_of_sets(text, rules, criterion):
    def is_worth_a_table(_, table, criterion):
        return criterion != "definition4" and table.antecedent.any()

    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(ClingoEngine, "_is_worth_a_table", is_worth_a_table)
        assert_verdicts(text, rules, criterion)


@given(knowledge_texts, rule_lists, criteria)
def test_verdicts_follow_the_definitions(text, rules, criterion):
    assert_verdicts(text, rules, criterion)


@settings(max_examples=15)
@given(knowledge_texts, rule_lists, criteria)
def test_verdicts_do_not_depend_on_the_batches(text, rules, criterion):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(engine, "_MOST_RULES_IN_A_BATCH", 7)
        patch.setattr(engine, "_ATOMS_IN_A_BATCH", 100)
        assert_verdicts(text, rules, criterion)


def test_a_large_table_is_judged_in_child_processes(monkeypatch):
    monkeypatch.setattr(engine, "_MOST_RULES_IN_PROCESS", 1)
    monkeypatch.setattr(engine, "Solver", None)
    p, q, r = ({Item("", name)} for name in "pqr")
    assert_verdicts("[p] -> [q]", [(p, q, False), (q, p, False), (p | q, r, True)], "closure")
    assert_verdicts("", [(p, q, False), (q, p, False)], "closure")


@given(knowledge_texts, strategies.rules(negatives=False))
def test_conditions_follow_definition_4(text, rule):
    theory, (x, y, _) = ClingoEngine(theory_of(text)).theory, rule
    implications = naive.implications_of(theory)
    found = ClingoEngine(theory).conditions(ids(x), ids(y))
    assert {(number, theory.item(item)) for number, _, item in found} == naive.conditions(x, y, implications)
    for number, cited, item in found:
        assert (number, theory.item(item)) in naive.conditions(x, y, [implications[i] for i in cited])


@given(knowledge_texts, itemsets, itemsets)
def test_each_addition_rests_on_those_before_it(text, start, others):
    theory, under_test = ClingoEngine(theory_of(text)).theory, start | others
    implications, known = naive.implications_of(theory), set(start)
    for atom, implication in ClingoEngine(theory).closure(ids(start), ids(under_test)):
        left, right, negated = implications[implication]
        assert not negated
        assert naive.holds(left, known)
        assert theory.item(atom) in naive.given(right, under_test) - known
        known.add(theory.item(atom))
    assert known == naive.closure(start, implications, under_test)


@given(knowledge_texts, itemsets, itemsets, st.data())
def test_a_derivation_reaches_its_goals_if_any_can(text, start, others, data):
    theory, under_test = ClingoEngine(theory_of(text)).theory, start | others
    implications = naive.implications_of(theory)
    closure = naive.closure(start, implications, under_test)
    reachable = [atom for atom in range(theory.atom_count) if naive.holds({theory.item(atom)}, closure)]
    pool = reachable if reachable and data.draw(st.booleans()) else range(theory.atom_count)
    goals = data.draw(st.lists(st.sampled_from(pool), max_size=3, unique=True))
    steps = ClingoEngine(theory).derive(ids(start), ids(under_test), goals)
    assert (steps is not None) == (set(goals) <= set(reachable))
    known = set(start)
    for left, right, _ in map(implications.__getitem__, steps or []):
        assert naive.holds(left, known)
        known |= naive.given(right, under_test)
    assert steps is None or naive.holds(theory.items(goals), known)


@settings(max_examples=60)
@given(knowledge_texts, strategies.rules(), criteria)
def test_minimal_statement_sets_match_brute_force(text, rule, criterion):
    theory, (x, y, negated) = theory_of(text), rule

    def suffices(statements):
        kept = theory.keeping(each for each in theory.implications if each.statement in statements)
        return naive.redundant_items(x, y, naive.implications_of(kept), criterion, negated)

    enough = list(filter(suffices, naive.subsets(range(len(theory.knowledge)), least=0)))
    minimal = sorted(tuple(sorted(each)) for each in enough if not any(other < each for other in enough))
    question = (Sides(ids(x), ids(y), negated), criterion)
    assert sorted(ClingoEngine(theory).minimal_statement_sets(*question)) == minimal
    fewest = ClingoEngine(theory).fewest_statements(*question)
    assert fewest in ([each for each in minimal if len(each) == min(map(len, minimal))] or [None])


def test_the_fewest_statements_need_not_be_the_first_to_fire():
    theory = theory_of(
        "[p] -> [a].[1]\n[p] -> [b].[1]\n[a].[1], [b].[1] -> [q]\n[p] -> [r], [c].[1]\n[r], [c].[1] -> [q]"
    )
    rule = (Sides(ids({Item("", "p")}), ids({Item("", "q")})), "closure")
    assert ClingoEngine(theory).fewest_statements(*rule) == (3, 4)
    assert sorted(ClingoEngine(theory).minimal_statement_sets(*rule)) == [(0, 1, 2), (3, 4)]


FOUR = [Item("", name) for name in "pqrs"]
lefts, rights = (st.sets(st.sampled_from(FOUR), min_size=least, max_size=3).map(sorted) for least in (0, 1))


@settings(max_examples=30)
@given(st.lists(st.tuples(lefts, rights, st.integers(0, 5).map(lambda n: n == 5)), max_size=5))
def test_the_closure_is_what_the_three_axioms_give(statements):
    theory = theory_of("\n".join(format_rule(*each) for each in statements), Vocabulary.of(FOUR))
    facts = ClingoEngine(theory).knowledge_facts
    literal = Solver(program(["axioms"], facts, "implies/2"), "--const=items=4").answer().rows("implies", 2)
    every_set = "context(0..15). start(C,A) :- context(C), A = 0..3, C & 2**A > 0."
    closures = Solver(program(["statements", "armstrong"], facts + every_set, "holds/2")).answer()
    closure = np.zeros(16, int)
    for start, atom in closures.rows("holds", 2):
        closure[start] |= 1 << atom
    assert literal.tolist() == [[x, y] for x in range(16) for y in range(16) if y & closure[x] == y]


def test_a_long_chain():
    links = 3_000
    items = [Item("", f"{number:04}") for number in range(links + 1)]
    lines = [format_rule([items[number]], [items[number + 1]]) for number in reversed(range(links))]
    vocabulary = Vocabulary.of(items)
    clingo = ClingoEngine(theory_of("\n".join(lines), vocabulary))
    rules = RuleTable.from_sides(vocabulary, Ragged.of([[0], [links]]), Ragged.of([[links], [0]]))
    assert clingo.redundant(rules, "closure").tolist() == [True, False]
    assert clingo.derive([0], [0], [links]) == list(reversed(range(links)))
    assert clingo.fewest_statements(Sides([0], [links]), "closure") == tuple(range(links))


@pytest.mark.parametrize("run", [Solver, answer_in_child])
@pytest.mark.parametrize("text", ["p :- q.", "p("], ids=["warning", "error"])
def test_whatever_clingo_complains_of_is_a_fault(run, text):
    with pytest.raises(SolverError, match=r"does not occur|syntax error"):
        run(text)


def test_facts_of_format_1_run_with_the_encodings_that_were_released():
    facts = (
        "implication(0,0). left(0,1,0). right(0,1). member(1,0). member(2,0..1). member(3,1). rule(0,1,3,2)."
    )
    names = ["statements", "one_step", "armstrong", "determined", "closure", "negation", "verdicts"]
    assert Solver(program(names, facts, "redundant_item/2")).answer().rows("redundant_item", 2).tolist() == [
        [0, 1]
    ]


@pytest.mark.parametrize("name", ["1_definition4", "2_closure", "3_algorithm1"])
def test_a_reference_encoding_stands_alone(name):
    facts = (
        "implication(0,0). left(0,1,0). right(0,1). member(1,0). member(2,0..1). member(3,1). rule(0,1,3,2)."
    )
    assert Solver(program([name], facts, "redundant_item/2")).answer().text == "(redundant_item(0,1),)"
