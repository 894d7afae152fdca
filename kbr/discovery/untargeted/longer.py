"""The search for rules with several conditions, which follows that for pairs."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations

from kbr.discovery.features import Feature
from kbr.discovery.untargeted.beliefs import Beliefs
from kbr.discovery.untargeted.candidates import Candidate
from kbr.discovery.untargeted.factors import Factor
from kbr.discovery.untargeted.graph import LinkGraph
from kbr.discovery.untargeted.judge import Judge
from kbr.discovery.untargeted.tabulation import Tabulation
from kbr.discovery.untargeted.tuning import tuned_unless_known
from kbr.discovery.untargeted.verdicts import Neighbour, Origin, Verdict
from kbr.runtime import progress

MOST_LONGER_RULES = 2000  # Of each length. The weaker ones are left out, with a note.

# For the features of a shorter rule: a neighbour for each longer rule that holds them all. Allowing for that
# neighbour confines a test to the rows in which the longer rule's other conditions fail.
Absorbers = dict[frozenset[Feature], list[Neighbour]]


class LongerSearch:
    """It judges the screened candidates beside the links of a graph, and adds its findings to that graph."""

    def __init__(self, tabulation: Tabulation, beliefs: Beliefs, graph: LinkGraph, judge: Judge) -> None:
        self._tabulation, self._beliefs, self._graph, self._judge = tabulation, beliefs, graph, judge
        # The key is the rule as it was screened, before its cuts moved.
        self.verdicts: dict[Candidate, Verdict] = {}
        self.untested = 0  # The candidates that were left out.

    def run(self, given: Factor | None) -> None:
        """Test the candidates from the strongest down, a length at a time."""
        tabulation = self._tabulation
        found: list[Candidate] = []
        for length in range(3, tabulation.options.most_items + 1):
            if length == 3:
                candidates = tabulation.triples(given)
            else:
                partners, needed = tabulation.partners(given), tabulation.levels.evidence(length)
                candidates = tabulation.triple_screen.extending(found, partners, needed)
            candidates = [rule for rule in candidates if not self._has_a_later_condition(rule)]
            self.untested += max(0, len(candidates) - MOST_LONGER_RULES)
            found = list(self._test(candidates[:MOST_LONGER_RULES]))
            if not found:
                break

    def verdict_on(self, rule: Candidate) -> Verdict:
        """A fresh verdict on a rule with several conditions."""
        if (statement := next(self._beliefs.covering(rule), None)) is not None:
            return Verdict(rule, "known", statement=statement)
        return self._judge.of_longer(rule, partial(self._neighbours_of_part, rule))

    def absorbers(self) -> Absorbers:
        """The longer rules, found or stated, that may account for shorter ones."""
        absorbers: Absorbers = defaultdict(list)
        for rule, origin in self._links():
            for size in range(1, len(rule.conditions)):
                for kept in combinations(rule.conditions, size):
                    others = tuple(condition for condition in rule.conditions if condition not in kept)
                    outside = self._tabulation.variables.subset(others, False)
                    absorbers[rule._replace(conditions=kept).features].append(Neighbour(outside, origin))
        return dict(absorbers)

    def drop_absorbed(self, absorbers: Absorbers) -> None:
        """Drop the findings that hold only in the rows of a rule with yet more conditions."""
        for rule, verdict in self.verdicts.items():
            if verdict.stands and rule.features in absorbers:
                again = self._verdict_beside(verdict.rule, absorbers[rule.features])
                if not again.stands:
                    self.verdicts[rule] = again

    def _verdict_beside(self, rule: Candidate, neighbours: list[Neighbour]) -> Verdict:
        return self._judge.of_longer(rule, lambda _part: neighbours)

    def _neighbours_of_part(self, rule: Candidate, part: Candidate) -> list[Neighbour]:
        """The neighbours of one condition of a rule and its conclusion."""
        return self._graph.with_companions(part.conditions[0].feature, part.conclusion.feature, rule.features)

    def _has_a_later_condition(self, rule: Candidate) -> bool:
        """Whether a condition of a rule comes after its conclusion, or is defined from it."""
        concluded = [rule.conclusion.feature]
        return any(self._beliefs.comes_after(each.feature, concluded) for each in rule.conditions)

    def _test(self, candidates: Sequence[Candidate]) -> Iterator[Candidate]:
        """Judge some rules, and yield those that are findings or known."""
        self._judge.prepare(candidates)
        with progress.task("Testing longer rules", len(candidates)) as advance:
            for rule in candidates:
                verdict = self.verdict_on(rule)
                if verdict.stands:
                    verdict = self._with_better_cuts(verdict)
                    for condition in rule.conditions:
                        self._graph.add_found(condition.feature, rule.conclusion.feature, rule)
                self.verdicts[rule] = verdict
                if verdict.status != "explained":
                    yield rule
                advance(1)

    def _with_better_cuts(self, finding: Verdict) -> Verdict:
        """The verdict on a finding with the cuts that suit it, if they make it stronger."""
        strata = finding.setting.given + finding.setting.size
        rule = tuned_unless_known(finding.rule, strata, self._tabulation.tuner, self._beliefs)
        verdict = finding if rule == finding.rule else self.verdict_on(rule)
        return verdict if verdict.stands and verdict.evidence > finding.evidence else finding

    def _links(self) -> Iterator[tuple[Candidate, Origin]]:
        """The longer rules that are findings, or that a statement about just their columns makes."""
        yield from self._beliefs.longer_rules()
        for rule, verdict in self.verdicts.items():
            claims = {belief.statement for belief in self._beliefs.on(rule.features)} - self._beliefs.defining
            if verdict.stands:
                yield verdict.rule, rule
            elif verdict.statement is not None and verdict.statement in claims:
                yield rule, verdict.statement
