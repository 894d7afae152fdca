"""Defined items and groups in the data, from end to end."""

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from kbr.core.items import Item
from kbr.knowledge.extension import extended
from kbr.messages.errors import KnowledgeError, OptionError
from kbr.run import Run
from tests.strategies import baskets, dataset

SHELVES = "item,shelf,floor\nbutter,dairy,fresh\ncurd,dairy,fresh\npears,fruit,fresh\nkiwi,exotic,fresh\n"
BASKETS = [["butter", "curd", "salt"], ["butter", "pears"], ["curd"], ["pears", "salt"]] * 5
PEOPLE = pd.DataFrame({"age": range(10, 90), "country": ["France", "Peru"] * 40})
EVERY_RULE = {"min_count": 1, "confidence": 0.01}


@pytest.fixture(autouse=True)
def shelves(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "shelves.csv").write_text(SHELVES)


def rows_of(data):
    return [set(data.vocabulary.items(row)) for row in data.rows.rows()]


def counts(source, text, **options):
    data = kbr.prune(source, kbr.parse_knowledge(text), support=0.9, **options).run.data
    return {item.label: count for item, count in zip(data.vocabulary, data.item_counts.tolist(), strict=True)}


def meets(term, row):
    if term.is_wildcard:
        return any(item.attribute == term.attribute for item in row)
    if term.values == ("..1",):
        return Item(term.attribute, "1") in row
    return not row.isdisjoint(term.items)


@st.composite
def definitions(draw):
    terms, lines = ["[p]", "[q | r]", "[a].[1]", "[b].[*]", "[c].[..1]", "[absent | p]"], []
    for name in draw(st.permutations(["[d]", "[aa].[x]", "[z]"])):
        lines.append(f"{name} := {', '.join(draw(st.lists(st.sampled_from(terms), min_size=1, max_size=3)))}")
        terms.append(name)
    return lines


@given(baskets, definitions())
def test_a_row_gains_just_the_items_whose_right_side_it_holds(rows, lines):
    expected = [set(row) for row in rows]
    for statement in kbr.parse_knowledge("\n".join(lines)):
        for row in (row for row in expected if all(meets(term, row) for term in statement.right)):
            row.add(statement.defined)
    assert rows_of(extended(dataset(rows), kbr.parse_knowledge("\n".join(lines[::-1])), None)) == expected


@pytest.mark.parametrize("options", [{}, {"cut": "age=30,50"}, {"no_cut": "age"}, {"bins": 2}])
def test_a_range_applies_to_the_raw_numbers(options):
    text = "[senior] := [age].[65..]\n[forty] := [age].[40]\n[both] := [senior | forty], [country].[France]"
    found = counts(PEOPLE, text, **options)
    assert (found["senior"], found["forty"], found["both"]) == (25, 1, 13)
    assert sum(count for label, count in found.items() if label.startswith("age=")) == 80
    result = kbr.prune(PEOPLE, kbr.parse_knowledge(text), **EVERY_RULE, **options)
    assert (result.set_aside, result.warnings, len(result.surprises)) == ([], [], 0)
    assert "age" not in result.run.vocabulary.multi_valued


@pytest.mark.parametrize(
    ("source", "text", "code"),
    [
        (BASKETS, "[salt] := [curd]", "defined-in-data"),
        (PEOPLE, "[age].[old] := [age].[65..]", "defined-in-data"),
        (pd.DataFrame({"age": ["[0,60)", "[60,90)"], "x": "y"}), "[old] := [age].[65..]", "range-splits-bin"),
    ],
)
def test_a_definition_that_would_be_wrong_is_refused(source, text, code):
    with pytest.raises(KnowledgeError, match=code):
        counts(source, text)
    assert [found.code for found in kbr.check(kbr.parse_knowledge(text), data=source).diagnostics] == [code]


