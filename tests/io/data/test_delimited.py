import pytest

from kbr.messages.errors import InputError, OptionError
from tests.io.data.reading import LOAN_ROWS, LOANS, as_text, notes_of, rows_of

CLEAN = as_text(LOANS)
HEADER, *BODY = CLEAN.splitlines(keepends=True)

SAVED_AS = {
    "clean": (CLEAN, ""),
    "tabs": (as_text(LOANS, "\t"), ""),
    "bars": (as_text(LOANS, "|"), ""),
    "decimal commas": (as_text(LOANS, ";").replace(".", ","), ""),
    "separator line": ("sep=;\n" + as_text(LOANS, ";"), ""),
    "byte-order mark": ("\ufeff" + CLEAN, ""),
    "windows": (CLEAN.replace("\n", "\r\n"), ""),
    "old mac": (CLEAN.replace("\n", "\r"), ""),
    "no last line end": (CLEAN.rstrip(), ""),
    "blanks": (as_text(LOANS, " , "), ""),
    "quotes": (as_text([[f'"{cell}"' for cell in row] for row in LOANS], ", "), ""),
    "empty last column": (CLEAN.replace("\n", ",\n"), ""),
    "separator after each row": (HEADER + "".join(BODY).replace("\n", ",\n"), ""),
    "empty first column": (as_text([["", *row] for row in LOANS]), ""),
    "question mark": (CLEAN.replace(",,", ",?,"), ""),
    "empty lines": (CLEAN.replace("low", "\n,,,\n \nlow"), "Skipped 3 blank lines."),
    "title": ("Loans in May\n\n" + CLEAN, "Skipped 1 line above the header: 'Loans in May'."),
    "padded title": ("Loans,May,,\n,,,\n" + CLEAN, "Skipped 1 line above the header: 'Loans, May'."),
    "other spelling": (
        CLEAN.replace("1.5", "1.50", 1),
        "Merged spellings of one number in rate: 1.50 = 1.5.",
    ),
    "footer": (CLEAN + "4 loans\n", "Skipped 1 row with a single cell: line 6."),
    "joined files": (
        HEADER + BODY[0] + HEADER + "".join(BODY[1:]),
        "Skipped 1 row repeating the header: line 3.",
    ),
    "pandas index": (
        "," + HEADER + "".join(f"{number},{line}" for number, line in enumerate(BODY)),
        "Skipped column 1, which has no name and only tells the rows apart.",
    ),
    "row names from R": (
        HEADER + "".join(f'"{number}",{line}' for number, line in enumerate(BODY)),
        "Skipped column 1, which has no name and only tells the rows apart.",
    ),
    "each line in one cell": (
        "".join(f'"{line}"\n' for line in CLEAN.splitlines()),
        "Each line is one cell that holds a list, and was split at its commas.",
    ),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_a_table_reads_the_same_however_it_was_saved(read_text, form):
    text, notes = SAVED_AS[form]
    data = read_text(text)
    assert (rows_of(data), notes_of(data)) == (LOAN_ROWS, notes)
    assert data.reading.summary == "a table of 4 rows, 10 items"


def test_a_table_lined_up_by_spaces(read_text):
    text = 'name      age\n"Ann  Lee"  31  \n  Bo        31\n'
    with pytest.raises(InputError, match="--layout table"):
        read_text(text, "people.txt")
    data = read_text(text, "people.txt", layout="table")
    assert rows_of(data) == [{"name=Ann  Lee", "age=31"}, {"name=Bo", "age=31"}]


def test_rows_of_the_wrong_length_are_reported_by_line(read_text):
    data = read_text('a,b,c\n"x\ny",1,2\n' + "x,1,2\n" * 8 + "odd,one,out,here\nx,1\n")
    assert (data.size, rows_of(data)[-1]) == (10, {"a=x", "b=1"})
    assert "odd" not in data.vocabulary.values
    assert "Skipped 1 row with more cells than the header's 3: line 12." in notes_of(data)
    assert "Read 1 row with too few cells as lacking the last values: line 13." in notes_of(data)


def test_an_open_quote_does_not_swallow_rows(read_text):
    with pytest.raises(InputError, match=r"input\.csv:3: a cell opens a quote"):
        read_text('a,b\nx,1\n"y,1\nx,2\n"z",2\n', layout="table")


def test_repeated_and_blank_headers(read_text):
    text = "a,A,,b\nx,y,z,1\nx,x,z,2\n"
    data = read_text(text)
    assert rows_of(data)[0] == {"a=x", "A.1=y", "column 3=z", "b=1"}
    assert "A.1" in notes_of(data)
    assert rows_of(read_text(text, ignore=["a.1", "column 3"]))[0] == {"a=x", "b=1"}


def test_missing_and_ignore(read_text):
    data = read_text("a,b,c\nNA,?,1\nx,y,1\n", missing="NA", ignore="C")
    assert rows_of(data) == [{"b=?"}, {"a=x", "b=y"}]
    with pytest.raises(OptionError, match=r"--ignore names 'incom'.*Did you mean income"):
        read_text(CLEAN, ignore="incom")
    with pytest.raises(InputError, match="no columns left"):
        read_text(CLEAN, ignore=LOANS[0])


def test_spellings_that_differ_in_case(read_text):
    data = read_text("Tea,jam\ntea\ntea,TEA\n", layout="baskets")
    assert rows_of(data) == [{"tea", "jam"}, {"tea"}, {"tea"}]
    assert "[tea] = [TEA] = [Tea]" in notes_of(data)
    genes = "gene,n\nAa,1\naa,1\naa,2\n"
    with pytest.raises(InputError, match="--case fold"):
        read_text(genes)
    assert [len(read_text(genes, case=case).vocabulary) for case in ("fold", "keep")] == [3, 4]


def test_a_named_separator(read_text):
    assert "--separator" in notes_of(read_text("a:b\na\n"))
    assert rows_of(read_text("a:b\na\n", separator=":")) == [{"a", "b"}, {"a"}]
    with pytest.raises(OptionError, match="one ASCII character"):
        read_text("a::b\n", separator="::")


def test_comments_and_item_names_above_baskets(read_text):
    data = read_text("@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n@ITEM=2=red jam\n# by hand\n1 2\n1 3\n", "shop.txt")
    assert (rows_of(data), notes_of(data)) == ([{"tea", "red jam"}, {"tea", "3"}], "Skipped 4 comment lines.")
    assert rows_of(read_text("#ai #ml\n#ai\n", "tags.txt")) == [{"#ai", "#ml"}, {"#ai"}]
