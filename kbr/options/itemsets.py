"""The options of `kbr itemsets`."""

from dataclasses import dataclass
from typing import Literal

from kbr.messages.errors import OptionError
from kbr.options.base import option
from kbr.options.mining import SearchOptions

Kind = Literal["frequent", "closed", "maximal", "generators"]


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
