"""One record for every problem in a knowledge file. The terminal, the report and the editor render it."""

from dataclasses import dataclass, field
from typing import Literal

from kbr.model.text import printable

Severity = Literal["error", "warning", "note"]


@dataclass(frozen=True, slots=True)
class Span:
    """A stretch of one line. Lines and columns count characters from 1; `end_column` is just past the end."""

    file: str
    line: int
    column: int
    end_column: int
    source: str = field(default="", repr=False)  # the whole line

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
    """The source line, with carets under the span."""
    if not span.source:
        return []
    before = printable(span.source[: span.column - 1])
    inside = printable(span.source[span.column - 1 : span.end_column - 1])
    gutter = " " * len(str(span.line))
    return [f"  {span.line} | {span.source}", f"  {gutter} | {' ' * len(before)}{'^' * max(1, len(inside))}"]
