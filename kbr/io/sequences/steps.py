"""What every reader of sequences finds, and how it becomes data."""

from collections.abc import Callable
from dataclasses import replace
from typing import NamedTuple

import pyarrow as pa

from kbr.core.dataset import LocalDataset, OpenQuestion, Reading
from kbr.core.encoding import Binning
from kbr.core.ragged import Ragged
from kbr.core.sequences import SequenceData
from kbr.core.texts import are_among
from kbr.io.data.cells import Cells
from kbr.io.data.encoders import encoded_baskets
from kbr.io.data.headers import ignored_items
from kbr.io.data.plans import Plan
from kbr.messages.errors import InputError
from kbr.messages.notes import spelled
from kbr.messages.text import counted
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Counts, Flags, Ratios


class Steps(NamedTuple):
    """Sequences whose items are still cells. The fields from `times` on are as in `SequenceData`."""

    cells: Cells  # They have one column, and a row for each step.
    starts: Counts  # The first step of each sequence, and then the number of steps.
    layout: str
    description: str  # It follows `12 sequences` in the summary.
    open_questions: tuple[OpenQuestion, ...] = ()
    times: Ratios | None = None
    has_clock: bool = False
    case_ids: pa.Array | None = None
    read_case_columns: Callable[[Binning], LocalDataset | None] | None = None
    first_steps_with: Callable[[str], Counts] | None = None

    @classmethod
    def single(cls, cells: Cells, layout: str, description: str) -> "Steps":
        """Each row of `cells` as a sequence, with a step for each cell."""
        steps = replace(cells, baskets=Ragged.singles(cells.baskets.values))
        return cls(steps, cells.baskets.offsets, layout, description)

    def encoded(self, source: str, options: ReadOptions, path: str | None) -> SequenceData:
        """The sequences as items, with a record of how the input called `source` was read."""
        ignored = ignored_items(self.cells.beside, options)
        plan = Plan.of([encoded_baskets(self.cells.columns[0], options.absent, ignored)], options.case)
        notes = (*spelled(self.cells.notes), *plan.notes)
        if not len(plan.vocabulary):
            raise InputError(" ".join([f"{source} holds no sequence with an item.", *notes]))
        sequences, items = counted(len(self.starts) - 1, "sequence"), counted(len(plan.vocabulary), "item")
        summary = f"{sequences}{self.description}, {items}"
        return SequenceData(
            plan.vocabulary,
            plan.apply(self.cells).as_sets(),
            self.starts,
            Reading(source, self.layout, summary, notes, path, open_questions=self.open_questions),
            self.times,
            self.has_clock,
            self.case_ids,
            self.read_case_columns,
            self.first_steps_with,
        )


def holding(cells: Cells, value: str) -> Flags:
    """For each entry of cells that are all one column, whether it is `value`."""
    return are_among(cells.columns[0].values, [value])[cells.baskets.values]
