"""Whether a line of a proof is a case of a statement. It reads the statement itself, not its grounding."""

from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from functools import cache
from unicodedata import normalize

from kbr.core.intervals import Interval, as_range, extent
from kbr.core.items import Item, fold
from kbr.knowledge.statements import Knowledge, Term
from kbr.proofs.record import Line


class _Side:
    """The terms of one side. Its methods answer with the positions of those that fit an item."""

    def __init__(self, terms: Sequence[Term], cased: Collection[Item]) -> None:
        self._size, self._cased = len(terms), cased
        self._names: dict[tuple[str, str], list[tuple[int, str]]] = defaultdict(list)
        self._ranges: dict[str, list[tuple[int, Interval]]] = defaultdict(list)
        self._wildcards: dict[str, set[int]] = defaultdict(set)
        for position, term in enumerate(terms):
            if term.is_wildcard:
                self._wildcards[fold(term.attribute)].add(position)
            for value in term.values:
                item = Item(term.attribute, value)
                for name in (item, Item("", item.label) if item.attribute else Item.from_label(value)):
                    self._names[name.key].append((position, normalize("NFC", name.value)))
                if interval := as_range(value):
                    self._ranges[fold(term.attribute)].append((position, interval))

    def naming(self, item: Item) -> set[int]:
        """`[a].[v]` and the label `[a=v]` name each other."""
        exact = normalize("NFC", item.value) if item in self._cased else None
        return {position for position, value in self._names.get(item.key, ()) if exact in (None, value)}

    def open_to(self, item: Item) -> set[int]:
        return self._wildcards.get(fold(item.attribute), set())

    def met_by(self, item: Item) -> set[int]:
        """As on a left side."""
        number = extent(item.value)
        ranges = self._ranges.get(fold(item.attribute), ())
        covering = {position for position, interval in ranges if number and interval.covers(number)}
        return self.naming(item) | self.open_to(item) | covering

    def is_just(self, items: Sequence[Item], fits: Callable[[Item], set[int]]) -> bool:
        """Whether every item fits a term, and every term an item."""
        fitted = list(map(fits, items))
        return all(fitted) and len(set().union(*fitted)) == self._size


class Cases:
    """A case of a statement reads one of its directions, puts an item for each term on the left, and
    keeps any part of the right side, or all of it after `not`.
    """

    def __init__(self, knowledge: Knowledge, cased: Collection[Item]) -> None:
        self._knowledge, self._cased = knowledge, frozenset(cased)
        self._directions = cache(self._read)

    def values_taken(self, line: Line, direct: bool = False) -> set[Item] | None:
        """The values that `line` puts for wildcards on the right, or None if it is no case of what it cites.

        A `direct` case, as Definition 4 asks, uses nothing on the right that is on the left as well.
        """
        if len(line.cites) != 1 or not 0 < line.cites[0] <= len(self._knowledge):
            return None
        if line.negated != self._knowledge[line.cites[0] - 1].negated:
            return None
        readings = []
        for left, right in self._directions(line.cites[0] - 1):
            unnamed = {item for item in line.right if not right.naming(item)}
            fits = (
                right.is_just(line.right, right.naming) if line.negated else all(map(right.open_to, unnamed))
            )
            repeats = any(item in (unnamed if left.open_to(item) else line.left) for item in line.right)
            if fits and left.is_just(line.left, left.met_by) and not (direct and repeats):
                readings.append({item for item in unnamed if not item.is_wildcard})
        return min(readings, key=len, default=None)

    def _read(self, index: int) -> list[tuple[_Side, _Side]]:
        statement = self._knowledge[index]
        left, right = _Side(statement.left, self._cased), _Side(statement.right, self._cased)
        return [(left, right), (right, left)] if statement.both_ways else [(left, right)]
