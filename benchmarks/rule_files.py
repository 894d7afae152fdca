"""Writing a million rules and reading them back, beside pandas on mlxtend's frame."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import kbr
from benchmarks.harness import Result, best_times
from kbr.core.rules import RuleTable
from kbr.io.output import write_rules
from kbr.io.rules import read_rules
from kbr.io.rules.mlxtend import to_mlxtend

RULES = 1_000_000


def run(data: Path) -> Iterator[Result]:
    rules = kbr.mine(data / "baskets" / "chess.dat", support=0.7, confidence=0.9)[:RULES].table
    with TemporaryDirectory() as scratch:
        yield from _csv(rules, Path(scratch))
        yield from _other_formats(rules, Path(scratch))
        yield from _mlxtend(rules.take(slice(RULES // 10)), Path(scratch))


def _csv(rules: RuleTable, folder: Path) -> Iterator[Result]:
    ours, frame = folder / "kbr.csv", to_mlxtend(rules)
    write, to_csv = best_times(
        partial(write_rules, rules, ours), partial(frame.to_csv, folder / "mlxtend.csv", index=False)
    )
    yield Result(
        "write 1M rules, CSV", write, "to_csv", to_csv, 5, note="mlxtend's frame has 14 columns, ours 6"
    )

    write_rules(rules.take(slice(None, None, 10)), folder / "tenth.csv")
    read, tenth = best_times(partial(read_rules, ours), partial(read_rules, folder / "tenth.csv"))
    yield Result("read 1M rules, CSV", read, "writing them", write, 1 / 3)
    yield Result("read 1M rules, CSV", read, "a tenth of them", tenth, 1 / 12)


def _other_formats(rules: RuleTable, folder: Path) -> Iterator[Result]:
    for format in ("parquet", "jsonl"):
        path = folder / f"kbr.{format}"
        write, read = best_times(partial(write_rules, rules, path), partial(read_rules, path), repeats=2)
        yield Result(f"write 1M rules, {format}", write)
        yield Result(f"read 1M rules, {format}", read, "writing them", write, 1 / 3)


def _mlxtend(rules: RuleTable, folder: Path) -> Iterator[Result]:
    path = folder / "mlxtend.csv"
    to_mlxtend(rules).to_csv(path, index=False)
    ours, pandas = best_times(partial(read_rules, path), partial(pd.read_csv, path), repeats=3)
    yield Result(
        "read 100k rules, mlxtend's CSV", ours, "read_csv", pandas, note="pandas leaves the sets as text"
    )
