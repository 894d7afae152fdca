"""The options of mining rules and item sets."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from kbr.messages.errors import OptionError
from kbr.options.base import option
from kbr.options.memory import MemoryOptions

Kind = Literal["frequent", "closed", "maximal", "generators"]
Basis = Literal["generic", "informative", "reduced", "minmax", "canonical"]

DEFAULT_SUPPORT = 0.1
DEFAULT_CONFIDENCE = 0.8


@dataclass(frozen=True, kw_only=True)
class SearchOptions(MemoryOptions):
    """Which patterns are frequent."""

    TITLE: ClassVar[str] = "Mining"

    support: float | None = option(None, "Least share of rows, 0 to 1. Default: 0.1.", "S", least=0, most=1)
    min_count: int | None = option(None, "Least number of rows, in place of --support.", "N", least=1)
    max_length: int | None = option(None, "Most items in a pattern or a whole rule.", "N", least=1)
    min_inference: int | None = option(None, "Least inference support, in rows.", "N")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.support is not None and self.min_count is not None:
            raise OptionError("Give --support or --min-count, not both.")

    def least_rows(self, rows: int) -> int:
        """The count that makes a pattern frequent. A pattern that never occurs is not one."""
        from kbr.measures.interest import least_count

        return self.min_count or max(
            1, least_count(DEFAULT_SUPPORT if self.support is None else self.support, rows)
        )


@dataclass(frozen=True, kw_only=True)
class MineOptions(SearchOptions):
    """Which rules are wanted. Those that are given also filter imported rules."""

    confidence: float | None = option(None, "Least confidence, 0 to 1. Default: 0.8.", "C", least=0, most=1)
    min_lift: float | None = option(None, "Least lift.", "L", least=0)
    target: Sequence[str] = option(
        (), "What to conclude: '[loan].[yes]', '[loan].[*]'. Repeatable.", "PATTERN"
    )
    min_length: int | None = option(None, "Fewest items in a whole rule.", "N", least=1)
    max_consequent: int | None = option(None, "Most items in a conclusion.", "N", least=1)
    basis: Basis | None = option(None, "Mine only a basis of the rules.")
    negative: bool = option(False, "Add negative rules, X -> not Y.")
    scheduler: str | None = option(None, "Run on the Dask cluster at this address.", "ADDRESS")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.min_length and self.max_length and self.min_length > self.max_length:
            raise OptionError(f"--min-length {self.min_length} is above --max-length {self.max_length}.")

    @property
    def least_confidence(self) -> float:
        return DEFAULT_CONFIDENCE if self.confidence is None else float(self.confidence)


@dataclass(frozen=True, kw_only=True)
class ItemsetOptions(SearchOptions):
    kind: Kind = option("frequent", "Which item sets to list.")
    with_generators: bool = option(False, "List the generators of each closed or maximal set.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.with_generators and self.kind not in ("closed", "maximal"):
            raise OptionError("--with-generators goes with --kind closed or --kind maximal.")

    @property
    def noun(self) -> str:
        return "generator" if self.kind == "generators" else f"{self.kind} item set"
