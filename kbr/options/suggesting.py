"""The options of `kbr suggest`."""

from dataclasses import dataclass
from typing import ClassVar

from kbr.options.base import Options, option


@dataclass(frozen=True, kw_only=True)
class SuggestOptions(Options):
    """Which statements to propose."""

    TITLE: ClassVar[str] = "Suggesting"

    n: int | None = option(
        None, "Most statements to propose. Default: 20 dependencies and 10 others.", "N", least=1
    )
    min_confidence: float | None = option(
        None,
        "Least confidence of a statement. Default: 0.95, or 0.85 for a dependency on many values.",
        "C",
        least=0,
        most=1,
    )
