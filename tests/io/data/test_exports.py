"""What survey tools, spreadsheets and databases export, and what is no table at all."""

import uuid

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import xlsxwriter

import kbr
from kbr.messages.errors import InputError
from tests.io.data.reading import counts_of, notes_of, read, rows_of

ANSWERS = "".join(f"{n},{['Yes', 'No'][n % 2]},{'Tea' * (n % 2)},good,bad\n" for n in range(900, 912))


@pytest.mark.parametrize("title", ["", "Our survey\n\n"])
@pytest.mark.parametrize("placeholder", ["Response", ""])
def test_a_header_of_two_lines(read_text, title, placeholder):
    data = read_text(f"{title}RespondentID,Car?,Drinks:,,\n,{placeholder},Tea,Milk,Beer\n{ANSWERS}")
    assert data.size == 12
    assert rows_of(data)[1] == {"Car?=No", "Drinks: Tea=Tea", "Drinks: Milk=good", "Drinks: Beer=bad"}


def test_a_first_row_with_a_gap_is_no_second_header(read_text):
    assert read_text("name,town,,job\n,Rome,a,cook\n" + "Bo,Rome,b,cook\nCy,Oslo,a,smith\n" * 3).size == 7


def test_the_star_wars_survey(data):
    reading = read(data / "tables/star-wars-survey.csv", encoding="cp1252").reading
    assert reading.summary.startswith("a table of 1,186 rows")
    assert reading.encoding.columns[-5:-3] == ("Gender", "Age")
    assert sum(name.endswith(": Han Solo") for name in reading.encoding.columns) == 1


def test_a_comment_does_not_choose_the_separator(read_text):
    text = "# spaces part items, not commas\na b\na b c\n"
    assert rows_of(read_text(text, "baskets.txt")) == [{"a", "b"}, {"a", "b", "c"}]


@pytest.mark.parametrize(
    "text",
    [
        '<?xml version="1.0"?>\n<rows>\n<row a="1"/>\n</rows>',
        "<!DOCTYPE html>\n<p>a b",
        "<table>\n<td>a</td>",
    ],
)
def test_markup_is_refused(read_text, text):
    with pytest.raises(InputError, match="is XML or HTML"):
        read_text(text, "export.txt")
    assert read_text("<start> a\n<start> b\n", "tokens.txt").size == 2


@pytest.mark.parametrize("save", ["to_csv", "to_parquet"])
def test_a_folder_of_unlike_tables_is_not_pooled(tmp_path, save):
    orders = pd.DataFrame({"order_id": [1, 1, 2], "product_id": [7, 8, 7]})
    products = pd.DataFrame({"product_id": [7, 8], "product_name": ["tea", "jam"]})
    for name, frame in ("orders", orders), ("products", products):
        getattr(frame, save)(tmp_path / f"{name}.{save[3:]}", index=False)
    with pytest.raises(InputError, match=r'groups "NAMES\.csv".*--level') as refusal:
        read(tmp_path)
    assert "--layout baskets" not in str(refusal.value)


def test_the_types_that_extend_parquet(tmp_path):
    months = pd.period_range("2020-01", periods=2, freq="M").repeat(2)
    pd.DataFrame({"month": months, "band": pd.interval_range(0, 2).repeat(2)}).to_parquet(
        tmp_path / "a.parquet"
    )
    assert rows_of(read(tmp_path / "a.parquet"))[0] == {"month=2020-01", "band=(0, 1]"}
    ids = pa.array([uuid.UUID(int=1).bytes] * 2, pa.uuid())
    until = pa.array([253_402_297_200, None], pa.timestamp("s", "Asia/Tokyo"))
    pq.write_table(pa.table({"key": ids, "until": until}), tmp_path / "b.parquet")
    first, _ = rows_of(read(tmp_path / "b.parquet", layout="table"))
    assert first == {f"key={uuid.UUID(int=1)}", "until=9999-12-31 23:00:00"}


@pytest.fixture
def workbook(tmp_path):
    """Save a small table in which `change` has written to the cell A3, and give its path."""

    def save(change):
        with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
            sheet = book.add_worksheet()
            for number, row in enumerate([["plan", "age", "town"], *[["pro", 31, "Rome"]] * 4]):
                sheet.write_row(number, 0, row)
            change(book, sheet)
        return path

    return save


