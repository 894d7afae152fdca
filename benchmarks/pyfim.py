"""What the benchmarks beside PyFIM share."""

from collections.abc import Callable, Iterator, Sized
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import fim

import kbr
from benchmarks.harness import Result, best_times
from benchmarks.workloads import Workload, all_workloads

MINERS = {"fpgrowth": fim.fpgrowth, "eclat": fim.eclat}
TARGET = 2
SECONDS_WORTH_A_TARGET = 0.05  # Nobody waits for a job that takes PyFIM less.


def beside_pyfim(
    data: Path,
    title: Callable[[Workload], str],
    ours: Callable[[Workload], Sized],
    theirs: Callable[[Callable, Workload], Sized],
    check: Callable[[Workload, Sized, Sized], None],
) -> Iterator[Result]:
    """Each workload beside the quicker of PyFIM's miners, and then the geometric mean."""
    kbr.warmup()
    results = []
    for workload in all_workloads(data):
        found = ours(workload)
        check(workload, found, theirs(fim.fpgrowth, workload))
        peers = [partial(theirs, miner, workload) for miner in MINERS.values()]
        seconds, *peer_seconds = best_times(partial(ours, workload), *peers, patience=1)
        best, name = min(zip(peer_seconds, MINERS, strict=True))
        target = TARGET if best > SECONDS_WORTH_A_TARGET else None
        results.append(
            Result(title(workload), seconds, f"PyFIM {name}", best, target, note=f"{len(found):,} found")
        )
        yield results[-1]
    seconds = geometric_mean(result.seconds for result in results)
    peer_seconds = geometric_mean(result.peer_seconds for result in results)
    yield Result(f"geometric mean of {len(results)} workloads", seconds, "PyFIM", peer_seconds)
