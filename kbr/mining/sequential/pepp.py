"""The miner of sequential patterns, which lays out the data, runs the search and limits its memory."""

from dataclasses import replace
from math import inf
from threading import Timer
from typing import NamedTuple

import numpy as np

from kbr.core.gaps import GapLimit
from kbr.core.ordering import lexicographic_order
from kbr.core.ragged import Ragged, offsets_of
from kbr.core.sequences import PatternTable, SequenceData
from kbr.messages.errors import LimitError
from kbr.messages.text import counted
from kbr.mining.search import memory_refusal, search_remedies, tightening
from kbr.mining.sequential.growth import (
    AT_MAX_LENGTH,
    DONE,
    OUT_OF_MEMORY,
    TOO_MUCH_WORK,
    GrowthLimits,
    GrowthScratch,
    GrowthTask,
    grow,
)
from kbr.mining.sequential.matching import contained
from kbr.mining.sequential.projection import NO_LIMIT, SequenceIndex
from kbr.options.sequences import SequenceOptions
from kbr.runtime.arrays import Counts, Flags, Ids, Ratios
from kbr.runtime.memory import memory_budget
from kbr.runtime.threads import run_tasks, stop_signal, thread_count

_MOST_ENTRIES = 10**9
_SECONDS_BEFORE_A_FORECAST = 1.0
_ROUGH_SAMPLE, _FINE_SAMPLE = 12, 128
_FORECAST_MARGIN = 3  # A forecast refuses only a search that would need this many times the budget.


def find_patterns(data: SequenceData, options: SequenceOptions, *, every: bool = False) -> PatternTable:
    """The patterns that `options` ask for, in sort order. With `every`, all frequent ones, of any kind."""
    if len(data.steps.values) > _MOST_ENTRIES:
        raise LimitError(f"The sequences have over {_MOST_ENTRIES:,} items in all. Mine a sample of them.")
    min_count = min(options.least_rows(data.size), data.size + 1)
    item_counts = data.baskets.item_counts
    items = np.flatnonzero(item_counts >= min_count).astype(np.int32)
    limit = options.gap_limit
    index = _index_of_items(data, items, limit)
    closed = options.kind == "closed" and not every

    found, counts = _PatternSearch(index, item_counts[items], min_count, options, closed).run()
    edges = Ragged(found.offsets, 2 * items[found.values >> 1] + (found.values & 1))  # with the data's ids
    patterns = PatternTable(data, edges, counts, limit=limit).take(lexicographic_order(edges))
    if closed and index.has_gap_limit:
        # A pattern has no times, so under a limit on time it is sure to hold only runs of its own steps.
        most_steps = limit.steps if limit.steps and not limit.time else 1
        patterns = patterns.take(~contained(patterns.edges, patterns.counts, most_steps))
    if not len(patterns):
        best = int(item_counts.max())
        note = f"No item is frequent: the commonest is in {best:,} of {counted(data.size, 'sequence')}."
        return replace(patterns, notes=(f"{note} --min-count {best} would give a pattern.",))
    return patterns if options.min_inference is None else with_inference(patterns, options.min_inference)


def with_inference(patterns: PatternTable, least: int) -> PatternTable:
    """The patterns whose inference support is at least `least`, with a note if there are none."""
    supports = patterns.inference().inference_support
    if supports.max() < least:
        note = f"No pattern meets --min-inference. The highest inference support is {supports.max():,}."
        patterns = replace(patterns, notes=(note,))
    return patterns.take(supports >= least)


def _index_of_items(data: SequenceData, items: Ids, limit: GapLimit) -> SequenceIndex:
    """Index the data with only `items` in it, which are numbered from 0.

    A step that is left empty still takes room in a gap. It is dropped if no gap can exceed the limit.
    """
    numbers = np.full(len(data.vocabulary), -1, np.int32)
    numbers[items] = np.arange(len(items))
    steps = data.steps.mapped(numbers)
    steps = steps.where(steps.values >= 0)
    limits_steps = limit.steps is not None and limit.steps + 1 < np.diff(data.starts).max(initial=0)
    if limits_steps or limit.time is not None:
        return SequenceIndex.of(steps, data.starts, data.reaches(limit))
    is_filled = steps.lengths > 0
    steps = Ragged(steps.offsets[np.append(is_filled, True)], steps.values)
    return SequenceIndex.of(steps, offsets_of(is_filled.view(np.uint8))[data.starts], None)


class _Grown(NamedTuple):
    """What one task found, and why it ended."""

    outcome: int
    work: int
    patterns: Ragged
    counts: Counts


