"""Which columns name the basket and the item, in a table that has a line for each item of each basket.

A guess that is made here only leads to a question, unless the user has said that the layout is long.
"""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import permutations
from typing import NamedTuple

from kbr.io.data.hints import XES_CASE, Hint
from kbr.io.data.profiles import MANY, ColumnProfile
from kbr.messages.questions import Choice

Profiles = tuple[ColumnProfile, ...]

_MOST_CHOICES = 6
_LINES_A_BASKET = (1.2, 200)  # The least and the most that are usual, on average.
_FEWEST_SCATTERED_IDS = 200
_MOST_COLUMNS_WITHOUT_HINTS = 12  # A wider table is taken for a long one only if a name suggests it.
_YEAR = re.compile(r"(19|20)\d\d")


class Grouping(NamedTuple):
    """One way to gather lines into baskets."""

    key: Profiles  # Lines that agree in all of these columns are one basket.
    items: Profiles

    def as_choice(self, **more: bool) -> Choice:
        key, items = [column.name for column in self.key], [column.name for column in self.items]
        meaning = f"a basket for each {' and '.join(key)}"
        return Choice(meaning, {**more, "layout": "long", "id_column": key, "item_column": items})


def evident_groupings(columns: Sequence[ColumnProfile]) -> list[Grouping]:
    """The ways in which `columns` look like the lines of baskets, likeliest first. Most tables have none."""
    candidates = [(ids, items) for ids in _basket_ids(columns) if (items := _item_columns(ids, columns))]
    if not candidates:
        return _by_moment(columns)
    (best_ids, best_items), *others = candidates
    keys = _keys(best_ids, columns)
    groupings = [Grouping(key, (best_items[0],)) for key in keys]
    groupings += [Grouping(keys[0], (item,)) for item in best_items[1:3]]
    groupings += [Grouping(_keys(ids, columns)[0], (items[0],)) for ids, items in others]
    return groupings[:_MOST_CHOICES]


def possible_groupings(columns: Sequence[ColumnProfile]) -> list[Grouping]:
    """The groupings of the one column of words by any column of digits.

    A few lines show no more than that.
    """
    words = tuple(column for column in columns if column.form == "word")
    if len(words) != 1:
        return []
    keys = [key for column in columns if column.form in ("whole", "code") for key in _keys(column, columns)]
    return [Grouping(key, words) for key in keys][:_MOST_CHOICES]


def groupings_with(key: Profiles, items: Profiles, free: Sequence[ColumnProfile]) -> list[Grouping]:
    """The ways to complete what the user named from the `free` columns. There is one if there is no doubt."""
    if key and items:
        return [Grouping(key, items)]
    if key:
        candidates = free if len(free) == 1 else _item_columns(key[0], free) or free
        groupings = [Grouping(key, (item,)) for item in candidates]
    elif items:
        keys = [each for column in _basket_ids(free) for each in _keys(column, free)]
        groupings = [Grouping(each, items) for each in keys or [(column,) for column in free]]
    elif len(free) == 2:
        groupings = _of_two(*free)
    else:
        any_pairs = [Grouping((ids,), (item,)) for ids, item in permutations(free[:MANY], 2)]
        groupings = evident_groupings(free) or possible_groupings(free) + any_pairs
    return list(dict.fromkeys(groupings))[: 2 * _MOST_CHOICES]


def finer_key(key: Profiles, free: Sequence[ColumnProfile]) -> Profiles:
    """The columns that seem to split the baskets of `key`, as a date splits those of a customer."""
    return _keys(key[0], free)[0][1:] if len(key) == 1 else ()


def _of_two(first: ColumnProfile, last: ColumnProfile) -> list[Grouping]:
    """The groupings of a table of two columns. The id comes first, unless the columns show otherwise."""
    usual, swapped = Grouping((first,), (last,)), Grouping((last,), (first,))
    ids = _basket_ids([first, last])
    only_first_is_item = first.hint.subject == "item" and last.hint.subject != "item"
    if ids == [last] or (only_first_is_item and not ids):
        return [swapped]
    first_may_be_item = first.form == "word" and first.hint == Hint() and last.hint.subject != "item"
    if first_may_be_item and last.comes_in_runs and not first.comes_in_runs:
        return [swapped, usual]
    return [usual]


def _by_moment(columns: Sequence[ColumnProfile]) -> list[Grouping]:
    """The grouping by date and time, for a till that numbers no basket but gives its lines one time."""
    times = tuple(column for column in columns if column.form in ("date", "clock"))
    clocks = [column for column in times if ":" in column.sample[0] and column.comes_in_runs]
    items = [column for column in columns if column.hint.subject == "item"]
    return [Grouping(times, (item,)) for item in items if clocks and _fills(item, clocks[0])][:1]


def _basket_ids(columns: Sequence[ColumnProfile]) -> list[ColumnProfile]:
    """The columns that may name a basket, likeliest first."""
    ranks = {column: rank for column in columns if (rank := _rank_as_id(column)) is not None}
    return sorted(ranks, key=ranks.__getitem__)


