"""Pruning sequences keeps its promise where the laws are only usually true."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kbr
from kbr.temporal.suggesting import laws_that_hold
from tests.temporal import logs as naive
from tests.temporal.logs import LETTERS, data_of, logs
from tests.temporal.test_logic import knowledge_bases

pytestmark = pytest.mark.filterwarnings("ignore::kbr.KbrWarning")


def pruned(cases, text, **options):
    """`cases` maps the letters of a case to how many such cases there are."""
    log = [list(letters) for letters, copies in cases.items() for _ in range(copies)]
    return kbr.prune_sequences(log, kbr.parse_knowledge(text), min_count=5, **options)


def spared(result):
    return dict(zip(map(str, result.spared), result.spared.to_frame().safeguard, strict=True))


def test_a_law_that_the_log_does_not_bear_out_is_set_aside():
    cases, law = {"ab": 10, "a": 10, "cb": 10}, "each [a | c] -> later [b]"
    result = pruned(cases, law)
    assert result.set_aside == ["each [a] -> later [b] holds for 50.0% (10 of 20)"]
    assert list(map(str, result.pruned)) == ["[c]; [b]"]
    assert list(map(str, pruned(cases, law, trust=True).pruned)) == ["[a]; [b]", "[c]; [b]"]


def test_a_pruned_pattern_is_replaced_by_its_core_even_if_that_is_not_closed():
    result = pruned({"abc": 10}, "each [b] -> later [c]")
    assert [(str(each), each.count) for each in result.kept] == [("[a]; [b]", 10)]
    assert result.pruned.to_frame().core.tolist() == ["[a]; [b]"]


def test_a_chain_that_does_not_hold_spares_what_it_would_prune():
    cases = {"abc": 5, "ab": 15, "bc": 200}
    laws = "each [a] -> later [b]\neach [b] -> later [c]"
    assert spared(pruned(cases, laws, kind="frequent")) == {
        "[a]; [b]; [c]": "unbacked",
        "[a]; [c]": "unbacked",
    }
    assert spared(pruned(cases, laws, confidence=0.2, target="c"))["[a]; [b] -> later [c]"] == "exception"


def test_a_group_of_cases_that_keeps_a_law_less_often_is_an_exception():
    cases = {"xab": 170, "xa": 30, "ab": 3000}
    assert spared(pruned(cases, "each [a] -> later [b]")) == {"[x]; [a]; [b]": "exception"}
    assert spared(pruned(cases | {"xa": 2, "a": 35}, "each [a] -> later [b]")) == {}


def test_a_rule_whose_core_misses_the_confidence_is_spared():
    result = pruned({"abc": 81, "ab": 19, "b": 3}, "each [b] -> earlier [a]", confidence=0.8)
    assert spared(result) == {"[a]; [b] -> later [c]": "stranded"}


def test_a_statement_without_each_removes_only_its_own_rule():
    result = pruned({"abc": 10}, "[b] -> later [c]", confidence=0.8)
    assert list(map(str, result.pruned)) == ["[b] -> later [c]"]
    assert len(pruned({"abc": 10}, "[b] -> later [c]", confidence=0.8, max_gap=0).pruned) == 0


@settings(max_examples=settings().max_examples // 2)
@given(logs, knowledge_bases, st.sampled_from([None, 0.5]))
def test_something_kept_or_known_stands_for_all_that_is_pruned(log, knowledge, confidence):
    result = kbr.prune_sequences(data_of(log), knowledge, min_count=1, confidence=confidence)
    listed = {str(each): each for each in result.all}
    kept = set(map(str, result.kept))
    stranded = set(result.spared.to_frame().core)
    frame = result.pruned.to_frame()
    for each, core in zip(result.pruned, frame.core, strict=True):
        if confidence is None:
            assert core in kept
            assert each.count >= 0.8 * listed[core].count
        else:
            assert core == "known" or core in listed or core in stranded


@given(logs, st.sampled_from([0.5, 1]))
def test_the_laws_that_hold_follow_the_definition(log, confidence):
    expected = {}
    for left in LETTERS:
        cases = [case for case in log if any(left in items for _, items in case)]
        for right in LETTERS.replace(left, "") if cases else ():
            for way in ("later", "earlier"):
                (law,) = kbr.parse_knowledge(f"each [{left}] -> {way} [{right}]")
                keeping = sum(not naive.breaches(case, law) for case in cases)
                if keeping >= confidence * len(cases):
                    expected[left, right, way == "earlier"] = keeping, len(cases)
    found = laws_that_hold(data_of(log), confidence, 1)
    assert {
        (LETTERS[law.left], LETTERS[law.right], law.looks_back): share for law, share in found
    } == expected
