"""The parts of a line that only statements about order in time have. Mistakes raise `KnowledgeError`."""

from collections.abc import Iterator
from typing import Any

from kbr.core.gaps import GapLimit
from kbr.knowledge.statements import SequentialStatement, Side, TemporalLaw, TemporalStatement
from kbr.knowledge.syntax import Shape
from kbr.messages.diagnostics import Diagnostic, Span
from kbr.messages.errors import KnowledgeError


def temporal_fields(shape: Shape, span: Span) -> dict[str, Any]:
    """The fields of a `TemporalLaw` or a `SequentialStatement`, beyond those of every statement."""
    if shape.both_ways:
        raise KnowledgeError([_error("wrong-arrow", "order in time has one direction: write `->`", span)])
    if shape.rule == "each":
        return {"limit": limit_of(shape, span), "looks_back": shape.when == "earlier"}
    if shape.negated or shape.when == "earlier":
        message = "only a law about every occurrence can say `not` or `earlier`: start it with `each`"
        raise KnowledgeError([_error("missing-each", message, span)])
    return {"limit": limit_of(shape, span), "step_ends": shape.step_ends}


def limit_of(shape: Shape, span: Span) -> GapLimit:
    """The limit that `next` and `within` put on the gaps of a statement or a pattern."""
    try:
        return GapLimit.parse([*shape.limits, "1 step"] if shape.when == "next" else shape.limits)
    except ValueError as error:
        raise KnowledgeError([_error("bad-limit", str(error), span)]) from None


def temporal_mistakes(statement: TemporalStatement) -> Iterator[Diagnostic]:
    """What the grammar lets through, but a statement about order cannot say."""
    if isinstance(statement, TemporalLaw):
        for side in (statement.left, statement.right):
            if len(side) > 1:
                message = (
                    "`each` has one term on each side: write `[a | b]` for either, or two lines for both"
                )
                yield _error("several-terms", message, side[1].span)
    if isinstance(statement, SequentialStatement):
        if not statement.earlier_steps[0]:
            yield _error("empty-side", "a sequential rule starts with an item", statement.span)
        yield from patterns_among(statement.terms)


def patterns_among(terms: Side) -> Iterator[Diagnostic]:
    """An error for each term of a sequential pattern or rule that is not one plain item."""
    for term in terms:
        if len(term.values) != 1:
            message = "a step lists plain items; `|` and `*` need a law that starts with `each`"
            yield _error("misplaced-pattern", message, term.span)


def _error(code: str, message: str, span: Span) -> Diagnostic:
    return Diagnostic(code, "error", message, span)