def _rank_as_id(column: ColumnProfile) -> int | None:
    """An order's number ranks before a customer's, and either before a column that only looks like one."""
    hint = column.hint
    if column.form in ("empty", "date", "clock", "number") or column.filled.counts.max() < 2:
        return None
    if hint.subject == "basket":
        may_be_amounts = column.form == "whole" and not (hint.is_id or column.comes_in_runs)
        if not may_be_amounts:
            return 0
        return None if column.name.lower().endswith("s") else 3  # `sales` are amounts; a `ticket` may be one.
    if hint.subject is None and hint.is_key:
        return 1
    if hint.subject == "owner":
        return 2
    if hint.subject is None and _looks_like_ids(column):
        return 3 if column.comes_in_runs else 4
    return None


def _looks_like_ids(column: ColumnProfile) -> bool:
    """Whether the values are serial numbers or codes, each on a few lines. Sorted ages or years are not."""
    fewest_lines, most_lines = _LINES_A_BASKET
    if column.value_count < 3 or not fewest_lines <= column.filled.counts.mean() <= most_lines:
        return False
    is_numerous = column.value_count > _FEWEST_SCATTERED_IDS
    if column.form == "word":
        return column.comes_in_runs and column.value_count > MANY
    if column.form == "code":
        return column.comes_in_runs or is_numerous
    if column.form != "whole":
        return False
    if column.comes_in_runs:
        first = column.sample[0]
        others = [other for other in column.table.columns if other is not column]
        is_one_of_two = len(others) == 1 and column.value_count > MANY and _fills(others[0], column)
        is_no_age = len(first) > 2 or is_one_of_two
        return first in ("0", "1") or (is_no_age and not _YEAR.fullmatch(first))
    numbers = list(map(float, column.sample))
    are_dense = min(numbers) >= 0 and max(numbers) - min(numbers) < 2 * column.value_count
    return is_numerous and are_dense


def _item_columns(ids: ColumnProfile, columns: Sequence[ColumnProfile]) -> list[ColumnProfile]:
    """The columns that may hold the items of the baskets that `ids` names. Names come before codes."""
    others = [column for column in columns if column is not ids]
    is_named_as_id = ids.hint.subject is not None or ids.hint.is_key
    is_serial = ids.form == "whole" and ids.comes_in_runs and ids.value_count > MANY
    if len(others) == 1 and (is_named_as_id or is_serial):
        return others
    items = [c for c in others if c.hint.subject == "item" and (is_named_as_id or _fills(c, ids))]
    is_table_of_counts = any(column.hint.subject == "weight" for column in others)
    has_several_lines = ids.value_count > 0 and ids.filled.counts.mean() >= _LINES_A_BASKET[0]
    is_too_wide = not is_named_as_id and len(columns) > _MOST_COLUMNS_WITHOUT_HINTS
    if not items and has_several_lines and not (is_table_of_counts or is_too_wide):
        words = [c for c in others if c.form in ("word", "code", "answer") and not c.tells_days]
        items = [column for column in words if _is_sole_subject(column, ids, words)]
    return sorted(items, key=lambda column: (column.form != "word", -column.value_count))


def _is_sole_subject(item: ColumnProfile, ids: ColumnProfile, words: Sequence[ColumnProfile]) -> bool:
    """Whether `item` fills the baskets, and the other `words` of a line only describe its basket or item."""
    if item.form == "answer" or item.hint.subject or item.value_count < 3 or not _fills(item, ids):
        return False
    return all(
        (ids.comes_in_runs and ids.determines(column)) or item.determines(column) or column.hint.subject
        for column in words
    )


def _fills(item: ColumnProfile, ids: ColumnProfile) -> bool:
    """Whether the values of `item` come back in other baskets, seldom in the same, and baskets differ."""
    lines = list(zip(ids.head, item.head, strict=True))
    contents = defaultdict(set)
    for basket, value in lines:
        contents[basket].add(value)
    baskets = list(map(frozenset, contents.values()))
    if len(baskets) > 3:
        baskets.pop()  # The first rows may end within the last basket.
    repeats_seldom = 4 * len(set(lines)) >= 3 * len(lines)
    return repeats_seldom and len(set(baskets)) > 1 and not item.is_unique


def _keys(ids: ColumnProfile, columns: Sequence[ColumnProfile]) -> list[Profiles]:
    """The keys that start with `ids`, likeliest first.

    A customer comes on many days, and the numbers of receipts may start again each day or in each shop.
    """
    if ids.name == XES_CASE:
        return [(ids,)]
    days = next((column for column in columns if column.tells_days and column is not ids), None)
    shop = next((column for column in columns if column.hint.subject == "shop" and column is not ids), None)
    scopes = [column for column in (shop, days) if column and column.value_count > 1 and not column.is_unique]
    is_one_visit = ids.hint.subject == "basket" or (ids.hint.subject != "owner" and ids.comes_in_runs)
    needed = [scope for scope in scopes if not ids.determines(scope) or (scope is days and not is_one_visit)]
    possible = needed if ids.comes_in_runs and _is_one_run_each(ids) else scopes
    keys = [(ids, *needed), (ids,), *((ids, scope) for scope in possible), (ids, *possible)]
    return list(dict.fromkeys(keys))


def _is_one_run_each(ids: ColumnProfile) -> bool:
    """Whether the ids in the first rows have no lines further down. The last of them may."""
    first = slice(len(ids.head))
    totals = dict(zip(ids.filled.values[first], ids.filled.counts[first].tolist(), strict=True))
    return all(totals.get(value, 0) <= ids.head.count(value) for value in set(ids.head) - {ids.head[-1]})
