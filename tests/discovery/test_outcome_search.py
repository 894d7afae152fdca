"""The search's sums and tests without a refit, against counting rows and refitting."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kbr
from benchmarks.outcomes.planted import KNOWLEDGE, planted_outcome
from kbr.core.columns import CategoryColumn, NumberColumn
from kbr.discovery.effects import AddedEffect
from kbr.discovery.features import ItemFeature, Selector
from kbr.discovery.glm import Predictor, Response, regress
from kbr.discovery.outcome import grid as grids
from kbr.discovery.outcome.conditions import ConditionTable
from kbr.discovery.outcome.residuals import Residuals
from kbr.discovery.outcome.subgroups import Subgroup
from kbr.discovery.table import FeatureTable

SIZE = 300


def features_of(random):
    numbers = np.where(random.random(SIZE) < 0.1, np.nan, random.integers(random.integers(3, 40), size=SIZE))
    kinds = CategoryColumn("kind", "category", random.integers(-1, 3, SIZE), ["a", "b", "c"])
    table = FeatureTable.of_columns([kinds, NumberColumn("x", "number", numbers, np.isnan(numbers))])
    return [*table.features, ItemFeature("", "", "tea", np.flatnonzero(random.random(SIZE) < 0.3), SIZE)]


@settings(max_examples=10)
@given(st.integers(0, 1000))
def test_running_sums_are_the_sums_of_rows(seed):
    random = np.random.default_rng(seed)
    figures, group = random.normal(size=(2, SIZE)).astype(np.float32), random.random(SIZE) < 0.5
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(grids, "_ROWS_IN_A_BLOCK", 128)
        grid = grids.Grid(features_of(random), SIZE, least_rows=5)
        running_sums = grid.running_sums([group], figures)[:, 0]
    for choices in (grid.plain, grid.windows):
        selectors = (grid.selector(choices, each) for each in range(len(choices.features)))
        counted = [figures @ (group & selector.rows()) for selector in selectors]
        np.testing.assert_allclose(choices.sums(running_sums).T, counted, atol=1e-3)


@settings(max_examples=10)
@given(st.integers(0, 1000), st.booleans())
def test_a_table_of_conditions_gives_the_evidence_of_a_refit(seed, is_binary):
    random = np.random.default_rng(seed)
    kind, _, tea = features_of(random)
    first, second = Selector(kind, 1, 1), Selector(tea, 1, 1)
    subgroup = Subgroup((first, second), 1)
    values = 1.0 * (random.random(SIZE) < 0.2 + 0.4 * subgroup.rows())
    fit, group = regress(Response(values, is_binary)), Predictor(subgroup.rows())
    table = ConditionTable(subgroup, Residuals(fit), settled=())
    refits = (
        AddedEffect(base, group).likelihood_ratio for base in (fit, fit.adding(Predictor(first.rows())))
    )
    assert (table.evidence, table.evidence_of(second)) == pytest.approx(tuple(refits), rel=0.02, abs=0.1)


@pytest.mark.parametrize("is_numeric", [False, True])
def test_planted_groups_are_the_whole_list(is_numeric):
    table = planted_outcome(1, is_numeric)
    result = kbr.discover(table.frame, kbr.parse_knowledge(KNOWLEDGE), target="y")
    found = [result.run.feature_table.holding_all(finding.antecedent) for finding in result.findings]
    assert table.recovered_by(found) == len(found) == 6
