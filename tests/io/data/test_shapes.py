"""Files that are not plain tables, such as order lines and item slots, under any names and in any order."""

import shlex

import numpy as np
import pandas as pd
import pytest

import kbr
from kbr.io.data.hints import hint_of
from kbr.messages.errors import InputError, LimitError, OptionError
from tests.io.data.reading import as_text, choices_for, counts_of, notes_of, read, rows_of

ORDERS = [{"tea", "jam"}, {"tea", "jam"}, {"bun"}]
VISITS = "member,date,item\n1,d1,tea\n1,d1,jam\n1,d2,bun\n2,d1,egg\n"
RETURNS = "order,item,quantity\n1,tea,2\n1,jam,1\n2,tea,1\n2,jam,3\nC3,tea,-2\n"
FRUIT = "red,round,apple\nyellow,long,banana\nyellow,long,banana\ngreen,oval,lime\ngreen,oval,lime\n"
PLANS = "plan,left,Freq\nbasic,yes,90\nbasic,no,10\npro,yes,5\npro,no,95\n"


def readings(reader, source, **options):
    """The rows under each choice that kbr offers. None may need a second question."""
    return [rows_of(reader(source, **options | choice)) for choice in choices_for(reader, source, **options)]


def sales(baskets=300):
    """Lines of baskets, with what a till adds to them; and the baskets."""
    random = np.random.default_rng(0)
    goods = [
        f"{size} {name}" for size in ("small", "large") for name in ["tea", "jam", "bun", "egg", "oil", "ham"]
    ]
    lines, contents = [], []
    for number in range(baskets):
        chosen = random.choice(len(goods), random.integers(1, 5), replace=False)
        day, town = f"2024-03-{1 + number * 28 // baskets:02}", random.choice(["Bern", "Lyon", "Graz"])
        lines += [
            (5000 + number, day, f"A{100 + i}", goods[i], random.integers(1, 9), 0.5 + i, town)
            for i in chosen
        ]
        contents.append({goods[i] for i in chosen})
    return pd.DataFrame(lines), contents


@pytest.mark.parametrize(
    "names",
    [
        "InvoiceNo,InvoiceDate,StockCode,Description,Quantity,UnitPrice,Country",
        "SalesOrderID,OrderDate,ProductKey,ProductName,OrderQty,LineTotal,Territory",
        "Belegnummer,Datum,Artikelnummer,Bezeichnung,Menge,Preis,Ort",
        "numéro de commande,date,code produit,nom du produit,quantité,prix,ville",
        "id_pedido,fecha,sku,producto,cantidad,precio,ciudad",
        "VBELN,ERDAT,MATNR,ARKTX,KWMENG,NETPR,WERKS",
    ],
)
@pytest.mark.parametrize("order", [range(7), [3, 6, 4, 2, 0, 5, 1]])
def test_order_lines_under_any_header(read_text, names, order):
    frame, baskets = sales()
    frame = frame.set_axis(names.split(","), axis=1).iloc[:, list(order)]
    for reader, source in (read, frame), (read_text, frame.to_csv(index=False)):
        assert readings(reader, source)[0] == baskets


@pytest.mark.parametrize("header", ["SalesOrderID,ProductName,OrderQty", "Bon,Ware,Stk", "p,q,r"])
def test_a_few_order_lines(read_text, header):
    assert readings(read_text, f"{header}\n1,tea,1\n1,jam,1\n2,tea,1\n2,jam,1\n3,bun,1\n")[0] == ORDERS


def test_the_choices_can_be_pasted(run_kbr, tmp_path):
    (tmp_path / "a.csv").write_text(VISITS.replace("member", "Member's no"))
    asked = run_kbr("mine", "a.csv")
    assert asked.exit_code == 2
    lines = [shlex.split(line, comments=True) for line in asked.stderr.splitlines()[1:]]
    results = [run_kbr("mine", "a.csv", "--format", "kbr", *line) for line in lines]
    assert [result.exit_code for result in results] == [0, 0, 0]
    assert results[0].stdout == "[jam] -> [tea]\n[tea] -> [jam]\n"
    assert "3 baskets, 4 items; basket: Member's no, date; item: item" in results[0].stderr


