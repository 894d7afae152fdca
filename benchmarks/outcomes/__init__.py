"""Findings about an outcome: what they recover, how complete they are, how often they are false, and how fast.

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
