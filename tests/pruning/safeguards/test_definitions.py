"""The safeguards against their definitions, and their promise, on random data."""

from collections import Counter
from fractions import Fraction

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kbr
from kbr.core.items import format_rule
from kbr.pruning import backing, cores, search
from kbr.pruning.arguments import Arguments
from kbr.pruning.verdicts import Outcome
from kbr.pruning.view import VerdictView
from kbr.runtime.threads import batches
from tests import naive, strategies
from tests.pruning.safeguards.definitions import Safeguards
from tests.strategies import criteria, dataset

pytestmark = pytest.mark.filterwarnings("ignore::kbr.KbrWarning")


@st.composite
def runs(draw):
    """Rows, knowledge and mining options. Some statements are mined, so that they are nearly true."""
    weighted = draw(
        st.lists(st.tuples(strategies.one_row, st.sampled_from([2, 15, 60])), min_size=5, max_size=10)
    )
    rows = [row for row, weight in weighted for _ in range(weight)]
    confidence, text = draw(st.sampled_from([0.3, 0.5, 0.7])), draw(strategies.knowledge_texts)
    mined = naive.rules({*rows}, 1, 0.5, max_length=3, max_consequent=1)
    beliefs = [*mined, *((frozenset(), {item}) for item in strategies.ITEMS)]
    beliefs = sorted(format_rule(sorted(x), sorted(y)) for x, y in beliefs)
    text = "\n".join([text, *draw(st.lists(st.sampled_from(beliefs), min_size=2, max_size=6))])
    extra = draw(
        st.sampled_from(
            [{"max_length": 4}, {"max_consequent": 1}, {"negative": True, "max_length": 3}, {"target": "[p]"}]
        )
    )
    mining = {"min_count": draw(st.sampled_from([1, 3])), "confidence": confidence, **extra}
    return rows, kbr.parse_knowledge(text), mining


def triples(rules):
    return [(frozenset(rule.antecedent), frozenset(rule.consequent), rule.negated) for rule in rules]


def twin_of(pruning, rows, mining):
    used, criterion = naive.implications_of(pruning.theory), pruning.options.criterion
    return Safeguards(rows, used, mining["confidence"], mining["min_count"], "target" in mining, criterion)


@settings(max_examples=60)
@given(runs(), criteria, st.sampled_from([1, 1, 3]))
def test_each_rule_has_the_outcome_and_the_core_defined(run, criterion, stride):
    rows, knowledge, mining = run
    rules = kbr.mine(dataset(rows), **mining)[::stride]
    pruning = kbr.prune(rules, knowledge, criterion=criterion).pruning
    twin, outcomes = twin_of(pruning, rows, mining), [Outcome(o).name.lower() for o in pruning.outcomes]
    assert outcomes == twin.outcomes(triples(rules), rules.table.complete)
    view = VerdictView(pruning, np.flatnonzero(pruning.redundant))
    found = triples(view.cores.rules.take(view.core_of).rules())
    assert found == [twin.core(*rule) for rule in triples(view.rules.rules())]


@settings(max_examples=40)
@given(runs())
def test_something_kept_or_known_stands_for_every_pruned_rule(run):
    rows, knowledge, mining = run
    result = kbr.prune(dataset(rows), knowledge, **mining)
    twin, kept = twin_of(result.pruning, rows, mining), set(triples(result.kept))
    kept |= set(
        triples(result.pruning.rules.take(list(result.pruning.stated)).rules())
    )  # known word for word
    voiced = {twin.core(*rule) for rule in kept}
    for x, whole, negated in triples(result.pruned):
        for y in [whole] if negated else [frozenset({item}) for item in whole]:
            if (x, y, negated) in kept:
                continue
            core = left, right, _ = twin.core(x, y, negated)
            if not right:
                stand_ins = twin.backed_grounds(x, y, negated)
            elif core in kept or (not left and twin.confidence(*core) >= twin.threshold):
                stand_ins = [left]
            else:  # a rule is spared in place of the core
                assert core in voiced
                continue
            assert any(
                x == part or not all(twin.matters(item, x, y, negated, not right) for item in x - part)
                for part in stand_ins
            )


@settings(max_examples=40)
@given(runs(), criteria)
def test_a_proof_is_about_what_decided_the_outcome(run, criterion):
    rows, knowledge, mining = run
    pruning = kbr.prune(dataset(rows), knowledge, criterion=criterion, **mining).pruning
    twin, arguments = twin_of(pruning, rows, mining), Arguments(pruning)
    view = VerdictView(pruning, np.flatnonzero(pruning.redundant))
    for place, which in enumerate(arguments.places(view.indices)):
        item, proof, share = arguments.found[which]
        step = proof.conclusion
        assert Fraction(*share) == twin.confidence(frozenset(step.left), frozenset(step.right), step.negated)
        if criterion != "definition4":  # whose proofs need not go through minimal grounds
            assert (Fraction(*share) < twin.threshold) == (view.outcomes[place] == Outcome.UNBACKED)
        if criterion == "closure" and (exception := view.exceptions.get(place)):
            named = [shift.item for shift in exception.conditions]
            assert (
                {*step.left} == {*exception.stand_in.antecedent} if exception.is_known else item == named[0]
            )


