"""Visiting the candidates in turn, to tell the findings from what they and the knowledge explain."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import combinations
from typing import NamedTuple

from kbr.discovery.candidates import Candidate
from kbr.discovery.models import Estimate
from kbr.discovery.network import Adjustment, Network, Origin
from kbr.discovery.records import Status
from kbr.discovery.survey import Survey
from kbr.discovery.terms import Blank, Joint, Size, Term
from kbr.runtime import progress

# The links that weaken a rule most by themselves are also tried all together, and in twos.
MOST_LINKS, _MOST_LINKS_IN_TWOS = 8, 4
_LEAST_GAIN, _LEAST_RELATIVE_GAIN = 0.02, 0.2


class Trial(NamedTuple):
    """A rule, held against one regression."""

    rule: Candidate  # the candidate, or a pair turned round
    always: tuple[Adjustment, ...]  # what the trials before this one allowed for too
    links: tuple[Adjustment, ...]
    estimate: Estimate | None = None  # none if it was plain without it that the rule fails
    passed: bool = False

    @property
    def terms(self) -> tuple[Term, ...]:
        return tuple(dict.fromkeys(adjustment.term for adjustment in self.always + self.links))

    @property
    def evidence(self) -> float:
        return self.estimate.effect.evidence if self.estimate else 0.0


class Verdict(NamedTuple):
    candidate: Candidate
    status: Status
    trial: Trial | None = None  # the one that it failed, or else its hardest; none for what is known
    cover: Origin | None = None  # the statement that makes it known, or the finding of a variant
    evidence: float = 0.0  # the least in any trial


class Sifter:
    def __init__(self, survey: Survey, network: Network) -> None:
        self._survey, self._network, self._variables = survey, network, survey.variables
        self._is_targeted = bool(survey.targets)
        self._size = (Adjustment(Size()),) * bool(survey.models.baskets.items)
        self._parts = cache(self._parts_of)  # the shorter rules, which they cite, are settled by then
        self._needed = cache(survey.candidates.levels.evidence)
        # What has explained a rule is likely to explain its neighbours, so it is tried first.
        self._last_explanation: dict[tuple[frozenset[int], int], tuple[Adjustment, ...]] = {}
        self._explained: dict[tuple[int, int], Counter[Term]] = defaultdict(Counter)

    def verdicts(self) -> list[Verdict]:
        """One for each candidate, in the order of the visits."""
        candidates = self._survey.candidates.rules
        verdicts: dict[Candidate, Verdict] = {}
        with progress.task("Testing candidates", len(candidates)) as advance:
            for candidate in candidates:
                verdict = self._visit(candidate, verdicts)
                verdicts[verdict.candidate] = verdict
                advance(1)
        return list((verdicts | dict(self._absorbed(list(verdicts.values())))).values())

    def _visit(self, candidate: Candidate, earlier: dict[Candidate, Verdict]) -> Verdict:
        cover = self._network.covering(candidate)
        if isinstance(cover, Candidate):
            return self._as_variant(candidate, earlier[cover])
        verdict = self._judged(candidate) if cover is None else Verdict(candidate, "known", cover=cover)
        if verdict.status == "finding":
            self._network.add_finding(candidate)
        elif candidate.length == 2:
            self._network.tie(self._variables.of(candidate.items))
        return verdict

    def _judged(self, candidate: Candidate) -> Verdict:
        hardest = []
        for rule in self._directions(candidate):
            trial = self._hardest(rule)
            if not trial.passed:
                return Verdict(candidate, "explained", trial)
            hardest.append(trial)
        return Verdict(candidate, "finding", hardest[0], evidence=min(trial.evidence for trial in hardest))

    def _hardest(self, rule: Candidate) -> Trial:
        """The first trial that the rule fails, or else the closest."""
        passed: list[Trial] = []
        for trial in self._trials(rule):
            if not trial.passed:
                self._remember(trial)
                return trial
            passed.append(trial)
        return min(passed, key=_weakness)

    def _trials(self, rule: Candidate) -> Iterator[Trial]:
        """Allowing for a common effect can create a dependence, so links are also tried alone."""
        if failure := self._failed_at_once(rule):
            yield failure
        basics, setting, (own, goal) = self._basics(rule), self._setting(rule), self._sides(rule)
        always, last = basics + setting, self._last_explanation.get((own, goal), ())
        bearing = self._network.bearing_on(rule.conditions, rule.conclusion, self._is_targeted)
        if rule.length > 2 and last and set(last).issubset(bearing):
            yield self._trial(rule, always, *last)
        yield self._trial(rule, basics)
        if setting:
            yield self._trial(rule, basics, *setting)
        uses = {link: sum(self._explained[x, goal][link.term] for x in own) for link in bearing}
        bearing.sort(key=lambda link: -uses[link])
        proven, alone = [link for link in bearing[:MOST_LINKS] if uses[link]], []
        for link in bearing:
            alone.append(self._trial(rule, always, link))
            yield alone[-1]
            if rule.length > 2 and len(alone) == 2 and len(proven) > _MOST_LINKS_IN_TWOS:
                yield self._trial(rule, always, *proven)  # in a dense table, this spares most of the rest
        links = [trial.links[0] for trial in sorted(alone, key=_weakness)[:MOST_LINKS]]
        yield from (self._trial(rule, always, *two) for two in combinations(links[:_MOST_LINKS_IN_TWOS], 2))
        if len(links) > 2:
            yield self._trial(rule, always, *links)

    def _remember(self, failure: Trial) -> None:
        own, goal = self._sides(failure.rule)
        if failure.links:
            self._last_explanation[own, goal] = failure.links
            for variable in own:
                self._explained[variable, goal].update(link.term for link in failure.links)

    def _sides(self, rule: Candidate) -> tuple[frozenset[int], int]:
        """The variables of the conditions, and that of the conclusion."""
        return self._variables.of(rule.conditions), self._variables.of_item[rule.conclusion]

    def _as_variant(self, candidate: Candidate, finding: Verdict) -> Verdict:
        """It is held against its finding's hardest trial, where both conclude the same variable."""
        assert finding.trial
        of_item, goal = self._variables.of_item, self._variables.of_item[finding.candidate.conclusion]
        if of_item[candidate.conclusion] != goal and len(turned := self._directions(candidate)) == 2:
            candidate = turned[1]
        links = finding.trial.links if of_item[candidate.conclusion] == goal else ()
        always, links = self._basics(candidate), tuple(dict.fromkeys(self._setting(candidate) + links))
        trial = self._failed_at_once(candidate) or self._trial(candidate, always, *links)
        if trial.passed:
            return Verdict(candidate, "variant", trial, finding.candidate, trial.evidence)
        return Verdict(candidate, "explained", trial)

    def _absorbed(self, verdicts: Sequence[Verdict]) -> Iterator[tuple[Candidate, Verdict]]:
        """New verdicts on findings that hold only in the rows of longer rules, found or known.

        The first variant that holds beyond those rows takes its finding's place.
        """
        findings = [verdict for verdict in verdicts if verdict.status == "finding"]
        holding: dict[int, list[tuple[frozenset[int], Origin]]] = defaultdict(list)
        variants = defaultdict(list)
        for candidate, status, _, cover, _ in verdicts:
            if status == "finding" or self._network.is_claimed(candidate, cover):
                for item in candidate.items:
                    holding[item].append((candidate.items, candidate if cover is None else cover))
        for verdict in verdicts:
            if verdict.status == "variant":
                variants[verdict.cover].append(verdict)
        for finding in findings:
            rule = finding.candidate
            items = rule.items
            longer = [each for each in holding[rule.conclusion] if items < each[0]]
            longer += self._network.containing(rule)
            if not longer or self._failure_beside(rule, longer) is None:
                continue
            successor = None
            for verdict in [finding, *variants[rule]]:
                if failure := self._failure_beside(verdict.candidate, longer):
                    yield verdict.candidate, Verdict(verdict.candidate, "explained", failure)
                else:
                    yield (
                        verdict.candidate,
                        verdict._replace(status="variant" if successor else "finding", cover=successor),
                    )
                    successor = successor or verdict.candidate

    def _failure_beside(
        self, candidate: Candidate, longer: Sequence[tuple[frozenset[int], Origin]]
    ) -> Trial | None:
        for rule in self._directions(candidate):
            values = self._variables.values[self._variables.of_item[rule.conclusion]]
            rows = [Adjustment(Joint(items.difference(values)), (origin,)) for items, origin in longer]
            if not (trial := self._trial(rule, self._basics(rule) + self._setting(rule), *rows)).passed:
                return trial
        return None

    def _directions(self, candidate: Candidate) -> list[Candidate]:
        if candidate.length > 2 or self._is_targeted:
            return [candidate]
        (condition,), conclusion, count, _ = candidate
        coverage = int(self._survey.data.item_counts[conclusion])
        return [candidate, Candidate((conclusion,), condition, count, coverage)]

    def _basics(self, rule: Candidate) -> tuple[Adjustment, ...]:
        """Each proper subset of the conditions' variables, and the size of the basket."""
        return self._parts(*self._sides(rule), self._hidden(rule)) + self._size

    def _parts_of(self, own: frozenset[int], goal: int, hidden: frozenset[int]) -> tuple[Adjustment, ...]:
        parts = [frozenset(part) for size in range(1, len(own)) for part in combinations(sorted(own), size)]
        origins = self._network.origins_on
        return tuple(
            Adjustment(Joint(variables=part), origins(part | {goal}), True)
            for part in parts
            if not part <= hidden
        )

    def _hidden(self, rule: Candidate) -> frozenset[int]:
        """The variables of conditions whose effect shows only beside the others, as in Simpson's paradox.

        No pair has shown that effect, so it must not explain the rule. But a common effect of two
        unrelated causes looks the same, so this needs a target, or other conditions that are `given`.
        """
        own = self._variables.of(rule.conditions)
        if rule.length == 2 or not (self._is_targeted or own & self._network.given):
            return frozenset()
        pairs = self._survey.candidate_pairs
        idle = self._variables.of(x for x in rule.conditions if frozenset((x, rule.conclusion)) not in pairs)
        return idle - self._network.given

    def _failed_at_once(self, rule: Candidate) -> Trial | None:
        if rule not in self._survey.screened_out or self._hidden(rule):
            return None
        return Trial(
            rule, (Adjustment(Size(with_conditions=True)),) if self._size else self._basics(rule), ()
        )

    def _setting(self, rule: Candidate) -> tuple[Adjustment, ...]:
        """What else makes rows alike: blanks, `given` columns and `together` groups."""
        own, goal = self._sides(rule)
        blanks = any(self._survey.are_blank_together(goal, column) for column in own)
        return (*[Adjustment(Blank())] * blanks, *self._network.alike(rule.conditions, rule.conclusion))

    def _trial(self, rule: Candidate, always: tuple[Adjustment, ...], *links: Adjustment) -> Trial:
        trial = Trial(rule, always, links)
        if (estimate := self._survey.estimate(rule, trial.terms)) is None:
            return trial
        odds_ratio, evidence = estimate.effect
        is_strong = odds_ratio >= self._survey.options.min_odds and _is_visible(rule, estimate)
        return trial._replace(estimate=estimate, passed=evidence >= self._needed(rule.length) and is_strong)


def _is_visible(rule: Candidate, estimate: Estimate) -> bool:
    """Effects seldom add up exactly in the log odds. A rule that its parts all but predict is no news."""
    observed, expected = rule.hits / rule.coverage, estimate.expected_count / rule.coverage
    return rule.length == 2 or observed - expected >= min(
        _LEAST_GAIN, _LEAST_RELATIVE_GAIN * min(expected, 1 - expected)
    )


def _weakness(trial: Trial) -> float:
    return round(trial.evidence, 3)
