import json
import shutil
import subprocess
import sys
from xml.etree import ElementTree

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from typer.testing import CliRunner

import kbr
from kbr.cli.app import build_app, shielded
from kbr.core.items import format_rule
from tests import strategies

pytestmark = pytest.mark.filterwarnings("ignore::kbr.KbrWarning")

RICH, FEMALE, EMPLOYED, LOAN = "[income].[high]", "[sex].[female]", "[unemployed].[no]", "[loan].[yes]"


def why(rule, knowledge, *rest, **options):
    return kbr.why(rule, kbr.parse_knowledge(knowledge, "k"), *rest, **options)


@pytest.mark.parametrize("engine", ["native", "clingo"])
@pytest.mark.parametrize(
    ("rule", "conditions"),
    [
        (f"{RICH} -> {LOAN}", [1]),
        (f"{FEMALE}, {EMPLOYED} -> {RICH}", [1]),
        (f"{FEMALE}, {EMPLOYED} -> {RICH}, {LOAN}", [1, 4]),
        (f"{FEMALE}, {EMPLOYED} -> {LOAN}", [2]),
        (f"{RICH}, {LOAN} -> {EMPLOYED}", [3]),
        (f"{RICH}, {LOAN}, [sex].[male] -> {EMPLOYED}", [3]),
        (f"{RICH}, {LOAN}, [balance].[high] -> {EMPLOYED}", [3]),
        (f"[balance].[high], {EMPLOYED} -> {RICH}, {LOAN}", [4]),
    ],
)
def test_the_worked_rules_of_the_paper(rule, conditions, engine, loan_knowledge):
    answer = kbr.why(rule, loan_knowledge, engine=engine)
    assert answer.redundant
    assert answer.conditions == conditions


@pytest.mark.parametrize(
    ("rule", "knowledge", "options", "sentence"),
    [
        ("[a] -> [c]", "[a] -> [b]\nbc: [b] -> [c]", {}, "the conclusion [c] follows from [a], by k:1, bc."),
        ("[a], [b] -> [c]", "-> [b]", {}, "the condition [b] is taken for granted, by k:1."),
        ("[a] -> not [b], [c]", "[a] -> not [b]", {}, "since [a] is known to rule out [b], by k:1."),
        ("[b] -> [a]", "[a] -> [b]", {"criterion": "algorithm1"}, "if the rule under test is assumed."),
        ("[b] -> [a]", "[a] -> [b]", {}, "Not redundant: the knowledge explains no part of this rule."),
        ("[a] -> [s].[f]", "[a] -> [s].[m]", {}, "a surprise: the knowledge expects [s].[m]."),
        ("[a] -> [b]", "[a] -> not [b]", {}, "a surprise: the knowledge rules out [b]."),
        ("[a] -> not [b], [c]", "[a] -> [b], [c]", {}, "a surprise: the knowledge expects [b], [c]."),
        ("[f] -> [a], [d]", "[d], [f] -> [a]", {"criterion": "definition4"}, "conditions of Definition 4."),
    ],
)
def test_it_leads_with_one_sentence(rule, knowledge, options, sentence):
    assert str(why(rule, knowledge, **options)).splitlines()[0].endswith(sentence)


@pytest.mark.parametrize(
    ("rule", "statement", "lacked"),
    [("[a] -> [z]", "k:2", ["[c]"]), ("[q] -> [z]", "k:1", ["[b]"]), ("[a] -> not [y]", "k:2", ["[c]"])],
)
def test_a_rule_that_stays_names_the_nearest_statement(rule, statement, lacked):
    nearest = why(rule, "[b] -> [z]\n[a], [c] -> [b]\n[b] -> not [y]\n[z] -> [b]").to_dict()["nearest"]
    assert (nearest["statement"], nearest["lacked"]) == (statement, lacked)


def test_clingo_finds_the_fewest_statements_and_every_minimal_set():
    knowledge = "[a] -> [b]\n[b] -> [c]\n[x] -> [y]\n[a] -> [c]"
    assert why("[a] -> [c]", knowledge, engine="clingo").to_dict()["fewest_statements"] == ["k:4"]
    sets = why("[a] -> [c]", knowledge, minimal_sets=True).to_dict()["minimal_sets"]
    assert sets == [["k:4"], ["k:1", "k:2"]]


