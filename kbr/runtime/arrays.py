"""Names for the kinds of array that kbr passes around."""

import numpy as np
from numpy.typing import NDArray

Ids = NDArray[np.int32]  # of items, item sets or rules; -1 is "none"
Counts = NDArray[np.int64]  # also offsets into flat arrays
Flags = NDArray[np.bool_]
Ratios = NDArray[np.float64]  # NaN is "unknown"
Words = NDArray[np.uint64]  # bit sets and hashes
Indices = NDArray[np.integer]  # of any width
Selection = Indices | Flags | slice
