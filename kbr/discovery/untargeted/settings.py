"""The setting of a rule: what every test of it allows for, before any neighbour."""

from functools import cache
from math import prod
from typing import NamedTuple

from kbr.discovery.features import Feature, NumberFeature, Selector
from kbr.discovery.untargeted.beliefs import Belief, Beliefs
from kbr.discovery.untargeted.candidates import Candidate
from kbr.discovery.untargeted.sizes import CORRELATION_OF_A_SET
from kbr.discovery.untargeted.tabulation import Tabulation
from kbr.discovery.untargeted.tester import Strata


class Setting(NamedTuple):
    """The factors that all the tests of a rule share. Most rules have none."""

    within: Strata = ()  # The other conditions of a longer rule.
    named: Strata = ()  # The values of the rule's own columns that statements name.
    given: Strata = ()
    size: Strata = ()
    left_over: Strata = ()  # The `given` columns that only a regression can allow for.
    naming_statements: tuple[int, ...] = ()
    given_statements: tuple[int, ...] = ()

    @property
    def strata(self) -> Strata:
        return self.within + self.named + self.given + self.size

    @property
    def stratum_count(self) -> int:
        return prod([factor.stratum_count for factor in self.strata])

    @property
    def statements(self) -> tuple[int, ...]:
        return self.naming_statements + self.given_statements


class RuleSettings:
    """It finds the setting of each rule under some knowledge."""

    def __init__(self, tabulation: Tabulation, beliefs: Beliefs) -> None:
        self._beliefs, self._tester, self._sizes = beliefs, tabulation.tester, tabulation.sizes
        self._variables, self._stratifier = tabulation.variables, tabulation.stratifier
        self.of_pair, self.upheld_beliefs = cache(self._of_pair), cache(self._upheld_beliefs)

    def of_features(self, features: frozenset[Feature] = frozenset()) -> Setting:
        """For a rule on some features: the other `given` columns, and the size of the rest of the basket."""
        given = [entry for feature, entry in self._beliefs.given.items() if feature not in features]
        factor, left_over = self._stratifier.given(tuple(term for term, _ in given))
        size = None if self._variables.basket_items.isdisjoint(features) else self._sizes.rest
        return Setting(
            given=(factor,) if factor else (),
            size=(size,) if size else (),
            left_over=left_over,
            given_statements=tuple(dict.fromkeys(statement for _, statement in given)),
        )

    def of_condition(self, rule: Candidate, condition: Selector) -> Setting:
        """For one condition of a longer rule, which is tested within the rows of the others."""
        others = tuple(other for other in rule.conditions if other != condition)
        return self.of_features(rule.features)._replace(within=(self._variables.subset(others, True),))

    def beside_statements(self, rule: Candidate) -> list[Setting]:
        """The settings in which a rule with one condition may be news. To stand in one is enough.

        Where statements name some values of its two columns, the rule is tested apart from those values of
        the one column, or of the other (quasi-independence). There is no setting if they leave nothing out.
        """
        setting, beliefs = self.of_pair(rule), self.upheld_beliefs(rule.features)
        if not beliefs:
            return [setting]
        if any(not any(belief.parts.values()) for belief in beliefs):
            return []
        features, settings = self._variables.ordered(rule.features), []
        named_by_all: list[tuple[Feature, ...]] = [
            (feature,) for feature in features if all(belief.parts[feature] for belief in beliefs)
        ]
        for chosen in named_by_all or [features]:
            if not all(map(_has_three_values, chosen)):
                continue
            values = (
                dict.fromkeys(filter(None, (belief.parts[each] for belief in beliefs))) for each in chosen
            )
            named = tuple(self._variables.factor(tuple(own)) for own in values)
            statements = tuple(dict.fromkeys(belief.statement for belief in beliefs))
            settings.append(setting._replace(named=named, naming_statements=statements))
        return settings

    def _of_pair(self, rule: Candidate) -> Setting:
        """The setting of a rule with one condition, whatever statements say of it.

        Size is left out for the parts of a set, of which it is a consequence. The rest of the basket says
        nothing of two items that avoid each other or are mostly bought alone, so they go by its total size.
        """
        setting, total_size = self.of_features(rule.features), self._sizes.total
        if (
            setting.size
            and not rule.negated
            and self._tester.table(rule, ()).correlation >= CORRELATION_OF_A_SET
        ):
            return setting._replace(size=())
        if total_size is None or not rule.features <= self._sizes.counted:
            return setting
        if rule.negated or (setting.size and self._tester.is_mostly_alone(rule, total_size)):
            return setting._replace(size=(total_size,))
        return setting

    def _upheld_beliefs(self, features: frozenset[Feature]) -> list[Belief]:
        """The beliefs about two features, but for those that the data reverse, which explain nothing."""
        return [belief for belief in self._beliefs.on(features) if not self._is_reversed(belief)]

    def _is_reversed(self, belief: Belief) -> bool:
        if not belief.is_definite:
            return False
        first, second = filter(None, belief.parts.values())
        rule = Candidate((first,), second, belief.sign < 0)
        (effect,) = self._tester.effects(rule, [self.of_pair(rule).strata])
        return effect.evidence < 0


def _has_three_values(feature: Feature) -> bool:
    """Whether a feature has at least three values or bins, not counting the blank.

    It then has two left to compare, once a statement has set one of them apart.
    """
    value_count = feature.top if isinstance(feature, NumberFeature) else feature.level_count - 1
    return value_count >= 3
