"""Items as someone who does not know the rule language would say them."""

from collections.abc import Iterable

from kbr.core.intervals import as_range
from kbr.core.items import Item
from kbr.core.virtual_items import BLANK_VALUE


def plain_value(item: Item) -> str:
    """A value, with a range in words: `3 or less`, `30 to 39`, `Jun to Aug`, `2024-06-01 or later`."""
    if absent := item.absent:
        return f"other than {plain_value(absent)}" if absent.attribute else f"no {absent.value}"
    if not item.attribute:
        return item.value
    if item.value == BLANK_VALUE:
        return "blank"
    start, dots, end = item.value.partition("..")
    interval = as_range(item.value)
    is_range = dots and (interval is not None or (start.isalpha() and end.isalpha()))
    if not is_range:
        return item.value
    if start and end:
        return f"{start} to {end}"
    more, less = ("later", "earlier") if interval and interval.of_dates else ("more", "less")
    return f"{start} or {more}" if start else f"{end} or {less}"


def plain_item(item: Item) -> str:
    """`flour`, `no flour`, `plan = student`, `age 65 or more`, or only the name of a whole column."""
    column, value = (item.absent or item).attribute, plain_value(item)
    if not (column and value):
        return column or value
    return f"{column} = {value}" if value == item.value else f"{column} {value}"


def plain_items(items: Iterable[Item]) -> str:
    return " and ".join(map(plain_item, items))


def row_noun(layout: str) -> str:
    """What a row of data in this layout is called."""
    return "basket" if layout in ("baskets", "long") else "row"
