"""The options of `kbr suggest`."""

from dataclasses import dataclass
from typing import ClassVar

from kbr.options.base import Options, option


@dataclass(frozen=True, kw_only=True)
class SuggestOptions(Options):
    """Which statements to propose."""

    TITLE: ClassVar[str] = "Suggesting"

    n: int | None = option(None, "Most statements to propose. Default: 10.", "N", least=1)
    min_confidence: float = option(0.95, "Least confidence of a statement.", "C", least=0, most=1)
