"""The month, the weekday and the hour of a date, which the language names as `[day (month)].[Jun..Aug]`."""

import re
from typing import NamedTuple

import numpy as np

from kbr.core.dates import SECONDS_A_DAY
from kbr.core.items import Item, fold
from kbr.runtime.arrays import Ratios

LABELS = {
    "month": ("Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"),
    "weekday": ("Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"),
    "hour": tuple(map(str, range(24))),
}

_ATTRIBUTE = re.compile(rf"(.+) \(({'|'.join(LABELS)})\)", re.IGNORECASE)


class DatePart(NamedTuple):
    """One part of the dates in a column. Its values are numbered from 0, in the order of its `labels`."""

    column: str
    unit: str  # A key of `LABELS`.

    @classmethod
    def named(cls, attribute: str) -> "DatePart | None":
        """The part that an attribute such as `day (month)` would name, if the column held dates."""
        match = _ATTRIBUTE.fullmatch(" ".join(attribute.split()))
        return cls(match[1], match[2].lower()) if match else None

    @property
    def attribute(self) -> str:
        return f"{self.column} ({self.unit})"

    @property
    def labels(self) -> tuple[str, ...]:
        return LABELS[self.unit]

    def numbers_of(self, dates: Ratios) -> Ratios:
        """This part of each date, which is given in seconds since 1970. NaN stays NaN."""
        is_known = ~np.isnan(dates)
        seconds = np.where(is_known, dates, 0).astype(np.int64)
        if self.unit == "month":
            counted = seconds.astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
        elif self.unit == "weekday":
            counted = seconds // SECONDS_A_DAY + 3  # 1970 began on a Thursday.
        else:
            counted = seconds // 3600
        return np.where(is_known, counted % len(self.labels), np.nan)

    def numbers_in(self, value: str) -> list[int]:
        """The numbers that a label or a range takes in, or none if the value is neither.

        A range may be open at one end, as `18..` is, or go round the end of the calendar, as `Nov..Feb` does.
        """
        labels = list(map(fold, self.labels))
        first, dots, last = map(fold, value.partition(".."))
        ends = (first or labels[0], last or labels[-1]) if dots and (first or last) else (value, value)
        if not set(map(fold, ends)) <= set(labels):
            return []
        start, stop = (labels.index(fold(end)) for end in ends)
        return [(start + step) % len(labels) for step in range((stop - start) % len(labels) + 1)]


def source_column(item: Item) -> Item:
    """The item itself or, for a part of a date such as `[day (month)].[Jun]`, the column of that date."""
    part = DatePart.named(item.attribute)
    return Item.wildcard(part.column) if part else item
