import json
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given

import kbr
from kbr.authoring.checking import reasoner
from kbr.authoring.counter_examples import counter_examples
from kbr.core.items import Item
from kbr.pruning.effects import effects_of
from kbr.pruning.premises import Premises
from tests import naive
from tests.knowledge.texts import edited
from tests.strategies import VOCABULARY, baskets, dataset, knowledge_texts


def findings(text, **options):
    review = kbr.check(kbr.parse_knowledge(text, "k"), **options)
    return [(diagnostic.span.line, diagnostic.code) for diagnostic in review.diagnostics]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("[a], [b] -> [c]\nx: [B], [a] -> [c]", [(2, "duplicate")]),
        ("[a] <-> [b]\n[b] <-> [a]\n[a] -> [b]", [(2, "duplicate"), (3, "implied")]),
        ("[a] -> [c]\n[a] -> [b]\n[b] -> [c]", [(1, "implied")]),
        ("[n].[..9] -> [x]\n[n].[..5] -> [x]\n[n].[5..10] -> [x]", [(2, "implied")]),
        ("[a].[*] -> [b].[*]\n[b].[*] -> [c].[*]\n[a].[1] -> [c].[*]", [(3, "implied")]),
        ("[x] -> [a].[1]\n[x] -> [a].[*]", []),
        ("[a] -> [b]\n[b] -> not [c]\n[a] -> not [c], [d]", [(3, "implied")]),
        ("[a] -> not [b]\n[b] -> not [a]", [(2, "implied")]),
        ("[a] ~ [b]\n[b] ~ [a]\n[a] -> [b]", [(2, "duplicate")]),
        (
            "[d] := [a | b]\n[a] -> [d]\ntogether [d]\ngiven [s].[*], [s].[*]",
            [(2, "implied"), (4, "repeated-item")],
        ),
        ("[k].[x] := [a]\n[k].[y] := [a | b]\n[old] := [age].[65..]", []),
        ("[a], [b] -> [a]", [(1, "both-sides")]),
        ("[a | b] -> [a]\n[c], [d] <-> [c], [e]", []),
        ("[a], [A] -> [b]", [(1, "repeated-item")]),
        ("[a] -> [b]\n[a] -> [s].[m]\n[b] -> [s].[f]", [(3, "contradiction")]),
        ("[a] -> [b]\n[a] -> not [b]", [(2, "contradiction")]),
        ("[s].[m], [s].[f] -> [b]", [(1, "never-applies")]),
        ("[n].[5..], [n].[..9] -> [b]", []),
        ("[a] -> [n].[..9]\n[b] -> [n].[1..9]", [(1, "range-on-right")]),
    ],
)
def test_mistakes_that_need_no_data(text, expected):
    assert findings(text) == expected


def test_an_implied_statement_comes_with_its_proof():
    text = "[a] -> [b]\n[b] -> [c]\n[a] -> [c]"
    (found,) = kbr.check(kbr.parse_knowledge(text, "k")).diagnostics
    assert found.message == "this follows from k:1, k:2"
    assert found.help[-1] == "3. [a] -> [c]   transitivity of 1 and 2"
    assert findings(text, criterion="definition4") == []


@pytest.mark.parametrize(
    ("line", "mended"),
    [
        ("[a] -> [a], [b]  # c", "[a] -> [b]  # c"),
        ("[a] -> {[b], [a]}", "[a] -> {[b]}"),
        ("[a], [a] -> [b]", "[a] -> [b]"),
        ("x: [a] -> [a]", ""),
    ],
)
def test_fixes(line, mended):
    (found,) = kbr.check(kbr.parse_knowledge(line)).diagnostics
    assert (
        line[: found.fix.span.column - 1] + found.fix.text + line[found.fix.span.end_column - 1 :] == mended
    )


@pytest.mark.parametrize("order", [1, -1])
def test_a_chain_costs_work_in_proportion_to_its_length(monkeypatch, order):
    reached, close = [], reasoner.Reasoner.close

    def counting(self, *arguments):
        close(self, *arguments)
        reached.append(len(self.atoms))

    monkeypatch.setattr(reasoner.Reasoner, "close", counting)
    lines = [f"[a{step}].[{value}] -> [a{step + 1}].[{value}]" for value in "xy" for step in range(1000)]
    lines += [f"[b{step}] <-> [b{step + 1}]" for step in range(1000)]
    assert findings("\n".join(lines[::order])) == []
    assert 0 < sum(reached) <= 2 * len(lines)


def test_mistakes_against_data(examples):
    text = """\
        [income].[high] -> [loan].[yes]
        [incme].[low] -> [loan].[no]
        [sex].[male] -> [loan].[no]
        [balance].[high] -> [saver]
        [saver] -> [loan].[yes]
        [sex].[female], [unemployed].[no] -> [balance].[high]
        [loan].[no] -> [balance].[1..2]
    """
    assert findings(text, data=examples / "loans.csv", support=0.15, confidence=0.75) == [
        *[(2, "unknown-attribute"), (3, "set-aside"), (6, "removes-nothing"), (7, "range-on-right")]
    ]


