"""Chains of statements whose conclusion the data do not bear out, though they do bear out each link."""

from collections.abc import Iterator

from kbr.authoring.checking.reasoner import by_statement
from kbr.core.dataset import Evidence
from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.engines.native.engine import NativeEngine
from kbr.engines.proving import prove_closure, sides_of
from kbr.messages.diagnostics import Diagnostic
from kbr.messages.text import listed
from kbr.pruning.grounds import Grounds
from kbr.pruning.premises import Premises
from kbr.pruning.view import shares_of

_FURTHEST = 50  # conclusions from one left side, the nearest first, so that long chains take linear time
_MOST_CHAINS = 20
_MOST_LEFTS = 100  # of one statement, whose lists of alternatives may multiply to 100,000


def weak_chains(premises: Premises, data: Evidence) -> Iterator[Diagnostic]:
    """The weakest chains that start from a statement's left side, each at its last statement."""
    theory, engine = premises.theory, NativeEngine(premises.theory)
    known = len(theory.vocabulary)
    lefts = sorted({tuple(sorted(x)) for x in _commonest_lefts(premises) if max(x, default=-1) < known})
    reached = [(x, z) for x in lefts for z, _ in engine.closure(x, x)[:_FURTHEST] if z < known and z not in x]
    sides = Ragged.of(x for x, _ in reached), Ragged.of([z] for _, z in reached)
    conclusions = RuleTable.from_sides(theory.vocabulary, *sides, data=data)
    grounds = Grounds.of(conclusions, engine, premises.threshold)
    weak = grounds.steps.take(slice(grounds.backed_count, None)).take(slice(None, -_MOST_CHAINS - 1, -1))
    for (x, y, _), share in zip(sides_of(weak), shares_of(weak), strict=True):
        proof = prove_closure(engine, x, [*x, *y], y)
        *earlier, last = proof.statements
        if earlier:
            message = (
                f"with {listed([each.label for each in earlier])}, this gives {proof.conclusion}, "
                f"which holds for {share}, below confidence {premises.threshold:g}"
            )
            advice = "`kbr prune` spares the rules that only this conclusion would remove"
            yield Diagnostic("weak-chain", "warning", message, last.span, (advice,))


def _commonest_lefts(premises: Premises) -> Iterator[tuple[int, ...]]:
    rows = {claim.implication.left: claim.coverage for claim in premises.claims}
    for indices in by_statement(premises.theory).values():
        lefts = [premises.theory.implications[index].left for index in indices]
        yield from sorted(lefts, key=lambda left: -rows.get(left, 0))[:_MOST_LEFTS]
