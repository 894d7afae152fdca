"""Which columns name the basket and the item, in a table that has a row for each item of each basket."""

from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from kbr.io.data.hints import Hint
from kbr.io.data.roles import MANY, Profile
from kbr.messages.questions import Choice

Columns = tuple[Profile, ...]

_MOST_CHOICES = 6


class Grouping(NamedTuple):
    ids: Columns
    items: Columns

    def as_choice(self, **more: bool) -> Choice:
        ids, items = ([column.name for column in columns] for columns in self)
        meaning = f"a basket for each {' and '.join(ids)}"
        return Choice(meaning, {**more, "layout": "long", "id_column": ids, "item_column": items})


def evident_groupings(columns: Sequence[Profile]) -> list[Grouping]:
    """The ways in which `columns` look like the lines of baskets, likeliest first. None for most tables."""
    pairs = [(ids, items) for ids in _basket_ids(columns) if (items := _item_names(ids, columns))]
    if not pairs:
        return _by_moment(columns)
    (first, items), *others = pairs
    best, *wider = _keys(first, columns)
    groupings = [Grouping(key, (items[0],)) for key in (best, *wider)]
    groupings += [Grouping(best, (item,)) for item in items[1:3]]
    groupings += [Grouping(_keys(ids, columns)[0], (its[0],)) for ids, its in others]
    return groupings[:_MOST_CHOICES]


def possible_groupings(columns: Sequence[Profile]) -> list[Grouping]:
    """Those that the kinds of the columns allow. A few lines of many baskets show no more."""
    words = [column for column in columns if column.kind == "text"]
    ids = [column for column in columns if column.kind in ("whole", "code") and len(words) == 1]
    return [Grouping(key, (words[0],)) for column in ids for key in _keys(column, columns)][:_MOST_CHOICES]


def groupings_with(ids: Columns, items: Columns, free: Sequence[Profile]) -> list[Grouping]:
    """The ways to complete the columns that the user named from the `free` ones. One if there is no doubt."""
    if ids and items:
        return [Grouping(ids, items)]
    if len(free) == (not ids) + (not items):
        first, last = free[0], free[-1]
        return [Grouping(ids or (first,), items or (last,))] if ids or items else _of_two(first, last)
    if ids and (names := _item_names(ids[0], free)):
        return [Grouping(ids, (item,)) for item in names]
    if items and (candidates := _basket_ids(free)):
        return [Grouping(key, items) for column in candidates for key in _keys(column, free)][:_MOST_CHOICES]
    if not (ids or items) and (evident := evident_groupings(free)):
        return evident
    possible = [] if ids or items else possible_groupings(free)
    others = (Grouping(ids or (one,), items or (other,)) for one, other in permutations(free[:MANY], 2))
    return list(dict.fromkeys([*possible, *others]))[: 2 * _MOST_CHOICES]


def finer_key(ids: Columns, free: Sequence[Profile]) -> Columns:
    """The columns that seem to split the baskets of `ids`, as a date does those of a customer."""
    return tuple(column for column in _keys(ids[0], free)[0] if column not in ids) if len(ids) == 1 else ()


def _of_two(first: Profile, last: Profile) -> list[Grouping]:
    """The id comes first, unless the columns show otherwise."""
    usual, swapped = Grouping((first,), (last,)), Grouping((last,), (first,))
    ids = _basket_ids([first, last])
    if ids == [last] or (first.hint.subject == "item" != last.hint.subject and not ids):
        return [swapped]
    are_words = first.kind == "text" and first.hint == Hint() and last.hint.subject != "item"
    return [swapped, usual] if are_words and last.comes_in_runs and not first.comes_in_runs else [usual]


def _by_moment(columns: Sequence[Profile]) -> list[Grouping]:
    """A till may number no basket, and give its lines one time."""
    times = tuple(column for column in columns if column.kind == "date")
    clock = next((column for column in times if ":" in column.sample[0] and column.comes_in_runs), None)
    items = [column for column in columns if clock and column.hint.subject == "item" and column.fills(clock)]
    return [Grouping(times, (item,)) for item in items[:1]]


def _basket_ids(columns: Sequence[Profile]) -> list[Profile]:
    """An order's number before a customer's, and either before a column that only looks like one."""

    def rank(column: Profile) -> int | None:
        subject = column.hint.subject
        if column.kind in ("empty", "date", "number") or column.column.counts.max() < 2:
            return None
        if subject == "basket" and column.kind == "whole" and not (column.hint.is_id or column.comes_in_runs):
            return None if column.name.lower().endswith("s") else 3  # `sales` and `purchase` may be amounts
        if subject in ("basket", "owner") or (subject is None and column.hint.is_key):
            return ["basket", None, "owner"].index(subject)
        return 4 - column.comes_in_runs if subject is None and column.looks_like_ids else None

    ranks = {column: found for column in columns if (found := rank(column)) is not None}
    return sorted(ranks, key=ranks.__getitem__)


def _item_names(ids: Profile, columns: Sequence[Profile]) -> list[Profile]:
    """Names before codes."""
    others = [column for column in columns if column is not ids]
    is_named = ids.hint.subject is not None or ids.hint.is_key
    items = [c for c in others if c.hint.subject == "item" and (is_named or c.fills(ids))]
    if len(others) == 1 and (is_named or _is_serial(ids)):
        return others
    if not items and ids.lines_a_value >= 1.2 and not any(c.hint.subject == "weight" for c in others):
        items = [column for column in others if _is_sole_subject(column, ids, others)]
    return sorted(items, key=lambda column: (column.kind != "text", -len(column.column.values)))


def _is_serial(ids: Profile) -> bool:
    return ids.kind == "whole" and ids.comes_in_runs and len(ids.column.values) > MANY


def _is_sole_subject(item: Profile, ids: Profile, others: Sequence[Profile]) -> bool:
    """Whether the other words on a line only describe its basket or its item."""
    words = [column for column in others if column.kind in ("text", "code", "flag") and not column.tells_days]
    if item not in words or item.kind == "flag" or item.hint.subject or not item.fills(ids):
        return False
    if len(item.sample) < 3:  # such as the sex of those who share a ticket
        return False
    return all(
        (ids.comes_in_runs and ids.settles(column)) or item.settles(column) or column.hint.subject is not None
        for column in words
    )


def _keys(ids: Profile, columns: Sequence[Profile]) -> list[Columns]:
    """A customer comes on many days, and the numbers of receipts may start again each day or in each shop."""
    days = next((column for column in columns if column.tells_days and column is not ids), None)
    shop = next((column for column in columns if column.hint.subject == "shop"), None)
    is_visit = ids.hint.subject == "basket" or (ids.hint.subject != "owner" and ids.comes_in_runs)
    scopes = [column for column in (shop, days) if column and len(column.sample) > 1 and not column.is_unique]
    needed = [c for c in scopes if not ids.settles(c) or (c is days and not is_visit)]
    possible = needed if ids.comes_in_runs and _is_one_run_each(ids) else scopes
    return list(dict.fromkeys([(ids, *needed), (ids,), *((ids, c) for c in possible), (ids, *possible)]))


def _is_one_run_each(ids: Profile) -> bool:
    """Whether the first ids have no lines beyond the first rows."""
    totals = dict(zip(ids.column.values[: len(ids.head)], ids.column.counts.tolist(), strict=False))
    return all(totals.get(value, 0) <= ids.head.count(value) for value in set(ids.head) - {ids.head[-1]})
