"""All the options of one run."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields, replace
from typing import Any, ClassVar

from kbr.options.applying import RowOptions
from kbr.options.base import Options, option, reject_unknown
from kbr.options.discovery import DiscoverOptions, FindingOptions
from kbr.options.mining import MineOptions
from kbr.options.pruning import JudgeOptions, PruneOptions
from kbr.options.reading import ReadOptions


@dataclass(frozen=True, kw_only=True)
class SelectOptions(Options):
    """Which rules an output may spell out."""

    TITLE: ClassVar[str] = "Output"

    only: Sequence[str] = option((), "Only rules like this, such as '-> [loan].[*]'. Repeatable.", "PATTERN")
    exclude: Sequence[str] = option((), "No rules like this. Repeatable.", "PATTERN")


# The groups that a command and its function take, in the order of `--help`.
MINING = (MineOptions, ReadOptions)
JUDGING = (JudgeOptions, *MINING)
PRUNING = (PruneOptions, *MINING)
DISCOVERING = (DiscoverOptions, ReadOptions)


@dataclass(frozen=True)
class RunOptions:
    reading: ReadOptions = ReadOptions()
    mining: MineOptions = MineOptions()
    pruning: PruneOptions = PruneOptions()
    selection: SelectOptions = SelectOptions()
    finding: FindingOptions = field(default_factory=FindingOptions)

    @property
    def discovering(self) -> DiscoverOptions:
        return DiscoverOptions.taken_from(vars(self.mining) | vars(self.finding))

    @classmethod
    def of(cls, *groups: Options) -> "RunOptions":
        """From some of the groups, in any order."""
        return cls().using(*groups)

    @classmethod
    def parse(cls, keywords: Mapping[str, Any], *accepted: type[Options]) -> "RunOptions":
        """From the keywords of a public function, which takes those of the groups `accepted`."""
        reject_unknown(keywords, *accepted)
        return cls.of(*(group.taken_from(keywords) for group in accepted))

    def using(self, *groups: Options) -> "RunOptions":
        """With each of `groups` in place of the one of its kind."""
        by_kind: dict[object, Any] = {type(group): group for group in groups}
        if JudgeOptions in by_kind:
            by_kind[PruneOptions] = PruneOptions(**vars(by_kind[JudgeOptions]))
        for group in groups:  # these have options of mining, under defaults of their own
            if isinstance(group, DiscoverOptions | RowOptions):
                by_kind[MineOptions] = MineOptions.taken_from(vars(group))
        if DiscoverOptions in by_kind:
            by_kind[FindingOptions] = FindingOptions.taken_from(vars(by_kind[DiscoverOptions]))
        return replace(self, **{s.name: by_kind[s.type] for s in fields(self) if s.type in by_kind})

    def given(self) -> dict[str, Any]:
        """The options that decide the results and are not at their defaults, for a record of the run."""
        return self.reading.given() | self.mining.given() | self.pruning.given() | self.finding.given()
