"""The options of `kbr retest`, `kbr rows` and `kbr recommend`."""

import re
from dataclasses import dataclass
from fractions import Fraction
from typing import ClassVar

from kbr.messages.errors import OptionError
from kbr.options.base import Options, option
from kbr.options.mining import DEFAULT_CONFIDENCE


@dataclass(frozen=True, kw_only=True)
class RowOptions(Options):
    TITLE: ClassVar[str] = "Measuring"

    scheduler: str | None = option(None, "Run on the Dask cluster at this address.", "ADDRESS")


@dataclass(frozen=True, kw_only=True)
class CheckOptions(Options):
    """When a check of the data fails."""

    TITLE: ClassVar[str] = "Checking"
    IN_SETTINGS: ClassVar[bool] = False

    fail_above: str | None = option(
        None, "Exit with status 1 if more rows break a statement: a share such as 1%, or a count.", "LIMIT"
    )

    def __post_init__(self) -> None:
        if isinstance(self.fail_above, float):
            object.__setattr__(self, "fail_above", f"{self.fail_above:f}")
        super().__post_init__()
        self.allowed_rows(0)

    def allowed_rows(self, size: int) -> Fraction | None:
        """How many of `size` rows may break a statement. None if there is no limit."""
        if self.fail_above is None:
            return None
        if match := re.fullmatch(r"\s*(\d{1,18}|\d{0,18}\.\d{1,18})\s*(%?)\s*", self.fail_above):
            number, is_percentage = Fraction(match[1]), bool(match[2])
            if is_percentage and number <= 100:
                return size * number / 100
            if not is_percentage and number < 1:
                return size * number
            if not is_percentage and match[1].isdigit():
                return number
        raise OptionError(
            f"--fail-above takes a share such as 1%, or a count of rows, not {self.fail_above}."
        )


@dataclass(frozen=True, kw_only=True)
class RetestOptions(RowOptions):
    confidence: float = option(
        DEFAULT_CONFIDENCE, "What a rule without old figures claims.", "C", least=0, most=1
    )


@dataclass(frozen=True, kw_only=True)
class RecommendOptions(Options):
    TITLE: ClassVar[str] = "Recommending"

    n: int = option(5, "Most items for each row.", "N", least=1)
