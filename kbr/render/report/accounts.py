"""A finding in plain sentences. The terms of the trade are kept for the figures of its details."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from kbr.discovery.records import Finding, Reason
from kbr.messages.text import counted, listed
from kbr.render.figures import amount, observed_and_expected, share, units_of
from kbr.render.plain import plain_item, plain_items

# An overlap is worth a sentence from this share of a finding's rows.
_NOTABLE_OVERLAP = 0.2
_MOST_OVERLAPS = 3
# Beyond this odds ratio, a few rows more or less change the figure a great deal.
_LARGEST_ODDS_RATIO = 100


@dataclass(frozen=True)
class FindingAccount:
    """The words for one rule that `discover` judged. They speak of the outcome as it was asked for."""

    finding: Finding
    noun: str  # What a row is called.
    numbers: Mapping[str, int] = field(default_factory=dict)  # The number of each finding, by its text.
    earlier_numbers: Sequence[int] = ()  # The numbers of the earlier findings about the same outcome.

    def format(self, value: float) -> str:
        """A rate of the outcome, or its mean if it is a number."""
        if self.finding.is_numeric:
            return amount(value)
        # Where the two main rates need a decimal to differ, so do the others.
        return share(value, places=int("." in self.rates[0]))

    @cached_property
    def rates(self) -> tuple[str, str]:
        """The rate or mean in the group and in like rows, as the terminal writes them."""
        return observed_and_expected(self.finding)

    @property
    def direction(self) -> str:
        """The words that lead from the conditions to the outcome in a heading."""
        if self.finding.is_numeric:
            return "lower" if self.finding.lowers else "higher"
        return "less often" if self.finding.lowers else "more often"

    @property
    def interval(self) -> tuple[float, float]:
        """The 95% interval of the outcome's own rate or mean."""
        low, high = self.finding.interval
        is_turned = self.finding.lowers and not self.finding.is_numeric
        return (1 - high, 1 - low) if is_turned else (low, high)

    @property
    def brief(self) -> str:
        """The main figures, for a table: `183 of 316 have it (58%), against 42%`."""
        finding, (observed, expected) = self.finding, self.rates
        if finding.is_numeric:
            text = f"an average of {observed} in {counted(finding.coverage, self.noun)}"
        else:
            text = f"{finding.cases:,} of {finding.coverage:,} have it ({observed})"
        return f"{text}, against {expected}" if expected else text

    @property
    def comparison(self) -> str:
        """The first sentence: the counts, and the rate or mean beside that of like rows."""
        finding, (observed, expected) = self.finding, self.rates
        rows, outcome = counted(finding.coverage, self.noun), plain_item(finding.outcome)
        group = f"{rows} with {plain_items(finding.antecedent)}"
        if finding.is_numeric:
            text = f"In the {group}, {outcome} averages {observed}"
        else:
            text = f"{finding.cases:,} of {group} have {outcome}. That is {observed}"
        others = "the other" if finding.gives_away else "like"
        return f"{text}, against {expected} in {others} {self.noun}s." if expected else f"{text}."

    @property
    def remarks(self) -> list[str]:
        """The sentences that follow the comparison."""
        sentences = [
            self._range(),
            self._excess(),
            self._share(),
            self._units(),
            self._among(),
            self._overlaps(),
            self._members(),
        ]
        return [sentence for sentence in sentences if sentence]

    @property
    def cautions(self) -> list[str]:
        """What the reader must know before she acts on the finding."""
        finding, cautions = self.finding, []
        if finding.gives_away:
            cautions.append(
                "This all but gives the outcome away. It may be another record of it, or come after it. "
                "The other findings hold without it."
            )
        if finding.reversed_by:
            controls = " and ".join(map(self._name_of, finding.reversed_by))
            cautions.append(
                f"Against all other {self.noun}s, this group differs the other way. "
                f"That turns round once you allow for {controls}."
            )
        cautions += (f"This goes against your statement {reason.text}." for reason in finding.against)
        return cautions

    @property
    def figures(self) -> list[tuple[str, str]]:
        """The measures of the rule as it is written, under their names in the trade."""
        finding, (low, high) = self.finding, self.finding.interval
        figures = {
            "Mean": None if finding.mean is None else amount(finding.mean),
            "Confidence": None if finding.confidence is None else f"{finding.confidence:.1%}",
            "95% interval": f"{self.format(low)} to {self.format(high)}",
            "Expected": None if finding.expected is None else self.format(finding.expected),
            "Support": None if finding.support is None else share(finding.support),
            "Lift": None if finding.lift is None else f"{finding.lift:.2f}",
            "Odds ratio": None if finding.odds_ratio is None else _format_odds_ratio(finding.odds_ratio),
            "p-value": None if finding.p_value is None else _format_p_value(finding.p_value),
        }
        return [(name, text) for name, text in figures.items() if text is not None]

    def _name_of(self, reason: Reason) -> str:
        """A finding by its number, a statement by its text, and anything else in its own words."""
        if reason.kind == "statement":
            return f"your statement {reason.text}"
        return f"finding {self.numbers[reason.text]}" if reason.text in self.numbers else reason.text

    def _range(self) -> str:
        low, high = map(self.format, self.interval)
        measure = "average" if self.finding.is_numeric else "rate"
        return f"Allowing for chance, the true {measure} is likely between {low} and {high}."

    def _excess(self) -> str | None:
        """The cases, or the total of a number, beyond what like rows would give."""
        finding, excess = self.finding, self.finding.excess
        if finding.baseline is None or finding.status not in ("finding", "variant"):
            return None
        if excess is None:
            excess = (finding.observed - finding.baseline) * finding.coverage
        if finding.is_numeric:
            difference = f"{amount(abs(excess))} {'more' if excess > 0 else 'less'} in total"
        else:
            difference = f"{round(abs(excess)):,} {'more' if excess > 0 else 'fewer'} with this outcome"
        return f"It comes to about {difference} than like {self.noun}s would give."

    def _share(self) -> str | None:
        if self.finding.share is None or self.finding.lowers:
            return None
        whole = "the total" if self.finding.is_numeric else f"all {self.noun}s with this outcome"
        return f"The group holds {share(self.finding.share)} of {whole}."

    def _units(self) -> str | None:
        finding = self.finding
        if finding.units is None:
            return None
        return f"These {self.noun}s come from {units_of(finding.units, finding.unit or 'unit')}."

    def _among(self) -> str | None:
        """For a finding that raises its outcome, the rate with and without its most telling condition."""
        among = self.finding.among
        if among is None or self.finding.lowers:
            return None
        own = plain_items(item for item in self.finding.antecedent if item not in among.items)
        with_own, without = share(among.confidence), share(among.without)
        rows = f"{self.noun}s with {plain_items(among.items)}"
        return f"Among the {rows}, it is {with_own} with {own}, and {without} without."

    def _members(self) -> str | None:
        if not self.finding.members:
            return None
        members = ", ".join(map(plain_item, self.finding.members))
        return f"It stands for a set of items that all go together: {members}."

    def _overlaps(self) -> str | None:
        """Which earlier findings hold many of the same rows, the largest overlap first."""
        coverage = self.finding.coverage
        shared_rows = dict(zip(self.earlier_numbers, self.finding.overlaps, strict=False))
        numbers = [number for number, rows in shared_rows.items() if rows >= _NOTABLE_OVERLAP * coverage]
        numbers.sort(key=lambda number: -shared_rows[number])
        if not numbers:
            return None
        if shared_rows[numbers[0]] == coverage:
            return f"All of its {self.noun}s are also in finding {numbers[0]}."
        parts = [f"{shared_rows[number]:,} with finding {number}" for number in numbers]
        return f"The groups overlap: of its {self.noun}s, it shares {listed(parts, _MOST_OVERLAPS)}."

    @property
    def profile_caption(self) -> str:
        """What the small plot shows, for a finding that has a profile."""
        finding = self.finding
        assert finding.profile is not None
        measure = "The average" if finding.is_numeric else "The rate of"
        others = [item for item in finding.antecedent if item.attribute != finding.profile.column]
        among = f", among {self.noun}s with {plain_items(others)}" if others else ""
        return f"{measure} {plain_item(finding.outcome)} along {finding.profile.column}{among}."


def _format_odds_ratio(odds_ratio: float) -> str:
    if math.isinf(odds_ratio):
        return "no exception"
    return f"over {_LARGEST_ODDS_RATIO}" if odds_ratio > _LARGEST_ODDS_RATIO else f"{odds_ratio:.1f}"


def _format_p_value(p_value: float) -> str:
    return "under 0.000001" if p_value < 1e-6 else f"{p_value:.6f}".rstrip("0").rstrip(".")