@pytest.mark.parametrize(
    ("rule", "kind"), [("[a] -> [b]", "known"), ("[t] -> [z]", "base rate"), ("[a], [b] -> [z]", "rule")]
)
def test_the_kinds_of_core(rule, kind):
    assert why(rule, "[a] -> [b]\n-> [t]").to_dict()["core"]["kind"] == kind


def test_a_misspelt_name_gets_a_suggestion(loans, loan_knowledge):
    with pytest.warns(kbr.KbrWarning, match=r"Did you mean \[income\].\[high\]\?"):
        kbr.why(f"[incom].[high] -> {LOAN}", loan_knowledge)
    with pytest.raises(kbr.InputError, match=r"Did you mean \[income\].\[high\]\?"):
        kbr.why(f"[income].[hihg] -> {LOAN}", loan_knowledge, loans)
    assert not kbr.why(f"[sex].[male] -> {LOAN}", loan_knowledge).warnings


@pytest.mark.parametrize(
    ("options", "missed"),
    [
        ({"support": 0.5}, "it holds in 3 of 12 rows, and --support 0.5 asks for 6"),
        ({"confidence": 0.75}, "its confidence, 0.6, is below --confidence 0.75"),
        ({"min_lift": 2}, "its lift, 1.029, is below --min-lift 2"),
        ({"target": RICH}, f"its conclusion is not the --target, {RICH}"),
    ],
)
def test_it_says_which_threshold_was_missed(options, missed, loans, loan_knowledge):
    answer = kbr.why(f"{FEMALE} -> {LOAN}", loan_knowledge, loans, **{"confidence": 0.5, **options})
    assert answer.to_dict()["missed"] == [missed]


def test_it_mines_nothing_for_one_rule():
    """This basket holds more rules than any machine could."""
    baskets = [[f"i{number}" for number in range(60)]] * 3
    assert why("[i1], [i2] -> [i3]", "[i1] -> [i2]", baskets).to_dict()["core"]["mined"]


RUNS = st.fixed_dictionaries(
    {"min_count": st.integers(1, 3), "confidence": st.sampled_from([0.3, 0.6, 1])},
    optional={
        "criterion": strategies.criteria,
        "trust": st.just(True),
        "min_lift": st.just(1.1),
        "reduce": st.sampled_from(["minmax", "improvement", "swapped"]),
    },
)
EXTRAS = st.sampled_from(
    [
        {"max_length": 3},
        {"max_consequent": 1, "min_inference": 0},
        {"negative": True, "max_length": 4},
        {"basis": "minmax"},
        {"rewrite": True, "criterion": "closure"},
    ]
)