@pytest.mark.parametrize(
    ("level", "expected"),
    [
        (None, {"butter": 10, "curd": 10, "pears": 10}),
        ("Shelf", {"shelf=dairy": 15, "shelf=fruit": 10}),
        (
            "all",
            {"butter": 10, "curd": 10, "pears": 10, "shelf=dairy": 15, "shelf=fruit": 10, "floor=fresh": 20},
        ),
    ],
)
@pytest.mark.filterwarnings("error")
def test_levels(level, expected):
    text = 'groups "shelves.csv"\n[snack] := [shelf].[fruit], [butter]\ntogether [shelf].[*]'
    assert counts(BASKETS, text, level=level) == expected | {"salt": 10, "snack": 5}


def test_the_values_of_a_column_can_be_grouped(tmp_path):
    (tmp_path / "world.csv").write_text("Country,region\nfrance,Europe\nPeru,America\nSpain,Europe")
    found = counts(PEOPLE, 'groups "world.csv"', level="region", ignore="age")
    assert found == {"region=America": 40, "region=Europe": 40}


@pytest.mark.parametrize(
    ("source", "text", "cause"),
    [
        (BASKETS, "[curd] ~ [salt]", "Add a line"),
        (BASKETS, 'groups "shelves.csv"', "floor, shelf or all, not aisle"),
    ],
)
def test_a_level_that_names_no_column_is_refused(source, text, cause):
    with pytest.raises(OptionError, match=cause):
        counts(source, text, level="aisle")


@pytest.mark.parametrize("engine", ["native", "clingo"])
def test_each_kind_prunes_with_a_proof_that_replays(run_kbr, tmp_path, engine):
    (tmp_path / "b.csv").write_text("\n".join(map(",".join, BASKETS)))
    lines = [
        'groups "shelves.csv"',
        "[rich] := [butter | curd]",
        "together [rich]",
        "[pears] ~ [butter]",
        "given [salt]",
    ]
    (tmp_path / "k.kbr").write_text("\n".join(lines))
    options = {"layout": "baskets", "level": "all", "max_length": 2, "engine": engine, **EVERY_RULE}
    result = kbr.prune("b.csv", "k.kbr", **options)
    cited = dict(zip(map(str, result.pruned), map(tuple, result.pruned.to_frame()["because"]), strict=True))
    assert cited["[butter] -> [shelf].[dairy]"] == cited["[shelf].[fruit] -> [floor].[fresh]"] == ("k.kbr:1",)
    assert cited["[curd] -> [rich]"] == ("k.kbr:2",)
    assert cited["[curd] -> [butter]"] == ("k.kbr:3",)
    assert cited["[butter] -> [pears]"] == ("k.kbr:4",)
    assert cited["[salt] -> [curd]"] == cited["[curd] -> [salt]"] == ("k.kbr:5",)
    assert "[rich] -> [curd]" in result.kept
    result.write_audit("audit.jsonl")
    assert run_kbr("verify", "audit.jsonl", "-k", "k.kbr", "--data", "b.csv").exit_code == 0
    (tmp_path / "shelves.csv").write_text(SHELVES.replace("curd,dairy", "curd,fruit"))
    assert run_kbr("verify", "audit.jsonl", "-k", "k.kbr", "--data", "b.csv").exit_code == 1


def test_saved_rules_are_counted_in_data_with_the_defined_items():
    knowledge = kbr.parse_knowledge("[senior] := [age].[65..]")
    kbr.mine(PEOPLE, knowledge=knowledge, **EVERY_RULE).write("rules.parquet")
    result = kbr.prune("rules.parquet", knowledge, data=PEOPLE)
    assert "[senior] -> [country].[Peru]" in result.kept
    assert result.run.data.item_counts[result.run.vocabulary.find(Item("", "senior"))] == 25


def test_rules_that_were_mined_without_a_definition_say_so():
    with pytest.warns(kbr.KbrWarning, match="mined without"):
        kbr.prune(kbr.mine(BASKETS), kbr.parse_knowledge("[d] := [butter | curd]"))


