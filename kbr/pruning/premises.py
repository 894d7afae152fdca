"""Knowledge made ready for one input: bound to its items, checked for typos, and measured in its data."""

from dataclasses import dataclass

import numpy as np

from kbr.core.dataset import Dataset
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.engines.native.engine import NativeEngine
from kbr.engines.protocol import Engine
from kbr.knowledge.claims import Claim, measure_claims
from kbr.knowledge.grounding import ground
from kbr.knowledge.names import unmatched
from kbr.knowledge.statements import Knowledge
from kbr.knowledge.theory import Theory
from kbr.knowledge.virtual import virtual_items_of
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.errors import KnowledgeError
from kbr.options.mining import DEFAULT_CONFIDENCE
from kbr.options.pruning import EngineName
from kbr.pruning.safeguards.set_aside import setting_aside, without


@dataclass(frozen=True, eq=False)
class Premises:
    """The knowledge as one run uses it."""

    written: Theory  # all that the knowledge says
    theory: Theory  # what is used: the same, less what was set aside
    claims: list[Claim]  # none without data
    threshold: float  # the confidence that a claim must reach
    warnings: list[Diagnostic]

    @classmethod
    def of(
        cls,
        knowledge: Knowledge,
        vocabulary: Vocabulary,
        data: Dataset | None,
        threshold: float,
        trust: bool,
    ) -> "Premises":
        """Bind the knowledge to the items, and set aside what fails in `data`, unless on `trust`."""
        diagnostics = unmatched(knowledge, vocabulary, from_data=data is not None, data=data)
        if errors := [found for found in diagnostics if found.severity == "error"]:
            raise KnowledgeError(errors)
        virtual = virtual_items_of(knowledge, data) if data else []
        written = ground(knowledge, vocabulary, assume_one_value=data is None, virtual=virtual)
        claims = setting_aside(measure_claims(written, data), 0.0 if trust else threshold) if data else []
        theory = without(written, [claim.implication for claim in claims if claim.set_aside])
        return cls(written, theory, claims, threshold, diagnostics)

    @property
    def set_aside(self) -> list[Claim]:
        return [claim for claim in self.claims if claim.set_aside]


def threshold_of(rules: RuleTable) -> float:
    """The confidence that the rules were mined at or, where that is not known, their lowest."""
    if rules.min_confidence is not None:
        return rules.min_confidence
    confidence = rules.measure("confidence")
    return DEFAULT_CONFIDENCE if np.isnan(confidence).all() else float(np.nanmin(confidence))


def engine_named(name: EngineName, theory: Theory) -> Engine:
    """The native or the clingo engine for a theory. clingo is loaded only if it is asked for."""
    if name == "native":
        return NativeEngine(theory)
    from kbr.engines.asp.engine import ClingoEngine

    return ClingoEngine(theory)
