"""Set aside: a part of a statement that the data hold below the run's confidence is not used."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from kbr.core.dataset import Evidence
from kbr.core.items import Item, spell_items
from kbr.knowledge.claims import Claim, parts_of
from kbr.knowledge.theory import Theory
from kbr.measures.significance import passes_fisher

_HIGH_LIFT = 1.2
_LOG_LEVEL = -4.6  # of 1%


class Tendency(NamedTuple):
    """A claim that is no law, though its sides go together. It prints as the statement that says so."""

    left: tuple[Item, ...]
    right: tuple[Item, ...]
    lift: float

    def __str__(self) -> str:
        return f"{spell_items(self.left)} ~ {spell_items(self.right)}"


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


def tendencies(claims: Sequence[Claim], theory: Theory, data: Evidence) -> list[Tendency]:
    """Those of some measured claims that hold clearly more often than their conclusion does alone."""
    found = []
    for claim in claims:
        left, right, _, negated = claim.implication
        base = 0 if negated or not left else base_count(right[0], theory, data)
        lift = claim.hits * data.size / (claim.coverage * base) if base else 0
        # A dependency's hits are of several values, so they make no table for Fisher's test.
        is_dependency = theory.item(right[0]).is_wildcard
        if lift >= _HIGH_LIFT and (
            is_dependency or passes_fisher(claim.hits, claim.coverage, base, data.size, _LOG_LEVEL)
        ):
            found.append(Tendency(theory.items(left), theory.items(right), lift))
    return found


def base_count(atom: int, theory: Theory, data: Evidence) -> int:
    """The rows that hold an item or, for a wildcard, the commonest value of its attribute."""
    if (item := theory.item(atom)).is_wildcard:
        return int(data.item_counts[theory.vocabulary.values_of(item.attribute)].max(initial=0))
    return int(data.item_counts[atom]) if atom < len(theory.vocabulary) else 0
