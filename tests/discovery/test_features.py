"""Features, their cuts, and the items that name them."""

import json

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kbr.core.columns import CategoryColumn, NumberColumn
from kbr.core.items import Item
from kbr.discovery.controls import format_formula, parse_formula
from kbr.discovery.cuts import shortest_between
from kbr.discovery.features import Selector
from kbr.discovery.fitted import CountTerm, CurveTerm, FittedModel, GroupTerm
from kbr.discovery.reestimation import reestimate
from kbr.discovery.table import FeatureTable


def numbers(name, values, role="number"):
    values = np.array(values, float)
    return NumberColumn(name, role, values, np.isnan(values))


@pytest.mark.parametrize(
    ("included", "excluded", "text"),
    [
        (6.1, 5.9, "6"),
        (24, 25, "24"),
        (40, 39, "40"),
        (114, 0, "100"),
        (0.11, 0.12, "0.11"),
        (-0.3, 0.2, "0"),
    ],
)
def test_a_cut_has_the_fewest_digits(included, excluded, text):
    assert shortest_between(included, excluded) == text


@settings(max_examples=60, deadline=None, derandomize=True)
@given(st.lists(st.floats(-1e9, 1e9) | st.just(np.nan), min_size=2, max_size=9), st.booleans())
def test_an_item_selects_the_rows_of_its_selector(values, are_dates):
    column = numbers("x", np.floor(values), "date") if are_dates else numbers("x", values)
    table = FeatureTable.of_columns([column])
    for feature in table.features:
        for low in range(1, feature.top + 1):
            for high in range(low, feature.top + 1):
                selector = Selector(feature, low, high)
                np.testing.assert_array_equal(table.holding(selector.item), selector.rows())


def test_a_date_offers_its_calendar():
    moments = np.array(["2024-06-01T23:30", "2024-08-31T10:00", "2024-09-02"], "datetime64[s]").astype(float)
    table = FeatureTable.of_columns([numbers("day", moments, "date")])
    asked = [("day", "2024-06-01..2024-08-31"), ("day (month)", "Jun..Aug"), ("day (weekday)", "Sat")]
    for item in [*asked, ("day (hour)", "10..23")]:
        assert table.holding(Item(*item)).tolist() == [True, True, False]


def test_a_formula_and_a_model_survive_saving():
    formula = "[age].[*] + [a+b].[yes], [bmi].[30..] + count([butter], [curd]) + size + size([lid])"
    assert format_formula(parse_formula(formula + " + blank")) == formula
    age = (Item.wildcard("age"),)
    terms = GroupTerm((Item("age", "30.."),), 1.0), CurveTerm(age, (0.0, 40.0), (0.0, 4.0), 9.0)
    model = FittedModel(Item.wildcard("cost"), 5.0, 2.0, (*terms, CountTerm((), True, (0.0,), (0.0,))))
    assert FittedModel.from_json(json.loads(json.dumps(model.to_json()))) == model
    assert model.predict(FeatureTable.of_columns([numbers("age", [10, 50, np.nan])])).tolist() == [3, 7, 11]


def test_a_finding_is_estimated_without_blank_outcomes():
    random = np.random.default_rng(0)
    age, plan = random.uniform(20, 60, 4000), random.integers(2, size=4000)
    cost = np.where(random.random(4000) < 0.3, np.nan, 3 * age + 50 * plan + random.normal(size=4000))
    plans = CategoryColumn("plan", "category", plan, ["basic", "pro"])
    table = FeatureTable.of_columns([numbers("age", age), numbers("cost", cost), plans])
    estimate = reestimate(table, [Item("plan", "pro")], Item.wildcard("cost"), "[age].[*]")
    assert estimate.rows == np.count_nonzero(plan * ~np.isnan(cost))
    assert estimate.observed - estimate.expected == pytest.approx(50, abs=0.2)
