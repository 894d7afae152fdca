"""The results of a search without a target, as records in the order in which they are shown."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from kbr.core.dataset import Dataset
from kbr.core.rules import RuleTable
from kbr.discovery.features import Feature, ItemFeature
from kbr.discovery.listing import Listing
from kbr.discovery.records import Connection, Finding, Show, Status
from kbr.discovery.untargeted.beliefs import Beliefs
from kbr.discovery.untargeted.candidates import Candidate
from kbr.discovery.untargeted.cliques import Entry, gathered
from kbr.discovery.untargeted.inquiry import says_the_same
from kbr.discovery.untargeted.pairs import Pair
from kbr.discovery.untargeted.recording import Recorder
from kbr.discovery.untargeted.search import LinkSearch
from kbr.discovery.untargeted.tabulation import Tabulation, on_one_thread
from kbr.discovery.untargeted.variants import variants_of
from kbr.discovery.untargeted.verdicts import Cause, Origin, Verdict
from kbr.knowledge.theory import Theory
from kbr.runtime.garbage import collector_paused

_LONGEST_PLAIN_LIST = 100  # In a longer one, the findings of items that all go together share an entry.


class UntargetedDiscovery(Listing):
    """What goes together in some data, or avoids itself, beyond what some knowledge leads one to expect."""

    def __init__(self, data: Dataset, tabulation: Tabulation, theory: Theory) -> None:
        self.tabulation, self.knowledge = tabulation, theory.knowledge
        self.data, self.options = data, tabulation.options
        with on_one_thread(), collector_paused():
            self.search = LinkSearch(tabulation, Beliefs(theory, tabulation.variables))
        self.recorder = Recorder(self.search, self.knowledge)

    @cached_property
    def entries(self) -> list[Entry]:
        """The findings, ranked by their evidence beyond what is known or stronger."""
        verdicts = [*self.search.of_pairs.values(), *self.search.longer.verdicts.values()]
        ranked = sorted((each for each in verdicts if each.stands), key=lambda each: -round(each.evidence, 3))
        if len(ranked) <= _LONGEST_PLAIN_LIST:
            return list(map(Entry, ranked))
        ties = (pair for pair in self.search.pairs if pair.is_promising and self._is_tie(pair))
        return list(gathered(ranked, ties))

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        with on_one_thread():
            records = iter(self.recorder.records([verdict for own in self._listed for verdict in own]))
        findings = []
        for entry, verdicts in zip(self.entries, self._listed, strict=True):
            finding, *variants = islice(records, len(verdicts))
            members = tuple(member.pattern for member in entry.members)
            findings.append(replace(finding, variants=tuple(variants), members=members))
        return tuple(findings)

    def listed_as(self, rule: Candidate) -> tuple[int, Verdict, Finding] | None:
        """If a rule is a finding or a variant: the number of its entry, its verdict and its record."""
        for place, (finding, verdicts) in enumerate(zip(self.findings, self._listed, strict=True), 1):
            for verdict, record in zip(verdicts, (finding, *finding.variants), strict=True):
                if says_the_same(verdict.rule, rule):
                    return place, verdict, record
        return None

    def place_of(self, features: frozenset[Feature]) -> int | None:
        """The number of the entry that has a rule on just these features."""
        places = enumerate(self._listed, 1)
        return next(
            (place for place, own in places if any(each.rule.features == features for each in own)), None
        )

    @cached_property
    def _listed(self) -> list[list[Verdict]]:
        """For each entry, its finding and then its variants. A clique's other findings are variants."""
        pair_of = {verdict: pair for pair, verdict in self.search.of_pairs.items()}
        listed = []
        for finding, _, others in self.entries:
            variants = variants_of(pair_of[finding], self.search) if finding in pair_of else []
            listed.append([finding, *variants, *(replace(other, status="variant") for other in others)])
        return listed

    @cached_property
    def tally(self) -> Counter[Status]:
        variants = sum(len(finding.variants) for finding in self.findings)
        counts: dict[Status, int] = {"finding": len(self.findings), "variant": variants}
        return Counter(counts | {"known": len(self._known), "explained": self.causes.total()})

    @cached_property
    def causes(self) -> Counter[Cause | None]:
        """How many rules are explained for each cause."""
        causes = Counter(verdict.cause for verdict in self._explained)
        causes.update("weak" if pair.is_significant else "setting" for pair in self._unpromising)
        return causes

    @cached_property
    def explained(self) -> tuple[Finding, ...]:
        return self.dismissed("explained")

    @cached_property
    def known(self) -> tuple[Finding, ...]:
        return self.dismissed("known")

    def dismissed(self, status: Status, most: int | None = None) -> tuple[Finding, ...]:
        verdicts = self._known if status == "known" else self._all_explained()
        with on_one_thread():
            return self.recorder.records(list(islice(verdicts, most)))

    def table(self, show: Show = "findings") -> RuleTable:
        """The listed rules. They remember the unit, so that a retest counts evidence in the same way."""
        return replace(super().table(show), model={"unit": self.data.reading.unit, "outcomes": []})

    @cached_property
    def links(self) -> tuple[Connection, ...]:
        beliefs, variables = self.search.beliefs, self.tabulation.variables
        spans: list[tuple[frozenset[Feature], Origin]] = [
            (features, belief.statement) for features, own in beliefs.by_features.items() for belief in own
        ]
        spans += [(frozenset(group.members), group.statement) for group in beliefs.all_groups]
        spans += [(pair.features, pair) for pair, verdict in self.search.of_pairs.items() if verdict.stands]
        spans += [
            (rule.features, rule) for rule, verdict in self.search.longer.verdicts.items() if verdict.stands
        ]
        return tuple(
            Connection(
                tuple(map(_name_of, variables.ordered(features))),
                "known" if isinstance(origin, int) else "new",
                reason.label or reason.text,
                reason.text,
            )
            for features, origin in dict.fromkeys(spans)
            for reason in self.recorder.cited([origin])
        )

    @cached_property
    def _known(self) -> Sequence[Verdict]:
        return self.search.known + [
            each for each in self.search.longer.verdicts.values() if each.status == "known"
        ]

    @cached_property
    def _explained(self) -> Sequence[Verdict]:
        """The rules that the search tested, and that are more than chance but no findings."""
        verdicts = [*self.search.of_pairs.values(), *self.search.longer.verdicts.values()]
        return [
            verdict for verdict in verdicts if verdict.status == "explained" and verdict.cause != "chance"
        ]

    @cached_property
    def _unpromising(self) -> Sequence[Pair]:
        """The pairs that the screen has ruled out. There may be very many, so their verdicts wait."""
        return [pair for pair in self.search.pairs if self.search.is_screened_out(pair)]

    def _all_explained(self) -> Iterator[Verdict]:
        yield from self._explained
        yield from map(self.search.verdict_of_screen, self._unpromising)

    def _is_tie(self, pair: Pair) -> bool:
        verdict = self.search.of_pairs.get(pair)
        return verdict is None or verdict.cause in (None, "neighbours")


def _name_of(feature: Feature) -> str:
    return feature.pattern.label if isinstance(feature, ItemFeature) else feature.name
