"""What to do about a statement that is set aside."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbr.core.dataset import Evidence
from kbr.core.items import escape
from kbr.knowledge.claims import Claim
from kbr.knowledge.lines import with_arrow
from kbr.knowledge.theory import Theory
from kbr.messages.diagnostics import Fix

_LEAST_ODDS_RATIO = 1.5  # what `discover` asks of a finding


class Remedy(NamedTuple):
    advice: str
    fix: Fix | None = None


def remedies(claims: Sequence[Claim], theory: Theory, data: Evidence) -> Iterator[Remedy]:
    """`claims` are the parts of one statement that are set aside."""
    statement = theory.knowledge[claims[0].implication.statement]
    if statement.kind != "implication" or statement.negated or not statement.left:
        return
    encoding = data.reading.encoding
    for name in dict.fromkeys(term.attribute for term in statement.left if term.is_wildcard):
        if encoding and encoding.edges_of(name) is not None:
            yield Remedy(
                f"[{escape(name)}] was cut into bins; --no-cut {shlex.quote(name)} keeps each of its values"
            )
    rates = [(claim.hits / claim.coverage, base_rate(claim, theory, data)) for claim in claims]
    if all(
        rate > base and rate * (1 - base) >= _LEAST_ODDS_RATIO * base * (1 - rate) for rate, base in rates
    ):
        lift = min(rate / base for rate, base in rates)
        figure = f"{'at least ' * (len(rates) > 1)}{lift:.2f}"
        yield Remedy(
            f"with a lift of {figure} it is a tendency: write `~` for the arrow", with_arrow(statement, "~")
        )


def base_rate(claim: Claim, theory: Theory, data: Evidence) -> float:
    """How often the claim would hold without its left side."""
    (atom,) = claim.implication.right
    item = theory.item(atom)
    ids = theory.vocabulary.values_of(item.attribute) if item.is_wildcard else range(atom, atom + 1)
    return float(data.item_counts[ids.start : ids.stop].max(initial=0)) / data.size
