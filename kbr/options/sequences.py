"""The options of `kbr sequences`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from kbr.core.gaps import Duration, GapLimit
from kbr.messages.errors import OptionError
from kbr.options.base import Options, option
from kbr.options.mining import DEFAULT_CONFIDENCE, SearchOptions


def parse_duration(flag: str, text: str) -> Duration:
    try:
        return Duration.parse(text)
    except ValueError as error:
        raise OptionError(f"For {flag}, {error}.") from None


@dataclass(frozen=True, kw_only=True)
class GapOptions(Options):
    """How far apart the steps of a pattern or a rule may lie."""

    TITLE: ClassVar[str] = "Order in time"

    max_gap: int | None = option(None, "Most steps to skip at a time; 0 means adjacent.", "N", least=0)
    within: str | None = option(None, "Most time from one step to the next, such as 90m or 30d.", "TIME")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.within is not None:
            parse_duration("--within", self.within)

    @classmethod
    def of(cls, limit: GapLimit) -> "GapOptions":
        return cls(max_gap=limit.steps and limit.steps - 1, within=limit.time and str(limit.time))

    @property
    def gap_limit(self) -> GapLimit:
        steps = None if self.max_gap is None else self.max_gap + 1
        return GapLimit(steps, None if self.within is None else Duration.parse(self.within))


@dataclass(frozen=True, kw_only=True)
class SequenceOptions(GapOptions, SearchOptions):
    TITLE: ClassVar[str] = SearchOptions.TITLE

    kind: Literal["closed", "frequent"] = option("closed", "Which patterns to list. Rules come from all.")


@dataclass(frozen=True, kw_only=True)
class SequenceRuleOptions(Options):
    """Any of these asks for rules in place of patterns."""

    TITLE: ClassVar[str] = "Rules in place of patterns"
    IN_SETTINGS: ClassVar[bool] = False  # there, these names are about association rules

    confidence: float | None = option(None, "Least confidence, 0 to 1. Default: 0.8.", "C", least=0, most=1)
    target: Sequence[str] = option((), "What comes later, such as '[refund]'. Repeatable.", "PATTERN")
    only: Sequence[str] = option((), "Only rules like this, such as '[tea] ->'. Repeatable.", "PATTERN")
    exclude: Sequence[str] = option((), "No rules like this. Repeatable.", "PATTERN")

    @property
    def least_confidence(self) -> float:
        return DEFAULT_CONFIDENCE if self.confidence is None else float(self.confidence)


@dataclass(frozen=True, kw_only=True)
class SequencePruneOptions(Options):
    TITLE: ClassVar[str] = "Pruning"

    trust: bool = option(False, "Prune by logic alone, with no safeguards.")


@dataclass(frozen=True, kw_only=True)
class LandmarkOptions(Options):
    TITLE: ClassVar[str] = GapOptions.TITLE

    until: str | None = option(
        None,
        "For a log, how far a case's history goes: to an activity, a time such as 2d, or end.",
        "LANDMARK",
    )


@dataclass(frozen=True, kw_only=True)
class SavedLandmarkOptions(LandmarkOptions):
    IN_SETTINGS: ClassVar[bool] = False  # there, it is the landmark of the next search

    until: str | None = option(
        None, "For findings about a log, the landmark that they were found with, if not saved.", "LANDMARK"
    )