def test_the_options_work_in_the_settings(run_kbr, tmp_path):
    (tmp_path / "a.csv").write_text("1,d1,tea,1,3\n1,d1,jam,2,3\n1,d2,bun,1,1\n2,d1,egg,-1,1\n")
    (tmp_path / "kbr.toml").write_text(
        'no-header = true\nid-column = ["column 1", "column 2"]\nitem-column = "column 3"\n'
        'quantity-column = "column 4"\nweight-column = "column 5"\n'
    )
    assert "a long table of 4 baskets, 3 items" in run_kbr("mine", "a.csv").stderr


def test_a_basket_named_by_two_columns(read_text):
    by_visit, by_member, _ = readings(read_text, VISITS)
    assert by_visit == [{"tea", "jam"}, {"bun"}, {"egg"}]
    assert by_member == [{"tea", "jam", "bun"}, {"egg"}]
    assert rows_of(read_text(VISITS, id_column=["member", "date"])) == by_visit
    assert "Add --id-column date" in notes_of(read_text(VISITS, id_column="member", item_column="item"))


@pytest.mark.parametrize("scope", ["day", "store"])
def test_receipt_numbers_that_start_again(scope):
    lines = [(f"s{place}", number, item) for place in (1, 2) for number in range(80) for item in "ab"]
    frame = pd.DataFrame(lines, columns=[scope, "receipt", "item"])
    assert sorted(map(len, readings(read, frame))) == [80, 160, 320]


def test_scattered_lines_under_unknown_names(read_text):
    random = np.random.default_rng(0)
    days, goods = pd.date_range("2024-01-01", periods=9).date, ["tea", "jam", "bun", "egg"]
    frame = pd.DataFrame(
        {"jäsen": random.integers(1000, 1400, 2000), "pvm": random.choice(days, 2000)}
    ).assign(tuote=random.choice(goods, 2000))
    for reader, source in (read, frame), (read_text, frame.to_csv(index=False, header=False)):
        assert reader(source, **choices_for(reader, source)[0]).size == len(frame.groupby(["jäsen", "pvm"]))


@pytest.mark.parametrize("spell", ["{:08}".format, lambda number: f"{'C' * (number % 9 == 0)}{number}"])
def test_ids_that_are_mostly_digits(spell):
    frame, baskets = sales(40)
    frame = frame.set_axis(list("abcdefg"), axis=1)
    assert readings(read, frame.assign(a=frame.a.map(spell)))[0] == baskets


def test_baskets_named_by_their_time(read_text):
    lines = [("9:58", "tea"), ("9:58", "jam"), ("10:05", "tea"), ("10:05", "jam"), ("10:07", "bun")]
    assert (
        readings(read_text, "Date,Time,Item\n" + as_text(["2024-01-02", *line] for line in lines))[0]
        == ORDERS
    )


@pytest.mark.parametrize("by", ["age", "year", "children", "job", "pay"])
def test_a_sorted_table_is_no_list_of_orders(by):
    random = np.random.default_rng(0)
    ranges = {"age": (18, 80), "year": (1950, 2020), "children": (0, 4), "pay": (20_000, 90_000)}
    frame = pd.DataFrame({name: random.integers(*ends, 400) for name, ends in ranges.items()})
    frame = frame.assign(job=random.choice([*"abcdefgh"], 400), owner=random.choice(["yes", "no"], 400))
    assert read(frame.sort_values(by)).reading.layout == "table"


def test_several_item_columns(read_text):
    text = "id,food,drink\n1,bun,tea\n1,egg,\n2,bun,milk\n"
    data = read_text(text, id_column="id", item_column=["food", "drink"])
    assert rows_of(data) == [{"bun", "tea", "egg"}, {"bun", "milk"}]
    data = read_text(text, layout="baskets", item_column=["food", "drink"])
    assert rows_of(data) == [{"bun", "tea"}, {"egg"}, {"bun", "milk"}]


