"""Closed item sets beside PyFIM, from lists of baskets to a result that Python can use."""

from collections.abc import Iterator
from pathlib import Path

import kbr
from benchmarks.harness import Result
from benchmarks.pyfim import beside_pyfim
from benchmarks.workloads import Workload
from kbr.measures.interest import least_count


def run(data: Path) -> Iterator[Result]:
    yield from beside_pyfim(
        data,
        lambda workload: f"closed item sets: {workload.name} {workload.closed_support:g}",
        _kbr,
        _pyfim,
        _check,
    )


def _kbr(workload: Workload):
    return kbr.mine_itemsets(workload.baskets, support=workload.closed_support, kind="closed").to_frame()


def _pyfim(miner, workload: Workload):
    count = least_count(workload.closed_support, len(workload.baskets))
    return miner(workload.baskets, target="c", supp=-count, report="a")


def _check(workload: Workload, ours, theirs) -> None:
    """PyFIM leaves out a set that is in every row."""
    counts = ours["count"][ours["count"] < len(workload.baskets)]
    assert sorted(counts) == sorted(count for _, count in theirs), workload.name
