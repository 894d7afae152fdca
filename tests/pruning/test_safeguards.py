from collections import Counter, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from kbr.core.items import Item
from kbr.knowledge.claims import measure_claims
from kbr.knowledge.grounding import ground
from tests import naive, strategies
from tests.strategies import VOCABULARY, as_sets, criteria, dataset, knowledge_texts, rule_table, tables

pytestmark = pytest.mark.filterwarnings("ignore::kbr.KbrWarning")

thresholds = st.sampled_from([0.2, 0.5, 0.8])


def naive_figures(rows, left, right, negated):
    occurring = frozenset().union(*rows)
    attributes = {item.attribute for item in occurring} - {""}
    if not all(item in occurring or item.attribute in attributes for item in left | right):
        return 0, 0
    covered = [row for row in rows if naive.holds(left, row)]
    if not any(item.is_wildcard for item in right):
        return len(covered), sum((right <= row) != negated for row in covered)
    groups = defaultdict(Counter)
    for row in covered:
        groups[naive.given(left, row)].update(naive.given(right, row) - right)
    return len(covered), sum(max(values.values(), default=0) for values in groups.values())


@given(tables, knowledge_texts)
def test_statements_are_measured_as_defined(rows, text):
    theory = ground(kbr.parse_knowledge(text), VOCABULARY)
    claims = measure_claims(theory, dataset(rows))
    parts = naive.implications_of(theory.keeping(claim.implication for claim in claims))
    assert [(claim.coverage, claim.hits) for claim in claims] == [
        naive_figures(rows, *part) for part in parts
    ]


@pytest.mark.usefixtures("both_modes")
@given(tables, knowledge_texts, criteria, thresholds, st.none() | strategies.items)
def test_exceptions_are_spared_as_defined(rows, text, criterion, confidence, target):
    rules = kbr.mine(
        dataset(rows), min_count=1, confidence=confidence, max_length=4, target=target and str(target)
    )
    result = kbr.prune(rules, kbr.parse_knowledge(text), criterion=criterion)
    used = naive.implications_of(result.pruning.theory)
    redundant = [rule for rule in as_sets(rules) if naive.redundant_items(*rule, used, criterion)]
    spared = [rule for rule in redundant if naive.is_exception(rows, *rule, used, criterion)]
    assert as_sets(result.spared) == spared
    assert as_sets(result.pruned) == [rule for rule in redundant if rule not in spared]


@pytest.mark.usefixtures("both_modes")
@given(tables, knowledge_texts, criteria, thresholds, st.booleans(), st.none() | strategies.items)
def test_knowledge_inside_the_search_keeps_the_same_rules(rows, text, criterion, confidence, trust, target):
    knowledge = kbr.parse_knowledge(text)
    mining = {"min_count": 1, "confidence": confidence, "target": target and str(target)}
    whole = kbr.prune(kbr.mine(dataset(rows), **mining), knowledge, criterion=criterion, trust=trust).kept
    cut = kbr.mine(dataset(rows), knowledge=knowledge, criterion=criterion, trust=trust, **mining)
    assert cut.to_frame().astype(str).equals(whole.to_frame().astype(str))


@given(st.lists(strategies.rules(negatives=False), max_size=10), knowledge_texts)
def test_stranded_rules_and_rewriting(rules, text):
    knowledge, present = kbr.parse_knowledge(text), [rule[:2] for rule in rules]
    used = naive.implications_of(ground(knowledge, VOCABULARY))
    cores = {rule: naive.core(*rule, used) for rule in present if naive.redundant_items(*rule, used)}
    missing = {rule: core for rule, core in cores.items() if all(core) and core not in present}

    assert as_sets(kbr.prune(rule_table(rules), knowledge).spared) == [
        rule for rule in present if rule in missing
    ]
    assert len(kbr.prune(rule_table(rules), knowledge, trust=True).spared) == 0
    rewritten = kbr.prune(rule_table(rules), knowledge, rewrite=True)
    assert Counter(as_sets(rewritten.kept)) == Counter(
        [*(r for r in present if r not in cores), *{*missing.values()}]
    )


def patients():
    """Most are untreated, and only then does the marker point to the illness."""
    rows = [["marker", "untreated", "ill"]] * 90 + [["marker", "untreated"]] * 10 + [["marker"]] * 30
    return rows + [["untreated"]] * 300


@pytest.mark.parametrize("imported", [False, True])
def test_an_exception_shows_everywhere(imported, tmp_path):
    source, options = patients(), {"support": 0.1, "target": "ill"}
    if imported:
        (tmp_path / "rules.kbr").write_text("[marker], [untreated] -> [ill]\n")
        source, options = tmp_path / "rules.kbr", {"data": patients()}
    result = kbr.prune(source, kbr.parse_knowledge("-> [untreated]"), **options)
    (row,) = result.kept.to_frame().to_dict("records")
    assert (row["status"], row["safeguard"], row["core"]) == ("spared", "exception", "[marker] -> [ill]")
    assert "[untreated] lifts it from 69% to 90%" in str(result)