def test_returns_are_no_purchases(read_text):
    data = read_text(RETURNS + "2,bun,0\n", layout="long")
    assert rows_of(data) == ORDERS[:2]
    assert "Skipped 2 rows with a quantity of 0 or less" in notes_of(data)
    unknown, columns = RETURNS.replace("quantity", "kpl"), {"id_column": "order", "item_column": "item"}
    assert "--quantity-column kpl" in notes_of(read_text(unknown, **columns))
    assert rows_of(read_text(unknown, quantity_column="kpl")) == ORDERS[:2]
    assert read_text(RETURNS, ignore="quantity", **columns).size == 3
    with pytest.raises(OptionError, match="holds no numbers"):
        read_text("a,b,c\n1,tea,few\n", quantity_column="c")


@pytest.mark.parametrize("header", ["product,order_id", "p,q"])
def test_the_id_may_come_second(read_text, header):
    data = read_text(f"{header}\ntea,1\njam,1\ntea,2\njam,2\nbun,3\n", layout="long")
    assert rows_of(data) == ORDERS
    assert data.reading.summary.endswith("basket: {1}; item: {0}".format(*header.split(",")))


@pytest.mark.parametrize("header", ["TID,Item 1,Item 2,Item 3", "Nr,Ware1,Ware2,Ware3", "who,a1,a2,a3"])
@pytest.mark.parametrize("padded", [True, False])
@pytest.mark.parametrize("layout", [None, "baskets"])
def test_item_slots(read_text, header, padded, layout):
    lines = ["1,tea,jam,", "2,jam,tea,bun", "3,bun,jam,tea", "4,egg,,"]
    text = "\n".join([header, *(line if padded else line.rstrip(",") for line in lines)])
    data = read_text(text, layout=layout)
    assert rows_of(data) == [{"tea", "jam"}, {"tea", "jam", "bun"}, {"tea", "jam", "bun"}, {"egg"}]
    assert len(kbr.mine(data, support=0.5)) == 7
    assert not notes_of(data) or not padded


def test_item_slots_in_any_order(read_text):
    assert rows_of(read_text("Item 2,TID,Item 1\njam,1,tea\ntea,2,jam\n,3,bun\n")) == ORDERS


def test_item_slots_beside_other_columns(read_text):
    text = "shop,Item 1,Item 2\nA,tea,jam\nA,jam,tea\nB,bun,\n"
    assert readings(read_text, text)[0] == ORDERS


def test_a_table_without_a_header(read_text):
    data = read_text(FRUIT, no_header=True)
    assert (data.size, rows_of(data)[0]) == (5, {"column 1=red", "column 2=round", "column 3=apple"})
    assert rows_of(data) in readings(read_text, FRUIT)
    assert read_text(FRUIT.replace("red,round,apple", "colour,shape,fruit")).size == 4


@pytest.mark.parametrize("options", [{}, {"layout": "long"}])
@pytest.mark.parametrize("line", ["{id},{item}", "T{id},{item}", "{item},{id}", "2024-01-02,{id},{item},1"])
def test_the_long_layout_without_a_header(read_text, line, options):
    lines = [(1, "ham"), (1, "jam"), (2, "tea"), (2, "jam"), (3, "tea")]
    text = "\n".join(line.format(id=number, item=item) for number, item in lines)
    assert readings(read_text, text, **options)[0] == [{"ham", "jam"}, {"tea", "jam"}, {"tea"}]


@pytest.mark.parametrize(("yes", "no"), [("Y", "N"), ("ja", "nein"), ("да", "нет"), ("3", "0")])
def test_absences_in_a_matrix_are_pointed_out(read_text, yes, no):
    text = as_text([["id", "milk", "jam"], ["1", yes, no], ["2", yes, yes], ["3", no, yes]])
    assert f"Absences such as [milk].[{no}] are items too" in notes_of(read_text(text))
    assert rows_of(read_text(text, layout="onehot")) == [{"milk"}, {"milk", "jam"}, {"jam"}]


