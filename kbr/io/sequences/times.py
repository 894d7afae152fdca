"""The times of an event log, which may be dates, times of day, durations or plain numbers."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import NamedTuple, get_args

import numpy as np

from kbr.core.dates import SECONDS_A_DAY
from kbr.core.encoding import DateOrder
from kbr.core.numbers import Convention, Numbers, is_number, parse_numbers
from kbr.core.texts import are_among
from kbr.io.data.dates import Moments, is_clock, needs_an_order, parse_dates, parse_in_bulk
from kbr.io.data.hints import hint_of
from kbr.messages.errors import InputError
from kbr.messages.questions import Choice
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Counts, Flags, Ratios

_DIGITS_OF_A_FLOAT = 15
_MOST_RANKS = 2**31  # A rank shares 64 bits with the number of its case.
_MOST_SECONDS_IN_NANOSECONDS = 9 * 10**9  # That is what 64 bits hold: 285 years.
_DAYS = re.compile(r"-?\d+ days?\b")
# As Python and pandas print a duration. Only the days have a sign.
_DURATION = re.compile(r"(?:(-?\d+) days?,? ?\+?)?(?:(\d+):(\d\d):(\d\d(?:\.\d+)?))?")
_LOOKS_LIKE_A_TIME = re.compile(
    r"[-+]?\.?\d[-+\d.,:/ TZeE]*(?:[AaPp][Mm]|UTC)?$"  # a number, or a date in digits
    r"|.*\d:\d\d"  # anything with a time of day
    r"|.*[a-z]\W+\d{4}$"  # the name of a month before a year
)

# Dates that would pass for numbers, and be out of order as numbers, each with the date that it spells.
_DAY, _MONTH, _YEAR = r"(0[1-9]|[12]\d|3[01])", "(0?[1-9]|1[0-2])", r"((?:19|20)\d\d)"
_DATES_LIKE_NUMBERS = [
    (f"{_MONTH}[-./]{_YEAR}", r"\2-\1-01"),
    (rf"(0?[1-9]|[12]\d|3[01]){_DAY}{_YEAR}", r"\1.\2.\3"),  # A spreadsheet drops the first zero.
]
# These are taken for dates only under a name that says so.
_NAMED_DATES_LIKE_NUMBERS = [
    (f"{_YEAR}(0[1-9]|1[0-2]){_DAY}", r"\1-\2-\3"),
    (rf"{_YEAR}\.{_MONTH}", r"\1-\2-01"),
    (f"{_YEAR}(0[1-9]|1[0-2])", r"\1-\2-01"),
    (f"{_MONTH}{_YEAR}", r"\2-\1-01"),
    (rf"{_DAY}{_DAY}(\d\d)", r"\1.\2.\3"),
    (rf"{_DAY}\.{_DAY}", r"\1/\2"),  # This is then refused, for want of a year.
]


class Times(NamedTuple):
    """When each of some values is."""

    ranks: Counts  # They rise with time, and are equal for equal times. Unlike a float, they lose no digit.
    values: Ratios | None  # Seconds if `has_clock`, or else plain numbers. None if only the order is known.
    has_clock: bool = False
    choices: Sequence[Choice] = ()  # The options that would make the values known.


class BadTimeError(InputError):
    """What is wrong with the value at `index`. Whoever knows its line adds that."""

    def __init__(self, index: int, problem: str, choices: Sequence[Choice] = ()) -> None:
        super().__init__(index, problem)
        self.index, self.problem, self.choices = index, problem, choices


def looks_like_a_time(text: str) -> bool:
    return bool(_LOOKS_LIKE_A_TIME.match(text))


def read_times(column: str, values: Sequence[str], options: ReadOptions, convention: Convention) -> Times:
    """The times that the distinct `values` of a column spell. They must all be of one kind."""
    if (is_blank := are_among(values, [""])).any():
        raise BadTimeError(int(is_blank.argmax()), "the event has no time. Give it one, or remove it.")
    if moments := parse_in_bulk(values, in_utc=True):
        elapsed = moments.seconds - moments.seconds.min()
        if elapsed.max() < _MOST_RANKS and not moments.nanoseconds.any():  # Then nothing needs sorting.
            return Times(elapsed.astype(np.int64), moments.seconds, has_clock=True)
        return _in_utc(moments, values)
    if not is_number(values[0]) and any(map(_DAYS.match, values)):
        return _durations(values)
    if not options.decimal and (dates := _respelled_as_dates(column, values)):
        return _dates(dates, options.date_order, values)
    numbers = parse_numbers(column, values, convention) if ":" not in values[0] else None
    if numbers is not None and 2 * np.isnan(numbers.floats).sum() <= len(values):
        _refuse(~np.isfinite(numbers.floats), values, "is not a number, as the other times are.")
        return Times(_number_ranks(numbers), numbers.floats)
    if not is_clock(values[0]):
        return _dates(values, options.date_order, values)
    _refuse(~np.array(list(map(is_clock, values))), values, "is not a time of day, as the other times are.")
    return _dates([f"1970-01-01 {value}" for value in values], None, values)


def _respelled_as_dates(column: str, values: Sequence[str]) -> list[str] | None:
    """The values as dates, if all are dates that would pass for numbers, such as `12.2023`."""
    says_date = hint_of(column).subject == "date" or "month" in column.lower()
    for pattern, spelling in _DATES_LIKE_NUMBERS + (_NAMED_DATES_LIKE_NUMBERS if says_date else []):
        if all(re.fullmatch(pattern, value) for value in values):
            return [re.sub(f"^{pattern}$", spelling, value) for value in values]
    return None


def _number_ranks(numbers: Numbers) -> Counts:
    if max(map(len, numbers.plain)) <= _DIGITS_OF_A_FLOAT:
        return _ranks(numbers.floats)
    exact = list(map(Decimal, numbers.plain))  # A float would merge nanoseconds.
    rank_of = {number: rank for rank, number in enumerate(sorted(set(exact)))}
    return np.array([rank_of[number] for number in exact], np.int64)


def _durations(values: Sequence[str]) -> Times:
    seconds = np.full(len(values), np.nan)
    for index, value in enumerate(values):
        if match := _DURATION.fullmatch(value):
            days, hours, minutes, rest = (float(part or 0) for part in match.groups())
            seconds[index] = SECONDS_A_DAY * days + 3600 * hours + 60 * minutes + rest
    _refuse(np.isnan(seconds), values, "is not a duration, as other times are.")
    return Times(_ranks(seconds), seconds, has_clock=True)


def _dates(dates: Sequence[str], given: DateOrder | None, values: Sequence[str]) -> Times:
    """The times of `dates`, in the order of day and month that fits them all.

    They were written as `values`.
    """
    is_open = np.fromiter(map(needs_an_order, dates), np.bool_, len(dates))
    orders: Sequence[DateOrder] = [given] if given else get_args(DateOrder)
    readings = {order: parse_dates(dates, order) for order in (orders if is_open.any() else orders[:1])}
    failures = {order: np.isnan(moments.seconds) for order, moments in readings.items()}
    best = min(readings, key=lambda order: failures[order].sum())
    how = f" if dates are {best}" if is_open.any() else ""
    _refuse(failures[best], values, f"is not a time{how}. Write a number, or a date as 2024-03-31 14:05.")

    fitting = {order: _in_utc(readings[order], values) for order in readings if not failures[order].any()}
    times = fitting[best]
    if all(np.array_equal(other.values, times.values) for other in fitting.values()):  # type: ignore[arg-type]
        return times
    choices = [Choice(f"dates are {order.replace('-', ' ')}", {"date_order": order}) for order in fitting]
    moves = np.any([other.ranks != times.ranks for other in fitting.values()], axis=0)
    for suspects in (moves & is_open, moves):
        _refuse(suspects, values, "can be read in several ways, which order the events differently.", choices)
    # Every reading puts the events in the same order, which is all that mining needs.
    return Times(times.ranks, None, choices=choices)


def _in_utc(moments: Moments, values: Sequence[str]) -> Times:
    """The moments on one clock. Either all or none must name a zone."""
    is_zoned = ~np.isnan(moments.zones)
    if is_zoned.any():
        _refuse(
            ~is_zoned, values, "has no time zone, and other times have one. Give all of them one, or none."
        )
    seconds = moments.seconds - np.nan_to_num(moments.zones)
    elapsed = (seconds - seconds.min()).astype(np.int64)
    if elapsed.max() >= _MOST_SECONDS_IN_NANOSECONDS:
        elapsed = _ranks(elapsed)
    ranks = _ranks(elapsed * 10**9 + moments.nanoseconds)
    return Times(ranks, seconds + moments.nanoseconds / 10**9, has_clock=True)


def _ranks(numbers: Ratios | Counts) -> Counts:
    return np.unique(numbers, return_inverse=True)[1]


def _refuse(is_bad: Flags, values: Sequence[str], problem: str, choices: Sequence[Choice] = ()) -> None:
    """Raise a `BadTimeError` for the first of `values` that is flagged, if any is."""
    if is_bad.any():
        index = int(is_bad.argmax())
        raise BadTimeError(index, f"{values[index]!r:.60} {problem}", choices)
