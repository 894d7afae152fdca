"""The statement for names that the reader picked and a relation that she chose, and examples to follow."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from kbr.core.items import Item, escape, format_items
from kbr.messages.errors import InputError
from kbr.render.report.marks import column_of
from kbr.server.names import name_of

Relation = Literal["together", "same", "later"]


class Composed(NamedTuple):
    """Lines of the language, and what they say in words. Without lines, the words say what is missing."""

    lines: list[str]
    meaning: str


EXAMPLES = [
    Composed(["[flour] ~ [sugar]"], "These two go together."),
    Composed(["[age].[*] ~ [income].[*]"], "These two columns are related."),
    Composed(["together [milk | butter | yogurt]"], "All of these go together."),
    Composed(["[plan].[student] -> [billing].[monthly]"], "The first nearly always means the second."),
    Composed(["[beer] := [canned beer | bottled beer]"], "These are one thing, called beer."),
    Composed(["[exit survey].[*] after [left].[*]"], "The first comes later, so it explains nothing."),
    Composed(["given [store].[*]"], "Differences between stores are no news."),
]


def compose(relation: Relation, items: Sequence[Item], called: str) -> Composed:
    """The statement that some items or columns stand in a relation. `called` names what is one thing."""
    items = list(dict.fromkeys(items))
    if len(items) < 2:
        return Composed([], "Pick at least two names, and the line that says it appears here.")
    names = ", ".join(map(name_of, items[:-1])) + f" and {name_of(items[-1])}"
    if relation == "together":
        return Composed([going_together(items)], f"It is no news that {names} go together.")
    if relation == "same":
        return _one_thing(items, names, called.strip())
    later, *earlier = dict.fromkeys(map(column_of, items))
    if not earlier:
        raise InputError("These are values of one column, so neither comes later.")
    meaning = (
        f"{name_of(later)} comes later, so it is never used to explain {', '.join(map(name_of, earlier))}."
    )
    return Composed([f"{later} after {format_items(earlier)}"], meaning)


def going_together(items: Sequence[Item]) -> str:
    """The tendency that links every two of these items or columns."""
    if len(items) > 2 and _are_alternatives(items):
        return f"together {_any_of(items)}"
    return f"{format_items(items[:-1])} ~ {items[-1]}"


def _one_thing(items: Sequence[Item], names: str, called: str) -> Composed:
    """Basket items, or values of a column, get a name for any of them. Different columns mean each other."""
    if _are_alternatives(items):
        if not called:
            return Composed([], "Say what they are called together.")
        return Composed([f"{Item('', called)} := {_any_of(items)}"], f"{names} all count as {called}.")
    if len({item.is_wildcard for item in items}) > 1:
        raise InputError("A whole column and a single value cannot be one thing. Pick columns, or values.")
    lines = [f"{first} <-> {second}" for first, second in pairwise(items)]
    return Composed(lines, f"{names} say the same: each one tells the rest.")


def _are_alternatives(items: Sequence[Item]) -> bool:
    """Whether the items can stand in one pair of brackets, as basket items and the values of a column can."""
    return len({item.attribute for item in items}) == 1 and not any(item.is_wildcard for item in items)


def _any_of(items: Sequence[Item]) -> str:
    values = " | ".join(escape(item.value) for item in items)
    return f"[{escape(items[0].attribute)}].[{values}]" if items[0].attribute else f"[{values}]"
