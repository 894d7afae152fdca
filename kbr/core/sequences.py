"""Sequences of item sets: the data, and the patterns and rules found in them."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from kbr.core.dataset import LocalDataset, Reading
from kbr.core.inference import Inference, inference_of
from kbr.core.ragged import Ragged
from kbr.core.vocabulary import Vocabulary
from kbr.measures.interest import MEASURES, USUAL_MEASURES, Contingency
from kbr.runtime.arrays import Counts, Ratios, Selection

if TYPE_CHECKING:
    import pyarrow as pa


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
    case_columns: LocalDataset | None = None  # a row for each sequence, with the columns that describe it

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def baskets(self) -> LocalDataset:
        """Each sequence as the set of its items."""
        rows = Ragged(self.steps.offsets[self.starts], self.steps.values)
        return LocalDataset(self.vocabulary, rows.as_sets(), self.reading)


@dataclass(frozen=True, eq=False)
class PatternTable:
    """Sequential patterns in sort order, and the sequences that hold each.

    A pattern is a row of *edges*: `2 * item` opens a step, and `2 * item + 1` joins the step before it.
    """

    data: SequenceData
    edges: Ragged
    counts: Counts
    notes: tuple[str, ...] = ()  # why there are none

    def __len__(self) -> int:
        return self.edges.size

    def take(self, patterns: Selection) -> "PatternTable":
        return replace(self, edges=self.edges.take(patterns), counts=self.counts[patterns])

    @property
    def step_counts(self) -> Counts:
        return self.edges.where(self.edges.values & 1 == 0).lengths

    def inference(self) -> Inference:
        return inference_of(self.data.baskets, items_of(self.edges), self.counts)


@dataclass(frozen=True, eq=False)
class SequenceRuleTable:
    """Patterns as rules, which lead from their earlier steps to their last."""

    patterns: PatternTable
    earlier_counts: Counts
    later_counts: Counts

    def __len__(self) -> int:
        return len(self.patterns)

    def take(self, rules: Selection) -> "SequenceRuleTable":
        return SequenceRuleTable(
            self.patterns.take(rules), self.earlier_counts[rules], self.later_counts[rules]
        )

    def measures(self) -> dict[str, Counts | Ratios]:
        counts = self.patterns.counts
        both, earlier, later = np.array([counts, self.earlier_counts, self.later_counts], np.float64)
        table = Contingency(both, earlier, later, self.patterns.data.size)
        return {name: MEASURES[name](table) for name in USUAL_MEASURES} | {"count": counts}


def items_of(edges: Ragged) -> Ragged:
    """Rows of edges as the sets of their items."""
    return Ragged(edges.offsets, edges.values >> 1).as_sets()


def split_last_step(edges: Ragged) -> tuple[Ragged, Ragged]:
    """Rows of edges without their last steps, and those steps."""
    steps, starts = steps_of(edges)
    is_last = np.arange(len(edges.values)) >= np.repeat(steps.offsets[starts[1:] - 1], edges.lengths)
    return edges.where(~is_last), edges.where(is_last)


def steps_of(edges: Ragged) -> tuple[Ragged, Counts]:
    """Rows of edges as their steps, and the first step of each row."""
    offsets = np.append(np.flatnonzero(edges.values & 1 == 0), len(edges.values))
    steps = Ragged(offsets, edges.values >> 1)
    return steps, np.searchsorted(offsets, edges.offsets)
