import csv
import io
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbr.core import texts
from kbr.io import source
from kbr.io.data import splitting
from kbr.io.data.splitting import split_lines, split_table
from kbr.messages.errors import InputError, LimitError
from tests.io.data.reading import rows_of

CELLS = st.text('ab ,;"\né-\x0b', max_size=4)
RAGGED = st.lists(st.lists(CELLS, min_size=1, max_size=5), min_size=1, max_size=8)
REGULAR = st.lists(st.lists(st.text('ab ,;"é', max_size=3), min_size=2, max_size=2), min_size=1, max_size=30)


def split(text, separator, width=None):
    """The cells of a table that comes a line at a time, or without a `width` those of baskets."""
    if width is None:
        return split_lines(text, separator, "a.csv")
    return split_table(lambda: io.StringIO(text), separator, width, "a.csv")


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


def assert_counts_agree(cells, rows, width):
    counted = Counter()
    for place, column in enumerate(cells.columns):
        for value, count in zip(column.values, column.counts, strict=True):
            counted[place, value] += count
    assert counted == Counter(
        (min(place, width or 0), cell) for row in rows for place, cell in enumerate(row)
    )


@given(RAGGED | REGULAR, st.sampled_from(",;\t"), st.sampled_from([None, 2]))
def test_cells_are_those_that_were_written(rows, separator, width):
    csv.writer(text := io.StringIO(), delimiter=separator, lineterminator="\n").writerows(rows)
    text, rows = text.getvalue(), [[cell.strip() for cell in row] for row in rows]
    cells = split(text, separator, width)
    assert cells.head(len(rows) + 1) == rows
    assert_counts_agree(cells, rows, width)


@given(st.text('ab," \n', min_size=1, max_size=20), st.sampled_from(", "), st.sampled_from([None, 1, 2]))
def test_any_text_is_split_or_refused_as_the_definition_says(text, separator, width):
    expected = naive_records(text, separator)
    if isinstance(expected, int):
        with pytest.raises(InputError, match=f"a.csv:{expected}: a cell opens a quote"):
            split(text, separator, width)
        return
    cells = split(text, separator, width)
    rows = cells.head(99)
    unpadded = [row if any(row) else [] for row in rows]  # Arrow gives an empty line all its columns
    assert unpadded == [row if any(row) else [] for _, row in expected]
    assert cells.lines.tolist() == [line for line, _ in expected]
    assert_counts_agree(cells, rows, width)


@pytest.mark.parametrize(
    ("line", "row"),
    [('5" nail,b', ['5" nail', "b"]), ('"Big" apple,b', ['"Big" apple', "b"]), (' "a,b" , c', ["a,b", "c"])],
)
def test_quotes_as_people_type_them(line, row):
    assert split(line, ",").head(9) == split(line, ",", 2).head(9) == [row]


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
        patch.setattr(splitting, "MOST_PYTHON_STRINGS", 2)
        patch.setattr(splitting, "_OPENING_CHARACTERS", 30)
        patch.setattr(texts, "MOST_PYTHON_STRINGS", 0)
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
    assert split('"a,b",1\n\nc,2', ",", 2).head(9) == [["a,b", "1"], ["", ""], ["c", "2"]]


LINES = ["thé,1,x", "bun,2.5,y", '"a,b",3,x', '"two\nlines",4,y', "jam,5", "", "a,6,x,more", "kind,size,mark"]
FOOTERS = ["", "Total,9,\n", "\nSource: a survey\n", "Total,1,\n" + "bun,2,y\n" * 30 + "Total,9,\n"]


@given(
    st.lists(st.sampled_from(LINES), max_size=4),
    st.sampled_from(FOOTERS),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    st.integers(1, 400),
)
def test_a_file_reads_alike_however_it_is_cut_into_blocks(
    monkeypatch, read_text, odd, footer, end, code, size
):
    lines = ["A title", "", "kind,size,mark", *LINES[:2] * 105, *odd, *LINES[:2] * 10, footer]
    content = "\n".join(lines).replace("\n", end).encode(code)

    def result():
        data = read_text(content, layout="table")
        return rows_of(data), data.reading.lines(), data.records.lines(np.arange(data.size)).tolist()

    expected = result()
    with monkeypatch.context() as patch:
        patch.setattr(source, "_CHUNK_BYTES", size)
        assert result() == expected


@pytest.mark.parametrize("byte", [b"\xe9", b"\0"])
def test_a_bad_byte_in_a_later_block_is_refused_with_its_line(monkeypatch, read_text, byte):
    monkeypatch.setattr(source, "_CHUNK_BYTES", 64)
    with pytest.raises(InputError, match=rf"line 302, byte 0x{byte.hex()}"):
        read_text(b"kind,size\n" + b"tea,1\n" * 300 + b"th" + byte + b",2\n", layout="table")


def test_short_lines_under_a_long_header_cannot_fill_the_memory(monkeypatch):
    monkeypatch.setattr(splitting, "memory_budget", lambda: 10**7)
    with pytest.raises(LimitError, match="5,000 rows and 1,000 columns"):
        split("a,b\n" * 5000, ",", 1000)
