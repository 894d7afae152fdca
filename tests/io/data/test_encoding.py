"""Bins that follow the knowledge, rules that meet new data, and the way back to the user's records."""

import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from kbr.core.encoding import Binning, Encoding
from kbr.core.intervals import as_range, extent, splits
from kbr.core.items import Item
from kbr.core.recounting import require_columns
from kbr.io.inputs import read_input
from kbr.messages.errors import InputError
from kbr.options.reading import ReadOptions
from tests.io.data.reading import counts_of, read, rows_of

PEOPLE = pd.DataFrame({"age": range(0, 80, 2), "plan": ["basic"] * 12 + ["pro"] * 28})
ENDS = st.tuples(st.integers(-2, 42), st.integers(0, 20)).map(lambda pair: (pair[0], sum(pair)))


def read_with(source, binning, **options):
    return read_input(source, ReadOptions(**options), binning)


def ages(*values):
    return frozenset(Item("age", value) for value in values)


def as_saved(data):
    encoding = Encoding.from_json(json.loads(json.dumps(data.reading.encoding.to_json())))
    assert encoding == data.reading.encoding
    return Binning(items=frozenset(data.vocabulary), encoding=encoding)


def test_the_ends_of_ranges_become_edges():
    assert set(counts_of(read(PEOPLE), "age")) == {"0..18", "20..38", "40..58", "60..78"}
    data = read_with(PEOPLE, Binning(ranges=ages("..24", "65..", "40..58")))
    assert set(counts_of(data, "age")) == {"0..18", "20..24", "26..38", "40..58", "60..64", "66..78"}
    data = read_with(PEOPLE, Binning(ranges=ages("..24")), cut={"age": [30.5]})
    assert set(counts_of(data, "age")) == {"0..30", "32..78"}


@given(
    st.lists(st.integers(0, 40), min_size=1, max_size=40),
    st.lists(ENDS, max_size=4),
    st.lists(ENDS, max_size=2),
    st.sampled_from([{}, {"cut": "age"}, {"cut": "age=10,30"}]),
)
def test_ranges_hold_the_rows_of_their_raw_numbers(numbers, bins, ranges, options):
    items = {Item("age", f"[{low},{high})"): range(low, high) for low, high in bins}
    exact = {Item("age", f"{low}..{high}"): range(low, high + 1) for low, high in ranges}
    binning = Binning(exact=frozenset(exact), items=frozenset(items))
    data = read_with(pd.DataFrame({"age": numbers}), binning, layout="table", **options)
    rows = rows_of(data)
    assert all(rows)
    for item, inside in items.items():
        assert [item.label in row for row in rows] == [number in inside for number in numbers]
    for item, inside in exact.items():
        labels = {each.label for each in data.vocabulary if extent(item.value).covers(extent(each.value))}
        assert [bool(labels & row) for row in rows] == [number in inside for number in numbers]
    assert bool(data.vocabulary.multi_valued) == any(len(row) > 1 for row in rows)


def test_an_exact_range_leaves_given_edges_alone():
    data = read_with(PEOPLE, Binning(exact=ages("65..")), cut="age=30")
    assert counts_of(data, "age") == {"0..30": 16, "32..78": 24, "65..": 7}
    assert data.reading.overlays == ages("65..")


@pytest.mark.parametrize(
    ("options", "bins"),
    [
        ({}, ["0..18", "20..38", "20..38", "60..78"]),
        ({"cut": "age=19.5"}, ["0..18", "0..18", "20..78", "20..78"]),
    ],
)
def test_new_values_land_where_they_would_have(options, bins):
    new = pd.DataFrame({"AGE": [-5, 19, 21, 99], "plan": list("abcd")})
    rows = rows_of(read_with(new, as_saved(read(PEOPLE, **options))))
    assert rows == [{f"AGE={name}", f"plan={plan}"} for name, plan in zip(bins, "abcd", strict=True)]


def test_new_data_are_read_in_the_saved_layout(read_text, tmp_path):
    old = read_text("a,b,c,q\n1,x,tea,1\n1,x,jam,2\n", id_column=["a", "b"], quantity_column="q")
    new = pd.DataFrame({"c": ["tea", "jam", "bun"], "q": [1, 1, -1], "b": list("xyy"), "a": 1})
    assert rows_of(read_with(new, as_saved(old))) == [{"tea"}, {"jam"}]
    assert rows_of(read_with((basket for basket in [["tea"], [1, 2]]), as_saved(old))) == [
        {"tea"},
        {"1", "2"},
    ]
    with pytest.raises(kbr.KbrError, match="'a', but there is no such column"):
        read_with(new.drop(columns="a"), as_saved(old))
    flags = pd.DataFrame({"x": [0, 1], "y": [1, 1]})
    assert rows_of(read_with(flags, as_saved(read(flags, layout="table"))))[0] == {"x=0", "y=1"}


def test_a_lacking_column_is_one_message():
    with pytest.raises(InputError, match=r"lacks the columns age, town\. It has plan\."):
        require_columns(
            read(PEOPLE[["plan"]]), [*ages("1..2", "3"), Item("Plan", "new"), Item("town", "Graz")]
        )


