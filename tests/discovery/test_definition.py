"""`discover` beside the literal reading of its definition, and beside known truths."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import kbr
from benchmarks import planted
from kbr.discovery.survey import Survey
from kbr.discovery.terms import Joint, Size
from kbr.options.discovery import DiscoverOptions
from kbr.run import Run
from tests.discovery import naive


def small_table(seed, rows=700):
    """Each column leans on some earlier ones, and the last also on two of them together."""
    rng, columns = np.random.default_rng(seed), []
    for width in (3, 2, 3, 2, 2):
        scores = rng.gumbel(size=(rows, width))
        for parent in (column for column in columns if rng.random() < 0.5):
            scores[np.arange(rows), parent % width] += rng.uniform(0.8, 2)
        columns.append(scores.argmax(axis=1))
    columns[4] |= (columns[0] == 1) & (columns[3] == 1) & (rng.random(rows) < 0.8)
    return pd.DataFrame({f"c{number}": [f"v{v}" for v in column] for number, column in enumerate(columns)})


def small_baskets(seed, rows=1500):
    rng = np.random.default_rng(seed)
    held = rng.random((rows, 12)) < 0.15 * rng.gamma(2, 0.5, (rows, 1))
    for cause, effect in ((0, 1), (1, 2), (3, 4)):
        held[:, effect] |= held[:, cause] & (rng.random(rows) < 0.15)
    return [[f"i{item:02}" for item in row.nonzero()[0]] for row in held if row.any()]


def matrix_of(data):
    return np.array([data.holding([item]) for item in range(len(data.vocabulary))])


@settings(max_examples=10)
@given(
    st.integers(0, 999), st.sampled_from([(), (10,), (0, 11)]), st.integers(2, 4), st.sampled_from([1, 30])
)
def test_candidates(seed, targets, max_length, min_count):
    data = Run(small_table(seed, 300)).data
    survey = Survey(data, DiscoverOptions(max_length=max_length, min_count=min_count, alpha=0.5), targets)
    expected = naive.candidates(matrix_of(data), targets, min_count, max_length, 0.5)
    assert [rule[:2] for rule in survey.candidates.rules] == expected


@settings(max_examples=8)
@given(st.integers(0, 999), st.sampled_from([small_table, small_baskets]), st.booleans())
def test_findings(seed, make, knows):
    is_table = make is small_table
    first, second = ("c0", "c2") if is_table else ("i00", "i01")
    link = f"[{first}].[*] ~ [{second}].[*]" if is_table else f"[{first}] ~ [{second}]"
    result = kbr.discover(make(seed), kbr.parse_knowledge(link * knows))
    data = result.run.data
    variable = [item.attribute or item.value for item in data.vocabulary]
    known = [frozenset([first, second])] * knows
    expected = naive.findings(matrix_of(data), variable, known, baskets=not is_table)
    find = data.vocabulary.find
    found = {(tuple(map(find, f.antecedent)), find(*f.consequent)): f.expected for f in result.findings}
    assert found == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize("make", [small_table, small_baskets])
def test_the_short_cuts_reject_only_what_the_regression_rejects(make):
    rejected = 0
    for seed in range(6):
        survey = Survey(Run(make(seed, 6000)).data)
        for rule in survey.screened_out:
            parts = [Joint(variables=survey.variables.of([item])) for item in rule.conditions]
            terms = tuple(parts) if rule.length > 2 else (Size(with_conditions=True),)
            effect = survey.models.of(rule.conditions, rule.conclusion, terms).estimate().effect
            assert effect.evidence < survey.candidates.levels.evidence(rule.length) or effect.odds_ratio < 1
            rejected += 1
    assert rejected > 5


@pytest.mark.parametrize("generate", planted.GENERATORS)
def test_planted_links_come_first_in_a_short_list(generate):
    truth = generate(0)
    listed = planted.links_in(kbr.discover(truth.data, kbr.parse_knowledge(truth.knowledge)).findings)
    assert truth.found_among(listed) >= 0.85 * len(truth.links)
    assert len(listed) <= 1.2 * len(truth.links)


def test_shuffled_data_show_nothing():
    table, baskets = small_table(0).to_dict("list"), small_baskets(0, 2500)
    runs = [pd.DataFrame(planted.shuffled_columns(table, seed)) for seed in range(30)]
    runs += [planted.shuffled_baskets(baskets, seed) for seed in range(5)]
    assert sum(bool(kbr.discover(data).findings) for data in runs) <= 1
