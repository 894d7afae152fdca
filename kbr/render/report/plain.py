"""Items and figures as someone who knows neither the rule language nor statistics would say them."""

from collections.abc import Iterable

from kbr.core.intervals import as_range
from kbr.core.items import Item
from kbr.messages.text import percent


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


def plain_rate(rate: float) -> str:
    """A percentage, with decimals only near the ends of the scale, where they tell."""
    rate = min(1.0, max(0.0, round(rate, 6)))
    if 0 < rate < 0.001:
        return "under 0.1%"
    is_near_an_end = 0 < rate < 0.1 or 0.99 < rate < 1
    return percent(rate, 1 if is_near_an_end else 0)


def plain_number(number: float) -> str:
    """A number with three significant digits, or whole if it is larger: `0.0123`, `34.5`, `32,050`."""
    return f"{number:,.0f}" if abs(number) >= 100 else f"{number:.3g}"


def row_noun(layout: str) -> str:
    """What a row of data in this layout is called."""
    return "basket" if layout in ("baskets", "long") else "row"
