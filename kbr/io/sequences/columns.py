"""Which columns of an event log hold the sequence, the time and the item."""

import re
from collections.abc import Callable, Sequence
from itertools import islice, product
from typing import Literal

from kbr.core.items import fold
from kbr.io.data.cells import Cells
from kbr.io.data.headers import find_column
from kbr.io.data.hints import hint_of
from kbr.io.data.roles import Profile, Table
from kbr.io.sequences.times import looks_like_a_time
from kbr.messages.errors import OptionError
from kbr.messages.questions import AmbiguityError, Choice
from kbr.messages.text import listed
from kbr.options.sequences import SequenceReadOptions

Role = Literal["id", "time", "item"]
Candidates = list[list[Profile]]  # each is one or more columns that could fill a role

_ROLES: dict[Role, str] = {"id": "owner", "time": "date", "item": "item"}  # with their subjects in a hint
# The words of process mining and of click streams, which mean nothing in a table of sales.
_WORDS: dict[Role, str] = {
    "id": r"s?id|(seq|sequence|session|trace)(id|no|number)?|caseconceptname",
    "time": r"(event|time|order)?(time|timestamp|date|datetime)|t|ts|eid|step|day|when|position",
    "item": r"(activity|event|action|page|item|product)s?(name|type|description)?|conceptname",
}
_CALENDAR = ("year", "month", "day", "hour", "minute", "second")
_MOST_CHOICES = 6


def role_of(name: str) -> Role | None:
    """What a column's name says that it holds."""
    subject = hint_of(name).subject
    hinted = (role for role, usual in _ROLES.items() if usual == subject)
    return next((role for role in _ROLES if _is_usual(role, name)), None) or next(hinted, None)


def event_columns(
    cells: Cells, used: Sequence[bool], name: str, options: SequenceReadOptions
) -> tuple[list[int], list[int], int]:
    """The places of the ids, the times and the item: as given, or by names and values, or by their order."""
    profiles = Table(cells, options.for_cells.absent).profiles
    names = [each.name for each in profiles]
    given = options.id_column, options.time_column, [options.item_column] * (options.item_column is not None)
    roles = {
        role: [profiles[find_column(names, column, f"--{role}-column")] for column in columns]
        for role, columns in zip(_ROLES, given, strict=True)
    }
    if len({each for columns in roles.values() for each in columns}) < sum(map(len, given)):
        raise OptionError("--id-column, --time-column and --item-column name the same column twice.")

    def free() -> list[Profile]:
        return [each for each in profiles if used[each.place] and not any(each in r for r in roles.values())]

    doubts: dict[Role, Candidates] = {}
    finders: dict[Role, Callable[[list[Profile]], Candidates]] = {"id": _ids, "item": _items, "time": _times}
    for role, find in finders.items():
        if not roles[role] and len(found := find(free())) > 1:
            doubts[role] = found
        elif not roles[role] and found:
            roles[role] = found[0]
    lacking = [role for role in _ROLES if not roles[role] and role not in doubts]
    if "time" in lacking and len(free()) < len(lacking):  # the rows are in order
        lacking.remove("time")
    if not doubts and len(spare := free()) == len(lacking):
        timed = [each for each in spare if 2 * sum(map(looks_like_a_time, each.sample)) > len(each.sample)]
        if "time" in lacking and len(timed) == 1:
            spare.insert(lacking.index("time"), spare.pop(spare.index(timed[0])))
        roles |= {role: [each] for role, each in zip(lacking, spare, strict=True)}
    elif lacking:
        flags = " and ".join(f"--{role}-column" for role in _ROLES if not roles[role])
        raise OptionError(
            f"To read {name} as an event log, give {flags}. The columns are "
            f"{listed(names, 12)}. If each line is a sequence, say --layout lines."
        )
    elif doubts:
        ways = islice(product(*(doubts.get(role, [roles[role]]) for role in _ROLES)), _MOST_CHOICES)
        raise AmbiguityError(
            f"Several columns of {name} could be the {' or the '.join(doubts)}.", map(_choice, ways)
        )
    return (
        [each.place for each in roles["id"]],
        [each.place for each in roles["time"]],
        roles["item"][0].place,
    )


def _ids(columns: list[Profile]) -> Candidates:
    named = [each for each in columns if role_of(each.name) == "id"]
    named = named or [each for each in columns if each.hint.subject == "basket" and each.hint.is_id]
    keys = [each for each in named if each.hint.is_id]
    if len(keys) == 1 and all(keys[0].settles(each) and each.settles(keys[0]) for each in named):
        return [keys]  # the others are its names
    return [[each] for each in named]


def _items(columns: list[Profile]) -> Candidates:
    named = [each for each in columns if role_of(each.name) == "item"]
    usual = [each for each in named if _is_usual("item", each.name)]
    readable = [each for each in named if each.kind == "text" and not each.hint.is_id]
    return [[each] for each in usual or readable or named]


def _times(columns: list[Profile]) -> Candidates:
    """A time of day, or a day of the month, orders nothing without the rest of its date."""
    dates = [each for each in columns if each.kind == "date" and each.tells_days]
    clocks = [each for each in columns if each.kind == "date" and not each.tells_days]
    parts = [each for part in _CALENDAR for each in columns if fold(each.name) == part]
    if parts[1:] and not dates:
        return [parts + clocks[:1]]
    usual = [each for each in columns if _is_usual("time", each.name)]
    hinted = [each for each in columns if each.tells_days and each not in clocks]
    days = [each for each in usual if each in dates] or dates or hinted * bool(clocks)
    steps = [each for each in usual if each not in days + clocks]
    if clocks and days and not any(":" in day.sample[0] for day in days if day.sample):
        return [[day, clock] for day in days for clock in clocks]
    if days:
        return [[day, step] for day in days for step in steps] + [[each] for each in days + steps]
    return [[each] for each in usual or hinted or clocks]


def _choice(columns: Sequence[list[Profile]]) -> Choice:
    names = [[each.name for each in role] for role in columns]
    whose, when, what = (" and ".join(role) for role in names)
    options = {f"{role}_column": each for role, each in zip(_ROLES, names, strict=True) if each}
    return Choice(f"each {whose}'s {what}, by {when or 'row'}", options | {"item_column": what})


def _is_usual(role: Role, name: str) -> bool:
    return bool(re.fullmatch(_WORDS[role], "".join(filter(str.isalnum, fold(name)))))
