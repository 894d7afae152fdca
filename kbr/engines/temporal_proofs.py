"""The strikes of the native engine on sequences, as proofs that the checker has passed."""

from kbr.core.gaps import GapLimit
from kbr.engines.native.temporal import TemporalEngine
from kbr.knowledge.temporal_theory import GroundLaw, OrderLaw, Pattern, StepLaw
from kbr.proofs.temporal import (
    Bounds,
    ProofStrike,
    SequenceProof,
    TemporalPremise,
    TextSteps,
    check_sequence_proof,
)


class SequenceProver:
    """Proves patterns and rules redundant. `premises` has an entry for each law of the engine's theory."""

    def __init__(self, engine: TemporalEngine) -> None:
        self.engine, self._theory = engine, engine.theory
        self._texts = self._theory.vocabulary.spellings
        self.premises = list(map(self._premise, self._theory.laws))
        self.limit = bounds_of(self._theory.limit)

    def prove(self, pattern: Pattern, is_rule: bool) -> SequenceProof | None:
        """The checked proof that a pattern or a rule is redundant, or None if it is not."""
        strikes, core = [], [list(step) for step in pattern]
        for kind, position, item, chain in self.engine.strikes(pattern, is_rule):
            strikes.append(ProofStrike(kind, position, None if item is None else self._texts[item], chain))
            if kind == "item" and item is not None:
                core[position].remove(item)
            else:
                del core[position]
        if not strikes:
            return None
        is_known = strikes[-1].kind in ("known", "stated")
        remaining = None if is_known else self._as_text(tuple(map(tuple, core)))
        proof = SequenceProof(self._as_text(pattern), is_rule, tuple(strikes), remaining)
        check_sequence_proof(proof, self.premises, self.limit)
        return proof

    def prove_law(self, pair: Pattern, looks_back: bool) -> SequenceProof | None:
        """The checked proof that one of two steps follows from the other: the first, if `looks_back`."""
        position = 0 if looks_back else 1
        (item,), source = pair[position], pair[1 - position]
        if (chain := self.engine.neighbours(source, looks_back).get(item)) is None:
            return None
        strike = ProofStrike("first" if looks_back else "last", position, self._texts[item], chain)
        proof = SequenceProof(self._as_text(pair), False, (strike,), self._as_text((source,)))
        check_sequence_proof(proof, self.premises, self.limit)
        return proof

    def _as_text(self, pattern: Pattern) -> TextSteps:
        return tuple(tuple(self._texts[item] for item in step) for step in pattern)

    def _premise(self, law: GroundLaw) -> TemporalPremise:
        label = self._theory.knowledge[law.statement].label
        if isinstance(law, StepLaw):
            return TemporalPremise("within", self._as_text((law.left, (law.right,))), Bounds(), label)
        if isinstance(law, OrderLaw):
            sides = self._as_text(((law.left,), (law.right,)))
            return TemporalPremise(
                "earlier" if law.looks_back else "later", sides, bounds_of(law.limit), label
            )
        return TemporalPremise("rule", self._as_text(law.steps), bounds_of(law.limit), label)


def bounds_of(limit: GapLimit) -> Bounds:
    """A limit in the checker's own terms."""
    return Bounds(*limit.key, in_seconds=bool(limit.time and limit.time.unit))
