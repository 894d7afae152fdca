"""SPADE's events, as arulesSequences reads them: `1 10 2 a b` is sequence 1 at time 10, with two items."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import islice

import numpy as np

from kbr.io.data.cells import Cells
from kbr.io.data.dialects import FILLED_LINE, SAMPLE_ROWS
from kbr.io.data.splitting import split_lines
from kbr.io.sequences.events import event_steps
from kbr.io.sequences.steps import Steps, holding
from kbr.messages.errors import InputError
from kbr.options.reading import ReadOptions

_HEADER = ["sequenceid", "eventid", "size"]


def holds_spade(head: str) -> bool:
    """Whether a text starts with several lines that are all events of SPADE."""
    lines = [line[0].split() for line in islice(FILLED_LINE.finditer(_headless(head)), SAMPLE_ROWS)]
    return len(lines) > 1 and all(map(_is_event, lines))


def spade_steps(text: str, name: str, options: ReadOptions) -> Steps:
    """The sequences of a text, which is read as an event log with a row for each item of each line."""
    text = _headless(text)
    for number, line in enumerate(text.split("\n"), 1):
        if (words := line.split()) and ('"' in line or not _is_event(words)):
            raise InputError(
                f"{name}:{number}: a line of SPADE's format has a sequence, a time, the number of items and "
                "the items, as in `1 10 2 a b`. If each line is a sequence, say --layout lines."
            )
    cells = split_lines(text.replace("\t", " "), " ", name)
    lines, values = cells.baskets.where(~holding(cells, "")), cells.columns[0].values
    indices = lines.values
    firsts = lines.offsets[lines.owners]  # For each word, the first of its line: the id of the sequence.
    items = np.flatnonzero(np.arange(len(indices)) - firsts >= len(_HEADER))
    coded = [(values, indices[places]) for places in (firsts[items], firsts[items] + 1, items)]
    events = Cells.of_columns(["sequence", "time", "item"], coded, len(items))
    options = replace(options, id_column=["sequence"], time_column=["time"], item_column=["item"])
    steps = event_steps(events, name, options, lambda row: f"{name}:{lines.owners[items[row]] + 1}")
    return steps._replace(layout="spade", description=" in SPADE's format")


def _is_event(words: Sequence[str]) -> bool:
    return len(words) > len(_HEADER) and words[1].isdecimal() and words[2] == str(len(words) - len(_HEADER))


def _headless(text: str) -> str:
    """The text with an empty line in place of the header that arulesSequences may write."""
    first = text.partition("\n")[0]
    return text[len(first) :] if first.lower().split()[: len(_HEADER)] == _HEADER else text
