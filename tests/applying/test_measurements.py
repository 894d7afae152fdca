import math

import numpy as np
import pytest

from kbr.applying.measurements import EXACTLY, Proportion
from kbr.measures.significance import log_fisher_p


@pytest.mark.parametrize("level", [0.05 / 3, 0.01, 1e-4, 1e-8])
def test_the_shortcut_spares_no_table_that_would_pass(level):
    random = np.random.default_rng(0)
    rows, other_rows = np.floor(10 ** random.uniform(0, 4, (2, 20_000)))
    other_rows[::3] = EXACTLY
    shares = random.beta(0.3, 0.3, len(rows))
    nudged = np.clip(shares + random.normal(0, 2, len(rows)) / np.sqrt(rows), 0, 1)
    ours, other = Proportion.at(nudged, rows), Proportion.at(shares, other_rows)
    passes = log_fisher_p(ours.hits, rows, ours.hits + other.hits, rows + other_rows) < math.log(level)
    assert 100 < passes.sum() < len(rows) / 2
    assert (ours.exceeds(other, level) == passes).all()
