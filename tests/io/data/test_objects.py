import tracemalloc
from dataclasses import replace
from datetime import date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import scipy.sparse
from hypothesis import example, given
from hypothesis import strategies as st

from kbr.core.encoding import Binning
from kbr.io.data import frames, objects
from kbr.io.data.cells import Column, format_cell
from kbr.io.data.encoders import plan_for
from kbr.io.data.frames import frame_cells
from kbr.messages.errors import InputError
from kbr.options.reading import ReadOptions
from tests.io.data.reading import notes_of, read, rows_of

FRAME = pd.DataFrame(
    {
        "word": ["tea", None, "007", "tea"] * 6,
        "whole": range(24),
        "gappy": [1.0, np.nan, 2.0, 1e-7] * 6,
        "tenth": [number / 10 for number in range(24)],
        "flag": [True, False] * 12,
        "day": [datetime(2024, 1, 2), None, datetime(2024, 1, 3), datetime(2024, 1, 3)] * 6,
    }
)
FIRST_ROW = {"word=tea", "whole=0..5", "gappy=1", "tenth=0..0.5", "flag=True", "day=2024-01-02"}
ONES = pd.DataFrame({"tea": [1, 0, 1], "jam": [1, 0, 0]})
TEAS = [["tea", "jam", "bun"], ["tea", "jam"], ["tea"], ["bun"]]
PADDED = pd.DataFrame([basket + [None] * (3 - len(basket)) for basket in TEAS])


@pytest.mark.parametrize(
    "convert",
    [
        lambda frame: frame.astype(object),
        lambda frame: frame.astype("category"),
        lambda frame: frame.convert_dtypes(),
        lambda frame: frame.convert_dtypes(dtype_backend="pyarrow"),
        lambda frame: frame.astype({"tenth": "float32", "gappy": "Sparse[float]"}),
        lambda frame: frame.astype({"tenth": "Float32"}),
        lambda frame: frame.to_dict("records"),
        lambda frame: pa.table(frame.astype({"tenth": "float32", "word": "category"})),
        lambda frame: pa.table(frame).to_batches()[0],
        lambda frame: pl.from_pandas(frame),
        lambda frame: pl.from_pandas(frame).cast({"word": pl.Categorical, "day": pl.Date}).lazy(),
    ],
)
def test_a_table_has_the_same_items_in_every_object(convert):
    assert rows_of(read(convert(FRAME))) == rows_of(read(FRAME))


@pytest.mark.parametrize(
    ("suffix", "save"), [("csv", "to_csv"), ("xlsx", "to_excel"), ("parquet", "to_parquet")]
)
def test_and_in_every_file(tmp_path, suffix, save):
    getattr(FRAME.set_axis([7 * n % 25 for n in range(24)]), save)(path := tmp_path / f"table.{suffix}")
    assert rows_of(read(path)) == rows_of(read(FRAME))
    assert rows_of(read(path))[0] == FIRST_ROW


@given(st.lists(st.floats() | st.floats(-2e9, 2e9) | st.integers(-(10**10), 10**10).map(float), min_size=1))
def test_floats_are_spelled_in_bulk_as_they_are_one_by_one(numbers):
    assert list(frames._spelled_floats(np.array(numbers))) == list(map(format_cell, numbers))


def test_values_that_python_calls_equal():
    frame = pd.DataFrame({"x": [1, True, 1.0, "1", date(2024, 1, 2), pd.NA]})
    assert rows_of(read(frame)) == [{"x=1"}, {"x=True"}, {"x=1"}, {"x=1"}, {"x=2024-01-02"}, set()]


def test_a_named_index_is_data_only_on_request(tmp_path):
    frame = pd.DataFrame({"id": [1, 1, 2], "item": ["tea", "jam", "tea"]}).set_index("id")
    frame.to_parquet(path := tmp_path / "long.parquet")
    for source in frame, path:
        assert "Left out the index id" in notes_of(read(source))
        assert rows_of(read(source, id_column="id")) == [{"tea", "jam"}, {"tea"}]


@pytest.mark.parametrize(
    "frame",
    [
        ONES,
        ONES.astype(bool),
        ONES.astype(str),
        ONES.replace(0, np.nan),
        ONES.replace(0, np.nan).astype("boolean"),
        ONES.astype(bool).astype("Sparse[bool]"),
        ONES.astype(pd.SparseDtype(int, 1)),
        pl.from_pandas(ONES.astype(bool)),
        pa.table(ONES),
    ],
)
def test_onehot_frames(frame):
    assert rows_of(read(frame)) == [{"tea", "jam"}, set(), {"tea"}]


def test_onehot_frames_with_options():
    assert rows_of(read((3 * ONES).assign(id=list("abc")), ignore="id", layout="onehot")) == rows_of(
        read(ONES)
    )
    assert rows_of(read(ONES, no_cut="tea"))[1] == {"tea=0", "jam=0"}


