"""Statements that fit the grammar, but have no meaning. Each message shows the form that has one."""

import re
from collections.abc import Iterator
from dataclasses import replace

from kbr.core.intervals import as_range, extent
from kbr.core.items import Item, fold, format_items
from kbr.knowledge.statements import (
    After,
    ColumnComparison,
    Definition,
    Law,
    Statement,
    TemporalStatement,
    Tendency,
    Term,
)
from kbr.knowledge.syntax_errors import line_part
from kbr.knowledge.temporal_lines import temporal_mistakes
from kbr.messages.diagnostics import Diagnostic, Fix


def misuses(statement: Statement) -> Iterator[Diagnostic]:
    """The errors of a statement that can be seen without data or other statements."""
    if isinstance(statement, Law):
        yield from _misuses_in_law(statement)
    if isinstance(statement, Definition):
        yield from _pattern_as_defined_item(statement)
    if isinstance(statement, ColumnComparison):
        yield from _misuses_in_comparison(statement)
    if isinstance(statement, Tendency | After):
        yield from _misuses_in_link(statement)
    if isinstance(statement, TemporalStatement):
        yield from temporal_mistakes(statement)
        for term in statement.left:
            if term.negated:
                message = "a statement about order in time has no negated condition"
                yield Diagnostic("misplaced-not", "error", message, term.span)


def with_arrow(statement: Statement, arrow: str) -> Fix | None:
    """The fix that puts another arrow between two sides."""
    if not statement.left or not statement.right:
        return None
    start, stop = statement.left[-1].span.end_column - 1, statement.right[0].span.column - 1
    gap = line_part(statement.span, start, stop)
    return Fix(f"Write {arrow}", gap, re.sub("<?->|[→↔]", arrow, gap.text))


def _misuses_in_law(law: Law) -> Iterator[Diagnostic]:
    if not law.right or (law.both_ways and not law.left):
        message = "`<->` needs items on both sides" if law.both_ways else "no item follows the arrow"
        yield Diagnostic("empty-side", "error", message, law.span)
    if law.both_ways:
        for term in law.left:
            if term.negated:
                advice = "write a line for each direction, as in `not [a] -> [b]` and `[b] -> not [a]`"
                yield Diagnostic("misplaced-not", "error", "`<->` takes no `not`", term.span, (advice,))
            elif len(term.values) > 1:
                yield _concluded_alternatives(term, with_arrow(law, "->"))
    for term in law.right:
        if law.negated and len(term.values) != 1:
            advice = "to rule out several values, give each a line of its own"
            yield Diagnostic(
                "pattern-after-not", "error", "`not` takes plain items only", term.span, (advice,)
            )
        elif len(term.values) > 1:
            yield _concluded_alternatives(term, None)


def _concluded_alternatives(term: Term, fix: Fix | None) -> Diagnostic:
    message = "alternatives cannot be concluded, since none of them is sure to hold"
    advice = "`|` stands only on the left of `->`; a bar in a name is `\\|`"
    return Diagnostic("alternatives-on-right", "error", message, term.span, (advice,), fix)


def _pattern_as_defined_item(definition: Definition) -> Iterator[Diagnostic]:
    (term,) = definition.left
    if len(term.values) != 1 or as_range(term.values[0]):
        message = "a definition names one new item, with no `|`, `*` or range"
        yield Diagnostic("misplaced-pattern", "error", message, term.span)


def _misuses_in_comparison(comparison: ColumnComparison) -> Iterator[Diagnostic]:
    """A comparison needs two different columns, each written as a wildcard."""
    first, second = comparison.right
    if first.is_wildcard and second.is_wildcard:
        if fold(first.attribute) == fold(second.attribute):
            yield Diagnostic("not-comparable", "error", "a column is compared with itself", second.span)
        return
    message = "a comparison stands between two whole columns"
    last = second.items[0].value
    if extent(last):
        column = first.attribute or first.values[0]
        if comparison.operator in ("=", "!="):
            meant = Term(column, (last,), first.span, negated=comparison.operator == "!=")
        else:
            meant = Term(column, (f"..{last}" if "<" in comparison.operator else f"{last}..",), first.span)
        advice = f"for a fixed number write a value or a range, which includes its ends: `{meant}`"
        yield Diagnostic("not-comparable", "error", message, second.span, (advice,))
        return
    columns = [Item.wildcard(term.attribute or term.values[0]) for term in comparison.right]
    advices = [f"write `{columns[0]} {comparison.operator} {columns[1]}`"]
    if comparison.operator == "=" and not first.attribute and not second.attribute:
        advices.append(f"or, for one value of a column, `{Item(first.values[0], last)}`")
    span = replace(first.span, end_column=second.span.end_column)
    yield Diagnostic("not-comparable", "error", message, span, tuple(advices))


def _misuses_in_link(statement: Tendency | After) -> Iterator[Diagnostic]:
    """A `not` on the left, or between whole columns."""
    for term in statement.left:
        if term.negated:
            message = "a negated condition stands only in a law or a definition"
            advice = f"define an item by `:= {term}`, and use that here"
            if isinstance(statement, Tendency) and len(statement.left) == 1:
                turned = replace(
                    statement, left=(replace(term, negated=False),), negated=not statement.negated
                )
                advice = f"if {format_items(statement.right)} is tied to its absence, write `{turned}`"
            yield Diagnostic("misplaced-not", "error", message, term.span, (advice,))
    # `[jab] ~ not [cost].[*]` says that a number is lower, which takes a definite group of rows.
    is_between_columns = any(term.is_wildcard for term in statement.left)
    for term in statement.right:
        if statement.negated and term.is_wildcard and is_between_columns:
            message = "a tendency between whole columns has no direction, so it takes no `not`"
            advice = "name the value that is less likely, or write `~` alone"
            yield Diagnostic("pattern-after-not", "error", message, term.span, (advice,))