def test_a_column_that_names_the_rows_of_a_matrix(read_text):
    assert rows_of(read_text("who,tea,jam\nann,1,0\nbo,1,1\n")) == [{"tea"}, {"tea", "jam"}]
    assert readings(read_text, "x,tea,jam\n7,1,0\n9,1,1\n")[0] == [{"tea"}, {"tea", "jam"}]


def test_weights(read_text):
    assert "say --weight-column Freq" in notes_of(read_text(PLANS))
    data = read_text(PLANS + "free,no,0\n", weight_column="Freq")
    assert data.reading.summary == "a table of 200 rows, 4 items; weight: Freq"
    rules = {str(rule): rule for rule in kbr.mine(data, support=0.25)}
    rule = rules["[plan].[basic] -> [left].[yes]"]
    assert (len(rules), rule.support, rule.confidence) == (4, 0.45, 0.9)


@pytest.mark.parametrize(
    ("columns", "options"),
    [
        ({"x": range(60, 90), "y": [*"abc"] * 10}, {}),
        ({"x": [0, 1, 1] * 10, "y": [1, 0] * 15}, {}),
        ({"x": ["a;b", "b", "c;a"] * 10}, {"layout": "baskets", "item_column": "x"}),
    ],
)
@pytest.mark.parametrize("most", [2, 9])
def test_a_weighted_row_is_that_many_rows(columns, options, most):
    frame, weights = pd.DataFrame(columns), np.random.default_rng(0).integers(0, most, 30)
    weighted = read(frame.assign(w=weights), weight_column="w", **options)
    assert rows_of(weighted) == rows_of(read(frame.loc[frame.index.repeat(weights)], **options))


def test_weighted_baskets(read_text):
    options = {"layout": "long", "weight_column": "w"}
    assert rows_of(read_text("id,item,w\n1,tea,2\n1,jam,2\n2,bun,1\n", **options)) == ORDERS
    with pytest.raises(InputError, match="--quantity-column"):
        read_text("id,item,w\n1,tea,2\n1,jam,1\n", **options)


@pytest.mark.parametrize("weight", ["0.5", "-1", "", "many", "1e12", "inf"])
def test_weights_that_are_no_numbers_of_rows(read_text, weight):
    with pytest.raises((InputError, LimitError), match=r"whole number|the limit is 200,000,000"):
        read_text(f"a,w\nx,1\ny,{weight}\n", weight_column="w")


@pytest.mark.parametrize(
    ("name", "spelling"),
    [("customerID", "{}-VHVEG"), ("CustomerID", "{}"), ("Kundennr", "{}"), ("x", "u{}@b.c")],
)
def test_identifiers_are_left_out(name, spelling):
    frame = pd.DataFrame({name: [spelling.format(7 * n) for n in range(30)], "plan": [*"abc"] * 10})
    data = read(frame)
    assert data.reading.summary == f"a table of 30 rows, 3 items; identifier: {name}"
    assert f"Left out {name}, in which no value repeats." in notes_of(data)
    assert len(counts_of(read(frame, no_cut=name), name)) == 30


def test_amounts_are_no_identifiers():
    frame = pd.DataFrame({"pay": range(0, 3000, 100), "CustomerID": range(30), "plan": [*"abc"] * 10})
    assert read(frame, cut="CustomerID").reading.summary.endswith("binned: pay, CustomerID")


def test_versions_are_not_merged(read_text):
    text = "version,result\n3.1,ok\n3.1,ok\n3.10,crash\n3.10,crash\n"
    apart, merged = readings(read_text, text)
    assert apart[1:3] == [{"version=3.1", "result=ok"}, {"version=3.10", "result=crash"}]
    assert merged[2] == {"version=3.1", "result=crash"}


