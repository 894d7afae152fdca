"""Mining, pruning and verifying on a Dask cluster. The rows stay on the workers; counts and rules travel."""

from kbr.messages.errors import OptionError

try:
    import dask.dataframe
    import distributed  # noqa: F401

    del dask
except ImportError:
    raise OptionError("A cluster needs Dask. Install it with: pip install 'kbr[dask]'") from None
