from collections import Counter
from itertools import pairwise

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbr.core import numbers
from kbr.core.intervals import extent
from kbr.io.data.bins import ColumnScale, equal_frequency_cuts
from kbr.io.data.cells import format_cell
from kbr.messages.errors import InputError, OptionError
from tests.io.data.reading import counts_of, notes_of, read, rows_of


def read_column(values, **options):
    return read([{"x": value} for value in values], layout="table", **options)


def items_of(values, **options):
    return counts_of(read_column(values, **options), "x")


def test_ties_stay_together():
    assert items_of([1, 1, 1, 1, 2, 3], cut="x", bins=2) == {"1": 4, "2..3": 2}


def test_only_over_twenty_distinct_numbers_are_binned():
    assert len(items_of([*range(20), "0.0", "1.0"])) == 20
    assert items_of(range(21)) == {"0..5": 6, "6..10": 5, "11..15": 5, "16..20": 5}
    assert len(items_of(range(21), no_cut="x")) == 21


def test_a_common_value_stands_alone_wherever_it_is():
    assert items_of([*range(30), *[10] * 29]) == {"0..9": 10, "10": 30, "11..20": 10, "21..29": 9}


@given(st.lists(st.integers(1, 30), min_size=1, max_size=12), st.integers(1, 15))
def test_equal_frequency_by_the_definition(counts, bins):
    cuts = equal_frequency_cuts(np.array(counts), bins)
    spans = list(pairwise([0, *cuts]))
    assert cuts[-1] == len(counts)
    assert all(start < stop for start, stop in spans)
    alone = [index for index, count in enumerate(counts) if count * bins >= sum(counts)]
    assert all((index, index + 1) in spans for index in alone)
    assert len(cuts) <= max(bins, 2 * len(alone) + 1)
    if not alone:
        values = np.repeat(np.arange(len(counts)), counts)
        assert cuts == [values[-(-len(values) * part // bins) - 1] + 1 for part in range(1, bins + 1)]


@given(st.lists(st.tuples(st.integers(0, 60) | st.just(np.nan), st.integers(0, 3))), st.sampled_from([3, 50]))
def test_a_scale_counts_and_names_its_numbers_by_the_definition(values, bins):
    values = [*values, *((number, 1) for number in range(bins))]
    floats, counts = np.array([n for n, _ in values], float), np.array([count for _, count in values])
    scale = ColumnScale(floats, lambda index: str(values[index][0]))
    assert scale.totals(counts).tolist() == [counts[floats == number].sum() for number in scale.numbers]
    spans = [range(*ends) for ends in pairwise([*range(bins), len(scale.numbers)])]
    naming = scale.naming(["stray"] * len(values), dict(zip(scale.names(spans), spans, strict=True)))
    largest = int(np.nanmax(floats))
    last = f"{bins - 1}..{largest}" if largest >= bins else str(largest)
    expected = ["stray" if np.isnan(n) else str(n) if n < bins - 1 else last for n, _ in values]
    assert [naming.names[choice] for choice in naming.choices] == expected


@given(st.lists(st.floats(allow_nan=False) | st.integers(-5, 5), min_size=1), st.integers(1, 5))
def test_every_number_lies_in_the_bin_that_names_it(values, bins):
    data = read_column(values, cut="x", bins=bins)
    for value, (item,) in zip(values, data.rows.rows(), strict=True):
        low, high = map(float, extent(data.vocabulary.values[item])[:2])
        assert low <= value <= high
        assert {low, high} <= set(values)


@given(st.lists(st.integers(0, 9), min_size=1), st.sets(st.integers(-1, 10), min_size=1))
def test_edges_are_inclusive(values, edges):
    groups = {}
    for value in values:
        groups.setdefault(sum(value > edge for edge in edges), []).append(value)
    names = {"..".join(map(str, sorted({min(group), max(group)}))): len(group) for group in groups.values()}
    assert items_of(values, cut="x=" + ",".join(map(str, sorted(edges)))) == names


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"cut": "n=5,1"}, "rising numbers"),
        ({"cut": "n="}, "rising numbers"),
        ({"cut": "n=nan"}, "rising numbers"),
        ({"cut": "word"}, "not a column of numbers"),
        ({"cut": "words=3"}, "Did you mean word"),
        ({"cut": "n", "no_cut": "N"}, "both name"),
    ],
)
def test_cuts_that_make_no_sense(options, message):
    with pytest.raises(OptionError, match=message):
        read([{"n": 1, "word": "a"}], **options)


