"""What to do about a statement that is set aside."""

import shlex
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kbr.core.items import escape
from kbr.knowledge.claims import Claim
from kbr.knowledge.misuses import with_arrow
from kbr.knowledge.statements import Law
from kbr.messages.diagnostics import Fix

_LEAST_ODDS_RATIO = 1.5  # what `discover` asks of a finding


class Remedy(NamedTuple):
    """A line of advice, with the fix that an editor can apply if there is one."""

    advice: str
    fix: Fix | None = None


def remedies(claims: Sequence[Claim]) -> Iterator[Remedy]:
    """What might rescue a law. `claims` are those of its parts that are set aside."""
    statement = claims[0].statement
    if not isinstance(statement, Law) or statement.negated or not statement.left:
        return
    encoding = claims[0].data.reading.encoding
    for name in dict.fromkeys(term.attribute for term in statement.left if term.is_wildcard):
        if encoding and encoding.edges_of(name) is not None:
            yield Remedy(
                f"[{escape(name)}] was cut into bins; --no-cut {shlex.quote(name)} keeps each of its values"
            )
    rates = [(claim.share.confidence, claim.base_rate) for claim in claims]
    if all(_is_tendency(rate, base) for rate, base in rates):
        lift = min(rate / base for rate, base in rates)
        figure = f"at least {lift:.2f}" if len(rates) > 1 else f"{lift:.2f}"
        advice = f"with a lift of {figure} it is a tendency: write `~` for the arrow"
        # A tendency takes no negated condition, so such a law needs more than another arrow.
        if not any(term.negated for term in statement.left):
            yield Remedy(advice, with_arrow(statement, "~"))


def _is_tendency(rate: float, base: float) -> bool:
    """Whether the odds of `rate` are well above those of the `base` rate."""
    return rate > base and rate * (1 - base) >= _LEAST_ODDS_RATIO * base * (1 - rate)
