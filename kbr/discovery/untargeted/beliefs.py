"""The knowledge in terms of features: what is stated to go together, what is given, and what comes later."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from itertools import chain, product
from typing import NamedTuple

from kbr.discovery.features import Feature, NumberFeature, Selector
from kbr.discovery.untargeted.candidates import Candidate
from kbr.discovery.untargeted.strata import Term
from kbr.discovery.untargeted.variables import Variables, complement_of
from kbr.knowledge.links import Members, Part, Sign, StatedLink, links_of
from kbr.knowledge.statements import Definition, GroupsFile
from kbr.knowledge.theory import Theory


class Belief(NamedTuple):
    """One case of a statement that relates some features."""

    statement: int  # Its index in the knowledge.
    sign: Sign
    parts: dict[Feature, Selector | None]  # None where the statement speaks of the whole feature.
    conclusion: Feature

    @property
    def is_definite(self) -> bool:
        """Whether it says which way the values lean. A statement about a whole column does not."""
        return self.sign != Sign.EITHER and None not in self.parts.values()

    def covers(self, rule: Candidate) -> bool:
        """Whether it says what a rule on the same features says."""
        direction = self._direction_of(rule, strictly=True)
        return direction == self.sign if self.is_definite else direction != 0

    def is_contradicted_by(self, rule: Candidate) -> bool:
        """Whether a rule on the same features speaks of the same values, and says the opposite."""
        return self.is_definite and self._direction_of(rule, strictly=False) == -self.sign

    def _direction_of(self, rule: Candidate, strictly: bool) -> int:
        """+1 if the rule says that the stated values go together, -1 if the opposite, and 0 if neither."""
        direction = rule.sign
        for selector in rule.selectors:
            side = _side_of(selector, self.parts[selector.feature], strictly)
            # A longer rule says nothing of the rows that lack one of its conditions.
            if side < 0 and rule.length > 2 and selector != rule.conclusion:
                return 0
            direction *= side
        return direction


class StatedGroup(NamedTuple):
    """The items of a `together` statement."""

    statement: int
    members: dict[Feature, Selector]


class Beliefs:
    """All that the knowledge says about the features of one data set."""

    def __init__(self, theory: Theory, variables: Variables) -> None:
        self._variables, self._table, self._vocabulary = variables, variables.table, theory.vocabulary
        self._selector = cache(self._selector_of)
        links = links_of(theory)
        self.defining = {
            index for index, each in enumerate(theory.knowledge) if isinstance(each, Definition | GroupsFile)
        }
        self.by_features: dict[frozenset[Feature], list[Belief]] = defaultdict(list)
        self._longer: dict[frozenset[Feature], list[Belief]] = defaultdict(list)
        for belief in self._beliefs(links.links):
            self.by_features[frozenset(belief.parts)].append(belief)
            for feature in belief.parts.keys() - {belief.conclusion} if len(belief.parts) > 2 else ():
                self._longer[frozenset((feature, belief.conclusion))].append(belief)

        self.all_groups = [
            StatedGroup(statement, {member.feature: member for member in self._selectors(items)})
            for items, statement in links.together
        ]
        self.groups: dict[Feature, list[StatedGroup]] = defaultdict(list)
        for group in self.all_groups:
            for feature in group.members:
                self.groups[feature].append(group)

        self.given: dict[Feature, tuple[Term, int]] = {}  # With the index of the statement.
        for members in links.given:
            self.given |= {feature: (term, members.statement) for feature, term in self._given_terms(members)}

        self._later: dict[Feature, set[Feature]] = defaultdict(set)
        for later, earlier, _ in links.after:
            for feature in self._features(earlier):
                self._later[feature].update(self._features(later))
        self._add_derived()

    def on(self, features: frozenset[Feature]) -> list[Belief]:
        """The beliefs about just these features."""
        return self.by_features.get(features, [])

    def longer_on(self, features: frozenset[Feature]) -> list[Belief]:
        """The beliefs about more features, in which one of these two is the conclusion."""
        return self._longer.get(features, [])

    def longer_rules(self) -> Iterator[tuple[Candidate, int]]:
        """The rules of three items or more that statements spell out, each with its statement."""
        for belief in chain.from_iterable(self.by_features.values()):
            if len(belief.parts) > 2 and belief.is_definite and belief.statement not in self.defining:
                conditions = [
                    part for part in belief.parts.values() if part and part.feature != belief.conclusion
                ]
                if conclusion := belief.parts[belief.conclusion]:
                    yield Candidate(tuple(conditions), conclusion, belief.sign < 0), belief.statement

    def says_anything_of(self, features: frozenset[Feature]) -> bool:
        """Whether a statement might cover a rule on just these features."""
        is_grouped = all(feature in self.groups for feature in features)
        return is_grouped or features in self.by_features or not features.isdisjoint(self.given)

    def comes_after(self, feature: Feature, others: Iterable[Feature]) -> bool:
        """Whether a feature is stated to come after one of some others, or is defined from one."""
        return any(feature in self._later.get(other, ()) for other in others)

    def covering(self, rule: Candidate) -> Iterator[int]:
        """The statements that say what a rule says. Nothing is asked about a `given` column."""
        yield from (belief.statement for belief in self.on(rule.features) if belief.covers(rule))
        for group in () if rule.negated else self.groups.get(rule.conclusion.feature, ()):
            if all(group.members.get(selector.feature) == selector for selector in rule.selectors):
                yield group.statement
        for selector in rule.selectors if rule.length == 2 else (rule.conclusion,):
            if selector.feature in self.given:
                yield self.given[selector.feature][1]

    def contradicted_by(self, rule: Candidate) -> list[int]:
        """The statements that a rule goes against."""
        beliefs = (belief for belief in self.on(rule.features) if belief.is_contradicted_by(rule))
        return list(dict.fromkeys(belief.statement for belief in beliefs))

    def _beliefs(self, links: Iterable[StatedLink]) -> Iterator[Belief]:
        """A range in a statement arrives as a link for each bin in it. Those are joined up again."""
        choices: dict[tuple[int, Sign, frozenset[Feature], Feature], dict[Feature, set[Selector | None]]] = {}
        for link in links:
            if len(selectors := self._selectors(link.items)) < len(link.items):
                continue
            for whole in product(*map(self._features, sorted(link.attributes))):
                parts: dict[Feature, Selector | None] = dict.fromkeys(whole)
                parts |= {selector.feature: selector for selector in selectors}
                if len(parts) > 1:
                    conclusion = next(each for each in self._features(link.conclusion) if each in parts)
                    own = choices.setdefault((link.statement, link.sign, frozenset(parts), conclusion), {})
                    for feature, selector in parts.items():
                        own.setdefault(feature, set()).add(selector)
        for (statement, sign, _, conclusion), own in choices.items():
            features = self._variables.ordered(own)
            alternatives = (
                [None] if None in own[each] else _joined(filter(None, own[each])) for each in features
            )
            for chosen in product(*alternatives):
                yield Belief(statement, sign, dict(zip(features, chosen, strict=True)), conclusion)

    def _add_derived(self) -> None:
        """An item that the knowledge defines comes after the features from which it is made."""
        derived = {self._table.feature_of(item) for item in self._table.derived}
        for features, beliefs in self.by_features.items():
            if any(belief.statement in self.defining for belief in beliefs):
                for part in features - derived:
                    self._later[part].update(features & derived)

    def _given_terms(self, members: Members) -> Iterator[tuple[Feature, Term]]:
        by_feature: dict[Feature, list[Selector]] = defaultdict(list)
        for selector in self._selectors(members.items):
            by_feature[selector.feature].append(selector)
        for feature, selectors in by_feature.items():
            is_whole = set(self._vocabulary.values_of(feature.name)) <= set(members.items)
            yield feature, feature if is_whole else tuple(_joined(selectors))

    def _features(self, part: Part) -> list[Feature]:
        """The features of an attribute, or the feature of an item."""
        if isinstance(part, str):
            return [feature for feature in self._table.named(part) if feature in self._variables.place]
        return [selector.feature for selector in self._selectors([part])]

    def _selectors(self, items: Iterable[int]) -> list[Selector]:
        """Those of the items that stand for levels of a feature. Stray text among numbers does not."""
        return [selector for item in sorted(items) if (selector := self._selector(item)) is not None]

    def _selector_of(self, item: int) -> Selector | None:
        return self._variables.selector_for(self._vocabulary[item])


def _side_of(selector: Selector, stated: Selector | None, strictly: bool) -> int:
    """+1 if a selector lies within a stated one, -1 if its complement does, and otherwise 0.

    Unless `strictly`, it is enough that either range lies within the other.
    """
    if stated is None:
        return 1
    for side, own in ((1, selector), (-1, complement_of(selector))):
        if own and (_lies_within(own, stated) or (not strictly and _lies_within(stated, own))):
            return side
    return 0


def _lies_within(inner: Selector, outer: Selector) -> bool:
    return outer.low <= inner.low and inner.high <= outer.high


def _joined(selectors: Iterable[Selector]) -> list[Selector]:
    """Selectors of one feature in ascending order, with neighbouring ranges of a number made one."""
    runs: list[Selector] = []
    for selector in sorted(selectors, key=lambda each: (each.low, each.high)):
        if runs and isinstance(selector.feature, NumberFeature) and selector.low <= runs[-1].high + 1:
            runs[-1] = runs[-1]._replace(high=max(runs[-1].high, selector.high))
        else:
            runs.append(selector)
    return runs
