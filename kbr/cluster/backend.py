"""A cluster as the back end of a run. Rules to judge are shared out among the workers."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial
from typing import TypeVar

import numpy as np

from kbr.cluster.connection import Cluster
from kbr.cluster.dataset import ClusterDataset
from kbr.cluster.loading import load_on
from kbr.core.dataset import Dataset
from kbr.core.encoding import Binning
from kbr.core.itemsets import EMPTY, ItemSets
from kbr.core.ragged import renumbered
from kbr.core.rules import RuleTable
from kbr.core.vocabulary import Vocabulary
from kbr.engines.verification import JointVerdicts, compare_engines, slices_of
from kbr.knowledge.theory import Theory
from kbr.options.pruning import Criterion, PruneOptions
from kbr.options.reading import ReadOptions
from kbr.pruning.premises import engine_named
from kbr.runtime.arrays import Flags, Ids

T = TypeVar("T")

_LEAST_RULES_A_SHARD = 2_000


@dataclass(frozen=True)
class ClusterBackend:
    """Loads data on a cluster, and judges rules there."""

    cluster: Cluster

    @classmethod
    def of(cls, scheduler: str | None, data: Dataset | None) -> "ClusterBackend | None":
        """The cluster at `scheduler`, or else the one that holds `data`, or else the user's open client."""
        if scheduler is not None:
            return cls(Cluster.at(scheduler))
        cluster = data.cluster if isinstance(data, ClusterDataset) else Cluster.current()
        return cls(cluster) if cluster else None

    def load(self, source: object, options: ReadOptions, binning: Binning) -> ClusterDataset | RuleTable:
        return load_on(self.cluster, source, options, binning)

    def judge(self, theory: Theory, rules: RuleTable, options: PruneOptions) -> Flags:
        """Whether each rule is redundant, by the engine that `options` name."""
        redundant = np.zeros(len(rules), np.bool_)
        for numbers, verdicts in self._sharded(partial(_judge, options=options), theory, rules, "Judging"):
            redundant[numbers] = verdicts
        return redundant

    def compare(self, theory: Theory, rules: RuleTable, criterion: Criterion) -> JointVerdicts:
        """The verdicts of both engines on each rule."""
        comparisons = self._sharded(partial(compare_engines, criterion=criterion), theory, rules, "Comparing")
        return JointVerdicts.joined(len(rules), comparisons)

    def _sharded(
        self, work: Callable[[Theory, RuleTable], T], theory: Theory, rules: RuleTable, label: str
    ) -> Iterator[tuple[Ids, T]]:
        """Run `work` on shards of the rules, on the workers. Gives each shard's indices and its result."""
        cluster, shared_theory = self.cluster, self.cluster.share(theory)
        shards = slices_of(rules, at_least=min(2 * cluster.threads, len(rules) // _LEAST_RULES_A_SHARD))
        jobs = (partial(_run_on_packed, work, _packed(rules.take(shard))) for shard in shards)
        remotes = [cluster.submit(job, shared_theory) for job in jobs]
        return zip(shards, cluster.results(remotes, label), strict=True)


def _judge(theory: Theory, rules: RuleTable, options: PruneOptions) -> Flags:
    return engine_named(options.engine, theory).redundant(rules, options.built_in_criterion)


def _packed(rules: RuleTable) -> RuleTable:
    """The rules with only what a verdict needs, for sending. The vocabulary travels with the theory."""
    used, ids = renumbered(np.r_[EMPTY, rules.antecedent, rules.consequent, rules.union], len(rules.sets))
    x, y, xy = np.split(ids[1:], 3)
    return RuleTable(Vocabulary([], []), ItemSets(rules.sets.take(used)), x, y, xy, rules.negated)


def _run_on_packed(work: Callable[[Theory, RuleTable], T], rules: RuleTable, theory: Theory) -> T:
    """Give packed rules their vocabulary back, and run `work` on them."""
    return work(theory, replace(rules, vocabulary=theory.vocabulary))
