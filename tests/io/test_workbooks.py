import pytest
import xlsxwriter

from kbr.messages.errors import OptionError
from kbr.messages.questions import AmbiguityError
from tests.io.data.reading import LOAN_ROWS, LOANS, notes_of, read, rows_of


@pytest.fixture
def workbook(tmp_path):
    def save(sheets, hidden=(), merges=()):
        with xlsxwriter.Workbook(path := tmp_path / "book.xlsx") as book:
            for name, rows in sheets.items():
                sheet = book.add_worksheet(name)
                for cells in merges:
                    sheet.merge_range(cells, "")
                for number, row in enumerate(rows):
                    sheet.write_row(number + 2, 1, row)  # from B3
                sheet.hide() if name in hidden else sheet.activate()
        return path

    return save


def test_sheets(workbook):
    path = workbook(
        {
            "Empty": [],
            "Cover": [["Report"], ["by Ann"]],
            "Loans": [["Loans in May"], [], *LOANS],
            "Shop": [["tea", "jam"], ["tea"], [7]],
        }
    )
    assert rows_of(read(path)) == LOAN_ROWS
    assert "Read the sheet Loans, and not Empty, Cover, Shop." in notes_of(read(path))
    assert rows_of(read(path, sheet="Shop")) == [{"tea", "jam"}, {"tea"}, {"7"}]
    with pytest.raises(OptionError, match="It has Empty, Cover, Loans, Shop"):
        read(path, sheet="Sales")


def test_a_hidden_sheet_is_read_only_by_name(workbook):
    path = workbook({"Lists": [["code", "kind"], *[["k", "x"]] * 30], "Loans": LOANS}, hidden=["Lists"])
    assert rows_of(read(path)) == LOAN_ROWS
    assert read(path, sheet="Lists").size == 30


def test_a_cover_of_several_columns_is_passed_over(workbook):
    cover = [["Report", "Loans"], ["Author", "Ann"], ["Year", 2024]]
    assert rows_of(read(workbook({"About": cover, "Loans": LOANS}))) == LOAN_ROWS


def test_a_small_table_before_a_larger_one_is_a_question(workbook):
    path = workbook({"About": [["Author", "Ann"], ["Checked by", "Ann"]], "All loans": LOANS})
    with pytest.raises(AmbiguityError, match="--sheet 'All loans'") as question:
        read(path)
    assert rows_of(read(path, **question.value.choices[0].options)) == LOAN_ROWS


def test_of_sheets_with_one_header_the_first_is_read(workbook):
    assert rows_of(read(workbook({"May": LOANS, "June": LOANS + LOANS[1:]}))) == LOAN_ROWS


def test_a_value_fills_the_cells_that_it_is_merged_over(workbook):
    rows = [
        ["Sales in May"],
        ["region", "first", "second"],
        ["north", "tea", "jam"],
        ["", "none", ""],
        ["", "tea", "bun"],
        ["south", "tea", "jam"],
        ["", "", "bun"],
    ]
    data = read(workbook({"Sales": rows}, merges=["B3:D3", "B5:B7", "C6:D6", "B8:B9"]), layout="table")
    assert rows_of(data) == [
        {"region=north", "first=tea", "second=jam"},
        {"region=north", "first=none", "second=none"},
        {"region=north", "first=tea", "second=bun"},
        {"region=south", "first=tea", "second=jam"},
        {"region=south", "second=bun"},
    ]


def test_a_header_on_two_levels(workbook):
    rows = [
        ["region", "bought", ""],
        ["", "first", "second"],
        *[["north", "tea", "jam"], ["south", "tea", "bun"]] * 2,
    ]
    data = read(workbook({"Sales": rows}, merges=["B3:B4", "C3:D3"]))
    assert (data.size, rows_of(data)[0]) == (4, {"region=north", "first=tea", "second=jam"})
