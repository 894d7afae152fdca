"""Which columns of an event log hold the case, the time and the activity."""

import re
from collections.abc import Collection, Sequence
from itertools import islice, product
from typing import Literal, NamedTuple

from kbr.core.items import fold
from kbr.io.data.hints import XES_ACTIVITY, XES_CASE, XES_TIME, Subject, hint_of
from kbr.io.data.profiles import ColumnProfile, TableProfile
from kbr.io.data.roles import given_roles
from kbr.io.sequences.times import looks_like_a_time
from kbr.messages.errors import OptionError
from kbr.messages.questions import AmbiguityError, Choice
from kbr.messages.text import listed

LogRole = Literal["id", "time", "item"]
Candidate = list[ColumnProfile]  # One or more columns that together could fill a role.

CALENDAR = ("year", "month", "day", "hour", "minute", "second")

_SUBJECT_OF: dict[LogRole, Subject] = {"id": "owner", "time": "date", "item": "item"}
_XES_NAMES: dict[LogRole, str] = {"id": XES_CASE, "time": XES_TIME, "item": XES_ACTIVITY}
# The words of process mining and of click streams, which mean nothing in a table of sales.
_USUAL_NAMES: dict[LogRole, str] = {
    "id": r"s?id|(seq|sequence|session|trace)(id|no|number)?|caseconceptname",
    "time": r"(event|time|order)?(time|timestamp|date|datetime)|t|ts|eid|step|day|when|position",
    "item": r"(activity|event|action|page|item|product)s?(name|type|description)?|conceptname",
}
# The transitions of the standard lifecycle model of XES.
_TRANSITIONS = frozenset(
    [
        "schedule",
        "assign",
        "reassign",
        "start",
        "suspend",
        "resume",
        "complete",
        "withdraw",
        "autoskip",
        "manualskip",
        "ate_abort",
        "pi_abort",
        "unknown",
    ]
)
_MOST_CHOICES = 6


class EventColumns(NamedTuple):
    """The columns that make the rows of a table the events of cases."""

    ids: Candidate
    times: Candidate  # There are none if the rows are in order. A later one breaks ties.
    item: ColumnProfile
    quantity: ColumnProfile | None  # A row with 0 or less here is a return.
    lifecycle: ColumnProfile | None  # It says whether a row is the start or the completion of its activity.


def role_of(name: str) -> LogRole | None:
    """What a column's name says that it holds."""
    usual = [role for role in _SUBJECT_OF if _is_usual(role, name)]
    hinted = [role for role, subject in _SUBJECT_OF.items() if subject == hint_of(name).subject]
    return next(iter(usual + hinted), None)


def has_standard_names(names: Collection[str]) -> bool:
    """Whether columns are named as process mining tools name those of a case and an activity."""
    keys = {_letters(name) for name in names}
    is_plain = bool(keys & {"case", "caseid"} and keys & {"activity", "activityname"})
    return {_letters(XES_CASE), _letters(XES_ACTIVITY)} <= keys or (
        is_plain and "time" in map(role_of, names)
    )


def event_columns(table: TableProfile, skipped: Collection[int]) -> EventColumns:
    """The columns as the options name them, or by their names and values, or else by their order."""
    options, given = table.options, given_roles(table)
    roles: dict[LogRole, Candidate] = {
        role: [table.find(name, f"--{role}-column") for name in options.named_as(role)]
        for role in _SUBJECT_OF
    }
    if len(roles["item"]) > 1:
        raise OptionError("An event log has one --item-column.")
    free = [column for column in table.columns if column not in given and column.place not in skipped]
    lifecycle = next(filter(_is_lifecycle, free), None)
    quantities = [column for column in given if given[column].role == "quantity"]
    quantities += [
        c for c in free if c.hint.subject == "quantity" and c.form in ("whole", "number", "answer")
    ]
    quantity = next(iter(quantities), None)
    _fill_roles(roles, [column for column in free if column not in (lifecycle, quantity)], table)
    return EventColumns(roles["id"], roles["time"], roles["item"][0], quantity, lifecycle)


def _is_lifecycle(column: ColumnProfile) -> bool:
    values = {value.lower() for value in column.sample}
    is_named_so = "lifecycle" in _letters(column.name)
    return "complete" in values and (is_named_so or ("start" in values and values <= _TRANSITIONS))


