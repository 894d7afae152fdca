"""A mark in the workbench, beside what its first run took."""

import json
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from statistics import median

from benchmarks.harness import Result, run_kbr
from kbr.options.base import flag_of
from kbr.options.mining import MineOptions
from kbr.options.run import RunOptions
from kbr.run import Run
from kbr.server.runs import ViewKind
from kbr.server.workbench import Workbench

EXAMPLES = Path(__file__).parent.parent / "examples"
MARKS = 3
# The data, the knowledge, the thresholds of the rules, and the most items in a finding.
CASES = [
    ("tables/adult.csv", "census.kbr", {}, 2),
    ("baskets/groceries.csv", "groceries.kbr", {"support": 0.001, "confidence": 0.25}, 3),
]


def run(data: Path) -> Iterator[Result]:
    for name, knowledge, thresholds, length in CASES:
        path = data / name
        flags = [part for option, value in thresholds.items() for part in (flag_of(option), value)]
        mined = run_kbr("mine", path, *flags, repeats=1).seconds
        first, seconds = _in_workbench(path, knowledge, "rules", MineOptions(**thresholds))
        yield Result(f"mark a rule of {path.name}", seconds, "`kbr mine`, whole process", mined, target=1)
        yield Result(f"mark a rule of {path.name}", seconds, "the first rules, data already read", first)
        first, seconds = _in_workbench(path, knowledge, "findings", MineOptions(max_length=length))
        workload = f"mark a finding of {path.name}, up to {length} items"
        yield Result(workload, seconds, "the first findings, data already read", first, target=1)


def _in_workbench(path: Path, knowledge: str, kind: ViewKind, options: MineOptions) -> tuple[float, float]:
    with tempfile.TemporaryDirectory() as folder:
        known = shutil.copy(EXAMPLES / knowledge, folder)
        return _marks(Workbench(Run(path, options=RunOptions.of(options)), known, []), kind)


def _marks(bench: Workbench, kind: ViewKind) -> tuple[float, float]:
    """The time of the first view, and the median from a mark on its best rule to the new view as JSON."""

    def answer(line: str | None) -> str:
        bench.append(line.splitlines() if line else [])
        return json.dumps(bench.view(kind))

    first, view = _timed(lambda: answer(None))
    times = []
    for _ in range(MARKS):
        line = json.loads(view)["data"]["markLines"][0]
        seconds, view = _timed(lambda line=line: answer(line))
        times.append(seconds)
    return first, median(times)


def _timed(work: Callable[[], str]) -> tuple[float, str]:
    start = time.perf_counter()
    result = work()
    return time.perf_counter() - start, result
