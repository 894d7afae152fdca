"""The report of findings about an outcome, against figures that are counted here from the rows."""

import re

import numpy as np
import pandas as pd
import pytest

import kbr
from tests.render.report.reading import payload_in, text_of


@pytest.fixture(scope="module")
def customers():
    """They leave more from the age of 50 and on the monthly plan, and less if referred. Summer costs more."""
    random, size = np.random.default_rng(0), 3_000
    table = pd.DataFrame(
        {
            "age": random.integers(18, 80, size),
            "plan": random.choice(["monthly", "yearly", "family"], size),
            "referred": random.choice(["yes", "no"], size, p=[0.2, 0.8]),
            "joined": pd.Timestamp("2021-01-01") + pd.to_timedelta(random.integers(0, 1_095, size), "D"),
        }
    )
    log_odds = -2 + 2 * (table.age >= 50) + 1.5 * (table.plan == "monthly") - 2 * (table.referred == "yes")
    table["left"] = np.where(random.random(size) < 1 / (1 + np.exp(-log_odds)), "yes", "no")
    table["cost"] = (random.normal(100, 10, size) + 40 * table.joined.dt.month.between(6, 8)).round(2)
    return table


def report_of(result, tmp_path):
    result.to_html(tmp_path / "report.html")
    return tmp_path / "report.html"


def test_the_opening_and_the_cards_of_a_yes_or_no_outcome(customers, tmp_path):
    path = report_of(kbr.discover(customers, target="left"), tmp_path)
    text, left = text_of(path), customers.left == "yes"
    old, monthly, referred = customers.age >= 50, customers.plan == "monthly", customers.referred == "yes"
    assert (
        f"what goes with left = yes. In all, {left.sum():,} of 3,000 rows have it ({left.mean():.0%})" in text
    )
    covered = old | monthly
    assert (
        f"hold {covered.mean():.0%} of the rows and {(covered & left).sum() / left.sum():.0%} of those"
        in text
    )
    assert f"{(old & left).sum():,} of {old.sum():,} rows with age 50 or more have left = yes" in text
    assert f"it shares {(old & monthly).sum():,} with finding 1" in text

    # A finding that lowers the outcome gives the outcome's own counts and range.
    card = text.partition("referred yes → less often left yes")[2]
    assert f"{(referred & left).sum():,} of {referred.sum():,} rows with referred = yes have left" in card
    low, high = map(int, re.search(r"likely between (\d+)% and (\d+)%", card).groups())
    assert low < 100 * left[referred].mean() < high
    assert "fewer with this outcome than like rows" in card


def test_the_plot_of_a_number_has_its_cut_between_the_bars(customers, tmp_path):
    page = report_of(kbr.discover(customers, target="left"), tmp_path).read_text(encoding="utf-8")
    plot = page.partition('<figure class="profile">')[2].partition("</figure>")[0]
    bars = re.findall(r'<rect class="(\w*)" x="([\d.]+)%".*?height="([\d.]+)%"', plot)
    inside, outside = ([bar for bar in bars if bar[0] == kind] for kind in ("inside", ""))
    assert min(float(height) for *_, height in inside) > max(float(height) for *_, height in outside)
    assert re.search(r'<text x="([\d.]+)%"[^>]*>(\d+)<', plot).groups() == (inside[0][1], "50")


def test_a_search_finds_a_range_as_the_page_spells_it(browser, customers, tmp_path):
    page = browser.open(report_of(kbr.discover(customers, target="left"), tmp_path).as_uri())
    for typed in ["age 50 or more", "age >= 50"]:
        page.type("#findings [name=search]", "age >= 51")
        page.shows(".finding:not([hidden])", [])
        page.type("#findings [name=search]", typed, " -> left = yes")
        page.shows(".finding:not([hidden]) h3 a", ["age 50 or more → more often left yes"])


def test_a_numeric_outcome_is_told_in_averages(customers, tmp_path):
    text = text_of(report_of(kbr.discover(customers, target="cost"), tmp_path))
    summer = customers.cost[customers.joined.dt.month.between(6, 8)]
    assert f"Over all 3,000 rows, it averages {customers.cost.mean():.1f}" in text
    mean = re.search(
        rf"In the {len(summer)} rows with joined \(month\) Jun to Aug, cost averages ([\d.]+)", text
    )
    assert float(mean[1]) == pytest.approx(summer.mean(), abs=0.05)
    assert f"holds {summer.sum() / customers.cost.sum():.0%} of the total" in text


@pytest.mark.parametrize("target", ["left", "cost", "[cost].[125..]"])
def test_what_is_marked_is_no_finding_next_time(customers, tmp_path, target):
    result = kbr.discover(customers, target=target)
    lines = payload_in(report_of(result, tmp_path))["markLines"][: len(result.findings)]
    assert lines
    assert kbr.discover(customers, kbr.parse_knowledge("\n".join(lines)), target=target).findings == ()
