"""One line of text as a statement, an include or nothing. Each function raises `KnowledgeError`."""

import re
from itertools import accumulate
from typing import Any, NamedTuple

from kbr.core.gaps import GapLimit
from kbr.knowledge.limits import LONGEST_LINE, MOST_ERRORS_SHOWN
from kbr.knowledge.misuses import misuses
from kbr.knowledge.statements import (
    After,
    ColumnComparison,
    Definition,
    Given,
    GroupsFile,
    Law,
    SequentialStatement,
    Side,
    Statement,
    TemporalLaw,
    Tendency,
    Term,
    Together,
    split_into_steps,
)
from kbr.knowledge.syntax import Mismatch, Shape, SplitLine, Start, split_line
from kbr.knowledge.syntax_errors import line_part, syntax_error
from kbr.knowledge.temporal_lines import limit_of, patterns_among, temporal_fields
from kbr.knowledge.terms import read_term
from kbr.messages.diagnostics import Diagnostic, Span
from kbr.messages.errors import KnowledgeError

_LINE_BREAK = re.compile(r"\r\n?|\n")

# The class of statement for each rule of the grammar.
_STATEMENT_CLASSES: dict[str, type[Statement]] = {
    "law": Law,
    "tendency": Tendency,
    "after": After,
    "definition": Definition,
    "comparison": ColumnComparison,
    "groups": GroupsFile,
    "together": Together,
    "given": Given,
    "each": TemporalLaw,
    "sequential": SequentialStatement,
}


class Include(NamedTuple):
    """The line `include "other.kbr"`."""

    path: str
    span: Span

    def __str__(self) -> str:
        return f'include "{self.path}"'


class ParsedLine(NamedTuple):
    """What one line says. Its content is None if it is blank, or only a comment."""

    content: Statement | Include | None
    comment: str  # from its `#` on


def split_lines(text: str) -> list[str]:
    """The lines of a text as editors count them. `str.splitlines` would also break at a form feed."""
    return _LINE_BREAK.split(text.removeprefix("\ufeff"))


def whole_line(text: str, file: str, number: int = 1) -> Span:
    """The span of a whole line, which is line `number` of `file`."""
    return Span(file, number, 1, len(text) + 1, text)


def read_knowledge_line(line: Span) -> ParsedLine:
    """Read a line of a knowledge file, and refuse what the grammar allows but knowledge cannot say."""
    result = read_line(line)
    if isinstance(result.content, Statement):
        raise_any(list(misuses(result.content)))
    return result


def read_line(line: Span) -> ParsedLine:
    """Read any line of the grammar, whatever its sides hold. Templates and rules are read this way."""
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
        case "comparison":
            return {"operator": shape.comparison}
        case "groups":
            return {"path": shape.path}
        case "each" | "sequential":
            return temporal_fields(shape, span)
    return {}


def read_terms(line: Span) -> tuple[Term, ...]:
    """Read a line that is only a list of terms."""
    return _terms(_parts(line, "items"), line)


def read_pattern(line: Span) -> tuple[tuple[Side, ...], GapLimit]:
    """A line that is a sequential pattern, such as `[a], [b]; [c] within 1h`: its steps, and its limit."""
    parts = _parts(line, "pattern")
    terms = _terms(parts, line)
    raise_any(list(patterns_among(terms)))
    return split_into_steps(terms, parts.shape.step_ends), limit_of(parts.shape, line)


def raise_any(errors: list[Diagnostic]) -> None:
    """Raise the errors, if there are any. Past `MOST_ERRORS_SHOWN`, one more error stands for the rest."""
    if len(errors) > MOST_ERRORS_SHOWN:
        span, message = errors[MOST_ERRORS_SHOWN].span, "more errors follow; `kbr check` lists them"
        rest = Diagnostic("too-many-errors", "error", message, Span(span.file, span.line, 1, 1))
        errors = [*errors[:MOST_ERRORS_SHOWN], rest]
    if errors:
        raise KnowledgeError(errors)


def _parts(line: Span, start: Start) -> SplitLine:
    """Split a line, or raise the error that says why it does not fit the grammar."""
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
    """The terms of a line, which are every second one of its pieces."""
    ends = list(accumulate(map(len, parts.pieces)))
    terms = []
    for position, piece in enumerate(range(1, len(ends), 2)):
        span = line_part(line, ends[piece - 1], ends[piece])
        terms.append(read_term(parts.pieces[piece], span, position in parts.shape.negated_terms))
    return tuple(terms)
