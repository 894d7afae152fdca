"""Moving the cuts of a finding from the few that were tried to the ones that suit it."""

from collections.abc import Callable, Sequence
from functools import cache

import numpy as np

from kbr.discovery.features import Feature, NumberFeature, Selector
from kbr.discovery.untargeted.beliefs import Beliefs
from kbr.discovery.untargeted.candidates import Candidate
from kbr.discovery.untargeted.tester import Strata, Tester
from kbr.discovery.untargeted.variables import Variables, rows_in
from kbr.runtime.arrays import Ratios

_CUTS_AT_ONCE = 33

Scorer = Callable[[Sequence[Selector]], Ratios]


class CutTuner:
    """It finds the best cuts of rules, and keeps them."""

    def __init__(self, variables: Variables, tester: Tester, min_count: int, needed: float) -> None:
        self._variables, self._tester, self._min_count, self._needed = variables, tester, min_count, needed
        self.tuned = cache(self._tuned)

    def _tuned(self, rule: Candidate, strata: Strata) -> Candidate:
        """The rule with each range where it has the most evidence among like rows, given its other selectors.

        The open end of a range is closed only if that adds as much evidence as a finding needs, and a tenth.
        """
        selectors = list(rule.selectors)
        for place, selector in enumerate(selectors):
            if not isinstance(selector.feature, NumberFeature):
                continue
            score = self._scorer(selectors, place, rule.negated, strata)
            cut_end, open_end = ("high", "low") if selector.low == 1 else ("low", "high")
            best, evidence = _best_end(selector, cut_end, score)
            window, window_evidence = _best_end(best, open_end, score)
            if window_evidence >= evidence + max(self._needed, evidence / 10):
                best, _ = _best_end(window, cut_end, score)
            selectors[place] = best
        return Candidate(tuple(selectors[:-1]), selectors[-1], rule.negated)

    def _scorer(self, selectors: Sequence[Selector], place: int, negated: bool, strata: Strata) -> Scorer:
        """A function for the evidence of each choice of one selector, within the other conditions."""
        *conditions, conclusion = selectors
        partner = conditions[0] if place == len(conditions) else conclusion
        others = tuple(each for each in conditions if each not in (partner, selectors[place]))
        within = (self._variables.subset(others, True),) if others else ()

        def score(choices: Sequence[Selector]) -> Ratios:
            rules = [Candidate((choice,), partner, negated) for choice in choices]
            evidence = self._tester.figures(rules, [within + strata])[0, :, 0]
            return evidence * [rows_in(choice) >= self._min_count for choice in choices]

        return score


def _best_end(selector: Selector, end: str, score: Scorer) -> tuple[Selector, float]:
    """The best place for the `low` or the `high` end of a range, by ever finer grids, and its evidence."""
    assert isinstance(selector.feature, NumberFeature)
    least, most = (1, selector.high) if end == "low" else (selector.low, selector.feature.top)
    while True:
        grid = np.linspace(least, most, _CUTS_AT_ONCE).round().astype(np.int64).tolist()
        places = sorted({*grid, getattr(selector, end)})
        choices = [selector._replace(**{end: place}) for place in places]
        evidence = score(choices)
        best = int(evidence.round(6).argmax())
        if most - least < _CUTS_AT_ONCE:
            return choices[best], float(evidence[best])
        selector, least, most = (
            choices[best],
            places[max(best - 1, 0)],
            places[min(best + 1, len(places) - 1)],
        )


def tuned_unless_known(rule: Candidate, strata: Strata, tuner: CutTuner, beliefs: Beliefs) -> Candidate:
    """A rule with the cuts that suit it, unless a statement would then cover it."""
    if not has_a_number(rule.features):
        return rule
    tuned = tuner.tuned(rule, strata)
    return tuned if next(beliefs.covering(tuned), None) is None else rule


def has_a_number(features: frozenset[Feature]) -> bool:
    return any(isinstance(feature, NumberFeature) for feature in features)
