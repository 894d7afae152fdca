"""Knowledge made ready for one input: bound to its items, checked for typos, and measured in its data."""

from dataclasses import dataclass

import numpy as np

from kbr.analysis.evidence import Claim, measure_claims, without
from kbr.language.grounding import ground
from kbr.language.names import unmatched
from kbr.model.dataset import Evidence
from kbr.model.diagnostics import Diagnostic
from kbr.model.engine import Engine
from kbr.model.errors import KnowledgeError
from kbr.model.knowledge import Knowledge
from kbr.model.options import DEFAULT_CONFIDENCE, EngineName
from kbr.model.rules import RuleTable
from kbr.model.theory import Theory
from kbr.model.vocabulary import Vocabulary
from kbr.native.engine import NativeEngine


@dataclass(frozen=True, eq=False)
class Premises:
    written: Theory  # all that the knowledge says
    theory: Theory  # what is used: the same, less what was set aside
    claims: list[Claim]  # none without data
    set_aside: list[Claim]
    threshold: float  # the confidence that a claim must reach
    warnings: list[Diagnostic]

    @classmethod
    def of(
        cls,
        knowledge: Knowledge,
        vocabulary: Vocabulary,
        data: Evidence | None,
        threshold: float,
        trust: bool,
    ) -> "Premises":
        diagnostics = unmatched(knowledge, vocabulary, from_data=data is not None)
        if errors := [found for found in diagnostics if found.severity == "error"]:
            raise KnowledgeError(errors)
        written = ground(knowledge, vocabulary)
        claims = measure_claims(written, data) if data else []
        set_aside = [] if trust else [claim for claim in claims if claim.falls_below(threshold)]
        return cls(written, without(written, set_aside), claims, set_aside, threshold, diagnostics)

    @classmethod
    def for_rules(cls, knowledge: Knowledge, rules: RuleTable, trust: bool) -> "Premises":
        return cls.of(knowledge, rules.vocabulary, rules.data, threshold_of(rules), trust)


def threshold_of(rules: RuleTable) -> float:
    """The confidence that the rules were mined at or, where that is not known, their lowest."""
    if rules.min_confidence is not None:
        return rules.min_confidence
    confidence = rules.measure("confidence")
    return DEFAULT_CONFIDENCE if np.isnan(confidence).all() else float(np.nanmin(confidence))


def engine_named(name: EngineName, theory: Theory) -> Engine:
    if name == "native":
        return NativeEngine(theory)
    from kbr.asp.engine import ClingoEngine

    return ClingoEngine(theory)
