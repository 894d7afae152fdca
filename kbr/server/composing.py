"""The statement for names that the reader picked and a relation that she chose, and examples to follow."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Literal, NamedTuple

from kbr.core.items import Item, format_items
from kbr.messages.errors import InputError
from kbr.render.report.marks import any_of, are_alternatives, column_of, going_together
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


def _one_thing(items: Sequence[Item], names: str, called: str) -> Composed:
    """Basket items, or values of a column, get a name for any of them. Different columns mean each other."""
    if are_alternatives(items):
        if not called:
            return Composed([], "Say what they are called together.")
        return Composed([f"{Item('', called)} := {any_of(items)}"], f"{names} all count as {called}.")
    if len({item.is_wildcard for item in items}) > 1:
        raise InputError("A whole column and a single value cannot be one thing. Pick columns, or values.")
    lines = [f"{first} <-> {second}" for first, second in pairwise(items)]
    return Composed(lines, f"{names} say the same: each one tells the rest.")
