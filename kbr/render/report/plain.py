"""Items as someone who does not know the rule language would say them."""

from collections.abc import Iterable

from kbr.core.intervals import as_range
from kbr.core.items import Item


def plain_value(item: Item) -> str:
    """An item's value, with a range in words: `up to 3`, `30 to 39`, `65 or more`."""
    if item.attribute and item.value == "?":
        return "blank"
    if not (item.attribute and as_range(item.value)):
        return item.value
    low, _, high = item.value.partition("..")
    if not low:
        return f"up to {high}"
    if not high:
        is_date = "-" in low[1:]
        return f"{low} or later" if is_date else f"{low} or more"
    return f"{low} to {high}"


def plain_item(item: Item) -> str:
    """`flour`, `plan = student`, `age 65 or more`, or only the name of a whole column."""
    value = plain_value(item)
    if not (item.attribute and value):
        return item.attribute or value
    return f"{item.attribute} = {value}" if value == item.value else f"{item.attribute} {value}"


def plain_items(items: Iterable[Item]) -> str:
    return " and ".join(map(plain_item, items))


def row_noun(layout: str) -> str:
    """What a row of data in this layout is called."""
    return "basket" if layout in ("baskets", "long") else "row"
