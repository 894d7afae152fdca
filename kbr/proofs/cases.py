"""Whether a line of a proof is a case of a statement. It reads the statement itself, not its grounding."""

from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache

from kbr.core.items import Item
from kbr.knowledge.statements import (
    After,
    ColumnComparison,
    Definition,
    Given,
    GroupsFile,
    Knowledge,
    Law,
    Statement,
    Tendency,
    Term,
    Together,
)
from kbr.proofs.names import (
    Bounds,
    Key,
    aliases,
    folded,
    key,
    lie_apart,
    range_bounds,
    spelling,
    value_bounds,
)
from kbr.proofs.record import Line

Alternatives = Sequence[Item]
InnerGroups = dict[Item, list[Item]]

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}


class _Side:
    """The terms of one side. Its methods answer with the positions of those that fit an item."""

    def __init__(self, terms: Sequence[Alternatives], cased: Collection[Item]) -> None:
        self._size, self._cased = len(terms), cased
        self._names: dict[Key, list[tuple[int, str]]] = defaultdict(list)
        self._ranges: dict[str, list[tuple[int, Bounds]]] = defaultdict(list)
        self._wildcards: dict[str, set[int]] = defaultdict(set)
        for position, item in ((place, item) for place, term in enumerate(terms) for item in term):
            if item.is_wildcard:
                self._wildcards[folded(item.attribute)].add(position)
                continue
            for name in aliases(item):
                self._names[key(name)].append((position, spelling((name.absent or name).value)))
            if bounds := range_bounds(item.value):
                self._ranges[folded(item.attribute)].append((position, bounds))

    def naming(self, item: Item) -> set[int]:
        named = item.absent or item
        exact = spelling(named.value) if named in self._cased else None
        return {position for position, value in self._names.get(key(item), ()) if exact in (None, value)}

    def open_to(self, item: Item) -> set[int]:
        return self._wildcards.get(folded(item.attribute), set())

    def met_by(self, item: Item) -> set[int]:
        """As on a left side."""
        ends, ranges = value_bounds(item.value), self._ranges.get(folded(item.attribute), ())
        covering = {place for place, (low, high) in ranges if ends and low <= ends[0] and ends[1] <= high}
        return self.naming(item) | self.open_to(item) | covering

    def is_just(self, items: Sequence[Item], fits: Callable[[Item], set[int]]) -> bool:
        """Whether every item fits a term, and every term an item."""
        fitted = list(map(fits, items))
        return all(fitted) and len(set().union(*fitted)) == self._size


