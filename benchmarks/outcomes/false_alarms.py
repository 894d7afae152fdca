"""How many runs show anything when the outcome is shuffled. The promise is at most 1 in 20."""

import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

import kbr
from benchmarks.harness import Result
from benchmarks.outcomes.completeness import read_table

_RUNS = 100

Random = np.random.Generator


def run(data: Path) -> Iterator[Result]:
    def shuffling(name: str, column: str, value: str | None = None) -> Callable[[Random], pd.DataFrame]:
        frame = read_table(data, name)
        outcome = frame.pop(column).to_numpy()
        outcome = outcome if value is None else np.where(outcome == value, "yes", "no")
        return lambda random: frame.assign(y=random.permutation(outcome))

    kinds = {
        "thyroid, a rare outcome": shuffling("thyroid.csv", "Class", "primary_hypothyroid"),
        "attrition, small and wide": shuffling("attrition.csv", "Attrition", "Yes"),
        "insurance, a skewed number": shuffling("insurance.csv", "charges"),
        "Titanic, only categories": shuffling("titanic.csv", "survived", "Yes"),
        "100 rows of 60 columns": _tiny_and_wide,
        "a number with a very long tail": _long_tail,
        "customers with one outcome each": partial(_customers, is_numeric=False),
        "customers with a number, in uneven visits": partial(_customers, is_numeric=True),
    }
    for name, make in kinds.items():
        start = time.perf_counter()
        frames = (make(np.random.default_rng(seed)) for seed in range(1000, 1000 + _RUNS))
        alarms = sum(bool(kbr.discover(frame, target="y", layout="table").findings) for frame in frames)
        yield Result(
            f"shuffled, {name}",
            (time.perf_counter() - start) / _RUNS,
            note=f"{alarms} of {_RUNS} show anything",
        )


def _tiny_and_wide(random: Random) -> pd.DataFrame:
    numbers = {f"x{place}": random.normal(size=100).round(2) for place in range(30)}
    categories = {f"c{place}": random.choice(list("abc"), 100) for place in range(30)}
    return pd.DataFrame(numbers | categories | {"y": random.choice(["yes", "no"], 100, p=[0.3, 0.7])})


def _long_tail(random: Random) -> pd.DataFrame:
    numbers = {f"x{place}": random.normal(size=2000).round(2) for place in range(10)}
    return pd.DataFrame(
        numbers | {"y": (random.lognormal(5, 1.8, 2000) * (random.random(2000) < 0.3)).round(2)}
    )


def _customers(random: Random, is_numeric: bool) -> pd.DataFrame:
    """Five hundred customers with fixed traits, and about ten rows each."""
    traits = {f"t{place}": random.choice(list("abc"), 500) for place in range(6)}
    traits |= {f"x{place}": random.integers(18, 80, 500) for place in range(4)}
    level = random.normal(size=500) if is_numeric else random.choice(["yes", "no"], 500, p=[0.2, 0.8])
    customers = pd.DataFrame(traits | {"customer_id": [f"C{number}" for number in range(500)], "y": level})
    frame = customers.loc[np.repeat(range(500), random.geometric(0.1, 500) if is_numeric else 10)]
    frame = frame.assign(day=random.choice(["Mon", "Tue", "Wed"], len(frame)))
    return frame.assign(y=(frame.y + random.normal(size=len(frame))).round(2)) if is_numeric else frame
