"""The evidence and the odds ratio that a rule must show in a trial."""

from math import inf
from typing import NamedTuple

from kbr.discovery.untargeted.candidates import CONFIRMING_EVIDENCE
from kbr.discovery.untargeted.verdicts import RuleTrial
from kbr.runtime.arrays import Flags, Ratios


class RuleThresholds(NamedTuple):
    """Critical values of the signed chi-squared statistic (the *evidence*), and least log odds ratios."""

    evidence: float  # In the rule's setting, with no neighbour.
    evidence_beside_neighbours: float
    log_odds: float
    # A rule that keeps this log odds ratio beside a neighbour has only lost power, and needs less evidence.
    unchanged_log_odds: float = inf

    def are_met(self, evidence: Ratios | float, log_odds: Ratios | float, trial: RuleTrial) -> Flags | bool:
        """Whether a rule, or each of several, passes a trial with these figures.

        A neighbour that is weaker than the rule may well be its consequence, and must remove more of it. One
        that significantly reverses the effect has not explained it.
        """
        if not trial.neighbours:
            return (evidence >= self.evidence) & (log_odds >= self.log_odds)
        least_log_odds = self.log_odds if trial.is_known_or_stronger else self.log_odds / 2
        is_significant = evidence >= self.evidence_beside_neighbours
        is_unchanged = (evidence >= CONFIRMING_EVIDENCE) & (log_odds >= self.unchanged_log_odds)
        is_reversed = (evidence <= -self.evidence) & (log_odds <= -self.log_odds)
        return ((log_odds >= least_log_odds) & (is_significant | is_unchanged)) | is_reversed