@pytest.mark.parametrize(
    "spell",
    [
        *(form.format for form in ("{} USD", "{} kg", "{}km/h", "KRW {}", "₩{}", "{} sq ft", "CHF {}.-")),
        lambda n: f"CHF {n:,}".replace(",", "'"),
    ],
)
def test_amounts_with_units(spell):
    amounts = range(100, 3100, 100)
    data, bare = (read(pd.DataFrame({"x": values})) for values in (list(map(spell, amounts)), amounts))
    assert rows_of(data) == rows_of(bare)


@pytest.mark.parametrize("negative", ["({})", "{}-", "(${})"])
def test_accounting_signs(negative):
    amounts = range(-1500, 1500, 100)
    spelled = [negative.format(-amount) if amount < 0 else str(amount) for amount in amounts]
    assert rows_of(read(pd.DataFrame({"x": spelled}))) == rows_of(read(pd.DataFrame({"x": amounts})))


def test_mixed_units_and_numbered_names_stay_text():
    frame = pd.DataFrame({"x": [f"{n} {'kg' if n % 2 else 'g'}" for n in range(30)]})
    data = read(frame.assign(room=[f"Room {n // 2}" for n in range(30)]))
    assert "Kept x as a category, since it mixes numbers" in notes_of(data)
    assert (len(counts_of(data, "x")), len(counts_of(data, "room"))) == (30, 15)


def test_an_item_can_be_ignored(read_text):
    baskets = [["post", "tea", "jam"], ["post", "tea", "jam"], ["post", "bun"], ["tea", "jam"]]
    lines = "id,item\n" + as_text([str(number), item] for number, b in enumerate(baskets) for item in b)
    for data in (
        read(baskets, ignore="post"),
        read_text(as_text(baskets), ignore="Post"),
        read_text(lines, layout="long", ignore="post"),
    ):
        assert rows_of(data) == [*ORDERS, {"tea", "jam"}]
    with pytest.raises(OptionError, match=r"no such column or item\. Did you mean post"):
        read(baskets, ignore="posts")


@pytest.mark.parametrize(
    "name", ["order status", "product category", "number of orders", "paid", "page views"]
)
def test_names_that_only_hold_a_telling_word(name):
    assert hint_of(name).subject is None


@pytest.mark.parametrize(
    ("name", "baskets"), [("BreadBasket", 9_531), ("member-visits", 14_963), ("online-retail-france", 392)]
)
def test_the_first_choice_is_right_for_public_data(data, name, baskets):
    path = data / f"baskets/{name}.csv"
    sizes = [read(path, **choice).size for choice in choices_for(read, path)]
    assert sizes[0] == baskets


BASKETS = [["tea", "jam"], ["jam", "tea", "bun"], ["bun", "jam", "tea"], ["egg"]]


@pytest.mark.parametrize("header", ["Item A,Item B,Item C", "Item,Item,Item", "first,second,third"])
def test_item_slots_that_are_not_numbered(read_text, header):
    text = f"{header}\n" + as_text([*basket, "", ""][:3] for basket in BASKETS)
    assert readings(read_text, text)[0] == list(map(set, BASKETS))


def test_item_slots_that_are_all_filled(read_text):
    text = "TID,Item A,Item B\n1,tea,jam\n2,jam,tea\n3,bun,tea\n"
    assert readings(read_text, text)[0] == [{"tea", "jam"}, {"tea", "jam"}, {"bun", "tea"}]


@pytest.mark.parametrize("filler", ["NA", "-", "NULL"])
def test_item_slots_with_a_word_for_nothing(read_text, filler):
    text = "p1,p2,p3\n" + as_text([*basket, filler, filler][:3] for basket in BASKETS)
    assert f"say --missing {filler}." in notes_of(read_text(text))
    assert rows_of(read_text(text, missing=filler)) == list(map(set, BASKETS))


