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
        assert ours(value) == ((found := theirs(value)) and (found.low, found.high))


@given(st.text() | st.text(" \u00a0\taAßẞéİe\u0301"))
def test_names(name):
    assert folded(name) == fold(name)
