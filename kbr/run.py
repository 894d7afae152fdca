"""One run of kbr: read the input, then mine, prune or discover.

The command line, the Python API, the editor and the workbench all make a `Run` and ask it for a result.
Each result is a property that asks for the steps before it, and no step is done twice.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING, Any, Self, TypeVar

from kbr.backends import Backend, backend_for
from kbr.core.dataset import Dataset, LocalDataset, Reading
from kbr.core.items import Item
from kbr.core.recounting import remeasured, require_common_items
from kbr.core.rules import Rule, RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.knowledge.extension import shaping, with_absences
from kbr.knowledge.statements import Knowledge
from kbr.knowledge.targets import (
    definitions_for_negated,
    named_by,
    with_defined_negations,
    with_members,
    without_definitions_for_negated,
)
from kbr.knowledge.templates import select
from kbr.loading import Loader, as_data, binning_for
from kbr.messages.errors import InputError
from kbr.mining.rules import check_for_cluster, rules_of
from kbr.options.base import Options
from kbr.options.mining import ItemsetOptions, MineOptions
from kbr.options.run import RunOptions
from kbr.pruning.premises import Premises, threshold_of
from kbr.pruning.reductions.chain import check_names
from kbr.pruning.search import mine_and_prune
from kbr.pruning.verdicts import Pruning, prune_rules
from kbr.runtime.arrays import Flags

if TYPE_CHECKING:
    from kbr.discovery.listing import Listing
    from kbr.discovery.outcome.result import Landmark
    from kbr.discovery.table import FeatureTable
    from kbr.mining.kinds import ItemsetTable

T = TypeVar("T")


class _StepCache:
    """The last result of each step, shared by a run and those that are derived from it."""

    def __init__(self) -> None:
        self._last: dict[str, tuple[tuple[object, ...], Any]] = {}

    def get(self, name: str, work: Callable[..., T], *inputs: object) -> T:
        """Return `work(*inputs)`, or the earlier result if the step `name` last had equal inputs."""
        last = self._last.get(name)
        if last is None or last[0] != inputs:
            last = self._last[name] = inputs, work(*inputs)
        return last[1]


@dataclass(frozen=True, eq=False)
class Run:
    """An input, knowledge and options, with each result that follows from them as a cached property."""

    source: object  # data or saved rules, as a path or an object; None for knowledge by itself
    knowledge: Knowledge = field(default_factory=Knowledge)
    options: RunOptions = field(default_factory=RunOptions)
    data_source: object = None  # the data behind saved rules
    earlier: RunOptions = field(default_factory=RunOptions)  # the options that mined `source`, if it is rules
    landmark: "Landmark | None" = None  # if `source` has a row for each case of a log

    # A question such as `why` or `rows` may name ranges of numbers that are not among the bins.
    asked: frozenset[Item] = frozenset()  # ranges whose ends become edges of bins
    exact: frozenset[Item] = frozenset()  # ranges to measure on the raw numbers, whatever `--cut` says
    measured: frozenset[Item] = frozenset()  # ranges that each become one item, in place of the bins inside
    absences: tuple[Item, ...] = ()  # conditions such as `not [x]`, which each become an item too

    isolates_sentinels: bool = True  # as in `Binning`; audits before format 3 were made without it
    mines: bool = True  # Mining needs an item for a target such as `not [x]`, and discovering does not.

    _steps: _StepCache = field(default_factory=_StepCache, repr=False)

    def __post_init__(self) -> None:
        """Refuse now what would otherwise fail after the work, and define an item for a negated target."""
        if self.knowledge.files and not self.knowledge:
            files = ", ".join(self.knowledge.files)
            raise InputError(f"There are no statements in {files}. `kbr suggest` proposes some.")
        check_names(self.options.pruning.reduce)
        if self.options.mining.scheduler is not None:
            check_for_cluster(self.options.mining)
        if self.mines and (
            definitions := definitions_for_negated(self.options.mining.target, self.knowledge)
        ):
            object.__setattr__(self, "knowledge", self.knowledge + definitions)

    def knowing(self, knowledge: Knowledge) -> Self:
        """The same run with other knowledge, which may be empty. It repeats only the steps that change."""
        return replace(self, knowledge=knowledge or Knowledge())

    def using(self, *groups: Options) -> Self:
        """The run under other options. It repeats only the steps that they change."""
        return replace(self, options=self.options.using(*groups))

    def for_discovery(self) -> Self:
        """The same run, without the items that only mining needs."""
        return replace(self, knowledge=without_definitions_for_negated(self.knowledge), mines=False)

    @cached_property
    def backend(self) -> Backend:
        source = self.source if self.data_source is None else self.data_source
        return backend_for(source, self.options.mining.scheduler)

    @cached_property
    def _loader(self) -> Loader:
        load = partial(Loader, self.backend, self.source, self.data_source)
        return self._steps.get("read", load, self.options.reading)

    @property
    def _targets(self) -> Sequence[str]:
        targets = self.options.mining.target
        return with_defined_negations(targets) if self.mines else targets

    @cached_property
    def input(self) -> Dataset | RuleTable:
        """Data to mine, or saved rules with the counts of the data behind them."""
        ranges = (*self.asked, *named_by(self._targets))
        binning = binning_for(self.knowledge, ranges, self.exact)
        binning = binning._replace(items=self.measured, isolates_sentinels=self.isolates_sentinels)
        adding = shaping(self.knowledge, self.options.reading.level)
        loaded = self._steps.get("bin", Loader.under, self._loader, binning, adding)
        return with_absences(as_data(loaded), self.absences) if self.absences else loaded

    @property
    def data(self) -> Dataset | None:
        """The data that are mined, or those behind saved rules. None if the run has neither."""
        if self.source is None:
            return None
        return self.input.data if isinstance(self.input, RuleTable) else self.input

    @property
    def dataset(self) -> LocalDataset:
        """The input as data in this process, for work that cannot run on rules or on a cluster."""
        if not isinstance(data := as_data(self.input), LocalDataset):
            raise InputError(
                "This runs on one machine. Leave out --scheduler, or pass the frame's .compute()."
            )
        return data

    @property
    def vocabulary(self) -> Vocabulary:
        return Vocabulary([], []) if self.source is None else self.input.vocabulary

    @property
    def readings(self) -> list[Reading]:
        """How the inputs were read, without mining them."""
        if self.source is None:
            return []
        return self.rules.readings if isinstance(self.input, RuleTable) else [self.input.reading]

    @cached_property
    def mining(self) -> MineOptions:
        """The options of mining, where a group among the targets stands for its members."""
        mining = self.options.mining
        if mining.target:
            mining = replace(mining, target=self._targets)
        if not (mining.target and self.knowledge.groups):
            return mining
        return replace(mining, target=with_members(mining.target, self.knowledge, self.vocabulary))

    @cached_property
    def rules(self) -> RuleTable:
        """The rules that are mined from the data, or the saved ones that meet the thresholds given."""
        loaded = self.input
        if self._loader.saved is not None and isinstance(loaded, RuleTable):
            require_common_items(loaded)
            loaded = self._steps.get("measure", remeasured, self._loader.saved, loaded)
        return self._steps.get("mine", rules_of, loaded, self.mining)

    @cached_property
    def itemsets(self) -> "ItemsetTable":
        """The frequent item sets of the data, or those of them that `--kind` asks for."""
        from kbr.mining.kinds import find_itemsets

        return find_itemsets(self.dataset, self.options.group(ItemsetOptions))

    @cached_property
    def premises(self) -> Premises:
        """The knowledge, measured in the data. This needs no mining."""
        is_saved = self.source is not None and isinstance(self.input, RuleTable)
        threshold = threshold_of(self.rules) if is_saved else self.options.mining.least_confidence
        return Premises.of(self.knowledge, self.vocabulary, self.data, threshold, self.options.pruning.trust)

    @cached_property
    def pruning(self) -> Pruning:
        """What becomes of every rule."""
        return self.judge(self.rules)

    @cached_property
    def constrained_pruning(self) -> Pruning:
        """A pruning for when only the rules that stay are wanted. Many pruned rules may never be mined."""
        if isinstance(self.input, RuleTable):
            return self.pruning
        return mine_and_prune(self.input, self.premises, self.mining, self.options.pruning, self.judge)

    @cached_property
    def feature_table(self) -> "FeatureTable":
        """The data as the features that `discover` searches. They outlive an edit of the knowledge."""
        from kbr.discovery.table import FeatureTable, derived_items

        data = as_data(self.input)
        derived = derived_items(self.knowledge, data.vocabulary)
        return self._steps.get("features", FeatureTable.of, data, derived, tuple(self.options.reading.cut))

    @cached_property
    def discovery(self) -> "Listing":
        """What is news in the data: about the targets, or about anything if there are none."""
        from kbr.discovery.outcome.result import OutcomeDiscovery
        from kbr.discovery.untargeted.results import UntargetedDiscovery
        from kbr.discovery.untargeted.tabulation import Tabulation

        data, options, theory = as_data(self.input), self.options.discovering, self.premises.written
        if self.mining.target:
            targets = self.mining.target
            return OutcomeDiscovery(data, self.feature_table, targets, theory, options, self.landmark)
        # A range in a statement moves the bins, which this search never looks at, so they are no input of it.
        encoding = data.reading.encoding
        roles = replace(encoding, edges=dict.fromkeys(encoding.edges, ())) if encoding else data
        added = shaping(self.knowledge, self.options.reading.level)
        inputs = self._loader, roles, list(data.vocabulary.by_attribute), added, options
        tabulation = self._steps.get(
            "tabulation", lambda *_: Tabulation(self.feature_table, options), *inputs
        )
        return UntargetedDiscovery(data, tabulation, theory)

    @cached_property
    def selected(self) -> Flags:
        """The rules of `pruning` that `--only` and `--exclude` let an output spell out."""
        return self.select(self.pruning.rules)

    def select(self, rules: RuleTable) -> Flags:
        """Whether each rule passes `--only` and `--exclude`."""
        return select(rules, self.options.selection.only, self.options.selection.exclude, self.knowledge)

    def select_among(self, rules: Sequence[Rule], vocabulary: Vocabulary) -> Flags:
        """Whether each `Rule` passes `--only` and `--exclude`. `vocabulary` may lack some of its items."""
        from kbr.discovery.columns import rule_table

        return self.select(rule_table(rules, vocabulary))

    @property
    def record(self) -> dict[str, Any]:
        """The options that led to the results, by name, as an audit or a report records them."""
        return self.earlier.given() | self.options.given()

    def judge(self, rules: RuleTable) -> Pruning:
        """Prune any rules over the run's vocabulary."""
        if rules.concludes_a_number:
            raise InputError(
                "Findings about a number cannot be pruned. Give the knowledge to `kbr discover`."
            )
        return prune_rules(rules, self.premises, self.options.pruning, self.backend.judge)
