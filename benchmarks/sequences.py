"""Closed sequential patterns beside SPMF's three closed miners, from the file to the result."""

import os
import re
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from importlib.resources import files
from pathlib import Path
from subprocess import CalledProcessError
from tempfile import TemporaryDirectory
from typing import NamedTuple
from unittest.mock import patch

import kbr
from benchmarks.harness import Process, Result, best_times, run_kbr, run_process

MIN_COUNTS = {"SIGN": 146, "BMS1": 60, "LEVIATHAN": 117, "SNAKE": 115}
MINERS = ("CM-ClaSP", "CloFast", "BIDE+")

_MOST_SECONDS = 120
_COPIES = 8


class PeerRun(NamedTuple):
    seconds: float  # as SPMF reports them
    miner: str
    patterns: int
    process: Process


def run(data: Path) -> Iterator[Result]:
    with TemporaryDirectory() as folder:
        for name, min_count in MIN_COUNTS.items():
            yield _beside_spmf(data / f"sequences/{name}.txt", min_count, Path(folder))
        yield _threads(data / "sequences/SNAKE.txt", MIN_COUNTS["SNAKE"])
        yield _scaling(data / "sequences/SIGN.txt", MIN_COUNTS["SIGN"], Path(folder))


def _beside_spmf(path: Path, min_count: int, folder: Path) -> Result:
    mine = partial(kbr.mine_sequences, path, min_count=min_count)
    patterns, [seconds] = mine(), best_times(mine, patience=1)
    peak = run_kbr("sequences", path, "--min-count", min_count, "--format", "spmf", repeats=1).peak_bytes
    support = (min_count - 0.5) / patterns.table.data.size  # SPMF takes a share, and rounds the count up
    peer = _fastest_miner(path, support, folder)
    if peer.patterns != len(patterns):
        raise AssertionError(f"{path.name}: {len(patterns)} patterns, and {peer.patterns} from {peer.miner}")
    workload = f"closed sequences, {path.stem} at {min_count}"
    note = f"{len(patterns):,} patterns; SPMF peaks at {peer.process.peak_bytes / 1e6:,.0f} MB"
    return Result(workload, seconds, f"SPMF {peer.miner}", peer.seconds, 2, peak, note)


def _fastest_miner(path: Path, support: float, folder: Path) -> PeerRun:
    """A miner is stopped once it has taken longer than an earlier one."""
    runs: list[PeerRun] = []
    log, output = folder / "log.txt", folder / "patterns.txt"
    for miner in MINERS:
        limit = min((run.process.seconds for run in runs), default=_MOST_SECONDS)
        java = [
            "java",
            "-jar",
            files("spmf") / "binaries/spmf.jar",
            "run",
            miner,
            path,
            output,
            f"{support:f}",
        ]
        with suppress(CalledProcessError):
            process = run_process(["sh", "-c", 'exec "$@" > "$0"', log, "timeout", limit, *java], repeats=1)
            if time := re.search(r"Total time\W+([\d.]+) (ms|s)", log.read_text()):
                seconds = float(time[1]) / (1000 if time[2] == "ms" else 1)
                runs.append(PeerRun(seconds, miner, output.read_text().count("#SUP"), process))
    return min(runs)


def _threads(path: Path, min_count: int) -> Result:
    def mine(threads: int) -> object:
        with patch.dict(os.environ, KBR_THREADS=str(threads)):
            return kbr.mine_sequences(path, min_count=min_count)

    two, one = best_times(partial(mine, 2), partial(mine, 1), repeats=2)
    return Result(f"closed sequences, {path.stem}, two threads", two, "one thread", one, 1.6)


def _scaling(path: Path, min_count: int, folder: Path) -> Result:
    larger = folder / path.name
    larger.write_text((path.read_text().rstrip() + "\n") * _COPIES)
    many, few = best_times(
        partial(kbr.mine_sequences, larger, min_count=min_count * _COPIES),
        partial(kbr.mine_sequences, path, min_count=min_count),
        repeats=3,
    )
    workload = f"closed sequences, {path.stem} {_COPIES} times over"
    return Result(workload, many, f"{_COPIES} runs on one copy", few * _COPIES, 0.8)