@pytest.mark.parametrize("kind", [np.array, scipy.sparse.csr_array, scipy.sparse.coo_matrix])
def test_matrices(kind):
    assert rows_of(read(kind(ONES.to_numpy()))) == [{"0", "1"}, set(), {"0"}]


@pytest.mark.parametrize(
    "baskets",
    [
        TEAS,
        [set(basket) for basket in TEAS],
        [np.array(basket) for basket in TEAS],
        PADDED,
        PADDED.to_numpy(),
        PADDED.to_numpy().tolist(),
        pd.Series(TEAS),
        pl.Series(TEAS),
        pa.array(TEAS),
    ],
)
def test_baskets_in_every_object(baskets):
    data = read(baskets)
    assert (rows_of(data), len(data.vocabulary)) == (list(map(set, TEAS)), 3)


def test_a_column_of_lists_among_others():
    frame = pd.DataFrame({"shop": list("aabb"), "bought": TEAS})
    with pytest.raises(InputError, match="--item-column"):
        read(frame)
    assert rows_of(read(frame, item_column="bought")) == list(map(set, TEAS))
    assert rows_of(read(frame, ignore="bought"))[0] == {"shop=a"}


def test_lists_as_the_rows_of_a_table():
    assert rows_of(read([(1, "tea"), (2, "jam"), (1, "jam")], layout="long")) == [{"tea", "jam"}, {"jam"}]
    with pytest.raises(InputError, match="differ in length"):
        read(TEAS, layout="table")


def test_a_generator_of_generators():
    assert rows_of(read(iter(basket) for basket in TEAS)) == list(map(set, TEAS))


INTEGERS = st.integers(0, 9) | st.sampled_from([-1, 2**31 - 1, -(2**31), 2**31, 2**70, 0x69696969])
TEXTS = st.sampled_from(["tea", " tea", "7", "", "?", "é", "a\0b", None])
ODD = st.sampled_from([True, 7.0, 7.5, float("nan"), np.int64(7)])


@given(
    st.one_of(
        st.lists(st.lists(items) | st.tuples(items))
        for items in (st.integers(0, 9), INTEGERS, TEXTS, INTEGERS | TEXTS | ODD)
    )
)
@example([[2, 3, 4], [5, 6], [], [1, 0, True]])
def test_lists_by_the_definition(both_modes, monkeypatch, baskets):
    monkeypatch.setattr(objects, "_BASKETS_A_BLOCK", 3)
    monkeypatch.setattr(objects, "_INTEGERS_A_BLOCK", 3)
    labels = [
        {str(item).strip().removesuffix(".0") for item in basket} - {"", "?", "None", "nan"}
        for basket in baskets
    ]
    if any(labels):
        data = read(baskets)
        assert rows_of(data) == labels
        assert data.item_counts.tolist() == [
            sum(item.label in row for row in labels) for item in data.vocabulary
        ]
    else:
        with pytest.raises(InputError, match=r"has no (rows|items)"):
            read(baskets)


@pytest.mark.parametrize(
    ("source", "message"),
    [
        (["tea", "jam"], "Basket 1 is 'tea'"),
        ([["tea"]] * 600 + ["jam"], "Basket 601 is 'jam'"),
        ([[1], 2], "Basket 2 is 2"),
        ([[1, [2]]], r"holds \[2\]"),
        ({"a": [1]}, "A dict may hold"),
        (None, "not of type NoneType"),
        (pd.DataFrame({"a": []}), "has no rows"),
        (pd.DataFrame(index=[1]), "no columns"),
        (scipy.sparse.csr_array([[-1]]), "negative"),
    ],
)
def test_objects_that_are_not_data(source, message):
    with pytest.raises(InputError, match=message):
        read(source)


def test_memory_follows_the_filled_cells():
    size = 100_000
    matrix = scipy.sparse.eye_array(size, dtype=bool, format="csc")
    frame = pd.DataFrame.sparse.from_spmatrix(matrix[:, :2_000])
    for source, items in (matrix, size), ([[number] for number in range(size)], size), (frame, 2_000):
        read(source)  # which may load kernels
        tracemalloc.start()
        data = read(source)
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert (data.size, len(data.vocabulary)) == (size, items)
        assert peak < 50 * 10**6


@given(st.integers(1, 23))
def test_a_plan_from_merged_partitions_gives_the_same_rows(border):
    options = ReadOptions()
    parts = [frame_cells(part, options) for part in (FRAME[:border], FRAME[border:])]
    columns = list(map(Column.merged, zip(*(part.columns for part in parts), strict=True)))
    plan = plan_for(replace(parts[0], columns=columns), read(FRAME).reading.encoding, options, Binning())
    rows = [
        {plan.vocabulary[item].label for item in row} for part in parts for row in plan.apply(part).rows()
    ]
    assert rows == rows_of(read(FRAME))
