"""The miner: it lays out the data, shares the prefixes among threads, and watches the memory."""

from dataclasses import replace
from threading import Timer

import numpy as np

from kbr.core.gaps import GapLimit
from kbr.core.ordering import lexicographic_order
from kbr.core.ragged import Ragged, offsets_of
from kbr.core.sequences import PatternTable, SequenceData
from kbr.messages.errors import LimitError
from kbr.messages.text import counted
from kbr.mining.search import memory_refusal, search_remedies, tightening
from kbr.mining.sequential.growth import AT_MAX_LENGTH, DONE, OUT_OF_MEMORY, Limits, Room, Task, grow
from kbr.mining.sequential.matching import contained
from kbr.mining.sequential.projection import NO_LIMIT, Index, index_of
from kbr.options.sequences import SequenceOptions
from kbr.runtime.arrays import Counts, Ids, Ratios
from kbr.runtime.memory import memory_budget
from kbr.runtime.threads import run_tasks, stop_signal, thread_count

_MOST_ENTRIES = 10**9
_SECONDS_BEFORE_A_FORECAST = 1.0
_ROUGH_SAMPLE, _FINE_SAMPLE = 12, 128
_FORECAST_MARGIN = 3  # a forecast refuses only what is this far past the budget

_Grown = tuple[int, Counts, Ids, Counts]  # what `grow` returns
_Found = tuple[set[int], list[Ragged], list[Counts]]  # why tasks ended early, and their patterns and counts


def find_patterns(data: SequenceData, options: SequenceOptions, *, every: bool = False) -> PatternTable:
    """With `every`, all frequent patterns, whatever the kind in `options`."""
    if len(data.steps.values) > _MOST_ENTRIES:
        raise LimitError(f"The sequences have over {_MOST_ENTRIES:,} items in all. Mine a sample of them.")
    min_count = min(options.least_rows(data.size), data.size + 1)
    items = np.flatnonzero(data.baskets.item_counts >= min_count).astype(np.int32)
    limit = options.gap_limit
    index, closed = _index_of_items(data, items, limit), options.kind == "closed" and not every
    edges, counts = _Search(index, data.baskets.item_counts[items], min_count, options, closed).run()
    edges = Ragged(edges.offsets, 2 * items[edges.values >> 1] + (edges.values & 1))
    patterns = PatternTable(data, edges, counts, limit=limit).take(lexicographic_order(edges))
    if closed and index.is_gapped:
        # A pattern has no times, so under a limit on time it is sure to hold only runs of its own steps.
        most_steps = limit.steps if limit.steps and not limit.time else 1
        patterns = patterns.take(~contained(patterns.edges, patterns.counts, most_steps))
    if not len(patterns):
        best = int(data.baskets.item_counts.max())
        note = f"No item is frequent: the commonest is in {best:,} of {counted(data.size, 'sequence')}."
        return replace(patterns, notes=(f"{note} --min-count {best} would give a pattern.",))
    return patterns if options.min_inference is None else with_inference(patterns, options.min_inference)


def with_inference(patterns: PatternTable, least: int) -> PatternTable:
    supports = patterns.inference().inference_support
    if supports.max() < least:
        note = f"No pattern meets --min-inference. The highest inference support is {supports.max():,}."
        patterns = replace(patterns, notes=(note,))
    return patterns.take(supports >= least)


def _index_of_items(data: SequenceData, items: Ids, limit: GapLimit) -> Index:
    """The data with `items` alone, numbered afresh. A step left empty stays only where gaps count."""
    numbers = np.full(len(data.vocabulary), -1, np.int32)
    numbers[items] = np.arange(len(items))
    steps = data.steps.mapped(numbers)
    steps = steps.where(steps.values >= 0)
    limits_steps = limit.steps is not None and limit.steps + 1 < np.diff(data.starts).max(initial=0)
    if limits_steps or limit.time is not None:
        return index_of(steps, data.starts, data.reaches(limit))
    filled = steps.lengths > 0
    steps = Ragged(steps.offsets[np.append(filled, True)], steps.values)
    return index_of(steps, offsets_of(filled.view(np.uint8))[data.starts], None)


