"""The inputs that rules are mined from: public ones, and generated ones of other shapes."""

import csv
import gzip
from collections import defaultdict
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
    closed_support: float  # closed sets are fewer, so they are sought at this support

    def __str__(self) -> str:
        return f"{self.name} {self.support:g}, {self.confidence:g}"


def fimi(data: Path, name: str) -> Baskets:
    (path,) = (data / "baskets").glob(f"{name}.dat*")
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    return [list(map(int, line.split())) for line in text.splitlines()]


def fimi_workloads(data: Path) -> Iterator[Workload]:
    for name, *thresholds in [
        ("mushroom", 0.2, 0.8, 0.01),
        ("chess", 0.7, 0.9, 0.5),
        ("retail", 0.0002, 0.3, 0.0001),
        ("T10I4D100K", 0.0005, 0.5, 0.0002),
    ]:
        yield Workload(name, fimi(data, name), *thresholds)


def all_workloads(data: Path) -> Iterator[Workload]:
    yield from fimi_workloads(data)
    yield Workload("connect", fimi(data, "connect"), 0.88, 0.95, 0.616)
    yield Workload("groceries (text)", _cells(data / "baskets/groceries.csv"), 0.001, 0.5, 0.0005)
    yield Workload("census (text)", _labelled(data / "tables/adult.csv"), 0.005, 0.8, 0.005)
    body = (data / "tables/supermarket.arff").read_text().split("@data")[1]
    bought = [
        [f"department {n}" for n, cell in enumerate(row.split(",")) if cell == "t"] for row in body.split()
    ]
    yield Workload("supermarket (text)", bought, 0.05, 0.8, 0.05)
    yield Workload("BMS1 as baskets", _flattened(data, "BMS1"), 0.0007, 0.8, 0.0007)
    yield Workload("LEVIATHAN as baskets", _flattened(data, "LEVIATHAN"), 0.005, 0.8, 0.005)
    yield Workload("telco (text)", _labelled(data / "tables/telco.csv"), 0.08, 0.8, 0.05)
    yield Workload("sparse", sparse(200_000), 0.0002, 0.5, 0.0002)
    yield Workload("breast cancer (text)", _labelled(data / "tables/breast-cancer.csv"), 0.005, 0.8, 0.005)
    yield Workload("SIGN as baskets", _flattened(data, "SIGN"), 0.25, 0.8, 0.2)
    yield Workload("members (text)", _grouped(data / "baskets/member-visits.csv", 0, 2), 0.001, 0.5, 0.001)
    yield Workload("thyroid (text)", _labelled(data / "tables/thyroid.csv"), 0.8, 0.95, 0.6)
    yield Workload(
        "France (text)", _grouped(data / "baskets/online-retail-france.csv", 0, 2), 0.01, 0.8, 0.005
    )
    yield Workload("six kinds", dense(30_000), 0.05, 0.8, 0.05)
    yield Workload("Zipf", skewed(100_000), 0.0002, 0.5, 0.0002)


def _cells(path: Path) -> Baskets:
    return [line.split(",") for line in path.read_text().splitlines()]


def _grouped(path: Path, basket: int, item: int) -> Baskets:
    """From one column of baskets and one of items."""
    baskets = defaultdict(set)
    for row in list(csv.reader(path.read_text("latin-1").splitlines()))[1:]:
        baskets[row[basket]].add(" ".join(row[item].lower().split()))
    return [sorted(items - {""}) for items in baskets.values()]


def _labelled(path: Path) -> Baskets:
    header, *rows = _cells(path)
    return [
        [f"{name}={cell}" for name, cell in zip(header, row, strict=True) if cell.strip(" ?")] for row in rows
    ]


def _flattened(data: Path, name: str) -> Baskets:
    lines = (data / "sequences" / f"{name}.txt").read_text().splitlines()
    return [sorted({item for item in map(int, line.split()) if item >= 0}) for line in lines]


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
