"""The tests of chance agree with SciPy's."""

import math

import numpy as np
import pytest
from scipy import stats

from kbr.measures.significance import confidence_interval, log_fisher_p, log_level, passes_fisher


def tables(most):
    cells = np.random.default_rng(most).integers(0, most, (4, 300)) // [[1], [3], [2], [1]]
    cells[:, 150:] += most  # these are nearer to independence
    cells[3, 200:] = cells[1, 200:] * cells[2, 200:] // cells[0, 200:] + 1
    cells[3] += cells.sum(axis=0) == 0
    return cells[0], cells[0] + cells[1], cells[0] + cells[2], cells.sum(axis=0)


@pytest.mark.parametrize("most", [3, 20, 400, 20_000])
def test_fisher_agrees_with_scipy(most):
    xy, x, y, n = tables(most)
    assert log_fisher_p(xy, x, y, n) == pytest.approx(
        stats.hypergeom.logsf(xy - 1, n, y, x), rel=1e-7, abs=1e-8
    )


@pytest.mark.parametrize("most", [3, 20, 400, 20_000])
@pytest.mark.parametrize("level", [0.71, 0.051, 1e-9])
def test_the_bounds_decide_as_the_p_value_does(most, level):
    counts = tables(most)
    assert (passes_fisher(*counts, math.log(level)) == (log_fisher_p(*counts) < math.log(level))).all()


def test_single_numbers_and_unknown_counts():
    assert math.exp(log_fisher_p(3, 3, 3, 4)) == pytest.approx(1 / 4)
    assert np.isnan(log_fisher_p([np.nan, 5], [3, 4], 3, 10)).all()
    assert not passes_fisher([np.nan, 5], [3, 4], 3, 10, 1.0).any()
    assert log_fisher_p([], [], [], 10).shape == (0,)


def test_the_interval_is_wilsons():
    for hits, rows in [(0, 5), (177, 192), (36, 36)]:
        expected = stats.binomtest(hits, rows).proportion_ci(method="wilson")
        assert confidence_interval(hits, rows) == pytest.approx(tuple(expected))


def test_levels():
    assert math.exp(log_level(3, 50, targeted=False)) == pytest.approx(0.05 / 4 / (3 * math.comb(50, 3)))
    assert math.exp(log_level(3, 500, targeted=True)) == pytest.approx(0.05 / 4 / math.comb(500, 2))
