"""The columns of a data set as typed arrays, aligned with its rows."""

import numpy as np
import pandas as pd

from kbr.core.columns import RawColumns
from tests.io.data.reading import read


def test_numbers_survive_binning():
    ages = [*range(30), "?", ">100"]
    data = read(pd.DataFrame({"age": ages, "plan": ["pro", "basic", "", "Pro"] * 8}))
    age, plan = data.typed_columns
    assert (age.name, age.role, plan.role) == ("age", "number", "category")
    np.testing.assert_array_equal(age.values, [*range(30), np.nan, np.nan])
    assert np.flatnonzero(age.is_blank).tolist() == [30]
    assert (plan.codes[:4].tolist(), plan.labels[0]) == ([1, 0, -1, 1], "basic")
    halves = [data.take(rows).raw for rows in (slice(0, 9), slice(9, None))]
    np.testing.assert_array_equal(RawColumns.stacked(halves).numbers[0].values, age.values)


def test_labels_of_baskets_make_columns():
    data = read([["sex=f", "pet=cat", "pet=dog"], ["sex=m"]])
    assert list(data.typed_column("PET").codes.rows()) == [[0, 1], []]
    assert data.typed_column("sex").codes.tolist() == [0, 1]
    assert data.typed_column("town") is None
