"""The safeguard that sets aside each part of a statement that the data hold below the run's confidence."""

from collections.abc import Sequence
from dataclasses import replace

from kbr.knowledge.claims import Claim, parts_of
from kbr.knowledge.theory import Implication, Theory


def setting_aside(claims: Sequence[Claim], threshold: float) -> list[Claim]:
    """The claims, with those below `threshold` marked as set aside. One that cannot be measured stays."""
    return [replace(claim, set_aside=True) if claim.is_below(threshold) else claim for claim in claims]


def without(theory: Theory, parts: Sequence[Implication]) -> Theory:
    """The theory less these parts of its implications. What else their statements say stays."""
    if not parts:
        return theory
    dropped = set(parts)
    remaining = []
    for implication in theory.implications:
        right = [atom for part in parts_of(implication) if part not in dropped for atom in part.right]
        if right:
            remaining.append(implication._replace(right=tuple(right)))
    return replace(theory, implications=tuple(remaining), set_aside=(*theory.set_aside, *parts))
