"""Each safeguard on a small case, and how it shows."""

from collections import Counter, defaultdict
from itertools import product

import pytest
from hypothesis import given

import kbr
from kbr.core.items import Item
from kbr.knowledge.claims import measure_claims
from kbr.knowledge.grounding import ground
from tests import naive
from tests.strategies import VOCABULARY, dataset, knowledge_texts, tables

pytestmark = pytest.mark.filterwarnings("ignore::kbr.KbrWarning")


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


def chained():
    """Most b are c and all a are b, but few a are c, unless they are d as well."""
    return [list("bc")] * 200 + [list("ab")] * 20 + [list("abcd")] * 10 + [["e"]] * 20


@pytest.mark.parametrize("middle", ["b", "link"])
def test_an_unbacked_rule_shows_everywhere(middle, tmp_path):
    knowledge, options = kbr.parse_knowledge(f"[a] -> [{middle}]\n[{middle}] -> [c]"), {"min_count": 5}
    result = kbr.prune(chained(), knowledge, target="c", **options)
    assert set(result.spared.to_frame().safeguard) == {"unbacked"}
    assert "[a], [d] -> [c]  ([a] -> [c] holds for 33.3% (10 of 30))" in str(result)
    answer = str(kbr.why("[a], [d] -> [c]", knowledge, chained(), **options))
    assert "line 3 holds for 33.3% (10 of 30), which is below confidence 0.8" in answer
    result.write_audit(tmp_path / "audit.jsonl")
    assert '"safeguard": "unbacked"' in (tmp_path / "audit.jsonl").read_text()
    assert "[a], [d] -> [c]" in kbr.prune(chained(), knowledge, trust=True, **options).pruned


def test_a_statement_gets_no_credit_for_a_conclusion_that_is_unbacked():
    knowledge = kbr.parse_knowledge("ab: [a] -> [b]\nbc: [b] -> [c]\nda: [d] -> [a]")
    frame = kbr.prune(chained(), knowledge, min_count=5).to_frame().set_index(["antecedent", "consequent"])
    assert list(frame.because["[a], [d]", "[c]"]) == ["ab", "bc", "da"]  # d leads to c, and rightly
    rows = [*chained(), *[list("abd")] * 10, *[list("abcdf")] * 5]
    frame = kbr.prune(rows, knowledge, min_count=5).to_frame().set_index(["antecedent", "consequent"])
    assert list(frame.because["[a], [d], [f]", "[c]"]) == ["da"]


def test_a_subgroup_in_which_a_belief_is_weaker_is_an_exception():
    rows = [["a", "y"]] * 980 + [["a"]] * 20 + [["a", "x", "y"]] * 400 + [["a", "x"]] * 100
    result = kbr.prune(rows, kbr.parse_knowledge("[a] -> [y]"), target="y")
    assert "[a], [x] -> [y]  ([x] lowers it from 92% to 80%)" in str(result)


def test_a_rule_that_one_known_rule_stands_for_is_no_exception_to_another():
    rows = [["a", "b", "y"]] * 300 + [["b", "y"]] * 300 + [["a", "y"]] * 400 + [["a"]] * 150
    assert len(kbr.prune(rows, kbr.parse_knowledge("[a] -> [y]"), target="y").spared) == 1
    assert len(kbr.prune(rows, kbr.parse_knowledge("[a] -> [y]\n[b] -> [y]"), target="y").spared) == 0


def nearly_enough(needed):
    """x gives y with confidence 0.9 only once `needed` usual items have each taken out one row."""
    usual = [f"u{number}" for number in range(needed)]
    return [["x", "y", *usual]] * 9 + [["x", *usual]] + [["x", *{*usual} - {u}] for u in usual] + [usual] * 50


@pytest.mark.parametrize("needed", [1, 2, 3])
def test_a_core_that_was_never_mined_keeps_a_rule(needed):
    knowledge = kbr.parse_knowledge("\n".join(f"-> [u{number}]" for number in range(needed)))
    result = kbr.prune(nearly_enough(needed), knowledge, target="y", confidence=0.9)
    assert result.kept.to_frame().safeguard.tolist() == ["stranded"]
    assert kbr.why(result.kept[0], knowledge, nearly_enough(needed), confidence=0.9).status == "spared"
    rewritten = kbr.prune(nearly_enough(needed), knowledge, target="y", confidence=0.9, rewrite=True)
    assert list(map(str, rewritten.kept)) == ["[x] -> [y]"]


