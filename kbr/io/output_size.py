"""The limit on the size of an output file, which keeps a default from filling the disk."""

from collections.abc import Callable

import numpy as np

from kbr.messages.errors import LimitError
from kbr.messages.text import counted
from kbr.runtime.arrays import Indices
from kbr.runtime.memory import format_size

MOST_BYTES = 10 * 10**9

_FEWEST_ESTIMATED = 100_000  # Fewer results would each need 100 kB to reach the limit.
_SAMPLE_BLOCKS, _BLOCK_ROWS = 8, 1024


def check_output_size(count: int, noun: str, bytes_for: Callable[[Indices], int], advice: str) -> None:
    """Refuse to save `count` results if a sample of them shows that the file would pass the limit.

    `bytes_for` writes the results at some positions, and returns the bytes that they took. The sample is
    a few runs of neighbours, since those compress as the whole file does.
    """
    if count < _FEWEST_ESTIMATED:
        return
    starts = np.linspace(0, count - _BLOCK_ROWS, _SAMPLE_BLOCKS, dtype=np.int64)
    sample = np.add.outer(starts, np.arange(_BLOCK_ROWS)).ravel()
    size = bytes_for(sample) * count / len(sample)
    if size > MOST_BYTES:
        raise LimitError(
            f"Saving {counted(count, noun)} in this format would take about {format_size(size)}, "
            f"and the limit for a file is {format_size(MOST_BYTES)}. {advice}"
        )
