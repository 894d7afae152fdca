"""Where things stand in the two small pictures of a finding. The template draws them, in SVG.

A position is a share of the picture's width or height, from 0 to 1.
"""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

from kbr.core.items import Item
from kbr.discovery.records import OutcomeProfile
from kbr.render.plain import plain_value
from kbr.render.report.accounts import FindingAccount


class AxisScale(NamedTuple):
    """A linear scale that takes in 0, so that the lengths of bars compare as their values do."""

    low: float
    high: float

    @classmethod
    def holding(cls, values: Iterable[float]) -> "AxisScale":
        ends = [0.0, *values]
        return cls(min(ends), max(ends))

    def position(self, value: float) -> float:
        return (value - self.low) / (self.high - self.low) if self.high > self.low else 0.0

    def span(self, first: float, second: float) -> tuple[float, float]:
        """The start and the length of the stretch between two values."""
        start, end = sorted([self.position(first), self.position(second)])
        return start, end - start


class ProfileBar(NamedTuple):
    left: float
    width: float
    bottom: float
    height: float
    is_inside: bool  # Whether the finding's condition takes this stretch in.
    title: str


class ProfilePlot(NamedTuple):
    """A bar for each stretch of a numeric column, and a line wherever the finding cuts it."""

    bars: list[ProfileBar]
    cuts: list[tuple[float, str]]  # The position of each, and the value at it.
    first_value: str
    last_value: str
    highest: str  # The rate or the mean at the top of the plot.


def shared_scale(accounts: Iterable[FindingAccount]) -> AxisScale:
    """One scale with room for the intervals and the expectations of all these findings."""
    return AxisScale.holding(
        value for account in accounts for value in (*account.interval, account.finding.baseline or 0.0)
    )


def profile_plot(profile: OutcomeProfile, account: FindingAccount) -> ProfilePlot:
    bands = profile.bands
    scale, width = AxisScale.holding(band.observed for band in bands), 1 / len(bands)
    bars = []
    for place, band in enumerate(bands):
        title = (
            f"{profile.column} {band.label}: {account.format(band.observed)} in {band.rows:,} {account.noun}s"
        )
        bars.append(ProfileBar(place * width, width, *scale.span(0, band.observed), band.is_inside, title))
    cuts = [
        (place * width, _value_at_cut(profile.column, account, is_lower_end=after.is_inside))
        for place, (before, after) in enumerate(pairwise(bands), 1)
        if before.is_inside != after.is_inside
    ]
    first, last = (plain_value(Item(profile.column, band.label)) for band in (bands[0], bands[-1]))
    return ProfilePlot(bars, cuts, first, last, account.format(scale.high))


def _value_at_cut(column: str, account: FindingAccount, is_lower_end: bool) -> str:
    """One end of the finding's range in a column, as the finding writes it."""
    value = next((item.value for item in account.finding.antecedent if item.attribute == column), "")
    return value.split("..")[0 if is_lower_end else -1]
