"""Closed item sets beside PyFIM, from lists of baskets to a result that Python can use."""

from collections.abc import Iterator
from functools import partial
from math import prod
from pathlib import Path

import fim

import kbr
from benchmarks.harness import Result, best_times
from kbr.measures.interest import least_count

SUPPORTS = {"mushroom": 0.01, "chess": 0.5, "retail": 0.0001, "T10I4D100K": 0.0002}
MINERS = {"fpgrowth": fim.fpgrowth, "eclat": fim.eclat}


def run(data: Path) -> Iterator[Result]:
    results = [_beside_pyfim(data / f"baskets/{name}.dat", support) for name, support in SUPPORTS.items()]
    yield from results
    ours = prod(result.seconds for result in results) ** (1 / len(results))
    theirs = prod(result.peer_seconds or 0 for result in results) ** (1 / len(results))
    yield Result("closed item sets, geometric mean", ours, "PyFIM", theirs, 2)


def _beside_pyfim(path: Path, support: float) -> Result:
    """PyFIM's time is that of its faster miner on this workload."""
    baskets = [list(map(int, line.split())) for line in path.read_text().splitlines()]
    count = least_count(support, len(baskets))

    def ours() -> object:
        return kbr.mine_itemsets(baskets, min_count=count, kind="closed").to_frame()

    peers = {
        name: partial(miner, baskets, target="c", supp=-count, report="a") for name, miner in MINERS.items()
    }
    seconds, *peer_seconds = best_times(ours, *peers.values())
    best, name = min(zip(peer_seconds, peers, strict=True))

    found = kbr.mine_itemsets(baskets, min_count=count, kind="closed").table.counts
    expected = sorted(rows for _, rows in peers[name]())
    if (
        sorted(found[found < len(baskets)].tolist()) != expected
    ):  # PyFIM leaves out a set that is in every row
        raise AssertionError(f"{path.name}: the closed sets differ from PyFIM's")
    workload = f"closed item sets, {path.stem} at {support}"
    return Result(workload, seconds, f"PyFIM {name}", best, 1, note=f"{len(found):,} sets")