@settings(max_examples=40)
@given(runs(), criteria, st.booleans())
def test_knowledge_inside_the_search_keeps_the_same_rules(run, criterion, trust):
    rows, knowledge, mining = run
    options = {"criterion": criterion, "trust": trust, **mining}
    whole = kbr.prune(dataset(rows), knowledge, **options).kept
    cut = kbr.mine(dataset(rows), knowledge=knowledge, **options)
    assert cut.to_frame().astype(str).equals(whole.to_frame().astype(str))


@pytest.mark.usefixtures("both_modes")
@settings(max_examples=25)
@given(runs(), criteria)
def test_a_search_too_large_to_make_in_full_lacks_only_long_spared_rules(run, criterion):
    rows, knowledge, mining = run
    whole = kbr.prune(dataset(rows), knowledge, criterion=criterion, **mining).kept
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(search, "_every_rule_if_few", lambda *_: None)
        cut = set(kbr.mine(dataset(rows), knowledge=knowledge, criterion=criterion, **mining))
    for rule, safeguard in zip(whole, whole.to_frame().safeguard, strict=True):
        assert rule in cut or (safeguard in ("exception", "stranded") and len(rule.antecedent) > 2)


def backed_items(pruning):
    """Each rule's index with each of its items that the data back."""
    if pruning.backing is None:
        return set()
    items = pruning.native.verdicts(pruning.rules, pruning.criterion).items
    best = pruning.backing.most_confident(pruning.rules, items, pruning.criterion)
    is_backed = (best >= 0) & (best < pruning.backing.implied.backed_count)
    return set(zip(items.owners[is_backed].tolist(), items.values[is_backed].tolist(), strict=True))


@settings(max_examples=30)
@given(runs(), criteria)
def test_a_further_statement_never_takes_an_items_backing_away(run, criterion):
    rows, knowledge, mining = run
    rules, lines, before = kbr.mine(dataset(rows), **mining), list(map(str, knowledge)), set()
    for size in range(max(1, len(lines) - 2), len(lines) + 1):
        first = kbr.parse_knowledge("\n".join(lines[:size]))
        after = backed_items(kbr.prune(rules, first, criterion=criterion).pruning)
        assert before <= after
        before = after


@settings(max_examples=25)
@given(runs(), criteria)
def test_a_kept_rule_goes_once_it_is_stated(run, criterion):
    rows, knowledge, mining = run
    kept = list(kbr.prune(dataset(rows), knowledge, criterion=criterion, **mining).kept)
    knowledge += kbr.parse_knowledge("\n".join(map(str, kept)), "marks")
    pruning = kbr.prune(dataset(rows), knowledge, criterion=criterion, **mining).pruning
    assert not {*kept} & {*pruning.rules.take(pruning.kept).rules()}
    indices, arguments = np.array(list(pruning.stated), int), Arguments(pruning)
    for index, place, because in zip(
        indices, arguments.places(indices), pruning.because(indices).rows(), strict=True
    ):
        assert arguments.found[place].proof.statements == (knowledge[pruning.stated[index]],)
        assert pruning.stated[index] in because


@settings(max_examples=15)
@given(runs())
def test_batches_change_nothing(run):
    rows, knowledge, mining = run
    whole = kbr.prune(dataset(rows), knowledge, **mining).to_frame()
    with pytest.MonkeyPatch.context() as patch:
        for module in (cores, backing):
            patch.setattr(module, "batches", lambda length: batches(length, 17))
        assert kbr.prune(dataset(rows), knowledge, **mining).to_frame().equals(whole)


@given(st.lists(strategies.rules(negatives=False), max_size=10), strategies.knowledge_texts)
def test_without_data_a_missing_core_keeps_its_shortest_rule_or_is_added(rules, text):
    table, knowledge, present = (
        strategies.rule_table(rules),
        kbr.parse_knowledge(text),
        [r[:2] for r in rules],
    )
    result = kbr.prune(table, knowledge)
    used = naive.implications_of(result.pruning.theory)
    core_of = {rule: naive.core(*rule, used) for rule in present if naive.redundant_items(*rule, used)}
    missing = {core for core in core_of.values() if all(core) and core not in present}
    shortest = [
        min((r for r in core_of if core_of[r] == core), key=lambda r: len(r[0] | r[1])) for core in missing
    ]
    assert Counter(strategies.as_sets(result.spared)) == Counter(shortest)
    assert len(kbr.prune(table, knowledge, trust=True).spared) == 0
    rewritten = strategies.as_sets(kbr.prune(table, knowledge, rewrite=True).kept)
    assert Counter(rewritten) == Counter([*(rule for rule in present if rule not in core_of), *missing])
