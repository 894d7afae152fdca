"""From lists of baskets to a DataFrame of rules, beside PyFIM, rusket and mlxtend."""

import multiprocessing
import resource
import time
import warnings
from collections.abc import Callable, Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import kbr
from benchmarks.harness import Result, best_times
from benchmarks.pyfim import beside_pyfim
from benchmarks.workloads import Workload, fimi
from kbr.measures.interest import least_count

PEER_SECONDS, PEER_BYTES = 15, 12 * 2**30


def run(data: Path) -> Iterator[Result]:
    ours = partial(_kbr, max_consequent=1)
    yield from beside_pyfim(data, lambda workload: f"one-item consequents: {workload}", ours, _pyfim, _check)
    yield from _all_rules(Workload("chess", fimi(data, "chess"), 0.8, 0.9, 0.8))
    yield from _all_rules(Workload("T10I4D100K", fimi(data, "T10I4D100K"), 0.002, 0.5, 0.002))


def _check(workload: Workload, ours, theirs) -> None:
    assert len(ours) == len(theirs), workload.name


def _all_rules(workload: Workload) -> Iterator[Result]:
    (seconds,), count = best_times(partial(_kbr, workload)), len(_kbr(workload))
    for name, peer in (("rusket", _rusket), ("mlxtend", _mlxtend)):
        if not find_spec(name):
            continue
        peer_seconds, found = _within_limits(peer, workload)
        note = "the peer did not finish" if found is None else f"{count:,} rules"
        note += f"; the peer found {found:,}" if found not in (None, count) else ""
        yield Result(f"all rules: {workload}", seconds, name, peer_seconds, note=note)


def _kbr(workload: Workload, **options: int):
    return kbr.mine(
        workload.baskets, support=workload.support, confidence=workload.confidence, **options
    ).to_frame()


def _pyfim(miner, workload: Workload):
    count, percent = least_count(workload.support, len(workload.baskets)), 100 * workload.confidence
    return miner(workload.baskets, target="r", supp=-count, conf=percent, zmin=2, report="aC", mode="o")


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
    mine(Workload("warm-up", [[1, 2], [1, 2], [3]], 0.5, 0.5, 0.5))
    sender.send("ready")
    start = time.perf_counter()
    try:
        found = mine(workload)
    except MemoryError:
        return
    sender.send((time.perf_counter() - start, found))