@settings(max_examples=60)
@given(strategies.baskets, strategies.knowledge_texts, RUNS, EXTRAS, st.lists(strategies.rules(), max_size=3))
def test_it_agrees_with_prune(rows, text, options, extra, others):
    data, knowledge, options = strategies.dataset(rows), kbr.parse_knowledge(text), options | extra
    result = kbr.prune(data, knowledge, **options)
    frame, rules = result.to_frame(), list(result.rules)
    verdicts = dict(
        zip(map(str, rules), zip(frame.redundant, frame.status, frame.surprise, strict=True), strict=True)
    )
    asked = [format_rule(sorted(x), sorted(y), negated) for x, y, negated in others]
    for rule in [*list(verdicts)[:: 1 + len(rules) // 5], *list(verdicts)[-1:], *asked]:
        answer = kbr.why(rule, knowledge, data, **options)
        record, expected = answer.to_dict(), verdicts.get(str(answer.rule))
        assert bool(record["missed"]) == (expected is None)
        assert expected in (None, (answer.redundant, answer.status, record["surprise"]))
        assert expected is None or answer.rule.count == rules[rules.index(answer.rule)].count


def test_a_false_belief_is_set_aside_with_its_figure(loans):
    belief = f"{FEMALE} -> {LOAN}"
    answer = why(belief, belief, loans)
    assert (answer.redundant, answer.to_dict()["safeguard"]) == (False, "set aside")
    assert "confidence 0.6, so it is set aside" in str(answer)
    assert why(belief, belief, loans, trust=True).redundant


def test_an_exception_comes_with_its_figures():
    rows = [["x", "usual", "y"]] * 90 + [["x", "usual"]] * 10 + [["x"]] * 20 + [["usual"]] * 200
    answer = why("[usual], [x] -> [y]", "-> [usual]", rows, confidence=0.7)
    assert (answer.redundant, answer.status) == (True, "spared")
    assert "from 75.0% (90 of 120) to 90.0% (90 of 100)" in str(answer)


def test_a_saved_rule_whose_core_is_missing_is_stranded(tmp_path):
    saved = tmp_path / "rules.kbr"
    saved.write_text("[a], [b] -> [c]\n")
    record = why("[a], [b] -> [c]", "[a] -> [b]", rules=saved).to_dict()
    assert (record["status"], record["safeguard"], record["core"]["mined"]) == ("spared", "stranded", False)
    record = why("[a], [b] -> [c]", "[a] -> [b]", rules=saved, rewrite=True).to_dict()
    assert (record["status"], record["core"]["added"]) == ("pruned", True)


def test_a_reduction_names_the_rule_that_stays():
    rows = [row.split() for row in ["a b y", "a b", "a y", "a", "b"]]
    options = {"support": 0.2, "confidence": 0.3, "target": "y", "reduce": "improvement"}
    answer = why("[a], [b] -> [y]", "", rows, **options)
    assert (answer.redundant, answer.status) == (False, "pruned")
    assert [str(rule) for rule in answer.facts.standing.witnesses] == ["[a] -> [y]"]
    assert "in favour of:\n  [a] -> [y]" in str(answer)


@pytest.mark.skipif(not shutil.which("dot"), reason="needs Graphviz")
def test_names_stay_text_in_the_graph():
    name = r'["};<b>&amp;\\N\|{é}]'
    graph = why(f"[a] -> {name}", f"[a] -> [b]\n[b] -> {name}").to_dot()
    drawing = subprocess.run(["dot", "-Tsvg"], input=graph.encode(), capture_output=True, check=True)
    svg = ElementTree.fromstring(drawing.stdout)
    assert f"3. [a] -> {name}" in svg.itertext()
    assert sum(group.get("class") == "node" for group in svg.iter()) == 4


def test_the_command_prints_what_the_function_returns(examples, loan_knowledge):
    def run(*arguments):
        outcome = CliRunner().invoke(
            build_app(), shielded(["why", *arguments, "-k", str(examples / "loans.kbr")])
        )
        return outcome.exit_code, outcome.stdout

    for rule in (f"{FEMALE}, {EMPLOYED} -> {LOAN}", f"{FEMALE} -> {LOAN}", f"-> {LOAN}"):
        answer = kbr.why(rule, loan_knowledge)
        assert run(rule) == (0, f"{answer}\n")
        assert run(rule, "--format", "dot") == (0, answer.to_dot())
        assert json.loads(run(rule, "--format", "json")[1]) == answer.to_dict()
    assert run("no rule") == (2, "")


def test_without_data_it_loads_neither_numba_nor_pandas(examples):
    script = "import atexit, sys, kbr.cli; atexit.register(lambda: print(*sys.modules)); kbr.cli.main()"
    arguments = ["why", f"{RICH}, {LOAN} -> {EMPLOYED}", "-k", examples / "loans.kbr"]
    output = subprocess.check_output([sys.executable, "-c", script, *arguments], text=True)
    assert output.startswith("Redundant")
    assert {"numba", "pandas", "numpy"} & set(output.split()) == {"numpy"}


def test_the_thyroid_rule_is_an_exception(data):
    rule = "[TSH].[6.1..530], [FTI].[65..155], [on thyroxine].[f] -> [class].[compensated_hypothyroid]"
    options = {"cut": ["TSH=0.4,6", "FTI=64,155"], "support": 0.01, "confidence": 0.6}
    answer = why(rule, "-> [on thyroxine].[f]", data / "tables" / "thyroid.csv", **options)
    assert (answer.redundant, answer.status) == (True, "spared")
    assert "to 92.2% (177 of 192)" in str(answer)
