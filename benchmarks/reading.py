"""From a file to rows of items, beside `pandas.read_csv`, which only parses; and from lists to the same."""

import tracemalloc
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from benchmarks.harness import Result, best_times
from kbr.io.data.binning import MOST_UNBINNED_VALUES
from kbr.io.inputs import read_input
from kbr.options.reading import ReadOptions

read = partial(read_input, options=ReadOptions())


def run(data: Path) -> Iterator[Result]:
    for name in ("adult.csv", "mushroom.csv", "ionosphere.csv"):
        yield _beside_pandas(name, data / "tables" / name)
        yield _beside_same_work(name, data / "tables" / name)
    for name, separator in (("groceries.csv", ","), ("retail.dat", " "), ("T10I4D100K.dat", " ")):
        path = data / "baskets" / name
        width = 1 + max(line.count(separator) for line in path.read_text().splitlines())
        yield _beside_pandas(name, path, sep=separator, header=None, names=range(width), low_memory=False)

    texts = [line.split() for line in (data / "baskets/retail.dat").read_text().splitlines()]
    for kind, baskets in (("texts", texts), ("integers", [list(map(int, basket)) for basket in texts])):
        yield Result(f"read retail as lists of {kind}", *best_times(partial(read, baskets)))

    with TemporaryDirectory() as folder:
        yield from _generated(Path(folder))
        yield from _growth(data / "tables/adult.csv", Path(folder))


def _beside_pandas(name: str, path: Path, target: float = 1, **options: object) -> Result:
    ours, theirs = best_times(partial(read, path), partial(pd.read_csv, path, **options))
    return Result(f"read {name}", ours, "pandas.read_csv", theirs, target=target)


def _beside_same_work(name: str, path: Path) -> Result:
    def coded() -> list[object]:
        return [
            pd.qcut(column, 4, labels=False, duplicates="drop")
            if column.dtype.kind in "if" and column.nunique() > MOST_UNBINNED_VALUES
            else pd.factorize(column)
            for _, column in pd.read_csv(path).items()
        ]

    ours, theirs = best_times(partial(read, path), coded)
    return Result(f"read and bin {name}", ours, "pandas.read_csv, qcut and factorize", theirs, target=1)


def _generated(folder: Path) -> Iterator[Result]:
    random = np.random.default_rng(0)
    for name, cells, target in (
        ("a one-hot table of 20,000 × 200", (random.random((20_000, 200)) < 0.05).astype(int), 1),
        ("a table of a million distinct numbers", random.random((200_000, 5)).round(7), 1 / 3),
    ):
        pd.DataFrame(cells).add_prefix("c").to_csv(path := folder / "generated.csv", index=False)
        yield _beside_pandas(name, path, target)
    yield _beside_same_work(name, path)


def _growth(table: Path, folder: Path) -> Iterator[Result]:
    """Ten times the rows may cost twelve times the time and memory."""
    header, _, body = table.read_text().partition("\n")
    small, large = paths = [folder / "small.csv", folder / "large.csv"]
    small.write_text(f"{header}\n{body * 3}")
    large.write_text(f"{header}\n{body * 30}")
    yield _beside_pandas(f"{table.name} 30 times over", large, target=1 / 2)
    short, long = best_times(*(partial(read, path) for path in paths))
    little, much = map(_peak_bytes, paths)
    note = f"{much / little:.1f}x the memory"
    yield Result("read ten times the rows", long, "a tenth of them", short, 1 / 12, much, note)


def _peak_bytes(path: Path) -> int:
    tracemalloc.start()
    try:
        read(path)
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
