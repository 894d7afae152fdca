import pytest

from kbr.messages.errors import InputError, OptionError
from tests.io.data.reading import notes_of, read, rows_of

TEAS = [{"tea", "jam", "bun"}, {"tea", "jam"}, {"tea"}, {"bun"}]
LONG = "id,code\n1,7\n1,30\n2,7\n2,30\n2,41\n3,7\n"


@pytest.mark.parametrize(
    "text",
    [
        "tea,jam,bun\ntea,jam\ntea\nbun",
        "tea,jam,bun\ntea,jam,\ntea,,\nbun,,\n",
        "\ntea;jam;bun\r\n\r\ntea; jam ;tea\r\ntea\r\nbun;?\r\n",
        "tea jam  bun \ntea jam\n tea\nbun\n",
        "item1,item2,item3\ntea,jam,bun\ntea,jam,\ntea,,\nbun,,\n",
        "0,1,2\ntea,jam,bun\ntea,jam,\ntea,,\nbun,,\n",
    ],
)
@pytest.mark.parametrize("layout", [None, "baskets"])
def test_baskets(read_text, text, layout):
    data = read_text(text, "teas.txt", layout=layout)
    assert (rows_of(data), data.reading.summary.split(";")[0]) == (TEAS, "4 baskets, 3 items")


@pytest.mark.parametrize("separator", [",", " "])
@pytest.mark.parametrize(
    "baskets",
    [
        ["pq"] * 14 + ["r"] * 11,
        ["pq"] * 3 + ["p", "r"],
        ["p"] + ["pq"] * 9,
        [[f"item{number}" for number in range(30)], "z"],
        [list(map(str, range(30))), "z"],
        ["abcdefghijk"] * 2 + ["z"],
        ["aby", "ay", "ab", "b"],
        ["aby", "ab", "ay", "a", "b"],
    ],
)
def test_no_basket_is_taken_for_a_header_or_a_title(read_text, baskets, separator):
    data = read_text("\n".join(map(separator.join, baskets)), "baskets.txt")
    assert rows_of(data) == list(map(set, baskets))


def test_items_that_pandas_saved_as_floats(read_text):
    assert rows_of(read_text("0,1\n7,8.0\n8,7.0\n7,\n", layout="baskets")) == [{"7", "8"}, {"7", "8"}, {"7"}]


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        (LONG, "--layout long --id-column id --item-column code"),
        ("day,Order No,Product\n1,1,tea\n1,1,jam\n", "--id-column 'Order No' --item-column Product"),
        ("a,b\nc,d\ne,f\n", "whether its first line is a header"),
        ("39,clerk,0\n50,clerk,0\n38,smith,7\n", "its first looks like data"),
        ("a,b\na,c\nb,c\n", "--layout baskets  # each line is a basket"),
        ("name,town,age\nAnn,Rome,3\nLee, Bo,Rome,4\nLee, Cy,Oslo,4\n", "lines of unequal length"),
        ("age,sex\n", "a header with no rows"),
        ("first,second,third\ntea,jam,bun\njam,tea,\nbun,,\n", "padded with empty cells"),
    ],
)
def test_an_ambiguous_layout_is_asked_for(read_text, text, advice):
    with pytest.raises(InputError) as refusal:
        read_text(text)
    assert advice in str(refusal.value)


@pytest.mark.parametrize("options", [{"layout": "long"}, {"id_column": "id"}, {"item_column": "CODE"}])
def test_long(read_text, options):
    data = read_text(LONG, **options)
    assert rows_of(data) == [{"7", "30"}, {"7", "30", "41"}, {"7"}]
    assert data.reading.summary == "a long table of 3 baskets, 3 items; basket: id; item: code"


