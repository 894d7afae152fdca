"""The variants of a finding: the other rules on its two columns that stand too."""

from collections import defaultdict
from collections.abc import Hashable
from dataclasses import replace

from kbr.discovery.features import NumberFeature, Selector
from kbr.discovery.untargeted.candidates import Candidate
from kbr.discovery.untargeted.pairs import Pair
from kbr.discovery.untargeted.search import LinkSearch
from kbr.discovery.untargeted.verdicts import RuleTrial, Verdict

_HARDEST_TRIALS = 3


def _trials_of_variants(finding: Verdict, search: LinkSearch) -> list[RuleTrial]:
    """A variant is held to its finding's setting, and to the few trials that were hardest for the finding."""
    tests, sides = search.judge.neighbour_tests, finding.rule.features
    hardest = [
        each for each in finding.trials[:_HARDEST_TRIALS] if not tests.allows_for_consequence(each, sides)
    ]
    return list(dict.fromkeys([*hardest, RuleTrial((), finding.setting.strata)]))


def variants_of(pair: Pair, search: LinkSearch) -> list[Verdict]:
    """The best first. Of rules that differ only in where they cut a number, the best stands for all."""
    finding, rules = search.of_pairs[pair], search.open_rules(pair)
    if len(rules) < 2:
        return []
    best = {_kind_of(finding.rule): finding.rule}
    trials = _trials_of_variants(finding, search)
    for rule in rules[search.judge.pass_all(pair, rules, trials, finding.design_effect)]:
        candidate = pair.candidate(rule)
        best.setdefault(_kind_of(candidate), candidate)
    variants = list(best.values())[1:]

    by_conclusion = defaultdict(list)
    for variant in variants:
        by_conclusion[variant.conclusion.feature].append(variant)
    evidence: dict[Candidate, float] = {}
    for alike in by_conclusion.values():
        effects = search.tabulation.tester.effects_of_many(alike, finding.trials[0].strata)
        evidence |= {rule: effect.evidence for rule, effect in zip(alike, effects, strict=True)}
    return [_as_variant(rule, finding, evidence[rule]) for rule in variants if evidence[rule] > 0]


def _as_variant(rule: Candidate, finding: Verdict, evidence: float) -> Verdict:
    """The verdict on a rule that has this evidence in the hardest trial of a finding on its columns."""
    evidence /= finding.design_effect
    return replace(finding, rule=rule, status="variant", evidence=evidence, turned_by=(), regression=None)


def _kind_of(rule: Candidate) -> Hashable:
    """What a rule says, whichever way it is written and wherever it cuts a number."""
    return frozenset(map(_end_of, rule.selectors)), rule.negated


def _end_of(selector: Selector) -> Hashable:
    is_range = isinstance(selector.feature, NumberFeature)
    return (selector.feature, selector.low == 1) if is_range else selector
