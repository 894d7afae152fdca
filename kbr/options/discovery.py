"""The options of `kbr discover`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

from kbr.messages.errors import OptionError
from kbr.options.base import Options, option


@dataclass(frozen=True, kw_only=True)
class FindingOptions(Options):
    """What a rule must show to be a finding."""

    TITLE: ClassVar[str] = "Discovering"

    alpha: float = option(0.05, "The risk that any finding is mere chance.", "A", least=0, most=1)
    min_odds: float = option(1.5, "Least odds ratio, beyond what is expected.", "R", least=1)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.alpha in (0, 1):
            raise OptionError(f"--alpha must be above 0 and below 1, not {self.alpha:g}.")


@dataclass(frozen=True, kw_only=True)
class DiscoverOptions(FindingOptions):
    """With the options that `discover` shares with mining, under defaults of its own."""

    target: Sequence[str] = option(
        (),
        "The outcome to study: an item, a range such as '[cost].[500..]', or a column. Repeatable.",
        "PATTERN",
    )
    max_length: int | None = option(
        None, "Most items in a whole rule. Default: 3, or 5 with --target.", "N", least=2
    )
    min_count: int = option(5, "Least number of rows that hold a rule.", "N", least=1)
    scheduler: str | None = option(None, "Run on the Dask cluster at this address.", "ADDRESS")

    @property
    def most_items(self) -> int:
        """`max_length`, or its default."""
        return self.max_length or (5 if self.target else 3)
