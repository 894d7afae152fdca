"""The habits of arules, SPMF, R's PMML, Weka and Spark."""

import csv

import pandas as pd
import pytest

import kbr
from kbr.io.rules import holds_rules, read_rules
from kbr.messages.errors import InputError
from tests.io.rules.samples import lines, read_text

MILK = "bread ==> whole milk #SUP: 4 #CONF: 0.67\n"


@pytest.mark.parametrize(
    ("rules", "first", "note"),
    [
        (["{income=$0-$40,000} => {owner=no}"], "[income].[$0-$40,000] -> [owner].[no]", "part of a name"),
        (["{a=1,000,000+,b=2} => {c}"], "[a].[1,000,000+], [b].[2] -> [c]", "part of a name"),
        (["{milk 1,5%,tea} => {c}"], "[milk 1,5%], [tea] -> [c]", "part of a name"),
        (["{a=1} => {city=Paris,TX}"], "[a].[1] -> [city].[Paris,TX]", "part of a name"),
        (["{sex=f,smoker} => {a=1}"], "[smoker], [sex].[f] -> [a].[1]", "separate two items"),
        (["{sex=f,smoker} => {a=1}", "{smoker} => {a=1}"], "[smoker], [sex].[f] -> [a].[1]", None),
        (["{101,205} => {7}"], "[101], [205] -> [7]", None),
        (["{A1,205} => {7}", "{A1} => {7}"], "[205], [A1] -> [7]", None),
    ],
)
def test_a_bare_comma_in_an_arules_label(tmp_path, rules, first, note):
    read = read_text(tmp_path, "rules,lift\n" + "".join(f'"{rule}",2\n' for rule in rules))
    assert lines(read)[0] == first
    assert note in read.reading.notes[0] if note else not read.reading.notes


@pytest.mark.parametrize(
    "text",
    [
        "rules,support,lift\n{a,b c} => {d},0.25,2\n{} => {d},0.5,1\n",
        "rules,support,lift\n1,{a,b c} => {d},0.25,2\n2,{} => {d},0.5,1\n",
        "rules support lift\n1 {a,b c} => {d} 0.25 2\n2 {} => {d} 0.5 1\n",
        "LHS,RHS,support,lift\r\n{a,b c},{d},0.25,2\r\n{},{d},0.5,1\r\n",
    ],
)
def test_arules_without_quotes(tmp_path, text):
    rules = read_text(tmp_path, text)
    assert holds_rules(tmp_path / "rules.csv")
    assert [(str(rule), rule.lift) for rule in rules.rules()] == [("[a], [b c] -> [d]", 2), ("-> [d]", 1)]


def test_rules_that_fit_no_header_are_an_error(tmp_path):
    with pytest.raises(InputError, match=r"rules\.csv"):
        read_text(tmp_path, 'rules,support,lift\n{a,12" pan,c} => {d},0.25,2\n')


@pytest.mark.parametrize("name", ["arules-income.csv", "arules-groceries.csv"])
def test_public_arules_files_with_and_without_quotes(data, tmp_path, name):
    rules = read_rules(data / "rules" / name)
    with (data / "rules" / name).open() as file:
        rows = list(csv.reader(file))
    assert lines(read_text(tmp_path, "\n".join(map(",".join, rows)))) == lines(rules)
    assert len(rules) == len(rows) - 1
    assert {len(rule.consequent) for rule in rules.rules()} == {1}
    assert "[000]" not in rules.vocabulary.spellings


@pytest.mark.filterwarnings("ignore::kbr.KbrWarning")
def test_an_spmf_name_with_blanks_is_found_in_the_knowledge_or_the_data(tmp_path):
    assert "blank in 'whole milk' to separate" in read_text(tmp_path, MILK, "rules.txt").reading.notes[0]
    path, other = tmp_path / "rules.txt", kbr.parse_knowledge("[tea] -> [jam]")
    by_knowledge = kbr.prune(path, kbr.parse_knowledge("[Whole milk] -> [tea]")).kept
    by_data = kbr.prune(path, other, data=[["bread", "whole milk"], ["whole", "milk"]]).kept
    assert list(map(str, [*by_knowledge, *by_data])) == ["[bread] -> [whole milk]"] * 2
    assert by_knowledge.notes == ()


def test_spmf_names_that_share_a_word_are_found_in_the_file(tmp_path):
    text = "red wine ==> white wine #SUP: 2\ntea red wine ==> white wine #SUP: 1\ntea ==> red wine #SUP: 1"
    rules = read_text(tmp_path, text, "rules.txt")
    assert lines(rules)[:2] == ["[red wine] -> [white wine]", "[red wine], [tea] -> [white wine]"]
    assert rules.reading.notes == ("Took these for one name each: 'red wine', 'white wine'.",)


def test_spmf_sequential_rules_are_refused(tmp_path):
    with pytest.raises(InputError, match="'1,3' mark SPMF's sequential rules"):
        read_text(tmp_path, "1 ==> 2 #SUP: 3 #CONF: 1\n1,3 ==> 2 #SUP: 2 #CONF: 0.5\n", "rules.txt")


def test_spmf_empty_antecedent(tmp_path):
    (rule,) = read_text(tmp_path, "__ ==> 2 #SUP: 5 #CONF: Infinity\n", "rules.txt").rules()
    assert (str(rule), rule.count, rule.confidence) == ("-> [2]", 5, None)


def test_r_escapes_pmml_twice(data):
    path = data / "rules" / "arules-adult.pmml"
    rules = read_rules(path)
    assert {"[income].[>50K]", "[income].[<=50K]"} <= set(rules.vocabulary.spellings)
    assert len(rules) == path.read_text().count("<AssociationRule ")


def test_wekas_bins_lie_in_a_range(data):
    knowledge = kbr.parse_knowledge("[chol].[..272] -> [sex].[male]")
    result = kbr.prune(data / "rules" / "weka-3.9-discretized.txt", knowledge)
    assert "[chol].['(-inf-272\\]'], [num].[>50_1] -> [sex].[male]" in result.pruned


def test_an_open_end_splits_no_bin(tmp_path):
    rules = read_text(tmp_path, 'lhs,rhs\n"{age=[17,31)}",{x}\n"{age=[31,44)}",{x}\n')
    result = kbr.prune(rules, kbr.parse_knowledge("[age].[17..31] -> [x]"))
    assert (len(result.pruned), list(result.warnings)) == (1, [])


@pytest.mark.parametrize("format", ["parquet", "json"])
def test_a_folder_as_spark_saves_it(tmp_path, format):
    for part, (left, right) in enumerate(["ab", "ba"]):
        frame = pd.DataFrame({"antecedent": [[left]], "consequent": [[right]], "confidence": [0.5]})
        content = frame.to_parquet() if format == "parquet" else frame.iloc[0].to_json().encode()
        (tmp_path / f"part-0000{part}-c000.{format}").write_bytes(content)
    (tmp_path / "_SUCCESS").touch()
    assert lines(read_rules(tmp_path)) == ["[a] -> [b]", "[b] -> [a]"]


@pytest.mark.parametrize("format", ["csv", "parquet", "jsonl", "xlsx"])
def test_saved_findings_read_back_as_they_were(tmp_path, format):
    found = kbr.discover([["a", "b"], ["c", "d"]] * 30).rules()
    found.write(tmp_path / f"found.{format}")
    read = kbr.read_rules(tmp_path / f"found.{format}")
    assert (list(read), read.notes) == (list(found), ())
    assert list(read.to_frame()["status"]) == list(found.to_frame()["status"]) != []
