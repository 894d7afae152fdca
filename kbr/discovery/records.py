"""What `discover` says of a rule."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from kbr.core.items import Item
from kbr.core.rules import Rule

Status = Literal["finding", "variant", "explained", "known"]
Show = Literal["findings", "explained", "all"]


class Reason(NamedTuple):
    """Something that an expectation allows for, or why a rule is no finding."""

    kind: Literal["statement", "finding", "parts", "size", "blanks", "weak", "units", "thin"]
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


class ProfileBand(NamedTuple):
    """The outcome in one stretch of a numeric condition's column."""

    label: str  # The stretch as the value of an item, such as `30..39`.
    low: float  # Its least and greatest number. A date is in seconds since 1970.
    high: float
    rows: int
    observed: float  # The rate of the outcome itself, or its mean.
    is_inside: bool  # Whether the condition takes it in.


class OutcomeProfile(NamedTuple):
    """How the outcome runs along a numeric condition, among the rows that meet the other conditions."""

    column: str
    bands: tuple[ProfileBand, ...]


@dataclass(frozen=True, kw_only=True)
class Finding(Rule):
    """A rule that is more than chance, with its status. What is known has no expectation.

    A finding that lowers its outcome is `X -> not y`. As for any negative rule, `count`, `confidence`,
    `interval`, `expected` and `odds_ratio` are then those of `not y`. `cases`, `observed` and `baseline`
    always speak of the outcome itself. If that is the absence of y, `X -> not y` is a finding that raises it.

    For a number the conclusion is `[column].[*]`, and `negated` means lower. `count` is then `coverage`,
    `interval` and `expected` are those of the `mean`, and there is no confidence, lift or odds ratio.
    """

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
    mean: float | None = field(default=None, compare=False, repr=False)  # Of a numeric outcome.
    is_about_absence: bool = field(default=False, compare=False, repr=False)  # As for `--target 'not [y]'`.
    # The log odds ratio of y, or the shift in its mean. It is always finite.
    effect: float | None = field(default=None, compare=False, repr=False)
    standard_error: float | None = field(default=None, compare=False, repr=False)  # Of `effect`.
    units: int | None = field(default=None, compare=False, repr=False)  # Those among the `coverage` rows.
    unit: str | None = field(default=None, compare=False, repr=False)  # The column that names them.
    # The share of all cases that its rows hold. For a number that is never negative, the share of the total.
    share: float | None = field(default=None, compare=False, repr=False)
    # The cases, or the total of a number, beyond what is expected in its rows. It may be negative.
    excess: float | None = field(default=None, compare=False, repr=False)
    gives_away: bool = field(default=False, compare=False, repr=False)  # Its column all but is the outcome.
    # The control that turns the effect round, where the plain comparison points the other way.
    reversed_by: tuple[Reason, ...] = field(default=(), compare=False, repr=False)
    profile: OutcomeProfile | None = field(default=None, compare=False, repr=False)
    # For each earlier finding about the same outcome, the rows that the two share.
    overlaps: tuple[int, ...] = field(default=(), compare=False, repr=False)
    # The items that all go together, if it stands for them. Their other findings are among its variants.
    members: tuple[Item, ...] = field(default=(), compare=False, repr=False)

    @property
    def outcome(self) -> Item:
        """What was asked about: the concluded item, or its absence."""
        return self.consequent[0].absence if self.is_about_absence else self.consequent[0]

    @property
    def lowers(self) -> bool:
        """Whether the outcome is lower in the finding's rows."""
        return self.negated != self.is_about_absence

    @property
    def is_numeric(self) -> bool:
        """Whether the outcome is a number."""
        return self.mean is not None

    @property
    def exact(self) -> bool:
        """Whether the rule has no exception."""
        return self.count == self.coverage and not self.is_numeric

    @property
    def cases(self) -> int:
        """The rows that hold the conditions and the outcome itself."""
        return self.coverage - (self.count or 0) if self.lowers else self.count or 0

    @property
    def observed(self) -> float:
        """The rate of the outcome itself in the finding's rows, or its mean."""
        if self.mean is not None:
            return self.mean
        return 1 - (self.confidence or 0.0) if self.lowers else self.confidence or 0.0

    @property
    def baseline(self) -> float | None:
        """The rate of the outcome itself, or its mean, that like rows without the finding show."""
        if self.expected is not None and self.lowers and not self.is_numeric:
            return 1 - self.expected
        return self.expected


class OutcomeSummary(NamedTuple):
    """One outcome, and how much of it the findings that raise it cover together. No row is counted twice."""

    outcome: Item  # The wildcard of its column if it is a number.
    rows: int  # Those in which it is not blank.
    blank_rows: int
    total: float  # The cases, or the sum of a number.
    mean: float  # The rate, or the mean.
    covered_rows: int
    covered_total: float
    units: int | None = None


class SkippedQuestions(NamedTuple):
    """Columns that are blank in the same rows."""

    columns: tuple[str, ...]
    rows: int
    gate: Item | None  # The answer that those rows give to another question, such as `[has_pet].[no]`.


class Connection(NamedTuple):
    """Variables that go together, for a map."""

    variables: tuple[str, ...]  # the names of columns, or the labels of items
    kind: Literal["known", "new"]
    label: str  # of the statement; for a finding, its text
    text: str
