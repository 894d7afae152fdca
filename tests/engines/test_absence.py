"""Negated conditions, one value in a row, and comparisons: against the definitions, and against models."""

import operator
from dataclasses import replace
from itertools import product

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kbr
from kbr.core.items import Item, format_rule
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.engines.asp.engine import ClingoEngine, ReferenceEngine
from kbr.engines.native.engine import NativeEngine
from kbr.engines.protocol import Sides
from kbr.engines.proving import Prover
from kbr.engines.verification import compare_engines
from kbr.knowledge.grounding import ground
from kbr.proofs import Checker, Line, Proof, ProofError

BASKET = [Item("", name) for name in "pqr"]
COLUMN = [Item("c", value) for value in "xyz"]
LIST = [Item("l", value) for value in "xy"]
ITEMS = BASKET + COLUMN + LIST
VOCABULARY = replace(Vocabulary.of(ITEMS), multi_valued=frozenset("l"))
# Every row that a table can have. A table satisfies these laws just when each of its rows does.
ROWS = [
    frozenset(filter(None, chosen))
    for chosen in product([None, *COLUMN], *([None, item] for item in BASKET + LIST))
]

items = st.sampled_from(ITEMS)
literals = items | items.map(lambda item: item.absence)
laws = st.tuples(
    st.lists(literals, max_size=2, unique=True),
    st.lists(items, min_size=1, max_size=2, unique=True) | st.lists(items, min_size=1, max_size=1),
    st.booleans(),
)
theories = st.lists(laws, min_size=1, max_size=6)
rules = st.tuples(st.lists(items, min_size=2, max_size=4, unique=True), st.integers(1, 3), st.booleans()).map(
    lambda drawn: (
        drawn[0][: min(drawn[1], len(drawn[0]) - 1)],
        drawn[0][min(drawn[1], len(drawn[0]) - 1) :],
        drawn[2],
    )
)


def text_of(laws):
    return "\n".join(format_rule(*law) for law in laws)


def steps_of(laws):
    """All that adds to a closure, read from the manual: a left side, and the literals that it gives."""
    steps = [(set(left), set(right)) for left, right, negated in laws if not negated]
    steps += [(set(left), {right[0].absence}) for left, right, negated in laws if negated and len(right) == 1]
    return steps + [({one}, {other.absence}) for one in COLUMN for other in COLUMN if one != other]


def closure(start, laws):
    held = set(start)
    while new := {z for left, right in steps_of(laws) if left <= held for z in right} - held:
        held |= new
    return held


def is_contradictory(held, laws):
    is_denied = any(negated and held.issuperset(left + right) for left, right, negated in laws)
    return is_denied or len(held.intersection(COLUMN)) > 1


def redundant_items(x, y, negated, laws):
    """Under `closure`. Of a negative rule, only the conditions."""
    found = {z for z in x if z in closure(set(x) - {z}, laws)}
    return found if negated else found | {z for z in y if z in closure({*x, *y} - {z}, laws)}


def meets(row, literals):
    return all(z.absent not in row if z.absent else z in row for z in literals)


def holds_in(row, left, right, negated):
    return not meets(row, left) or meets(row, right) != negated


def models_of(laws):
    return [row for row in ROWS if all(holds_in(row, *law) for law in laws)]


def ids(items):
    return sorted(map(VOCABULARY.find, items))


def table_of(rules):
    left, right = (Ragged.of(ids(rule[side]) for rule in rules) for side in (0, 1))
    return RuleTable.from_sides(VOCABULARY, left, right, negated=np.array([rule[2] for rule in rules]))


@settings(max_examples=60)
@given(theories, st.lists(rules, min_size=1, max_size=6))
def test_the_engines_follow_the_definitions_and_prove_only_what_is_true(laws, rules):
    theory, table = ground(kbr.parse_knowledge(text_of(laws)), VOCABULARY), table_of(rules)
    native, clingo = NativeEngine(theory), ClingoEngine(theory)
    verdicts = list(native.verdicts(table, "closure").items.rows())
    assert list(clingo.verdicts(table, "closure").items.rows()) == verdicts
    assert list(ReferenceEngine(theory).verdicts(table, "closure").items.rows()) == verdicts

    models = models_of(laws)
    for (x, y, negated), found in zip(rules, verdicts, strict=True):
        denied = {z for z in theory.items(found) if negated and z in y}
        assert set(theory.items(found)) - denied == redundant_items(x, y, negated, laws)
        if negated and not is_contradictory(closure(x, laws), laws):
            assert bool(denied) == is_contradictory(closure(x + y, laws), laws)
        for item in found:
            for engine in (native, clingo) if item == found[0] else (native,):
                proof = Prover(engine, "closure").prove(Sides(ids(x), ids(y), negated), item).proof
                assert all(holds_in(row, *line[:2], line.negated) for line in proof.lines for row in models)
                assert Proof.from_json(proof.to_json(), theory.knowledge) == proof