def test_long_with_gaps_and_repeats_in_any_order(read_text):
    data = read_text(
        "n,id,item\n1,b,tea\n1,a,jam\n1, b,tea\n1,,cake\n1,c,?\n1,d\n1,b,jam\n",
        id_column="id",
        item_column="item",
    )
    assert rows_of(data) == [{"tea", "jam"}, {"jam"}, set(), set()]
    assert len(data.vocabulary) == 2
    assert "Skipped 1 row with no id. Skipped 2 rows with no item." in notes_of(data)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"id_column": "a", "item_column": "a"}, "the same column"),
        ({"id_column": "a", "item_column": "b", "cut": "c"}, "apply to a table"),
        ({"id_column": "a", "layout": "table"}, "apply to --layout long"),
    ],
)
def test_options_that_do_not_fit_the_layout(read_text, options, message):
    with pytest.raises(OptionError, match=message):
        read_text("a,b,c\n1,x,3\n1,y,4\n", **options)


@pytest.mark.parametrize(
    ("one", "zero"), [("1", "0"), ("TRUE", "false"), ("1.0", ""), ("1.00e+00", "0.00e+00")]
)
def test_onehot(read_text, one, zero):
    data = read_text(f"tea,jam\n{one},{zero}\n0,0\n{one},{one}\n")
    assert rows_of(data) == [{"tea"}, set(), {"tea", "jam"}]
    assert data.reading.layout == "onehot"


def test_onehot_on_request(read_text):
    assert rows_of(read_text("tea,jam\n3,0\nno,x\n", layout="onehot")) == [{"tea"}, {"jam"}]
    assert rows_of(read_text("tea,jam\n1,0\n", layout="table")) == [{"tea=1", "jam=0"}]
    with pytest.raises(InputError, match="'jam' holds 'red'"):
        read_text("tea,jam\n1,red\n", layout="onehot")


def test_a_stray_cell_in_a_onehot_table_is_named(read_text):
    assert "not every column is 0/1: jam" in notes_of(read_text("tea,jam,bun\n1,n/a,0\n1,a,1\n0,0,1\n"))


def test_labels_are_attribute_items_only_if_all_are(read_text):
    data = read([["sex=f", "pet=cat", "pet=dog"], ["sex=m", "pet=cat"], ["Sex=f", "sex=f"]])
    assert data.vocabulary.spellings == ["[pet].[cat]", "[pet].[dog]", "[sex].[f]", "[sex].[m]"]
    assert data.vocabulary.multi_valued == {"pet"}
    assert read([["e=mc2", "tea"]]).vocabulary.spellings == ["[e=mc2]", "[tea]"]
    assert read_text("sex=f,sex=m\n1,0\n0,1\n").vocabulary.spellings == ["[sex].[f]", "[sex].[m]"]


@pytest.mark.parametrize(
    ("name", "summary"),
    [
        ("baskets/T10I4D100K.dat", "100,000 baskets, 870 items"),
        ("baskets/chess.dat", "3,196 baskets, 75 items"),
        ("baskets/groceries.csv", "9,835 baskets, 169 items"),
        ("baskets/mushroom.dat", "8,124 baskets, 119 items"),
        ("baskets/retail.dat", "88,162 baskets, 16,470 items"),
        ("tables/adult.csv", "a table of 32,561 rows"),
        ("tables/breast-cancer.csv", "a table of 286 rows"),
        ("tables/heart.csv", "a table of 303 rows"),
        ("tables/ionosphere.csv", "a table of 351 rows"),
        ("tables/mushroom.csv", "a table of 8,124 rows, 118 items"),
        ("tables/supermarket.arff", "a table of 4,627 rows"),
        ("tables/thyroid.csv", "a table of 3,772 rows"),
        ("tables/titanic.csv", "a table of 2,201 rows, 10 items"),
        ("tables/weather.nominal.arff", "a table of 14 rows, 12 items"),
    ],
)
def test_public_data_need_no_option(data, name, summary):
    reading = read(data / name).reading
    assert reading.summary.startswith(summary)
    assert not reading.notes
