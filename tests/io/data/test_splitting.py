import csv
import io
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbr.io.data import splitting
from kbr.io.data.splitting import UnclosedQuoteError, split_lines, split_table
from tests.io.data.reading import rows_of

CELLS = st.text('ab ,;"\né-\x0b', max_size=4)
RAGGED = st.lists(st.lists(CELLS, min_size=1, max_size=5), min_size=1, max_size=8)
REGULAR = st.lists(st.lists(st.text('ab ,;"é', max_size=3), min_size=2, max_size=2), min_size=1, max_size=30)


def naive_records(text, separator):
    """Each record with its line, a character at a time; or the line of a quote that is left open."""
    text += "\n" * (not text.endswith("\n"))
    blanks, records, row, start, first = " " * (separator != " "), [], [], 0, 0
    while start < len(text):
        stop = len(text) - len(text[start:].lstrip(blanks))
        if text[stop] == '"':
            stop += 1
            while stop < len(text) and (text[stop] != '"' or text[stop + 1] == '"'):
                stop += 1 + (text[stop] == '"')
            follower = text[stop + 1 :].lstrip(blanks)[:1]
            if not follower or ("\n" in text[start:stop] and follower not in (separator, "\n")):
                return text.count("\n", 0, start) + 1
        while text[stop] not in (separator, "\n"):
            stop += 1
        cell = text[start:stop].strip()
        row.append(cell[1:-1].replace('""', '"').strip() if cell[:1] == cell[1:][-1:] == '"' else cell)
        start = stop + 1
        if text[stop] == "\n":
            records.append((text.count("\n", 0, first) + 1, row))
            row, first = [], start
    return records


def assert_counts_agree(cells, rows, by_place):
    counted = Counter()
    for place, column in enumerate(cells.columns):
        for value, count in zip(column.values, column.counts, strict=True):
            counted[place, value] += count
    assert counted == Counter((place * by_place, cell) for row in rows for place, cell in enumerate(row))


@given(RAGGED | REGULAR, st.sampled_from(",;\t"), st.booleans())
def test_cells_are_those_that_were_written(monkeypatch, rows, separator, by_place):
    monkeypatch.setattr(splitting, "_BLOCK_BYTES", 64)
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    text, rows = text.getvalue(), [[cell.strip() for cell in row] for row in rows]
    cells = split_table(text, separator, 2) if by_place else split_lines(text, separator)
    assert cells.head(len(rows) + 1) == rows
    assert_counts_agree(cells, rows, by_place)


@given(st.text('ab," \n', min_size=1, max_size=20), st.sampled_from(", "), st.sampled_from([None, 1, 2]))
def test_any_text_is_split_or_refused_as_the_definition_says(text, separator, width):
    expected = naive_records(text, separator)
    try:
        cells = split_table(text, separator, width) if width else split_lines(text, separator)
    except UnclosedQuoteError as error:
        assert error.line == expected  # noqa: PT017
        return
    rows = cells.head(99)
    unpadded = [row if any(row) else [] for row in rows]  # Arrow gives an empty line all its columns
    assert unpadded == [row if any(row) else [] for _, row in expected]
    assert cells.lines.tolist() == [line for line, _ in expected]
    assert_counts_agree(cells, rows, bool(width))


@pytest.mark.parametrize(
    ("line", "row"),
    [('5" nail,b', ['5" nail', "b"]), ('"Big" apple,b', ['"Big" apple', "b"]), (' "a,b" , c', ["a,b", "c"])],
)
def test_quotes_as_people_type_them(line, row):
    assert split_lines(line, ",").head(9) == split_table(line, ",", 2).head(9) == [row]


@given(
    st.lists(
        st.tuples(st.floats(-9, 9).map("{:.2f}".format), st.sampled_from(["a", " b", "?", "NA", "7"])),
        min_size=8,
    )
)
def test_columns_that_stay_in_arrow_give_the_rows_of_those_that_do_not(monkeypatch, read_text, rows):
    text = "size,kind\n" + "".join(f"{size},{kind}\n" for size, kind in [*rows, *rows[:3], ("NA", "a")])
    expected = read_text(text, layout="table", cut="size")
    with monkeypatch.context() as patch:
        for name, value in (
            ("MOST_PYTHON_STRINGS", 0),
            ("_OPENING_CHARACTERS", 30),
            ("_FEWEST_MEASUREMENTS", 2),
        ):
            patch.setattr(splitting, name, value)
        data = read_text(text, layout="table", cut="size")
    assert (rows_of(data), data.reading) == (rows_of(expected), expected.reading)


@given(
    st.lists(st.lists(st.sampled_from(["a", "b", "", "1"]), min_size=3, max_size=3).filter(any), min_size=1)
)
def test_the_rows_of_a_table_are_its_cells_in_the_order_of_their_items(read_text, rows):
    data = read_text("z,x,y\n" + "".join(",".join(row) + "\n" for row in rows), layout="table")
    assert rows_of(data) == [
        {f"{n}={cell}" for n, cell in zip("zxy", row, strict=True) if cell} for row in rows
    ]
    assert all(row == sorted(row) for row in data.rows.rows())


def test_a_regular_table_needs_only_arrow(monkeypatch):
    monkeypatch.setattr(splitting, "split_lines", None)
    assert split_table('"a,b",1\n\nc,2', ",", 2).head(9) == [["a,b", "1"], ["", ""], ["c", "2"]]
