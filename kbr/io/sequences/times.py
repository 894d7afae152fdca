"""Putting the times of an event log in order, however they are spelled."""

import re
from collections.abc import Sequence
from decimal import Decimal
from typing import Any

import numpy as np

from kbr.io.data.hints import hint_of
from kbr.io.data.numbers import Convention, Numbers, numbers_of
from kbr.messages.errors import InputError
from kbr.messages.questions import Choice
from kbr.options.sequences import DateOrder, SequenceReadOptions
from kbr.runtime.arrays import Counts, Flags

_DIGITS_OF_A_FLOAT = 15
_CYCLE = 146_097 * 86_400 * 10**6  # the microseconds of 400 years
_CLOCK = r"\d{1,2}:\d\d(:\d\d([.,]\d+)?)?\s?([AaPp]\.?[Mm]\.?)?"
_DAYS = re.compile(r"-?\d+ days?\b")
_DURATION = re.compile(r"-?\d+ days?|(-?\d+ days?,? \+?)?\d+:\d\d:\d\d(\.\d+)?")
_THREE_NUMBERS = r"^(\d{1,2})[-./] ?(\d{1,2})[-./] ?(\d{4}|\d{1,2})(?:\.?$|[.,]?[ T]+)"
_AS_ISO: dict[DateOrder, str] = {
    "day-first": r"\3-\2-\1 ",
    "month-first": r"\3-\1-\2 ",
    "year-first": r"\1-\2-\3 ",
}
# The lenient parser would swap a day and a month to make them fit, and make up what is left out.
_YEAR_FIRST = r"\d{4}([-./](0?[1-9]|1[0-2])(\D|$)|\d{4})"
_NAMES_MONTH = r"(?i)(?:^|[^a-z])(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)"
_HAS_YEAR = r"(?:^|[^-+\d])\d{4}|\d-[A-Za-z]+-\d\d|[A-Za-z]-\d{4}"
_ZONE = r"\d:\d\d.*(?:Z|UTC|GMT|[-+]\d\d:?\d\d|[-+]\d\d)$|T\d+Z$"
_FORMATS = ("ISO8601", "%Y-%m-%d %I:%M:%S %p", "%Y-%m-%d %I:%M %p", "mixed")  # the last is slow
_LOOKS_LIKE_A_TIME = re.compile(
    rf"[-+]?\.?\d[-+\d.,:/ TZeE]*(?:[AaPp][Mm]|UTC)?$|.*{_CLOCK}|.*[a-z]\W+\d{{4}}$"
)
_DAY, _MONTH, _YEAR = r"(0[1-9]|[12]\d|3[01])", "(0?[1-9]|1[0-2])", r"((?:19|20)\d\d)"
_FIRST_DAY = r"(0?[1-9]|[12]\d|3[01])"  # a spreadsheet drops its zero
_LIKE_NUMBERS = [
    (f"{_MONTH}[-./]{_YEAR}", r"\2-\1-01"),
    (f"{_FIRST_DAY}{_DAY}{_YEAR}", r"\1.\2.\3"),
]
_LIKE_NUMBERS_IF_NAMED = [
    (rf"{_YEAR}\.{_MONTH}", r"\1-\2-01"),
    (f"{_YEAR}(0[1-9]|1[0-2])", r"\1-\2-01"),
    (f"{_MONTH}{_YEAR}", r"\2-\1-01"),
    (rf"{_DAY}{_DAY}(\d\d)", r"\1.\2.\3"),
    (rf"{_DAY}\.{_DAY}", r"\1/\2"),  # which is refused, for want of a year
]


class BadTimeError(InputError):
    """What is wrong with one of the values. Whoever knows its line adds that."""

    def __init__(self, value: int, problem: str, choices: Sequence[Choice] = ()) -> None:
        super().__init__(value, problem)
        self.value, self.problem, self.choices = value, problem, choices


def looks_like_a_time(text: str) -> bool:
    return bool(_LOOKS_LIKE_A_TIME.match(text))


def time_ranks(
    name: str, values: Sequence[str], options: SequenceReadOptions, convention: Convention
) -> Counts:
    """For each value a number that rises with time, and is equal for equal times."""
    if "" in values:
        raise BadTimeError(values.index(""), "the event has no time. Give it one, or remove it.")
    if any(map(_DAYS.match, values)):
        return _duration_ranks(values)
    if not options.decimal and (dates := _as_dates(name, values)):
        return _date_ranks(dates, options.date_order, values)
    numbers = numbers_of(name, values, convention, forced=True) if ":" not in values[0] else None
    if numbers is None or 2 * np.isnan(numbers.floats).sum() > len(values):
        return _date_ranks(values, options.date_order, values)
    _refuse(~np.isfinite(numbers.floats), values, "is not a number, as the other times are.")
    return _number_ranks(numbers)


def _as_dates(name: str, values: Sequence[str]) -> list[str] | None:
    """Values that would pass for numbers, and be out of order as numbers, spelled as dates."""
    says_date = hint_of(name).subject == "date" or "month" in name.lower()
    for pattern, spelling in _LIKE_NUMBERS + _LIKE_NUMBERS_IF_NAMED * says_date:
        if all(re.fullmatch(pattern, value) for value in values):
            return [re.sub(f"^{pattern}$", spelling, value) for value in values]
    return None