def test_a_rewritten_core_is_recounted_or_left_empty(tmp_path):
    path, knowledge = tmp_path / "rules.csv", kbr.parse_knowledge("-> [untreated]")
    kbr.mine(patients(), target="ill").write(path)
    (counted,) = kbr.prune(path, knowledge, rewrite=True, trust=True, data=patients()).kept
    (empty,) = kbr.prune(path, knowledge, rewrite=True).kept
    assert (str(counted), counted.count, counted.confidence) == ("[marker] -> [ill]", 90, 90 / 130)
    assert (empty, empty.count, empty.confidence) == (counted, None, None)


def test_a_false_belief_is_set_aside_and_named():
    knowledge = kbr.parse_knowledge("[untreated] -> [marker]")
    with pytest.warns(kbr.KbrWarning, match=r"25.0% \(100 of 400\)"):
        result = kbr.prune(patients(), knowledge)
    assert len(result.pruned) == 0
    assert set(result.to_frame().safeguard.dropna()) == {"set aside"}
    assert len(kbr.prune(patients(), knowledge, trust=True).pruned) == 3


def test_a_slice_of_mined_rules_may_strand_some():
    rules = kbr.mine([["a", "b", "c"]] * 3 + [["d"]])
    padded = rules[[str(rule) == "[a], [b] -> [c]" for rule in rules]]
    assert len(kbr.prune(padded, kbr.parse_knowledge("[a] -> [b]")).spared) == 1


def test_a_surprise_is_reported():
    rows = [[f"coat={coat}", f"legs={legs}"] for coat, legs in [("fur", 4)] * 40 + [("scales", 0)] * 5]
    rows += [["coat=fur", "legs=2", "pouch=yes"]] * 6
    result = kbr.prune(rows, kbr.parse_knowledge("[coat].[fur] -> [legs].[4]"))
    assert [rule.consequent for rule in result.surprises] == [(Item("legs", "2"),)]
    assert "1 surprise" in str(result)


def test_the_thyroid_diagnosis_is_spared(data):
    options = {"cut": ["TSH=0.4,6", "FTI=64,155"], "target": "Class=compensated_hypothyroid"}
    knowledge = kbr.parse_knowledge("-> [on thyroxine].[f]")
    result = kbr.prune(
        data / "tables/thyroid.csv", knowledge, support=0.01, confidence=0.6, max_length=4, **options
    )
    assert (177, 177 / 192) in [(rule.count, rule.confidence) for rule in result.spared]


def test_the_census_belief_is_set_aside(data):
    knowledge = kbr.parse_knowledge("[marital-status].[married-civ-spouse] -> [income].[>50K]")
    (claim,) = kbr.prune(data / "tables/adult.csv", knowledge, confidence=0.6).set_aside
    assert round(claim.confidence, 2) == 0.45


@pytest.mark.parametrize(("without", "spared"), [(8_000, 1), (8_001, 0)])
def test_an_exception_gains_five_points(without, spared):
    """90% with the item, and just 85% or a little more over all."""
    rows = (
        [["a", "x", "y"]] * 9_000
        + [["a", "x"]] * 1_000
        + [["a", "y"]] * without
        + [["a"]] * (10_000 - without)
    )
    result = kbr.prune(rows, kbr.parse_knowledge("[a] -> [x]"), confidence=0.5, target="y")
    assert len(result.spared) == spared


def test_definition4_cuts_the_search_by_no_chain():
    knowledge = kbr.parse_knowledge("[a] -> [b]\n[b] -> [c]\n[c] -> [d]")
    assert "[a] -> [d]" in kbr.mine(
        [list("abcd"), ["z"]], knowledge=knowledge, criterion="definition4", trust=True
    )


@pytest.mark.parametrize("shared", ["0", "z"])
def test_several_values_count_against_a_dependency(shared):
    rows = [["t=a", f"t={shared}", "k=1"]] * 6 + [["t=b", f"t={shared}", "k=2"]] * 4
    (claim,) = kbr.prune(rows, kbr.parse_knowledge("[t].[*] -> [k].[*]")).set_aside
    assert (claim.hits, claim.coverage) == (0, 10)


def test_a_belief_that_cannot_be_measured_is_named():
    knowledge = kbr.parse_knowledge("first: [marker] -> [link]\nsecond: [link] -> [ill]\n[ill] -> [marker]")
    assert "since the data lack [link]: first, second\n" in f"{kbr.prune(patients(), knowledge)}\n"


def test_a_lower_confidence_does_not_readmit_a_false_belief():
    result = kbr.prune(kbr.mine(patients()), kbr.parse_knowledge("[untreated] -> [marker]"), confidence=0.1)
    assert len(result.set_aside) == 1


def test_definition4_cuts_the_search_by_no_left_side_that_spans_the_rule():
    knowledge = kbr.parse_knowledge("[p], [q] -> [r]")
    kept = kbr.mine([list("pqr"), ["z"]], knowledge=knowledge, criterion="definition4", trust=True)
    assert "[p] -> [q], [r]" in kept