def _steps_of_search(index: Index, limits: Limits) -> float:
    """A bound on the search: for each sequence, its length times the number of patterns that it holds."""
    lengths = np.diff(index.step_starts[index.sequence_starts]).astype(float)
    every_subsequence = np.exp2(np.minimum(lengths, 60))
    short_subsequences = np.minimum(lengths + 1, 1000) ** min(limits.max_length, 60)
    return float(lengths @ np.minimum(every_subsequence, short_subsequences))


class _Search:
    def __init__(
        self, index: Index, item_counts: Counts, min_count: int, options: SequenceOptions, closed: bool
    ) -> None:
        self.index, self.options = index, options
        self.entries = Ragged.singles(index.edges >> 1).transposed(len(item_counts))
        self.items = np.argsort(-item_counts, kind="stable").astype(np.int32)
        longest = int(np.diff(index.step_starts[index.sequence_starts]).max(initial=0))
        most_ends = int(self.entries.lengths.max(initial=0))
        max_length = int(min(options.max_length or NO_LIMIT, NO_LIMIT))
        budget = float(memory_budget(options.max_memory))
        self.limits = Limits(int(min_count), max_length, longest, most_ends, closed, False, budget, 0)

    def run(self) -> tuple[Ragged, Counts]:
        outcomes, patterns, counts = self._attempt(self.limits)
        if AT_MAX_LENGTH in outcomes:
            outcomes, patterns, counts = self._attempt(self.limits._replace(cautious=True))
        if OUT_OF_MEMORY in outcomes:
            raise self._refusal()
        return Ragged.stacked(patterns), np.concatenate(counts)

    def _refusal(self) -> LimitError:
        is_compared = self.limits.closed and self.index.is_gapped
        patterns = "patterns to compare under a limit on gaps" if is_compared else "patterns"
        remedies = search_remedies(self.options) + tightening("--max-gap", self.options.max_gap, 0)
        remedies += [] if self.options.kind == "closed" else ["ask for --kind closed"]
        reached = f"at a count of {self.limits.min_count:,} there are too many {patterns}"
        return memory_refusal(int(self.limits.budget), reached, self.options, remedies)

    def _attempt(self, limits: Limits) -> _Found:
        growing, stop = grow.sized(_steps_of_search(self.index, limits)), stop_signal()
        tasks, outcomes = self._tasks(), set[int]()
        spent = np.zeros(len(tasks))

        def search(limits: Limits, task: Task, spent: Ratios) -> _Grown:
            room = Room.of(self.index, self.entries, limits)
            return growing(self.index, self.entries, limits, task, room, spent, stop)

        def work(limits: Limits, task: Task, spent: Ratios) -> tuple[Ragged, Counts]:
            outcome, offsets, edges, counts = search(limits, task, spent)
            if outcome != DONE:
                outcomes.add(outcome)
                stop[0] = True
            return Ragged(offsets, edges), counts

        def foresee() -> None:
            """A sample sees far sooner that a search cannot fit. A rough one says whether to take it."""
            whole = Task(0, self.items, 0, 1)
            rough = limits._replace(sample=_ROUGH_SAMPLE, budget=limits.budget / _FORECAST_MARGIN)
            if search(rough, whole, np.zeros(1))[0] != DONE:
                fine = limits._replace(sample=_FINE_SAMPLE, budget=limits.budget * _FORECAST_MARGIN)
                work(fine, whole, np.zeros(1))

        timer = Timer(_SECONDS_BEFORE_A_FORECAST, foresee)
        timer.start()
        try:
            found = run_tasks(lambda task: work(limits, task, spent), tasks, "Mining sequences", stop)
        finally:
            timer.cancel()
            stop[0] = True
        return outcomes, [patterns for patterns, _ in found], [counts for _, counts in found]

    def _tasks(self) -> list[Task]:
        """The commonest items are each shared by all threads. The others go to the tasks in turn."""
        threads = thread_count()
        common, others = np.split(self.items, [2 * threads])
        groups = max(1, min(len(others), 16 * threads))
        work = [(common[[rank]], part, threads) for rank in range(len(common)) for part in range(threads)]
        work += [(others[group::groups].copy(), 0, 1) for group in range(groups)]
        return [Task(number, *share) for number, share in enumerate(work)]