@settings(max_examples=25)
@given(theories, st.lists(rules, min_size=1, max_size=6), st.sampled_from(["definition4", "algorithm1"]))
def test_the_other_criteria_agree_and_have_proofs(laws, rules, criterion):
    theory, table = ground(kbr.parse_knowledge(text_of(laws)), VOCABULARY), table_of(rules)
    assert not compare_engines(theory, table, criterion).disputed.any()
    native = NativeEngine(theory)
    found = native.verdicts(table, criterion).items
    Prover(native, criterion).prove_each(table.take(found.owners), found.values)
    assert (native.because(table, criterion).values >= 0).all()


@settings(max_examples=40)
@given(theories, laws)
def test_what_diff_calls_implied_holds_in_every_model(laws, added):
    def without_lists(law):
        return not any((z.absent or z) in LIST for z in law[0] + law[1])

    laws = list(filter(without_lists, laws))
    result = kbr.diff(kbr.parse_knowledge(text_of(laws)), kbr.parse_knowledge(text_of([*laws, added])))
    assert result.format(full=True)
    if result.equivalent and without_lists(added):
        assert all(holds_in(row, *added) for row in models_of(laws))


@settings(max_examples=40)
@given(theories)
def test_a_minimal_cover_has_the_same_closures(laws):
    def closures(text):
        engine = NativeEngine(ground(kbr.parse_knowledge(text), VOCABULARY))
        added = ([atom for atom, _ in engine.closure(ids(row), ids(row))] for row in ROWS[::5])
        return [{atom for atom in atoms if atom < len(VOCABULARY)} for atoms in added]

    assert closures(kbr.format_knowledge(text_of(laws), minimize=True)) == closures(text_of(laws))


OPERATORS = {
    "<": operator.lt,
    "<=": operator.le,
    "=": operator.eq,
    "!=": operator.ne,
    ">=": operator.ge,
    ">": operator.gt,
}
SPANS = {"0..1": (0, 1), "2": (2,), "3..4": (3, 4), "1..3": (1, 2, 3)}


@pytest.mark.parametrize("sign", OPERATORS)
def test_two_bins_settle_a_comparison_just_when_all_their_numbers_do(sign):
    first, second = ["0..1", "2", "3..4"], ["1..3", "2", "0..1"]
    defined = Item("", "d")
    vocabulary = Vocabulary.of([defined, *(Item("a", v) for v in first), *(Item("b", v) for v in second)])
    theory = ground(kbr.parse_knowledge(f"[d] := [a].[*] {sign} [b].[*]"), vocabulary)
    expected = set()
    for one, other in product(first, second):
        outcomes = {OPERATORS[sign](*pair) for pair in product(SPANS[one], SPANS[other])}
        for negated in (False, True):
            line = Line((Item("a", one), Item("b", other)), (defined,), "statement", (1,), negated)
            assert is_accepted(line, theory.knowledge) == (outcomes == {not negated})
            expected |= {str(line)} if outcomes == {not negated} else set()
    for engine in NativeEngine(theory), ClingoEngine(theory):
        assert set(map(engine.theory.spell, engine.theory.implications)) == expected


def is_accepted(line, knowledge):
    try:
        return bool(Checker(knowledge).check(Proof((line,), knowledge)))
    except ProofError:
        return False


@pytest.mark.parametrize(
    ("one", "other", "accepted"),
    [
        (("c", "x"), ("c", "y"), True),
        (("c", "x"), ("C", "X"), False),
        (("c", "x"), ("d", "y"), False),
        (("", "x"), ("", "y"), False),
        (("c", "x"), ("c", ""), False),
        (("n", "1..5"), ("n", "5..9"), False),
        (("n", "5"), ("n", "5.0"), False),
        (("n", "(0,5]"), ("n", "(5,9]"), True),
        (("n", "2024-01"), ("n", "2024-01-31"), False),
        (("n", "2024-01"), ("n", "2024-02-01.."), True),
        (("made", "x"), ("made", "y"), False),
    ],
)
def test_all_three_readers_agree_on_which_values_are_rivals(one, other, accepted):
    one, other = Item(*one), Item(*other)
    knowledge = kbr.parse_knowledge(f"[made].[x] := [p]\nnot {other} -> [z]")
    assert is_accepted(Line((one,), (other,), "one-value", negated=True), knowledge) == accepted
    result = kbr.closure([one], knowledge)
    assert result.agrees
    assert (Item("", "z") in result.items) == accepted


def test_a_statement_is_no_case_without_its_negated_condition():
    knowledge = kbr.parse_knowledge("[bird], not [penguin | kiwi] -> [flies]")
    bird, penguin, kiwi, flies = (Item("", name) for name in ("bird", "penguin", "kiwi", "flies"))

    def accepts(*left):
        return is_accepted(Line(left, (flies,), "statement", (1,)), knowledge)

    assert accepts(bird, penguin.absence, kiwi.absence)
    assert not any([accepts(bird), accepts(bird, penguin.absence), accepts(bird, penguin, kiwi)])
