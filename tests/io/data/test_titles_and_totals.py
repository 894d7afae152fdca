"""Lines around the data are skipped with a note, and rows that only resemble them stay."""

import pytest

from tests.io.data.reading import notes_of, rows_of

HEADER = "region,kind,weight\n"
ROWS = "".join(f"{'ns'[row % 2]},{'abc'[row % 3]},{row % 7}\n" for row in range(24))
BASKETS = "tea,jam\ntea\nbun,jam,tea\njam\nbun,tea\ntea\n"


@pytest.mark.parametrize(
    ("text", "note"),
    [
        (HEADER + ROWS + "Total,,66\n", "1 line under the table: 'Total, 66'"),
        (HEADER + ROWS + "\n,Grand total,66", "1 line under the table: 'Grand total, 66'"),
        (HEADER + ROWS + "SUM,,66\n,,\nSource: a census,,\nAll in kg,,\n\n", "3 lines under the table"),
        (HEADER + ",,kg\n" + ROWS, "1 line of units under the header: 'kg'"),
        (HEADER + "-,-,[kg]\n" + ROWS, "1 line of units under the header"),
        (HEADER + "-,-,-\n" + ROWS, "1 line of units under the header"),
        (HEADER + "------,----,---\n" + ROWS, "1 line of units under the header"),
        ("Report,March\n" + HEADER + ROWS, "1 line above the header: 'Report, March'"),
        ("# by Ann, Bo, Cy\n" + HEADER + ROWS, "1 line above the header"),
    ],
)
def test_lines_around_a_table(read_text, text, note):
    data = read_text(text)
    assert rows_of(data) == rows_of(read_text(HEADER + ROWS))
    assert f"Skipped {note}" in notes_of(data)


@pytest.mark.parametrize(
    "rows",
    [
        "Total,,1\n" + ROWS + "Total,,2\n",
        ROWS + "Total,a,2\n",
        ROWS + "far north,,\n",
        ROWS + '"n\nTotal,,3\n",a,1\n',
        ",,NA\n" + ROWS,
        ",,<5\n" + ROWS,
        "+,-,-\n" + ROWS + "-,+,+\n",
        "n,,heavy\n" + ROWS,
    ],
)
def test_rows_that_resemble_them(read_text, rows):
    data = read_text(HEADER + rows)
    assert data.size == 24 + rows.replace(ROWS, "").count("\n") - rows.count('"')
    assert "Skipped" not in notes_of(data)


@pytest.mark.parametrize(
    "title",
    ["Sales in March\n\n", "Sales,,\n,,\n", "Sales\nMarch 2024\n\n", "Values,,\n", "Items\n", "item_list\n"],
)
def test_a_title_above_baskets(read_text, title):
    data = read_text(title + BASKETS)
    assert rows_of(data) == rows_of(read_text(BASKETS))
    assert "Skipped the header" in notes_of(data)


@pytest.mark.parametrize(
    "text", ["caviar\n" + BASKETS, "tea\n\n" + BASKETS, ("caviar\n" + BASKETS).replace("\n", "\n\n")]
)
def test_a_first_basket_is_no_title(read_text, text):
    assert read_text(text).size == 7


def test_a_markdown_fence_is_no_basket(read_text):
    assert rows_of(read_text(f"```csv\n{BASKETS}```\n")) == rows_of(read_text(BASKETS))


def test_marks_that_nobody_sees(read_text):
    data = read_text(f"\ufeff{BASKETS}\ufefftea,jam\u200b\n\x1a")
    assert rows_of(data) == rows_of(read_text(BASKETS + "tea,jam\n"))


def test_a_row_that_serves_as_the_header(read_text):
    assert "looks like data" in notes_of(read_text(ROWS, layout="table"))
    assert not notes_of(read_text(HEADER + ROWS, layout="table"))