def _fill_roles(roles: dict[LogRole, Candidate], free: list[ColumnProfile], table: TableProfile) -> None:
    """Give each of `roles` that has no column yet one of the `free` ones, or ask."""
    doubts: dict[LogRole, list[Candidate]] = {}
    for role in ("id", "item", "time"):
        candidates = [] if roles[role] else _candidates(role, free)
        if len(candidates) > 1:
            doubts[role] = candidates
        elif candidates:
            roles[role] = candidates[0]
            free = [column for column in free if column not in candidates[0]]
    lacking = [role for role in _SUBJECT_OF if not roles[role] and role not in doubts]
    is_xes = {XES_CASE, XES_ACTIVITY} <= set(table.names)
    if "time" in lacking and (is_xes or len(free) < len(lacking)):  # Then the rows are in order.
        lacking.remove("time")
    if lacking and not doubts and len(free) == len(lacking):
        roles.update(_by_order(lacking, free))
    elif lacking:
        flags = " and ".join(f"--{role}-column" for role in _SUBJECT_OF if not roles[role])
        raise OptionError(
            f"To read {table.source} as an event log, give {flags}. The columns are "
            f"{listed(table.names, 12)}. If each line is a sequence, say --layout lines."
        )
    elif doubts:
        ways = product(*(doubts.get(role, [roles[role]]) for role in _SUBJECT_OF))
        finding = f"Several columns of {table.source} could be the {' or the '.join(doubts)}."
        raise AmbiguityError(finding, map(_choice, islice(ways, _MOST_CHOICES)))


def _by_order(lacking: list[LogRole], free: list[ColumnProfile]) -> dict[LogRole, Candidate]:
    """The columns as the id, the time and the item, in that order.

    The only one that holds times is the time.
    """
    timed = [column for column in free if 2 * sum(map(looks_like_a_time, column.sample)) > len(column.sample)]
    if "time" in lacking and len(timed) == 1:
        free = [column for column in free if column not in timed]
        free.insert(lacking.index("time"), timed[0])
    return {role: [column] for role, column in zip(lacking, free, strict=True)}


def _candidates(role: LogRole, columns: list[ColumnProfile]) -> list[Candidate]:
    """The ways to fill a role from `columns`. The standard name of XES leaves no doubt."""
    if standard := [column for column in columns if column.name.lower() == _XES_NAMES[role]]:
        return [standard[:1]]
    if role == "id":
        return _ids(columns)
    of_events = [column for column in columns if not column.name.lower().startswith("case:")]
    return _items(of_events) if role == "item" else _times(of_events)


def _ids(columns: list[ColumnProfile]) -> list[Candidate]:
    """The columns that are named like a customer or a case, or failing that like an order."""
    named = [column for column in columns if role_of(column.name) == "id"]
    named = named or [column for column in columns if column.hint.subject == "basket" and column.hint.is_id]
    keys = [column for column in named if column.hint.is_id]
    if len(keys) == 1 and all(keys[0].determines(other) and other.determines(keys[0]) for other in named):
        return [keys]  # The others are only its names.
    return [[column] for column in named]


def _items(columns: list[ColumnProfile]) -> list[Candidate]:
    """The columns that are named like an activity or a product. Words come before codes."""
    named = [column for column in columns if role_of(column.name) == "item"]
    usual = [column for column in named if _is_usual("item", column.name)]
    readable = [column for column in named if column.form == "word" and not column.hint.is_id]
    return [[column] for column in usual or readable or named]


def _times(columns: list[ColumnProfile]) -> list[Candidate]:
    """The columns that tell a whole time.

    A time of day, or a day of the month, needs the rest of its date.
    """
    dates = [column for column in columns if column.form == "date"]
    clocks = [column for column in columns if column.form == "clock"]
    calendar = [column for part in CALENDAR for column in columns if fold(column.name) == part]
    if len(calendar) > 1 and not dates:
        return [calendar + clocks[:1]]
    usual = [column for column in columns if _is_usual("time", column.name)]
    named_days = [column for column in columns if column.tells_days]
    days = [column for column in usual if column in dates] or dates
    if clocks and not days:
        days = named_days
    if not days:
        return [[column] for column in usual or named_days or clocks]
    if clocks and not any(":" in day.sample[0] for day in days if day.sample):
        return [[day, clock] for day in days for clock in clocks]
    counters = [column for column in usual if column not in days + clocks]
    return [[day, counter] for day in days for counter in counters] + [[column] for column in days + counters]


def _choice(way: Sequence[Candidate]) -> Choice:
    """The options for one way to fill the id, the time and the item."""
    ids, times, items = ([column.name for column in columns] for columns in way)
    meaning = f"each {' and '.join(ids)}'s {items[0]}, by {' and '.join(times) or 'row'}"
    options = {"id_column": ids, "time_column": times, "item_column": items[0]}
    return Choice(meaning, {name: value for name, value in options.items() if value})


def _is_usual(role: LogRole, name: str) -> bool:
    return bool(re.fullmatch(_USUAL_NAMES[role], _letters(name)))


def _letters(name: str) -> str:
    """`Case ID` and `case_id` are both `caseid`."""
    return "".join(filter(str.isalnum, fold(name)))
