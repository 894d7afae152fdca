"""The search without a target: its tests beside plain readings of them, and situations with a known truth."""

from graphlib import TopologicalSorter

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.contingency_tables import StratifiedTable

import kbr
from benchmarks import pitfalls, planted
from kbr.discovery.features import Selector
from kbr.discovery.untargeted.candidates import Candidate
from kbr.discovery.untargeted.pair_counts import SparseGram
from kbr.run import Run

ROWS = 3000


def discover(data, knowledge="", **options):
    return kbr.discover(data, kbr.parse_knowledge(knowledge), **options)


def yes_no(flags):
    return np.where(flags, "yes", "no")


def random_baskets(seed, rows=300):
    rng = np.random.default_rng(seed)
    held = rng.random((rows, 12)) < rng.uniform(0.03, 0.6, 12) * rng.gamma(2, 0.5, (rows, 1))
    return [[f"i{item:02}" for item in row.nonzero()[0]] for row in held if row.any()]


@pytest.mark.parametrize("make", pitfalls.PITFALLS)
def test_a_pitfall_is_avoided(make):
    assert make(np.random.default_rng(0)).is_handled()


@pytest.mark.parametrize("generate", [planted.logit_table, planted.gappy_table, planted.listed_baskets])
def test_planted_links_come_first(generate):
    truth = generate(1)
    found = planted.links_in(discover(truth.data, truth.knowledge).findings)
    assert truth.found_among(found) == len(truth.links)


@settings(max_examples=15)
@given(st.integers(0, 999))
def test_the_odds_ratio_among_like_rows_is_that_of_statsmodels(seed):
    rng = np.random.default_rng(seed)
    frame = pd.DataFrame({name: rng.choice(list("pqr"), 400) for name in "xyz"})
    frame = frame.mask(rng.random(frame.shape) < 0.1)
    tabulation = Run(frame).discovery.tabulation
    x, y, z = tabulation.table.features
    rule = Candidate((Selector(x, 1, 1),), Selector(y, 2, 2))
    (effect,) = tabulation.tester.effects(rule, [(tabulation.variables.whole(z, 0),)])
    strata = [pd.crosstab(rows.x == "p", rows.y == "q").to_numpy() for _, rows in frame.dropna().groupby("z")]
    assert effect.log_odds == pytest.approx(StratifiedTable(strata).logodds_pooled)


@settings(max_examples=15)
@given(st.integers(0, 999), st.lists(st.integers(0, 11), min_size=1, max_size=4, unique=True))
def test_a_table_of_rare_items_has_the_counts_of_all_rows(seed, chosen):
    tabulation = Run(random_baskets(seed)).discovery.tabulation
    items = [tabulation.table.features[place % len(tabulation.table.features)] for place in chosen]
    expected = np.zeros([2] * len(items))
    np.add.at(expected, tuple(item.levels for item in items), 1)
    factors = tuple(tabulation.variables.whole(item, 0) for item in items)
    assert (tabulation.crosstabs.table(factors) == expected).all()


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_sparse_and_dense_counts_of_pairs_agree(seed):
    tabulation = Run(random_baskets(seed)).discovery.tabulation
    layout = tabulation._counts.layout
    held = np.array([split.rows() for split in layout.splits], float)
    first, second = np.triu_indices(len(held), 1)
    for gram in (tabulation._counts.gram, SparseGram(layout, tabulation.crosstabs, 1)):
        both, with_first, _, _ = layout.margins(gram, first, second)
        assert (both == (held @ held.T)[first, second]).all()
        assert (with_first == held.sum(axis=1)[first]).all()


@settings(max_examples=10)
@given(st.integers(0, 999))
def test_no_two_pairs_explain_each_other_away(seed):
    """Columns that nearly copy each other leave many ways to explain a pair, and all must end in findings."""
    rng = np.random.default_rng(seed)
    columns = [rng.random(ROWS) < 0.3]
    for _ in range(9):
        first, second = rng.integers(len(columns), size=2)
        columns.append((columns[first] | columns[second]) ^ (rng.random(ROWS) < rng.choice([0, 0.01, 0.2])))
    frame = pd.DataFrame({f"c{place}": yes_no(own) for place, own in enumerate(columns)})
    verdicts = kbr.discover(frame, max_length=2).run.discovery.search.of_pairs
    explained_by = {
        pair: [base for neighbour in verdict.neighbours for base in neighbour.rests_on]
        for pair, verdict in verdicts.items()
        if not verdict.stands
    }
    ends = set(TopologicalSorter(explained_by).static_order()) - explained_by.keys()  # A cycle would raise.
    assert ends
    assert all(verdicts[pair].stands for pair in ends)


def test_a_longer_rule_is_not_made_by_the_cut_of_its_conclusion():
    assert pitfalls.shared_trend(np.random.default_rng(4)).is_handled()


def test_a_rule_that_its_range_makes_says_so():
    result = kbr.discover(pitfalls.shared_trend(np.random.default_rng(4)).data)
    (rule,) = (each for each in result.explained if "width of its range" in each.because[0].text)
    assert rule.consequent[0].attribute == "date"


@pytest.mark.parametrize("knowledge", ["", "[firm].[*] ~ [job].[*]\n[firm].[*] ~ [ill].[*]"])
def test_a_neighbour_that_is_blank_in_the_rows_of_a_rule_does_not_explain_it(knowledge):
    rng = np.random.default_rng(0)
    firm = rng.choice(np.array(["mine", "bank", None]), ROWS, p=[0.35, 0.35, 0.3])
    job = np.where(
        pd.isna(firm), rng.choice(["retired", "student"], ROWS), np.where(firm == "mine", "a", "b")
    )
    rate = np.select([job == "retired", firm == "mine"], [0.9, 0.7], 0.05)
    job[(job == "a") & (rng.random(ROWS) < 0.1)] = "b"
    data = pd.DataFrame({"firm": firm, "job": job, "ill": yes_no(rng.random(ROWS) < rate)})
    result = discover(data, knowledge, max_length=2)
    assert result.why("[job].[retired] -> [ill].[yes]").status in ("finding", "variant")


