"""Chains of statements whose conclusion the data do not bear out, though they do bear out each link."""

from collections.abc import Iterator
from itertools import islice

from kbr.authoring.checking.reasoner import by_statement
from kbr.core.dataset import Dataset
from kbr.engines.native.engine import NativeEngine
from kbr.engines.proving import prove_closure
from kbr.knowledge.claims import Claim, measure_claims
from kbr.knowledge.theory import Implication
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import listed
from kbr.pruning.premises import Premises

_FURTHEST = 50  # conclusions from one left side, the nearest first, so that long chains take linear time
_MOST_CHAINS = 20
_MOST_LEFTS = 100  # of one statement, whose lists of alternatives may multiply to 100,000


def weak_chains(premises: Premises, data: Dataset) -> Iterator[Diagnostic]:
    """The weakest chains that start from a statement's left side, each at its last statement."""
    theory, engine = premises.theory, NativeEngine(premises.theory)
    reached = (
        Implication(left, (atom,), statement=-1)
        for left in sorted({tuple(sorted(left)) for left in _commonest_lefts(premises)})
        for atom, _ in engine.closure(left, left)[:_FURTHEST]
        if atom < len(theory.vocabulary) or theory.item(atom).is_wildcard
    )
    claims = measure_claims(theory.keeping(reached), data)
    weak = [claim for claim in claims if claim.is_below(premises.threshold)]
    weak.sort(key=lambda claim: claim.share.confidence)
    return islice(filter(None, (_warning(claim, engine, premises.threshold) for claim in weak)), _MOST_CHAINS)


def _warning(claim: Claim, engine: NativeEngine, threshold: float) -> Diagnostic | None:
    """The warning for a weak conclusion, at the last statement of its chain.

    It is None if one statement gives the conclusion, or if the chain needs only a part of this left side.
    """
    left, right, *_ = claim.implication
    proof = prove_closure(engine, left, left, right)
    if len(proof.statements) < 2 or len(proof.conclusion.left) < len(left):
        return None
    *earlier, last = proof.statements
    message = (
        f"with {listed([each.label for each in earlier])}, this gives {proof.conclusion}, "
        f"which holds for {claim.share}, below confidence {threshold:g}"
    )
    advice = "`kbr prune` spares the rules that only this conclusion would remove"
    return Diagnostic("weak-chain", "warning", message, last.span, (advice,))


def _commonest_lefts(premises: Premises) -> Iterator[tuple[int, ...]]:
    """The left sides of each statement, or those with the most rows if it has very many."""
    rows = {claim.implication.left: claim.coverage for claim in premises.claims}
    for indices in by_statement(premises.theory).values():
        lefts = [premises.theory.implications[index].left for index in indices]
        yield from sorted(lefts, key=lambda left: -rows.get(left, 0))[:_MOST_LEFTS]
