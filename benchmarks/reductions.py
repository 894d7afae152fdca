"""Each reduction against the time of mining, and `improvement` against arules' `is.redundant`."""

import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

import kbr
from benchmarks.harness import Result, best_times
from kbr.io.inputs import read_input
from kbr.knowledge.grounding import ground
from kbr.mining.rules import rules_of
from kbr.options.mining import MineOptions
from kbr.options.reading import ReadOptions
from kbr.pruning.reductions.chain import REDUCTIONS, reduce_rules

# arules mines the rules itself, and saves them with its verdicts. Only `is.redundant` is timed.
_IS_REDUNDANT = """
suppressMessages(library(arules))
given <- commandArgs(TRUE)
baskets <- read.transactions(given[1], sep = trimws(given[2]), quote = "")
limits <- list(support = as.numeric(given[3]), confidence = as.numeric(given[4]), maxlen = 99, maxtime = 0)
rules <- apriori(baskets, limits, control = list(verbose = FALSE))
cat(system.time(quality(rules)$arules <- as.numeric(is.redundant(rules)))[["elapsed"]])
write(rules, given[5], sep = ",", quote = TRUE, row.names = FALSE)
"""
_AGAINST_ARULES = [("groceries.csv", 0.001, 0.2), ("chess.dat", 0.7, 0.9), ("mushroom.dat", 0.2, 0.8)]


def judged_by_arules(baskets: Path, support: float, confidence: float) -> tuple[kbr.Rules, float]:
    """arules' rules, whose measure `arules` is 1 for the redundant ones, and its time to find those."""
    separator = "," if baskets.suffix == ".csv" else " "
    with tempfile.TemporaryDirectory() as folder:
        script, saved = Path(folder, "judge.R"), Path(folder, "rules.csv")
        script.write_text(_IS_REDUNDANT)
        command = ["Rscript", *map(str, [script, baskets, separator, support, confidence, saved])]
        seconds = subprocess.run(command, capture_output=True, text=True, check=True).stdout
        return kbr.read_rules(saved), float(seconds)


def disagreements(rules: kbr.Rules) -> int:
    ours = reduce_rules(rules.table, ["improvement"]).by >= 0
    return np.count_nonzero(ours != (rules.measure("arules") == 1))


def run(data: Path) -> Iterator[Result]:
    chess = read_input(data / "baskets/chess.dat", ReadOptions())
    mine = partial(rules_of, chess, MineOptions(support=0.7, confidence=0.9))
    rules, (mining,) = mine(), best_times(mine)
    theory = ground(kbr.parse_knowledge("[52] <-> [58]\n[29] <-> [40]"), rules.vocabulary)
    for name in REDUCTIONS:
        (seconds,) = best_times(partial(reduce_rules, rules, [name], theory=theory), repeats=3)
        target = None if name in ("significant", "metarules") else 0.2  # these test and read rows
        yield Result(f"--reduce {name}, {len(rules):,} chess rules", seconds, "mining them", mining, target)

    for name, support, confidence in _AGAINST_ARULES if shutil.which("Rscript") else ():
        judged, theirs = judged_by_arules(data / "baskets" / name, support, confidence)
        (seconds,) = best_times(partial(reduce_rules, judged.table, ["improvement"]))
        workload = f"--reduce improvement, {len(judged):,} {Path(name).stem} rules from arules"
        note = f"{disagreements(judged):,} verdicts differ"
        yield Result(workload, seconds, "arules is.redundant", theirs, 10, note=note)