def test_effects_are_those_of_prune(examples):
    options = {"support": 0.15, "confidence": 0.75}
    review = kbr.check(examples / "loans.kbr", data=examples / "loans.csv", **options)
    pruned = kbr.prune(examples / "loans.csv", examples / "loans.kbr", **options).pruned
    assert [effect.removes for effect in review.effects] == [len(pruned), 0] == [17, 0]
    assert (review.effects[0].parts[0].support, review.effects[0].parts[0].confidence) == (5 / 12, 1)


def test_data_too_rich_to_mine_still_measure_the_statements():
    review = kbr.check(
        kbr.parse_knowledge("[0] -> [1]"), data=[list(map(str, range(40))), ["0"]], confidence=0.5
    )
    assert [(effect.removes, effect.parts[0].confidence) for effect in review.effects] == [(None, 0.5)]


@given(knowledge_texts, baskets)
def test_counter_examples_are_the_rows_that_a_figure_leaves_out(text, rows):
    rows = [frozenset({item.attribute or item: item for item in sorted(row)}.values()) for row in rows]
    data = dataset(rows)
    premises = Premises.of(kbr.parse_knowledge(text), VOCABULARY, data, 0.8, trust=False)
    for part in (part for effect in effects_of(premises) for part in effect.parts):
        ((left, right, negated),) = naive.implications_of(part.theory.keeping([part.implication]))
        examples = [rows[example.row - 1] for example in counter_examples(part)]
        assert len(examples) == min(3, part.coverage - part.hits)
        for row in examples:
            assert naive.holds(left, row)
            if any(item.is_wildcard for item in right):
                alike = [other for other in rows if values(other, left) == values(row, left)]
                counts = Counter(values(other, right) for other in alike if naive.holds(left | right, other))
                assert not values(row, right) or len(counts) > 1
            else:
                assert (right <= row) == negated


def values(row, atoms):
    return frozenset(item for item in row if Item.wildcard(item.attribute) in atoms)


@given(text=edited())
def test_random_edits_never_crash_the_check(text, tmp_path):
    (path := tmp_path / "k.kbr").write_bytes(text.encode())
    errors = {found for found in kbr.check(path).diagnostics if found.severity == "error"}
    if unreadable := {error for error in errors if error.code != "range-on-right"}:
        with pytest.raises(kbr.KnowledgeError) as caught:
            kbr.read_knowledge(path)
        assert set(caught.value.diagnostics) == unreadable
    else:
        assert len(kbr.read_knowledge(path)) > 0


def test_spellings_that_the_data_keep_apart_are_no_duplicates():
    text, rows = "[Aa] -> [x]\n[aa] -> [x], [Aa]", [["Aa", "x"], ["aa", "Aa", "x"]]
    assert {code for _, code in findings(text, data=rows, case="keep")} <= {"removes-nothing"}
    assert (2, "both-sides") in findings(text, data=rows, case="fold")


def test_rules_can_stand_in_for_data(examples):
    rules = kbr.mine(examples / "loans.csv", support=0.15, confidence=0.75)
    assert kbr.check([examples / "loans.kbr"], data=rules).effects[0].removes == 17


def test_exit_status(run_kbr):
    Path("clean.kbr").write_text("[a] -> [b]")
    Path("warned.kbr").write_text("[a] -> [a]")
    Path("broken.kbr").write_text("[a] => [b]\n[a] -> [a]\n[c] [d] -> [e]")
    assert run_kbr("check", "clean.kbr", "--strict").exit_code == 0
    assert [run_kbr("check", "warned.kbr", *flags).exit_code for flags in ([], ["--strict"])] == [0, 1]
    assert run_kbr("check", "absent.kbr").exit_code == run_kbr("check").exit_code == 2
    broken = run_kbr("check", "broken.kbr")
    assert (broken.exit_code, broken.stderr) == (1, "1 statement: 2 errors, 1 warning\n")
    assert "broken.kbr:3:5: error[missing-comma]" in broken.stdout


def test_json_and_settings(run_kbr, examples):
    Path("k.kbr").write_text("[sex].[male] -> [loan].[yes]\n[sex].[mael] -> [loan].[no]")
    Path("kbr.toml").write_text(f"data = '{examples / 'loans.csv'}'\nknowledge = 'k.kbr'\nconfidence = 0.5")
    record = json.loads(run_kbr("check", "--format", "json").stdout)
    (typo,) = record["diagnostics"]
    place = {"file": "k.kbr", "line": 2, "column": 1, "end_column": 13}
    assert typo["fix"] == {"title": "Write [sex].[male]", **place, "text": "[sex].[male]"}
    (part,) = record["statements"][0]["parts"]
    assert (part["count"], part["confidence"], part["counter_examples"]) == (4, 4 / 7, [3, 9, 12])
    assert part["rows_against"] == [4, 10, 13]


def test_rows_against_a_statement_are_named_as_the_user_finds_them(run_kbr):
    Path("k.kbr").write_text("[tea] -> [milk]")
    Path("sales.csv").write_text("order,item\nA7,tea\nA7,milk\nB2,tea\nB2,lemon\nC5,milk\n")
    shown = run_kbr("check", "k.kbr", "--data", "sales.csv", "--layout", "long").stdout
    assert "against it: row B2 (`kbr rows --broken` lists all)" in shown
