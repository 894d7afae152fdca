"""Ordinary situations that mislead a search without a target, each with its known truth.

Each remedy of the method is also switched off in turn, to show which situations depend on it.
"""

import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple
from unittest.mock import patch

import numpy as np
import pandas as pd
from numpy.random import Generator, default_rng

import kbr
from benchmarks.harness import Result
from benchmarks.planted import links_in
from kbr.discovery.glm import logistic
from kbr.discovery.untargeted.sizes import BasketSizes
from kbr.discovery.untargeted.tester import UnitSpread

ROWS = 8000
SEEDS = range(200, 210)  # The tests use the seed 0.


class Pitfall(NamedTuple):
    data: Any
    real: tuple[str, ...] = ()  # Each has the names, parted by spaces, of what must be one finding.
    quiet: tuple[str, ...] = ()  # No finding may link two of these.
    knowledge: str = ""
    options: dict[str, Any] | None = None

    def is_handled(self) -> bool:
        result = kbr.discover(self.data, kbr.parse_knowledge(self.knowledge), **(self.options or {}))
        found = links_in(result.findings)
        is_none_lost = all(frozenset(names.split()) in found for names in self.real)
        return is_none_lost and all(len(link.intersection(self.quiet)) < 2 for link in found)


def _flags(rng: Generator, rate: Any, rows: int = ROWS) -> Any:
    return rng.random(rows) < rate


def _table(**columns: Any) -> pd.DataFrame:
    return pd.DataFrame(columns).apply(
        lambda each: each.map({True: "yes", False: "no"}) if each.dtype == bool else each
    )


def _labels(prefix: str, numbers: Any) -> Any:
    return np.char.add(prefix, numbers.astype(str))


def _shopping(rng: Generator, items: int = 30) -> tuple[Any, Any]:
    """Each basket's appetite, and unrelated items that all grow with it."""
    appetite = rng.gamma(3, 1 / 3, ROWS)
    return appetite, rng.random((ROWS, items)) < appetite[:, None] * rng.uniform(0.04, 0.2, items)


def _baskets(held: Any, **more: Any) -> list[list[str]]:
    names = np.array([*_labels("i", np.arange(held.shape[1])), *more])
    return [names[row].tolist() for row in np.column_stack([held, *more.values()]) if row.any()]


_ITEMS = tuple(f"i{item}" for item in range(40))


def column_made_from_two_others(rng: Generator) -> Pitfall:
    a = _flags(rng, 0.25)
    b = _flags(rng, 0.1 + 0.21 * a)
    return Pitfall(_table(a=a, b=b, either=a | b), ("a b",))


def label_made_from_two_columns(rng: Generator) -> Pitfall:
    region = rng.integers(3, size=ROWS)
    line = np.where(_flags(rng, 0.3), region, rng.integers(3, size=ROWS))
    return Pitfall(
        _table(a=_labels("r", region), b=_labels("l", line), c=_labels("x", 3 * region + line)), ("a b",)
    )


def total_of_two_numbers(rng: Generator) -> Pitfall:
    a = rng.normal(50, 10, ROWS).round(1)
    b = (0.4 * a + rng.normal(30, 10, ROWS)).round(1)
    return Pitfall(_table(a=a, b=b, total=(a + b).round(1)), ("a b",))


def survey_after_the_event(rng: Generator) -> Pitfall:
    a = _flags(rng, 0.3)
    left = _flags(rng, 0.1 + 0.25 * a)
    data = _table(a=a, left=left, survey=left & _flags(rng, 0.98))
    return Pitfall(data, ("a left",), knowledge="[survey].[*] after [left].[*]")


def protection_in_zeros_and_ones(rng: Generator) -> Pitfall:
    shot = _flags(rng, 0.4)
    data = pd.DataFrame({"shot": shot, "ill": _flags(rng, 0.3 - 0.25 * shot), "male": _flags(rng, 0.5)})
    return Pitfall(data.astype(int), ("shot ill",))


def substitutes(rng: Generator) -> Pitfall:
    appetite, held = _shopping(rng)
    wants, likes_red = _flags(rng, 0.4 * appetite), _flags(rng, 0.5)
    return Pitfall(_baskets(held, red=wants & likes_red, blue=wants & ~likes_red), ("red blue",), _ITEMS)


def baskets_of_two_items(rng: Generator) -> Pitfall:
    """Any two items are rarer together than independence would have them."""
    return Pitfall(_baskets(rng.random((3 * ROWS, 12)).argsort(axis=1) < 2), quiet=_ITEMS)


def set_sold_whole(rng: Generator) -> Pitfall:
    _, held = _shopping(rng, 15)
    wants = _flags(rng, 0.1)
    return Pitfall(_baskets(held, **{name: wants & _flags(rng, 0.95) for name in "stuvwxyz"}), quiet=_ITEMS)


def _customers(rng: Generator, rows_of_each: Any) -> pd.DataFrame:
    traits = {f"t{trait}": rng.choice(list("abc"), len(rows_of_each)) for trait in range(10)}
    customers = pd.DataFrame(traits).assign(customer_id=_labels("C", np.arange(len(rows_of_each))))
    rows = customers.loc[np.repeat(customers.index, rows_of_each)].reset_index(drop=True)
    return rows.assign(day=rng.choice(["Mon", "Tue", "Wed"], len(rows)))