@pytest.mark.parametrize(
    ("values", "names"),
    [
        (["1.0", "1", "+1", "1e0", "-0", ".50"], ["1", "1", "1", "1", "0", "0.5"]),
        (["1,234.5", "1,234", "12"], ["1234.5", "1234", "12"]),
        (["1.234,5", "1.234", "0,5"], ["1234.5", "1234", "0.5"]),
        (["1 234", "1'234", "−3", "３"], ["1234", "1234", "-3", "3"]),
        (["007", "7", "7.0"], ["007", "7", "7.0"]),
        (["9007199254740993", "9007199254740992"], ["9007199254740993", "9007199254740992"]),
        (
            ["1e999999", "1_0", "nan", "2024-01-02", "1.2.3"],
            ["1e999999", "1_0", "nan", "2024-01-02", "1.2.3"],
        ),
        (["$5", "$7.50"], ["$5", "$7.50"]),
    ],
)
def test_spellings(values, names):
    assert items_of(values) == Counter(names)


def test_amounts_are_binned_without_their_unit():
    assert items_of([f"${1000 * n:,}" for n in range(1, 23)], bins=2) == {
        "1000..11000": 11,
        "12000..22000": 11,
    }


def test_stray_text_stays_outside_the_bins():
    data = read_column([*range(22), "NA", "NA", ">100", "?"], bins=2)
    assert counts_of(data, "x") == {"0..10": 11, "11..21": 11, ">100": 1}
    assert "x holds text among its numbers, kept outside the bins: >100." in notes_of(data)
    assert "Took NA in x for a blank." in notes_of(data)


def test_codes_are_not_binned_unless_asked():
    codes = [f"{number:03}" for number in range(30)]
    assert set(items_of(codes)) == set(codes)
    assert "leading zeros" in notes_of(read_column(codes))
    assert items_of(codes, cut="x=9") == {"0..9": 10, "10..29": 20}


@pytest.mark.parametrize(("mark", "as_point", "as_comma"), [(",", "1234", "1.234"), (".", "1.234", "1234")])
def test_a_mark_that_could_mean_either(read_text, mark, as_point, as_comma):
    text = f"x;y\n1{mark}234;7\n12;7\n"
    with pytest.raises(InputError, match="--decimal"):
        read_text(text)
    for decimal, evidence, name in ("point", "7.5", as_point), ("comma", "7,5", as_comma):
        assert f"x={name}" in rows_of(read_text(text, decimal=decimal))[0]
        assert f"x={name}" in rows_of(read_text(text.replace("7", evidence)))[0]


@given(
    st.lists(st.floats(), max_size=6) | st.lists(st.integers(-(2**63), 2**63 - 1), max_size=6),
    st.sampled_from([pd.DataFrame, pa.table]),
    st.sampled_from([{}, {"no_cut": "x"}, {"missing": ["7"]}]),
)
def test_typed_numbers_are_read_as_their_strings(values, make, options):
    numbers = np.array([*values, *range(30)])
    texts = list(map(format_cell, numbers.tolist()))
    assert rows_of(read(make({"x": numbers}), **options)) == rows_of(read(make({"x": texts}), **options))


@given(st.lists(st.text("+-.019eE\n", max_size=6) | st.floats().map(str), min_size=1, max_size=4))
def test_numbers_are_parsed_in_bulk_as_they_are_one_by_one(monkeypatch, values):
    def parsed(worth_arrow):
        monkeypatch.setattr(numbers, "_WORTH_ARROW", worth_arrow)
        found = numbers.parse_numbers("x", [value.strip() for value in values], numbers.Convention())
        return found and list(map(str, found.floats))

    assert parsed(0) == parsed(9)


def test_the_census_and_the_thyroid(data):
    census = read(data / "tables/adult.csv")
    assert "17..28" in counts_of(census, "age")
    assert counts_of(census, "capital-gain")["0"] == 29_849
    thyroid = read(data / "tables/thyroid.csv", cut=["TSH=0.4,6", "FTI=64,155"])
    assert set(counts_of(thyroid, "TSH")) == {"0.005..0.4", "0.41..6", "6.1..530"}
