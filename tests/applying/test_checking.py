import json
from collections import Counter, defaultdict

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from benchmarks.checking import read_text_table, repairs, with_swapped_values

PLACES = [("N1", "London", "UK"), ("N2", "London", "UK"), ("M1", "Leeds", "UK"), ("P1", "Paris", "FR")]
CHAIN = "towns: [zip].[*] -> [town].[*]\nlands: [town].[*] -> [land].[*]"


def places(*more):
    return pd.DataFrame([*PLACES * 4, *more], columns=["zip", "town", "land"])


def breaches(table, knowledge, **options):
    result = kbr.rows(None, table, knowledge=kbr.parse_knowledge(knowledge), layout="table", **options)
    return [tuple(each.values())[:4] for row in result.to_arrow()["breaches"].to_pylist() for each in row]


@pytest.mark.parametrize(
    ("row", "named"),
    [
        (("N1", "Lodnon", "UK"), [("towns", "town", "Lodnon", "London")]),
        (("N1", "Paris", "UK"), [("towns", "town", "Paris", "London"), ("lands", "town", "Paris", "London")]),
        (("N1", "London", "FR"), [("lands", "land", "FR", "UK")]),
        (("P1", "London", "UK"), [("towns", "zip", "P1", None)]),
        (("N1", None, "UK"), [("towns", "town", None, "London")]),
        (("N1", "Lodnon", "FR"), [("towns", "town", "Lodnon", "London"), ("lands", "land", "FR", "UK")]),
    ],
)
def test_the_vote_names_the_wrong_cell_and_not_its_neighbour(row, named):
    assert breaches(places(row), CHAIN) == named


def test_plain_laws_vote_too():
    laws = "a: [plan].[student] -> [billing].[monthly]\nb: [payment].[invoice] -> [billing].[yearly]"
    rows = [("student", "monthly", "invoice"), ("student", "yearly", "card"), ("full", "yearly", "invoice")]
    assert breaches(pd.DataFrame(rows, columns=["plan", "billing", "payment"]), laws) == [
        ("b", "payment", "invoice", None),
        ("a", "billing", "yearly", "monthly"),
    ]


def test_a_tie_lists_both_rows_unless_another_law_settles_it():
    table = places(("B1", "Bonn", "DE"), ("B1", "Paris", "DE"))
    assert breaches(table, CHAIN.split("\n")[0]) == [
        ("towns", "town", town, None) for town in ("Bonn", "Paris")
    ]
    table = places(("B1", "Bonn", "DE"), ("B1", "Paris", "DE"), *[("B2", "Bonn", "DE")] * 2)
    assert {each[1:] for each in breaches(table, CHAIN + "\n[land].[DE] -> [town].[Bonn]")} == {
        ("town", "Paris", "Bonn")
    }


def test_two_cells_that_are_equally_likely_to_be_wrong_are_both_named():
    table = places(("N1", "London", "FR")).query("town != 'Leeds'")
    assert {each[1] for each in breaches(table, "[town].[*] <-> [land].[*]")} == {"town", "land"}


def test_a_range_gives_the_cell_as_it_was_written():
    table = pd.DataFrame({"plan": "adult", "age": [*map(str, range(18, 60)), "17.50"]})
    assert breaches(table, "a: [plan].[adult] -> [age].[18..]") == [("a", "age", "17.50", "18..")]


def test_baskets_have_items_and_no_cells(run_kbr, tmp_path):
    (tmp_path / "d.txt").write_text("tea,jam\ntea,gin,bun\njam\n")
    (tmp_path / "k.kbr").write_text("a: [tea] -> [jam]\nb: [tea] -> not [gin]")
    result = run_kbr("rows", "-k", "k.kbr", "--data", "d.txt", "--format", "csv")
    assert "a: lacks an item, expected jam; b: has gin" in result.stdout


