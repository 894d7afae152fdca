import shlex

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from kbr.applying import proposals

BASKETS = st.lists(st.lists(st.sampled_from("abcdef"), min_size=1, max_size=5), min_size=1, max_size=12)


def naive(rules, baskets, most):
    ranked = sorted(rules, key=lambda r: (-r.confidence, -r.lift, len(r.antecedent + r.consequent)))
    for row, basket in enumerate(baskets, 1):
        best = {}
        for rule in ranked:
            if not rule.negated and all(item.value in basket for item in rule.antecedent):
                for item in rule.consequent:
                    if item.value not in basket:
                        best.setdefault(item, rule)
        yield from ((row, str(item), r.confidence, r.lift, str(r)) for item, r in list(best.items())[:most])


@given(BASKETS, BASKETS, st.integers(1, 4), st.sampled_from([1, 10, 1 << 20]), st.booleans())
def test_recommendations_follow_the_definition(old, new, most, room, negative):
    rules = kbr.mine(old, min_count=1, confidence=0.3, negative=negative)
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(proposals, "_MOST_MATCHES", room)
        patch.setattr(proposals, "_CELLS_A_BLOCK", 5 << 10)
        found = rules.recommend(new, n=most).to_arrow().to_pylist()
    assert [tuple(row.values()) for row in found] == list(naive(rules, new, most))


@pytest.fixture
def tea():
    return kbr.mine([["tea", "jam"], ["tea", "jam"], ["jam"], ["bun"]], confidence=0.9)


def test_unknown_items_are_no_error(tea):
    assert tea.recommend([["gin"], ["Tea", "gin"]]).to_frame()[["row", "item"]].values.tolist() == [
        [2, "[jam]"]
    ]
    assert len(tea.recommend([["gin"]])) == 0


def test_one_line_of_known_items_is_a_basket(tmp_path):
    rules = kbr.mine([["tea", "jam", "bun"]] * 2 + [["egg"]])
    (tmp_path / "new.csv").write_text("tea,jam\nbun,jam\n")
    assert rules.recommend(tmp_path / "new.csv").to_frame().item.tolist() == ["[bun]", "[tea]"]


def test_a_long_table_names_its_baskets(tea, run_kbr, tmp_path):
    tea.write("rules.csv")
    (tmp_path / "new.csv").write_text("order,item\nA7,tea\nA7,bun\nB2,jam\nB2,tea\n")
    result = run_kbr("recommend", "rules.csv", "--data", "new.csv", "--layout", "long", "--format", "csv")
    assert result.stdout.splitlines()[1].startswith('"A7","[jam]",1,')
    assert "1 recommendation for 1 of 2 rows" in result.stderr


def test_a_table_gets_values_only_where_it_has_none(loans):
    rules = kbr.mine(loans, support=0.15, confidence=0.75, target="[loan].[yes]")
    frame = pd.read_csv(loans)
    assert len(rules.recommend(frame)) == 0
    found = rules.recommend(frame.drop(columns="loan")).to_frame()
    assert set(found.item) == {"[loan].[yes]"}
    assert set(np.flatnonzero(frame.income == "high") + 1) <= set(found.row)
    with pytest.raises(kbr.InputError, match="lacks the column income"):
        rules.recommend(frame.drop(columns="income"))


def test_one_blank_cell_is_enough_to_be_filled(loans):
    rules, frame = kbr.mine(loans, support=0.15, confidence=0.75), pd.read_csv(loans)
    frame.loc[0, "loan"] = None
    assert rules.recommend(frame).to_frame()[["row", "item"]].to_numpy().tolist() == [[1, "[loan].[yes]"]]


def test_a_weighted_record_gets_one_answer():
    table = pd.DataFrame({"plan": ["a", "b"], "left": ["yes", "no"], "Freq": [9, 5]})
    rules = kbr.mine(table, weight_column="Freq", target="[left].[*]")
    assert rules.recommend(table.drop(columns="left")).summary == "2 recommendations for 2 of 2 rows"
    assert "only for a column that it lacks" in rules.recommend(table).summary


def test_a_table_may_lack_the_column_that_is_to_be_filled(loans):
    rules, frame = kbr.mine(loans, support=0.15, confidence=0.75), pd.read_csv(loans)
    found = rules.recommend(frame.drop(columns="loan"))
    offers = found.to_frame()
    assert set(offers.item) == {"[loan].[yes]", "[loan].[no]"}
    assert set(np.flatnonzero(frame.income == "high") + 1) <= set(offers.row[offers.item == "[loan].[yes]"])
    assert "no column loan" in found.notes[-1]


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_a_header_is_not_taken_for_a_basket(run_kbr, tmp_path, format):
    kbr.mine([["pasta", "tomatoes"], ["limes", "tonic"], ["jam", "bread"]]).write(rules := f"rules.{format}")
    (tmp_path / "new.csv").write_text("customer,item\nann,pasta\nbob,limes\ncyd,jam\n")
    result = run_kbr("recommend", rules, "--data", "new.csv")
    assert result.exit_code == 2
    assert "header" in result.stderr
    first_choice = shlex.split(result.stderr.splitlines()[1], comments=True)
    for options in first_choice, ["--layout", "long"]:
        result = run_kbr("recommend", rules, "--data", "new.csv", *options)
        assert "3 recommendations for 3 of 3 rows" in result.stderr
