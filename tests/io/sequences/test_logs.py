"""Event logs: XES, the standard names, and what is kept of a log beside its steps."""

import gzip

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest

from kbr.core.texts import MOST_PYTHON_STRINGS
from kbr.io.sequences.readers import is_log, read_sequences
from kbr.messages.errors import InputError
from kbr.messages.questions import AmbiguityError
from kbr.options.reading import ReadOptions
from tests.io.data.reading import read as read_table
from tests.io.data.reading import rows_of
from tests.io.sequences.test_reading import log, shown

EVENT = (
    '<event><string key="concept:name" value="{}"/><date key="time:timestamp" value="2024-01-01T{}"/></event>'
)
TRACE = (
    '<trace><string key="concept:name" value="c{0}"/>'
    '<int key="age" value="3{0}"><int key="x" value="1"/></int>'
    + EVENT.format("open", "11:00:00+01:00")
    + EVENT.format("close", "10:30:00.5Z")
    + "</trace>"
)
XES = (
    '<?xml version="1.0"?>\n<!-- a log -->\n<log xmlns="http://www.xes-standard.org/">'
    '<global scope="event"><string key="concept:name" value="?"/></global>'
    + "".join(map(TRACE.format, (0, 1, 1)))
    + "</log>"
)


@pytest.fixture
def saved(tmp_path):
    def save(text, name="log.csv"):
        (tmp_path / name).write_bytes(gzip.compress(text.encode()) if name.endswith(".gz") else text.encode())
        return tmp_path / name

    return save


def read(source, **options):
    return read_sequences(source, ReadOptions(**options))


@pytest.mark.parametrize("name", ["log.xes", "log.xes.gz", "log.xml"])
def test_xes(saved, name):
    assert shown(saved(XES, name)) == "open close / open close / open close"
    data = read(saved(XES, name))
    assert (data.case_ids.to_pylist(), data.times[1] - data.times[0]) == (["c0", "c1", "c1 (2)"], 1800.5)
    assert rows_of(data.case_columns) == [{"case:age=30"}, {"case:age=31"}, {"case:age=31"}]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (XES[:-20], "cannot be read as XES"),
        ('<!DOCTYPE log [<!ENTITY a "b">]><log>&a;</log>', "cannot be read as XES"),
        ("<log/>", "has no events"),
    ],
)
def test_faulty_xes(saved, text, message):
    with pytest.raises(InputError, match=message):
        read(saved(text, "log.xes"))


def test_the_standard_names_leave_no_doubt(saved):
    text = "article,case:customer,case:concept:name,concept:name,due date,time:timestamp\n"
    path = saved(text + "7,ann,c0,send,2024-01-01,2024-02-01\n,ann,c0,open,2024-05-01,2024-01-01\n")
    assert shown(path) == "open send"
    assert rows_of(read(path).case_columns) == [{"article=7", "case:customer=ann"}]


def test_what_is_plainly_a_log(saved):
    events = pd.DataFrame({"Case ID": [1], "Activity": ["a"], "Timestamp": [1]})
    events.to_parquet(parquet := saved("", "log.parquet"))
    logs = [saved(XES, "log.xes"), saved("1 -1 -2\n", "s.txt"), saved(events.to_csv()), parquet, events]
    assert all(is_log(source, ReadOptions()) for source in (*logs, pa.table(events)))
    others = [saved("customer,date,item\n1,2024-01-01,tea\n", "sales.csv"), [["a", "b"]]]
    assert not any(is_log(source, ReadOptions()) for source in others)
    assert is_log(others[0], ReadOptions(time_column="date"))
    assert not is_log(events, ReadOptions(layout="table"))


