"""Sequential patterns and rules as text in the language, both ways."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from kbr.core.gaps import NO_GAP_LIMIT, GapLimit
from kbr.core.items import Item, format_items
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.lines import read_pattern, whole_line
from kbr.knowledge.reading import parse_statement
from kbr.knowledge.statements import SequentialStatement, Statement
from kbr.knowledge.syntax import SplitLine, split_line
from kbr.knowledge.temporal_theory import Pattern

Steps = tuple[tuple[Item, ...], ...]


class WrittenSequence(NamedTuple):
    """One sequential pattern or rule, in items. It prints as the language writes it."""

    steps: Steps  # A rule concludes the last of them.
    is_rule: bool
    limit: GapLimit = NO_GAP_LIMIT

    @property
    def items(self) -> list[Item]:
        return [item for step in self.steps for item in step]

    def ids(self, vocabulary: Vocabulary) -> Pattern:
        """The steps as ids in a vocabulary that has all their items."""
        found = ({vocabulary.find(item) for item in step} for step in self.steps)
        return tuple(tuple(sorted(item for item in step if item is not None)) for step in found)

    def __str__(self) -> str:
        return format_sequence(self.steps, self.is_rule, self.limit)


def format_sequence(steps: Sequence[Sequence[object]], is_rule: bool, limit: GapLimit = NO_GAP_LIMIT) -> str:
    """A pattern as `[a], [b]; [c]`, or a rule as `[a], [b] -> later [c]`, followed by its limit.

    A pattern of one step has no gap to limit.
    """
    texts = list(map(format_items, steps))
    if is_rule:
        return f"{'; '.join(texts[:-1])} -> {limit.format_later(texts[-1])}"
    return limit.format("; ".join(texts)) if texts[1:] else "".join(texts)


def is_about_order(text: str) -> bool:
    """Whether text is a temporal statement, or a pattern of several steps."""
    as_line, as_pattern = split_line(text.strip()), split_line(text.strip(), "pattern")
    if isinstance(as_line, SplitLine):
        return as_line.shape.when is not None
    if isinstance(as_pattern, SplitLine):
        return bool(as_pattern.shape.step_ends)
    return bool(re.match(r"\s*each\s*\[", text))  # The mistake in it is then reported as one in a law.


def is_pattern(text: str) -> bool:
    """Whether text is a sequential pattern. One of a single step is also just a list of items."""
    return isinstance(split_line(text.strip(), "pattern"), SplitLine)


def parse_about_order(text: str) -> WrittenSequence | Statement:
    """A sequential pattern or rule, or else whatever statement the text is, such as a law with `each`."""
    text = text.strip()
    if is_pattern(text):
        steps, limit = read_pattern(whole_line(text, "<pattern>"))
        return WrittenSequence(tuple(tuple(term.items[0] for term in step) for step in steps), False, limit)
    statement = parse_statement(text, "<rule>")
    return rule_of(statement) if isinstance(statement, SequentialStatement) else statement


def rule_of(statement: SequentialStatement) -> WrittenSequence:
    sides = (*statement.earlier_steps, statement.right)
    return WrittenSequence(
        tuple(tuple(term.items[0] for term in step) for step in sides), True, statement.limit
    )


def format_law(left: Item, right: Item, looks_back: bool, limit: GapLimit) -> str:
    """The text of a `TemporalLaw` between two items."""
    claim = limit.format(f"earlier {right}") if looks_back else limit.format_later(str(right))
    return f"each {left} -> {claim}"
