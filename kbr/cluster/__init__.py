"""Mining, pruning and verifying on a Dask cluster, whose workers keep the rows.

Start at `backend.py`, which is what a run sees. `loading.py` has the workers read the input in *parts*
(`sources.py`, `parts.py`), and joins those into the *partitions* of a `ClusterDataset` (`dataset.py`). That
data set counts item sets by adding up the counts of its partitions. `connection.py` holds every call that
starts work on the cluster or waits for it.
"""

from kbr.messages.errors import OptionError

try:
    import dask.dataframe
    import distributed  # noqa: F401

    del dask
except ImportError:
    raise OptionError("A cluster needs Dask. Install it with: pip install 'kbr[dask]'") from None
