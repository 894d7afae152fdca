"""The checker reads names and numbers by its own code, and must read them as kbr does."""

from hypothesis import example, given, settings
from hypothesis import strategies as st

from kbr.core.intervals import as_range, extent
from kbr.core.items import fold
from kbr.proofs.names import folded, range_bounds, value_bounds

numbers = st.sampled_from(["", "1", "-5", "+2", "1.50", ".5", "5.", "1e3", "2E-2", "inf", "-Inf", "x", "1_0"])
shapes = st.sampled_from(["{}", "{}..{}", "{} .. {}", "[{},{})", "({}, {}]", "'({}-{}]'", "({}-{})", "{}-{}"])


@settings(max_examples=600)
@given(shapes, numbers, numbers)
@example("{}", "1e99999999999999999999", "")
def test_numbers(shape, low, high):
    value = shape.format(low, high).strip()
    for theirs, ours in (as_range, range_bounds), (extent, value_bounds):
        found = theirs(value)
        assert ours(value) == (found and (("number", found.low), ("number", found.high)))


dates = st.sampled_from(
    [
        *("", "7", "2024", "2024-02", "2024-13", "2024-02-01", "2024-02-29", "2023-02-29", "2024-03-01"),
        *("2024-02-29 23:59", "2024-02-29T23:59:59", "2024-02-29 24:00", "2024-02-01t00:00:00", "9999-12"),
    ]
)


@settings(max_examples=400)
@given(dates, dates, dates, st.just("") | dates.map("..{}".format))
def test_a_range_takes_in_the_same_dates(low, high, start, rest):
    interval, bounds = as_range(f"{low}..{high}"), range_bounds(f"{low}..{high}")
    value, ends = extent(start + rest), value_bounds(start + rest)
    assert (bool(interval), bool(value)) == (bool(bounds), bool(ends))
    if interval and value:
        assert interval.covers(value) == (bounds[0] <= ends[0] and ends[1] <= bounds[1])


def test_a_date_stands_for_all_its_seconds():
    summer = as_range("2024-06..2024-08-31")
    assert summer.covers(extent("2024-06-01..2024-08-31 23:59:59"))
    assert not summer.meets(extent("2024-09-01"))
    assert not as_range("2024..").covers(extent("2024-07-01"))


@given(st.text() | st.text(" \u00a0\taAßẞéİe\u0301"))
def test_names(name):
    assert folded(name) == fold(name)
