import csv
import io
from collections import Counter

import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbr.io.data import splitting
from kbr.io.data.splitting import UnclosedQuoteError, split_cells

# Long cells that agree in their first eight bytes, and in their first sixteen.
CELLS = st.builds(
    str.__add__,
    st.sampled_from(["", "12345678", "1234567890123456", "1234567890123456" * 2]),
    st.text('ab ,;"\né-\x0b', max_size=4),
)


@given(
    st.lists(st.lists(CELLS, min_size=1, max_size=5), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.booleans(),
)
def test_cells_are_those_that_were_written(both_modes, monkeypatch, rows, separator, by_column):
    monkeypatch.setattr(splitting, "_PIECE", 9)
    monkeypatch.setattr(splitting, "_BAND", 3)
    text = io.StringIO()
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(rows)
    cells = split_cells("é\n" + text.getvalue(), 2, separator, by_column=by_column)

    assert cells.head(len(rows) + 1) == [[cell.strip() for cell in row] for row in rows]
    counted = Counter()
    for place, column in enumerate(cells.columns):
        for value, count in zip(column.values, column.counts, strict=True):
            counted[place, value] += count
    assert counted == Counter(
        (place * by_column, cell.strip()) for row in rows for place, cell in enumerate(row)
    )


@given(st.text('ab," \n', max_size=60))
def test_pieces_change_nothing(monkeypatch, text):
    def split(piece):
        monkeypatch.setattr(splitting, "_PIECE", piece)
        try:
            cells = split_cells(text, 0, ",", by_column=True)
        except UnclosedQuoteError as error:
            return error.line
        return cells.head(99), [(column.values, column.counts.tolist()) for column in cells.columns]

    assert split(1) == split(7) == split(100)


@given(st.text('a," \n', max_size=20), st.sampled_from(", "))
def test_any_text_is_split_or_refused(both_modes, text, separator):
    try:
        cells = split_cells(text, 0, separator, by_column=True)
    except UnclosedQuoteError as error:
        assert '"' in text.split("\n")[error.line - 1]  # noqa: PT017
    else:
        assert "".join(map("".join, cells.head(99))).count("a") == text.count("a")


@pytest.mark.parametrize(
    ("line", "row"),
    [('5" nail,b', ['5" nail', "b"]), ('"Big" apple,b', ['"Big" apple', "b"]), (' "a,b" , c', ["a,b", "c"])],
)
def test_quotes_as_people_type_them(line, row):
    assert split_cells(line, 0, ",", by_column=False).head(9) == [row]
