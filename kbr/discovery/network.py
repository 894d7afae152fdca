"""What is known or has been found to go together, and which of it bears on a candidate."""

from collections import defaultdict
from collections.abc import Container, Iterator
from itertools import combinations, product
from typing import NamedTuple

from kbr.core.dataset import Dataset
from kbr.core.ragged import Ragged
from kbr.discovery.candidates import Candidate
from kbr.discovery.survey import Survey
from kbr.discovery.terms import Count, Joint, Term
from kbr.knowledge.links import Links, Sign

# Where a link comes from: the index of a statement, or a finding.
Origin = int | Candidate


class Link(NamedTuple):
    items: frozenset[int]  # values of columns that are linked only in that value
    whole: frozenset[int]  # variables
    span: frozenset[int]  # all its variables
    origin: Origin


class Adjustment(NamedTuple):
    term: Term
    origins: tuple[Origin, ...] = ()
    is_part: bool = False  # whether the term is some of the rule's own variables


class Network:
    """It starts as the knowledge, and grows with each finding."""

    def __init__(self, knowledge: Links, survey: Survey, defining: Container[int] = ()) -> None:
        """`defining` has the statements that add items to the data."""
        self._variables = variables = survey.variables
        self._derived, self._defining = variables.of(survey.derived), defining
        self.stated = list(self._stated(knowledge))
        self._by_variable: dict[int, list[Link]] = defaultdict(list)
        self._by_span: dict[frozenset[int], list[Link]] = defaultdict(list)
        self._ties: dict[tuple[int, int], list[frozenset[int]]] = defaultdict(list)
        for link in self.stated:
            self._add(link)
        self._reversed = self._reversed_in(survey.data)
        self._groups: dict[int, list[tuple[frozenset[int], int]]] = defaultdict(list)
        for members, statement in knowledge.together:
            group = frozenset(members)
            for item in members:
                self._groups[item].append((group, statement))
        self._given = [
            (variable, Adjustment(self._joint(variable, members), (statement,)))
            for members, statement in knowledge.given
            for variable in sorted(variables.of(members))
        ]
        self.given = frozenset(variable for variable, _ in self._given)

    def add_finding(self, finding: Candidate) -> None:
        span = self._variables.of(finding.items)
        self._add(Link(frozenset(), span, span, finding))

    def tie(self, span: frozenset[int]) -> None:
        """Record that some variables depend on each other, for whatever reason."""
        for first, second in combinations(sorted(span), 2):
            self._ties[first, second].append(span)
            self._ties[second, first].append(span)

    def are_tied(self, first: int, second: int, apart_from: int = -1) -> bool:
        return any(apart_from not in span for span in self._ties.get((first, second), ()))

    def covering(self, candidate: Candidate) -> Origin | None:
        """The statement that says what the candidate says, or else the finding on its variables."""
        items, goal = candidate.items, self._variables.of_item[candidate.conclusion]
        span = self._variables.of(items)
        for link in self._by_span.get(span, ()):
            if link.items <= items:
                return link.origin
        for group, statement in self._groups.get(candidate.conclusion, ()):
            if items <= group:
                return statement
        for variable, given in self._given:
            if variable == goal or (variable in span and len(span) == 2):
                return given.origins[0]
        return None

    def is_claimed(self, candidate: Candidate, cover: Origin | None) -> bool:
        """Whether `cover` is a statement that links the candidate's very variables."""
        is_claim = isinstance(cover, int) and cover not in self._defining
        return is_claim and cover in self.origins_on(self._variables.of(candidate.items))

    def origins_on(self, span: frozenset[int]) -> tuple[Origin, ...]:
        return tuple(link.origin for link in self._by_span.get(span, ()))

    def contradicted_by(self, candidate: Candidate) -> tuple[Origin, ...]:
        """The statements on its variables whose items come together less often than by chance."""
        goal = self._variables.of_item[candidate.conclusion]
        links = self._by_span.get(self._variables.of(candidate.items), ())
        return tuple(link.origin for link in links if (link, goal) in self._reversed)

    def containing(self, candidate: Candidate) -> Iterator[tuple[frozenset[int], Origin]]:
        """The items of each statement that names all of the candidate's, and more."""
        for link in self._by_variable.get(self._variables.of_item[candidate.conclusion], ()):
            is_claim = isinstance(link.origin, int) and link.origin not in self._defining
            if is_claim and candidate.items < (items := self._only_items(link)):
                yield items, link.origin

    def neighbours(self, variable: int) -> list[int]:
        spans = (link.span for link in self._by_variable.get(variable, ()))
        return list(dict.fromkeys(other for span in spans for other in sorted(span) if other != variable))

    def alike(self, conditions: tuple[int, ...], conclusion: int) -> Iterator[Adjustment]:
        """The `given` columns, and the conclusion's `together` groups that are tied to the conditions."""
        goal, of_item = self._variables.of_item[conclusion], self._variables.of_item
        yield from (adjustment for variable, adjustment in self._given if variable != goal)
        own = self._variables.of(conditions)
        for group, statement in self._groups.get(conclusion, ()):
            others = frozenset(item for item in group if of_item[item] != goal).difference(conditions)
            near = any(
                not others.isdisjoint(mates) for x in conditions for mates, _ in self._groups.get(x, ())
            )
            if near or any(self.are_tied(x, of_item[other], goal) for x in own for other in others):
                yield Adjustment(Count(others), (statement,))

    def bearing_on(self, conditions: tuple[int, ...], conclusion: int, all_count: bool) -> list[Adjustment]:
        """The other side of each link of the conclusion, if it is tied to the conditions or `all_count`."""
        goal, own = self._variables.of_item[conclusion], self._variables.of(conditions)
        near = own.union(
            *(self._variables.of(group) for x in conditions for group, _ in self._groups.get(x, ()))
        )
        found: dict[Term, Adjustment] = {}
        for link in self._by_variable.get(goal, ()):
            others = link.span - {goal}
            if own <= link.whole or others < own or (link, goal) in self._reversed:
                continue
            if link.origin in self._defining and goal not in self._derived:
                continue  # an item that is made from the conclusion would explain anything about it
            if all_count or all(any(self.are_tied(x, other, goal) for x in own) for other in others - near):
                term = self._other_side(link, conclusion)
                found.setdefault(term, Adjustment(term, (link.origin,)))
        return list(found.values())

    def _other_side(self, link: Link, conclusion: int) -> Joint:
        """A link to another value of the conclusion's column accounts only for the rows that hold it."""
        goal = self._variables.of_item[conclusion]
        values = self._variables.values[goal]
        takes_rows_away = conclusion not in link.items and len(values) > 2
        return Joint(link.items if takes_rows_away else link.items.difference(values), link.whole - {goal})

    def _add(self, link: Link) -> None:
        self._by_span[link.span].append(link)
        for variable in link.span:
            self._by_variable[variable].append(link)
        self.tie(link.span)

    def _stated(self, knowledge: Links) -> Iterator[Link]:
        variables = self._variables
        for items, attributes, statement, sign, _ in knowledge.links:
            if sign == Sign.NEGATIVE:  # a rule that goes against it is news
                continue
            values = frozenset(item for item in items if variables.is_column(variables.of_item[item]))
            # An attribute with several values in a row is as many variables.
            choices = [
                sorted(variables.of(variables.vocabulary.values_of(name))) for name in sorted(attributes)
            ]
            for chosen in product(*choices):
                whole = frozenset(chosen) | (items - values)
                if len(span := whole | variables.of(values)) > 1:
                    yield Link(values, whole, span, statement)

    def _reversed_in(self, data: Dataset) -> set[tuple[Link, int]]:
        """Each link of items, with each variable whose item is rarer beside the others than elsewhere.

        Such a statement must not explain its own opposite.
        """
        asked = [
            (link, items, item)
            for link in self.stated
            if link.items and (items := self._only_items(link))
            for item in items
        ]
        if not asked:
            return set()
        sets = Ragged.of(sorted(part) for _, items, item in asked for part in (items, items - {item}))
        counts = data.count(sets).reshape(-1, 2).tolist()
        return {
            (link, self._variables.of_item[item])
            for (link, _, item), (both, others) in zip(asked, counts, strict=True)
            if both * data.size < others * int(data.item_counts[item])
        }

    def _only_items(self, link: Link) -> frozenset[int]:
        """Its items, or none if it takes in a whole column."""
        return frozenset() if any(map(self._variables.is_column, link.whole)) else link.items | link.whole

    def _joint(self, variable: int, items: tuple[int, ...]) -> Term:
        """What tells apart the rows that differ in those of `items` that are the variable's."""
        values = self._variables.values[variable]
        named = frozenset(items).intersection(values)
        return Joint(variables=frozenset([variable])) if len(named) == len(values) else Count(named)
