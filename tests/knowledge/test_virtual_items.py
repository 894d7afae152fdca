"""Blanks and parts of dates in the knowledge, as one who copies a finding meets them."""

import numpy as np
import pandas as pd
import pytest

import kbr
from kbr.core.date_parts import DatePart
from kbr.render.report.finding_marks import lines_for_finding

ROWS = 3000


@pytest.fixture(scope="module")
def people():
    random = np.random.default_rng(0)
    days = pd.Timestamp("2022-01-01") + pd.to_timedelta(random.integers(0, 1095, ROWS), "D")
    frame = pd.DataFrame(
        {
            "day": days,
            "income": np.where(random.random(ROWS) < 0.15, np.nan, random.integers(20, 90, ROWS)),
            "town": random.choice(["a", "b", "c", None], ROWS),
            "plan": random.choice(["p", "q"], ROWS),
            "age": random.integers(18, 80, ROWS),
        }
    )
    log_odds = -2.5 + 2 * frame.income.isna() + 1.8 * days.month.isin([6, 7, 8])
    log_odds += 2.5 * (frame.town.isna() & (frame.plan == "p"))
    log_odds += 2.5 * ((frame.age > 50) & (days.day_of_week >= 5))
    return frame.assign(y=np.where(random.logistic(size=ROWS) < log_odds, "yes", "no"))


@pytest.fixture(scope="module")
def found(people):
    result = kbr.discover(people, target="y")
    assert {str(each).removesuffix(" -> [y].[yes]") for each in result.findings} == {
        "[income].[?]",
        "[day (month)].[Jun..Aug]",
        "[plan].[p], [town].[?]",
        "[age].[51..], [day (weekday)].[Sat..Sun]",
    }
    return result


def codes(text, data=None):
    return [each.code for each in kbr.check(kbr.parse_knowledge(text), data=data).diagnostics]


@pytest.mark.parametrize(("arrow", "expected"), [("~", []), ("->", ["set-aside"] * 4)])
def test_copied_findings_are_known(people, found, arrow, expected):
    text = "\n".join(map(str, found.findings)).replace("->", arrow)
    result = kbr.discover(people, kbr.parse_knowledge(text), target="y")
    assert not result.findings
    assert [result.why(each).status for each in found.findings] == ["known"] * 4
    assert codes(text, people) == expected


def test_a_mark_makes_just_its_own_finding_known(people, found):
    for marked in found.findings:
        text = "\n".join(lines_for_finding(marked, found.run))
        left = kbr.discover(people, kbr.parse_knowledge(text), target="y").findings
        assert set(map(str, left)) == {str(each) for each in found.findings if each is not marked}
        assert not codes(text, people)


def test_saved_findings_about_a_blank_are_known_though_one_holds_only_beside_the_other(people, tmp_path):
    first = kbr.discover(people, target="[town].[?]")
    first.rules().write(path := tmp_path / "found.kbr")
    assert "[plan].[q] -> [town].[?]  # finding among like rows" in path.read_text()
    assert not kbr.discover(people, path, target="[town].[?]").findings


def test_a_copied_finding_that_concludes_a_range_gets_its_fix(people):
    (error,) = kbr.check(kbr.parse_knowledge("[y].[yes] -> [age].[51..]"), data=people).diagnostics
    assert (error.code, error.fix.title) == ("range-on-right", "Write ~")


@pytest.mark.parametrize(
    ("condition", "rows_of"),
    [
        ("[income].[?]", lambda frame: frame.income.isna()),
        ("not [town].[?]", lambda frame: frame.town.notna()),
        ("[town].[a | ?]", lambda frame: ~frame.town.isin(["b", "c"])),
        ("[day (month)].[Nov..Feb]", lambda frame: frame.day.dt.month.isin([11, 12, 1, 2])),
        ("not [Day (Weekday)].[sat..]", lambda frame: frame.day.dt.day_of_week < 5),
    ],
)
def test_laws_definitions_and_rows_count_the_same_rows(people, condition, rows_of):
    rows = rows_of(people)
    hits = (rows & (people.y == "yes")).sum()
    law = kbr.parse_knowledge(f"{condition} -> [y].[yes]")
    (effect,) = kbr.check(law, data=people).effects
    assert np.sum([(part.coverage, part.hits) for part in effect.parts], axis=0).tolist() == [
        rows.sum(),
        hits,
    ]
    assert len(kbr.rows(law, people)) == hits
    defining = kbr.parse_knowledge(f"[it] := {condition}\n[it] -> [y].[yes]")
    (part,) = kbr.check(defining, data=people).effects[1].parts
    assert (part.coverage, part.hits) == (rows.sum(), hits)


def test_a_defined_part_of_a_date_is_no_news_about_that_date(people):
    summer = kbr.parse_knowledge("[summer] := [day (month)].[Jun..Aug]")
    findings = list(map(str, kbr.discover(people[["day", "y"]], summer).findings))
    assert [each for each in findings if "[summer]" in each and "[y]" in each]
    assert not [each for each in findings if "[summer]" in each and "[day]" in each]


def test_a_law_may_conclude_a_blank_which_is_no_value():
    frame = pd.DataFrame({"job": ["none"] * 20 + ["clerk"] * 20, "firm": [None] * 20 + ["x", "y"] * 10})
    frame["paid"] = "yes"
    text = "[job].[none] -> [firm].[?]\n[firm].[*] -> [paid].[yes]"
    (part,) = kbr.check(kbr.parse_knowledge(text), data=frame, layout="table").effects[0].parts
    assert (part.coverage, part.hits) == (20, 20)
    kept = kbr.prune(frame, kbr.parse_knowledge(text), layout="table").kept
    assert "[job].[none] -> [paid].[yes]" in list(map(str, kept))


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ("[day (month)].[Juli] ~ [y].[yes]", "unknown-value"),
        ("[day (month)].[*] ~ [y].[yes]", "unknown-value"),
        ("[age (month)].[Jul] ~ [y].[yes]", "unknown-attribute"),
        ("[incme].[?] ~ [y].[yes]", "unknown-attribute"),
        ("given [day (weekday)].[Sat..Sun]", "unknown-item"),
        ("[day (month)].[Jun..Aug] ~ [y].[no]", "surprise"),
    ],
)
def test_a_mistake_still_gets_its_warning(people, text, code):
    assert codes(text, people) == [code]


def test_a_month_does_not_contradict_a_range_that_holds_it():
    assert not codes("[a] -> [day (month)].[Jul]\n[a] -> [day (month)].[Jun..Aug]")
    assert codes("[a] -> [day (month)].[Jul]\n[a] -> [day (month)].[Jan]")


def test_the_parts_of_a_date_are_those_of_the_calendar():
    moments = pd.date_range("1969-01-01", "1972-01-01", freq="37h")
    seconds = (moments - pd.Timestamp(0)).total_seconds().to_numpy()
    for unit, expected in {
        "month": moments.month - 1,
        "weekday": moments.day_of_week,
        "hour": moments.hour,
    }.items():
        assert DatePart("day", unit).numbers_of(seconds).tolist() == expected.tolist()