def test_only_an_edit_of_a_definition_mines_again():
    run = Run(BASKETS, kbr.parse_knowledge("[d] := [butter | curd]"))
    rules = run.rules
    assert run.knowing(kbr.parse_knowledge("[curd] ~ [salt]\n[d] := [butter | curd]")).rules is rules
    assert run.knowing(kbr.parse_knowledge("[d] := [butter]")).rules is not rules


def test_a_group_stands_for_its_members_in_a_template(run_kbr, tmp_path):
    (tmp_path / "b.csv").write_text("\n".join(map(",".join, BASKETS)))
    (tmp_path / "k.kbr").write_text('groups "shelves.csv"')
    options = ["--layout", "baskets", "--confidence", 0.4, "--max-length", 2, "--format", "kbr"]
    for command in ("mine", "prune"):
        shown = run_kbr(
            command, "b.csv", "-k", "k.kbr", *options, "--only", "[shelf].[dairy] -> [salt]"
        ).stdout
        assert sorted(map(str, kbr.parse_knowledge(shown))) == ["[butter] -> [salt]", "[curd] -> [salt]"]
    kept = kbr.prune("b.csv", "k.kbr", layout="baskets", confidence=0.4, max_length=2).kept
    assert len(kept.only("[shelf].[dairy] -> [salt]")) == 2


def test_why_does_not_say_that_another_criterion_would_keep_a_linked_rule():
    knowledge = kbr.parse_knowledge("[curd] ~ [salt]")
    assert kbr.why("[salt] -> [curd]", knowledge, criterion="definition4").redundant
    assert "would keep" not in str(kbr.why("[salt] -> [curd]", knowledge))


@pytest.mark.parametrize(
    ("target", "concluded"),
    [
        ("[shelf].[dairy]", {"butter", "curd"}),
        ("shelf=Fruit", {"pears"}),
        ("[shelf].[*]", {"butter", "curd", "pears"}),
        (["[shelf].[fruit]", "salt"], {"pears", "salt"}),
    ],
)
def test_a_group_stands_for_its_members_as_a_target(target, concluded):
    knowledge, options = kbr.parse_knowledge('groups "shelves.csv"'), {"target": target, **EVERY_RULE}
    for rules in (
        kbr.prune(BASKETS, knowledge, **options).kept,
        kbr.mine(BASKETS, knowledge=knowledge, **options),
    ):
        assert {item.value for rule in rules for item in rule.consequent} == concluded
    answer = kbr.why("[salt] -> [butter]", knowledge, BASKETS, **options)
    assert answer.to_dict()["mined"] == ("butter" in concluded)


def test_a_group_can_be_the_target_of_discovery_and_a_misspelt_one_is_refused():
    knowledge = kbr.parse_knowledge('groups "shelves.csv"')
    rows = [["bread", "butter"]] * 50 + [["salt", "pears"]] * 50
    assert list(map(str, kbr.discover(rows, knowledge, target="[shelf].[dairy]").findings)) == [
        "[bread] -> [butter]"
    ]
    with pytest.raises(OptionError, match=r"Did you mean \[shelf\].\[dairy\]"):
        kbr.prune(rows, knowledge, target="[shelf].[diary]")


def test_rules_that_lead_from_a_defined_item_back_to_its_column_come_last(run_kbr, tmp_path):
    PEOPLE.assign(pension=[age >= 55 or age % 3 == 0 for age in PEOPLE.age]).to_csv("p.csv", index=False)
    (tmp_path / "k.kbr").write_text("[senior] := [age].[65..]")
    shown = run_kbr("prune", "p.csv", "-k", "k.kbr", "--cut", "age=64", "--top", 100).stdout.splitlines()[1:]
    leads_back = ["[senior]" in line and "[age]" in line.partition("->")[2] for line in shown]
    assert leads_back == sorted(leads_back)
    assert set(leads_back) == {False, True}


def test_why_measures_a_range_in_its_bins():
    knowledge = kbr.parse_knowledge("[senior] := [age].[65..]")
    shown = str(kbr.why("[senior] -> [age].[65..89]", knowledge, PEOPLE))
    assert "[age].[65..89] -> [senior]   confidence 1" in shown
    assert "cannot be measured" not in shown
