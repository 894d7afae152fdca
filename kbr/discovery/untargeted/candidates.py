"""The rules that are put to the tests, and the evidence that they need."""

from dataclasses import dataclass
from math import comb
from typing import NamedTuple

from kbr.discovery.effects import evidence_for
from kbr.discovery.features import Feature, Selector
from kbr.discovery.untargeted.variables import complement_of, rows_in
from kbr.options.discovery import DiscoverOptions

# The evidence of a p-value of 0.01. It is asked of checks that only confirm what a stricter test has shown.
CONFIRMING_EVIDENCE = evidence_for(0.01)


class Candidate(NamedTuple):
    """The rule `conditions -> conclusion`, or `conditions -> not conclusion`."""

    conditions: tuple[Selector, ...]
    conclusion: Selector
    negated: bool = False

    @classmethod
    def of_pair(cls, first: Selector, second: Selector, sign: int) -> "Candidate":
        """The plainest rule that says that two splits go together (+1), or avoid each other (−1).

        Where a split has a complement, avoiding the one is going with the other. The rarer side is the
        condition, which makes the rule the more confident of its two directions.
        """
        rarer, commoner = sorted((first, second), key=rows_in)
        if sign < 0 and (other := complement_of(commoner)):
            return cls.of_pair(rarer, other, 1)
        if sign < 0 and (other := complement_of(rarer)):
            return cls.of_pair(other, commoner, 1)
        return cls((rarer,), commoner, sign < 0)

    @property
    def selectors(self) -> tuple[Selector, ...]:
        return (*self.conditions, self.conclusion)

    @property
    def features(self) -> frozenset[Feature]:
        return frozenset(selector.feature for selector in self.selectors)

    @property
    def length(self) -> int:
        return len(self.conditions) + 1

    @property
    def sign(self) -> int:
        return -1 if self.negated else 1


@dataclass(frozen=True)
class SignificanceLevels:
    """The Bonferroni correction: alpha is shared evenly between the lengths, and then among their rules."""

    options: DiscoverOptions
    split_count: int
    pair_count: int

    def p_value(self, length: int) -> float:
        """The two-sided p-value that a rule of this length must beat."""
        tests = self.pair_count if length == 2 else length * comb(self.split_count, length)
        return self.options.alpha / (self.options.most_items - 1) / min(max(1, tests), 10**200)

    def evidence(self, length: int) -> float:
        """The chi-squared statistic that has that p-value."""
        return evidence_for(self.p_value(length))
