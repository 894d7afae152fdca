import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from kbr.discovery.regression import NO_EFFECT, Regression


def random_cells(seed, levels, most_rows, spread):
    rng = np.random.default_rng(seed)
    *predictors, added = np.indices([*levels, 2]).reshape(len(levels) + 1, -1)
    covariate = rng.normal(size=len(added))
    scores = sum(rng.normal(0, spread, codes.max() + 1)[codes] for codes in [*predictors, added])
    rows = rng.integers(1 + most_rows // 4, most_rows + 1, len(added))
    hits = rng.binomial(rows, 1 / (1 + np.exp(-scores - covariate / 3)))
    return predictors, covariate, added > 0, hits.astype(float), rows.astype(float)


@pytest.mark.parametrize("levels", [(4,), (3, 3), (2, 7, 3), (40, 5)])
@pytest.mark.parametrize("seed", range(3))
def test_agrees_with_statsmodels(seed, levels):
    models = pytest.importorskip("statsmodels.genmod.generalized_linear_model")
    predictors, covariate, added, hits, rows = random_cells(seed, levels, 80, 0.7)
    dummies = [codes == level for codes in predictors for level in range(1, codes.max() + 1)]
    design = np.column_stack([np.ones(len(rows)), covariate, *dummies, added])
    outcomes, family = np.column_stack([hits, rows - hits]), models.families.Binomial()
    before, after = (models.GLM(outcomes, columns, family).fit() for columns in (design[:, :-1], design))

    regression = Regression(predictors, [covariate], hits, rows)
    effect = regression.effect_of(added)
    assert regression.expected_hits / rows == pytest.approx(before.fittedvalues, abs=1e-3)
    assert effect.evidence == pytest.approx(before.deviance - after.deviance, abs=0.01)
    assert math.log(effect.odds_ratio) == pytest.approx(after.params[-1], abs=5e-3)


@given(
    st.integers(0, 10**6),
    st.lists(st.integers(1, 4), max_size=3),
    st.sampled_from([2, 10, 3000]),
    st.sampled_from([0.3, 2, 6]),
    st.floats(0.5, 0.99),
)
def test_it_never_gives_up_on_evidence_that_it_would_reach(seed, levels, most_rows, spread, share):
    predictors, _, added, hits, rows = random_cells(seed, levels, most_rows, spread)
    regression = Regression(predictors, [], hits, rows)
    effect = regression.effect_of(added)
    if effect.evidence > 4:
        assert regression.effect_of(added, share * effect.evidence) == effect
    assert regression.effect_of(added, 4 * effect.evidence + 10**6) in (None, NO_EFFECT)


@pytest.mark.parametrize(("hits", "odds_ratio"), [([30, 50], math.inf), ([0, 20], math.inf), ([25, 40], 4)])
def test_an_exact_relation_has_infinite_odds(hits, odds_ratio):
    regression = Regression([], [], np.array(hits, float), np.array([50.0, 50.0]))
    assert regression.effect_of(np.array([False, True])).odds_ratio == pytest.approx(odds_ratio, rel=0.01)


def test_a_predictor_that_is_there_already_adds_nothing():
    predictors, _, added, hits, rows = random_cells(0, (3,), 500, 1)
    assert Regression([*predictors, added.astype(int)], [], hits, rows).effect_of(added) == NO_EFFECT
