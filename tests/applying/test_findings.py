"""Findings with their own cuts, blanks, dates and numeric outcomes, in `retest`, `rows` and `score`."""

from io import StringIO

import numpy as np
import pandas as pd
import pytest

import kbr

ROWS = 3000
PLANTED = {
    "cut": lambda table: table.dose >= 61,
    "window": lambda table: table.dose.between(40, 60),
    "blank": lambda table: table.income.isna(),
    "month": lambda table: table.day.str[5:7].isin(["06", "07", "08"]),
}


def patients(kind, seed, strength=1.0):
    """One planted group raises `ill` and `cost`, and a vaccine lowers both."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(
        {
            "dose": random.integers(100, size=ROWS),
            "income": np.where(random.random(ROWS) < 0.2, np.nan, random.integers(900, size=ROWS)),
            "day": (np.datetime64("2021-01-01") + random.integers(3 * 365, size=ROWS)).astype(str),
            "jab": np.where(random.random(ROWS) < 0.3, "yes", "no"),
        }
    )
    effect = 2 * strength * PLANTED[kind](table) - 1.5 * (table.jab == "yes")
    ill = np.where(random.logistic(size=ROWS) < effect - 1.5, "yes", "no")
    return table.assign(ill=ill, cost=(100 + 10 * effect + random.normal(0, 10, ROWS)).round(2))


def found_in(kind, outcome):
    table = patients(kind, seed=0).drop(columns="cost" if outcome == "ill" else "ill")
    return kbr.discover(table, target="[ill].[yes]" if outcome == "ill" else "cost")


@pytest.fixture(
    scope="module", params=[("cut", "ill"), ("window", "cost"), ("blank", "ill"), ("month", "cost")]
)
def case(request):
    return request.param[0], found_in(*request.param)


@pytest.mark.parametrize("format", ["parquet", "csv", "jsonl", "xlsx", "kbr"])
def test_findings_hold_until_their_effect_is_removed(case, format, tmp_path):
    kind, found = case
    found.rules().write(saved := tmp_path / f"found.{format}")
    assert kbr.retest(saved, patients(kind, seed=1)).changes == ["held", "held"]
    is_jab = ["[jab]" in str(finding) for finding in found.findings]
    changes = kbr.retest(saved, patients(kind, seed=1, strength=0)).changes
    assert changes == ["held" if each else "gone" for each in is_jab]


def test_the_same_data_give_the_same_figures(case):
    kind, found = case
    frame = kbr.retest(found, patients(kind, seed=0)).to_frame()
    assert frame["count"].tolist() == [finding.count for finding in found.findings]
    assert frame.effect.tolist() == pytest.approx([finding.effect for finding in found.findings], rel=0.02)
    assert frame.expected.tolist() == pytest.approx(
        [finding.expected for finding in found.findings], rel=0.02
    )


def test_the_results_of_a_retest_can_be_retested(case, tmp_path):
    kind, found = case
    kbr.retest(found, patients(kind, seed=1)).write(tmp_path / "later.parquet")
    assert kbr.retest(tmp_path / "later.parquet", patients(kind, seed=2)).changes == ["held", "held"]


def test_a_shift_in_a_mean_can_grow_or_turn(tmp_path):
    found = found_in("cut", "cost").rules().only("[dose].[*] ->")
    assert kbr.retest(found, patients("cut", 1, strength=2)).changes == ["stronger"]
    found.write(tmp_path / "found.kbr")
    for saved in found, tmp_path / "found.kbr":
        assert kbr.retest(saved, patients("cut", 1, strength=-1)).changes == ["gone"]


def test_a_mean_that_moves_everywhere_is_reported_by_itself():
    table = patients("cut", 1)
    result = kbr.retest(found_in("cut", "cost"), table.assign(cost=table.cost + 50))
    assert result.changes == ["held", "held"]
    assert result.summary.startswith("The mean of cost rose from 103")


@pytest.mark.filterwarnings("error::kbr.KbrWarning")
def test_a_finding_has_its_rows(case):
    kind, found = case
    table = patients(kind, seed=0)
    for finding in found.findings:
        assert len(kbr.rows(finding, table)) == len(kbr.rows(str(finding), table)) == finding.count
    (planted,) = (finding for finding in found.findings if "[jab]" not in str(finding))
    either = kbr.rows(planted, table).mask | kbr.rows(planted, table, broken=True).mask
    assert np.mean(either == PLANTED[kind](table)) > 0.98


def test_a_dependency_is_not_taken_for_a_finding_about_a_number():
    table = pd.DataFrame({"zip": ["N1"] * 3, "town": ["London", "London", "Lodnon"], "fare": [2.5, 2.5, 9.5]})
    assert kbr.rows("[zip].[N1] -> [town].[*]", table).mask.tolist() == [True, True, False]
    assert kbr.rows("[zip].[*] -> [fare].[*]", table).mask.tolist() == [True, True, False]
    assert kbr.rows("[zip].[N1] -> [fare].[*]", table, broken=True).mask.tolist() == [False, False, True]


def test_scores_are_the_planted_rates_or_means(case, tmp_path):
    kind, found = case
    found.rules().write(tmp_path / "found.parquet")
    table = patients(kind, seed=1).drop(columns=["ill", "cost"])
    result = kbr.score(tmp_path / "found.parquet", table)
    frame, is_planted, has_jab = result.to_frame(), PLANTED[kind](table), table.jab == "yes"
    effect = 2 * is_planted - 1.5 * has_jab
    if found.findings[0].is_numeric:
        assert np.abs(frame.score - (100 + 10 * effect)).mean() < 1
    else:
        assert np.abs(frame.score - 1 / (1 + np.exp(1.5 - effect))).mean() < 0.03
    assert frame.score.tolist() == kbr.score(found, table).to_frame().score.tolist()
    assert [any("[jab]" in text for text in held) for held in frame.findings] in (
        has_jab.tolist(),
        (~has_jab).tolist(),
    )
    assert not result.quality


def test_the_quality_of_scores_follows_its_definition():
    table = patients("cut", seed=1)[:400]
    table.loc[::5, "ill"] = None
    result = kbr.score(found_in("cut", "ill"), table)
    known = result.to_frame()[table.ill.notna()]
    cases, others = (known.score[known.ill == value].to_numpy() for value in ("yes", "no"))
    pairs = np.sign(cases[:, None] - others)
    (quality,) = result.quality.values()
    assert (quality.rows, quality.observed) == (320, pytest.approx(len(cases) / 320))
    assert quality.auc == pytest.approx((1 + pairs.mean()) / 2)
    shared_among_ties = (known.ill == "yes").groupby(known.score).transform("mean")
    assert quality.observed_at_the_top == pytest.approx(
        shared_among_ties[known.score.nlargest(32).index].mean()
    )
    assert f"{quality.auc:.0%} of pairs" in result.summary


def test_score_on_the_command_line(run_kbr):
    found = found_in("cut", "ill").rules()
    found.write("found.parquet")
    found.write("found.csv")
    table = patients("cut", seed=1)[:3].drop(columns="ill")
    table.to_csv("new.csv", index=False)
    frame = pd.read_csv(
        StringIO(run_kbr("score", "found.parquet", "--data", "new.csv", "--format", "csv").stdout)
    )
    assert list(frame) == ["row", *table, "score", "findings"]
    assert "only Parquet keeps it" in run_kbr("score", "found.csv", "--data", "new.csv").stderr
    table.drop(columns="dose").to_csv("new.csv", index=False)
    assert "lacks the column dose" in run_kbr("score", "found.parquet", "--data", "new.csv").stderr


def test_a_respelled_condition_is_named_in_scores():
    table = patients("cut", seed=1)
    summary = kbr.score(found_in("cut", "ill"), table.assign(jab=table.jab.str[0].str.upper())).summary
    assert "It may now be spelled [jab]." in summary


def test_baskets_are_scored(examples):
    found = kbr.discover(examples / "baskets.csv", target="[tonic]")
    with_limes, without = kbr.score(found, [["limes", "bread"], ["jam", "bread"]]).to_frame().score
    assert with_limes > 2 * without


def test_a_column_that_gives_the_outcome_away_scores_only_if_nothing_else_does():
    table = patients("cut", seed=0).drop(columns="cost")
    table["ward"] = table.ill.map({"yes": "a", "no": "b"})
    result = kbr.score(kbr.discover(table, target="[ill].[yes]"), table.drop(columns=["ward", "ill"]))
    assert "The scores leave out [ward].[a]" in result.summary
    assert result.to_frame().score[table.dose >= 61].mean() > 0.4
    alone = kbr.score(kbr.discover(table[["ward", "ill"]], target="[ill].[yes]"), table[["ward"]])
    assert alone.to_frame().score.round().tolist() == (table.ill == "yes").astype(float).tolist()
    assert "leave out" not in alone.summary


def test_an_emptied_column_is_named_and_changes_no_verdict():
    found, emptied = found_in("cut", "ill"), patients("cut", seed=1).assign(dose=None)
    result = kbr.retest(found, emptied)
    assert result.changes == ["unmeasured", "unmeasured"]  # One has it as a condition, and one allows for it.
    for summary in result.summary, kbr.score(found, emptied).summary:
        assert "No row has a value in dose." in summary


def test_a_definition_needs_its_columns(tmp_path):
    table, known = (
        patients("cut", seed=0).drop(columns="ill"),
        kbr.parse_knowledge("[dear] := [cost].[110..]"),
    )
    kbr.discover(table, known, target="[dear]").rules().write(saved := tmp_path / "found.parquet")
    assert kbr.score(saved, table).quality
    assert not kbr.score(saved, table.drop(columns="cost")).quality
    with pytest.raises(kbr.InputError, match="lacks the column cost"):
        kbr.retest(saved, table.drop(columns="cost"))


def test_a_comparison_is_saved_with_the_findings(tmp_path):
    known = kbr.parse_knowledge("[over] := [cost].[*] > [limit].[*]")
    old, new = (
        patients("cut", seed).drop(columns="ill").assign(limit=110 + np.arange(ROWS) % 2) for seed in (0, 1)
    )
    kbr.discover(old, known, target="[over]").rules().write(saved := tmp_path / "found.parquet")
    assert kbr.retest(saved, new).changes == ["held", "held"]


def test_large_data_do_not_differ_from_themselves(data):
    """Findings without a target are estimated in strata, and retested by a regression."""
    baskets = [line.split(",") for line in (data / "baskets" / "groceries.csv").read_text().splitlines()] * 5
    assert set(kbr.retest(kbr.discover(baskets, max_length=2).rules()[:20], baskets).changes) == {"held"}
