"""The graph of what is known or has been found, and the neighbours in it that may explain a rule."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kbr.discovery.features import Feature
from kbr.discovery.untargeted.beliefs import Beliefs
from kbr.discovery.untargeted.pairs import Pair
from kbr.discovery.untargeted.strata import Term
from kbr.discovery.untargeted.variables import Variables
from kbr.discovery.untargeted.verdicts import Neighbour, Origin, Verdict

_MOST_NEIGHBOURS = 8
_MOST_COMPANIONS = 2


class _Edge(NamedTuple):
    """A link, as seen from one of its features."""

    origin: Origin
    term: Term  # What the link says of the feature at its other end.


class LinkGraph:
    """Features, with the links between them and the ties that those links account for.

    A *link* is a finding or a statement. A *tie* is any pair of features that has been seen to depend on each
    other. A tie that is no link rests on the pairs that explained it.
    """

    def __init__(self, variables: Variables, beliefs: Beliefs) -> None:
        self._variables, self._beliefs = variables, beliefs
        self._found: dict[Feature, dict[Feature, _Edge]] = defaultdict(dict)
        self._stated: dict[Feature, dict[Feature, _Edge]] = defaultdict(dict)
        self._ties: dict[Feature, dict[Feature, Pair]] = defaultdict(dict)
        self._explained_by: dict[Pair, tuple[Pair, ...]] = {}

    def add_stated(self, pair: Pair, statement: int, terms: tuple[Term, Term]) -> None:
        """Link a pair by a statement, which says `terms` of its first and second feature."""
        self._stated[pair.second][pair.first] = _Edge(statement, terms[0])
        self._stated[pair.first][pair.second] = _Edge(statement, terms[1])
        self._tie(pair)

    def add_found(self, first: Feature, second: Feature, origin: Origin) -> None:
        """Link two features by a finding, unless another has done so."""
        self._found[first].setdefault(second, _Edge(origin, second))
        self._found[second].setdefault(first, _Edge(origin, first))

    def enter(self, pair: Pair, verdict: Verdict) -> None:
        """Take in the latest verdict on a pair. One that fails by itself does not become a tie."""
        self._found[pair.first].pop(pair.second, None)
        self._found[pair.second].pop(pair.first, None)
        self._explained_by.pop(pair, None)
        if verdict.stands:
            self._tie(pair)
            self.add_found(pair.first, pair.second, pair)
        elif verdict.cause == "neighbours" and not self._is_stated(pair):
            self._tie(pair)
            self._explained_by[pair] = tuple(
                each for neighbour in verdict.neighbours for each in neighbour.rests_on
            )

    def origin_of(self, first: Feature, second: Feature) -> Origin | None:
        """The finding or the statement that links two features, if one does."""
        edge = self._edge(first, second)
        return None if edge is None else edge.origin

    def neighbours(
        self, first: Feature, second: Feature, apart_from: Iterable[Feature] = (), with_rivals: bool = False
    ) -> list[Neighbour]:
        """What may explain a dependence between two features, the likeliest first.

        A neighbour is linked to one side and tied to the other. It is a rival if that tie rests on the pair
        in question. Rivals are left out unless they are asked for, since two near copies would otherwise
        explain each other's findings away.
        """
        sides, excluded = (first, second), {first, second, *apart_from, *self._beliefs.given}
        own_pair, chosen = self._ties[first].get(second), list[Neighbour]()
        linked = self._linked(second, self._ties[first]) | self._linked(first, self._ties[second])
        ties_of_sides = self._ties[first], self._ties[second]
        ties = {
            each: tuple([own[each] for own in ties_of_sides if each in own]) for each in linked - excluded
        }

        def rank(feature: Feature) -> tuple[float, int]:
            return -min([pair.evidence for pair in ties[feature]]), self._variables.place[feature]

        for feature in sorted(ties, key=rank):
            neighbour = self._neighbour(feature, ties[feature], sides, own_pair)
            if (with_rivals or not neighbour.contested) and not self._beliefs.comes_after(feature, sides):
                chosen.append(neighbour)
                if len(chosen) == _MOST_NEIGHBOURS:
                    break
        return [*chosen, *self._groups(chosen, sides, excluded)]

    def with_companions(
        self, first: Feature, second: Feature, apart_from: Iterable[Feature] = (), with_rivals: bool = False
    ) -> list[Neighbour]:
        """The neighbours, and a few features that are linked to one side and tied to a neighbour.

        Allowing for a neighbour with two causes makes those causes depend on each other, so the neighbour
        explains a pair only together with its other cause.
        """
        neighbours, sides = self.neighbours(first, second, apart_from, with_rivals), (first, second)
        excluded, strengths = {*sides, *apart_from, *self._beliefs.given}, dict[Feature, float]()
        for ties in (self._ties[each.feature] for each in neighbours if each.feature):
            for side, other_side in (sides, sides[::-1]):
                for feature in self._linked(side, ties) - excluded:
                    if feature not in self._ties[other_side]:
                        strengths[feature] = max(strengths.get(feature, 0), ties[feature].evidence)
        eligible = [feature for feature in strengths if not self._beliefs.comes_after(feature, sides)]
        eligible.sort(key=lambda feature: (-strengths[feature], self._variables.place[feature]))
        for feature in eligible[:_MOST_COMPANIONS]:
            (origin, term), *_ = self._links_of(feature, sides)
            neighbours.append(
                Neighbour(term, origin, (), feature, is_known_or_stronger=False, is_companion=True)
            )
        return neighbours

    def _neighbour(
        self, feature: Feature, ties: tuple[Pair, ...], sides: tuple[Feature, Feature], own_pair: Pair | None
    ) -> Neighbour:
        """A feature with these ties to the sides of a rule. `own_pair` is the sides' own tie, if any."""
        links = self._links_of(feature, sides[::-1])
        origin, term = next((edge for edge in links if edge.term is feature), links[0])
        contested, is_stronger = tuple[Pair, ...](), True
        if own_pair is not None:
            contested = tuple([tie for tie in ties if self._rests_on(tie, own_pair)])
            is_stronger = all(tie.evidence >= own_pair.evidence or self._is_stated(tie) for tie in ties)
        return Neighbour(
            term,
            origin,
            rests_on=ties,
            feature=feature,
            is_known_or_stronger=is_stronger and not contested,
            is_known=any(map(self._is_stated, ties)),
            contested=contested,
            is_linked_to_both=len(links) == 2,
        )

    def _linked(self, feature: Feature, among: dict[Feature, Pair]) -> set[Feature]:
        """Those of some features to which a finding or a statement links a feature."""
        return (self._found[feature].keys() & among.keys()) | (self._stated[feature].keys() & among.keys())

    def _edge(self, side: Feature, feature: Feature) -> _Edge | None:
        """The link from one feature to another. A finding takes in whole columns, so it comes first."""
        return self._found[side].get(feature) or self._stated[side].get(feature)

    def _links_of(self, feature: Feature, sides: Iterable[Feature]) -> list[_Edge]:
        """The links to a feature from the sides of a rule."""
        return [edge for side in sides if (edge := self._edge(side, feature))]

    def _rests_on(self, tie: Pair, base: Pair) -> bool:
        """Whether a pair has helped to explain a tie, directly or by way of other ties."""
        waiting, seen = [tie], {tie}
        for pair in waiting:
            for other in self._explained_by.get(pair, ()):
                if other is base:
                    return True
                if other not in seen:
                    seen.add(other)
                    waiting.append(other)
        return False

    def _groups(
        self, neighbours: Sequence[Neighbour], sides: tuple[Feature, Feature], excluded: set[Feature]
    ) -> Iterator[Neighbour]:
        """For each `together` group that holds a side and a neighbour, the count of its other items."""
        groups = {id(group): group for side in sides for group in self._beliefs.groups.get(side, ())}
        for group in groups.values():
            if mate := next((each for each in neighbours if each.feature in group.members), None):
                others = tuple(member for feature, member in group.members.items() if feature not in excluded)
                if len(others) > 1:
                    yield Neighbour(
                        self._variables.count(others),
                        group.statement,
                        mate.rests_on,
                        None,
                        mate.is_known_or_stronger,
                    )

    def _is_stated(self, pair: Pair) -> bool:
        return pair.second in self._stated[pair.first]

    def _tie(self, pair: Pair) -> None:
        self._ties[pair.first][pair.second] = self._ties[pair.second][pair.first] = pair