def test_a_finding_on_a_number_gets_its_own_cut_and_a_statement_covers_both_directions():
    rng = np.random.default_rng(0)
    age = rng.integers(18, 90, ROWS)
    data = pd.DataFrame({"age": age, "ill": (rng.random(ROWS) < np.where(age >= 61, 0.9, 0.05)).astype(int)})
    (finding,) = discover(data).findings
    assert {item.value for item in finding.antecedent + finding.consequent} == {"61..", "1"}
    known = discover(data, "[age].[*] ~ [ill].[1]")
    assert not known.findings
    assert known.why("[age].[..30] -> [ill].[0]").status == "known"
    assert known.why("[age].[70..] -> [ill].[1]").status == "known"


def test_a_range_in_a_new_statement_reuses_the_counts_and_gives_what_a_fresh_run_does(examples):
    run = Run(examples / "members.csv")
    knowledge = kbr.parse_knowledge("[age].[..23] ~ [plan].[student]\n[visits].[11..] ~ [trainer].[yes]")
    before, after = run.discovery, run.knowing(knowledge).discovery
    assert after.tabulation is before.tabulation
    assert after.known
    assert after.listed("all") == Run(examples / "members.csv", knowledge).discovery.listed("all")


def test_a_finding_goes_against_a_statement_that_denies_it():
    rng = np.random.default_rng(0)
    drug = rng.random(ROWS) < 0.3
    data = pd.DataFrame({"drug": yes_no(drug), "cured": yes_no(rng.random(ROWS) < 0.2 + 0.5 * drug)})
    (finding,) = discover(data, "[drug].[yes] -> not [cured].[yes]").findings
    assert [reason.text for reason in finding.against] == ["[drug].[yes] -> not [cured].[yes]"]


def test_a_finding_on_another_value_does_not_go_against_a_reversed_statement():
    rng = np.random.default_rng(0)
    job = rng.choice(["miner", "pilot", "clerk", "baker"], ROWS)
    rate = np.select([job == "miner", job == "pilot"], [0.1, 0.7], 0.2)
    data = pd.DataFrame({"job": job, "ill": yes_no(rng.random(ROWS) < rate)})
    (finding,) = discover(data, "[job].[miner] ~ [ill].[yes]").findings
    assert (str(finding), finding.against) == ("[job].[pilot] -> [ill].[yes]", ())
    (miners,) = (variant for variant in finding.variants if "miner" in str(variant))
    assert miners.against


def test_substitutes_are_found_explained_and_made_known():
    data = pitfalls.substitutes(np.random.default_rng(0)).data
    result = discover(data)
    assert [finding.negated for finding in result.findings] == [True]
    assert result.why("[red] -> not [blue]").status == result.why("[blue] -> not [red]").status == "finding"
    assert result.why("[red] -> [blue]").status == "rare"
    assert discover(data, "together [red | blue]").findings
    assert not discover(data, "[red] ~ not [blue]").findings


def test_skipped_questions_are_one_remark():
    result = kbr.discover(pitfalls.skipped_block_with_ticks(np.random.default_rng(0)).data, layout="table")
    (remark,) = (line for line in str(result).splitlines() if "Skipped together" in line)
    assert "[has_pet].[no]" in remark


def test_the_summary_names_the_unit_and_counts_what_it_ruled_out():
    text = str(kbr.discover(pitfalls.repeated_customers(np.random.default_rng(0)).data))
    assert "Evidence is counted in 500 customers, and not in rows. That rules out" in text


def test_given_a_column_with_no_like_rows_it_says_that_it_cannot_tell():
    rng = np.random.default_rng(0)
    family = np.arange(ROWS) // 2
    a = (rng.random(ROWS) < 0.5)[family]
    data = pd.DataFrame({"family": [f"F{each}" for each in family], "a": yes_no(a)})
    data["b"] = yes_no(rng.random(ROWS) < 0.2 + 0.5 * a)
    assert "kbr cannot tell about 1 rule" in str(discover(data, "given [family].[*]", unit="none"))


def test_sampling_weights_change_the_rates_and_add_no_evidence():
    rng = np.random.default_rng(0)
    data = pd.DataFrame({name: rng.choice(list("pqr"), 400) for name in "abcdef"})
    data["w"] = rng.integers(50, 400, 400)
    assert not discover(data, columns={"w": "sampling-weight"}).findings
    data["b"] = data.a.where(rng.random(400) < 0.6, data.b)
    (finding,) = discover(data, columns={"w": "sampling-weight"}).findings
    (condition,), (conclusion,) = finding.antecedent, finding.consequent
    rows = data[data[condition.attribute] == condition.value]
    hits = rows[conclusion.attribute] == conclusion.value
    assert (finding.count, finding.confidence) == (
        hits.sum(),
        pytest.approx(np.average(hits, weights=rows.w)),
    )


def test_in_a_long_list_items_that_all_go_together_share_an_entry(monkeypatch):
    data = pitfalls.set_sold_whole(np.random.default_rng(0)).data
    plain = discover(data).findings
    monkeypatch.setattr("kbr.discovery.untargeted.results._LONGEST_PLAIN_LIST", 1)
    result = discover(data)
    (entry,) = result.findings
    assert {item.value for item in entry.members} == set("stuvwxyz")
    assert set(map(str, (entry, *entry.variants))) == set(map(str, plain))
    assert "these all go together" in str(result)
