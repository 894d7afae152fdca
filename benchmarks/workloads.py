"""The inputs that rules are mined from: public ones, and generated ones of other shapes."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

Baskets = list[list[Any]]


class Workload(NamedTuple):
    name: str
    baskets: Baskets
    support: float
    confidence: float

    def __str__(self) -> str:
        return f"{self.name} {self.support:g}, {self.confidence:g}"


def fimi(data: Path, name: str) -> Baskets:
    return [
        list(map(int, line.split())) for line in (data / "baskets" / f"{name}.dat").read_text().splitlines()
    ]


def public_workloads(data: Path) -> Iterator[Workload]:
    for name, support, confidence in [
        ("mushroom", 0.2, 0.8),
        ("chess", 0.7, 0.9),
        ("retail", 0.0002, 0.3),
        ("T10I4D100K", 0.0005, 0.5),
    ]:
        yield Workload(name, fimi(data, name), support, confidence)


def other_workloads(data: Path) -> Iterator[Workload]:
    groceries = [line.split(",") for line in (data / "baskets/groceries.csv").read_text().splitlines()]
    yield Workload("groceries (text)", groceries, 0.001, 0.5)
    header, *rows = (line.split(",") for line in (data / "tables/adult.csv").read_text().splitlines())
    census = [
        [f"{name}={cell}" for name, cell in zip(header, row, strict=True) if cell != "?"] for row in rows
    ]
    yield Workload("census (text)", census, 0.005, 0.8)
    yield Workload("dense", dense(30_000), 0.05, 0.8)
    yield Workload("sparse", sparse(200_000), 0.0002, 0.5)
    yield Workload("skewed (text)", as_text(skewed(100_000)), 0.0005, 0.5)


def held_out_workloads(data: Path) -> Iterator[Workload]:
    """Do not profile these: they show what tuning on the others is worth."""
    body = (data / "tables/supermarket.arff").read_text().split("@data")[1]
    bought = [
        [f"department {n}" for n, cell in enumerate(row.split(",")) if cell == "t"] for row in body.split()
    ]
    yield Workload("supermarket (text)", bought, 0.05, 0.8)
    for name, support in (("BMS1", 0.0007), ("LEVIATHAN", 0.005)):
        lines = (data / "sequences" / f"{name}.txt").read_text().splitlines()
        baskets = [sorted({item for item in map(int, line.split()) if item >= 0}) for line in lines]
        yield Workload(f"{name} as baskets", baskets, support, 0.8)


def dense(rows: int, columns: int = 24, seed: int = 1) -> Baskets:
    """A table of three values a column, whose rows fall into six noisy kinds."""
    random = np.random.default_rng(seed)
    table = random.integers(0, 3, (6, columns))[random.integers(0, 6, rows)]
    table = np.where(random.random(table.shape) < 0.3, random.integers(0, 3, table.shape), table)
    return (table + 3 * np.arange(columns)).tolist()


def sparse(rows: int, items: int = 5000, seed: int = 2) -> Baskets:
    """Each basket has two of 1,500 bundles of four items, and three items at random."""
    random = np.random.default_rng(seed)
    bundles = random.integers(0, items, (1500, 4))[random.integers(0, 1500, (rows, 2))].reshape(rows, 8)
    table = np.hstack([bundles, random.integers(0, items, (rows, 3))])
    return [list(dict.fromkeys(row)) for row in table.tolist()]


def skewed(rows: int, items: int = 50_000, seed: int = 3) -> Baskets:
    """Items follow Zipf's law, and baskets have ten on average."""
    random = np.random.default_rng(seed)
    weights = 1 / np.arange(1, items + 1)
    lengths = random.geometric(0.1, rows)
    drawn = random.choice(items, lengths.sum(), p=weights / weights.sum())
    return [list(dict.fromkeys(row.tolist())) for row in np.split(drawn, np.cumsum(lengths)[:-1])]


def as_text(baskets: Baskets) -> Baskets:
    return [[f"product {item}" for item in basket] for basket in baskets]