def test_saved_rules_carry_only_what_they_need(tmp_path):
    table = PEOPLE.assign(secret=np.arange(40) * 7 % 40 + 0.5)
    kbr.mine(table, min_count=10, confidence=1).write(tmp_path / "rules.parquet")
    encoding = kbr.read_rules(tmp_path / "rules.parquet").table.reading.encoding
    assert (encoding.columns, dict(encoding.edges)) == (("age", "plan"), {"age": (18, 38, 58)})
    new = pd.DataFrame({"age": [-1, 18, 19, 59, 99], "plan": ["basic"] * 3 + ["pro"] * 2})
    rules = kbr.read_rules(tmp_path / "rules.parquet", data=new).table
    counts = dict(zip(rules.vocabulary.spellings, rules.data.item_counts.tolist(), strict=True))
    assert (counts["[age].[0..18]"], counts["[age].[60..78]"]) == (2, 2)


def test_the_rules_of_other_tools_are_measured_on_raw_numbers(tmp_path):
    (tmp_path / "rules.csv").write_text('rules,support,confidence\n"{age=[0,24)} => {plan=basic}",0.3,1\n')
    rules = kbr.read_rules(tmp_path / "rules.csv", data=PEOPLE).table
    assert rules.set_counts[rules.antecedent].tolist() == [12]


def test_knowledge_and_targets_are_measured_on_their_own_ranges():
    knowledge = kbr.parse_knowledge("[age].[..23] -> [plan].[basic]")
    assert "[age].[20..22]" in kbr.prune(PEOPLE, knowledge, min_count=1).run.vocabulary.spellings
    assert {str(rule) for rule in kbr.mine(PEOPLE, target="[age].[..5]", min_count=1, confidence=0.1)} == {
        "[plan].[basic] -> [age].[0..4]"
    }


@pytest.mark.parametrize(
    ("value", "inside", "is_split"),
    [
        ("[17,31)", True, False),
        ("[31,44)", False, False),
        ("31..44", False, True),
        ("'(20-31]'", True, False),
        ("'(-inf-17]'", False, False),
        ("(-5--2]", False, False),
        ("'(30.5-inf)'", False, True),
    ],
)
def test_the_bins_of_other_tools(value, inside, is_split):
    ages = as_range("17..31")
    assert (ages.covers(extent(value)), splits(ages, value)) == (inside, is_split)


def test_rows_lead_back_to_their_records(read_text):
    data = read_text("Sales\n\nid,day,item\n7,mon,tea\n8,mon,bun\n\n7,mon,jam\n", id_column=["id", "day"])
    rows = np.arange(2)
    assert data.records.names(rows).to_pylist() == ["7, mon", "8, mon"]
    records = data.records.of_rows(rows[:1]).values
    assert data.records.lines(records).tolist() == [4, 7]
    columns = {name: cells.to_pylist() for name, cells in data.records.columns(records).items()}
    assert columns == {"id": ["7", "7"], "day": ["mon", "mon"], "item": ["tea", "jam"]}
    weighted = read_text("a,w\nx,2\ny,0\nz,1\n", weight_column="w")
    assert weighted.records.names(np.arange(3)).to_pylist() == [2, 2, 4]
    assert read_text("a,b\nb\n\nc,a,b\n").records.names(np.arange(3)).to_pylist() == [1, 2, 4]
    flags = read(pd.DataFrame({"x": [0, 1], "y": [1, 0]})).records
    assert flags.columns(rows)["x"].to_pylist() == ["0", "1"]


@pytest.mark.parametrize(("asked", "shown", "rows"), [("..5", "0..4", 3), ("..23", "0..22", 12)])
def test_why_measures_a_range_on_its_raw_numbers(asked, shown, rows):
    answer = kbr.why(f"[age].[{asked}] -> [plan].[basic]", None, data=PEOPLE)
    assert f"[age].[{shown}] -> [plan].[basic]" in str(answer)
    assert answer.facts.rule.count == rows


def test_a_run_mines_again_only_when_its_bins_change():
    run = kbr.prune(PEOPLE, kbr.parse_knowledge("[age].[..23] -> [plan].[basic]")).run
    mined, more = run.rules, kbr.parse_knowledge("[age].[24..38] -> [plan].[pro]", "more")
    assert run.knowing(run.knowledge + more).rules is mined
    assert "[age].[24..38]" not in run.knowing(None).vocabulary.spellings


def test_wekas_bins_meet_knowledge_and_data(data):
    knowledge = kbr.parse_knowledge("[chol].[..272] -> [sex].[male]")
    rules, heart = data / "rules/weka-3.9-discretized.txt", data / "tables/heart.csv"
    assert any("272" in str(rule) for rule in kbr.prune(rules, knowledge).pruned)
    table = kbr.read_rules(rules, data=heart).table
    assert table.set_counts[table.union].tolist() == table.measure("count").tolist()
