"""The bins of one column of numbers or dates: kbr's own, those of `--cut`, and those that rules name."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from kbr.core.dates import SECONDS_A_DAY, format_date
from kbr.core.encoding import Binning, values_in
from kbr.core.intervals import Interval, extent
from kbr.core.items import Item, fold
from kbr.core.texts import flagged
from kbr.io.data.bins import ColumnScale, cuts_at, edges_of, equal_frequency_cuts, widened, with_edges
from kbr.io.data.cells import Column
from kbr.io.data.naming import Naming
from kbr.io.data.plans import EncodedColumn
from kbr.messages.questions import format_options
from kbr.messages.text import listed
from kbr.runtime.arrays import Counts, Ratios

MOST_UNBINNED_VALUES = 20

Edges = tuple[float, ...]
Ranges = dict[str, Interval]  # By the value that spells each.

_ALL_NINES = re.compile(r"-?9{2,}(\.9+)?")


class BinRequest(NamedTuple):
    """All that is asked of the bins of one column. The ranges are those of `Binning`."""

    of_dates: bool
    bins: int
    may_cut: bool  # Whether kbr may bin the column just because it has many values.
    given: Edges | None  # Those of `--cut`, which has none for bins of equal frequency.
    saved: Edges | None
    isolates_sentinels: bool
    ranges: Ranges
    exact: Ranges
    items: Ranges

    @classmethod
    def of(
        cls, column: str, of_dates: bool, binning: Binning, given: Edges | None, bins: int, is_uncut: bool
    ) -> "BinRequest":
        def ranges_among(items: Iterable[Item]) -> Ranges:
            intervals = ((value, extent(value)) for value in values_in(column, items))
            return {value: each for value, each in intervals if each and each.of_dates == of_dates}

        saved = binning.encoding.edges_of(column) if binning.encoding else None
        may_cut = not is_uncut and fold(column) not in binning.unbinned
        asked = map(ranges_among, (binning.ranges, binning.exact, binning.items))
        isolates_sentinels = binning.isolates_sentinels and not of_dates
        return cls(of_dates, bins, may_cut, given, saved, isolates_sentinels, *asked)

    @property
    def needs_numbers(self) -> bool:
        """Whether there are edges, or saved rules have a bin, so that even codes must be taken as numbers."""
        has_bin = any(interval.low < interval.high for interval in self.items.values())
        return self.given is not None or self.saved is not None or has_bin


def scale_of_dates(seconds: Ratios, request: BinRequest) -> ColumnScale:
    """The scale of whole days, unless the times span few days or something asks for a time of day."""
    days = seconds // SECONDS_A_DAY
    has_times = bool(np.any(seconds % SECONDS_A_DAY > 0))
    has_few_days = len(np.unique(days)) <= MOST_UNBINNED_VALUES
    edges = request.given or request.saved or ()
    asks_for_times = any(":" in value for value in (*request.ranges, *request.exact, *request.items))
    asks_for_times |= any((edge + 1) % SECONDS_A_DAY >= 1 for edge in edges)
    if asks_for_times or (has_times and has_few_days):
        return ColumnScale(seconds, lambda index: format_date(seconds[index], with_time=True))
    # A day is placed at its last second, so that an edge at that day takes in all of it.
    last_seconds = (days + 1) * SECONDS_A_DAY - 1
    return ColumnScale(last_seconds, lambda index: format_date(seconds[index], with_time=False))


def binned(column: Column, present: Naming, scale: ColumnScale, request: BinRequest) -> EncodedColumn | None:
    """The column in bins, or None if each of its numbers is to be an item."""
    has_many = request.may_cut and len(scale.numbers) > MOST_UNBINNED_VALUES
    if not (has_many or request.needs_numbers):
        return None
    sentinels = _sentinels(scale) if request.isolates_sentinels else []
    edges = request.given or request.saved
    if edges is None and (has_many or request.given is not None):
        edges = _own_edges(scale, scale.totals(column.only(present.choices >= 0).counts), sentinels, request)
    spans = _spans_of_bins(scale, edges, request)
    overlays = _overlays(scale, spans, request.exact)
    naming = present.then(scale.naming(present.names, spans | overlays))

    notes = []
    if strays := sorted(set(flagged(present.names, scale.is_stray))):
        notes.append(
            f"{column.name} holds text among its {'dates' if request.of_dates else 'numbers'}, kept outside "
            f"the bins: {listed(strays)}. --missing names cells that are no item."
        )
    for value in scale.names([range(index, index + 1) for index in sentinels]):
        option = format_options({"missing": value})
        notes.append(f"{value} lies far from the rest of {column.name}. If it marks a blank, say {option}.")
    items = tuple(Item(column.name, value) for value in overlays)
    return EncodedColumn(column, naming, edges=edges, overlays=items, notes=tuple(notes))


def _sentinels(scale: ColumnScale) -> list[int]:
    """The indices of numbers such as 999 or -99 at either end, twice as far from the rest as that is wide."""
    numbers = scale.numbers
    if len(numbers) <= MOST_UNBINNED_VALUES:
        return []
    last = len(numbers) - 1
    names = scale.names([range(1), range(last, last + 1)])
    nines = [end for end, name in zip((0, last), names, strict=True) if _ALL_NINES.fullmatch(name)]
    lowest, highest = float(numbers[int(0 in nines)]), float(numbers[last - (last in nines)])
    gaps = {0: lowest - float(numbers[0]), last: float(numbers[last]) - highest}
    return [end for end in nines if gaps[end] > 2 * (highest - lowest)]


def _own_edges(scale: ColumnScale, totals: Counts, sentinels: Sequence[int], request: BinRequest) -> Edges:
    """The edges of bins of equal frequency, and one more wherever a range that is asked for ends.

    So a range that names a bin moves no other bin. A sentinel has a bin to itself.
    """
    size = len(scale.numbers)
    start, stop = int(0 in sentinels), size - (size - 1 in sentinels)
    inner_cuts = [start + cut for cut in equal_frequency_cuts(totals[start:stop], request.bins)]
    cuts = sorted({start, *inner_cuts, size} - {0})
    if request.of_dates:  # A day is no point, so the edge must not creep up to the next day's last second.
        edges = [float(scale.numbers[cut - 1]) for cut in cuts[:-1]]
    else:
        edges = edges_of(scale.numbers, cuts)
    ends = [edge for interval in (request.ranges | request.exact).values() for edge in interval.edges]
    return tuple(with_edges(scale.numbers, edges, ends))


def _spans_of_bins(scale: ColumnScale, edges: Edges | None, request: BinRequest) -> dict[str, range]:
    """The bins by name: those of saved rules, and those between `edges` for the numbers outside them.

    Without edges, each of those other numbers stands alone.
    """
    spans = {}
    is_taken = np.zeros(len(scale.numbers), np.bool_)
    for name, interval in request.items.items():
        ends = interval.edges if request.saved is None else widened(*interval.edges, request.saved)
        if span := scale.span(*ends):
            spans[name] = span
            is_taken[span.start : span.stop] = True
    cuts = range(1, len(scale.numbers) + 1) if edges is None else cuts_at(scale.numbers, edges)
    changes = (np.flatnonzero(np.diff(is_taken)) + 1).tolist()
    others = [range(*ends) for ends in pairwise(sorted({0, *cuts, *changes})) if not is_taken[ends[0]]]
    return spans | dict(zip(scale.names(others), others, strict=True))


def _overlays(scale: ColumnScale, bins: dict[str, range], exact: Ranges) -> dict[str, range]:
    """Those of the `exact` ranges that hold some number which no bin inside them holds."""
    extents = [(extent(name), span) for name, span in bins.items()] if exact else []
    overlays = {}
    for name, interval in exact.items():
        whole = scale.span(*interval.edges)
        is_covered = np.zeros(len(scale.numbers), np.bool_)
        for inner, span in extents:
            if inner and interval.covers(inner):
                is_covered[span.start : span.stop] = True
        if name not in bins and not is_covered[whole.start : whole.stop].all():
            overlays[name] = whole
    return overlays
