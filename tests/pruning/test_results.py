import pandas as pd
import pytest

import kbr
from kbr.core.ranking import best_rules


@pytest.fixture
def rules(examples):
    return kbr.mine(examples / "loans.csv", support=0.15, confidence=0.75)


@pytest.fixture
def knowledge(examples):
    return kbr.read_knowledge(examples / "loans.kbr")


@pytest.mark.parametrize("engine", ["native", "clingo"])
@pytest.mark.parametrize(
    ("criterion", "redundant"), [("closure", 17), ("definition4", 17), ("algorithm1", 24)]
)
def test_the_loan_example(rules, knowledge, engine, criterion, redundant):
    result = kbr.prune(rules, knowledge, criterion=criterion, engine=engine)
    assert (len(rules), len(result.pruned), len(result.kept)) == (92, redundant, 92 - redundant)
    assert result.ratio == redundant / 92


def test_what_each_statement_removes():
    knowledge = kbr.parse_knowledge("[a] -> [b]\n[b] -> [c]\n[a] -> [c]\n[x] -> [a]")
    rules = kbr.mine([["a", "b", "c"], ["x", "a", "b", "c"]], support=0.5, max_length=2)
    pruning = kbr.prune(rules, knowledge).pruning
    assert pruning.removed_by.tolist() == [2, 1, 2, 3]
    assert list(map(pruning.removed_only_by, range(4))) == [2, 1, 0, 3]
    assert pruning.curve() == [(0, 0), (1, 1), (2, 3), (3, 3), (4, 6)]


def test_rules_slice_filter_and_sort(rules):
    everything = list(rules)
    assert list(rules[10:20]) == everything[10:20]
    assert rules[-1] == everything[-1]
    assert list(rules.filter(confidence=0.9)) == [rule for rule in everything if rule.confidence >= 0.9]
    assert list(rules.sort("support")) == sorted(everything, key=lambda rule: -rule.support)
    assert list(rules[rules.to_frame().lift > 2]) == [rule for rule in everything if rule.lift > 2]
    assert len(rules.only("-> [loan].[*]")) + len(rules.exclude("-> [loan].[*]")) == 92
    assert "[INCOME].[High] -> [loan].[yes]" in rules
    assert "[loan].[yes], [nothing] -> [income].[high]" not in rules


def test_the_frame_spells_each_rule(rules, knowledge):
    frame = kbr.prune(rules, knowledge).to_frame()
    assert [f"{row.antecedent} -> {row.consequent}" for row in frame.itertuples()] == list(map(str, rules))
    assert pd.api.types.is_string_dtype(frame.antecedent.dtype)
    assert frame.status.value_counts().to_dict() == {"kept": 75, "pruned": 17, "spared": 0}
    assert (frame.because.map(len) > 0).tolist() == frame.redundant.tolist()


def test_names_stay_text_in_a_notebook():
    page = kbr.prune([["<b>", "x"]] * 2, kbr.parse_knowledge("[x] -> [<b>]"))._repr_html_()
    assert "&lt;b&gt;" in page
    assert "<b>" not in page


def test_padded_variants_do_not_crowd_out_other_findings():
    rows = [["a", "b", "p", "q", "r"]] * 10 + [["c", "d", "p", "q", "r"]] * 30 + [["p", "q", "r"]] * 60
    rules = kbr.mine(rows, confidence=0.9)
    assert [str(rule) for rule in rules[best_rules(rules.table, 2)]] == ["[a] -> [b]", "[c] -> [d]"]
    assert sorted(best_rules(rules.table, len(rules))) == list(range(len(rules)))


def test_a_typo_is_warned_about(rules):
    with pytest.warns(kbr.KbrWarning, match=r"did you mean \[income\].\[high\]"):
        kbr.prune(rules, kbr.parse_knowledge("[income].[hihg] -> [loan].[yes]"))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"support": 15}, "write 0.15"),
        ({"confidence": float("nan")}, "from 0 to 1"),
        ({"ignore": {"age": [17, 64]}}, "a list of texts"),
        ({"encoding": 1.5}, "takes text"),
        ({"max_length": 2.5}, "whole number"),
        ({"suport": 0.1}, "Did you mean support"),
        ({"support": 0.1, "min_count": 2}, "not both"),
        ({"criterion": "strict"}, "closure, definition4, algorithm1"),
        ({"criterion": "algorithm1", "rewrite": True}, "closure only"),
        ({"target": "[loan].[maybe]"}, r"There are \[loan\].\[no\], \[loan\].\[yes\]"),
        ({"reduce": "minimax"}, "Did you mean minmax"),
    ],
)
def test_bad_options_are_named(examples, knowledge, options, message):
    with pytest.raises(kbr.KbrError, match=message):
        kbr.prune(examples / "loans.csv", knowledge, **options)


@pytest.mark.parametrize("name", kbr.__all__)
def test_every_public_name_loads(name):
    assert getattr(kbr, name) is not None


def test_rules_print_as_the_best_with_their_measures(loans):
    header, best, *_, rest = str(kbr.mine(loans, support=0.15, confidence=0.75)).splitlines()
    assert header.split() == ["count", "support", "confidence", "lift", "rule"]
    assert best.split()[:4] == ["2", "0.167", "1.000", "6.000"]
    assert rest == "... and 62 more rules"
