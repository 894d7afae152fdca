"""The findings about an outcome that the owners of some well-known data would expect."""

import pandas as pd
import pytest

import kbr


def conditions(result):
    return [" & ".join(item.label for item in finding.antecedent) for finding in result.findings]


def test_titanic(data):
    result = kbr.discover(data / "tables/titanic.csv", target="survived=yes")
    assert conditions(result) == [
        "sex=Female",
        "class=3rd & sex=Female",
        "age=Child & class=2nd",
        "class=1st",
    ]
    assert [finding.negated for finding in result.findings] == [False, True, False, False]


def test_thyroid(data):
    first = kbr.discover(data / "tables/thyroid.csv", target="Class=primary_hypothyroid").findings[0]
    assert [item.label for item in first.antecedent] == ["FTI=..64", "TSH=5.9.."]
    assert (first.count, first.coverage, first.share) == (88, 93, pytest.approx(88 / 95))


def test_insurance(data):
    result = kbr.discover(data / "tables/insurance.csv", target="charges")
    assert conditions(result) == ["smoker=yes", "bmi=30.02.. & smoker=yes", "age=43.."]
    assert result.findings[1].mean == pytest.approx(41_600, abs=150)
    costly = kbr.discover(data / "tables/insurance.csv", target="[charges].[10000..]")
    assert costly.findings[conditions(costly).index("smoker=yes")].exact


def test_churn(data):
    found = conditions(kbr.discover(data / "tables/telco.csv", target="Churn=Yes"))
    assert set(found[:3]) == {"Contract=Month-to-month", "InternetService=Fiber optic", "tenure=..5"}
    assert not any("Paperless" in each and "&" in each for each in found)


def test_a_small_wide_table_gives_plain_effects(data):
    found = conditions(kbr.discover(data / "tables/attrition.csv", target="Attrition"))
    assert found[0] == "OverTime=Yes"
    assert sum("&" in each for each in found) <= 1


def test_the_three_kinds_of_leaver_come_first(data):
    result = kbr.discover(pd.read_csv(data / "tables/hr.csv").drop_duplicates(), target="left")
    assert conditions(result)[1] == "satisfaction_level=..0.11"
    assert sum(finding.share for finding in result.findings[:3]) > 0.88


def test_a_defined_item_in_baskets(data):
    knowledge = kbr.parse_knowledge("[beer] := [canned beer | bottled beer]")
    result = kbr.discover(data / "baskets/groceries.csv", knowledge, target="[beer]")
    raising = " ".join(str(finding) for finding in result.findings if not finding.negated)
    assert "liquor" in raising
    assert "red/blush wine" in raising


def test_an_odds_ratio_is_not_shown_beside_rates_that_it_seems_to_contradict(data):
    """High TSH all but settles this outcome, so the odds ratio of TT4 is huge though its rates are close."""
    result = kbr.discover(data / "tables" / "thyroid.csv", target="Class=compensated_hypothyroid")
    (finding,) = (each for each in result.findings if each.antecedent[0].attribute == "TT4")
    assert finding.odds_ratio > 100
    assert finding.observed < 5 * finding.baseline
    assert f"{finding.excess:.0f} more than expected.\n" in str(result)
