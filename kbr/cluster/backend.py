"""A cluster as the back end of a run."""

from dataclasses import dataclass

from kbr.cluster.connection import Cluster
from kbr.cluster.dataset import ClusterData
from kbr.cluster.judging import compare_on, judge_on
from kbr.cluster.loading import load_on
from kbr.core.dataset import Evidence
from kbr.core.encoding import Binning
from kbr.core.rules import RuleTable
from kbr.engines.verification import Verification
from kbr.knowledge.theory import Theory
from kbr.options.pruning import Criterion, PruneOptions
from kbr.options.reading import ReadOptions
from kbr.runtime.arrays import Flags


@dataclass(frozen=True)
class ClusterBackend:
    cluster: Cluster

    @classmethod
    def of(cls, scheduler: str | None, data: Evidence | None) -> "ClusterBackend | None":
        if scheduler is not None:
            return cls(Cluster.at(scheduler))
        cluster = data.cluster if isinstance(data, ClusterData) else Cluster.current()
        return cls(cluster) if cluster else None

    def load(self, source: object, options: ReadOptions, binning: Binning) -> ClusterData | RuleTable:
        return load_on(self.cluster, source, options, binning)

    def judge(self, theory: Theory, rules: RuleTable, options: PruneOptions) -> Flags:
        return judge_on(self.cluster, theory, rules, options)

    def compare(self, theory: Theory, rules: RuleTable, criterion: Criterion) -> Verification:
        return compare_on(self.cluster, theory, rules, criterion)
