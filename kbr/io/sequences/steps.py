"""What every reader of sequences finds, and how it becomes data."""

from dataclasses import replace
from typing import NamedTuple

from kbr.core.dataset import Reading
from kbr.core.ragged import Ragged
from kbr.core.sequences import SequenceData
from kbr.io.data.cells import Cells
from kbr.io.data.plans import plan_baskets
from kbr.messages.errors import InputError
from kbr.messages.notes import spelled
from kbr.messages.text import counted
from kbr.options.sequences import SequenceReadOptions
from kbr.runtime.arrays import Counts, Flags


class Steps(NamedTuple):
    cells: Cells  # of one column, with a row for each step
    starts: Counts  # the first step of each sequence, and then the number of steps
    layout: str
    description: str  # follows `12 sequences`

    @classmethod
    def single(cls, cells: Cells, layout: str, description: str) -> "Steps":
        """Each row of `cells` as a sequence, with a step for each cell."""
        steps = replace(cells, rows=Ragged.singles(cells.rows.values))
        return cls(steps, cells.rows.offsets, layout, description)

    def named(self, name: str, options: SequenceReadOptions, path: str | None) -> SequenceData:
        plan = plan_baskets(self.cells.columns[0], options.for_cells.absent, (), options.case)
        if not len(plan.vocabulary):
            raise InputError(
                " ".join([f"{name} holds no sequence with an item.", *spelled(self.cells.notes)])
            )
        sequences, items = counted(len(self.starts) - 1, "sequence"), counted(len(plan.vocabulary), "item")
        notes = (*spelled(self.cells.notes), *plan.notes)
        reading = Reading(name, self.layout, f"{sequences}{self.description}, {items}", notes, path)
        return SequenceData(plan.vocabulary, plan.apply(self.cells).as_sets(), self.starts, reading)


def holding(cells: Cells, value: str) -> Flags:
    """For each entry of cells in one column, whether it is `value`."""
    return cells.holding([value])[cells.rows.values]
