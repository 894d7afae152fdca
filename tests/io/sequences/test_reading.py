import gzip
import io
import json

import pandas as pd
import pyarrow as pa
import pytest

from kbr.api.sequences import mine_sequences
from kbr.io.sequences.readers import read_sequences
from kbr.messages.errors import InputError, OptionError
from kbr.messages.questions import AmbiguityError
from kbr.options.reading import ReadOptions


def shown(source, **options):
    """`a,b c / d` for two sequences, the first of two steps."""
    data = read_sequences(source, ReadOptions(**options))
    steps = [",".join(item.label for item in data.vocabulary.items(step)) for step in data.steps.rows()]
    return " / ".join(" ".join(steps[a:b]) for a, b in zip(data.starts, data.starts[1:], strict=False))


@pytest.fixture
def read(tmp_path):
    def read(text, name="input.txt", **options):
        (tmp_path / name).write_bytes(text.encode())
        return shown(tmp_path / name, **options)

    return read


def log(*times):
    return "id,time,item\n" + "".join(
        f'1,"{time}",{item}\n' for time, item in zip(times, "abcdef", strict=False)
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("1 -1 3 2 3 -1 -2\n4 -1 -2", "1 2,3 / 4"),
        ("\ufeff# note\r\n\r\n1\t-1  2 -2 \r\n-2\r\n3 -1 -2\r\n", "1 2 /  / 3"),
        ("@CONVERTED_FROM_TEXT\n@ITEM=1=tea\n@ITEM=2=jam\n@ITEM=-1=|\n1 -1 2 -1 -2\n", "tea jam"),
        ("tea -1 jam bun -1 -2\n", "tea bun,jam"),
        (">one\nMK\nvl*\n\n; note\n>two\nA-C\n>three\n", "M K V L / A C / "),
        ("x w x y\nx w y\nx y\n", "x w x y / x w y / x y"),
        ("x w\nx y\nw y\n", "x w / x y / w y"),
        ("tea,jam,bun\ntea\njam,tea\n", "tea jam bun / tea / jam tea"),
        ("id,time,item\n2,10,c\n1,10,b\n1,9,d\n1,10.0,a\n1,10,a\n", "c / d a,b"),
        ("Activity;Case ID;Cost;Timestamp\nb;1;5;2,5\na;1;6;1,5\n", "a b"),
        ("who,moment,what\nx,2,b\nx,1,a\n", "a b"),
        ("who,what,moment\nx,b,2\nx,a,1\n", "a b"),
        ("user item\nx b\ny c\nx a\n", "b a / c"),
        ("id,date,time,item\n1,2024-01-02,8:00,b\n1,2024-01-01,9:00,a\n1,2024-01-02,10:00,c\n", "a b c"),
        ("id,time,item\n1,1,a\n2,1,\n,,b\n1,2,c\n", "a c"),
    ],
)
def test_layouts_are_recognised(read, text, expected):
    assert read(text) == expected


def test_a_log_without_a_header_is_not_guessed(read):
    with pytest.raises(InputError, match=r"(?s)--layout events.*--layout lines"):
        read("1,2,b\n1,1,a\n")
    assert read("1,2,b\n1,1,a\n", layout="events") == "a b"
    assert read("1,2,b\n1,1,a\n", layout="lines") == "1 2 b / 1 1 a"


def test_ids_that_differ_in_case_are_kept_apart_with_a_note():
    events = pd.DataFrame({"id": ["ann", "Ann"], "time": [1, 2], "item": ["a", "b"]})
    assert (shown(events), shown(events, case="fold")) == ("a / b", "a b")
    assert "--case fold merges them" in mine_sequences(events).notes[0]


def test_columns_are_asked_for(read):
    text = "p,q,r,s\n1,2,b,0\n1,1,a,0\n"
    with pytest.raises(OptionError, match="give --id-column and --time-column and --item-column"):
        read(text)
    assert read(text, id_column="p", time_column="q", item_column="R") == "a b"


@pytest.mark.parametrize(
    "times",
    [
        ("10", "9", "1e1"),
        ("1700000000000000002", "1700000000000000001", "1700000000000000002"),
        ("-1", "-1.5", "-1.0"),
        ("2024-10-01", "2024-9-30 23:59", "2024-10-01T00:00:00"),
        ("2024-01-01T12:00Z", "2024-01-01T13:00+02:00", "2024-01-01 07:00:00-05:00"),
        ("2024-01-01 00:00:00.000000002", "2024-01-01 00:00:00.000000001", "2024-01-01 00:00:00,000000002"),
        ("01/02/2024", "31/01/2024", "1.2.2024"),
        ("02/01/2024 1:00 PM", "01/31/2024 11:00 AM", "2/1/2024 13:00"),
        ("01/02/2024", "01/01/2024", "01/02/2024"),
        ("2 Feb 2024", "January 30, 2024", "02-Feb-24"),
        ("1:00 pm", "9:30", "13:00:00"),
        ("10 days", "9 days 23:00:00", "10 days, 0:00:00"),
        ("0:00:05", "-1 days +23:00:00", "0 days 00:00:05"),
        ("9999-12-31", "1500-01-01", "9999/12/31"),
    ],
)
def test_times_are_ordered_by_what_they_mean(read, times):
    assert read(log(*times)) == "b a,c"


