"""Set aside: a part of a statement that the data hold below the run's confidence is not used."""

from collections.abc import Sequence
from dataclasses import replace

from kbr.knowledge.claims import Claim, parts_of
from kbr.knowledge.theory import Theory


def to_set_aside(claims: Sequence[Claim], threshold: float) -> list[Claim]:
    """What cannot be measured is used as written."""
    return [claim for claim in claims if claim.confidence is not None and claim.confidence < threshold]


def without(theory: Theory, claims: Sequence[Claim]) -> Theory:
    """The theory less these claims. What else their statements say stays."""
    dropped = {claim.implication for claim in claims}
    remainders = (
        whole._replace(
            right=tuple(atom for part in parts_of(whole) if part not in dropped for atom in part.right)
        )
        for whole in theory.implications
    )
    kept = tuple(rest for rest in remainders if rest.right)
    set_aside = (*theory.set_aside, *(claim.implication for claim in claims))
    return replace(theory, implications=kept, set_aside=set_aside) if dropped else theory
