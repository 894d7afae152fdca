"""From lists of baskets to a DataFrame of rules, beside PyFIM, rusket and mlxtend."""

import multiprocessing
import resource
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from statistics import geometric_mean

import kbr
from benchmarks.harness import Result, best_times
from benchmarks.workloads import Workload, held_out_workloads, other_workloads, public_workloads
from kbr.measures.interest import least_count

PEER_SECONDS, PEER_BYTES = 40, 12 * 2**30


def run(data: Path) -> Iterator[Result]:
    workloads = [*public_workloads(data), *other_workloads(data), *held_out_workloads(data)]
    results = []
    for workload in workloads:
        ours, theirs = partial(_kbr, workload, max_consequent=1), partial(_pyfim, workload)
        assert len(ours()) == len(theirs())
        seconds, peer_seconds = best_times(ours, theirs, repeats=9)
        results.append(Result(f"one-item consequents: {workload}", seconds, "PyFIM", peer_seconds, 2))
        yield results[-1]
    for name, some in (
        ("public four", results[:4]),
        ("held-out three", results[-3:]),
        ("all twelve", results),
    ):
        seconds, peer_seconds = (
            geometric_mean(times) for times in zip(*((r.seconds, r.peer_seconds) for r in some), strict=True)
        )
        yield Result(f"one-item consequents: geometric mean, {name}", seconds, "PyFIM", peer_seconds, 4)
    for workload in workloads:
        yield from _all_rules(workload)


def _all_rules(workload: Workload) -> Iterator[Result]:
    (seconds,), count = best_times(partial(_kbr, workload)), len(_kbr(workload))
    for name, peer, target in (("rusket", _rusket, 20), ("mlxtend", _mlxtend, 75)):
        peer_seconds, found = _within_limits(peer, workload)
        note = "the peer did not finish" if found is None else f"{count:,} rules"
        note += f"; the peer found {found:,}" if found not in (None, count) else ""
        yield Result(
            f"all rules: {workload}", seconds, name, peer_seconds, peer_seconds and target, note=note
        )


def _kbr(workload: Workload, **options: int):
    return kbr.mine(
        workload.baskets, support=workload.support, confidence=workload.confidence, **options
    ).to_frame()


def _pyfim(workload: Workload):
    import fim

    count, percent = least_count(workload.support, len(workload.baskets)), 100 * workload.confidence
    return fim.fpgrowth(
        workload.baskets, target="r", supp=-count, conf=percent, zmin=2, report="aC", mode="o"
    )


def _rusket() -> Callable[[Workload], int]:
    import rusket

    def mine(workload: Workload) -> int:
        frequent = rusket.fpgrowth(rusket.from_transactions(workload.baskets), min_support=workload.support)
        rows = len(workload.baskets)
        return len(
            rusket.association_rules(frequent, rows, metric="confidence", min_threshold=workload.confidence)
        )

    return mine


def _mlxtend() -> Callable[[Workload], int]:
    import pandas as pd
    from mlxtend.frequent_patterns import association_rules, fpgrowth
    from mlxtend.preprocessing import TransactionEncoder

    def mine(workload: Workload) -> int:
        table = pd.DataFrame(TransactionEncoder().fit_transform(workload.baskets))
        frequent = fpgrowth(table, min_support=workload.support)
        return len(association_rules(frequent, len(table), min_threshold=workload.confidence))

    return mine


def _within_limits(peer: Callable, workload: Workload) -> tuple[float | None, int | None]:
    """One run of a peer, in a process of its own, since it may run out of time or memory."""
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_time_peer, args=(peer, workload, sender))
    process.start()
    sender.close()
    try:
        receiver.recv()
        return receiver.recv() if receiver.poll(PEER_SECONDS) else (None, None)
    except EOFError:
        return None, None
    finally:
        process.kill()


def _time_peer(peer: Callable, workload: Workload, sender) -> None:
    warnings.simplefilter("ignore")
    resource.setrlimit(resource.RLIMIT_AS, (PEER_BYTES, PEER_BYTES))
    mine = peer()
    mine(Workload("warm-up", [[1, 2], [1, 2], [3]], 0.5, 0.5))
    sender.send("ready")
    start = time.perf_counter()
    try:
        found = mine(workload)
    except MemoryError:
        return
    sender.send((time.perf_counter() - start, found))
