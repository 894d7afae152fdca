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

Alternatives = Sequence[Item]  # the items of one term
InnerGroups = dict[Item, list[Item]]  # for each group, the groups that lie wholly inside it

_OPPOSITE = {"<": ">=", "<=": ">", ">": "<=", ">=": "<", "=": "!=", "!=": "="}


class _Terms:
    """The terms of one side of a statement. Most methods give the positions of those that fit an item."""

    def __init__(self, terms: Sequence[Alternatives], cased: Collection[Item]) -> None:
        self._size, self._cased = len(terms), cased
        self._names: dict[Key, list[tuple[int, str]]] = defaultdict(list)  # positions, each with its spelling
        self._ranges: dict[str, list[tuple[int, Bounds]]] = defaultdict(list)  # by attribute
        self._wildcards: dict[str, set[int]] = defaultdict(set)  # by attribute
        for position, term in enumerate(terms):
            for item in term:
                self._add(item, position)

    def _add(self, item: Item, position: int) -> None:
        if item.is_wildcard:
            self._wildcards[folded(item.attribute)].add(position)
            return
        for name in aliases(item):
            self._names[key(name)].append((position, spelling((name.absent or name).value)))
        if bounds := range_bounds(item.value):
            self._ranges[folded(item.attribute)].append((position, bounds))

    def naming(self, item: Item) -> set[int]:
        """The terms that name `item` outright: in any letter case, unless case tells it from another item."""
        candidates = self._names.get(key(item), ())
        named = item.absent or item
        if named in self._cased:
            return {position for position, value in candidates if value == spelling(named.value)}
        return {position for position, _ in candidates}

    def wildcards_for(self, item: Item) -> set[int]:
        """The terms that are the wildcard of the item's attribute."""
        return self._wildcards.get(folded(item.attribute), set())

    def met_by(self, item: Item) -> set[int]:
        """The terms that `item` meets as a condition: by its name, as a value, or by lying in a range."""
        met = self.naming(item) | self.wildcards_for(item)
        if ends := value_bounds(item.value):
            ranges = self._ranges.get(folded(item.attribute), ())
            met |= {position for position, (low, high) in ranges if low <= ends[0] and ends[1] <= high}
        return met

    def match_exactly(self, items: Sequence[Item], fits: Callable[[Item], set[int]]) -> bool:
        """Whether each of `items` `fits` some term, and each term is fitted by some item."""
        fitted = list(map(fits, items))
        return all(fitted) and len(set().union(*fitted)) == self._size


