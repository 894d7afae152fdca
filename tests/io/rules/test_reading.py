"""Rules as other tools, and the people who use them, save them."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbr.core.items import Item
from kbr.io.rules import delimited, holds_rules, read_rules
from kbr.messages.errors import InputError, KbrError
from kbr.options.reading import ReadOptions
from tests.io.rules.samples import extra, lines, read_text

PUBLIC = {
    "arules-groceries.csv": (463, "[pot plants] -> [whole milk]"),
    "arules-groceries-rownames.csv": (73, "-> [whole milk]"),
    "arules-titanic.csv": (71, "[class].[2nd] -> [age].[Adult]"),
    "mlxtend-groceries.csv": (170, "[citrus fruit] -> [whole milk]"),
    "mlxtend-groceries-indexed.csv": (114, "[root vegetables] -> [other vegetables], [whole milk]"),
    "mlxtend-groceries-short.csv": (120, "[citrus fruit], [root vegetables] -> [other vegetables]"),
    "pmml-dmg-example.xml": (5, "[Cracker] -> [Water]"),
    "spmf-decimal-comma.txt": (60, "[4] -> [5]"),
    "spmf-item-header.txt": (56, "[999] -> [11]"),
    "spmf-plain.txt": (14, "[1], [2] -> [5]"),
    "weka-3.6-weather.txt": (10, "[outlook].[overcast] -> [play].[yes]"),
}


def pmml(body, prologue=""):
    return f'{prologue}<PMML><AssociationModel numberOfTransactions="8">{body}</AssociationModel></PMML>'


A_RULE = """<Itemset id="x"><ItemRef itemRef="1"/></Itemset><Itemset id="y"><ItemRef itemRef="2"/></Itemset>
    <AssociationRule id="r1" antecedent="x" consequent="y" support="0.25" confidence="0.5"/>"""


@pytest.mark.parametrize("name", PUBLIC)
def test_public_rule_files(data, name):
    assert holds_rules(data / "rules" / name)
    rules = read_rules(data / "rules" / name)
    assert (len(rules), lines(rules)[0]) == PUBLIC[name]


def test_no_public_data_is_taken_for_rules(data):
    files = [path for folder in ("tables", "baskets", "sequences") for path in (data / folder).iterdir()]
    assert files
    assert not list(filter(holds_rules, files))


@pytest.mark.parametrize(
    "text",
    [
        "rule,support,outcome\nno pets,0.5,kept\n",
        "antecedent,behaviour,consequent\ndemand,tantrum,escape\n",
        "lhs,rhs\n3,4\n",
        "rules\nbread,milk\n",
        "a ==> b,c\nd,e\n",
        '{"id": 1, "items": ["a"]}\n',
        "[a],[b]\n[a]\n",
        "1. milk\n2. bread\n",
        "<b>,PMML\n",
    ],
)
def test_data_that_resembles_rules_is_data(tmp_path, text):
    (tmp_path / "data.csv").write_text(text)
    assert not holds_rules(tmp_path / "data.csv")


def test_data_in_other_forms_is_data(tmp_path):
    frame = pd.DataFrame({"antecedent": ["demand"], "consequent": ["escape"]})
    frame.to_parquet(tmp_path / "data.parquet")
    frame.to_excel(tmp_path / "data.xlsx")
    frame.rename(columns=str.__len__).to_excel(tmp_path / "other.xlsx")
    baskets = iter([["antecedents", "consequents"]])
    others = [
        frame,
        pl.from_pandas(frame),
        pa.table(frame),
        frame["antecedent"],
        baskets,
        *tmp_path.iterdir(),
    ]
    assert not list(filter(holds_rules, others))
    assert list(baskets)


@pytest.mark.parametrize(
    ("cell", "items"),
    [
        ("frozenset({np.str_('jam')})", "[jam]"),
        ("frozenset({np.int64(7), 30})", "[30], [7]"),
        ("frozenset([u'a, b', u'income=high'])", "[a, b], [income].[high]"),
        ("""frozenset({"it's", 'caf\\xe9 \\'x\\''})""", "[café 'x'], [it's]"),
        ("frozenset({('age', 30), ''})", "[(blank)], [age].[30]"),
        ("{'a', 'b'}", "[a], [b]"),
        ("['a', 'b']", "[a], [b]"),
        ("('a',)", "[a]"),
    ],
)
def test_python_sets(tmp_path, cell, items):
    pd.DataFrame({"antecedents": [cell], "consequents": [frozenset("z")]}).to_csv(tmp_path / "rules.csv")
    assert lines(read_rules(tmp_path / "rules.csv")) == [f"{items} -> [z]"]


@given(st.frozensets(st.text(min_size=1).map("<{}>".format), min_size=1, max_size=3))
def test_python_sets_are_read_as_python_wrote_them(names):
    frame = pd.DataFrame({"antecedents": [names], "consequents": [frozenset("z")]})
    options = ReadOptions(case="fold")
    assert read_rules(frame.map(repr), options).rules() == read_rules(frame, options).rules()


def test_code_in_a_cell_is_not_run(tmp_path):
    cell = f"frozenset({{open('{tmp_path / 'ran'}', 'w')}})"
    with pytest.raises(InputError, match="not a set of names"):
        read_text(tmp_path, f'antecedents,consequents\n"{cell}",frozenset({{1}})\n')
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("mark", ",;|+")
def test_sets_joined_by_hand(tmp_path, mark):
    rules = read_text(tmp_path, f'antecedents,consequents,lift\n"tea {mark} jam",bun,2\n')
    assert lines(rules) == ["[jam], [tea] -> [bun]"]
    assert rules.reading.notes == (f"Took each '{mark}' to separate two items.",)


def test_commas_inside_an_arules_label(tmp_path):
    rules = read_text(tmp_path, '"rules","support"\n"{age=[20,30),sex=f} => {loan=yes}",0.1\n')
    assert rules.rules()[0].antecedent == (Item("age", "[20,30)"), Item("sex", "f"))


def test_a_comma_and_a_blank_in_arules(tmp_path):
    named = read_text(tmp_path, 'LHS,RHS\n"{nuts, mixed,tea}",{beer}\n')
    assert lines(named) == ["[nuts, mixed], [tea] -> [beer]"]
    assert "'nuts, mixed'" in named.reading.notes[0]
    separated = read_text(tmp_path, 'LHS,RHS\n"{nuts, tea}",{beer}\n{tea},{beer}\n')
    assert lines(separated)[0] == "[nuts], [tea] -> [beer]"


@pytest.mark.parametrize(
    "text",
    [
        '"rules" "support" "count"\n"1" "{a,b} => {c}" 0.25 1250\n"2" "{a} => {c}" 0.5 2500\n',
        "\ufeffrules;support;count\r\n{a,b} => {c};0,25;1.250\r\n{a} => {c};0,5;2.500\r\n",
        'Rules\n\nRules , Support , Count,\n" {A,b} => {c} ", 25% ,"1,250",\n\n,,,\n{a} => {c},50%,2500,\n',
        "sep=;\nrules;support;count\n{a,b} => {c};2,5E-01;1250\n{a} => {c};0,5;2500\n",
        "antecedent\tconsequent\tsupport\tcount\n[a],[b]\t[c]\t.25\t1250.0\n[a]\t[c]\t.5\t2500\n",
    ],
)
def test_tables_as_people_save_them(tmp_path, text):
    rules = read_text(tmp_path, text, case="fold")
    assert holds_rules(tmp_path / "rules.csv")
    assert [line.lower() for line in lines(rules)] == ["[a], [b] -> [c]", "[a] -> [c]"]
    assert [(rule.support, rule.count) for rule in rules.rules()] == [(0.25, 1250), (0.5, 2500)]


@pytest.mark.parametrize(
    "text",
    [
        '[\n {"lhs": ["a"], "rhs": ["b"], "lift": 2},\n {"lhs": ["b"], "rhs": ["a"], "lift": null}\n]',
        '# mined today\r{"lhs": ["a"], "rhs": ["b"], "lift": 2},\r{"lhs": ["b"], "rhs": ["a"], "lift": NaN}',
        '{"lhs": ["a"], "rhs": ["b"], "lift": 2}\n{"lhs": ["b"], "rhs": ["a"], "lift": "n/a"}\n',
        "rule,lift\n{a} -> {b},２\n{b}\xa0=>\xa0{a},#DIV/0!\n",
        "a\xa0==>\xa0b\xa0#LIFT:\xa02\nb ==> a\n",
        "@ITEM=1=a\r@ITEM=2=b\r1 ==> 2 #LIFT: 2\r2 ==> 1\r",
    ],
)
def test_looser_spellings(tmp_path, text):
    rules = read_text(tmp_path, text, "rules")
    assert holds_rules(tmp_path / "rules")
    assert [(str(rule), rule.lift) for rule in rules.rules()] == [("[a] -> [b]", 2), ("[b] -> [a]", None)]


def test_a_bad_first_rule_does_not_turn_rules_into_data(tmp_path):
    (tmp_path / "rules.csv").write_text("rules,support,confidence\n(text),(%),(%)\n{a} => {b},0.1,1\n")
    assert holds_rules(tmp_path / "rules.csv")


def test_arrow_and_the_reader_of_data_agree(data, monkeypatch):
    paths = sorted((data / "rules").glob("*.csv"))
    quick = list(map(read_rules, paths))
    monkeypatch.setattr(delimited, "_regular_table", lambda dialect: None)
    for rules, path in zip(quick, paths, strict=True):
        assert (lines(rules), rules.imported.columns) == (
            lines(slow := read_rules(path)),
            slow.imported.columns,
        )


def test_lines_that_are_left_out_are_reported(tmp_path):
    rules = read_text(tmp_path, "lhs,rhs,lift\n{a},{b},1\n\n{a},{c},{b},1\nlhs,rhs,lift\n{b},{a},1\n")
    assert lines(rules) == ["[a] -> [b]", "[b] -> [a]"]
    assert len(rules.reading.notes) == 3


def test_one_column_of_rules(tmp_path):
    assert lines(read_text(tmp_path, "rules\n{a,b c} => {d}\n")) == ["[a], [b c] -> [d]"]


def test_counts_follow_only_from_exact_measures(tmp_path):
    exact = read_text(tmp_path, "rules,support,confidence,lift,count\n{a} => {b},0.3,0.75,1.5,3\n")
    assert [exact.measure(name)[0] for name in ("coverage", "leverage", "conviction")] == [0.4, 0.1, 2]
    rounded = read_text(tmp_path, "rules,support,confidence,lift,count\n{a} => {b},0.33,0.67,1.2,2\n")
    assert np.isnan(rounded.contingency().x[0])
    assert rounded.measure("coverage")[0] == pytest.approx(0.33 / 0.67)
    assert rounded.measure("confidence")[0] == 0.67


def test_rules_from_two_data_sets_share_no_counts(tmp_path):
    rules = read_text(tmp_path, "1 ==> 2 #SUP: 3 #CONF: 1\n2 ==> 1 #SUP: 5 #CONF: 1\n", "rules.txt")
    assert rules.set_counts is None
    assert rules.measure("count").tolist() == [3, 5]


def test_an_attribute_with_two_values_in_a_rule_is_multi_valued(tmp_path):
    text = "[tag].[a] -> [tag].[b]\n[sex].[f] -> not [sex].[m]\n[age].[1] -> [x]\n[age].[2] -> [x]\n"
    assert read_text(tmp_path, text, "rules.kbr").vocabulary.multi_valued == {"tag"}


def test_spmf(tmp_path):
    text = "@ITEM=1=sex=f\n@ITEM=2=rye bread\n\n1 2  ==> 3\t#SUP: 4.0 #CONF: 0,8 #ALL: 1\r\n3 ==> 2 #SUP: 4"
    rules = read_text(tmp_path, text, "rules.txt")
    assert lines(rules) == ["[rye bread], [sex].[f] -> [3]", "[3] -> [rye bread]"]
    assert [(rule.count, rule.confidence) for rule in rules.rules()] == [(4, 0.8), (4, None)]
    assert extra(rules, "all") == [1, None]
    assert read_text(tmp_path, "1 ==> 2 #SUP: 0.4 #CONF: 1\n", "rules.txt").rules()[0].support == 0.4


def test_weka_with_blanks_in_names(tmp_path):
    text = """Instances:    4627
