"""Sequences of item sets: the data, and the patterns and rules found in them."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import pairwise
from typing import TYPE_CHECKING

import numpy as np

from kbr.core.dataset import LocalDataset, Reading
from kbr.core.encoding import OWN_BINS, Binning
from kbr.core.gaps import NO_GAP_LIMIT, Duration, GapLimit
from kbr.core.inference import Inference, inference_of
from kbr.core.items import Item
from kbr.core.ragged import Ragged, offsets_of
from kbr.core.rules import Annotations
from kbr.core.vocabulary import Vocabulary, gather
from kbr.messages.errors import InputError, did_you_mean
from kbr.runtime.arrays import Counts, Ids, Ratios, Selection

if TYPE_CHECKING:
    import pyarrow as pa

_ROUNDING_OF_TIMES = 5e-7  # A float holds the seconds since 1970 only to about this.


@dataclass(frozen=True, eq=False)
class SequenceData:
    """Sequence `s` is the steps from `starts[s]` up to `starts[s + 1]`. A step is a set, maybe empty."""

    vocabulary: Vocabulary
    steps: Ragged
    starts: Counts
    reading: Reading
    times: Ratios | None = None  # of each step, ascending within a sequence; None if the log has only order
    has_clock: bool = False  # whether the times are seconds, and not plain numbers in the log's own unit
    case_ids: "pa.Array | None" = None  # the user's name for each sequence, if the input names them
    # Makes `case_columns` under what a run asks of them. Mining needs none, and must not fail for their sake.
    read_case_columns: Callable[[Binning], LocalDataset | None] | None = None
    # Given one of those columns, the step at which each sequence first has a value in it.
    first_steps_with: Callable[[str], Counts] | None = None

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @classmethod
    def without_events(cls, vocabulary: Vocabulary, size: int, reading: Reading) -> "SequenceData":
        """A stand-in for a log that is not at hand, of which only some items and the size are known."""
        return cls(vocabulary, Ragged.of([]), np.zeros(size + 1, np.int64), reading)

    @property
    def has_events(self) -> bool:
        return self.steps.size > 0

    def with_items(self, items: Iterable[Item]) -> "SequenceData":
        """The same sequences over a vocabulary that also has `items`, even if no step holds them."""
        missing = Vocabulary.of(item for item in items if self.vocabulary.find(item) is None)
        if not len(missing):
            return self
        attributes, values = (
            [*self.vocabulary.attributes, *missing.attributes],
            [*self.vocabulary.values, *missing.values],
        )
        vocabulary, ids, _ = gather(attributes, values, "keep")
        return replace(self, vocabulary=vocabulary, steps=self.steps.mapped(ids))

    @cached_property
    def case_columns(self) -> LocalDataset | None:
        """A row for each sequence, with the columns of the log that have one value in it.

        None if none has.
        """
        return self.read_case_columns(OWN_BINS) if self.read_case_columns else None

    @cached_property
    def baskets(self) -> LocalDataset:
        """Each sequence as the set of its items."""
        rows = Ragged(self.steps.offsets[self.starts], self.steps.values)
        return LocalDataset(self.vocabulary, rows.as_sets(), self.reading)

    @cached_property
    def step_rows(self) -> LocalDataset:
        """Each step as a row, for questions about the items that occur together."""
        return LocalDataset(self.vocabulary, self.steps, self.reading)

    @cached_property
    def owners(self) -> Ids:
        """The sequence of each step."""
        return np.repeat(np.arange(self.size, dtype=np.int32), np.diff(self.starts))

    def absence_of(self, item: Item) -> str:
        """A sentence which says that no sequence holds an item, and names the one that it may misspell."""
        present = self.vocabulary.spell(np.flatnonzero(self.baskets.item_counts).tolist())
        return f"No case of {self.reading.source} has {item}.{did_you_mean(str(item), present)}"

    def times_for(self, duration: Duration) -> Ratios:
        """The time of each step. A duration that cannot be measured in those times is refused."""
        name = self.reading.source
        if self.times is None:
            self.reading.require_answers()  # The times may only wait for an answer about the order of dates.
            raise InputError(
                f"{name} gives only the order of its events and no times, so `within {duration}` cannot be "
                "measured. Name its --time-column, or limit the steps, as in `within 3 steps` or --max-gap 2."
            )
        if self.has_clock and not duration.unit:
            raise InputError(f"{name} has dates or clock times, so {duration} needs a unit: s, m, h or d.")
        if duration.unit and not self.has_clock:
            raise InputError(
                f"The times of {name} are plain numbers, whose unit kbr cannot know. "
                f"In place of {duration}, give a plain number in that unit."
            )
        return self.times

    def deadlines(self, steps: Selection, duration: Duration) -> Ratios:
        """For each of some steps, the last time that lies within `duration` after it."""
        return self.times_for(duration)[steps] + (float(duration.length) + _ROUNDING_OF_TIMES)

    def reaches(self, limit: GapLimit) -> Counts:
        """For each step, the first step that is too far after it under `limit`, or in the next sequence."""
        reaches = reaches_by_steps(self.starts, limit.steps)
        if limit.time is None:
            return reaches
        # Complex numbers sort by their real part first, which makes this a search within each sequence.
        moments = self.owners + 1j * self.times_for(limit.time)
        deadlines = self.owners + 1j * self.deadlines(slice(None), limit.time)
        return np.minimum(reaches, np.searchsorted(moments, deadlines, side="right"))


def reaches_by_steps(starts: Counts, most_steps: int | None) -> Counts:
    """For each step, the first that is more than `most_steps` after it, or else the end of its sequence."""
    sequence_ends = np.repeat(starts[1:], np.diff(starts))
    if most_steps is None:
        return sequence_ends
    return np.minimum(sequence_ends, np.arange(starts[-1]) + min(most_steps, int(starts[-1])) + 1)


@dataclass(frozen=True, eq=False)
class PatternTable:
    """Sequential patterns in sort order, and the sequences that hold each.

    A pattern is a row of *edges*: `2 * item` opens a step, and `2 * item + 1` joins the step before it.
    """

    data: SequenceData
    edges: Ragged
    counts: Counts
    notes: tuple[str, ...] = ()  # why there are none
    limit: GapLimit = NO_GAP_LIMIT  # under which they were counted
    annotations: Annotations | None = None  # the verdicts of a pruning

    def __len__(self) -> int:
        return self.edges.size

    def take(self, patterns: Selection) -> "PatternTable":
        notes = self.annotations and self.annotations._replace(rows=self.annotations.rows[patterns])
        return replace(self, edges=self.edges.take(patterns), counts=self.counts[patterns], annotations=notes)

    @property
    def step_counts(self) -> Counts:
        return self.edges.where(self.edges.values & 1 == 0).lengths

    def inference(self) -> Inference:
        return inference_of(self.data.baskets, items_of(self.edges), self.counts)


@dataclass(frozen=True, eq=False)
class SequenceRuleTable:
    """Patterns as rules, which lead from their earlier steps to their last."""

    patterns: PatternTable
    earlier_counts: Counts  # the sequences that hold each rule's conditions
    lifts: Ratios

    def __len__(self) -> int:
        return len(self.patterns)

    def take(self, rules: Selection) -> "SequenceRuleTable":
        return SequenceRuleTable(self.patterns.take(rules), self.earlier_counts[rules], self.lifts[rules])

    @property
    def confidences(self) -> Ratios:
        return self.patterns.counts / np.maximum(self.earlier_counts, 1)

    def measures(self) -> dict[str, Counts | Ratios]:
        counts = self.patterns.counts
        supports = counts / self.patterns.data.size
        return {"count": counts, "support": supports, "confidence": self.confidences, "lift": self.lifts}


def items_of(edges: Ragged) -> Ragged:
    """Rows of edges as the sets of their items."""
    return Ragged(edges.offsets, edges.values >> 1).as_sets()


def split_last_step(edges: Ragged) -> tuple[Ragged, Ragged]:
    """Rows of edges without their last steps, and those steps."""
    steps, starts = steps_of(edges)
    is_last = np.arange(len(edges.values)) >= np.repeat(steps.offsets[starts[1:] - 1], edges.lengths)
    return edges.where(~is_last), edges.where(is_last)


def steps_of(edges: Ragged) -> tuple[Ragged, Counts]:
    """Decode patterns into their steps (item sets), and the place of each pattern's first step.

    The edge `2 * item` opens a step, and `2 * item + 1` joins the step before it.
    """
    offsets = np.append(np.flatnonzero(edges.values & 1 == 0), len(edges.values))
    steps = Ragged(offsets, edges.values >> 1)
    return steps, np.searchsorted(offsets, edges.offsets)


def edges_of_steps(steps: Ragged, starts: Counts) -> Ragged:
    """Encode sequential patterns as one row of numbers each, called edges. This is the inverse of `steps_of`.

    `steps` has the item sets of all patterns, none of them empty, and `starts` each pattern's first step.
    An item that opens a step becomes `2 * item`, and any other item becomes `2 * item + 1`.
    """
    edges = 2 * steps.values + 1
    edges[steps.offsets[:-1]] -= 1
    return Ragged(steps.offsets[starts], edges)


def edges_of_patterns(patterns: Sequence[Sequence[Sequence[int]]]) -> Ragged:
    """Rows of edges from patterns that are lists of steps, each of ascending item ids."""
    starts = offsets_of(np.array([len(pattern) for pattern in patterns], np.int64))
    return edges_of_steps(Ragged.of(step for pattern in patterns for step in pattern), starts)


def patterns_in(edges: Ragged) -> list[tuple[tuple[int, ...], ...]]:
    """Rows of edges as tuples of steps, each a tuple of item ids."""
    steps, starts = steps_of(edges)
    tuples = tuple(map(tuple, steps.rows()))
    return [tuples[start:stop] for start, stop in pairwise(starts.tolist())]