class _PatternSearch:
    """Runs the kernel `grow` over an index on every core."""

    def __init__(
        self,
        index: SequenceIndex,
        item_counts: Counts,
        min_count: int,
        options: SequenceOptions,
        closed: bool,
    ) -> None:
        self._index, self._options = index, options
        self._entries = Ragged.singles(index.edges >> 1).transposed(len(item_counts))
        self._commonest_first = np.argsort(-item_counts, kind="stable").astype(np.int32)
        self._whole = GrowthTask(0, self._commonest_first, 0, 1)
        sequence_lengths = np.diff(index.step_starts[index.sequence_starts])
        self._limits = GrowthLimits(
            min_count=int(min_count),
            max_length=int(min(options.max_length or NO_LIMIT, NO_LIMIT)),
            longest=int(sequence_lengths.max(initial=0)),
            most_ends=int(self._entries.lengths.max(initial=0)),
            closed=closed,
            cautious=False,
            budget=float(memory_budget(options.max_memory)),
            sample=0,
            most_work=inf,
        )

    def run(self) -> tuple[Ragged, Counts]:
        """The patterns and their counts, in no set order. Raises `LimitError` if they would not fit."""
        results = self._search(self._limits)
        if any(result.outcome == AT_MAX_LENGTH for result in results):
            results = self._search(self._limits._replace(cautious=True))
        if any(result.outcome == OUT_OF_MEMORY for result in results):
            raise self._refusal()
        patterns = Ragged.stacked([result.patterns for result in results])
        return patterns, np.concatenate([result.counts for result in results])

    def _search(self, limits: GrowthLimits) -> list[_Grown]:
        return self._search_if_small(limits) or self._search_on_every_core(limits)

    def _search_if_small(self, limits: GrowthLimits) -> list[_Grown] | None:
        """Search uncompiled, or give None as soon as the work is known to be too large for that.

        Only the work of the single items is known beforehand, so the kernel counts the rest as it goes.
        """
        reaches = self._index.reaches
        grow.charge(float((reaches - np.arange(len(reaches))).sum()))  # Each item scans the entries ahead.
        if grow.steps_left <= 0:
            return None
        limits = limits._replace(most_work=grow.steps_left)
        result = self._run_task(limits, self._whole, np.zeros(1), stop_signal())
        grow.charge(result.work)
        return None if result.outcome == TOO_MUCH_WORK else [result]

    def _search_on_every_core(self, limits: GrowthLimits) -> list[_Grown]:
        """Run every task. The first that ends early stops the others.

        If the search takes over a second, a forecast starts beside it, and may stop it too.
        """
        tasks, stop = self._tasks(), stop_signal()
        spent = np.zeros(len(tasks))
        bad_forecasts: list[_Grown] = []

        def work(task: GrowthTask) -> _Grown:
            result = self._run_task(limits, task, spent, stop)
            if result.outcome != DONE:
                stop[0] = True
            return result

        def forecast() -> None:
            result = self._forecast(limits, stop)
            if result.outcome != DONE:
                bad_forecasts.append(result)
                stop[0] = True

        timer = Timer(_SECONDS_BEFORE_A_FORECAST, forecast)
        timer.start()
        try:
            return run_tasks(work, tasks, "Mining sequences", stop) + bad_forecasts
        finally:
            timer.cancel()
            stop[0] = True

    def _forecast(self, limits: GrowthLimits, stop: Flags) -> _Grown:
        """Search a sample of the patterns, which shows far sooner that the whole search cannot fit.

        A rough sample first tells whether the fine one is worth taking.
        """
        rough = limits._replace(sample=_ROUGH_SAMPLE, budget=limits.budget / _FORECAST_MARGIN)
        result = self._run_task(rough, self._whole, np.zeros(1), stop)
        if result.outcome == DONE:
            return result
        fine = limits._replace(sample=_FINE_SAMPLE, budget=limits.budget * _FORECAST_MARGIN)
        return self._run_task(fine, self._whole, np.zeros(1), stop)

    def _run_task(self, limits: GrowthLimits, task: GrowthTask, spent: Ratios, stop: Flags) -> _Grown:
        scratch = GrowthScratch.of(self._index, self._entries.size, limits)
        run = grow.sized(inf) if limits.most_work == inf else grow.uncompiled
        outcome, work, offsets, edges, counts = run(
            self._index, self._entries, limits, task, scratch, spent, stop
        )
        return _Grown(outcome, work, Ragged(offsets, edges), counts)

    def _tasks(self) -> list[GrowthTask]:
        """Split the search by first item. The commonest start so many patterns that each is split too."""
        threads = thread_count()
        common, others = np.split(self._commonest_first, [2 * threads])
        tasks: list[GrowthTask] = []
        for rank in range(len(common)):
            for part in range(threads):
                tasks.append(GrowthTask(len(tasks), common[[rank]], part, threads))
        groups = max(1, min(len(others), 16 * threads))
        for group in range(groups):
            tasks.append(GrowthTask(len(tasks), others[group::groups].copy(), 0, 1))
        return tasks

    def _refusal(self) -> LimitError:
        """The error for a search whose patterns would not fit in memory, with what would help."""
        is_compared = self._limits.closed and self._index.has_gap_limit
        patterns = "patterns to compare under a limit on gaps" if is_compared else "patterns"
        remedies = search_remedies(self._options) + tightening("--max-gap", self._options.max_gap, 0)
        if self._options.kind != "closed":
            remedies.append("ask for --kind closed")
        reached = f"at a count of {self._limits.min_count:,} there are too many {patterns}"
        return memory_refusal(int(self._limits.budget), reached, self._options, remedies)
