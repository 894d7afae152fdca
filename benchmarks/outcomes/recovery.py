"""How many planted groups are among the first eight results, and how long the list is."""

import time
from collections.abc import Iterator
from pathlib import Path
from typing import get_args

import numpy as np

import kbr
from benchmarks.harness import Result
from benchmarks.outcomes import peers
from benchmarks.outcomes.planted import KNOWLEDGE, PlantedOutcome, Twist, planted_outcome

# The search was developed on seeds 1 to 5.
_SEEDS = range(100, 120)
_SEEDS_OF_A_TWIST = range(200, 205)
_SEEDS_OF_PEERS = 5


def run(data: Path) -> Iterator[Result]:
    for twist in get_args(Twist):
        for is_numeric in (False, True):
            seeds = _SEEDS if twist == "plain" else _SEEDS_OF_A_TWIST
            tables = [planted_outcome(seed, is_numeric, twist) for seed in seeds]
            start = time.perf_counter()
            lists = list(map(found_rows, tables))
            seconds = (time.perf_counter() - start) / len(tables)
            note = f"{_recovered(tables, [rows[:8] for rows in lists])}, {sum(map(len, lists))} listed"
            residuals = [peers.residuals_of_known(table.frame) for table in tables[:_SEEDS_OF_PEERS]]
            note += f"; tree {_recovered(tables, list(map(peers.tree_nodes, residuals)))}"
            if twist == "plain":
                note += f"; pysubgroup {_recovered(tables, list(map(peers.beam_subgroups, residuals)))}"
            yield Result(
                f"planted groups, {twist}, {'number' if is_numeric else 'yes or no'}", seconds, note=note
            )


def found_rows(table: PlantedOutcome) -> list[np.ndarray]:
    """The rows of each finding."""
    result = kbr.discover(table.frame, kbr.parse_knowledge(KNOWLEDGE), target="y")
    return [result.run.feature_table.holding_all(finding.antecedent) for finding in result.findings]


def _recovered(tables: list[PlantedOutcome], lists: list[list[np.ndarray]]) -> str:
    return f"{sum(map(PlantedOutcome.recovered_by, tables, lists))} of {6 * len(lists)}"
