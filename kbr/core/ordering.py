"""Sorting the rows of a ragged array."""

from functools import partial

import numpy as np

from kbr.core.ragged import Ragged, row_of
from kbr.runtime.arrays import Flags, Ids
from kbr.runtime.kernels import filling_kernel, helper, kernel
from kbr.runtime.threads import fill_shares, run_tasks, shares

_SAMPLES_A_BUCKET = 256


def lexicographic_order(rows: Ragged) -> Ids:
    """The stable order that sorts `rows`, a prefix before what extends it.

    Splitters from a sample cut the rows into a bucket for each thread.
    """
    lengths, alphabet = rows.lengths, int(rows.values.max(initial=0)) + 1
    span = int(lengths.max(initial=0)) + 1
    buckets = len(shares(rows.size // (4 * _SAMPLES_A_BUCKET), len(rows.values), 1))
    groups = lengths.astype(np.int32)
    if buckets > 1:
        sample = rows.take(slice(None, None, rows.size // (buckets * _SAMPLES_A_BUCKET)))
        splitters = sample.take(
            lexicographic_order(sample)[_SAMPLES_A_BUCKET::_SAMPLES_A_BUCKET][: buckets - 1]
        )
        add_buckets = partial(_add_buckets.sized(rows.size), rows, splitters, span, groups)
        fill_shares(add_buckets, rows.size, len(rows.values), "Sorting")
    by_length, sort = (
        Ragged.singles(groups).transposed(buckets * span),
        _radix_sort.sized(2 * len(rows.values)),
    )
    parts = [by_length.take(slice(bucket * span, (bucket + 1) * span)) for bucket in range(buckets)]
    return np.concatenate(run_tasks(lambda part: sort(rows, part, alphabet), parts, "Sorting"))


def first_of_equals(rows: Ragged, order: Ids) -> Flags:
    """For each place in a sorted `order`, whether its row differs from the one before."""
    is_first = np.ones(len(order), np.bool_)
    compare = partial(_compare_neighbours.sized(len(rows.values)), rows, order, is_first)
    fill_shares(compare, len(order), len(order), "Sorting")
    return is_first


@helper
def _precedes(first: Ids, second: Ids) -> bool:
    for position in range(min(len(first), len(second))):
        if first[position] != second[position]:
            return first[position] < second[position]
    return len(first) < len(second)


@filling_kernel
def _add_buckets(rows: Ragged, splitters: Ragged, span: int, groups: Ids, first: int, last: int) -> None:
    for row in range(first, last):
        low, high = 0, len(splitters.offsets) - 1
        while low < high:
            middle = (low + high) >> 1
            if _precedes(row_of(rows, row), row_of(splitters, middle)):
                high = middle
            else:
                low = middle + 1
        groups[row] += low * span


@filling_kernel
def _compare_neighbours(rows: Ragged, order: Ids, is_first: Flags, first: int, last: int) -> None:
    for place in range(max(1, first), last):
        before, row = row_of(rows, order[place - 1]), row_of(rows, order[place])
        is_first[place] = len(before) != len(row) or _precedes(before, row)


@kernel
def _radix_sort(rows: Ragged, by_length: Ragged, alphabet: int) -> Ids:
    """One counting sort for each position, from the last. A row joins in at its own last position."""
    order, spare = by_length.values.copy(), by_length.values.copy()
    keys = np.empty(len(order), np.int32)
    for length in range(len(by_length.offsets) - 2, 0, -1):
        first = by_length.offsets[length]
        starts = np.zeros(alphabet + 1, np.int64)
        starts[0] = first
        for place in range(first, len(order)):
            keys[place] = rows.values[rows.offsets[order[place]] + length - 1]
            starts[keys[place] + 1] += 1
        for key in range(alphabet):
            starts[key + 1] += starts[key]
        for place in range(first, len(order)):
            spare[starts[keys[place]]] = order[place]
            starts[keys[place]] += 1
        order, spare = spare, order
    return order
