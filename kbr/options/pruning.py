"""The options of pruning."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal

from kbr.messages.errors import OptionError
from kbr.options.base import Options, option

Criterion = Literal["closure", "definition4", "algorithm1"]
EngineName = Literal["native", "clingo"]


@dataclass(frozen=True, kw_only=True)
class JudgeOptions(Options):
    """How redundancy is decided."""

    TITLE: ClassVar[str] = "Pruning"

    criterion: Criterion = option("closure", "When a rule is redundant.")
    engine: EngineName = option("native", "Which engine decides.")
    trust: bool = option(False, "Prune by logic alone, with no safeguards.")


@dataclass(frozen=True, kw_only=True)
class PruneOptions(JudgeOptions):
    """What becomes of the rules that were judged."""

    rewrite: bool = option(False, "Add the missing core of each redundant rule.")
    reduce: Sequence[str] = option((), "Then apply this reduction. Repeatable.", "NAME")
    min_improvement: float = option(
        0.0, "Gain in confidence that --reduce improvement asks.", "GAIN", least=0, most=1
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.rewrite and self.criterion != "closure":
            raise OptionError("--rewrite works with --criterion closure only.")
