"""What kbr writes, it reads back."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow.parquet as pq
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from kbr.core.items import Item
from kbr.core.rules import Rule
from kbr.core.vocabulary import gather
from kbr.io.columns import rule_frame
from kbr.io.output import FORMATS, write_rules
from kbr.io.rules import holds_rules, read_rules
from kbr.io.tables import batches
from kbr.measures.interest import MEASURES, USUAL_MEASURES
from kbr.messages.errors import InputError, OutputError
from tests.io.rules.samples import (
    NEGATIVE,
    POSITIVE,
    base_rate,
    extra,
    lines,
    measured,
    read_text,
    sample,
    table_of,
)

GOLDEN = Path(__file__).parent / "golden"
WITH_MEASURES = [name for name in FORMATS if name != "kbr"]
WITH_NEGATION = ["csv", "tsv", "jsonl", "parquet", "xlsx", "kbr"]

TROUBLE = [
    *"[]\\|*,;.=\"'{}#%@<>&+- \t\n\r\x01\x1b\x85\u2028\uffff",
    "], [",
    " ==> ",
    "_x0041_",
    "%41",
    "é",
    "1",
    "x",
]
names = (
    st.lists(st.sampled_from(TROUBLE), max_size=5).map("".join)
    | st.text(st.characters(codec="utf-8", min_codepoint=1), max_size=4)
).map(str.strip)
items = st.builds(Item, st.just("") | names.map(str.lower), names.filter(bool))


@st.composite
def rules(draw):
    pool = draw(st.lists(items, min_size=2, max_size=5, unique_by=lambda item: item.key))
    cuts = st.tuples(st.permutations(pool), st.integers(0, len(pool) - 1))
    return [
        Rule(tuple(order[:cut]), tuple(order[cut:]))
        for order, cut in draw(st.lists(cuts, min_size=1, max_size=3))
    ]


def through(format, table, folder):
    path = folder / f"rules.{format}"
    write_rules(table, path)
    assert holds_rules(path)
    return read_rules(path)


@pytest.mark.parametrize("format", FORMATS)
@settings(max_examples=settings().max_examples // 2)
@given(rules=rules())
@example(rules=[Rule((Item("", "'a'"),), (Item("", "'b', 'c'"),))])
@example(rules=[Rule((Item("", "np.str_('a')"),), (Item("", "np.x"),))])
def test_any_names_come_back(tmp_path_factory, format, rules):
    table = measured(rules) if format == "pmml" else table_of(rules)
    assert through(format, table, tmp_path_factory.getbasetemp()).rules() == table.rules()


@pytest.mark.parametrize("format", FORMATS)
def test_nul_comes_back_or_is_refused(tmp_path, format):
    table = measured([Rule((Item("", "a\0b"),), (Item("", "c"),))])
    if format in ("csv", "tsv", "xlsx", "kbr"):
        with pytest.raises(OutputError, match="NUL"):
            through(format, table, tmp_path)
    else:
        assert through(format, table, tmp_path).rules() == table.rules()


@pytest.mark.parametrize("format", WITH_MEASURES)
def test_every_measure_comes_back(tmp_path, format, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_SIZE", 2)
    table = sample(negative=format in WITH_NEGATION)
    read = through(format, table, tmp_path)
    assert lines(read) == lines(table)
    for name in MEASURES:
        known = table.measure("count") > 0  # a lift of 0 says nothing about the consequent
        np.testing.assert_allclose(read.measure(name)[known], table.measure(name)[known], rtol=1e-14)


@pytest.mark.parametrize("format", WITH_NEGATION)
def test_negative_rules_come_back(tmp_path, format):
    assert lines(through(format, sample(negative=True), tmp_path)) == [*POSITIVE, NEGATIVE]


@pytest.mark.parametrize("format", ["spmf", "pmml"])
def test_a_format_without_negation_refuses_it(tmp_path, format):
    with pytest.raises(OutputError, match="no way to say X -> not Y"):
        write_rules(sample(negative=True), tmp_path / f"rules.{format}")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize("format", FORMATS)
def test_order_repeats_and_empty_antecedents_come_back(tmp_path, format):
    table = measured([base_rate("[z]"), "[b] -> [a]", "[a] -> [b]", "[b] -> [a]"])
    read = through(format, table, tmp_path)
    assert lines(read) == ["-> [z]", "[b] -> [a]", "[a] -> [b]", "[b] -> [a]"]
    assert read.reading.notes == ("Passed through 1 rule with an empty antecedent.",)


@pytest.mark.parametrize("format", FORMATS)
def test_no_rules_come_back(tmp_path, format):
    assert len(through(format, sample().take(slice(0)), tmp_path)) == 0


@pytest.mark.parametrize("format", ["csv.gz", "jsonl.bz2", "kbr.xz", "xlsx.gz", "parquet.gz"])
def test_compressed_files_come_back(tmp_path, format):
    assert lines(through(format, sample(), tmp_path)) == POSITIVE


@pytest.mark.parametrize("format", FORMATS)
def test_the_content_says_what_a_file_is(tmp_path, format):
    write_rules(sample(), tmp_path / "piped", format)
    assert lines(read_rules(tmp_path / "piped")) == POSITIVE


@pytest.mark.parametrize("format", ["csv", "tsv", "jsonl", "parquet", "xlsx", "pmml"])
def test_other_columns_come_back(tmp_path, format):
    text = "lhs,rhs,support,confidence,conviction,=who,code,rank\n"
    text += "{a},{b},0.2,1,Inf,=1+1,007,2\n{b},{a},0.2,0.5,1.5,'-x,8,\n"
    read = through(format, read_text(tmp_path, text, "theirs.csv"), tmp_path)
    assert read.measure("conviction").tolist() == [np.inf, 1.5]
    assert [extra(read, name) for name in ("=who", "code", "rank")] == [
        ["=1+1", "'-x"],
        ["007", "8"],
        [2, None],
    ]


@pytest.mark.parametrize("convert", [rule_frame, lambda table: pl.from_pandas(rule_frame(table))])
def test_kbrs_own_frame_comes_back(convert):
    frame = convert(sample(negative=True))
    assert holds_rules(frame)
    assert lines(read_rules(frame)) == [*POSITIVE, NEGATIVE]


@pytest.mark.parametrize("format", FORMATS)
def test_files_from_the_first_release_still_open(format):
    read = read_rules(GOLDEN / f"rules.{format}")
    table = sample(negative=format in WITH_NEGATION)
    assert lines(read) == lines(table)
    for name in USUAL_MEASURES if format in WITH_MEASURES else ():
        np.testing.assert_allclose(read.measure(name), table.measure(name), rtol=1e-14)


def test_parquet_carries_the_run(tmp_path):
    table = sample(negative=True)
    table = replace(table, vocabulary=replace(table.vocabulary, multi_valued=frozenset({"age"}))).take([1, 4])
    read = through("parquet", table, tmp_path)
    assert (read.complete, read.min_confidence, read.set_counts[0]) == (True, 0.5, 5)
    assert read.vocabulary.spellings == ["[a=b]", "[jam]", "[tea]", "[age].[17..28]"]
    assert read.vocabulary.multi_valued == {"age"}
    np.testing.assert_array_equal(read.contingency()[:3], table.contingency()[:3])


def test_parquet_keeps_codes_that_differ_in_case(tmp_path):
    table = replace(table_of(["[a] -> [b]"]), vocabulary=gather(["", ""], ["Aa", "aa"], "keep").vocabulary)
    assert lines(through("parquet", table, tmp_path)) == ["[Aa] -> [aa]"]


def test_parquet_is_a_plain_table_for_other_tools():
    assert pl.read_parquet(GOLDEN / "rules.parquet")["antecedent"].to_list()[2] == ["[jam]", "[tea]"]
    assert pd.read_parquet(GOLDEN / "rules.parquet")["count"].tolist() == [2, 2, 1, 1, 4]


def test_parquet_that_another_tool_has_cut_is_not_complete(tmp_path):
    pq.write_table(pq.read_table(GOLDEN / "rules.parquet")[1:], tmp_path / "cut.parquet")
    assert not read_rules(tmp_path / "cut.parquet").complete


@pytest.mark.parametrize(
    ("change", "message"),
    [({"version": 4}, "format 4.*Upgrade kbr"), ({"colour": 1}, "damaged"), ({"values": 3}, "damaged")],
)
def test_parquet_of_another_version_is_refused(tmp_path, change, message):
    table = pq.read_table(shutil.copy(GOLDEN / "rules.parquet", tmp_path))
    saved = json.loads(table.schema.metadata[b"kbr.rules"]) | change
    pq.write_table(table.replace_schema_metadata({"kbr.rules": json.dumps(saved)}), tmp_path / "new.parquet")
    with pytest.raises(InputError, match=message):
        read_rules(tmp_path / "new.parquet")
