"""What had happened in each case by a landmark, as the columns of a table.

A search gets every column in which the cases differ. A finding then names its columns, and each name says all
that is needed to make that column again from another log.
"""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import combinations
from typing import Literal, NamedTuple

import numpy as np
import pyarrow as pa

from kbr.core.gaps import SECONDS_IN, Duration
from kbr.core.items import Item, fold
from kbr.core.ragged import Ragged
from kbr.core.sequences import SequenceData
from kbr.messages.errors import InputError
from kbr.runtime.arrays import Counts, Flags, Ratios
from kbr.temporal.landmarks import HistoryEnds, first_steps

_LENGTH_COLUMN = "events so far"
_MOST_COUNTED, _MOST_PAIRED = 200, 20  # of the commonest activities
_FEWEST_DISTINCT_WAITS = 3
_FEW_ACTIVITIES = 4
_UNIT_NAMES = {"s": "seconds", "m": "minutes", "h": "hours", "d": "days", "": "time"}
_UNITS = {name: unit for unit, name in _UNIT_NAMES.items()}
_ABOUT_A_PAIR = re.compile(rf"(?:order of|({'|'.join(_UNITS)}) between) (.+ and .+)", re.I | re.S)
_ABOUT_A_SPAN = re.compile(rf"({'|'.join(_UNITS)}) to the latest event", re.I)
_ABOUT_A_COUNT = re.compile(r"(.+) count", re.I | re.S)


class HistoryColumn(NamedTuple):
    """One thing to say of each case. Order and wait are those of first occurrences."""

    kind: Literal["length", "span", "occurrence", "count", "order", "wait"]
    activities: tuple[str, ...] = ()  # By their labels.
    unit: str = ""  # Of a wait or a span, as in a `Duration`.

    @property
    def is_a_length(self) -> bool:
        """Whether it says only how long the history is, in events or in time."""
        return self.kind in ("length", "span")

    @property
    def name(self) -> str:
        activities = " and ".join(self.activities)
        return {
            "length": _LENGTH_COLUMN,
            "span": f"{_UNIT_NAMES[self.unit]} to the latest event",
            "occurrence": activities,
            "count": f"{activities} count",
            "order": f"order of {activities}",
            "wait": f"{_UNIT_NAMES[self.unit]} between {activities}",
        }[self.kind]

    @classmethod
    def called(cls, name: str, log: SequenceData) -> "HistoryColumn | None":
        """The column with this `name`, if there can be one. Only an occurrence needs the log to have it."""
        if activity_called(name, log) is not None:
            return cls("occurrence", (name,))
        if fold(name) == _LENGTH_COLUMN:
            return cls("length")
        if match := _ABOUT_A_SPAN.fullmatch(name):
            return cls("span", unit=_UNITS[match[1].lower()])
        if match := _ABOUT_A_PAIR.fullmatch(name):
            pair = _pair_in(match[2], log)
            return cls("wait", pair, _UNITS[match[1].lower()]) if match[1] else cls("order", pair)
        match = _ABOUT_A_COUNT.fullmatch(name)
        return cls("count", (match[1],)) if match else None


def activity_called(label: str, log: SequenceData) -> int | None:
    """The id of the activity with this label, if some case has it."""
    found = (log.vocabulary.find(item) for item in (Item("", label), Item.from_label(label)))
    return next((each for each in found if each is not None and log.baskets.item_counts[each]), None)


def yes_or_no(flags: Flags) -> pa.Array:
    return pa.array(["no", "yes"]).take(flags.astype(np.int8))