@pytest.mark.parametrize("name", ["lifecycle:transition", "state"])
def test_an_activity_counts_when_it_is_complete(saved, name):
    rows = ["cut,start", "cut,COMPLETE", "ship,start", "pack,start", "pack,complete"]
    path = saved(f"case,activity,{name},time\n" + "".join(f"1,{row},{n}\n" for n, row in enumerate(rows)))
    assert (shown(path), read(path).times.tolist()) == ("cut ship pack", [1, 2, 4])
    assert shown(path, ignore=name) == "cut cut ship pack pack"


def test_a_return_is_no_purchase(saved):
    path = saved(
        "customer,date,item,quantity\nann,2024-01-05,tea,1\nann,2024-01-20,tea,-1\nbo,2024-01-20,tea,0\n"
    )
    assert (shown(path), shown(path, ignore="quantity")) == ("tea", "tea tea / tea")


def test_times_in_spmf(saved):
    path = saved("<0> 1 -1 <1> 2 3 -1 -2\n<0> 2 -1 <7> 1 -2\n", "s.txt")
    assert (shown(path), read(path).times.tolist(), read(path).has_clock) == (
        "1 2,3 / 2 1",
        [0, 1, 0, 7],
        False,
    )


@pytest.mark.parametrize(
    ("text", "gap", "has_clock"),
    [
        (log("2024-02-28", "2024-03-01"), 2 * 86_400, True),
        (log("9:30", "1:00 pm"), 12_600, True),
        (log("1 day", "1 days 00:01:30"), 90, True),
        (log("1.5", "4"), 2.5, False),
        ("customer,date,item\n1,20240228,a\n1,20240301,b\n", 2 * 86_400, True),
        ("id,date,time,item\n1,2024-01-01,23:00,a\n1,2024-01-02,1:00,b\n", 7200, True),
        ("user,day,month,year,hour,page\n1,31,12,2023,23,a\n1,1,1,2024,1,b\n", 7200, True),
    ],
)
def test_the_time_between_steps(saved, text, gap, has_clock):
    data = read(saved(text))
    assert (data.times[1] - data.times[0], data.has_clock) == (gap, has_clock)


@pytest.mark.parametrize(("zone", "unit"), [(None, "s"), ("Europe/Berlin", "s"), ("UTC", "ms")])
def test_many_times_are_read_in_bulk_as_a_few_are(saved, zone, unit):
    size = MOST_PYTHON_STRINGS + 9
    ticks = np.random.default_rng(0).permutation(size) * 1801
    times = pd.to_datetime(ticks + 1_711_000_000, unit=unit, utc=True).tz_convert(zone)
    events = pd.DataFrame(
        {"case": np.arange(size) % (size - 4), "activity": (ticks % 3).astype(str), "time": times}
    )
    some = events[events["case"] < 9]
    few = read(some)
    for source in events, saved(events.to_csv(index=False)):
        many = read(source)
        steps = many.starts[9]
        assert many.case_ids[:9] == few.case_ids
        assert many.times[:steps].tolist() == few.times.tolist()
        assert many.steps.values[:steps].tolist() == few.steps.values.tolist()
    as_table = [read_table(frame[["time"]]).typed_column("time").values for frame in (events, some)]
    assert as_table[0][some.index].tolist() == as_table[1].tolist()


def test_times_that_are_in_doubt_are_not_made_up(saved):
    data = read(saved(log("01/01/2024", "01/02/2024")))
    assert data.times is None
    with pytest.raises(AmbiguityError, match="--date-order day-first"):
        data.reading.require_answers()
    assert read(saved("user,page\n1,a\n1,b\n")).times is None


def test_the_columns_of_a_case_follow_its_sequence(saved):
    rows = ["b,2,close,NA,5", "a,1,open,70,5", "b,1,open,35,6", "c,1,,50,5"]
    data = read(saved("case,time,activity,age,cost\n" + "\n".join(rows)))
    assert data.case_ids.to_pylist() == ["b", "a"]
    assert [(column.name, column.values.tolist()) for column in data.case_columns.typed_columns] == [
        ("age", [35, 70])
    ]