class Cases:
    """A case of a statement reads one of its directions, puts an item for each term on the left, and
    keeps any part of the right side, or all of it after `not`.
    """

    def __init__(
        self, knowledge: Knowledge, cased: Collection[Item], inner_groups: InnerGroups | None
    ) -> None:
        self._inner_groups = inner_groups
        self._knowledge, self._cased = knowledge, frozenset(cased)
        self._groups: dict[Key, set[Item]] = defaultdict(set)
        for group in knowledge.listed_groups:
            named = (Item(attribute, cell) for cell in group.values for attribute in ("", group.attribute))
            self._groups[key(group.item)].update(named)
        self._definitions = {key(s.left[0].items[0]): s.right for s in knowledge.of_type(Definition)}
        self._directions, self._links = cache(self._read_directions), cache(self._read_links)
        self._members = cache(self._members_of)
        self._listed = {name: set(map(key, items)) for name, items in self._groups.items()}

    def values_taken(self, line: Line, direct: bool = False) -> set[Item] | None:
        """The values that `line` puts for wildcards on the right, or None if it is no case of what it cites.

        A `direct` case, as Definition 4 asks, uses nothing on the right that is on the left as well.
        """
        if not self._cites_a_statement(line):
            return None
        statement = self._knowledge[line.cites[0] - 1]
        if isinstance(statement, ColumnComparison):
            return set() if self._settles(line, statement) else None
        if line.negated != statement.negated:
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

    def is_link(self, line: Line) -> bool:
        """Whether `line` says just what the `~`, `after`, `together` or `given` that it cites says."""
        if not self._cites_a_statement(line) or not len(line.left) == len(line.right) == 1:
            return False
        statement, terms = self._knowledge[line.cites[0] - 1], self._links(line.cites[0] - 1)
        first, second = terms.met_by(line.left[0]), terms.met_by(line.right[0])
        if line.negated != statement.negated:
            return False
        match statement:
            case After() | Tendency(negated=True):  # only terms on opposite sides are linked
                return any(min(a, b) < len(statement.left) <= max(a, b) for a in first for b in second)
            case Tendency():  # two terms on the right are not linked to each other
                return any(a != b and min(a, b) < len(statement.left) for a in first for b in second)
            case Together():
                return bool(first & second)
        return isinstance(statement, Given) and bool(first | second)

    def is_rivalry(self, line: Line) -> bool:
        """Whether `line` is `[c].[v] -> not [c].[w]` for two values that a column of the data keeps apart.

        The attributes of groups and defined items are no such columns, since their values may overlap.
        """
        if not line.negated or line.cites or not len(line.left) == len(line.right) == 1:
            return False
        one, other = line.left[0], line.right[0]
        column = folded(one.attribute)
        if (
            not column
            or column != folded(other.attribute)
            or one.absent
            or one.is_wildcard
            or other.is_wildcard
        ):
            return False
        is_made = any(attribute == column for attribute, _ in (*self._definitions, *self._groups))
        return not is_made and lie_apart(one.value, other.value)

    def _settles(self, line: Line, comparison: ColumnComparison) -> bool:
        """Whether `line` has a value of each compared column, and these two give its item, or rule it out."""
        defined = _Side(_alternatives(comparison.left), self._cased)
        by_column = {folded(item.attribute): value_bounds(item.value) for item in line.left}
        first, second = (by_column.get(folded(term.attribute)) for term in comparison.right)
        if not (first and second and len(line.left) == 2 and defined.is_just(line.right, defined.naming)):
            return False
        (first_low, first_high), (second_low, second_high) = first, second
        if first_low[0] != second_low[0]:  # one is a date, and the other a number
            return False
        always = {
            "<": first_high < second_low,
            "<=": first_high <= second_low,
            ">": first_low > second_high,
            ">=": first_low >= second_high,
            "=": first_low == first_high == second_low == second_high,
            "!=": first_high < second_low or first_low > second_high,
        }
        return always[_OPPOSITE[comparison.operator] if line.negated else comparison.operator]

    def _cites_a_statement(self, line: Line) -> bool:
        return len(line.cites) == 1 and 0 < line.cites[0] <= len(self._knowledge)

    def _read_directions(self, index: int) -> list[tuple[_Side, _Side]]:
        statement = self._knowledge[index]
        return [
            (_Side(list(map(self._with_members, left)), self._cased), _Side(right, self._cased))
            for left, right in self._written_directions(statement)
        ]

    def _written_directions(self, statement: Statement) -> list[tuple[list[Alternatives], ...]]:
        left, right = _alternatives(statement.left), _alternatives(statement.right)
        match statement:
            case Law():
                return [(left, right), (right, left)] if statement.both_ways else [(left, right)]
            case Definition():
                return [(right, left), (left, list(filter(self._is_one_item, right)))]
            case GroupsFile():
                return [([[group.item]], [[group.item]]) for group in statement.groups]
        return []

    def _is_one_item(self, term: Alternatives) -> bool:
        first = term[0]
        return len(term) == 1 and not (first.is_wildcard or range_bounds(first.value) or self._members(first))

    def _read_links(self, index: int) -> _Side:
        statement = self._knowledge[index]
        terms = _alternatives(statement.left + statement.right)
        if isinstance(statement, Together):
            sets = [[name] for name in self._named_in(terms[0][0], self._definitions)] or terms
            terms = [list(self._opened(names)) for names in sets if not names[0].is_wildcard]
        widened = ([*term, *(group for z in term for group in self._named_in(z))] for term in terms)
        return _Side(list(map(self._with_members, widened)), self._cased)

    def _named_in(self, wildcard: Item, others: Iterable[Key] = ()) -> list[Item]:
        """The groups of the column that a wildcard names, and those of `others`."""
        return [Item(*name) for name in (*self._groups, *others) if (name[0], "") == key(wildcard)]

    def _opened(self, names: Alternatives) -> Iterator[Item]:
        """With each group, and each item that is defined by one term, replaced by its members."""
        waiting, seen = list(names), set()
        while waiting:
            if (name := waiting.pop()) not in seen:
                seen.add(name)
                if len(terms := self._definitions.get(key(name), ())) == 1 and not terms[0].negated:
                    waiting += terms[0].items
                else:
                    yield from self._members(name) or [name]

    def _with_members(self, term: Alternatives) -> Alternatives:
        return [*term, *(member for item in term for member in self._members(item))]

    def _members_of(self, group: Item) -> list[Item]:
        """Its items, and the groups of other columns that lie wholly inside it."""
        if (outer := key(group)) not in self._groups:
            return []
        if self._inner_groups is not None:
            inside = (z for name, inner in self._inner_groups.items() if key(name) == outer for z in inner)
            return [*self._groups[outer], *inside]
        listed = self._listed[outer]
        inner = (name for name, members in self._listed.items() if name[0] != outer[0] and members <= listed)
        return [*self._groups[outer], *(Item(*name) for name in inner)]


def _alternatives(terms: Sequence[Term]) -> list[Alternatives]:
    """The items of each term. `not [a | b]` is two terms, each with one absence."""
    alternatives: list[Alternatives] = []
    for term in terms:
        alternatives += [[absence] for absence in term.literals] if term.negated else [term.items]
    return alternatives