@pytest.mark.parametrize(
    ("knowledge", "broken", "tested"),
    [
        ("[bird].[y], not [kind].[penguin] -> [flies].[y]", [3], 3),
        ("[bird].[y], not [kind].[penguin | hen] -> [flies].[y]", [], 2),
        ("not [seen].[*] -> [flies].[y]", [3], 1),
        ("not [seen (month)].[Jan..Feb] -> [flies].[y]", [3], 2),
        ("[early] := [seen].[*] < [ringed].[*]\n-> not [early]", [2], 4),
        ("not [kind].[penguin | hen], [bird].[*] -> [flies].[*]", [], 2),
    ],
)
def test_negated_conditions_and_comparisons_are_honoured(knowledge, broken, tested):
    table = pd.DataFrame(
        {
            "bird": "y",
            "kind": ["penguin", "owl", "hen", None],
            "flies": ["n", "y", "n", "y"],
            "ringed": ["2024-01-05", "2024-02-01", "2024-03-01", "2024-03-02"],
            "seen": ["2024-01-07", "2024-01-30", None, "2024-06-01"],
        }
    )
    known = kbr.parse_knowledge(knowledge)
    assert kbr.rows(None, table, knowledge=known).to_arrow()["row"].to_pylist() == broken
    (claim,) = kbr.retest(known, table).to_frame().to_dict("records")
    assert (claim["count"], claim["confidence"]) == (
        tested - len(broken),
        pytest.approx(1 - len(broken) / tested),
    )


CELLS = st.sampled_from(["u", "v", "w", None])


@given(st.lists(st.tuples(CELLS, CELLS, CELLS), max_size=25), st.booleans())
def test_one_dependency_lists_the_rows_outside_a_clear_majority(rows, is_pair):
    rows = [("u", "u", "u"), *rows]
    lefts = [row[: 1 + is_pair] for row in rows]
    votes = defaultdict(Counter)
    for left, row in zip(lefts, rows, strict=True):
        votes[left][row[2]] += row[2] is not None

    def breaks(left, value):
        rivals = [count for other, count in votes[left].items() if other != value]
        return None not in left and (value is None or max(rivals, default=0) >= votes[left][value])

    law = kbr.parse_knowledge("[a].[*], [b].[*] -> [c].[*]" if is_pair else "[a].[*] -> [c].[*]")
    found = kbr.rows(None, pd.DataFrame(rows, columns=list("abc")), knowledge=law, layout="table")
    assert found.mask.tolist() == [breaks(left, row[2]) for left, row in zip(lefts, rows, strict=True)]


@pytest.fixture
def check(run_kbr, tmp_path):
    def run(table, *options, knowledge=CHAIN):
        table.to_csv("tonight.csv", index=False)
        places().to_csv("good.csv", index=False)
        (tmp_path / "k.kbr").write_text(knowledge)
        return run_kbr("rows", "-k", "k.kbr", "--data", "tonight.csv", "--layout", "table", *options)

    return run


def test_a_reference_outvotes_tonight_and_knows_what_is_new(check):
    tonight = places()[:0].reindex(range(4))
    tonight.loc[:] = [["N1", "Leeds", "UK"]] * 2 + [["Z9", "London", "UK"], ["P1", "Paris", "FR"]]
    assert "0 of 4 rows" in check(tonight).stderr
    lines = check(tonight, "--reference", "good.csv", "--format", "jsonl").stdout.splitlines()
    misplaced = {
        "statement": "towns",
        "column": "town",
        "found": "Leeds",
        "expected": "London",
        "unseen": False,
    }
    unseen = {"statement": "towns", "column": "zip", "found": "Z9", "expected": None, "unseen": True}
    assert [json.loads(line)["breaches"] for line in lines] == [[misplaced], [misplaced], [unseen]]


def test_a_reference_supplies_a_value_that_tonight_lacks():
    tonight = pd.DataFrame({"zip": ["P1"], "town": ["Pairs"], "land": ["FR"]})
    assert {each[1:] for each in breaches(tonight, CHAIN, reference=places())} == {("town", "Pairs", "Paris")}


@pytest.mark.parametrize(
    ("limit", "status"),
    [(None, 0), ("0", 1), ("4.9%", 1), ("5%", 0), ("0.05", 0), ("1", 0), ("lots", 2), ("1.5", 2)],
)
def test_the_limit_sets_the_exit_status(check, limit, status):
    result = check(places(*PLACES[:3], ("N1", "Lodnon", "UK")), *(["--fail-above", limit] if limit else []))
    assert result.exit_code == status


