from collections import Counter, defaultdict
from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from kbr.authoring.dependencies import LEAST_SHARE_OF_REPEATS, find_dependencies


def naive(rows, most_error):
    found = {}
    for left in [*combinations(range(4), 1), *combinations(range(4), 2)]:
        for right in set(range(4)) - set(left):
            groups = defaultdict(list)
            for row in rows:
                if all(row[column] >= 0 for column in left):
                    groups[tuple(row[column] for column in left)].append(row[right])
            size = sum(map(len, groups.values()))
            agreeing = (
                max(Counter(v for v in group if v >= 0).values(), default=0) for group in groups.values()
            )
            repeats, exceptions = size - len(groups), size - sum(agreeing)
            is_minimal = len(left) == 1 or all(((column,), right) not in found for column in left)
            if (
                is_minimal
                and repeats >= max(1, LEAST_SHARE_OF_REPEATS * size)
                and exceptions <= most_error * repeats
            ):
                found[left, right] = exceptions
    return found


@given(
    st.lists(st.tuples(*[st.integers(-1, 2)] * 4), min_size=1, max_size=20), st.sampled_from([0, 0.15, 0.4])
)
def test_the_search_follows_the_definition(rows, most_error):
    found = find_dependencies(list(np.array(rows, np.int32).T), most_error)
    assert {(each.left, each.right): each.exceptions for each in found} == naive(rows, most_error)


def test_the_sample_loses_no_dependency_of_a_large_table():
    random = np.random.default_rng(0)
    customers = random.integers(25_000, size=50_000).astype(np.int32)
    towns = np.where(random.random(50_000) < 0.04, random.integers(99, size=50_000), customers % 99)
    assert [each[:2] for each in find_dependencies([customers, towns.astype(np.int32)], 0.15)] == [((0,), 1)]


@pytest.fixture
def orders():
    random = np.random.default_rng(0)
    zips, products, sizes = (random.integers(count, size=1500) for count in (60, 12, 3))
    table = pd.DataFrame(
        {
            "order": [f"o{number}" for number in range(1500)],
            "zip": 10_000 + 37 * zips,
            "town": [f"t{code // 3}" for code in zips],
            "land": [f"l{code // 15}" for code in zips],
            "product": [f"p{code}" for code in products],
            "size": [f"s{code}" for code in sizes],
            "price": 3 * random.permutation(18)[(products * 3 + sizes) % 18] + 0.99,
            "rare": np.where(random.random(1500) < 0.07, "yes", "no"),
            "weight": random.random(1500).round(6),
        }
    )
    table.loc[::40, "town"] += "x"
    return table


def dependencies(table, knowledge=None):
    return {str(each.statement) for each in kbr.suggest(table, knowledge) if each.exceptions is not None}


def test_only_the_dependencies_that_say_something_new_are_proposed(orders):
    found = dependencies(orders)
    assert {
        "[zip].[*] -> [town].[*]",
        "[town].[*] -> [land].[*]",
        "[product].[*], [size].[*] -> [price].[*]",
    } <= found
    assert not [line for line in found if any(name in line for name in ("order", "rare", "weight"))]
    assert "[zip].[*] -> [land].[*]" not in found


def test_what_is_known_is_not_proposed(orders):
    assert "[zip].[*] -> [town].[*]" not in dependencies(
        orders, kbr.parse_knowledge("[zip].[*] -> [town].[*]")
    )


def test_a_dependency_whose_exceptions_have_a_cause_is_not_proposed():
    shops = np.arange(1200) % 60
    table = pd.DataFrame(
        {"shop": shops, "town": shops // 3, "owner": np.where(shops == 0, 9, shops // 3 % 7)}
    )
    assert dependencies(table.map("v{}".format)) == {"[shop].[*] -> [town].[*]", "[shop].[*] -> [owner].[*]"}


def test_independent_columns_have_no_dependency():
    random = np.random.default_rng(0)
    columns = {f"c{n}": random.choice(list("abcd"), 60, p=[0.85, 0.05, 0.05, 0.05]) for n in range(6)}
    assert not dependencies(pd.DataFrame(columns))


def test_a_dependency_that_is_set_aside_hides_no_other(examples):
    weak = kbr.parse_knowledge("[postcode].[*] -> [aisle].[*]\n[aisle].[*] -> [town].[*]")
    assert "[postcode].[*] -> [town].[*]" in str(kbr.suggest(examples / "orders.csv", weak))
