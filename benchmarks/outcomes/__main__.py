"""Run some parts of the benchmark of outcomes."""

import sys
from pathlib import Path

from benchmarks.__main__ import cells
from benchmarks.outcomes import PARTS, run

for result in run(Path(sys.argv[1]), tuple(sys.argv[2:]) or PARTS):
    print(f"| {' | '.join(cells(result))} |", flush=True)
