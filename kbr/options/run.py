"""All the options of one run, and the groups of them that each kind of command takes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, ClassVar, TypeVar

from kbr.options.base import Options, option, reject_unknown
from kbr.options.discovery import DiscoverOptions, FindingOptions
from kbr.options.mining import MineOptions
from kbr.options.pruning import JudgeOptions, PruneOptions
from kbr.options.reading import ReadOptions
from kbr.options.sequences import LandmarkOptions, SequenceOptions, SequencePruneOptions, SequenceRuleOptions

Group = TypeVar("Group", bound=Options)

# Both options of a pair set the same threshold, so one that is given displaces the other.
ALTERNATIVES = {"support": "min_count", "min_count": "support"}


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
DISCOVERING = (DiscoverOptions, LandmarkOptions, ReadOptions)
SEQUENCING = (SequenceOptions, SequenceRuleOptions, SequencePruneOptions, ReadOptions)


@dataclass(frozen=True)
class RunOptions:
    """The options that the user gave, by name. Each step of a run takes the group that it needs.

    Groups may share a name and differ in its default. `max_length`, for example, limits both mining and
    discovery, and only discovery has a limit when none is given.
    """

    values: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, *groups: Options) -> "RunOptions":
        """The options that are given in any of `groups`."""
        return cls({name: value for group in groups for name, value in group.given().items()})

    @classmethod
    def parse(cls, keywords: Mapping[str, Any], *accepted: type[Options]) -> "RunOptions":
        """Check the keywords of a public function, which takes the options of the `accepted` groups."""
        reject_unknown(keywords, *accepted)
        return cls.of(*(group.taken_from(keywords) for group in accepted))

    def using(self, *groups: Options) -> "RunOptions":
        """These options, with all that `groups` cover set as in `groups`."""
        new = RunOptions.of(*groups).values
        displaced = {name for group in groups for name in group.names()}
        displaced.update(ALTERNATIVES[name] for name in new if name in ALTERNATIVES)
        kept = {name: value for name, value in self.values.items() if name not in displaced}
        return RunOptions({**kept, **new})

    def group(self, kind: type[Group]) -> Group:
        """The options of one group, with its own defaults for those that were not given."""
        return kind.taken_from(self.values)

    @cached_property
    def reading(self) -> ReadOptions:
        return self.group(ReadOptions)

    @cached_property
    def mining(self) -> MineOptions:
        return self.group(MineOptions)

    @cached_property
    def pruning(self) -> PruneOptions:
        return self.group(PruneOptions)

    @cached_property
    def discovering(self) -> DiscoverOptions:
        return self.group(DiscoverOptions)

    @cached_property
    def selection(self) -> SelectOptions:
        return self.group(SelectOptions)

    def given(self) -> dict[str, Any]:
        """The options that decide the results and are not at their defaults, for a record of the run."""
        groups = self.reading, self.mining, self.pruning, self.group(FindingOptions)
        return {name: value for group in groups for name, value in group.given().items()}
