"""What the threads of one search have found so far, so that they stop before memory runs out."""

from typing import NamedTuple

import numpy as np

from kbr.mining.search import BYTES_A_SET, BYTES_AN_ENTRY, Search
from kbr.runtime.arrays import Counts, Flags
from kbr.runtime.kernels import helper
from kbr.runtime.threads import stop_signal

# The columns of `SharedBudget.found`: the number of sets, their items in all, and the greatest length.
SETS, ENTRIES, LONGEST = range(3)

_CACHE_LINE = 8  # Each task has this many numbers to itself, so that threads do not slow each other.
_SETS_BETWEEN_CHECKS = 4096  # a power of two


class SharedBudget(NamedTuple):
    """The limits of a search in a form that kernels can read, and what each of its tasks has found."""

    min_count: int
    max_length: int
    fatal_length: int  # A set of this length stops the search.
    most_bytes: int
    found: Counts  # a line for each task
    stop: Flags

    @classmethod
    def of(cls, search: Search, task_count: int, fatal_length: int) -> "SharedBudget":
        found = np.zeros((task_count, _CACHE_LINE), np.int64)
        return cls(search.min_count, search.max_length, fatal_length, search.set_budget, found, stop_signal())

    @property
    def tasks(self) -> range:
        return range(len(self.found))

    @property
    def is_exceeded(self) -> bool:
        """Whether the search was stopped, or found more than fits in memory."""
        return bool(self.stop[0]) or _bytes_found(self.found) > self.most_bytes

    @property
    def set_count(self) -> int:
        return int(self.found[:, SETS].sum())

    @property
    def longest(self) -> int:
        return int(self.found[:, LONGEST].max())


@helper
def record_sets(budget: SharedBudget, task: int, length: int, sets: int) -> bool:
    """Record that a task found more sets of one length, and return whether the search may go on."""
    budget.found[task, SETS] += sets
    budget.found[task, ENTRIES] += sets * length
    budget.found[task, LONGEST] = max(budget.found[task, LONGEST], length)
    check_is_due = budget.found[task, SETS] & (_SETS_BETWEEN_CHECKS - 1) < sets
    if length >= budget.fatal_length or (check_is_due and _bytes_found(budget.found) > budget.most_bytes):
        budget.stop[0] = True
    return not budget.stop[0]


@helper
def _bytes_found(found: Counts) -> int:
    """The memory that the sets of all tasks will take."""
    total = 0
    for task in range(len(found)):
        total += found[task, SETS] * BYTES_A_SET + found[task, ENTRIES] * BYTES_AN_ENTRY
    return total