@pytest.mark.parametrize(
    "dates",
    [
        ("12.2023", "01.2024"),
        ("12/2023", "1/2024"),
        ("122023", "012024"),
        ("2023.9", "2023.10"),
        ("201912", "202001"),
        ("31122023", "1012024"),
        ("12312023", "01012024"),
        ("311299", "010100"),
    ],
)
def test_dates_that_look_like_numbers(read, dates):
    assert read("customer,date,item\n1,{1},b\n1,{0},a\n".format(*dates)) == "a b"


def test_such_a_date_needs_its_year_and_such_a_number_can_be_declared(read):
    with pytest.raises(InputError, match=r"'31\.12' is not a time"):
        read("customer,date,item\n1,31.12,a\n1,02.01,b\n")
    assert read(log("12.2023", "1.2024"), decimal="point") == "b a"


@pytest.mark.parametrize(
    "text",
    [
        "customer,purchased_on,time,item\n1,2024-01-01,11:00,a\n1,2024-01-02,10:00,b\n",
        "customer,at,date,item\n1,11:00,2024-01-01,b\n1,10:00,2024-01-01,a\n",
        "Kunde;Uhrzeit;Datum;Artikel;Preis\n1;9:00;14.01.2024;b;1\n1;10:00;13.01.2024;a;2\n",
        "customer,date,time,item\n1,45305,9:00,b\n1,45304,11:00,a\n",
        "user,day,month,year,page\n1,1,1,2024,b\n1,31,12,2023,a\n",
        "UserID,User Name,OrderDay,SKU,Description\n1,Ann,2024-01-02,7,b\n1,Ann,2024-01-01,8,a",
    ],
)
def test_the_whole_time_is_found(read, text):
    assert read(text) == "a b"


@pytest.mark.parametrize(
    ("text", "results"),
    [
        ("user,bought_on,time,item\n1,2024-01-01,11,a\n1,2024-01-02,10,b\n", ["a b", "a b", "b a"]),
        ("user,session,time,item\n1,1,1,a\n1,2,2,b\n", ["a b", "a / b"]),
    ],
)
def test_each_choice_of_columns_settles_the_question(read, text, results):
    with pytest.raises(AmbiguityError) as question:
        read(text)
    assert [read(text, **choice.options) for choice in question.value.choices] == results


def test_two_id_columns_and_no_header(read):
    assert read("shop,id,time,item\nx,1,1,a\ny,1,2,b\nx,1,3,c\n", id_column=["shop", "id"]) == "a c / b"
    assert read("ann,b\nann,a\n", no_header=True) == "b a"
    columns = {"id_column": "column 3", "time_column": "column 1", "item_column": "column 2"}
    assert read("2,b,x,0\n1,a,x,0\n", no_header=True, **columns) == "a b"


@pytest.mark.parametrize("header", ["", "sequenceID eventID SIZE items\r\n"])
def test_spade(read, tmp_path, header):
    assert read(header + "1 10 2 a b\n1 20 1 c\n\n2 15\t1 c\n2 10 1 a\n3 10 1 b") == "a,b c / a c / b"
    closed = mine_sequences(tmp_path / "input.txt", min_count=2)
    assert {str(pattern): pattern.count for pattern in closed} == {"[a]; [c]": 2, "[b]": 2}
    with pytest.raises(InputError, match=":2: a line of SPADE's format"):
        read("1 10 1 a\n1 20 2 b\n", layout="spade")


def test_an_ambiguous_date_is_not_guessed(read):
    text = log("01/02/2024", "02/01/2024")
    with pytest.raises(
        InputError, match=r"(?s)txt:2: '01/02/2024'.*--date-order day-first.*--date-order month-first"
    ):
        read(text)
    assert (read(text, date_order="day-first"), read(text, date_order="month-first")) == ("b a", "a b")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("1 -1 -2\n\n2 -1\n", ":3: the line does not end in -2"),
        ("# note\n1 -1 2 -1 -2\n3 -1 4-1 -2\n", ":3: '4-1' is no item"),
        ("1 -1 -2\n-3 -1 -2\n", ":2: '-3' is no item"),
        ("<0> 1 -1 -2\n<0> 1 -1 2 -1 -2\n", ":2: each step needs one time"),
        ("<3> 1 -1 <1> 2 -1 -2\n", ":1: each step needs one time, and they must rise"),
        (">one\nMK\nM1K\n", ":3: '1' is not a letter"),
        (">one\n>two\n", "holds no sequence with an item"),
        ("id,time,item\n", "has no events"),
        ("id,time,item\n\n1,1,a\n1,soon,b\n1,3,c\n", ":4: 'soon' is not a number"),
        (log("1", "", "3"), ":3: the event has no time"),
        (log("2024-01-01", "2024-02-30"), ":3: '2024-02-30' is not a time"),
        (log("2024-01-01", "2024-13-02"), ":3: '2024-13-02' is not a time"),
        (log("2024-01-01", "now"), ":3: 'now' is not a time"),
        (log("2024-01-01", "May 3"), ":3: 'May 3' is not a time"),
        (
            log("13/01/2024", "14/01/2024", "01/13/2024"),
            ":4: '01/13/2024' is not a time if dates are day-first",
        ),
        (log("2024-01-01 10:00Z", "2024-01-01 11:00"), ":3: '2024-01-01 11:00' has no time zone"),
    ],
)
def test_a_fault_is_named_with_its_line(read, text, message):
    with pytest.raises(InputError, match=message):
        read(text)


