"""The search itself: a forward pass over the pairs, a backward pass, and then the longer rules."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from kbr.discovery.features import Feature, Selector
from kbr.discovery.untargeted.beliefs import Belief, Beliefs
from kbr.discovery.untargeted.candidates import Candidate
from kbr.discovery.untargeted.graph import LinkGraph
from kbr.discovery.untargeted.judge import Judge
from kbr.discovery.untargeted.longer import Absorbers, LongerSearch
from kbr.discovery.untargeted.pairs import Pair
from kbr.discovery.untargeted.settings import RuleSettings
from kbr.discovery.untargeted.strata import Term
from kbr.discovery.untargeted.tabulation import Tabulation
from kbr.discovery.untargeted.tuning import has_a_number, tuned_unless_known
from kbr.discovery.untargeted.verdicts import Cause, Neighbour, RuleTrial, Verdict
from kbr.runtime import progress
from kbr.runtime.arrays import Counts
from kbr.runtime.threads import batches

_PAIRS_AT_ONCE = 256
_MOST_BACKWARD_PASSES = 3


class LinkSearch:
    """It runs when it is made, and leaves a verdict on each pair of features and on each longer candidate."""

    def __init__(self, tabulation: Tabulation, beliefs: Beliefs) -> None:
        self.tabulation, self.beliefs = tabulation, beliefs
        self.settings = RuleSettings(tabulation, beliefs)
        self.graph = LinkGraph(tabulation.variables, beliefs)
        given = next(iter(self.settings.of_features().given), None)
        self.pairs = tabulation.pairs(given)
        screened_rules = sum(len(pair.sign) for pair in self.pairs if pair.is_promising)
        self.judge = Judge(tabulation, self.settings, screened_rules)
        self.longer = LongerSearch(tabulation, beliefs, self.graph, self.judge)
        self.known: list[Verdict] = []
        self.of_pairs: dict[Pair, Verdict] = {}
        self._open_rules: dict[Pair, Counts] = {}  # Of the pairs about which the knowledge says something.
        # For each pair, those whose verdicts have rested on it. The inner dictionary is an ordered set.
        self._dependants: dict[Pair, dict[Pair, None]] = defaultdict(dict)
        # The pairs that have explained a rival away. They meet no rival again, so two cannot swap for ever.
        self._winners: set[Pair] = set()

        for pair in self.pairs:
            self._note_knowledge(pair)
        self._forward_pass()
        changed = set(tabulation.variables.splits)
        for _ in range(_MOST_BACKWARD_PASSES):
            changed = self._backward_pass(changed)
        self.longer.run(given)
        absorbers = self.longer.absorbers()
        self._drop_absorbed(absorbers)
        self.longer.drop_absorbed(absorbers)

    def open_rules(self, pair: Pair) -> Counts:
        """The rules of a pair that no statement covers."""
        return self._open_rules.get(pair, pair.rules)

    def is_screened_out(self, pair: Pair) -> bool:
        """Whether the screen alone has ruled out a pair that no statement covers."""
        return not pair.is_promising and pair not in self.of_pairs and self.has_open_rules(pair)

    def has_open_rules(self, pair: Pair) -> bool:
        return pair not in self._open_rules or len(self._open_rules[pair]) > 0

    def verdict_of_screen(self, pair: Pair) -> Verdict:
        """The verdict on the best rule of a pair that the screen has ruled out."""
        rule = pair.candidate(self.open_rules(pair)[0])
        setting = self.settings.of_pair(rule)
        cause: Cause = "weak" if pair.is_significant else "setting"
        return Verdict(rule, "explained", cause, setting, (RuleTrial((), setting.strata),))

    def _note_knowledge(self, pair: Pair) -> None:
        """Set aside the rules of a pair that statements cover, and link the pair if a statement does."""
        beliefs, features = self.beliefs, pair.features
        if beliefs.says_anything_of(features):
            covers = [next(beliefs.covering(pair.candidate(rule)), None) for rule in pair.rules]
            self._open_rules[pair] = pair.rules[[statement is None for statement in covers]]
            statements = [statement for statement in dict.fromkeys(covers) if statement is not None]
            self.known += (
                Verdict(pair.candidate(covers.index(each)), "known", statement=each) for each in statements
            )
            if statements and pair.is_promising and not beliefs.on(features):
                self.graph.add_stated(pair, statements[0], (pair.first, pair.second))
        if not pair.is_promising:
            return
        stated = self.settings.upheld_beliefs(features) + beliefs.longer_on(features)
        if stated:
            terms = _term_for(pair.first, stated), _term_for(pair.second, stated)
            self.graph.add_stated(pair, stated[0].statement, terms)

    def _forward_pass(self) -> None:
        """Visit the pairs from the strongest down. Each is tested beside one earlier link at a time."""
        # In thin strata, only the test itself can say whether a pair is explained or cannot be told.
        is_thin = self.judge.is_thin(self.settings.of_features())
        pairs = [pair for pair in self.pairs if (pair.is_promising or is_thin) and self.has_open_rules(pair)]
        with progress.task("Testing pairs", len(pairs)) as advance:
            for batch in (pairs[span] for span in batches(len(pairs), _PAIRS_AT_ONCE)):
                self.judge.prepare([pair.candidate(0) for pair in batch if len(pair.sign) == 1])
                for pair in batch:
                    neighbours = self.graph.neighbours(pair.first, pair.second)
                    if verdict := self._judge_pair(pair, neighbours, in_twos=False):
                        self._enter(pair, verdict)
                advance(len(batch))

    def _backward_pass(self, changed: set[Feature]) -> set[Feature]:
        """Visit the findings from the weakest up, and drop each that one or two surviving neighbours explain.

        Only those on the `changed` features are visited. The result is the features that this pass changes.
        """
        standing = (pair for pair, verdict in self.of_pairs.items() if verdict.stands)
        findings = [pair for pair in standing if pair.first in changed or pair.second in changed]
        changed_now: set[Feature] = set()
        with progress.task("Testing findings", len(findings)) as advance:
            for pair in sorted(findings, key=lambda pair: round(self.of_pairs[pair].evidence, 6)):
                is_challenged = pair not in self._winners
                neighbours = self.graph.with_companions(pair.first, pair.second, with_rivals=is_challenged)
                if neighbours or self.of_pairs[pair].neighbours or has_a_number(pair.features):
                    verdict = self._judge_again(pair, neighbours)
                    self._enter(pair, verdict)
                    if not verdict.stands:
                        self._winners.update(tie for each in verdict.neighbours for tie in each.contested)
                        changed_now |= self._restore(pair)
                advance(1)
        return changed_now

    def _restore(self, dropped: Pair) -> set[Feature]:
        """Judge afresh each pair that a dropped finding has explained, or whose best rule it has explained.

        The result is the features of the findings that need another visit.
        """
        changed: set[Feature] = set()
        for pair in sorted(self._dependants.pop(dropped, ()), key=lambda pair: -pair.evidence):
            verdict = self.of_pairs[pair]
            if any(dropped in each.rests_on for each in verdict.neighbours + verdict.displaced_by):
                if not verdict.stands or verdict.displaced_by:
                    was_finding = verdict.stands
                    verdict = self._judge_pair(pair, self._neighbours(pair), in_twos=True) or verdict
                    self._enter(pair, verdict)
                    if was_finding and not verdict.stands:
                        changed |= self._restore(pair)
                if verdict.stands:
                    changed |= pair.features
        return changed

    def _judge_pair(self, pair: Pair, neighbours: Sequence[Neighbour], in_twos: bool) -> Verdict | None:
        """The verdict on the best rule of a pair. None if the knowledge leaves nothing to ask."""
        rules, verdicts = self.open_rules(pair), []
        for setting in self.settings.beside_statements(pair.candidate(rules[0])):
            verdicts.append(self.judge.best_of(pair, rules, setting, neighbours, in_twos))
            if verdicts[-1].stands:
                return verdicts[-1]
        return verdicts[0] if verdicts else None

    def _judge_again(self, pair: Pair, neighbours: Sequence[Neighbour]) -> Verdict:
        """The verdict on a finding beside all its neighbours.

        If its rule is explained, the best of the pair's other rules that stands takes its place. But a
        neighbour whose own best rule gave way to this pair cannot do the same to it, or both would be lost.
        """
        finding = self.of_pairs[pair]
        if verdict := self._with_better_cuts(finding, neighbours):
            return verdict
        verdict = self._judge_pair(pair, neighbours, in_twos=True) or finding
        if not verdict.stands:
            return verdict
        allowed = [neighbour for neighbour in neighbours if not self._gave_way_to(pair, neighbour)]
        return (
            self._with_better_cuts(finding, allowed) or self._with_better_cuts(verdict, neighbours) or verdict
        )

    def _gave_way_to(self, pair: Pair, neighbour: Neighbour) -> bool:
        """Whether a pair has explained the best rule of one of a neighbour's own pairs."""
        verdicts = filter(None, map(self.of_pairs.get, neighbour.rests_on))
        return any(pair in other.rests_on for verdict in verdicts for other in verdict.displaced_by)

    def _with_better_cuts(self, finding: Verdict, neighbours: Sequence[Neighbour]) -> Verdict | None:
        """The verdict on a finding with one condition, with the cuts that suit it, if it stands."""
        rule = finding.rule
        if not finding.is_tuned:
            rule = tuned_unless_known(rule, finding.trials[0].strata, self.tabulation.tuner, self.beliefs)
        rule = Candidate.of_pair(rule.conditions[0], rule.conclusion, rule.sign)
        verdict = self.judge.of_pair(rule, finding.setting, neighbours, is_strongest=not finding.displaced_by)
        return replace(verdict, displaced_by=finding.displaced_by, is_tuned=True) if verdict.stands else None

    def _enter(self, pair: Pair, verdict: Verdict) -> None:
        """Record the latest verdict on a pair, and the pairs on which it rests."""
        self.of_pairs[pair] = verdict
        self.graph.enter(pair, verdict)
        for neighbour in verdict.neighbours + verdict.displaced_by:
            for base in neighbour.rests_on:
                self._dependants[base][pair] = None

    def _neighbours(self, pair: Pair) -> list[Neighbour]:
        return self.graph.with_companions(pair.first, pair.second)

    def _drop_absorbed(self, absorbers: Absorbers) -> None:
        """Drop the pairs that hold only in the rows of a longer rule, found or stated."""
        for pair, verdict in self.of_pairs.items():
            own = absorbers.get(pair.features, []) if verdict.stands else []
            if own and not (absorbed := self.judge.of_pair(verdict.rule, verdict.setting, own)).stands:
                # Another rule of the pair may stand. If none does, the longer rule is the reason to cite.
                other = self._judge_again(pair, own + self._neighbours(pair))
                self.of_pairs[pair] = other if other.stands else absorbed


def _term_for(feature: Feature, beliefs: Sequence[Belief]) -> Term:
    """What some beliefs say of a feature: the whole of it, or the values that they name."""
    parts = [belief.parts[feature] for belief in beliefs]
    named: list[Selector] = [part for part in parts if part is not None]
    return tuple(dict.fromkeys(named)) if len(named) == len(parts) else feature
