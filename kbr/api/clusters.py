"""Whether a call runs on a cluster. Dask is imported only if it does."""

import sys
from functools import partial
from typing import TYPE_CHECKING

from kbr.core.dataset import Dataset
from kbr.core.rules import RuleTable
from kbr.pruning.verdicts import Judge

if TYPE_CHECKING:
    from kbr.cluster.connection import Cluster


def is_dask_frame(source: object) -> bool:
    frames = sys.modules.get("dask.dataframe")
    return frames is not None and isinstance(source, frames.DataFrame | frames.Series)


def cluster_for(source: object, scheduler: str | None) -> "Cluster | None":
    """The cluster named; or else the one that holds the data behind rules, or would compute a Dask frame."""
    if scheduler is not None or is_dask_frame(source):
        from kbr.cluster.connection import Cluster

        return Cluster.current() if scheduler is None else Cluster.at(scheduler)
    if isinstance(source, RuleTable) and not isinstance(source.data, Dataset):
        return getattr(source.data, "cluster", None)
    return None


def judge_for(rules: RuleTable, scheduler: str | None) -> Judge | None:
    if (cluster := cluster_for(rules, scheduler)) is None:
        return None
    from kbr.cluster.judging import judge_on

    return partial(judge_on, cluster)
