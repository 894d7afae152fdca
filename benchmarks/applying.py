"""Retesting beside arules' `interestMeasure`, and recommending beside a product of sparse matrices."""

import shutil
import subprocess
import tempfile
import tracemalloc
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from scipy import sparse

import kbr
from benchmarks.harness import Result, best_times
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable

# arules mines half of the baskets, and measures 100,000 of its rules in the rest. Only that is timed.
_INTEREST_MEASURE = """
suppressMessages(library(arules))
given <- commandArgs(TRUE)
baskets <- read.transactions(given[1], sep = " ", quote = "")
half <- length(baskets) %/% 2
limits <- list(support = as.numeric(given[2]), confidence = as.numeric(given[3]), minlen = 2, maxtime = 0)
rules <- head(apriori(baskets[1:half], limits, control = list(verbose = FALSE)), 100000)
later <- baskets[(half + 1):length(baskets)]
names <- c("support", "confidence", "lift")
taken <- system.time(measures <- interestMeasure(rules, names, later, reuse = FALSE))[["elapsed"]]
cat(taken, round(sum(measures$support) * length(later)))
write(rules, given[4], sep = ",", quote = TRUE, row.names = FALSE)
"""
_RETESTED = [("T10I4D100K.dat", 0.0005, 0.5), ("retail.dat", 0.0002, 0.2), ("chess.dat", 0.7, 0.9)]
_ROWS_A_BLOCK, _MOST = 1000, 5


def baskets_of(path: Path) -> list[list[int]]:
    return [list(map(int, line.split())) for line in path.read_text().splitlines()]


def retesting(path: Path, support: float, confidence: float) -> Result:
    with tempfile.TemporaryDirectory() as folder:
        script, saved = Path(folder, "measure.R"), Path(folder, "rules.csv")
        script.write_text(_INTEREST_MEASURE)
        command = ["Rscript", *map(str, [script, path, support, confidence, saved])]
        theirs, total = map(float, subprocess.run(command, capture_output=True, check=True).stdout.split())
        rules = kbr.read_rules(saved)
    baskets = baskets_of(path)
    later = baskets[len(baskets) // 2 :]
    (seconds,) = best_times(lambda: kbr.retest(rules, later).to_frame())
    # A rule with an item that the later baskets lack has no count, where arules gives it 0.
    is_same = np.nansum(kbr.retest(rules, later).rules.measure("count")) == total
    note = "the counts agree" if is_same else "THE COUNTS DIFFER"
    return Result(f"retest {len(rules):,} {path.stem} rules", seconds, "arules", theirs, 5, note=note)


def by_sparse_product(rules: RuleTable) -> np.ndarray:
    """The confidences of the best five items for each basket.

    Baskets times antecedents counts the items that they share, and a rule fires where that is all of its own.
    """

    def matrix(sets: Ragged) -> sparse.csr_array:
        shape = sets.size, len(rules.vocabulary)
        return sparse.csr_array((np.ones(len(sets.values), np.int8), sets.values, sets.offsets), shape)

    baskets, left = matrix(rules.data.rows), rules.sets.take(rules.antecedent)
    antecedents, lengths = matrix(left).T.tocsr(), left.lengths
    items, confidence, found = rules.sets.take(rules.consequent).values, rules.measure("confidence"), []
    for start in range(0, baskets.shape[0], _ROWS_A_BLOCK):
        block = baskets[start : start + _ROWS_A_BLOCK]
        shared = block @ antecedents
        entries = np.flatnonzero(shared.data == lengths[shared.indices])
        rows, fired = np.searchsorted(shared.indptr, entries, "right") - 1, shared.indices[entries]
        lacked = block.toarray()[rows, items[fired]] == 0
        rows, fired = rows[lacked], fired[lacked]
        order = np.lexsort((-confidence[fired], rows))
        cells = (rows * len(rules.vocabulary) + items[fired])[order]
        best = order[np.sort(np.unique(cells, return_index=True)[1])]
        places = np.arange(len(best)) - np.searchsorted(rows[best], rows[best])
        found.append(confidence[fired[best[places < _MOST]]])
    return np.concatenate(found)


def recommending(path: Path) -> Result:
    baskets = baskets_of(path)
    rules, answers = kbr.mine(baskets, support=0.0002, confidence=0.3, max_consequent=1), {}
    ours, theirs = best_times(
        lambda: answers.update(ours=rules.recommend(baskets).to_frame().confidence),
        lambda: answers.update(theirs=by_sparse_product(rules.table)),
    )
    tracemalloc.start()
    rules.recommend(baskets)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    note = "the answers agree" if np.array_equal(answers["ours"], answers["theirs"]) else "THE ANSWERS DIFFER"
    workload = f"recommend for {len(baskets):,} baskets from {len(rules):,} rules"
    return Result(workload, ours, "SciPy sparse product", theirs, 20, peak, note)


def run(data: Path) -> Iterator[Result]:
    kbr.warmup()
    for name, support, confidence in _RETESTED if shutil.which("Rscript") else ():
        yield retesting(data / "baskets" / name, support, confidence)
    yield recommending(data / "baskets" / "retail.dat")
