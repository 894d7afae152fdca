"""Generated baskets on two worker processes, beside one machine.

`python -m benchmarks.cluster 20000000 700MB` runs that many baskets with each worker's memory capped, and
prints the memory and traffic that docs/cluster.md quotes.
"""

import resource
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.compute as pc
from distributed import LocalCluster

import kbr
from benchmarks.harness import Result, best_times
from kbr.cluster.connection import Cluster
from kbr.core.ragged import offsets_of
from kbr.runtime.threads import batches

OPTIONS = {"layout": "baskets", "support": 0.002, "confidence": 0.5}

_ITEMS, _PATTERNS, _PATTERN_LENGTH = 2_000, 100, 5


def run(data: Path) -> Iterator[Result]:
    with TemporaryDirectory() as folder, _two_workers(folder) as workers:
        path = _generate(Path(folder), 1_000_000)
        ours, alone = best_times(
            lambda: kbr.mine(path, scheduler=workers.scheduler_address, **OPTIONS),
            lambda: kbr.mine(path, **OPTIONS),
            repeats=2,
        )
        Cluster.at(workers.scheduler_address).client.close()
    yield Result("mine 1,000,000 baskets on two local workers", ours, "kbr in one process", alone)


def measure(baskets: int, memory_limit: str) -> None:
    with TemporaryDirectory() as folder:
        path = _generate(Path(folder), baskets)
        print(f"{baskets:,} baskets in a file of {path.stat().st_size / 1e6:,.0f} MB")
        with _two_workers(folder, memory_limit) as workers:
            client, started = Cluster.at(workers.scheduler_address).client, time.perf_counter()
            first_workers, sent = set(client.nthreads()), _loopback_bytes()
            rules = kbr.mine(path, scheduler=workers.scheduler_address, **OPTIONS)
            print(f"{len(rules):,} rules in {time.perf_counter() - started:.0f} s")
            print(f"all traffic on loopback: {(_loopback_bytes() - sent) / 1e6:,.0f} MB")
            table = rules.table
            print(f"{len(table.sets) - 1:,} frequent sets of up to {table.sets.lengths.max()} items")
            print(f"{table.data.item_counts.sum():,} items in {len(table.data.partitions)} partitions")
            print(f"workers restarted: {len(first_workers - set(client.nthreads()))}")
            print(*client.run(_worker_figures).values(), sep="\n")
            print(f"client and scheduler: peak {_peak_megabytes():,.0f} MB")
            client.close()
        started = time.perf_counter()
        expected = kbr.mine(path, **OPTIONS)
        print(f"one process: {time.perf_counter() - started:.0f} s, peak {_peak_megabytes():,.0f} MB")
    pd.testing.assert_frame_equal(rules.to_frame(), expected.to_frame())
    print("The rules and their figures are the same.")


def _generate(folder: Path, baskets: int) -> Path:
    """Each basket has the start of one pattern and some items by themselves, the first ones likeliest."""
    random, path = np.random.default_rng(0), folder / "baskets.csv"
    patterns = random.integers(0, _ITEMS, (_PATTERNS, _PATTERN_LENGTH))
    names = pa.array([f"p{item}" for item in range(_ITEMS)])
    with path.open("w") as file:
        for span in batches(baskets, 1 << 16):
            lengths = 1 + random.poisson(9, span.stop - span.start)
            offsets = offsets_of(lengths)
            items = (_ITEMS * random.random(offsets[-1]) ** 3).astype(int)
            chosen = np.repeat((_PATTERNS * random.random(len(lengths)) ** 2).astype(int), lengths)
            places = np.arange(len(items)) - np.repeat(offsets[:-1], lengths)
            planted = (places < _PATTERN_LENGTH) & (random.random(len(items)) < 0.8)
            items[planted] = patterns[chosen[planted], places[planted]]
            lines = pc.binary_join(pa.ListArray.from_arrays(offsets, names.take(items)), ",")
            print(*lines.to_pylist(), sep="\n", file=file)
    return path


def _two_workers(folder: str, memory_limit: str = "auto") -> LocalCluster:
    return LocalCluster(
        host="127.0.0.1",
        n_workers=2,
        threads_per_worker=1,
        memory_limit=memory_limit,
        local_directory=folder,
        env={"KBR_THREADS": "1"},
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
    )


def _worker_figures(dask_worker) -> str:
    return (
        f"worker: peak {_peak_megabytes():,.0f} MB, {time.process_time():.0f} s of CPU, "
        f"{dask_worker.data.spilled_total.disk / 1e6:,.0f} MB on disk, "
        f"{dask_worker.transfer_outgoing_bytes_total / 1e6:,.0f} MB sent"
    )


def _peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6


def _loopback_bytes() -> int:
    return psutil.net_io_counters(pernic=True)["lo"].bytes_sent


if __name__ == "__main__":
    measure(int(sys.argv[1]), sys.argv[2])
