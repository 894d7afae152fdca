"""The regression and its tests, against statsmodels and SciPy."""

import numpy as np
import pytest
import statsmodels.api as sm
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from kbr.discovery.effects import AddedEffect, evidence_for
from kbr.discovery.glm import Predictor, Response, logistic, regress


def sample(seed, is_binary, levels, size=5000):
    """A factor, a curve and a group, with the design matrix that they amount to."""
    random = np.random.default_rng(seed)
    factor = Predictor(random.integers(levels, size=size), levels)
    curve = Predictor(random.integers(300, size=size), 300, random.normal(size=(2, 300)))
    group = Predictor(random.random(size) < 0.2 + 0.3 * (factor.levels == 1))
    design = np.vstack([np.ones(size), *(each.columns(slice(None)) for each in (factor, curve, group))]).T
    linear = design @ random.normal(0, 0.4, design.shape[1])
    values = random.random(size) < logistic(linear) if is_binary else linear + random.normal(size=size)
    return values.astype(float), [factor, curve], group, design


@settings(max_examples=10, deadline=None, derandomize=True)
@given(st.integers(0, 1000), st.booleans(), st.sampled_from([2, 5, 20]))
def test_a_fit_of_cells_is_the_fit_of_rows(seed, is_binary, levels):
    values, controls, group, design = sample(seed, is_binary, levels)
    family = sm.families.Binomial() if is_binary else sm.families.Gaussian()
    full, base = (sm.GLM(values, columns, family).fit() for columns in (design, design[:, :-1]))
    effect = AddedEffect(regress(Response(values, is_binary), controls), group)
    np.testing.assert_allclose(effect.fit.expected, full.fittedvalues, atol=2e-3)
    assert effect.coefficient == pytest.approx(full.params[-1], abs=2e-3)
    assert effect.standard_error == pytest.approx(full.bse[-1], rel=0.05)
    assert effect.likelihood_ratio == pytest.approx(2 * (full.llf - base.llf), rel=0.02, abs=0.05)
    switched_off = family.link.inverse(design[:, :-1] @ full.params[:-1])
    np.testing.assert_allclose(effect.fit.expected_without(group), switched_off, atol=2e-3)


@pytest.mark.parametrize("is_binary", [True, False])
def test_the_error_counts_units_and_weights(is_binary):
    values, controls, group, design = sample(1, is_binary, 3, size=800)
    units = np.repeat(np.arange(800), 6)
    weights = np.random.default_rng(0).uniform(0.5, 1.5, len(units))
    family = sm.families.Binomial() if is_binary else sm.families.Gaussian()
    model = sm.GLM(values[units], design[units], family, var_weights=weights / weights.mean())
    with np.errstate(all="ignore"), pytest.warns():
        peer = model.fit(cov_type="cluster", cov_kwds={"groups": units})
    *controls, group = (Predictor(p.levels[units], p.level_count, p.basis) for p in (*controls, group))
    response = Response(values[units], is_binary, weights / weights.mean(), units)
    effect = AddedEffect(regress(response, controls), group)
    assert effect.coefficient == pytest.approx(peer.params[-1], abs=2e-3)
    assert effect.standard_error == pytest.approx(peer.bse[-1], rel=0.05)


def test_one_unit_is_no_evidence():
    units = np.concatenate([np.zeros(60, int), np.arange(1, 3001) // 3 + 1])
    values = np.where(units == 0, 1.0, np.random.default_rng(0).random(len(units)) < 0.05)
    effect = AddedEffect(regress(Response(values, True, units=units)), Predictor(units == 0))
    assert effect.likelihood_ratio > 200
    assert effect.evidence < 1.1


@pytest.mark.parametrize(("hits", "rows", "cases", "size"), [(6, 6, 6, 12), (5, 5, 40, 2000), (8, 8, 10, 30)])
def test_small_counts_get_fishers_mid_p(hits, rows, cases, size):
    inside, values = np.arange(size) < rows, np.zeros(size)
    values[:hits] = values[rows : rows + cases - hits] = 1
    law = stats.hypergeom(size, cases, rows)
    effect = AddedEffect(regress(Response(values, True)), Predictor(inside))
    assert effect.evidence == pytest.approx(evidence_for(2 * law.sf(hits) + law.pmf(hits)))
    assert effect.evidence < effect.likelihood_ratio


def test_a_long_tail_is_no_evidence():
    values = np.sort(np.random.default_rng(0).lognormal(0, 1.5, 2000))
    inside = np.isin(np.arange(2000), np.arange(1960, 1965))  # Five of the top 2% have a chance of 3e-9.
    effect = AddedEffect(regress(Response(values, False)), Predictor(inside))
    assert effect.likelihood_ratio > 25 > effect.evidence


def test_a_predictor_that_repeats_another_adds_nothing():
    values, controls, _, _ = sample(2, True, 5)
    effect = AddedEffect(regress(Response(values, True), controls), Predictor(controls[0].levels == 2))
    assert effect.degrees_of_freedom == 0
    assert effect.p_value > 0.8