class Cases:
    """Decides whether a line of a proof is a *case* of the statement that it cites.

    A case reads one direction of the statement, puts an item for each term on the left, and keeps any part of
    the right side, or all of it after `not`. `[n].[9] -> [z]` is a case of `[n].[..17] -> [z]`.
    """

    def __init__(
        self, knowledge: Knowledge, cased: Collection[Item], inner_groups: InnerGroups | None
    ) -> None:
        self._knowledge, self._cased = knowledge, frozenset(cased)
        self._inner_groups = inner_groups
        self._groups: dict[Key, set[Item]] = defaultdict(set)  # the items that the files list for each
        for group in knowledge.listed_groups:
            # An audit may list a group without any of its cells, for the sake of the groups inside it.
            self._groups[key(group.item)] |= {
                Item(attribute, cell) for cell in group.values for attribute in ("", group.attribute)
            }
        self._member_keys = {group: set(map(key, items)) for group, items in self._groups.items()}
        self._definitions = {key(each.defined): each.right for each in knowledge.of_type(Definition)}
        self._directions = cache(self._read_directions)
        self._linked_terms = cache(self._read_linked_terms)
        self._members = cache(self._members_of)

    def values_taken(self, line: Line, direct: bool = False) -> set[Item] | None:
        """The values that `line` puts for wildcards on the right, or None if it is no case of what it cites.

        A `direct` case, as Definition 4 asks, uses nothing on the right that is on the left as well.
        """
        if not self._cites_a_statement(line):
            return None
        index = line.cites[0] - 1
        statement = self._knowledge[index]
        if isinstance(statement, ColumnComparison):
            return set() if self._settles(line, statement) else None
        if line.negated != statement.negated:
            return None
        each_way = (_values_taken_in(line, left, right, direct) for left, right in self._directions(index))
        return min((values for values in each_way if values is not None), key=len, default=None)

    def is_link(self, line: Line) -> bool:
        """Whether `line` says just what the `~`, `after`, `together` or `given` that it cites says."""
        if not self._cites_a_statement(line) or not len(line.left) == len(line.right) == 1:
            return False
        index = line.cites[0] - 1
        statement, terms = self._knowledge[index], self._linked_terms(index)
        if line.negated != statement.negated:
            return False
        first, second = terms.met_by(line.left[0]), terms.met_by(line.right[0])
        left_size = len(statement.left)  # The terms of the left side come first.
        match statement:
            case After() | Tendency(negated=True):  # Only terms on opposite sides are linked.
                return any(min(a, b) < left_size <= max(a, b) for a in first for b in second)
            case Tendency():  # Two terms on the right are not linked to each other.
                return any(a != b and min(a, b) < left_size for a in first for b in second)
            case Together():
                return bool(first & second)
            case Given():
                return bool(first | second)
        return False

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
        defined = _Terms(_alternatives(comparison.left), self._cased)
        by_column = {folded(item.attribute): value_bounds(item.value) for item in line.left}
        first, second = (by_column.get(folded(term.attribute)) for term in comparison.right)
        if not (
            first and second and len(line.left) == 2 and defined.match_exactly(line.right, defined.naming)
        ):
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

    def _read_directions(self, index: int) -> list[tuple[_Terms, _Terms]]:
        """The two sides of each direction of a statement. On the left, a group stands for its members too."""
        return [
            (_Terms([self._with_members(term) for term in left], self._cased), _Terms(right, self._cased))
            for left, right in self._written_directions(self._knowledge[index])
        ]

    def _written_directions(self, statement: Statement) -> list[tuple[list[Alternatives], ...]]:
        """The conditions and conclusions of each way in which a statement can be read as a law."""
        left, right = _alternatives(statement.left), _alternatives(statement.right)
        match statement:
            case Law():
                return [(left, right), (right, left)] if statement.both_ways else [(left, right)]
            case Definition():  # The defined item gives back only those terms that leave no choice.
                return [(right, left), (left, list(filter(self._is_one_item, right)))]
            case GroupsFile():  # Each member gives its group.
                return [([[group.item]], [[group.item]]) for group in statement.groups]
        return []

    def _is_one_item(self, term: Alternatives) -> bool:
        """Whether a term has no alternatives, and is no wildcard, range or group."""
        first = term[0]
        return len(term) == 1 and not (first.is_wildcard or range_bounds(first.value) or self._members(first))

    def _read_linked_terms(self, index: int) -> _Terms:
        """The terms of both sides of a link, each widened by the members of the groups that it names.

        `together [category].[*]` has a term for each category, as only members of the same one go together.
        """
        statement = self._knowledge[index]
        terms = _alternatives(statement.left + statement.right)
        if isinstance(statement, Together):
            of_column = self._groups_of_column(terms[0][0], also=self._definitions)
            sets: list[Alternatives] = [[group] for group in of_column] or terms
            terms = [list(self._opened(names)) for names in sets if not names[0].is_wildcard]
        widened = []
        for term in terms:
            groups = [group for item in term for group in self._groups_of_column(item)]
            widened.append(self._with_members([*term, *groups]))
        return _Terms(widened, self._cased)

    def _groups_of_column(self, wildcard: Item, also: Iterable[Key] = ()) -> list[Item]:
        """The groups and items of `also` whose attribute `wildcard` names. Any other item names none."""
        names = (*self._groups, *also)
        return [Item(attribute, value) for attribute, value in names if (attribute, "") == key(wildcard)]

    def _opened(self, names: Alternatives) -> Iterator[Item]:
        """`names`, with each group and each item that is defined by one term replaced by its members."""
        waiting, seen = list(names), set()
        while waiting:
            name = waiting.pop()
            if name in seen:
                continue
            seen.add(name)
            defining_terms = self._definitions.get(key(name), ())
            if len(defining_terms) == 1 and not defining_terms[0].negated:
                waiting += defining_terms[0].items
            else:
                yield from self._members(name) or [name]

    def _with_members(self, term: Alternatives) -> Alternatives:
        """The alternatives of a term, and the members of each that is a group."""
        return [*term, *(member for item in term for member in self._members(item))]

    def _members_of(self, group: Item) -> list[Item]:
        """The items of a group, and the groups of other columns that lie wholly inside it."""
        outer = key(group)
        if outer not in self._groups:
            return []
        inside: list[Item] = []
        if self._inner_groups is None:
            for inner, members in self._member_keys.items():
                if inner[0] != outer[0] and members and members <= self._member_keys[outer]:
                    inside.append(Item(*inner))
        else:  # Only some of the members are listed, so they do not show which group lies in which.
            for name, inner_groups in self._inner_groups.items():
                if key(name) == outer:
                    inside += inner_groups
        return [*self._groups[outer], *inside]


def _values_taken_in(line: Line, left: _Terms, right: _Terms, direct: bool) -> set[Item] | None:
    """The values that `line` puts for wildcards in `right`, or None if it is no case of left → right."""
    unnamed = {item for item in line.right if not right.naming(item)}
    if line.negated:
        fits_right = right.match_exactly(line.right, right.naming)
    else:
        fits_right = all(map(right.wildcards_for, unnamed))
    if not (fits_right and left.match_exactly(line.left, left.met_by)):
        return None
    if direct:
        for item in line.right:
            # Under a wildcard on the left, it is the same wildcard on the right that repeats it.
            is_on_both_sides = item in unnamed if left.wildcards_for(item) else item in line.left
            if is_on_both_sides:
                return None
    return {item for item in unnamed if not item.is_wildcard}


def _alternatives(terms: Sequence[Term]) -> list[Alternatives]:
    """The items of each term. `not [a | b]` is two terms, each with one absence."""
    alternatives: list[Alternatives] = []
    for term in terms:
        alternatives += [[absence] for absence in term.literals] if term.negated else [term.items]
    return alternatives
