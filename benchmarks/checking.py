"""The check of data: its repairs, its search beside Desbordante, and a million rows."""

import tempfile
from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow.csv

import kbr
from benchmarks.harness import Result, best_times, run_kbr
from kbr.authoring.dependencies import find_dependencies

# No other column determines these, so no dependency could notice a wrong value in them.
_FREE_COLUMNS = ["Score", "Sample", "Address2", "Address3"]
_ERROR = 0.05
_SEARCHED = ["hospital.csv", "adult.csv", "mushroom.csv", "telco.csv", "hr.csv", "attrition.csv"]


class Repairs(NamedTuple):
    """Of the cells that a check names. One counts as repaired only if its expected value is the true one."""

    named: int
    precision: float
    recall: float


def read_text_table(path: Path) -> pd.DataFrame:
    return pd.read_csv(path, dtype=str, keep_default_na=False)


def repairs(dirty: pd.DataFrame, clean: pd.DataFrame) -> Repairs:
    """Check a table against all that `suggest` proposes for it, and score the cells that are named."""
    knowledge = kbr.suggest(dirty, layout="table").knowledge
    found = kbr.rows(None, dirty, knowledge=knowledge, layout="table").to_arrow()
    expected = {
        (row - 1, breach["column"]): breach["expected"]
        for row, breaches in zip(found["row"].to_pylist(), found["breaches"].to_pylist(), strict=True)
        for breach in breaches
    }
    right = sum(
        value is not None and value.split() == clean.at[cell].split() and dirty.at[cell] != clean.at[cell]
        for cell, value in expected.items()
    )
    wrong_cells = int((dirty != clean).to_numpy().sum())
    return Repairs(len(expected), right / max(1, len(expected)), right / max(1, wrong_cells))


def with_swapped_values(clean: pd.DataFrame, share: float, seed: int) -> pd.DataFrame:
    """Give a share of the cells of each dependent column the value of another row."""
    random, dirty = np.random.default_rng(seed), clean.copy()
    for column in clean.columns.difference(_FREE_COLUMNS):
        rows = np.flatnonzero(random.random(len(clean)) < share)
        dirty.loc[rows, column] = clean[column].to_numpy()[random.integers(len(clean), size=len(rows))]
    return dirty


def repairing(tables: Path) -> Iterator[Result]:
    dirty, clean = read_text_table(tables / "hospital.csv"), read_text_table(tables / "hospital-clean.csv")
    cases = {"hospital": [dirty], "hospital-clean": [clean]}
    for share in 0.02, 0.03, 0.05:
        swapped = [with_swapped_values(clean, share, seed) for seed in range(100, 105)]
        cases[f"hospital with {share:.0%} valid values misplaced, 5 seeds"] = swapped
    for name, versions in cases.items():
        named, precision, recall = np.mean([repairs(table, clean) for table in versions], axis=0)
        (seconds,) = best_times(partial(repairs, versions[0], clean), repeats=1)
        note = f"{named:.0f} cells named; precision {precision:.3f}, recall {recall:.3f}"
        yield Result(f"suggest and check: {name}", seconds, note=note)


def searching(path: Path) -> Result:
    """Both sides read the file, and find the minimal dependencies with up to two columns on the left.

    Desbordante is timed at the quicker of its two algorithms for approximate dependencies. They measure the
    error in other ways than kbr, so the lists differ.
    """
    import desbordante

    def ours() -> int:
        table = pyarrow.csv.read_csv(path)
        encoded = (column.combine_chunks().dictionary_encode(null_encoding="encode") for column in table)
        return len(find_dependencies([column.indices.to_numpy() for column in encoded], _ERROR))

    def theirs(algorithm: str) -> int:
        search = getattr(desbordante.afd.algorithms, algorithm)()
        search.load_data(table=(str(path), ",", True))
        search.execute(error=_ERROR, max_lhs=2)
        return len(search.get_fds())

    seconds, pyro, tane = best_times(ours, partial(theirs, "Pyro"), partial(theirs, "Tane"), repeats=3)
    peer = "Pyro" if pyro < tane else "Tane"
    note = f"kbr lists {ours():,}, and {peer} {theirs(peer):,}"
    return Result(
        f"dependencies in {path.stem}", seconds, f"Desbordante's {peer}", min(pyro, tane), 2, note=note
    )


def write_orders(folder: Path, rows: int) -> tuple[Path, Path]:
    """A table of 25 columns with a wrong cell in one row of twenty, and 50 statements about it."""
    random, columns, laws = np.random.default_rng(0), {}, []
    for key, size in {
        "customer": rows // 10,
        "product": 5000,
        "store": 300,
        "zip": 20_000,
        "plan": 40,
    }.items():
        columns[key] = codes = random.integers(size, size=rows)
        for number, values in enumerate((size // 2, size // 4, 8, 3)):
            columns[name := f"{key} {'abcd'[number]}"] = random.integers(values, size=size)[codes]
            laws.append(f"[{key}].[*] -> [{name}].[*]")
    for plan in range(30):
        usual = columns["plan c"][columns["plan"] == plan][0]
        laws.append(f"[plan].[v{plan}] -> [plan c].[v{usual}]")
    for codes in columns.values():
        wrong = np.flatnonzero(random.random(rows) < 0.002)
        codes[wrong] = random.choice(codes, len(wrong))
    names = np.array([f"v{code}" for code in range(max(rows // 10, 20_000))], object)
    pd.DataFrame({name: names[codes] for name, codes in columns.items()}).to_csv(
        folder / "orders.csv", index=False
    )
    (folder / "orders.kbr").write_text("\n".join(laws))
    return folder / "orders.csv", folder / "orders.kbr"


def checking(rows: int = 1_000_000) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        table, laws = write_orders(Path(folder), rows)
        process = run_kbr("rows", "-k", laws, "--data", table, "-o", Path(folder, "wrong.csv"))
    return Result(f"kbr rows: {rows:,} rows, 50 statements", process.seconds, peak_bytes=process.peak_bytes)


def run(data: Path) -> Iterator[Result]:
    yield from repairing(data / "tables")
    for name in _SEARCHED if find_spec("desbordante") else ():
        yield searching(data / "tables" / name)
    yield checking()
