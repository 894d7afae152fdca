"""Splitting a claim about a range into cases, so that several statements can prove it together.

`[n].[1..10] -> [z]` follows from `[n].[1..5] -> [z]` and `[n].[5..10] -> [z]`, though from neither alone.
The ends of all ranges that the knowledge names cut the claim's range into pieces. The numbers of one piece
lie in just the same ranges, so the claim holds if, for each piece, it follows from those ranges.
"""

from collections import defaultdict
from collections.abc import Sequence
from decimal import Decimal
from functools import cache
from itertools import product
from math import prod
from typing import NamedTuple

import numpy as np

from kbr.core.intervals import extent
from kbr.core.items import escape, format_items
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.limits import MOST_CHOICES
from kbr.knowledge.scales import NumberLine
from kbr.messages.errors import LimitError


class RangeCase(NamedTuple):
    """Some of the rows that meet a left side."""

    items: frozenset[int]  # all that these rows are known to hold
    description: str  # such as "[n] between 5 and 6"; empty if the case is the whole left side


class RangeSplitter:
    """Splits left sides at the ends of the numbers and ranges of a vocabulary."""

    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._column = cache(lambda attribute: _NumericColumn(vocabulary, attribute))

    def cases(self, left: Sequence[int]) -> list[RangeCase] | None:
        """Cases that take in every row with the items `left`, or None if those items have no range.

        There is no case at all if two of its ranges have no number in common.
        """
        numeric = defaultdict(list)
        has_range = set()
        for item in left:
            attribute, value = self._vocabulary[item]
            if attribute and (interval := extent(value)):
                numeric[attribute].append(item)
                if interval.low < interval.high:
                    has_range.add(attribute)
        if not has_range:
            return None
        pieces = [self._column(attribute).pieces(numeric[attribute]) for attribute in sorted(has_range)]
        if prod(map(len, pieces)) > MOST_CHOICES:
            raise LimitError(
                f"The ranges of {format_items(self._vocabulary.items(left))} make more than "
                f"{MOST_CHOICES:,} cases to compare. Give some of them a line of their own."
            )
        return [
            RangeCase(
                frozenset(left).union(*(piece.items for piece in chosen)),
                " and ".join(piece.description for piece in chosen if piece.description),
            )
            for chosen in product(*pieces)
        ]


class _NumericColumn:
    """The numbers and ranges of one attribute, on a common scale."""

    def __init__(self, vocabulary: Vocabulary, attribute: str) -> None:
        self._name = f"[{escape(attribute)}]"
        extents = ((item, extent(vocabulary.values[item])) for item in vocabulary.values_of(attribute))
        intervals = {item: interval for item, interval in extents if interval}
        scale = NumberLine(list(intervals.values()))
        self._places = {item: scale.places(interval) for item, interval in intervals.items()}
        self._items = np.array(list(self._places))
        self._firsts, self._lasts = np.array(list(self._places.values())).T
        # An end is shown as it was written, which also suits a date.
        written: dict[Decimal, str] = {}
        for item, interval in intervals.items():
            low, dots, high = vocabulary.values[item].partition("..")
            if dots:
                written |= {interval.low: low.strip(), interval.high: high.strip()}
        self._end_names = [written.get(end, str(end)) for _, end in scale.ends]

    def pieces(self, items: Sequence[int]) -> list[RangeCase]:
        """The pieces of what the ranges `items` have in common.

        A piece is left out if it lies in all the ranges that its neighbour does, since whatever follows
        for the neighbour follows for it too.
        """
        first = max(self._places[item][0] for item in items)
        last = min(self._places[item][1] for item in items)
        pieces: list[RangeCase] = []
        is_divided = False
        for place in range(first, last + 1):
            covering = frozenset(self._items[(self._firsts <= place) & (place <= self._lasts)].tolist())
            if pieces:
                previous = pieces[-1].items
                is_divided |= covering != previous
                # Of two equal pieces, a stretch of numbers makes the better description than a point.
                if covering < previous or (covering == previous and place % 2 == 1):
                    pieces.pop()
                elif previous <= covering:
                    continue
            pieces.append(RangeCase(covering, f"{self._name} {self._describe(place)}"))
        return pieces if is_divided else [piece._replace(description="") for piece in pieces]

    def _describe(self, place: int) -> str:
        if place % 2 == 0:
            return f"at {self._end_names[place // 2]}"
        below, above = self._end_names[place // 2], self._end_names[place // 2 + 1]
        if below and above:
            return f"between {below} and {above}"
        return f"above {below}" if below else f"below {above}"
