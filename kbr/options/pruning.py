"""The options of pruning."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar, Literal, cast, get_args

from kbr.messages.errors import OptionError
from kbr.options.base import Options, option

Criterion = Literal["closure", "definition4", "algorithm1"]
EngineName = Literal["native", "clingo"]


@dataclass(frozen=True, kw_only=True)
class JudgeOptions(Options):
    """How redundancy is decided."""

    TITLE: ClassVar[str] = "Pruning"

    criterion: str = option(
        "closure", "When a rule is redundant: closure, definition4, algorithm1, or your own FILE.lp."
    )
    engine: EngineName = option("native", "Which engine decides.")
    trust: bool = option(False, "Prune by logic alone, with no safeguards.")

    def __post_init__(self) -> None:
        if isinstance(given := vars(self)["criterion"], os.PathLike):
            object.__setattr__(self, "criterion", os.fspath(given))
        super().__post_init__()
        if self.criterion_file and not self.criterion.lower().endswith(".lp"):
            names = ", ".join(get_args(Criterion))
            raise OptionError(f"--criterion must be one of {names} or a FILE.lp, not {self.criterion!r}.")

    @property
    def criterion_file(self) -> str | None:
        """The user's own criterion, if it is one."""
        return None if self.criterion in get_args(Criterion) else self.criterion

    @property
    def built_in_criterion(self) -> Criterion:
        """For work that needs proofs, or both engines."""
        if self.criterion_file:
            raise OptionError(
                f"The criterion {self.criterion} gives no proofs, and only clingo can run it, so it cannot "
                "be used here. `kbr prune --show pruned` lists what it removes."
            )
        return cast(Criterion, self.criterion)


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