@pytest.mark.parametrize("header", ["", "TID,Items\n", "Bon,Waren,,\n"])
@pytest.mark.parametrize("spell", ["{}", "T{}00"])
def test_baskets_that_start_with_their_id(read_text, header, spell):
    data = read_text(header + as_text([spell.format(n), *basket] for n, basket in enumerate(BASKETS, 1)))
    assert rows_of(data) == list(map(set, BASKETS))
    assert "Skipped the first cell of each line" in notes_of(data)


def test_numbered_items_are_no_ids(read_text):
    assert len(read_text("1,7,8\n2,7\n3\n4,8\n").vocabulary) == 6


def test_an_id_that_comes_second_under_another_name(read_text):
    lines = "\ntea,Ann\njam,Ann\ntea,Bo\njam,Bo\nbun,Cy\n"
    assert rows_of(read_text("item,who" + lines, layout="long")) == ORDERS
    assert readings(read_text, "tuote,kuka" + lines, layout="long")[0] == ORDERS


def test_two_columns_whose_ids_start_anywhere():
    frame, baskets = sales(40)
    assert readings(read, pd.DataFrame({"tilaus": frame[0] - 4983, "tuote": frame[3]}))[0] == baskets


@pytest.mark.parametrize("other", ["Units in stock", "Qty returned", "Qty per box"])
def test_other_quantities_drop_no_purchase(read_text, other):
    text = f"order,item,{other},Quantity\n1,tea,0,2\n1,jam,0,1\n2,tea,1,1\n2,jam,0,3\n3,bun,0,2\n"
    assert rows_of(read_text(text, layout="long")) == ORDERS


@pytest.mark.parametrize("names", [("product", "sales"), ("sex", "ticket")])
def test_amounts_and_shared_numbers_name_no_basket(names):
    random = np.random.default_rng(0)
    words = random.choice([*"abcdefgh"] if names[0] == "product" else [*"mf"], 40)
    frame = pd.DataFrame({names[0]: words, names[1]: random.integers(100, 160, 40), "size": range(40)})
    assert read(frame).reading.layout == "table"


def test_a_first_row_is_known_by_its_answers_or_its_capitals(read_text):
    weather = "Sunny;Hot;No\nRain;Mild;Yes\nRain;Mild;Yes\nOvercast;Cool;Yes\n"
    assert rows_of(read_text(weather, no_header=True)) in readings(read_text, weather)
    people = "Ann,ham\nBo,jam\nBo,tea\nCy,jam\nCy,tea\n"
    assert readings(read_text, people, layout="long")[0] == [{"ham"}, {"tea", "jam"}, {"tea", "jam"}]


def test_a_table_of_frequencies_under_any_name(read_text):
    assert "say --weight-column lkm" in notes_of(read_text(PLANS.replace("Freq", "lkm")))


@pytest.mark.parametrize(
    ("name", "values"),
    [("v", "3,1 3,10"), ("v", "1.1 1.100"), ("v", "3.1 3.10 3.2.1"), ("icd", "250.0 250.00")],
)
def test_codes_that_are_one_number(read_text, name, values):
    text = f"{name};result\n" + as_text(([value, "ok"] for value in values.split() * 2), ";")
    assert readings(read_text, text)[0][:2] == [{f"{name}={v}", "result=ok"} for v in values.split()[:2]]


def test_values_that_are_not_to_be_cut_are_not_merged(read_text):
    assert counts_of(read_text("part,n\n1E3,a\n1000,a\n", no_cut="part"), "part") == {"1E3": 1, "1000": 1}
    assert counts_of(read_text("part,n\n7,a\n7.0,a\n", no_cut="part"), "part") == {"7": 2}


def test_numbers_among_words_are_said_to_be_text():
    assert "Kept x as a category, since it mixes numbers" in notes_of(
        read(pd.DataFrame({"x": [f"about {n // 2}" for n in range(60)]}))
    )


def test_lakhs():
    assert set(counts_of(read(pd.DataFrame({"x": ["1,20,000", "5"] * 2})), "x")) == {"120000", "5"}
