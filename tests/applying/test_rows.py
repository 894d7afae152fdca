import openpyxl
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr


@pytest.fixture(scope="module")
def members(examples):
    return pd.read_csv(examples / "members.csv")


@given(st.integers(18, 80), st.integers(0, 30), st.booleans())
def test_ranges_are_measured_on_the_raw_numbers(members, low, width, broken):
    frame = members[:300]
    rule = f"[age].[{low}..{low + width}], [club].[Harbour | Centre] -> [left].[yes], [trainer].[no]"
    covered = frame.age.between(low, low + width) & frame.club.isin(["Harbour", "Centre"])
    concluded = (frame.left == "yes") & (frame.trainer == "no")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("warnings.warn", lambda *_, **__: None)  # a narrow range may hold no row
        mask = kbr.rows(rule, frame, broken=broken).mask
    assert mask.tolist() == (covered & (concluded != broken)).tolist()


def test_knowledge_as_a_check_of_the_data(run_kbr, tmp_path):
    (tmp_path / "d.csv").write_text(
        "id,zip,state,age,plan\na,1,X,20,junior\n\nb,1,X,70,senior\nc,1,Y,30,senior\nd,2,Z,70,junior\n"
    )
    (tmp_path / "k.kbr").write_text(
        "zips: [zip].[*] -> [state].[*]\nold: [age].[65..] -> not [plan].[junior]\n[age].[*] ~ [plan].[*]\n"
    )
    result = run_kbr("rows", "-k", "k.kbr", "--data", "d.csv", "--layout", "table", "-o", "bad.csv")
    assert "2 of 4 rows break a statement" in result.stderr
    assert (tmp_path / "bad.csv").read_text().replace('"', "").splitlines() == [
        "row,id,zip,state,age,plan,breaks,breaches",
        "5,c,1,Y,30,senior,zips,zips: state is Y, expected X",
        "6,d,2,Z,70,junior,old,old: plan is junior",
    ]


def test_a_long_table_keeps_every_line_of_a_basket():
    frame = pd.DataFrame({"order": ["A", "B", "A", "B", "C"], "item": ["tea", "tea", "jam", "bun", "jam"]})
    found = kbr.rows("[tea] -> [jam]", frame, broken=True, layout="long")
    assert frame[found.mask].index.tolist() == [1, 3]
    assert found.to_frame().row.tolist() == ["B", "B"]


def test_baskets_show_their_items():
    found = kbr.rows("[tea] <-> [jam]", [["tea", "jam"], ["jam", "bun"], ["bun"]], broken=True)
    assert found.to_arrow().to_pylist() == [{"row": 2, "items": ["bun", "jam"]}]


def test_formulas_stay_text(tmp_path):
    found = kbr.rows(
        "[a].[x] -> [b].[y]", pd.DataFrame({"a": ["x"] * 2, "b": ["y"] * 2, "row": ["=1+1"] * 2})
    )
    found.write(tmp_path / "o.csv")
    found.write(tmp_path / "o.xlsx")
    assert "'=1+1" in (tmp_path / "o.csv").read_text()
    sheet = openpyxl.load_workbook(tmp_path / "o.xlsx").active
    assert (sheet["A1"].value, sheet["D2"].value, sheet["D2"].data_type) == ("kbr row", "=1+1", "s")


def test_a_missing_column_is_one_message(loans):
    with pytest.raises(kbr.InputError, match="lacks the column salary"):
        kbr.rows("[salary].[high] -> [loan].[yes]", loans)


def test_a_statement_through_a_linking_item_is_left_out_with_a_note(loans):
    known = kbr.parse_knowledge(
        "[income].[high] -> [risk].[low]\n[risk].[low] -> [loan].[yes]\n-> [sex].[male]"
    )
    found = kbr.rows(None, loans, knowledge=known)
    assert len(found) == 5
    assert "Not measured" in found.notes[-1]


def test_a_weighted_record_is_listed_once_and_counted_by_its_weight():
    table = pd.DataFrame({"plan": ["a", "a", "b"], "left": ["yes", "no", "no"], "Freq": [90, 10, 100]})
    known = kbr.parse_knowledge("[plan].[a] -> [left].[yes]")
    found = kbr.rows(None, table, knowledge=known, weight_column="Freq")
    assert found.to_frame().Freq.tolist() == ["10"]
    assert found.summary.startswith("10 of 200 rows break a statement\n  10  ")


def test_a_column_that_a_rule_names_is_no_identifier(members):
    table = members[:50].assign(customer_id=[f"c{number}" for number in range(50)])
    assert len(kbr.rows("-> [customer_id].[c1]", table)) == 1
    with pytest.raises(kbr.InputError, match="customer_id gives no items"):
        kbr.rows("[customer_id].[c1] -> [left].[yes]", table, columns={"customer_id": "id"})


def test_a_rule_about_a_negated_target_has_its_rows():
    baskets = [["tea", "milk"]] * 3 + [["tea"]] * 2 + [["jam"]]
    assert len(kbr.rows("[tea] -> [not milk]", baskets)) == 2
    assert len(kbr.rows("[tea] -> not [not milk]", baskets)) == 3
    assert len(kbr.rows("[tea] -> [not milk]", [*baskets, ["tea", "milk", "not milk"]])) == 1
