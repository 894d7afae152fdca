"""The canonical basis beside caspailleur, from lists of baskets to a DataFrame."""

from collections.abc import Iterator
from functools import partial
from importlib.util import find_spec
from pathlib import Path

import kbr
from benchmarks.harness import Result, best_times
from benchmarks.workloads import Baskets, fimi
from kbr.measures.interest import least_count

WORKLOADS = [("mushroom", 0.4), ("mushroom", 0.3), ("chess", 0.9)]


def run(data: Path) -> Iterator[Result]:
    for name, support in WORKLOADS:
        baskets = fimi(data, name)
        count = least_count(support, len(baskets))
        basis = kbr.mine(baskets, min_count=count, basis="canonical")
        workload, ours = (
            f"canonical basis of {len(basis):,} rules: {name} {support:g}",
            partial(_kbr, baskets, count),
        )
        if not find_spec("caspailleur"):
            yield Result(workload, *best_times(ours))
            continue
        theirs = partial(
            _caspailleur, {str(row): set(map(str, items)) for row, items in enumerate(baskets)}, count
        )
        premises = {frozenset(int(item.value) for item in rule.antecedent) for rule in basis}
        # On mushroom at 0.3 it has a premise too many, which lacks the closure of another within it.
        listed = {frozenset(map(int, each)) for each in theirs()["premise"]}
        note = f"premises that only it has: {len(listed - premises)}; only kbr: {len(premises - listed)}"
        seconds, peer_seconds = best_times(ours, theirs)
        yield Result(workload, seconds, "caspailleur", peer_seconds, 5, note=note)


def _kbr(baskets: Baskets, count: int):
    return kbr.mine(baskets, min_count=count, basis="canonical").to_frame()


def _caspailleur(baskets: dict[str, set[str]], count: int):
    from caspailleur import mine_implications
    from skmine.itemsets import LCM

    # Its miner checks its input by a method that scikit-learn has dropped, and mlxtend needs a later release.
    LCM._validate_data = lambda *_, **__: None
    return mine_implications(baskets, "Canonical", to_compute=["premise", "conclusion"], min_support=count)
