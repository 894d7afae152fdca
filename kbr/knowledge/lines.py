"""One line of text as a statement, an include or nothing. Each function raises `KnowledgeError`."""

import re
from collections.abc import Iterator
from itertools import accumulate
from typing import Any, NamedTuple

from kbr.core.gaps import GapLimit
from kbr.core.intervals import as_range
from kbr.knowledge.limits import LONGEST_LINE, MOST_ERRORS_SHOWN
from kbr.knowledge.statements import (
    After,
    Definition,
    Given,
    GroupsFile,
    Law,
    SequentialStatement,
    Side,
    Statement,
    TemporalLaw,
    TemporalStatement,
    Tendency,
    Term,
    Together,
    split_into_steps,
)
from kbr.knowledge.syntax import Mismatch, Shape, SplitLine, Start, split_line
from kbr.knowledge.syntax_errors import line_part, syntax_error
from kbr.knowledge.temporal_lines import limit_of, patterns_among, temporal_fields, temporal_mistakes
from kbr.knowledge.terms import read_term
from kbr.messages.diagnostics import Diagnostic, Fix, Span
from kbr.messages.errors import KnowledgeError

_LINE_BREAK = re.compile(r"\r\n?|\n")

# The class of statement for each rule of the grammar.
_STATEMENT_CLASSES: dict[str, type[Statement]] = {
    "law": Law,
    "tendency": Tendency,
    "after": After,
    "definition": Definition,
    "groups": GroupsFile,
    "together": Together,
    "given": Given,
    "each": TemporalLaw,
    "sequential": SequentialStatement,
}


class Include(NamedTuple):
    path: str
    span: Span

    def __str__(self) -> str:
        return f'include "{self.path}"'


class ParsedLine(NamedTuple):
    content: Statement | Include | None
    comment: str  # from its `#` on


def split_lines(text: str) -> list[str]:
    """As editors count them: `str.splitlines` would also break at a form feed."""
    return _LINE_BREAK.split(text.removeprefix("\ufeff"))


def whole_line(text: str, file: str, number: int = 1) -> Span:
    return Span(file, number, 1, len(text) + 1, text)


def read_knowledge_line(line: Span) -> ParsedLine:
    """A line of a knowledge file."""
    result = read_line(line)
    if isinstance(result.content, Statement) and (errors := list(_unsound(result.content))):
        raise KnowledgeError(errors)
    return result


def read_line(line: Span) -> ParsedLine:
    """A line of the grammar, whatever its sides hold."""
    shape, pieces, comment = parts = _parts(line, "line")
    code = "".join(pieces)
    span = line_part(line, len(code) - len(code.lstrip()), len(code.rstrip()))
    if shape.rule is None or shape.rule == "include":
        return ParsedLine(Include(shape.path, span) if shape.path else None, comment)
    terms = _terms(parts, line)
    statement = _STATEMENT_CLASSES[shape.rule](
        terms[: shape.left],
        terms[shape.left :],
        span,
        negated=shape.negated,
        name=shape.name,
        comment=comment[1:].strip(),
        **_own_fields(shape, span),
    )
    return ParsedLine(statement, comment)


def _own_fields(shape: Shape, span: Span) -> dict[str, Any]:
    """The values of the fields that only one class of statement has."""
    match shape.rule:
        case "law":
            return {"both_ways": shape.both_ways}
        case "groups":
            return {"path": shape.path}
        case "each" | "sequential":
            return temporal_fields(shape, span)
    return {}


def read_terms(line: Span) -> tuple[Term, ...]:
    """A line that is one side of a statement."""
    return _terms(_parts(line, "items"), line)


def read_pattern(line: Span) -> tuple[tuple[Side, ...], GapLimit]:
    """A line that is a sequential pattern, such as `[a], [b]; [c] within 1h`: its steps, and its limit."""
    parts = _parts(line, "pattern")
    terms = _terms(parts, line)
    raise_any(list(patterns_among(terms)))
    return split_into_steps(terms, parts.shape.step_ends), limit_of(parts.shape, line)


def raise_any(errors: list[Diagnostic]) -> None:
    if len(errors) > MOST_ERRORS_SHOWN:
        span, message = errors[MOST_ERRORS_SHOWN].span, "more errors follow; `kbr check` lists them"
        rest = Diagnostic("too-many-errors", "error", message, Span(span.file, span.line, 1, 1))
        errors = [*errors[:MOST_ERRORS_SHOWN], rest]
    if errors:
        raise KnowledgeError(errors)


def _parts(line: Span, start: Start) -> SplitLine:
    if len(line.source) > LONGEST_LINE:
        message = f"this line has {len(line.source):,} characters, and the limit is {LONGEST_LINE:,}"
        raise KnowledgeError(
            [Diagnostic("line-too-long", "error", message, Span(line.file, line.line, 1, 1))]
        )
    parts = split_line(line.source, start)
    if isinstance(parts, Mismatch):
        raise KnowledgeError([syntax_error(parts, line, start)])
    return parts


def _terms(parts: SplitLine, line: Span) -> tuple[Term, ...]:
    ends = list(accumulate(map(len, parts.pieces)))
    return tuple(
        read_term(parts.pieces[piece], line_part(line, ends[piece - 1], ends[piece]))
        for piece in range(1, len(ends), 2)
    )


def _unsound(statement: Statement) -> Iterator[Diagnostic]:
    """What the grammar lets through, but knowledge cannot say."""
    for term in statement.left if isinstance(statement, Definition) else ():
        if len(term.values) != 1 or as_range(term.values[0]):
            message = "a definition names one new item, with no `|`, `*` or range"
            yield Diagnostic("misplaced-pattern", "error", message, term.span)
    if isinstance(statement, Tendency) and statement.negated:
        for term in statement.right:
            if term.is_wildcard:
                message = "a whole column has no direction, so it cannot follow `not`"
                advice = "name the value that is less likely, or write `~` alone"
                yield Diagnostic("pattern-after-not", "error", message, term.span, (advice,))
    if isinstance(statement, TemporalStatement):
        yield from temporal_mistakes(statement)
    if not isinstance(statement, Law):
        return
    if not statement.right or (statement.both_ways and not statement.left):
        message = "`<->` needs items on both sides" if statement.both_ways else "no item follows the arrow"
        yield Diagnostic("empty-side", "error", message, statement.span)
    for term in statement.left if statement.both_ways else ():
        if len(term.values) > 1:
            yield _concluded_alternatives(term, with_arrow(statement, "->"))
    for term in statement.right:
        if statement.negated and len(term.values) != 1:
            yield Diagnostic("pattern-after-not", "error", "`not` takes plain items only", term.span)
        elif len(term.values) > 1:
            yield _concluded_alternatives(term, None)


def _concluded_alternatives(term: Term, fix: Fix | None) -> Diagnostic:
    message = "alternatives cannot be concluded, since none of them is sure to hold"
    advice = "`|` stands only on the left of `->`; a bar in a name is `\\|`"
    return Diagnostic("alternatives-on-right", "error", message, term.span, (advice,), fix)


def with_arrow(statement: Statement, arrow: str) -> Fix | None:
    """The fix that puts another arrow between two sides."""
    if not statement.left or not statement.right:
        return None
    gap = line_part(
        statement.span, statement.left[-1].span.end_column - 1, statement.right[0].span.column - 1
    )
    return Fix(f"Write {arrow}", gap, re.sub("<?->|[→↔]", arrow, gap.text))
