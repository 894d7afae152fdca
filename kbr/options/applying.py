"""The options of `kbr retest`, `kbr rows` and `kbr recommend`."""

from dataclasses import dataclass
from typing import ClassVar

from kbr.options.base import Options, option
from kbr.options.mining import DEFAULT_CONFIDENCE


@dataclass(frozen=True, kw_only=True)
class RowOptions(Options):
    TITLE: ClassVar[str] = "Measuring"

    scheduler: str | None = option(None, "Run on the Dask cluster at this address.", "ADDRESS")


@dataclass(frozen=True, kw_only=True)
class RetestOptions(RowOptions):
    confidence: float = option(
        DEFAULT_CONFIDENCE, "What a rule without old figures claims.", "C", least=0, most=1
    )


@dataclass(frozen=True, kw_only=True)
class RecommendOptions(Options):
    TITLE: ClassVar[str] = "Recommending"

    n: int = option(5, "Most items for each row.", "N", least=1)
