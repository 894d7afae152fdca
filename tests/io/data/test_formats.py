import pytest

from kbr.messages.errors import InputError
from tests.io.data.reading import counts_of, rows_of

HEAD = """% Who comes
@RELATION guests
@attribute 'first name' string
@ATTRIBUTE age numeric % in years
@attribute room{small, 'big one'}

@data
"""
GUESTS = [{"first name=Ann", "age=31", "room=small"}, {"first name=O'Neil, Bo", "room=big one"}]


@pytest.mark.parametrize(
    "body",
    [
        "Ann, 31.0, small % early\n% late\n'O\\'Neil, Bo',?,\"big one\"\n",
        "{0 Ann, 1 31}\n{0 \"O'Neil, Bo\", 1 ?, 2 'big one'}\n",
    ],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_arff(read_text, body, line_end):
    assert rows_of(read_text((HEAD + body).replace("\n", line_end), "guests.txt")) == GUESTS


def test_sparse_arff_of_zeros_and_ones(read_text):
    text = "@relation r\n@attribute tea {0,1}\n@attribute jam numeric\n@data\n{0 1}\n{}\n{0 0, 1 1}\n"
    assert rows_of(read_text(text, "shop.arff")) == [{"tea"}, set(), {"jam"}]
    assert rows_of(read_text(text, "shop.arff", layout="table"))[1] == {"tea=0", "jam=0"}


def test_a_nominal_attribute_is_not_binned(read_text):
    numbers = list(map(str, range(30)))
    text = f"@relation r\n@attribute a {{{','.join(numbers)}}}\n@attribute b real\n@data\n"
    data = read_text(text + "".join(f"{number},{number}\n" for number in numbers), "r.arff")
    assert (len(counts_of(data, "a")), len(counts_of(data, "b"))) == (30, 4)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("a,b\n1,2\n", "is not ARFF"),
        (HEAD, "has no rows"),
        (HEAD + "'Ann',31\n", ":8: 2 values for 3 attributes"),
        (HEAD + "{7 x}\n", "a sparse row"),
        (HEAD + "Ann,31,small,{5}\n", "has a weight"),
    ],
)
def test_broken_arff(read_text, text, message):
    with pytest.raises(InputError, match=message):
        read_text(text, "guests.arff")


@pytest.mark.parametrize(("name", "kind"), [("a.xlsx", "a workbook"), ("a.parquet", "Parquet")])
def test_a_file_that_is_not_what_its_name_says(read_text, name, kind):
    with pytest.raises(InputError, match=f"cannot be read as {kind}"):
        read_text("a,b\n1,2\n", name)
