"""The time of the search beside pysubgroup's beam search, and how it grows with rows and columns."""

import sys
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd

import kbr
from benchmarks.harness import Result, best_times, run_kbr, run_process
from benchmarks.outcomes import peers
from benchmarks.outcomes.planted import KNOWLEDGE, planted_outcome

_SEED = 400
_PEER_SCRIPT = """
import sys, pandas
from benchmarks.outcomes import peers
peers.beam_subgroups(peers.residuals_of_known(pandas.read_csv(sys.argv[1])))
"""


def run(data: Path) -> Iterator[Result]:
    yield from beside_the_peer()
    yield from growth()
    yield a_million_rows()


def beside_the_peer() -> Iterator[Result]:
    """kbr's time includes reading the frame. The peer's leaves out the regression that gives it residuals."""
    for is_numeric in (False, True):
        frame = planted_outcome(_SEED, is_numeric).frame
        peer = partial(peers.beam_subgroups, peers.residuals_of_known(frame))
        ours, theirs = best_times(partial(_discover, frame), peer, repeats=3)
        yield Result(
            f"8,000 rows of 25 columns, {'number' if is_numeric else 'yes or no'}",
            ours,
            "pysubgroup",
            theirs,
            3,
        )
    with TemporaryDirectory() as folder:
        arguments = _saved(planted_outcome(_SEED, False).frame, Path(folder))
        ours = run_kbr(*arguments, repeats=1, NUMBA_CACHE_DIR=folder).seconds
        theirs = run_process([sys.executable, "-c", _PEER_SCRIPT, arguments[1]], repeats=1).seconds
    yield Result("the same, a first run of the whole process", ours, "pysubgroup", theirs, 3)


def growth() -> Iterator[Result]:
    shapes = {"rows": {"rows": 200_000}, "columns": {"rows": 20_000, "extra_columns": 225}}
    (small,) = best_times(partial(_discover, planted_outcome(_SEED, False, rows=20_000).frame), repeats=2)
    for name, shape in shapes.items():
        (large,) = best_times(partial(_discover, planted_outcome(_SEED, False, **shape).frame), repeats=1)
        yield Result(f"ten times the {name} of 20,000 by 25", large, "ten runs on those", 10 * small, 0.9)


def a_million_rows() -> Result:
    with TemporaryDirectory() as folder:
        process = run_kbr(
            *_saved(planted_outcome(_SEED, False, rows=1_000_000).frame, Path(folder)), repeats=1
        )
    return Result(
        "a million rows of 25 columns, from CSV", process.seconds, "the limit", 30, 1, process.peak_bytes
    )


def _discover(frame: pd.DataFrame) -> object:
    return kbr.discover(frame, kbr.parse_knowledge(KNOWLEDGE), target="y").findings


def _saved(frame: pd.DataFrame, folder: Path) -> list[object]:
    """The arguments of a command that searches the table."""
    frame.to_csv(folder / "table.csv", index=False)
    (folder / "known.kbr").write_text(KNOWLEDGE)
    return ["discover", folder / "table.csv", "-k", folder / "known.kbr", "--target", "y"]
