"""One record for every problem in a knowledge file. The terminal, the report and the editor render it."""

from dataclasses import dataclass, field
from typing import Literal

from kbr.messages.text import printable

Severity = Literal["error", "warning", "note"]

_WIDEST_EXCERPT = 160
_SHOWN_BEFORE = 40  # characters before the span, in a line that is cut


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of one line. Lines and columns count characters from 1; `end_column` is just past the end."""

    file: str
    line: int
    column: int
    end_column: int
    source: str = field(default="", repr=False)  # the whole line

    @property
    def text(self) -> str:
        return self.source[self.column - 1 : self.end_column - 1]

    def __str__(self) -> str:
        return f"{self.file}:{self.line}:{self.column}"


@dataclass(frozen=True, slots=True)
class Fix:
    """Replace `span` with `text`."""

    title: str
    span: Span
    text: str


@dataclass(frozen=True, slots=True)
class Diagnostic:
    """A problem at one place in a knowledge file, with advice and perhaps a fix that an editor can apply."""

    code: str  # stable, in kebab case: `unknown-value`
    severity: Severity
    message: str
    span: Span
    help: tuple[str, ...] = ()
    fix: Fix | None = None

    def __str__(self) -> str:
        lines = [f"{self.span}: {self.severity}[{self.code}]: {self.message}", *_excerpt(self.span)]
        return printable("\n".join(lines + [f"  help: {line}" for line in self.help]))


def _excerpt(span: Span) -> list[str]:
    """The source line, with carets under the span. A long one is cut to where the span starts."""
    if not span.source:
        return []
    start = max(0, min(span.column - 1 - _SHOWN_BEFORE, len(span.source) - _WIDEST_EXCERPT))
    stop = start + _WIDEST_EXCERPT
    opening = "..." if start > 0 else ""
    closing = "..." if stop < len(span.source) else ""
    before = printable(opening + span.source[start : span.column - 1])
    inside = printable(span.source[span.column - 1 : min(stop, span.end_column - 1)])
    return [
        f"  {span.line} | {opening}{span.source[start:stop]}{closing}",
        f"  {' ' * len(str(span.line))} | {' ' * len(before)}{'^' * max(1, len(inside))}",
    ]