def _number_ranks(numbers: Numbers) -> Counts:
    if max(map(len, numbers.plain)) <= _DIGITS_OF_A_FLOAT:
        return _ranks(numbers.floats)
    exact = list(map(Decimal, numbers.plain))  # a float would merge nanoseconds
    ranks = {number: rank for rank, number in enumerate(sorted(set(exact)))}
    return np.array([ranks[number] for number in exact], np.int64)


def _duration_ranks(values: Sequence[str]) -> Counts:
    import pandas as pd

    durations = pd.to_timedelta(list(values), errors="coerce")
    is_spelled = np.array([bool(_DURATION.fullmatch(value)) for value in values])  # pandas takes any number
    _refuse(durations.isna() | ~is_spelled, values, "is not a duration, as other times are.")
    return _ranks(durations.to_numpy())


def _date_ranks(dates: Sequence[str], order: DateOrder | None, values: Sequence[str]) -> Counts:
    """`values` are the `dates` as they were written."""
    import pandas as pd

    texts = pd.Series(dates, dtype="string[pyarrow]").str.replace("[\u00a0\u202f]", " ", regex=True)
    texts = texts.str.replace(r"(:\d\d),(\d)", r"\1.\2", regex=True)
    is_clock = texts.str.match(f"{_CLOCK}$").to_numpy(bool)
    if 2 * is_clock.sum() > len(values):
        _refuse(~is_clock, values, "is not a time of day, as the other times are.")
        texts = "2000-01-01 " + texts
    is_open = texts.str.match(_THREE_NUMBERS).to_numpy(bool)
    orders = [order] if order else list(_AS_ISO) if is_open.any() else ["year-first"]
    readings = {order: _parsed_ranks(_as_iso(texts, _AS_ISO[order])) for order in orders}  # type: ignore[index]
    best = min(readings, key=lambda order: np.count_nonzero(readings[order] < 0))
    how = f" if dates are {best}" if is_open.any() else ""
    _refuse(readings[best] < 0, values, f"is not a time{how}. Write a number, or a date as 2024-03-31 14:05.")
    _check_zones(texts, values)

    # Only the order of the events matters, so readings that agree on it are as one.
    sound = [order for order, ranks in readings.items() if (ranks >= 0).all()]
    differs = np.any([readings[order] != readings[best] for order in sound], axis=0)
    choices = [Choice(f"dates are {order.replace('-', ' ')}", {"date_order": order}) for order in sound]
    for suspects in (differs & is_open, differs):
        _refuse(suspects, values, "can be read in several ways, which order the events differently.", choices)
    return readings[best]


def _as_iso(texts: Any, arrangement: str) -> Any:
    texts = texts.str.replace(_THREE_NUMBERS, arrangement, regex=True).str.strip()
    texts = texts.str.replace(r"^([0-6]\d-\d+-\d\d?(?: |$))", r"20\1", regex=True)
    return texts.str.replace(r"^([7-9]\d-\d+-\d\d?(?: |$))", r"19\1", regex=True)


def _parsed_ranks(texts: Any) -> Counts:
    """-1 for a text that is no time."""
    import pandas as pd

    microseconds, nanoseconds = np.zeros((2, len(texts)), np.int64)
    is_whole = texts.str.match(_YEAR_FIRST) | (
        texts.str.contains(_NAMES_MONTH) & texts.str.contains(_HAS_YEAR)
    )
    pending, parsed = is_whole.to_numpy(bool, copy=True), np.zeros(len(texts), np.bool_)
    texts, cycles = _within_reach(texts)
    for format in _FORMATS:
        times = pd.to_datetime(
            texts[pending].astype(object), format=format, errors="coerce", utc=True
        ).dropna()
        microseconds[times.index] = times.dt.as_unit("us").astype(np.int64)
        nanoseconds[times.index] = times.dt.nanosecond
        pending[times.index], parsed[times.index] = False, True
    return np.where(parsed, _ranks(1000 * _ranks(microseconds + cycles * _CYCLE) + nanoseconds), -1)


def _within_reach(texts: Any) -> tuple[Any, Counts]:
    """pandas 2 knows only the years 1678 to 2261, so dates move there by whole cycles of the calendar."""
    years = texts.str[:4].where(texts.str.match(_YEAR_FIRST), "2000").to_numpy(str).astype(np.int64)
    cycles = (years - 1800) // 400
    near_years = (years - 400 * cycles).astype(str).astype(object)
    return texts.where(cycles == 0, near_years + texts.str[4:].astype(object)), cycles


def _check_zones(texts: Any, values: Sequence[str]) -> None:
    zoned = texts.str.contains(_ZONE).to_numpy(bool)
    if zoned.any():
        _refuse(~zoned, values, "has no time zone, and other times have one. Give all of them one, or none.")


def _ranks(numbers: Any) -> Counts:
    return np.unique(numbers, return_inverse=True)[1]


def _refuse(bad: Flags, values: Sequence[str], problem: str, choices: Sequence[Choice] = ()) -> None:
    if bad.any():
        value = int(bad.argmax())
        raise BadTimeError(value, f"{values[value]!r:.60} {problem}", choices)
