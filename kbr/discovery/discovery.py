"""The outcome of `discover`: the verdicts as records, in the order in which they are shown."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace
from functools import cached_property
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from kbr.core.items import format_rule
from kbr.core.rules import Rule
from kbr.discovery.candidates import Candidate
from kbr.discovery.listing import Listing
from kbr.discovery.network import Adjustment, Network, Origin
from kbr.discovery.records import Among, Connection, Finding, Reason, Status
from kbr.discovery.sifting import MOST_LINKS, Sifter, Trial, Verdict
from kbr.discovery.subgroups import among_linked, among_own
from kbr.discovery.survey import Survey
from kbr.discovery.terms import Blank, Size, format_formula
from kbr.knowledge.links import links_of
from kbr.knowledge.theory import Theory
from kbr.measures.significance import confidence_interval

_PARTS = Reason("parts", "the separate effects of its conditions")
_SIZE = Reason("size", "the size of the basket")
_BLANKS = Reason("blanks", "columns that are blank in the same rows")
_WEAK = Reason("weak", "too weak")


class Discovery(Listing):
    """What in some data is news, given some knowledge."""

    def __init__(self, survey: Survey, theory: Theory) -> None:
        self.survey, self.data, self.options = survey, survey.data, survey.options
        self.knowledge, self._stated = theory.knowledge, links_of(theory)
        defining = {place for place, each in enumerate(self.knowledge) if each.shapes_data}
        self._network = Network(self._stated, survey, defining)
        with _on_one_thread():
            self.verdicts = Sifter(survey, self._network).verdicts()

    @cached_property
    def findings(self) -> tuple[Finding, ...]:
        """The best first."""
        variants, verdicts = defaultdict(list), self.with_status("variant")
        for verdict, record in zip(verdicts, self.records(verdicts), strict=True):
            variants[verdict.cover].append(record)
        return tuple(
            replace(
                record,
                variants=tuple(variants[rule]),
                among=self._among(rule),
                against=self._cited(self._network.contradicted_by(rule)),
            )
            for (rule, *_), record in zip(self._ranked, self.records(self._ranked), strict=True)
        )

    @cached_property
    def explained(self) -> tuple[Finding, ...]:
        return self.records(self.with_status("explained"))

    @cached_property
    def known(self) -> tuple[Finding, ...]:
        return self.records(self.with_status("known"))

    @cached_property
    def links(self) -> tuple[Connection, ...]:
        variables = self.survey.variables
        spans: list[tuple[frozenset[int], Origin]] = [
            (link.span, link.origin) for link in self._network.stated
        ]
        spans += [(variables.of(members), statement) for members, statement in self._stated.together]
        spans += [(variables.of(rule.items), rule) for rule, *_ in self._ranked]
        return tuple(
            Connection(
                tuple(map(variables.name, sorted(span))),
                "known" if isinstance(origin, int) else "new",
                reason.label or reason.text,
                reason.text,
            )
            for span, origin in dict.fromkeys(spans)
            for reason in self._cited([origin])
        )

    @property
    def explained_by_size(self) -> int:
        """The rules that stand out no more once the size of the basket is allowed for."""
        trials = (verdict.trial for verdict in self.with_status("explained"))
        return sum(
            isinstance(term, Size) for trial in trials if trial and not trial.links for term in trial.terms
        )

    @property
    def blank_together(self) -> list[tuple[str, ...]]:
        """The pairs of columns in candidates that tend to be blank in the same rows."""
        variables = self.survey.variables
        pairs = dict.fromkeys(tuple(sorted(variables.of(items))) for items in self.survey.candidate_pairs)
        return [
            tuple(map(variables.name, pair))
            for pair in sorted(pairs)
            if self.survey.are_blank_together(*pair)
        ]

    @cached_property
    def tally(self) -> Counter[Status]:
        return Counter(verdict.status for verdict in self.verdicts)

    def dismissed(self, status: Status, most: int) -> Sequence[Finding]:
        return self.records(self.with_status(status)[:most])

    def records(self, verdicts: Sequence[Verdict]) -> tuple[Finding, ...]:
        """Each with its figures and reasons. One that is explained may cost the fit that it cut short."""
        counts = np.array([(rule.hits, rule.coverage) for rule, *_ in verdicts]).reshape(-1, 2)
        intervals = np.transpose(confidence_interval(*counts.T)).tolist()
        with _on_one_thread():
            return tuple(
                Finding(
                    **vars(self.rule(verdict.candidate)),
                    **(self._figures(verdict, verdict.trial) if verdict.trial else {}),
                    status=verdict.status,
                    coverage=verdict.candidate.coverage,
                    interval=(low, high),
                    because=self.reasons(verdict),
                )
                for verdict, (low, high) in zip(verdicts, intervals, strict=True)
            )

    def _figures(self, verdict: Verdict, trial: Trial) -> dict[str, Any]:
        """The expected count of a pair is the same both ways, but the formula is not."""
        rule, terms, survey = trial.rule, trial.terms, self.survey
        expected, effect = trial.estimate or survey.finished_estimate(rule, terms)
        effect = effect._replace(evidence=verdict.evidence or effect.evidence)
        return {
            "expected": _rounded(expected / verdict.candidate.coverage),
            "odds_ratio": _rounded(effect.odds_ratio),
            "p_value": _rounded(effect.p_value),
            "adjusted_for": format_formula(terms, survey.variables) if rule == verdict.candidate else None,
        }

    def reasons(self, verdict: Verdict) -> tuple[Reason, ...]:
        """Of a rule that is explained, only what tipped the balance."""
        trial = verdict.trial
        if trial is None:
            assert verdict.cover is not None
            return self._cited([verdict.cover])
        adjustments = trial.always + trial.links if trial.passed else trial.links or trial.always
        reasons = dict.fromkeys(reason for each in adjustments for reason in self._behind(each))
        for itself in self._cited([verdict.candidate]) if verdict.status == "finding" else ():
            reasons.pop(itself, None)  # it stands for the shorter findings that went for its sake
        is_weak = not trial.passed and trial.evidence >= self.survey.candidates.levels.evidence(
            trial.rule.length
        )
        return (*reasons, *[_WEAK] * (is_weak or not (trial.passed or reasons)))

    def _behind(self, adjustment: Adjustment) -> tuple[Reason, ...]:
        if isinstance(adjustment.term, Size | Blank):
            return (_SIZE if isinstance(adjustment.term, Size) else _BLANKS,)
        return (*[_PARTS] * adjustment.is_part, *self._cited(adjustment.origins))

    def _cited(self, origins: Iterable[Origin]) -> tuple[Reason, ...]:
        items = self.data.vocabulary.items
        return tuple(
            Reason("statement", str(self.knowledge[origin]), self.knowledge[origin].label)
            if isinstance(origin, int)
            else Reason("finding", format_rule(items(origin.conditions), items([origin.conclusion])))
            for origin in dict.fromkeys(shown for origin in origins for shown in self._shown_for(origin))
        )

    def _shown_for(self, origin: Origin) -> Iterator[Origin]:
        """A finding that went for the sake of longer ones is cited as those."""
        trial = None if isinstance(origin, int) else self._by_candidate[origin].trial
        if trial is None or trial.passed:
            yield origin
        else:
            yield from (
                shown for link in trial.links for each in link.origins for shown in self._shown_for(each)
            )

    def _among(self, rule: Candidate) -> Among | None:
        if rule.length > 2:
            return among_own(rule, self.survey)
        variables = self.survey.variables
        linked = self._network.neighbours(variables.of_item[rule.conclusion])
        others = [variable for variable in linked if variable not in variables.of(rule.conditions)]
        return among_linked(rule, others[:MOST_LINKS], self.survey)

    def rule(self, rule: Candidate) -> Rule:
        items, size = self.data.vocabulary.items, self.data.size
        lift = rule.hits * size / (rule.coverage * int(self.data.item_counts[rule.conclusion]))
        figures = rule.hits, rule.hits / size, rule.hits / rule.coverage, lift
        return Rule(items(rule.conditions), items([rule.conclusion]), False, *figures)

    def with_status(self, status: Status) -> list[Verdict]:
        return [verdict for verdict in self.verdicts if verdict.status == status]

    @cached_property
    def _ranked(self) -> list[Verdict]:
        return sorted(self.with_status("finding"), key=lambda verdict: -round(verdict.evidence, 3))

    @cached_property
    def _by_candidate(self) -> dict[Candidate, Verdict]:
        return {verdict.candidate: verdict for verdict in self.verdicts}


def _on_one_thread() -> AbstractContextManager[object]:
    """The matrices are small, and on a busy machine BLAS's threads spin waiting for each other."""
    return threadpool_limits(1, "blas")


def _rounded(figure: float) -> float:
    """The last digits of a fit depend on the order of its sums."""
    return float(f"{figure:.6g}")
