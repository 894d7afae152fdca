"""The figures of a finding as text: rates, means, odds ratios, rows and units."""

import math
import re

from kbr.discovery.records import Finding
from kbr.messages.text import counted, percent

_ID_SUFFIX = re.compile(r"(?i:(^|[\s_.-])(id|key|no|nr|number|code))$|(?<=[a-z])(ID|Id)$")
_MOST_ODDS = 100  # beyond it, a few rows more or less change the figure a great deal
_MOST_ODDS_OVER_RATES = 3  # how many times an odds ratio may exceed that of the two rates beside it


def share(rate: float, places: int = 0) -> str:
    """With a decimal only near the ends of the scale, where it tells."""
    return percent(min(1.0, round(rate, 6)), 1 if 0 < rate < 0.05 or 0.99 < rate < 0.999999 else places)


def amount(number: float, scale: float | None = None) -> str:
    """A number, with the decimals that give four significant digits to one of the size of `scale`."""
    size = abs(number if scale is None else scale)
    places = max(0, 3 - math.floor(math.log10(size))) if 0 < size < math.inf else 0
    places = min(places, max(0, 5 - math.floor(math.log10(abs(number) or 1))))
    text = f"{number:,.{places}f}"
    return text.rstrip("0").rstrip(".") if places else text


def observed_and_expected(finding: Finding) -> tuple[str, str]:
    """The rate or mean in a finding's rows and in like rows, with enough digits to tell them apart.

    The second is empty for a rule that is known, which has no expectation.
    """
    observed, expected = finding.observed, finding.baseline
    gap = abs(observed - expected) if expected is not None else math.inf
    if finding.is_numeric:
        scale = min(gap or math.inf, abs(observed) or 1.0)
        return amount(observed, scale), "" if expected is None else amount(expected, scale)
    places = int(gap < 0.03)
    return share(observed, places), "" if expected is None else share(expected, places)


def odds_of(finding: Finding) -> str:
    """The odds ratio in words. One that is infinite is told as the exact relation that it is.

    An adjusted odds ratio is not collapsible: where the controls all but settle the outcome in many rows, it
    is far greater than the two rates suggest. It would then seem to contradict them, and is left out.
    """
    odds_ratio = finding.odds_ratio
    if finding.exact or odds_ratio is None:
        return ""
    holds_every_case = math.isclose((finding.support or 0) * (finding.lift or 0), finding.confidence or 0)
    if holds_every_case and not finding.lowers:
        return "and in no other row"
    if math.isinf(odds_ratio):
        return "exact among like rows"
    if min(odds_ratio, _MOST_ODDS) > _MOST_ODDS_OVER_RATES * _odds_ratio_of_rates(finding):
        return ""
    if finding.lowers:
        return (
            f"odds ratio under {1 / _MOST_ODDS}"
            if odds_ratio > _MOST_ODDS
            else f"odds ratio {1 / odds_ratio:.2f}"
        )
    return f"odds ratio over {_MOST_ODDS}" if odds_ratio > _MOST_ODDS else f"odds ratio {odds_ratio:.1f}"


def _odds_ratio_of_rates(finding: Finding) -> float:
    """That of the confidence against its expectation."""
    observed, expected = finding.confidence or 0.0, finding.expected or 0.0
    against = (1 - observed) * expected
    return observed * (1 - expected) / against if against else math.inf


def rows_of(finding: Finding) -> str:
    """`184 of 400 rows`, and the units that they come from. It counts the rows with the outcome itself."""
    rows = counted(finding.coverage, "row")
    if not finding.is_numeric:
        rows = f"{finding.cases:,} of {rows}"
    return rows if finding.units is None else f"{rows}, {units_of(finding.units, finding.unit or 'unit')}"


def units_of(count: int, column: str) -> str:
    """`15 households`, for a column such as `household`, `household_id` or `HouseholdID`."""
    noun = _ID_SUFFIX.sub("", column).replace("_", " ").strip().lower()
    if not noun or noun.endswith(("s", "x", "y", "ch", "sh")):
        return f"{counted(count, 'value')} of {column}"
    return counted(count, noun)
