"""Set aside: a part of a statement that the data hold below the run's confidence is not used."""

from collections.abc import Sequence
from dataclasses import replace

from kbr.knowledge.claims import Claim, parts_of
from kbr.knowledge.theory import Implication, Theory


def setting_aside(claims: Sequence[Claim], threshold: float) -> list[Claim]:
    """What cannot be measured is used as written."""
    return [replace(claim, set_aside=True) if claim.is_below(threshold) else claim for claim in claims]


def without(theory: Theory, parts: Sequence[Implication]) -> Theory:
    """The theory less these parts. What else their statements say stays."""
    dropped = set(parts)
    remainders = (
        whole._replace(
            right=tuple(atom for part in parts_of(whole) if part not in dropped for atom in part.right)
        )
        for whole in theory.implications
    )
    kept = tuple(rest for rest in remainders if rest.right)
    return replace(theory, implications=kept, set_aside=(*theory.set_aside, *parts)) if parts else theory
