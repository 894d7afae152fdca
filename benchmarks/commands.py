"""Every command as a whole process, and the same job in a warm Python process."""

import tempfile
import warnings
from collections.abc import Callable, Iterator
from pathlib import Path

import pandas as pd

import kbr
from benchmarks.harness import Result, best_times, run_kbr
from benchmarks.workloads import dense

EXAMPLES = Path(__file__).parent.parent / "examples"

Job = tuple[list[object], Callable[[], object]]


def run(data: Path) -> Iterator[Result]:
    warnings.simplefilter("ignore", kbr.KbrWarning)
    process = run_kbr("--help")
    yield Result("`kbr --help`", process.seconds, peak_bytes=process.peak_bytes)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        inputs = {
            "12 loans": (EXAMPLES / "loans.csv", EXAMPLES / "loans.kbr"),
            "census": (data / "tables/adult.csv", EXAMPLES / "census.kbr"),
            "500,000 generated rows": _generated(folder),
        }
        for label, (table, knowledge) in inputs.items():
            for title, (arguments, call) in _jobs(table, knowledge, folder).items():
                yield _timed(f"`kbr {title}`: {label}", arguments, call)
    path = data / "sequences/SIGN.txt"
    yield _timed(
        "`kbr sequences`: SIGN",
        ["sequences", path, "--support", 0.2],
        lambda: kbr.mine_sequences(path, support=0.2),
    )


def _timed(workload: str, arguments: list[object], call: Callable[[], object]) -> Result:
    (warm,) = best_times(call, repeats=2, patience=1)
    process = run_kbr(*arguments)
    return Result(
        workload, process.seconds, peak_bytes=process.peak_bytes, note=f"{warm * 1000:,.0f} ms in Python"
    )


def _jobs(table: Path, known: Path, folder: Path) -> dict[str, Job]:
    rule, both, out = (
        kbr.prune(table, known).rules.sort("confidence")[0],
        [table, "-k", known],
        folder / "out",
    )
    return {
        "mine -o": (["mine", table, "-o", f"{out}.csv"], lambda: kbr.mine(table).write(f"{out}.csv")),
        "prune": (["prune", *both], lambda: str(kbr.prune(table, known))),
        "prune --audit": (["prune", *both, "--audit", out], lambda: kbr.prune(table, known).write_audit(out)),
        "prune --report": (["prune", *both, "--report", out], lambda: kbr.prune(table, known).to_html(out)),
        "verify": (["verify", *both], lambda: kbr.verify(table, known)),
        "why": (["why", rule, "-k", known], lambda: str(kbr.why(str(rule), known))),
        "check --data": (["check", known, "--data", table], lambda: kbr.check(known, data=table)),
        "suggest": (["suggest", table], lambda: kbr.suggest(table)),
        "compare": (["compare", *both], lambda: kbr.compare(table, known)),
        "itemsets --kind closed": (
            ["itemsets", table, "--kind", "closed"],
            lambda: kbr.mine_itemsets(table, kind="closed"),
        ),
    }


def _generated(folder: Path) -> tuple[Path, Path]:
    table, knowledge = folder / "generated.csv", folder / "generated.kbr"
    frame = pd.DataFrame(dense(500_000, 16), columns=[f"question {column}" for column in range(16)])
    frame["summary"] = frame["question 0"] % 2
    ("answer " + frame.astype(str)).to_csv(table, index=False)
    knowledge.write_text("".join(f"{rule}\n" for rule in kbr.mine(table).best(10)))
    return table, knowledge
