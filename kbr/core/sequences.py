"""Sequences of item sets: the data, and the patterns found in them."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from kbr.core.dataset import Dataset, Reading
from kbr.core.inference import Inference, inference_of
from kbr.core.ragged import Ragged
from kbr.core.vocabulary import Vocabulary
from kbr.runtime.arrays import Counts, Selection


@dataclass(frozen=True, eq=False)
class SequenceData:
    """Sequence `s` is the steps from `starts[s]` up to `starts[s + 1]`. A step is a set, maybe empty."""

    vocabulary: Vocabulary
    steps: Ragged
    starts: Counts
    reading: Reading

    @property
    def size(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def baskets(self) -> Dataset:
        """Each sequence as the set of its items."""
        rows = Ragged(self.steps.offsets[self.starts], self.steps.values)
        return Dataset(self.vocabulary, rows.as_sets(), self.reading)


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

    def inference(self) -> Inference:
        items = Ragged(self.edges.offsets, self.edges.values >> 1)
        return inference_of(self.data.baskets, items.as_sets(), self.counts)


def steps_of(edges: Ragged) -> tuple[Ragged, Counts]:
    """Rows of edges as their steps, and the first step of each row."""
    offsets = np.append(np.flatnonzero(edges.values & 1 == 0), len(edges.values))
    steps = Ragged(offsets, edges.values >> 1)
    return steps, np.searchsorted(offsets, edges.offsets)
