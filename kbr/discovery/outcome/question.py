"""What the knowledge says about one outcome: what to allow for, and what may not be a condition."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kbr.core.items import Item, fold
from kbr.discovery.controls import Control, CountControl, JointControl, Regressor, SizeControl, regressor_of
from kbr.discovery.features import Feature, ItemFeature, NumberFeature
from kbr.discovery.glm import Response, regress
from kbr.discovery.records import Reason
from kbr.discovery.table import FeatureTable
from kbr.knowledge.links import Links, Part, Sign, StatedLink
from kbr.knowledge.statements import Knowledge
from kbr.knowledge.theory import Theory

SIZE = Reason("size", "the size of the basket")

_LEAST_BASKET_ITEMS = 10  # With fewer, the rest of a basket is a few particular items, and not a size.
_CORRELATION_OF_COMPANIONS = 0.3


class Allowance(NamedTuple):
    """A control, and why it is one."""

    control: Control
    reason: Reason
    regressor: Regressor
    features: frozenset[Feature]  # Those that it names.
    sign: int = 0  # How a statement says that the control's rows differ: 1, -1, or 0 for either way.
    is_denied_if_reversed: bool = False  # Whether the statement is about this very outcome.


@dataclass(frozen=True, eq=False)
class Question:
    """One outcome, in the rows in which it is not blank."""

    outcome: Item  # An item, its absence, or the wildcard of a column of numbers.
    table: FeatureTable
    response: Response
    blank_rows: int
    theory: Theory
    links: Links

    @classmethod
    def about(cls, outcome: Item, table: FeatureTable, theory: Theory, links: Links) -> "Question":
        values, item = table.outcome_values(outcome), outcome.absent or outcome
        assert values is not None
        is_blank, lacks_item = np.isnan(values), values == (1 if outcome.absent else 0)
        # A defined item is not known to be absent where a column that it is made from is blank.
        for source in _sources(item, theory.knowledge):
            is_blank |= lacks_item & table.unanswered(table.feature_of(source))
        table = table.take(~is_blank)
        response = table.response(values[~is_blank], is_binary=not outcome.is_wildcard)
        return cls(outcome, table, response, int(is_blank.sum()), theory, links)

    @property
    def knowledge(self) -> Knowledge:
        return self.theory.knowledge

    @property
    def item(self) -> Item:
        """What a finding concludes: the outcome, or the item of which it is the absence."""
        return self.outcome.absent or self.outcome

    def is_negated(self, sign: int) -> bool:
        """Whether a group that moves the outcome in the direction of `sign` concludes `not` the item."""
        return (sign < 0) != bool(self.outcome.absent)

    @cached_property
    def excluded(self) -> frozenset[Feature]:
        """What the outcome is made from, what is made from that, and what is stated to come after it."""
        own = self._features_of([self.item, *_sources(self.item, self.knowledge)])
        made = (
            item for item in self.table.derived if own & self._features_of(_sources(item, self.knowledge))
        )
        later = (self._item(each.later) for each in self.links.after if self._is_about_outcome(each.earlier))
        return own | self._features_of([*made, *later])

    @property
    def features(self) -> list[Feature]:
        """Those that a condition may be about."""
        return [feature for feature in self.table.features if feature not in self.excluded]

    @cached_property
    def allowances(self) -> list[Allowance]:
        """The controls of the expectation. A statement that the data reverse explains nothing."""
        stated = (each for each in self._stated if each not in self.reversed)
        distinct: dict[Control, Allowance] = {}
        for each in (*self._given, *stated, *self._together, *self._size):
            distinct.setdefault(each.control, each)
        return list(distinct.values())

    @cached_property
    def reversed(self) -> list[Allowance]:
        """The stated links whose rows differ the other way, among rows that are alike in what is `given`.

        A link stands if the other statements turn it back, as a finding may hold only beside the others.
        """
        signed = [each for each in self._stated if each.sign]
        doubted = [
            each for each, lean in zip(signed, self._leanings(signed, self._given), strict=True) if lean < 0
        ]
        others = [each for each in self._stated if each not in doubted]
        beside_others = self._leanings(doubted, [*self._given, *others])
        return [each for each, lean in zip(doubted, beside_others, strict=True) if lean <= 0]

    def _leanings(self, links: list[Allowance], controls: list[Allowance]) -> list[int]:
        """For each link, 1 if its rows differ as stated beyond some controls, -1 if the other way, or 0."""
        if not links:
            return []
        predictors = {each.control: each.regressor.predictor for each in controls}
        fit = regress(self.response, list(predictors.values()))
        residuals = self.response.weighted(self.response.values - fit.expected)
        # A hundredth of a standard deviation keeps rounding from turning a link that is accounted for.
        least = 0.01 * self.response.standard_deviation
        excesses = (each.sign * (residuals @ each.regressor.predictor.levels) for each in links)
        return [int(np.sign(excess)) if abs(excess) > least else 0 for excess in excesses]

    def known_features(self, allowances: Iterable[Allowance]) -> dict[Feature, Reason]:
        """The features whose whole effect some controls allow for, each with the statement that says so."""
        known: dict[Feature, Reason] = {}
        for control, reason, _, features, *_ in allowances:
            is_whole = all(item.is_wildcard for item in control.items)
            has_two_levels = all(np.count_nonzero(each.level_rows) <= 2 for each in features)
            is_count = isinstance(control, CountControl) and has_two_levels
            if is_count or (
                isinstance(control, JointControl) and len(features) == 1 and (is_whole or has_two_levels)
            ):
                known = dict.fromkeys(features, reason) | known
        return known

    @cached_property
    def _given(self) -> list[Allowance]:
        allowances = []
        for members, statement in self.links.given:
            items = self.table.data.vocabulary.items(members)
            for feature in dict.fromkeys(filter(None, map(self.table.feature_of, items))):
                named = tuple(item for item in items if self.table.feature_of(item) is feature)
                is_whole = len(named) == len(self.table.data.vocabulary.values_of(feature.name))
                if is_whole or isinstance(feature, ItemFeature):
                    allowances += self._joint_allowances([feature.pattern], statement)
                else:
                    allowances += self._allowances(CountControl(named), statement)
        return allowances

    @cached_property
    def _stated(self) -> list[Allowance]:
        allowances = []
        for link in self.links.links:
            parts: list[Part] = [*sorted(link.attributes), *sorted(link.items)]
            about_outcome = [part for part in parts if self._is_about_outcome(part)]
            others = [self._item(part) for part in parts if part not in about_outcome]
            if about_outcome and others:
                sign, is_direct = self._sign_of(link, about_outcome[0], others)
                found = self._joint_allowances(others, link.statement)
                allowances += [each._replace(sign=sign, is_denied_if_reversed=is_direct) for each in found]
        return allowances

    @property
    def _together(self) -> Iterator[Allowance]:
        for members, statement in self.links.together:
            if any(map(self._is_about_outcome, members)):
                items = self.table.data.vocabulary.items(members)
                others = tuple(item for item in items if self.table.feature_of(item) not in self.excluded)
                yield from self._allowances(CountControl(others), statement) if others else ()

    @property
    def _size(self) -> Iterator[Allowance]:
        """The size of the basket, if most features are items and their number varies more than by chance.

        Items that all but come with the outcome, as the parts of a set do, are not counted. They make its
        baskets big, and would explain themselves away.
        """
        table, items = self.table, self.table.basket_features
        if len(items) < _LEAST_BASKET_ITEMS or 2 * len(items) <= len(table.features) - len(table.derived):
            return
        shares = np.array([feature.level_rows[1] for feature in items]) / table.size
        if table.count_of(items).var() <= shares @ (1 - shares):
            return
        centred = self.response.values - self.response.values.mean()
        products = np.array([centred[table.holders_of(feature)].sum() for feature in items]) / table.size
        is_companion = products > _CORRELATION_OF_COMPANIONS * centred.std() * np.sqrt(shares * (1 - shares))
        left_out = (
            each for each, flag in zip(items, is_companion, strict=True) if flag or each in self.excluded
        )
        control = SizeControl(tuple(item for each in left_out if (item := each.item_for(1, 1)) != self.item))
        yield Allowance(control, SIZE, regressor_of(control, table, self.item), frozenset())

    def _sign_of(self, link: StatedLink, part: Part, others: list[Item]) -> tuple[int, bool]:
        """How a link says that the rows with `others` differ, and whether it speaks of the outcome itself."""
        if any(item.is_wildcard for item in others) or link.sign == Sign.EITHER:
            return 0, False
        if (
            isinstance(part, str)
            or not self.response.is_binary
            or (len(others) > 1 and link.conclusion != part)
        ):
            return 0, False
        has_item = (self.response.values > 0) != bool(self.outcome.absent)
        sign = -link.sign if self.outcome.absent else link.sign
        in_its_rows = has_item[self.table.holding_all([self._item(part)])]
        if in_its_rows.all():
            return sign, True
        # The link is about another value. It speaks of the outcome only if there is no third.
        has_no_third = len(in_its_rows) == np.count_nonzero(~has_item)
        return (0, False) if in_its_rows.any() else (-sign, bool(has_no_third))

    def _joint_allowances(self, items: list[Item], statement: int) -> list[Allowance]:
        """The control of some items together. A whole list is each item, and a date has its calendar."""
        if len(items) == 1 and items[0].is_wildcard:
            features = (each for each in self.table.features if fold(each.column) == fold(items[0].attribute))
            patterns = [each.pattern for each in features if np.count_nonzero(each.level_rows) > 1]
            return [each for item in patterns for each in self._allowances(JointControl((item,)), statement)]
        allowances = self._allowances(JointControl(tuple(items)), statement)
        if allowances and all(item.is_wildcard for item in items):
            # The joint control cuts a number into a few bins. Its trend within them would pass for news.
            numbers = [item for item in items if isinstance(self.table.feature_of(item), NumberFeature)]
            allowances += [each for item in numbers for each in self._joint_allowances([item], statement)]
        return allowances

    def _allowances(self, control: Control, statement: int) -> list[Allowance]:
        """The allowance of a control, or none if it names what may not be a control."""
        features = frozenset(filter(None, map(self.table.feature_of, control.items)))
        if features & self.excluded:
            return []
        reason = Reason("statement", str(self.knowledge[statement]), self.knowledge[statement].label)
        return [Allowance(control, reason, regressor_of(control, self.table, self.item), features)]

    def _is_about_outcome(self, part: Part) -> bool:
        """Whether a part of a link is the outcome, its column or another value of that column."""
        own = self.table.feature_of(self.item)
        if isinstance(part, str):
            return own is not None and part == fold(own.column)
        return own is not None and self.table.feature_of(self._item(part)) is own

    def _item(self, part: Part) -> Item:
        if isinstance(part, int):
            return self.theory.item(part)
        return Item.wildcard(next((feature.name for feature in self.table.named(part)), part))

    def _features_of(self, items: Iterable[Item]) -> frozenset[Feature]:
        """The features of some items and wildcards. A date and its calendar go together."""
        features: set[Feature] = set()
        for item in items:
            features.update(
                self.table.named(item.attribute)
                if item.is_wildcard
                else filter(None, [self.table.feature_of(item)])
            )
        columns = {feature.column for feature in features if not isinstance(feature, ItemFeature)}
        return frozenset(features.union(each for each in self.table.features if each.column in columns))


def _sources(item: Item, knowledge: Knowledge) -> Iterator[Item]:
    """The items and columns that a defined item or a group is made from, directly or through others."""
    parts = knowledge.groups.members(item) if item.key in knowledge.groups else []
    if definition := knowledge.definitions.get(item.key):
        parts = [part for term in definition.right for part in term.items]
    for part in parts:
        yield part
        yield from _sources(part, knowledge)