def repeated_customers(rng: Generator) -> Pitfall:
    data = _customers(rng, np.full(500, 10))
    return Pitfall(data, quiet=tuple(data))


def a_few_heavy_customers_and_a_real_link(rng: Generator) -> Pitfall:
    data = _customers(rng, np.minimum(2 + 5 * rng.pareto(1.5, 600), 200).astype(int))
    coupon = _flags(rng, 0.3, len(data))
    extra = _table(coupon=coupon, returned=_flags(rng, 0.1 + 0.2 * coupon, len(data)))
    return Pitfall(data.join(extra), ("coupon returned",), tuple(data))


def real_link_in_a_few_stores(rng: Generator) -> Pitfall:
    store, a = rng.integers(5, size=ROWS), _flags(rng, 0.3)
    return Pitfall(
        _table(store_id=_labels("S", store), a=a, b=_flags(rng, logistic(store / 2 - 3 + a))), ("a b",)
    )


def branch_causes_both(rng: Generator, branches: int = 50) -> Pitfall:
    branch = rng.integers(branches, size=ROWS)
    rate = logistic(np.linspace(-3, 1, branches)[branch])
    return Pitfall(
        _table(branch=_labels("B", branch), a=_flags(rng, rate), b=_flags(rng, rate)), quiet=("a", "b")
    )


def one_of_many_branches_causes_both(rng: Generator) -> Pitfall:
    return branch_causes_both(rng, 200)


def two_causes_in_common(rng: Generator) -> Pitfall:
    """The pair is stronger than any of the four links that explain it."""
    u, v = _flags(rng, 0.5), _flags(rng, 0.5)
    rate = logistic(3.5 * u + 3.5 * v - 3.5)
    return Pitfall(_table(u=u, v=v, a=_flags(rng, rate), b=_flags(rng, rate)), ("u a", "v b"), ("a", "b"))


def given_age_causes_both(rng: Generator) -> Pitfall:
    age = np.clip(rng.normal(50, 17, ROWS), 18, 99).round()
    rate = logistic(2 * (age - 50) / 17 - 3)
    return Pitfall(
        _table(age=age, a=_flags(rng, rate), b=_flags(rng, rate)), (), ("a", "b"), "given [age].[*]"
    )


def two_close_readings_of_one_number(rng: Generator) -> Pitfall:
    true = rng.normal(100, 15, ROWS)
    a, b = (true + rng.normal(0, 3, ROWS) for _ in "ab")
    return Pitfall(_table(true=true, a=a, b=b).round(1), ("true a", "true b"), ("a", "b"))


def shared_trend(rng: Generator) -> Pitfall:
    elapsed = np.sort(rng.random(ROWS))
    dates = (pd.Timestamp("2023-01-01") + pd.to_timedelta(730 * elapsed, "D")).strftime("%Y-%m-%d %H:%M")
    data = _table(date=dates, a=_flags(rng, 0.05 + 0.8 * elapsed), b=_flags(rng, 0.05 + 0.4 * elapsed))
    return Pitfall(data, quiet=("a", "b"))


def effect_in_a_tail(rng: Generator) -> Pitfall:
    x = rng.integers(1000, size=ROWS)
    return Pitfall(_table(x=x, z=_flags(rng, 0.5), y=_flags(rng, np.where(x >= 990, 0.9, 0.1))), ("x y",))


def recorded_less_on_one_channel(rng: Generator) -> Pitfall:
    web = _flags(rng, 0.5)
    data = _table(web=web, default=_flags(rng, 0.3))
    data.loc[_flags(rng, 0.5 - 0.45 * web), "default"] = None
    return Pitfall(data, quiet=("web", "default"), options={"layout": "table"})


def skipped_block_with_ticks(rng: Generator) -> Pitfall:
    has_pet = _flags(rng, 0.6)
    data = _table(has_pet=has_pet, insured=_flags(rng, 0.5), walks=_flags(rng, 0.5))
    data = data.assign(**{name: np.where(_flags(rng, 0.4), name, None) for name in ("cat", "dog")})
    data.loc[~has_pet, ["insured", "walks", "cat", "dog"]] = None
    return Pitfall(data, quiet=tuple(data), options={"layout": "table"})


def stores_stock_different_goods(rng: Generator) -> Pitfall:
    store = rng.integers(4, size=ROWS)
    order, item = np.nonzero(_shopping(rng, 40)[1] & (rng.random((4, 40)) < 0.7)[store])
    data = _table(order=order, store=_labels("s", store[order]), item=_labels("i", item))
    options = {"layout": "long", "id_column": "order", "item_column": "item"}
    return Pitfall(data, (), _ITEMS, "given [store].[*]", options)