def test_the_summary_counts_every_statement(check):
    assert check(places(("N1", "Lodnon", "UK"))).stderr.splitlines()[-3:] == [
        "1 of 17 rows break a statement",
        "  1  towns  [zip].[*] -> [town].[*]",
        "  0  lands  [town].[*] -> [land].[*]",
    ]


@pytest.mark.filterwarnings("ignore::kbr.KbrWarning")
@pytest.mark.parametrize(
    "knowledge",
    [
        CHAIN,
        "[zip].[N1] -> [town].[London]\n[town].[London] -> [land].[UK]\n[zip].[P1] -> [land].[FR]",
        "[capital] := [town].[London | Paris]\n[zip].[M1] -> not [capital]",
    ],
)
@pytest.mark.parametrize("table", [places().rename(columns={"town": "city"}), places().assign(town=None)])
def test_a_renamed_or_emptied_column_fails(check, knowledge, table):
    assert check(places(), "--fail-above", "100%", knowledge=knowledge).exit_code == 0
    assert check(table, "--fail-above", "100%", knowledge=knowledge).exit_code in (1, 2)


def test_a_check_with_nothing_to_test_fails(check):
    result = check(places()[:4], "--fail-above", "1%", knowledge="[zip].[*] -> [town].[*]")
    assert (result.exit_code, result.stderr.count("no row to test")) == (1, 1)


@pytest.fixture(scope="module")
def hospital(data):
    return [read_text_table(data / "tables" / f"{name}.csv") for name in ("hospital", "hospital-clean")]


def test_the_typing_errors_of_the_hospitals_are_repaired(hospital):
    _, precision, recall = repairs(*hospital)
    assert precision >= 0.96
    assert recall >= 0.86


def test_valid_values_in_the_wrong_rows_are_repaired(hospital):
    _, clean = hospital
    _, precision, recall = repairs(with_swapped_values(clean, 0.03, seed=0), clean)
    assert precision >= 0.9
    assert recall >= 0.85


def test_the_clean_hospitals_pass(hospital):
    _, clean = hospital
    assert repairs(clean, clean).named < 20


@pytest.mark.parametrize(
    ("laws", "cells"),
    [
        ("-> not [late]", [("delivered", "9", "<= promised"), ("promised", "3", ">= delivered")]),
        ("-> [early]", [("delivered", "9", "<= promised"), ("promised", "3", ">= delivered")]),
        (
            "[kind].[fast] -> not [late]",
            [("delivered", "9", "<= promised"), ("promised", "3", ">= delivered")],
        ),
        ("-> not [late]\n-> [promised].[4..]", [("promised", "3", ">= delivered"), ("promised", "3", "4..")]),
        ("[kind].[fast] -> not [slow]", [("delivered", "9", None)]),
    ],
)
def test_a_defined_conclusion_names_the_cells_that_it_is_made_from(laws, cells):
    orders = pd.DataFrame({"promised": [5, 3, 5], "delivered": [4, 9, 5], "kind": ["fast", "fast", "plain"]})
    definitions = """
        [late] := [delivered].[*] > [promised].[*]
        [early] := [delivered].[*] <= [promised].[*]
        [slow] := [delivered].[8..]
    """
    check = kbr.rows(None, orders, knowledge=kbr.parse_knowledge(definitions + laws), layout="table")
    (breaches,) = check.to_frame().breaches
    assert [(each["column"], each["found"], each["expected"]) for each in breaches] == cells


def test_long_cells_are_shown_where_they_differ():
    town = "Llanfairpwllgwyngyllgogerychwyrndrobwllllantysiliogogogoch"
    table = places(*[("L1", town, "UK")] * 4, ("L1", town.replace("silio", "sxlio"), "UK"))
    printed = str(kbr.rows(None, table, knowledge=kbr.parse_knowledge(CHAIN), layout="table"))
    assert "sxlio" in printed
    assert "silio" in printed
