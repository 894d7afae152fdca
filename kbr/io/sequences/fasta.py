"""FASTA: each sequence under a line that starts with `>`, and a step for each letter."""

import re

import numpy as np

from kbr.core.ragged import Ragged, offsets_of
from kbr.core.vocabulary import Case
from kbr.io.data.cells import Cells
from kbr.io.sequences.steps import Steps
from kbr.messages.errors import InputError
from kbr.messages.text import counted

_STRAY = re.compile(r"[^A-Za-z*.\-\s]")


def fasta_steps(text: str, name: str, case: Case | None) -> Steps:
    """The sequences of a text, without the marks of gaps and ends. The code of a letter is its byte."""
    marked = ["".join("".join(lines).split()) for lines in _records(text, name)]
    unmarked = [record.replace("-", "").replace(".", "").rstrip("*") for record in marked]
    written = "".join(unmarked)
    letters = written if case == "keep" else written.upper()
    codes = np.frombuffer(letters.encode(), np.uint8).astype(np.int32)
    rows = Ragged(offsets_of(np.array(list(map(len, unmarked)), np.int64)), codes)
    cells = Cells.of_baskets(list(map(chr, range(128))), rows).recounted()
    if marks := sum(map(len, marked)) - len(letters):
        cells = cells.noting(f"Skipped {counted(marks, 'mark')} of a gap (- or .) or of the end (*).")
    if letters != written:
        cells = cells.noting("Read small letters as capitals. --case keep tells them apart.")
    return Steps.single(cells, "fasta", " in FASTA format")


def _records(text: str, name: str) -> list[list[str]]:
    """The lines of letters under each `>`. A line that starts with `;` is a comment."""
    records: list[list[str]] = []
    for number, line in enumerate(map(str.strip, text.split("\n")), 1):
        if line.startswith(">"):
            records.append([])
        elif line and not line.startswith(";"):
            if not records:
                raise InputError(f"{name}:{number}: a FASTA sequence needs a line `>name` above it.")
            if stray := _STRAY.search(line):
                raise InputError(f"{name}:{number}: {stray[0]!r} is not a letter of a FASTA sequence.")
            records[-1].append(line)
    return records
