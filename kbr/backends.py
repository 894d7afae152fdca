"""Where the heavy steps of a run happen: in this process, or on a Dask cluster."""

import sys
from typing import TYPE_CHECKING, Any, Protocol

from kbr.core.dataset import Dataset, LocalDataset
from kbr.core.encoding import Binning
from kbr.core.rules import RuleTable
from kbr.io.inputs import read_input
from kbr.knowledge.theory import Theory
from kbr.options.pruning import Criterion
from kbr.options.reading import ReadOptions
from kbr.pruning.verdicts import Judge

if TYPE_CHECKING:
    from kbr.engines.verification import JointVerdicts


class Backend(Protocol):
    @property
    def judge(self) -> Judge | None:
        """What gives the verdicts, if not an engine in this process."""

    def load(self, source: Any, options: ReadOptions, binning: Binning) -> Dataset | RuleTable: ...

    def compare(self, theory: Theory, rules: RuleTable, criterion: Criterion) -> "JointVerdicts": ...


class LocalBackend:
    judge = None

    def load(self, source: Any, options: ReadOptions, binning: Binning) -> LocalDataset | RuleTable:
        return read_input(source.compute() if is_dask_frame(source) else source, options, binning)

    def compare(self, theory: Theory, rules: RuleTable, criterion: Criterion) -> "JointVerdicts":
        from kbr.engines.verification import compare_engines

        return compare_engines(theory, rules, criterion)


def backend_for(source: object, scheduler: str | None) -> Backend:
    """The cluster named; or else the one that holds the data behind rules, or would compute a Dask frame."""
    behind = source.data if isinstance(source, RuleTable) else None
    if scheduler is None and not is_dask_frame(source) and isinstance(behind, LocalDataset | None):
        return LocalBackend()
    from kbr.cluster.backend import ClusterBackend

    return ClusterBackend.of(scheduler, behind) or LocalBackend()


def is_dask_frame(source: object) -> bool:
    """Without importing Dask."""
    frames = sys.modules.get("dask.dataframe")
    return frames is not None and isinstance(source, frames.DataFrame | frames.Series)
