"""Columns of dates: their spellings, their bins, and ranges of them in statements."""

from datetime import datetime, timedelta

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from kbr.core.dates import format_date
from kbr.core.intervals import extent
from kbr.io.data import dates
from kbr.messages.errors import OptionError
from kbr.messages.questions import AmbiguityError
from tests.io.data.reading import breaches, counts_of, notes_of, read, rows_of

DAYS = pd.date_range("2024-01-01", "2024-12-31")
ICE = pd.DataFrame({"day": DAYS, "sold": np.where(DAYS.month.isin([6, 7, 8]), "ice", "soup")})
MOMENTS = st.datetimes(datetime(1700, 1, 1), datetime(2200, 1, 1))
EPOCH = datetime(1970, 1, 1)


@pytest.mark.parametrize(
    "spelling",
    [
        *(
            "%Y-%m-%d",
            "%Y/%m/%d",
            "%d.%m.%Y",
            "%m/%d/%Y",
            "%d %B %Y",
            "%d-%b-%y",
            "%b %d, %Y",
            "%A, %B %d, %Y",
        ),
        *("%Y-%m-%dT09:30:00+02:00", "%m/%d/%Y 11:59 PM", "%d/%b/%Y:13:55:36 -0700"),
    ],
)
def test_every_spelling_gives_the_same_items(spelling):
    assert rows_of(read(ICE.assign(day=DAYS.strftime(spelling)))) == rows_of(read(ICE))


@given(st.lists(MOMENTS, min_size=1, max_size=5), st.sampled_from([" ", "T"]))
def test_dates_are_parsed_in_bulk_as_they_are_one_by_one(monkeypatch, moments, separator):
    texts = [moment.isoformat(separator) for moment in moments]
    for worth_arrow in 0, 9:
        monkeypatch.setattr(dates, "MOST_PYTHON_STRINGS", worth_arrow)
        parsed = dates.parse_dates(texts, "day-first")
        assert parsed.seconds.tolist() == [(moment - EPOCH) // timedelta(seconds=1) for moment in moments]
        assert parsed.nanoseconds.tolist() == [1000 * moment.microsecond for moment in moments]


@given(st.lists(MOMENTS | st.datetimes(EPOCH, datetime(1970, 1, 3)), min_size=1, max_size=25))
def test_every_date_lies_in_the_bin_that_names_it(moments):
    data = read([{"at": moment} for moment in moments], cut="at")
    for seconds, (item,) in zip(data.typed_column("at").values, data.rows.rows(), strict=True):
        assert extent(data.vocabulary.values[item]).covers(extent(format_date(seconds, with_time=True)))


@pytest.mark.parametrize(
    "summer", ["2024-06-01..2024-08-31", "2024-06..2024-08", "2024-06-01..2024-08-31 23:59"]
)
def test_a_range_of_dates_works_in_both_engines_and_the_checker(tmp_path, summer):
    evenings = ICE.assign(day=DAYS + pd.Timedelta(hours=20))
    knowledge = kbr.parse_knowledge(f"[day].[{summer}] -> [sold].[ice]")
    native, asp = (
        kbr.prune(evenings, knowledge, engine=engine, min_count=9) for engine in ("native", "clingo")
    )
    assert list(map(str, native.pruned)) == list(map(str, asp.pruned))
    assert sum(rule.count for rule in native.pruned) == 92
    native.write_audit(tmp_path / "audit.jsonl")
    assert kbr.replay_audit(tmp_path / "audit.jsonl").agrees


def test_a_day_that_a_statement_names_has_a_bin_of_its_own():
    assert breaches("[day].[2024-12-25] -> [sold].[ice]", ICE) == 1
    as_written = ICE.assign(day=DAYS.strftime("%d.%m.%Y"))
    assert breaches("[day].[25.12.2024] -> [sold].[ice]", as_written) == 1


def test_given_edges_and_saved_bins_take_in_whole_days(tmp_path):
    assert counts_of(read(ICE, cut="day=2024-01-31"), "day") == {
        "2024-01-01..2024-01-31": 31,
        "2024-02-01..2024-12-31": 335,
    }
    with pytest.raises(OptionError, match="not a column of numbers"):
        read(ICE, cut="day=5")
    kbr.mine(ICE, confidence=0.1).write(path := tmp_path / "rules.parquet")
    tonight = pd.DataFrame({"day": ["2024-04-01 23:00", "2024-04-02 00:30", "2031-01-01"], "sold": "soup"})
    bins = [min(row) for row in rows_of(kbr.read_rules(path, data=tonight).table.data)]
    assert bins == ["day=2024-01-01..2024-04-01", "day=2024-04-02..2024-07-01", "day=2024-10-02..2024-12-31"]


def test_the_order_of_day_and_month_is_never_guessed():
    early = ICE[DAYS.day <= 12]
    table = early.assign(day=early.day.dt.strftime("%d/%m/%Y"))
    assert "Say --date-order" in notes_of(read(table))
    assert "02/01/2024" in counts_of(read(table), "day")
    with pytest.raises(AmbiguityError) as question:
        kbr.mine(table, target="[day].[2024-06..]")
    assert rows_of(read(table, **question.value.choices[0].options)) == rows_of(read(early))


def test_versions_are_no_dates():
    versions = ["1.2.10", "1.13.10", "2.1.11"] * 2
    assert set(counts_of(read(pd.DataFrame({"v": versions})), "v")) == set(versions)