Best rules found:

 1. biscuits=t frozen foods=t total=very high 788 ==> bread and cake=t 723    <conf:(0.92)> lift:(1.27) lev:(0.03) [155] conv:(3.35)
 2. total=very high pay=<=50K 10 ==> biscuits=t 9    <conf:(0.9)> lift:(1.6) lev:(0) [3] conv:(2)
 3. pay=<=50K 20 ==> total=very high 10    conf:(0.5) < lift:(1.1)> lev:(-0) [0] conv:(1)
"""  # noqa: E501
    rules = read_text(tmp_path, text, "weka.txt")
    assert lines(rules)[:2] == [
        "[biscuits].[t], [frozen foods].[t], [total].[very high] -> [bread and cake].[t]",
        "[pay].[<=50K], [total].[very high] -> [biscuits].[t]",
    ]
    first = rules.rules()[0]
    assert (first.count, first.support, first.confidence, first.lift) == (723, 723 / 4627, 723 / 788, 1.27)
    assert not rules.reading.notes


def test_weka_says_where_it_had_to_guess(tmp_path):
    rules = read_text(tmp_path, " 1. a=x y b=z 4 ==> c=w 4    conf:(1)\n", "weka.txt")
    assert "Assumed 'y b'" in rules.reading.notes[0]


def test_weka_fpgrowth(tmp_path):
    text = "FPGrowth found 1 rules\n\n 1. [fruit=t, frozen foods=t]: 8 ==> [bread=t]: 6   <conf:(0.75)>\n"
    assert lines(read_text(tmp_path, text, "weka.txt")) == ["[frozen foods].[t], [fruit].[t] -> [bread].[t]"]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16", "iso-8859-1"])
def test_pmml(tmp_path, encoding):
    items = '<Item id="1" value="17" mappedValue="café"/><Item id="2" value="" field="sex" category="f"/>'
    text = pmml(items + A_RULE, f'<?xml version="1.0" encoding="{encoding}"?>')
    rules = read_text(tmp_path, text.encode(encoding), "model.xml")
    assert (lines(rules), rules.rules()[0].count, extra(rules, "id")) == (["[café] -> [sex].[f]"], 2, ["r1"])


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.xml", pmml('<Item id="1" value="&e;"/>', '<!DOCTYPE PMML [<!ENTITY e "x">]>'), "does not expand"),
        ("a.xml", pmml(A_RULE), "refers to the Item '1'"),
        ("a.xml", pmml("<Item"), "not well-formed XML .*line 1"),
        ("a.xml", "<PMML><TreeModel/></PMML>", "no association models"),
        ("a.txt", "1 ==> 2 #SUP: 3\n\n4 5 #SUP: 2\n", "line 3 is not a rule"),
        ("a.txt", "1 ==> 2 #SUP: 3\n1 ==> 3 #SU", "line 2 is not a rule"),
        ("a.txt", "1 ==> 2 #SUP: many\n", "count of rule 1 is 'many'"),
        ("a.txt", "Best rules found:\n 1. a=x 4 ==> b\n", "line 2 is not a rule"),
        (
            "a.csv",
            "rules,confidence\n{a} => {b},1\n{a} => {c},75\n",
            "rule 2 is 75.0, not a number from 0 to 1",
        ),
        ("a.csv", "rules,lift\n{a} => {b},1\n{a} and {c},1\n", "rule 2 is '{a} and "),
        ("a.csv", "rules,lift\n{a} => {b,1\n", "closing brace"),
        ("a.csv", "lhs,rhs\n{a},{}\n", "rule 1 has no consequent"),
        ("a.csv", "lhs,rhs\n{Milk},{milk}\n", "on both sides.*--case keep"),
        ("a.csv", "antecedent,consequent\n[a],[b]\n[a,[c]\n", r"'\[a' is no item"),
        ("a.csv", "antecedent,consequent\n[a],[b]\na,[c]\n", "'a' is no item"),
        ("a.csv", "antecedent,consequent,negated\n[a],[b],perhaps\n", "true or false, not 'perhaps'"),
        ("a.csv", "antecedent,consequent\na,[c]\n[a],[b]\n", "'a' is no item"),
        ("a.csv", 'lhs,rhs,lift,note\n{a},{b},1,"odd\n{b},{a},1,x\n', "a.csv:2.*not closed"),
        ("a.txt", "    lhs    rhs support\n[1] {a} => {b} 0.5\n", r"inspect.*write\(rules"),
        ("a.csv", "x,y\n1,2\n", "no columns of rules"),
        (
            "a.jsonl",
            '{"antecedent": ["[a]"], "consequent": ["[b]"]}\n{"antecedent": [',
            "line 2 is not JSON",
        ),
        ("a.kbr", "[a] -> [b]\n[a] <-> [c]\n", "a.kbr:2"),
    ],
)
def test_faults_are_named(tmp_path, name, text, message):
    with pytest.raises(InputError, match=message) as raised:
        read_text(tmp_path, text, name)
    assert name in str(raised.value)


SEEDS = [
    'antecedent,consequent,count,lift,negated,note\n"[a], [b].[c]",[d],3,1.5,false,x\n',
    "antecedents,consequents,support\n\"frozenset({'a', np.str_('b')})\",frozenset({1}),0.5\n",
    '"","rules","support","count"\n"1","{a=[1,2),b} => {c}",0.5,2\n',
    '{"antecedent": ["[a]"], "consequent": ["[b]"], "count": 2, "lift": 1.5, "x": [1]}\n',
    "@ITEM=1=a\n1 2 ==> 3 #SUP: 2 #CONF: 0.5\n",
    "Best rules found:\n 1. a=x b c=y 4 ==> d=z 2 <conf:(0.5)> lift:(1)\n",
    pmml('<Item id="1" value="a"/><Item id="2" value="b"/>' + A_RULE),
    "[a] -> not [b]\n-> [c]\n",
]


@pytest.mark.parametrize("seed", SEEDS)
@given(
    start=st.integers(0, 300),
    length=st.integers(0, 12),
    patch=st.text("[]{}(),;'\"\\=>#:. \n01e-a", max_size=3),
)
def test_a_damaged_file_is_read_or_refused(tmp_path_factory, seed, start, length, patch):
    start %= len(seed)
    try:
        rules = read_text(
            tmp_path_factory.getbasetemp(), seed[:start] + patch + seed[start + length :], "damaged"
        )
    except KbrError:
        return
    assert all(rule.consequent and not {*rule.antecedent} & {*rule.consequent} for rule in rules.rules())


def test_json_text_that_looks_like_a_date_keeps_its_spelling(tmp_path):
    path = tmp_path / "rules.jsonl"
    path.write_text('{"antecedents": ["2024-12-24"], "consequents": ["goose"], "seen": "2025-01-02"}')
    rules = read_rules(path)
    assert str(rules.rules()[0]) == "[2024-12-24] -> [goose]"
    assert rules.imported.columns["seen"].to_pylist() == ["2025-01-02"]


def test_a_null_among_spelled_items_is_refused(tmp_path):
    rules = (f'{{"antecedent": [{left}], "consequent": ["[z]"]}}' for left in ('"[a]"', '"[a]", null'))
    with pytest.raises(InputError, match="holds a null"):
        read_text(tmp_path, "\n".join(rules), "rules.jsonl")