def test_a_carriage_return_in_a_cell_ends_no_row(workbook):
    data = read(workbook(lambda _, sheet: sheet.write_string("A3", "one\rtwo")))
    assert (counts_of(data, "plan"), notes_of(data)) == ({"pro": 3, "one\ntwo": 1}, "")


def test_a_duration_that_is_too_long_is_found_by_its_row(workbook):
    def write_duration(book, sheet):
        sheet.write("A3", 9999999999, book.add_format({"num_format": "[h]:mm"}))

    with pytest.raises(InputError, match=r"sheet Sheet1 .* row 3 is formatted as a duration"):
        read(workbook(write_duration))
    assert read(workbook(lambda book, _: write_duration(book, book.add_worksheet()))).size == 4


@pytest.mark.parametrize(("result", "is_noted"), [("", True), (32, False)])
def test_a_formula_with_no_stored_result_is_noted(workbook, result, is_noted):
    path = workbook(lambda _, sheet: sheet.write_formula("B3", "=B2+1", None, result))
    assert ("formulas whose results it does not store" in notes_of(read(path))) == is_noted


@pytest.mark.parametrize("saved_as", ["cp1252", "utf-8"])
def test_a_groups_file_may_have_the_encoding_of_the_data(run_kbr, tmp_path, saved_as):
    (tmp_path / "shop.txt").write_text("café,bun\ncafé,bun,egg\ncafé\n", "cp1252")
    (tmp_path / "kinds.csv").write_text("item,kind\ncafé,drink\nbun,food\n", saved_as)
    (tmp_path / "k.kbr").write_text('groups "kinds.csv"\n')
    result = run_kbr("mine", "shop.txt", "-k", "k.kbr", "--level", "kind", "--encoding", "cp1252")
    assert "[kind].[food] -> [kind].[drink]" in result.stdout
    assert "gbk, shift_jis" in run_kbr("mine", "shop.txt").stderr


def test_the_encoding_reaches_groups_files_in_a_replay_and_a_retest(run_kbr, tmp_path):
    (tmp_path / "shop.txt").write_text("café,bun\ncafé,bun,egg\ncafé\n", "cp1252")
    (tmp_path / "kinds.csv").write_text("item,kind\ncafé,drink\nbun,food\n", "cp1252")
    (tmp_path / "k.kbr").write_text('groups "kinds.csv"\n[kind].[food] -> [kind].[drink]\n')
    run_kbr("prune", "shop.txt", "-k", "k.kbr", "--encoding", "cp1252", "--audit", "audit.jsonl")
    replay = kbr.replay_audit("audit.jsonl", data="shop.txt", knowledge="k.kbr")
    assert replay.agrees
    assert {"knowledge", "rules"} <= set(replay.checked)
    assert len(kbr.retest("k.kbr", "shop.txt", encoding="cp1252", level="kind")) == 1


def test_the_encoding_reaches_groups_files_where_there_are_no_data_or_a_log(run_kbr, tmp_path):
    (tmp_path / "log.csv").write_text("case,time,item\n1,1,café\n1,2,bun\n2,1,café\n2,2,bun\n", "cp1252")
    (tmp_path / "kinds.csv").write_text("item,kind\ncafé,drink\nbun,food\n", "cp1252")
    text = 'groups "kinds.csv"\n[kind].[drink] -> [cup]\neach [café] -> later [bun]\n'
    (tmp_path / "k.kbr").write_text(text, "utf-8")
    given = "--encoding", "cp1252"
    assert "[cup]" in map(str, kbr.closure("[café]", "k.kbr", encoding="cp1252").items)
    assert "[cup]" in run_kbr("closure", "[café]", "-k", "k.kbr", *given).stdout
    assert "[cup]" in kbr.format_knowledge(text, minimize=True, encoding="cp1252")
    assert "[cup]" in run_kbr("fmt", "--minimize", "k.kbr", *given).stdout
    columns = "--id-column", "case", "--time-column", "time", "--item-column", "item"
    run_kbr("sequences", "log.csv", "-k", "k.kbr", *columns, *given, "--audit", "audit.jsonl")
    replay = kbr.replay_audit("audit.jsonl", data="log.csv", knowledge="k.kbr")
    assert replay.agrees
    assert "its statements are those of the knowledge." in replay.checked
    (tmp_path / "kbr.toml").write_text("encoding = 'cp1252'\n")
    assert "[cup]" in run_kbr("fmt", "--minimize", "k.kbr").stdout
