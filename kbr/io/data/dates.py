"""Dates and times of day, as people and programs spell them.

A text is cut into its time of day and its day. The day is three numbers, or has an English name for its
month. Nothing that is left out is made up, and a day is never swapped with a month to make the two fit.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import NamedTuple, get_args

import numpy as np
import pyarrow as pa

from kbr.core.dates import SECONDS_A_DAY
from kbr.core.encoding import DateOrder
from kbr.core.texts import MOST_PYTHON_STRINGS, as_arrow_texts
from kbr.io.data.timestamps import TimestampTexts
from kbr.runtime.arrays import Counts, Ratios

_EPOCH = date(1970, 1, 1)
_SECONDS_OF_THE_CALENDAR = (-62_135_596_800, 253_402_300_799)  # From the year 1 to the end of 9999.
_FIRST_SHORT_YEAR = 1970  # A year of two digits is this one, or one of the 99 after it.

_MONTH_NAMES = "january february march april may june july august september october november december"
_MONTHS = {name[:size]: month for month, name in enumerate(_MONTH_NAMES.split(), 1) for size in (3, 4, None)}
_WEEKDAY_OR_ORDINAL = re.compile(r"\b(mon|tue|wed|thu|fri|sat|sun)[a-z]*|(?<=\d)(st|nd|rd|th)\b|\bof\b")
_THREE_NUMBERS = re.compile(r"(\d{4}|\d\d?)[-./] ?(\d\d?)[-./] ?(\d{4}|\d\d?)\.?")
_YEAR_FIRST = re.compile(r"(\d{4})(\d\d)(\d\d)|(\d{4})[-./](\d\d?)")  # A compact day, or a month.
_COMPACT_CLOCK = re.compile(r"(?<=\d)T(\d\d)(\d\d)(\d\d)")
_CLOCK = re.compile(
    r"(?:^|[\sT,:]+)(?:at )?(?P<hour>\d\d?):(?P<minute>\d\d)(?::(?P<second>\d\d)(?:[.,](?P<fraction>\d+))?)?"
    r"\s*(?:(?P<half>[ap])\.?m\b\.?)?\s*(?P<utc>Z|UTC|GMT)?(?P<offset>[-+]\d\d(?::?\d\d)?)?",
    re.IGNORECASE,
)
_SHAPE_OF_A_DATE = re.compile(
    r"(?:[^\W\d]{3,9},? )?"  # a weekday
    r"(?:\d{4}[-./]\d\d?[-./]\d\d?"  # 2024-03-31
    r"|\d\d?[-/ ]\d\d?[-/ ]\d\d(?:\d\d)?|\d\d?\. ?\d\d?\. ?\d{4}|\d\d\.\d\d\.\d\d"  # 31/3/24, but not 1.2.10
    r"|\d\d?(?:st|nd|rd|th|\.)?[-./ ][^\W\d]{3,}[-./, ]+\d\d(?:\d\d)?"  # 31 March 2024
    r"|[^\W\d]{3,}\.? \d\d?(?:st|nd|rd|th)?,? \d{4})"  # March 31, 2024
    r"(?:[ T,:].*)?"
)


class Moments(NamedTuple):
    """Some texts as points in time."""

    seconds: Ratios  # The whole seconds since 1970, on the clock as written. NaN for a text that is no date.
    nanoseconds: Counts  # What is left of a second.
    zones: Ratios  # The seconds by which the clock is ahead of UTC. NaN for a text that names no zone.


def looks_like_a_date(text: str) -> bool:
    """Whether `text` has the shape of a day, in any language, perhaps with a time after it."""
    return bool(_SHAPE_OF_A_DATE.fullmatch(text))


def is_clock(text: str) -> bool:
    """Whether `text` is a time of day and no more."""
    return bool(_CLOCK.fullmatch(text))


def possible_orders(texts: Sequence[str]) -> list[DateOrder]:
    """The orders of day, month and year under which the most `texts` are dates.

    Of orders that give the same dates, only the first is listed. So there is one if there is no doubt, and
    none if at most half of the texts are dates.
    """
    days = list({_split(text)[0] for text in texts})
    readings: dict[tuple[int | None, ...], DateOrder] = {}
    for order in get_args(DateOrder):
        readings.setdefault(tuple(_day_number(day, order) for day in days), order)
    fewest_failures = min(reading.count(None) for reading in readings)
    if 2 * fewest_failures >= len(days):
        return []
    return [order for reading, order in readings.items() if reading.count(None) == fewest_failures]


def needs_an_order(text: str) -> bool:
    """Whether `text` starts with three numbers of which the first is not plainly a year."""
    match = _THREE_NUMBERS.match(text)
    return match is not None and len(match[1]) < len("2024")


def parse_dates(texts: Sequence[str], order: DateOrder) -> Moments:
    """Each text as a moment. `order` applies only to three numbers that do not start with a full year."""
    if moments := parse_in_bulk(texts, in_utc=False):
        return moments
    table = np.array([_moment(text, order) for text in texts], np.float64).reshape(-1, 3)
    return Moments(table[:, 0], table[:, 1].astype(np.int64), table[:, 2])


def parse_in_bulk(texts: Sequence[str], *, in_utc: bool) -> Moments | None:
    """The moments of many texts that are typed or all follow ISO 8601, or else None.

    Their zones are not kept. Where they have one, the seconds are those of UTC if `in_utc`.
    """
    if isinstance(texts, TimestampTexts) and not texts.has_blanks:
        seconds, nanoseconds = texts.seconds(local=not in_utc)
        no_zones = np.broadcast_to(np.nan, len(texts))
        return Moments(np.clip(seconds, *_SECONDS_OF_THE_CALENDAR).astype(np.float64), nanoseconds, no_zones)
    if len(texts) <= MOST_PYTHON_STRINGS:
        return None
    # Arrow refuses a text with a zone for a type without one, and the other way round.
    for zone in (None, "UTC") if in_utc else (None,):
        with suppress(pa.ArrowInvalid):
            as_arrow_texts(texts[:1]).cast(pa.timestamp("ns", zone))  # A failure costs as much as a success.
            typed = TimestampTexts(as_arrow_texts(texts).cast(pa.timestamp("ns", zone)))
            return parse_in_bulk(typed, in_utc=True)
    return None


def _moment(text: str, order: DateOrder) -> tuple[float, float, float]:
    """The three fields of `Moments` for one text."""
    day_text, clock_text = _split(text)
    day, clock = _day_number(day_text, order), _time_of_day(clock_text)
    if day is None or clock is None:
        return np.nan, 0, np.nan
    seconds, nanoseconds, zone = clock
    return day * SECONDS_A_DAY + seconds, nanoseconds, zone


def _split(text: str) -> tuple[str, str]:
    """The day and the time of day, which may be empty. The time may stand inside: `Jan 4 18:19 2027`."""
    if ":" not in text:
        text = _COMPACT_CLOCK.sub(r"T\1:\2:\3", text)
    clock = _CLOCK.search(text)
    if not clock:
        return text, ""
    return f"{text[: clock.start()]} {text[clock.end() :]}".strip(), clock[0]


@lru_cache(maxsize=1 << 17)
def _time_of_day(text: str) -> tuple[int, int, float] | None:
    """The seconds since midnight, the nanoseconds and the zone of a match of `_CLOCK`. None for 25:00."""
    clock = _CLOCK.fullmatch(text)
    if not clock:
        return 0, 0, np.nan
    hour, minute, second = int(clock["hour"]), int(clock["minute"]), int(clock["second"] or 0)
    if clock["half"] and hour <= 12:
        hour = hour % 12 + (12 if clock["half"] in "pP" else 0)
    if hour > 23 or minute > 59 or second > 59:
        return None
    zone = 0 if clock["utc"] else np.nan
    if offset := clock["offset"]:
        minutes = 60 * int(offset[1:3]) + int(offset[3:].lstrip(":") or 0)
        zone = 60 * (minutes if offset[0] == "+" else -minutes)
    nanoseconds = int((clock["fraction"] or "").ljust(9, "0")[:9])
    return 3600 * hour + 60 * minute + second, nanoseconds, zone


@lru_cache(maxsize=1 << 17)
def _day_number(text: str, order: DateOrder) -> int | None:
    """The days from the start of 1970 to a day, or to the first of a month. None if there is no such day."""
    parts = _numbered_day(text, order) or _named_day(text)
    if parts is None or len(parts[2]) > 2 or len(parts[0]) not in (1, 2, 4):
        return None
    year, month, day = map(int, parts)
    if len(parts[0]) <= 2:
        year = _FIRST_SHORT_YEAR + (year - _FIRST_SHORT_YEAR) % 100
    try:
        return (date(year, month, day) - _EPOCH).days
    except ValueError:
        return None


def _numbered_day(text: str, order: DateOrder) -> tuple[str, str, str] | None:
    """The year, month and day of a date that is all digits."""
    if match := _YEAR_FIRST.fullmatch(text):
        return match[1] or match[4], match[2] or match[5], match[3] or "1"
    if match := _THREE_NUMBERS.fullmatch(_WEEKDAY_OR_ORDINAL.sub("", text.lower()).strip(", ")):
        first, second, third = match.groups()
        if order == "year-first" or len(first) == len("2024"):
            return first, second, third
        return (third, second, first) if order == "day-first" else (third, first, second)
    return None


def _named_day(text: str) -> tuple[str, str, str] | None:
    """The year, month and day of `2 Feb 2024`, `Friday, February 2nd, 2024` or `Feb 2024`."""
    text = _WEEKDAY_OR_ORDINAL.sub("", text.lower())
    words, numbers = re.findall(r"[^\W\d]+", text), re.findall(r"\d+", text)
    if len(words) != 1 or words[0] not in _MONTHS:
        return None
    month = str(_MONTHS[words[0]])
    match numbers:
        case [year] if len(year) == len("2024"):
            return year, month, "1"
        case [year, day] if len(year) == len("2024"):
            return year, month, day
        case [day, year]:
            return year, month, day
    return None
