"""Findings about an outcome: their recovery, completeness, false alarms and speed.

`python -m benchmarks DATA outcomes` runs every part. `python -m benchmarks.outcomes DATA PART` runs one.
"""

from collections.abc import Iterator
from importlib import import_module
from pathlib import Path

from benchmarks.harness import Result

PARTS = ("recovery", "completeness", "false_alarms", "situations", "speed")


def run(data: Path, parts: tuple[str, ...] = PARTS) -> Iterator[Result]:
    for part in parts:
        yield from import_module(f"{__name__}.{part}").run(data)
