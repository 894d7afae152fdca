"""What a user waits for: whole processes, with an empty kernel cache and with a full one."""

import compileall
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

import kbr
from benchmarks.harness import Process, Result, run_kbr, run_process
from benchmarks.workloads import dense

EXAMPLES = Path(__file__).parent.parent / "examples"
MLXTEND = Path(__file__).with_name("mlxtend_script.py")
CENSUS_SECONDS = 8


def run(data: Path) -> Iterator[Result]:
    compileall.compile_dir(Path(kbr.__file__).parent, quiet=1)  # as installing it would
    run_kbr("warmup", repeats=1)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        yield from _beside_mlxtend(data, folder)
        yield from _on_the_census(data, folder)
        yield from _on_other_data(data, folder)
        yield from _on_large_tables(folder)
        yield from _on_chains(folder)


def _beside_mlxtend(data: Path, folder: Path) -> Iterator[Result]:
    for name, support, confidence in [
        ("tables/titanic", 0.1, 0.8),
        ("tables/heart", 0.1, 0.8),
        ("baskets/groceries", 0.001, 0.5),
    ]:
        path, out = data / f"{name}.csv", folder / "rules.csv"
        peer = run_process(
            [sys.executable, MLXTEND, path.parent.name, path, out, support, confidence]
        ).seconds
        mine = ["mine", path, "--support", support, "--confidence", confidence, "-o", out]
        for arguments in (mine, ["discover", path]):
            title = f"`kbr {arguments[0]}`: {path.stem}"
            is_race = arguments is mine and path.stem == "groceries"
            first, later = _first(arguments), run_kbr(*arguments, repeats=3 if is_race else 1)
            yield _result(f"{title}, first run", first, "mlxtend script", peer, 3 if is_race else 1)
            yield _result(f"{title}, later", later, "mlxtend script", peer, 3 if is_race else None)


def _on_the_census(data: Path, folder: Path) -> Iterator[Result]:
    table, known, out = data / "tables/adult.csv", EXAMPLES / "census.kbr", folder / "out"
    both = [table, "-k", known]
    jobs = {
        "prune": both,
        "discover": both,
        "prune --report": [*both, "--report", out],
        "compare": both,
        "verify": both,
        "why": ["[relationship].[Husband] -> [sex].[Male]", "-k", known, "--data", table],
        "check --data": [known, "--data", table],
        "suggest": [table],
        "itemsets --kind closed": [table, "--kind", "closed"],
    }
    for title, rest in jobs.items():
        arguments = [title.split()[0], *rest]
        first, later = _first(arguments), run_kbr(*arguments, repeats=1)
        yield _result(f"`kbr {title}`: census, first run", first, "the limit", CENSUS_SECONDS, 1)
        yield _result(f"`kbr {title}`: census, later", later)


def _on_other_data(data: Path, folder: Path) -> Iterator[Result]:
    """All but the first compile on their first run."""
    out = ["-o", folder / "found.csv"]
    for command, name, *options in [
        ("mine", "baskets/retail.dat", "--support", 0.001, "--confidence", 0.3),
        ("mine", "baskets/retail.dat", "--support", 0.00005, "--confidence", 0.9, "--max-consequent", 1),
        ("sequences", "baskets/member-visits.csv", "--support", 0.02),
        ("sequences", "sequences/SIGN.txt", "--support", 0.2),
    ]:
        arguments = [command, data / name, *options, *out]
        title = f"`kbr {command}`: {Path(name).stem} at {options[1]:.3%}"
        yield _result(f"{title}, first run", _first(arguments))
        yield _result(f"{title}, later", run_kbr(*arguments, repeats=1))


def _on_large_tables(folder: Path) -> Iterator[Result]:
    path = folder / "table.csv"
    _write(dense(500_000, 16), path)
    process = run_kbr("mine", path, "-o", folder / "rules.csv", repeats=1)
    yield _result("`kbr mine`: 500,000 rows of 16 columns, later", process)
    for columns in (250, 500, 1000):
        _write(np.random.default_rng(0).integers(0, 3, (500, columns)), path)
        yield _result(f"`kbr mine`: 500 rows of {columns:,} columns, later", run_kbr("mine", path, repeats=1))


def _on_chains(folder: Path) -> Iterator[Result]:
    """A report on few rules, which a long chain of statements makes redundant."""
    rules, known = folder / "rules.kbr", folder / "chain.kbr"
    for links in (500, 1000, 2000):
        known.write_text("".join(f"[a{link}] -> [a{link + 1}]\n" for link in range(links)))
        rules.write_text("".join(f"[a{start}] -> [a{links - start}]\n" for start in range(31)))
        process = run_kbr("prune", rules, "-k", known, "--report", folder / "report.html", repeats=1)
        yield _result(f"`kbr prune --report`: 31 rules and a chain of {links:,}, later", process)


def _write(answers: object, path: Path) -> None:
    ("answer " + pd.DataFrame(answers).astype(str)).add_prefix("question ").to_csv(path, index=False)


def _first(arguments: list[object]) -> Process:
    with tempfile.TemporaryDirectory() as empty:
        return run_kbr(*arguments, repeats=1, NUMBA_CACHE_DIR=empty)


def _result(workload: str, process: Process, *peer: object) -> Result:
    return Result(workload, process.seconds, *peer, peak_bytes=process.peak_bytes)
