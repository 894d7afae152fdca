"""SPMF's sequences: a line such as `1 -1 2 3 -1 -2`, in which -1 ends a step and -2 the sequence."""

import re
from dataclasses import replace
from typing import BinaryIO

import numpy as np
import pyarrow as pa

from kbr.core.arrow import arrow_array
from kbr.core.ragged import Ragged
from kbr.core.sequences import PatternTable, steps_of
from kbr.io.data.cells import Cells
from kbr.io.data.splitting import split_lines
from kbr.io.rules.spmf import numbering
from kbr.io.sequences.steps import Steps, holding
from kbr.io.tables.batches import Batches
from kbr.io.tables.text import as_text, joined_lists, lines
from kbr.messages.errors import InputError
from kbr.runtime.arrays import Flags

_COMMENT = re.compile(r"^[ \t]*[#%@].*", re.MULTILINE)
_NAMING = re.compile(r"^@ITEM=(\d+)=(.*\S)", re.MULTILINE)
_NO_NAME = re.compile(r"-\d+|<\d+>")


def spmf_steps(text: str, name: str) -> Steps:
    has_comments = any(mark in text for mark in "#%@")
    bare = _COMMENT.sub("", text) if has_comments else text
    if (quote := bare.find('"')) >= 0:
        raise _stray_error(name, bare.count("\n", 0, quote) + 1, '"')
    cells = split_lines(bare.replace("\t", " "), " ")
    cells = replace(cells, rows=cells.rows.where(~holding(cells, "")))
    ends_sequence = holding(cells, "-2")
    is_item = ~(ends_sequence | holding(cells, "-1"))
    _check_endings(cells.rows, ends_sequence, name)
    _check_items(cells, name)

    ends_step = ~is_item & (~ends_sequence | np.roll(is_item, 1))  # -2 also ends a step that is still open
    steps = Ragged(np.append(0, np.cumsum(is_item)[ends_step]), cells.rows.values[is_item])
    starts = np.append(0, np.cumsum(ends_step)[ends_sequence])
    cells = cells.with_rows(steps)
    if has_comments and (names := dict(_NAMING.findall(text))):
        column = cells.columns[0]
        cells = replace(cells, columns=[column._replace(values=[names.get(v, v) for v in column.values])])
    return Steps(cells, starts, "spmf", " in SPMF's format")


def _check_endings(lines: Ragged, ends_sequence: Flags, name: str) -> None:
    filled = np.flatnonzero(lines.lengths)
    if len(unended := filled[~ends_sequence[lines.offsets[filled + 1] - 1]]):
        raise InputError(
            f"{name}:{unended[0] + 1}: the line does not end in -2. In SPMF's format -1 ends a step "
            "and -2 the sequence, as in `1 -1 2 3 -1 -2`."
        )


def _check_items(cells: Cells, name: str) -> None:
    """Items are all numbers or all words. A word among numbers is a slip, such as a lost space."""
    column = cells.columns[0]
    items = {
        v: n for v, n in zip(column.values, column.counts.tolist(), strict=True) if v not in ("", "-1", "-2")
    }
    words = [item for item in items if not item.isdecimal()]
    are_numbers = 2 * sum(map(items.__getitem__, words)) <= sum(items.values())
    if stray := next((word for word in words if are_numbers or _NO_NAME.fullmatch(word)), None):
        raise _stray_error(name, cells.rows.owners[holding(cells, stray).argmax()] + 1, stray)


def _stray_error(name: str, line: int, stray: str) -> InputError:
    return InputError(
        f"{name}:{line}: {stray!r:.40} is no item. In SPMF's format an item is a whole number from 0 up, "
        "-1 ends a step and -2 the sequence."
    )


def write_spmf(patterns: PatternTable, stream: BinaryIO) -> None:
    """`1 2 -1 3 -1 #SUP: 4`, under a header that names the numbers unless the items are numbers."""
    header, spelled = numbering(patterns.data.vocabulary, np.unique(patterns.edges.values >> 1).tolist())
    stream.write(header.encode())

    def columns(rows: slice) -> dict[str, pa.Array]:
        steps, starts = steps_of(patterns.edges.take(rows))
        numbered = pa.LargeListArray.from_arrays(arrow_array(steps.offsets), arrow_array(steps.values))
        texts = joined_lists(numbered, spelled.take, " ")
        text = joined_lists(pa.LargeListArray.from_arrays(arrow_array(starts), texts), as_text, " -1 ")
        return {"pattern": text, "count": as_text(arrow_array(patterns.counts[rows]))}

    batches = Batches(len(patterns), columns)
    stream.writelines(batches.map(lambda batch: lines(batch["pattern"], " -1 #SUP: ", batch["count"])))
