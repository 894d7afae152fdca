"""Proofs that a sequential pattern or rule is redundant, and their checker.

A proof is a list of *strikes*. Each takes an item or a step from what is left, and cites the premises that
give it back. The checker shares no reasoning with the engines: it searches for nothing, and only follows each
citation in turn. Items are compared as the texts that the language writes for them.
"""

from collections.abc import Sequence
from decimal import Decimal
from typing import Literal, NamedTuple

from kbr.proofs.checker import ProofError

TextSteps = tuple[tuple[str, ...], ...]


class Bounds(NamedTuple):
    """The most steps and the most time between two steps. None is no bound."""

    steps: int | None = None
    time: Decimal | None = None
    in_seconds: bool = False  # or else in the log's own unit


class TemporalPremise(NamedTuple):
    """One part of a statement, with its alternatives written out."""

    kind: Literal["within", "later", "earlier", "rule"]
    steps: TextSteps  # the left side and the right side; for a rule, all its steps
    bounds: Bounds
    label: str  # of the statement


class ProofStrike(NamedTuple):
    kind: Literal["item", "last", "first", "known", "stated"]
    step: int  # its position in what the earlier strikes have left
    item: str | None
    premises: tuple[int, ...]  # indices into the list of premises, in the order in which they apply


class SequenceProof(NamedTuple):
    """That `steps`, as a rule or as a pattern, may be replaced by `core`. A known rule has no core."""

    steps: TextSteps
    is_rule: bool
    strikes: tuple[ProofStrike, ...]
    core: TextSteps | None


def check_sequence_proof(proof: SequenceProof, premises: Sequence[TemporalPremise], limit: Bounds) -> None:
    """Raise `ProofError` unless each strike is justified under `limit`, and together they leave the core."""
    _require(bool(proof.strikes), "it strikes nothing")
    left: list[set[str]] | None = [set(step) for step in proof.steps]
    for strike in proof.strikes:
        if left is None:
            raise ProofError("it goes on after the rule is known")
        _require(0 <= strike.step < len(left), f"it has no step {strike.step + 1}")
        _require(all(0 <= index < len(premises) for index in strike.premises), "it cites no such premise")
        left = _after(strike, left, proof, [premises[index] for index in strike.premises], limit)
    core = None if proof.core is None else [set(step) for step in proof.core]
    _require(left == core, "its strikes do not leave the core that it names")


def _after(
    strike: ProofStrike,
    steps: list[set[str]],
    proof: SequenceProof,
    cited: list[TemporalPremise],
    limit: Bounds,
) -> list[set[str]] | None:
    """The steps that one strike leaves, or None if it shows a rule to be known."""
    position, last = strike.step, len(steps) - 1
    if strike.kind == "stated":
        is_cited = len(cited) == 1 and cited[0].kind == "rule" and cited[0].bounds == limit
        is_same = is_cited and list(map(set, cited[0].steps)) == steps == list(map(set, proof.steps))
        _require(proof.is_rule and is_same, "the statement does not say this very rule")
        return None
    _require(strike.item in steps[position], f"{strike.item} is not in step {position + 1}")
    if strike.kind == "item":
        others = steps[position] - {strike.item}
        _require(bool(others), "it empties a step")
        _derive(strike.item, others, "within", cited, limit)
        return [*steps[:position], others, *steps[position + 1 :]]
    _require(len(steps[position]) == 1, f"step {position + 1} has more items than {strike.item}")
    if strike.kind == "first":
        # A rule keeps a condition beside its conclusion.
        _require(position == 0 and last > int(proof.is_rule), "it strikes no first step that can be spared")
        _derive(strike.item, steps[1], "earlier", cited, limit)
        return steps[1:]
    _require(strike.kind == ("known" if proof.is_rule else "last"), f"`{strike.kind}` does not apply here")
    _require(0 < position == last, "it strikes no last step")
    _derive(strike.item, steps[-2], "later", cited, limit)
    return None if proof.is_rule else steps[:-1]


def _derive(item: str | None, start: set[str], way: str, cited: list[TemporalPremise], limit: Bounds) -> None:
    """Walk from a step that holds `start` along the premises, which must end at a step that holds `item`.

    A plain law adds to what the step in hand is known to hold. A law of order moves to another step, of
    which only its right side is known.
    """
    held, moves = set(start), []
    for premise in cited:
        _require(premise.kind in ("within", way), f"{premise.label} points another way")
        needed, given = premise.steps
        _require(held.issuperset(needed), f"the left side of {premise.label} does not hold")
        if premise.kind == "within":
            held.update(given)
        else:
            held = set(given)
            moves.append(premise.bounds)
    _require(item in held, f"the premises do not give {item}")
    if way != "within":
        _require(bool(moves), f"no premise puts {item} at another step")
        _require(_stay_within(moves, limit), f"the premises allow {item} further away than the limit")


def _stay_within(moves: list[Bounds], limit: Bounds) -> bool:
    """Whether the bounds of some moves add up to no more than the limit, in each measure that it has."""
    if limit.steps is not None:
        steps = [move.steps for move in moves if move.steps is not None]
        if len(steps) < len(moves) or sum(steps) > limit.steps:
            return False
    if limit.time is not None:
        times = [move.time for move in moves if move.time is not None and move.in_seconds == limit.in_seconds]
        if len(times) < len(moves) or sum(times) > limit.time:
            return False
    return True


def _require(holds: bool, otherwise: str) -> None:
    if not holds:
        raise ProofError(otherwise)
