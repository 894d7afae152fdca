"""What `discover` says of a rule."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from kbr.core.items import Item
from kbr.core.rules import Rule

Status = Literal["finding", "variant", "explained", "known"]
Show = Literal["findings", "explained", "all"]


class Reason(NamedTuple):
    """Something that an expectation allows for, or why a rule is no finding."""

    kind: Literal["statement", "finding", "parts", "size", "blanks", "weak"]
    text: str  # a statement or a finding in the language, or else a few words
    label: str = ""  # of a statement

    def __str__(self) -> str:
        return f"{self.text} ({self.label})" if self.label else self.text


@dataclass(frozen=True)
class Among:
    """The rows in which a condition matters: those that hold `items`."""

    items: tuple[Item, ...]
    count: int  # of those that hold the whole rule
    confidence: float  # among them, with the rule's other conditions
    without: float  # and without


@dataclass(frozen=True, kw_only=True)
class Finding(Rule):
    """A rule that is more than chance, with its status. What is known has no expectation."""

    status: Status
    coverage: int = field(compare=False)  # the rows that hold the conditions
    interval: tuple[float, float] = field(compare=False)  # of the confidence, at 95%
    expected: float | None = field(default=None, compare=False)
    odds_ratio: float | None = field(default=None, compare=False)  # infinite where there is no exception
    p_value: float | None = field(default=None, compare=False)
    because: tuple[Reason, ...] = field(default=(), compare=False)
    against: tuple[Reason, ...] = field(default=(), compare=False)  # statements that say the opposite
    adjusted_for: str | None = field(default=None, compare=False, repr=False)  # a formula
    among: Among | None = field(default=None, compare=False, repr=False)
    variants: tuple["Finding", ...] = field(default=(), compare=False, repr=False)

    @property
    def exact(self) -> bool:
        return self.count == self.coverage


class Connection(NamedTuple):
    """Variables that go together, for a map."""

    variables: tuple[str, ...]  # the names of columns, or the labels of items
    kind: Literal["known", "new"]
    label: str  # of the statement; for a finding, its text
    text: str