def test_objects_are_read():
    events = [
        {"user": 1, "at": pd.Timestamp(2024, 1, day), "page": page} for day, page in [(2, "b"), (1, "a")]
    ]
    assert shown(events) == shown(pd.DataFrame(events)) == "a b"
    assert shown(pd.DataFrame(events).set_index("at")) == "a b"
    assert shown([(1, 2, "b"), (1, 1, "a")], layout="events") == "a b"
    assert shown(pd.Series([["b", "a"], ["c"]])) == "b a / c"
    assert shown([[{"b", "a"}, "c"], [], [(1,), 1]]) == "a,b c /  / 1 1"
    assert shown([[2, 1, 2]]) == "2 1 2"


@pytest.mark.parametrize("table", [pd.DataFrame, pa.table])
def test_elapsed_times_are_ordered(table):
    events = pd.DataFrame({"id": 1, "time": pd.to_timedelta(["10 days", "9h", "2 days"]), "item": [*"cab"]})
    assert shown(table(events)) == "a b c"
    with pytest.raises(InputError, match="row 2: '7' is not a duration"):
        shown(table(events.assign(time=["1 day", "7", "2 days"])))


@pytest.mark.parametrize("table", [pd.DataFrame, pa.table])
def test_a_list_is_a_step_or_a_sequence_and_is_not_guessed(table):
    visits = pd.DataFrame({"id": [1, 1, 2], "time": [2, 1, 1], "bag": [["c", "a"], ["b"], ["a"]]})
    assert shown(table(visits), time_column="time") == "b a,c / a"
    assert shown(table(visits[["bag"]])) == shown(table(visits[["id", "bag"]]), item_column="bag")
    assert shown(table(visits.groupby("id")[["bag"]].agg(list))) == "a,c b / a"
    assert shown(table(visits.assign(page=[*"yxz"])), item_column="page") == "x y / z"
    for frame, options in [(visits, {}), (visits, {"item_column": "bag"}), (visits[["id", "bag"]], {})]:
        with pytest.raises(InputError, match="If each is one step, give --time-column"):
            shown(table(frame), **options)
    with pytest.raises(InputError, match="row 3: the event has no time"):
        shown(table(visits.assign(time=[2, 1, None])), time_column="time")
    with pytest.raises(InputError, match="several columns of lists"):
        shown(table(visits.assign(more=visits["bag"])))


@pytest.mark.parametrize(
    "source", [["abc"], [{"a", "b"}], pd.Series([{"a", "b"}]), [], [[]], {"s": ["a"]}, 3]
)
def test_objects_without_sequences_are_refused(source):
    with pytest.raises(InputError):
        shown(source)


def written(patterns, format):
    patterns.write(stream := io.BytesIO(), format)
    return stream.getvalue().decode()


def test_patterns_are_written(tmp_path):
    patterns = mine_sequences([[["tea", "jam"], "bun"], ["egg"]], min_count=1)[1:]
    assert str(patterns[0]) == patterns.to_frame()["pattern"][0] == "[jam], [tea]; [bun]"
    assert json.loads(written(patterns, "jsonl")) == {
        "pattern": [["[jam]", "[tea]"], ["[bun]"]],
        "count": 1,
        "support": 0.5,
        "positive_score": 2,
        "negative_score": 0,
        "inference_support": 2,
    }
    assert written(patterns, "csv").splitlines()[1] == '"[jam], [tea]; [bun]",1,0.5,2,0,2'
    assert written(patterns, "spmf").endswith("@ITEM=2=jam\n@ITEM=3=tea\n2 3 -1 1 -1 #SUP: 1\n")
    mine_sequences([[7, 0]], min_count=1).write(tmp_path / "out.txt.gz")
    assert gzip.decompress((tmp_path / "out.txt.gz").read_bytes()) == b"7 -1 0 -1 #SUP: 1\n"
    with pytest.raises(OptionError, match="not 'kbr'"):
        patterns.write(tmp_path / "out.kbr")
