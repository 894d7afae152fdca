"""What the threads of one search have found so far, so that they stop before memory runs out."""

from typing import NamedTuple

import numpy as np

from kbr.mining.search import BYTES_A_SET, BYTES_AN_ENTRY, Search
from kbr.runtime.arrays import Counts, Flags
from kbr.runtime.kernels import helper
from kbr.runtime.threads import stop_signal

SETS, ENTRIES, LONGEST = range(3)


class Ledger(NamedTuple):
    min_count: int
    max_length: int
    fatal_length: int  # a set this long stops the search
    budget: int
    found: Counts  # for each task, a cache line that starts with SETS, ENTRIES and LONGEST
    stop: Flags

    @classmethod
    def of(cls, search: Search, tasks: int, fatal_length: int) -> "Ledger":
        found = np.zeros((tasks, 8), np.int64)
        return cls(search.min_count, search.max_length, fatal_length, search.set_budget, found, stop_signal())

    @property
    def tasks(self) -> range:
        return range(len(self.found))

    @property
    def is_overdrawn(self) -> bool:
        return bool(self.stop[0]) or _spent(self.found) > self.budget

    @property
    def set_count(self) -> int:
        return int(self.found[:, SETS].sum())

    @property
    def longest(self) -> int:
        return int(self.found[:, LONGEST].max())


@helper
def account(ledger: Ledger, task: int, length: int, sets: int) -> bool:
    """Count more sets of one length. Returns whether the search may go on."""
    ledger.found[task, SETS] += sets
    ledger.found[task, ENTRIES] += sets * length
    ledger.found[task, LONGEST] = max(ledger.found[task, LONGEST], length)
    is_due = ledger.found[task, SETS] & 4095 < sets
    if length >= ledger.fatal_length or (is_due and _spent(ledger.found) > ledger.budget):
        ledger.stop[0] = True
    return not ledger.stop[0]


@helper
def _spent(found: Counts) -> int:
    total = 0
    for task in range(len(found)):
        total += found[task, SETS] * BYTES_A_SET + found[task, ENTRIES] * BYTES_AN_ENTRY
    return total