class Histories:
    """The events up to the landmark, of those cases that reach it. Every column has a cell for each case."""

    def __init__(self, log: SequenceData, ends: HistoryEnds) -> None:
        is_history = (np.arange(log.steps.size) < ends.steps[log.owners]) & ends.is_reached[log.owners]
        self._log = replace(log, steps=log.steps.where(is_history[log.steps.owners]))
        self._ends, self._is_used = ends, ends.is_reached
        self._first_steps: dict[str, Counts] = {}

    def telling_columns(self) -> Iterator[HistoryColumn]:
        """The columns about the commonest activities, but for those in which all cases are alike."""
        case_counts = self._log.baskets.item_counts
        commonest = np.argsort(-case_counts, kind="stable")[: np.count_nonzero(case_counts)]
        activities = [item.label for item in self._log.vocabulary.items(commonest[:_MOST_COUNTED].tolist())]
        tallies = []
        for activity in activities:
            counts = self._counts(activity)[self._is_used]
            if np.ptp(counts):
                tallies.append(HistoryColumn("occurrence" if counts.max() == 1 else "count", (activity,)))
        yield from self._telling_lengths(tallies)
        yield from tallies
        for pair in combinations(activities[:_MOST_PAIRED], 2):
            yield from self._telling_columns_of_pair(*pair)

    def cells(self, column: HistoryColumn) -> pa.Array:
        """The cells of a column. Those about a pair are blank unless the case has both activities."""
        match column.kind:
            case "length":
                return pa.array(self._lengths())
            case "occurrence":
                return yes_or_no(self._counts(*column.activities) > 0)
            case "count":
                return pa.array(self._counts(*column.activities))
            case "order":
                first, second = column.activities
                labels = pa.array([f"{first} before {second}", "together", f"{second} before {first}"])
                orders = self._orders(first, second)
                return labels.take(pa.array(np.nan_to_num(1 + orders).astype(np.int8), mask=np.isnan(orders)))
            case "wait" | "span":
                if self._log.times is None or self._log.has_clock != bool(column.unit):
                    times = "dates or clock times" if column.unit else "plain numbers as its times"
                    raise InputError(f"To measure {column.name}, {self._log.reading.source} needs {times}.")
                passed = self._spans() if column.kind == "span" else self._waits(*column.activities)
                return pa.array(np.round(passed / SECONDS_IN.get(column.unit, 1), 3), mask=np.isnan(passed))

    def _telling_lengths(self, tallies: list[HistoryColumn]) -> Iterator[HistoryColumn]:
        """The measures of length to allow for. `tallies` has the activities in which cases differ."""
        # If a few optional activities make all the difference in length, allowing for it would hide them.
        are_few = len(tallies) <= _FEW_ACTIVITIES and all(each.kind == "occurrence" for each in tallies)
        if np.ptp(self._lengths()[self._is_used]) and (self._ends.are_whole_cases or not are_few):
            yield HistoryColumn("length")
        # A long wait shows that a case lasted that long, which matters if others have silently ended.
        if self._ends.may_have_ended and np.ptp(spans := self._spans()[self._is_used]):
            yield HistoryColumn("span", unit=self._unit_for(spans))

    def _telling_columns_of_pair(self, one: str, other: str) -> Iterator[HistoryColumn]:
        orders = self._orders(one, other)
        has_both = ~np.isnan(orders)
        # A wait reads best with its activities in their usual order.
        pair = (other, one) if orders[has_both].sum() > 0 else (one, other)
        if len(np.unique(orders[has_both])) > 1:
            yield HistoryColumn("order", pair)
        if self._log.times is not None:
            waits = self._waits(one, other)[has_both]
            if len(np.unique(waits)) >= _FEWEST_DISTINCT_WAITS:
                yield HistoryColumn("wait", pair, self._unit_for(waits))

    def _unit_for(self, times: Ratios) -> str:
        """The unit that suits the typical one of some lengths of time, which are not all zero."""
        return Duration.about(float(np.median(times[times > 0])), self._log.has_clock).unit

    def _lengths(self) -> Counts:
        return Ragged(self._log.steps.offsets[self._log.starts], self._log.steps.values).lengths

    def _spans(self) -> Ratios:
        """The time from each case's first event to the last one of its history."""
        times, firsts = self._log.times, self._log.starts[:-1]
        assert times is not None
        return times.take(self._ends.steps - 1, mode="clip") - times.take(firsts, mode="clip")

    def _counts(self, activity: str) -> Counts:
        log, found = self._log, activity_called(activity, self._log)
        steps = np.zeros(0, np.int64) if found is None else log.step_rows.tidlists[found]
        return np.bincount(log.owners[steps], minlength=log.size)

    def _orders(self, first: str, second: str) -> Ratios:
        """-1 where `first` came first, 1 where `second` did, 0 for one step, and NaN without both."""
        one, other = self._firsts(first), self._firsts(second)
        return np.where(np.maximum(one, other) < self._log.steps.size, np.sign(one - other), np.nan)

    def _waits(self, first: str, second: str) -> Ratios:
        """The time between two activities, or NaN without both."""
        times, one, other = self._log.times, self._firsts(first), self._firsts(second)
        assert times is not None
        waits = np.abs(times.take(one, mode="clip") - times.take(other, mode="clip"))
        return np.where(np.maximum(one, other) < len(times), waits, np.nan)

    def _firsts(self, activity: str) -> Counts:
        if activity not in self._first_steps:
            log, found = self._log, activity_called(activity, self._log)
            never = np.full(log.size, log.steps.size)
            self._first_steps[activity] = never if found is None else first_steps(log, found)
        return self._first_steps[activity]


def _pair_in(text: str, log: SequenceData) -> tuple[str, str]:
    """The two activities in `a and b`. Either may have an `and` of its own, so the log's names decide."""
    pairs = ((text[: match.start()], text[match.end() :]) for match in re.finditer(" and ", text, re.I))
    return max(pairs, key=lambda pair: sum(activity_called(each, log) is not None for each in pair))