def test_why_names_the_rule_that_is_spared_for_a_missing_core():
    rows = [[*row, "v"] for row in nearly_enough(1)]
    answer = kbr.why("[u0], [v], [x] -> [y]", kbr.parse_knowledge("-> [u0]\n-> [v]"), rows, confidence=0.9)
    assert answer.status == "pruned"
    assert "this rule is spared:\n  [u0], [x] -> [y]" in str(answer)


def test_a_rule_that_a_tendency_states_is_never_spared():
    result = kbr.prune(
        chained(), kbr.parse_knowledge("[d] ~ [c]\n-> [b]\n[d] -> [e]\n[e] -> [c]"), min_count=5
    )
    assert "[d] -> [c]" in result.pruned


def test_the_summary_lists_only_some_of_what_is_set_aside():
    rows = [[f"i{number}", "common"] for number in range(30)]
    knowledge = kbr.parse_knowledge("\n".join(f"[common] -> [i{number}]" for number in range(30)))
    summary = str(kbr.prune(rows, knowledge))
    assert (summary.count("holds for"), "and 20 more" in summary, "~" in summary) == (10, True, False)


def test_the_summary_says_how_statements_about_a_linking_item_are_checked():
    result = kbr.prune([list("ac")] * 9 + [["b"]], kbr.parse_knowledge("[a] -> [link]\n[link] -> [c]", "k"))
    assert "Checked only by what they conclude together, since the data lack [link]: k:1, k:2" in str(result)


def risks(alone, together, outcome="ill"):
    """Of 9,000 smokers, and of 1,000 more who met asbestos, so many in a hundred have the outcome."""
    rows = [["smoker", outcome]] * round(90 * alone) + [["smoker"]] * round(90 * (100 - alone))
    rows += [["smoker", "asbestos", outcome]] * round(10 * together)
    return rows + [["smoker", "asbestos"]] * round(10 * (100 - together))


@pytest.mark.parametrize(
    ("alone", "together", "words"),
    [
        (1.5, 5, "lifts it from 1.8% to 5.0%"),
        (4, 6.2, None),
        (5, 1.5, "lowers it from 4.7% to 1.5%"),
        (98.5, 95, "lowers it from 98.2% to 95%"),
        (96, 93.8, None),
    ],
)
def test_a_rare_risk_that_changes_by_half_is_an_exception(alone, together, words):
    knowledge, options = kbr.parse_knowledge("[smoker] -> [ill]"), {"min_count": 10, "confidence": 0.01}
    result = kbr.prune(risks(alone, together), knowledge, target="ill", **options)
    assert ("[asbestos], [smoker] -> [ill]" in result.spared) == bool(words)
    assert not words or f"[asbestos] {words}" in str(result)


def trial():
    """The drug cures half, but 99 in 100 of those with b, c and e."""
    rows = []
    for present in product([0, 1], repeat=3):
        row = ["drug", *(name for name, has in zip("bce", present, strict=True) if has)]
        cured = 198 if all(present) else 100
        rows += [[*row, "cured"]] * cured + [row] * (200 - cured)
    return rows + [["b", "c", "e"]] * 200


@pytest.mark.parametrize("text", ["[drug] -> [cured]", "-> [b]\n-> [c]\n-> [e]"])
def test_an_exception_may_have_any_number_of_conditions(text, monkeypatch):
    knowledge, options = kbr.parse_knowledge(text), {"target": "cured", "confidence": 0.5, "support": 0.02}
    rule = "[b], [c], [drug], [e] -> [cured]"
    assert rule in kbr.prune(trial(), knowledge, **options).spared
    assert rule in kbr.mine(trial(), knowledge=knowledge, **options)
    assert kbr.why(rule, knowledge, trial(), **options).to_dict()["safeguard"] == "exception"
    monkeypatch.setattr("kbr.pruning.search.FULL_SEARCH_BYTES", 1)
    with pytest.warns(kbr.KbrWarning, match="only up to two conditions"):
        kbr.mine(trial(), knowledge=knowledge, **options)


@pytest.mark.parametrize("conclusion", ["[z]", "not [w]"])
def test_a_weak_chain_does_not_hide_a_statement_that_holds(conclusion):
    """Most rows are u and most u are z, but not most rows. The young are all z."""
    rows = [["young", "x", "u", "z"]] * 20 + [["u", "z"]] * 50 + [["u", "w"]] * 12 + [["w"]] * 18
    knowledge = kbr.parse_knowledge(f"young: [young] -> {conclusion}\n-> [u]\n[u] -> {conclusion}")
    answer = kbr.why(f"[x], [young] -> {conclusion}", knowledge, rows, negative=True)
    assert (answer.status, [each.label for each in answer.because]) == ("pruned", ["young"])
    assert "holds for 100.0% (20 of 20)" in str(answer)
