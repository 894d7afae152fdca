"""Gathering the findings of items that all go together, so that a long list has one entry for them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from kbr.discovery.features import Feature, ItemFeature
from kbr.discovery.untargeted.pairs import Pair
from kbr.discovery.untargeted.verdicts import Verdict


class Entry(NamedTuple):
    """One numbered entry of the list."""

    finding: Verdict
    members: tuple[Feature, ...] = ()  # The items of a clique, if it stands for one.
    gathered: tuple[Verdict, ...] = ()  # The other findings among those items.


def gathered(findings: Sequence[Verdict], ties: Iterable[Pair]) -> Iterator[Entry]:
    """An entry for each finding, in their order, but for those that lie in the clique of a stronger one.

    A clique grows greedily from its strongest finding. An item joins if a finding that is still free links
    it to a member, and it goes with every member, by a finding or otherwise.
    """
    goes_with = _positive_neighbours(ties)
    free = _positive_findings_by_item(findings)  # A finding is removed from it when a clique takes it.
    taken: set[int] = set()
    for place, finding in enumerate(findings):
        if place in taken:
            continue
        members = [selector.feature for selector in finding.rule.selectors]
        if place not in free[members[0]]:
            yield Entry(finding)
            continue
        while (item := _next_member(members, free, goes_with)) is not None:
            members.append(item)
        inside = {other: own for each in members for other, own in free[each].items() if own <= set(members)}
        for other, own in inside.items():
            for feature in own:
                del free[feature][other]
        taken.update(inside)
        others = tuple(findings[other] for other in sorted(inside) if other != place)
        yield Entry(finding, tuple(members) if others else (), others)


def _positive_neighbours(ties: Iterable[Pair]) -> dict[Feature, set[Feature]]:
    """For each feature, the features with which it is positively associated."""
    neighbours: dict[Feature, set[Feature]] = defaultdict(set)
    for pair in ties:
        if pair.sign[0] > 0:
            neighbours[pair.first].add(pair.second)
            neighbours[pair.second].add(pair.first)
    return neighbours


def _positive_findings_by_item(findings: Sequence[Verdict]) -> dict[Feature, dict[int, frozenset[Feature]]]:
    """For each item, the positive findings among basket items that name it, as their places and items."""
    by_item: dict[Feature, dict[int, frozenset[Feature]]] = defaultdict(dict)
    for place, finding in enumerate(findings):
        if not finding.rule.negated and all(isinstance(each, ItemFeature) for each in finding.rule.features):
            for feature in finding.rule.features:
                by_item[feature][place] = finding.rule.features
    return by_item


def _next_member(
    members: Sequence[Feature],
    free: dict[Feature, dict[int, frozenset[Feature]]],
    goes_with: dict[Feature, set[Feature]],
) -> Feature | None:
    """The item that goes with every member and has the strongest free finding with one of them."""
    eligible = set.intersection(*sorted((goes_with[member] for member in members), key=len))
    best: tuple[int, Feature] | None = None
    for item in eligible:
        places = (place for place, own in free[item].items() if len(own) == 2 and not own.isdisjoint(members))
        if (place := next(places, None)) is not None and (best is None or place < best[0]):
            best = place, item
    return best[1] if best else None
