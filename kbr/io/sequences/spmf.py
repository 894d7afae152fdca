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
from kbr.runtime.arrays import Counts, Flags, Ratios

_COMMENT = re.compile(r"^[ \t]*[#%@].*", re.MULTILINE)
_NAMING = re.compile(r"^@ITEM=(\d+)=(.*\S)", re.MULTILINE)
_NEGATIVE = re.compile(r"-\d+")
_TIME = re.compile(r"<(\d+)>")


def spmf_steps(text: str, name: str) -> Steps:
    """The sequences of a text.

    A step may start with its time, `<3>`, and `@ITEM` lines may name the items.
    """
    has_comments = any(mark in text for mark in "#%@")
    bare = _COMMENT.sub("", text) if has_comments else text
    if (quote := bare.find('"')) >= 0:
        raise _stray_error(name, bare.count("\n", 0, quote) + 1, '"')
    cells = split_lines(bare.replace("\t", " "), " ", name)
    cells = replace(cells, baskets=cells.baskets.where(~holding(cells, "")))
    ends_sequence, is_mark = holding(cells, "-2"), holding(cells, "-1")
    stamps = _time_stamps(cells) if "<" in bare else None
    is_item = ~(ends_sequence | is_mark) if stamps is None else ~(ends_sequence | is_mark) & np.isnan(stamps)
    _check_endings(cells.baskets, ends_sequence, name)
    _check_items(cells, name)

    ends_step = is_mark | (ends_sequence & np.roll(is_item, 1))  # -2 also ends a step that is still open.
    steps = Ragged(np.append(0, np.cumsum(is_item)[ends_step]), cells.baskets.values[is_item])
    starts = np.append(0, np.cumsum(ends_step)[ends_sequence])
    times = None if stamps is None else _times_of_steps(cells.baskets, stamps, ends_step, starts, name)
    cells = replace(cells, baskets=steps).recounted()
    if has_comments and (names := dict(_NAMING.findall(text))):
        column = cells.columns[0]
        cells = replace(cells, columns=[column._replace(values=[names.get(v, v) for v in column.values])])
    return Steps(cells, starts, "spmf", " in SPMF's format", times=times)


def _time_stamps(cells: Cells) -> Ratios | None:
    """For each entry that is a time such as `<3>` its number, and NaN for the others.

    None if there is none.
    """
    matches = map(_TIME.fullmatch, cells.columns[0].values)
    stamps = np.array([float(match[1]) if match else np.nan for match in matches])
    return None if np.isnan(stamps).all() else stamps[cells.baskets.values]


def _times_of_steps(lines: Ragged, stamps: Ratios, ends_step: Flags, starts: Counts, name: str) -> Ratios:
    """The time of each step. Every step must have one, later than that of the step before it."""
    is_stamp = ~np.isnan(stamps)
    last_entries = np.flatnonzero(ends_step)
    step_of_stamp = np.searchsorted(last_entries, np.flatnonzero(is_stamp))
    times = np.full(len(last_entries) + 1, np.nan)  # The last takes the stamps that follow every step.
    times[step_of_stamp] = stamps[is_stamp]
    is_sound = np.diff(times, prepend=-1) > 0
    is_sound[starts] = True
    is_sound &= np.bincount(step_of_stamp, minlength=len(times)) == 1
    if not is_sound[:-1].all():
        line = lines.owners[last_entries[is_sound.argmin()]] + 1
        raise InputError(
            f"{name}:{line}: each step needs one time, and they must rise: `<0> 1 -1 <2> 3 -1 -2`."
        )
    return times[:-1]


def _check_endings(lines: Ragged, ends_sequence: Flags, name: str) -> None:
    """Refuse a line that is not blank and does not end in -2."""
    filled = np.flatnonzero(lines.lengths)
    if len(unended := filled[~ends_sequence[lines.offsets[filled + 1] - 1]]):
        raise InputError(
            f"{name}:{unended[0] + 1}: the line does not end in -2. In SPMF's format -1 ends a step "
            "and -2 the sequence, as in `1 -1 2 3 -1 -2`."
        )


def _check_items(cells: Cells, name: str) -> None:
    """Refuse a negative item, and a word among items that are mostly numbers, such as the slip `4-1`."""
    column = cells.columns[0]
    counts = zip(column.values, column.counts.tolist(), strict=True)
    items = {value: n for value, n in counts if value not in ("", "-1", "-2") and not _TIME.fullmatch(value)}
    words = [item for item in items if not item.isdecimal()]
    are_numbers = 2 * sum(map(items.__getitem__, words)) <= sum(items.values())
    if stray := next((word for word in words if are_numbers or _NEGATIVE.fullmatch(word)), None):
        raise _stray_error(name, cells.baskets.owners[holding(cells, stray).argmax()] + 1, stray)


def _stray_error(name: str, line: int, stray: str) -> InputError:
    return InputError(
        f"{name}:{line}: {stray!r:.40} is no item. In SPMF's format an item is a whole number from 0 up, "
        "-1 ends a step and -2 the sequence."
    )


def write_spmf(patterns: PatternTable, stream: BinaryIO) -> None:
    """Write each pattern as `1 2 -1 3 -1 #SUP: 4`, under a header that names the numbers unless the items are
    numbers.
    """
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