def matched_pairs(rng: Generator) -> Pitfall:
    """Within a family `a` and `b` have an odds ratio of 1.2, which a fit for each family would square."""
    family = np.arange(3 * ROWS) // 2
    level = rng.normal(0, 1.5, len(family) // 2)[family]
    a, c = (_flags(rng, logistic(level), len(family)) for _ in "ac")
    b, d = (_flags(rng, logistic(level + shift), len(family)) for shift in (np.log(1.2) * a, np.log(3) * c))
    data = _table(family=_labels("F", family), a=a, b=b, c=c, d=d)
    return Pitfall(data, ("c d",), ("a", "b"), "given [family].[*]", {"unit": "none"})


def main_effect_beside_an_interaction(rng: Generator) -> Pitfall:
    """Where `b` is off, `a` still matters. Where `a` is off, `b` does not."""
    a, b = _flags(rng, 0.3), _flags(rng, 0.5)
    return Pitfall(_table(a=a, b=b, y=_flags(rng, 0.1 + 0.12 * a + 0.55 * (a & b))), ("a y", "a b y"))


def interaction_on_a_number(rng: Generator) -> Pitfall:
    a, b = _flags(rng, 0.4), _flags(rng, 0.4)
    cost = rng.normal(100 + 5 * a + 5 * b + 25 * (a & b), 15).round()
    return Pitfall(_table(a=a, b=b, cost=cost), ("a b cost",))


def region_of_a_city(rng: Generator) -> Pitfall:
    """The region has the strongest single rule, and no city has rows in two regions to compare."""
    city = rng.integers(12, size=ROWS)
    rate = np.array([0.1, 0.3, 0.1, 0.3, 0.1, 0.3, 0.5, 0.7, 0.5, 0.7, 0.5, 0.7])[city]
    data = _table(region=_labels("r", city // 6), city=_labels("c", city), y=_flags(rng, rate))
    return Pitfall(data, ("city y", "city region"), ("region", "y"))


def cause_through_two_mediators(rng: Generator) -> Pitfall:
    """The indirect pair comes first, and at first explains the link from the cause to `u`."""
    a = _flags(rng, 0.3)
    u, v = _flags(rng, 0.04 + 0.46 * a), _flags(rng, 0.025 + 0.575 * a)
    data = _table(a=a, u=u, v=v, y=(u | v) ^ _flags(rng, 0.02))
    return Pitfall(data, ("a u", "a v", "u y", "v y"), ("a", "y"), options={"max_length": 2})


PITFALLS: tuple[Callable[[Generator], Pitfall], ...] = (
    column_made_from_two_others,
    label_made_from_two_columns,
    total_of_two_numbers,
    survey_after_the_event,
    protection_in_zeros_and_ones,
    substitutes,
    baskets_of_two_items,
    set_sold_whole,
    repeated_customers,
    a_few_heavy_customers_and_a_real_link,
    real_link_in_a_few_stores,
    branch_causes_both,
    one_of_many_branches_causes_both,
    two_causes_in_common,
    given_age_causes_both,
    two_close_readings_of_one_number,
    shared_trend,
    effect_in_a_tail,
    recorded_less_on_one_channel,
    skipped_block_with_ticks,
    stores_stock_different_goods,
    matched_pairs,
    main_effect_beside_an_interaction,
    interaction_on_a_number,
    region_of_a_city,
    cause_through_two_mediators,
)


def _giving(value: object) -> Callable[..., object]:
    return lambda *_, **__: value


# For each remedy, what to replace in `kbr.discovery.untargeted` to switch it off.
REMEDIES: dict[str, dict[str, object]] = {
    "the backward pass": {"search.LinkSearch._backward_pass": _giving(set())},
    "consequences explain nothing": {"tester.Tester._is_consequence": _giving(False)},
    "units": {"tester.Tester._spread": _giving(UnitSpread())},
    "the size of the basket": {"tabulation.basket_sizes": _giving(BasketSizes())},
    "sets are no part of the size": {"sizes._parts_of_large_sets": _giving(())},
    "narrow bands of numbers": {"strata._MOST_BANDS": 4},
    "a blank is not a no": {"variables.blanks_of": _giving(({}, []))},
    "`after`": {"beliefs.Beliefs.comes_after": _giving(False)},
}


def run(_: Path) -> Iterator[Result]:
    for make in PITFALLS:
        start = time.perf_counter()
        right = sum(make(default_rng(seed)).is_handled() for seed in SEEDS)
        note = f"right in {right} of {len(SEEDS)}"
        yield Result(make.__name__.replace("_", " "), time.perf_counter() - start, note=note)
    yield from map(without, REMEDIES)


def without(remedy: str, seeds: range = SEEDS[:3]) -> Result:
    """The situations that go wrong with one remedy switched off."""
    start = time.perf_counter()
    with ExitStack() as patches:
        for name, stand_in in REMEDIES[remedy].items():
            patches.enter_context(patch(f"kbr.discovery.untargeted.{name}", stand_in))
        wrong = {each: sum(not each(default_rng(seed)).is_handled() for seed in seeds) for each in PITFALLS}
    note = ", ".join(f"{make.__name__} in {count} of {len(seeds)}" for make, count in wrong.items() if count)
    return Result(f"without {remedy}", time.perf_counter() - start, note=f"wrong: {note or 'none'}")
