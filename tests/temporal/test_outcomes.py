"""`discover` on a log: what in a case's history goes with its outcome."""

from pathlib import Path

import numpy as np
import pytest

import kbr
from benchmarks import logs
from kbr.core.intervals import as_range

INPUTS = Path(__file__).parent / "inputs"


@pytest.mark.parametrize(("make", "target", "until"), logs.NOTHING_TO_FIND)
def test_neither_later_events_nor_length_predict_the_outcome(make, target, until):
    result = kbr.discover(make(np.random.default_rng(0)), target=target, until=until)
    assert result.findings == ()
    assert result.outcomes[0].rows > 500


@pytest.mark.parametrize("until", ["antibiotic", "4h"])
def test_a_long_wait_is_found_with_its_cut(until):
    log = logs.a_long_wait_harms(np.random.default_rng(0))
    (finding,) = kbr.discover(log, target="death", until=until).findings
    (wait,) = finding.antecedent
    assert wait.attribute == "hours between admit and antibiotic"
    bounds = as_range(wait.value)
    assert float(bounds.high if finding.negated else bounds.low) == pytest.approx(2, abs=0.15)


@pytest.mark.parametrize("until", ["ship", "2d"])
def test_an_optional_activity_is_not_mistaken_for_length(until):
    log = logs.a_reminder_harms(np.random.default_rng(0))
    (finding,) = kbr.discover(log, target="refund", until=until).findings
    assert str(finding) == "[remind].[yes] -> [refund].[yes]"


def test_an_order_that_is_never_seen_again_still_counts(examples):
    result = kbr.discover(examples / "shop-log.csv", target="refund", until="2d")
    assert (result.findings, result.outcomes[0].rows) == ((), 400)
    assert "copies" not in str(result)


def test_who_is_at_risk_at_a_time():
    at_risk = [[(0, "admit"), (1, "test")], [(0, "admit"), (9, "home")], [(0, "admit"), (10, "death")]]
    at_risk.append([(0, "admit"), (1, "test"), (2, "test"), (8, "death")])
    ended, dead, recent = [(0, "admit"), (4, "home")], [(0, "admit"), (4, "death")], [(7, "admit")]
    log = logs.frame_of([*at_risk, *[ended] * 10, dead, recent])
    result = kbr.discover(log, target="death", until="4h")
    assert result.outcomes[0].rows == len(at_risk)
    notes = result.run.readings[0].notes
    assert "Left out 10 cases that had ended by then, with [home]." in notes
    assert "Left out 1 case that began less than 4h before the log ends." in notes
    with pytest.raises(kbr.InputError, match="14 cases that began less than 2d before the log ends"):
        kbr.discover(log[log["concept:name"] != "death"], target="test", until="2d")


def test_a_log_without_times_has_no_landmark_in_time():
    with pytest.raises(kbr.InputError, match=r"--until 2d.*name an activity"):
        kbr.discover(
            logs.a_reminder_harms(np.random.default_rng(0), cases=20).drop(columns="time:timestamp"),
            target="refund",
            until="2d",
        )


@pytest.mark.parametrize("until", ["3h", "scan"])
def test_a_column_that_is_filled_in_by_the_landmark_is_no_longer_to_come(until):
    early, late = ([(0, "admit"), (hour, "test"), (3, "scan"), (6, "note")] for hour in (1, 5))
    log = logs.frame_of([early] * 6 + [late] * 4, result=["good", "bad"] * 5)
    assert kbr.discover(log, target="result=bad", until=until).outcomes[0].rows == 10
    log["result"] = log.result.where(log["concept:name"] == "test")
    assert kbr.discover(log, target="result=bad", until=until).outcomes[0].rows == 4


def test_the_order_of_two_pages():
    (finding,) = kbr.discover(INPUTS / "visits-bought.csv", target="bought=yes", until="end").findings
    assert finding.antecedent[0].value == "price before demo"
    assert (finding.count, finding.coverage, finding.expected) == (10, 10, pytest.approx(0, abs=0.01))


def test_six_cases_prove_nothing():
    result = kbr.discover(INPUTS / "six-cases.csv", target="case:channel=web", until="end")
    assert (result.findings, result.outcomes[0].rows) == ((), 6)


@pytest.mark.parametrize(
    ("name", "outcomes", "is_too_few"),
    [
        ("six-cases.csv", "a column of the case (case:channel, case:office).", True),
        ("xes-names.csv", "an activity (appeal, pay), or a column of the case (article).", False),
    ],
)
def test_without_a_target_it_says_what_it_can_do(run_kbr, name, outcomes, is_too_few):
    result = run_kbr("discover", INPUTS / name)
    assert result.exit_code == 2
    assert all(word in result.stderr for word in ("--target", "kbr suggest", "--layout table", outcomes))
    assert ("too few to prove anything" in result.stderr) == is_too_few


def test_it_asks_for_a_landmark_and_each_choice_works():
    log = logs.a_long_wait_harms(np.random.default_rng(0), cases=100)
    with pytest.raises(kbr.InputError, match="--until") as asked:
        kbr.discover(log, target="death")
    assert len(asked.value.choices) > 1
    for choice in asked.value.choices:
        assert kbr.discover(log, target="death", **choice.options).outcomes[0].rows
    with pytest.raises(kbr.OptionError, match="consequences"):
        kbr.discover(log, target="death", until="end")


def test_a_wait_names_its_activities_in_their_usual_order(examples):
    """The landmark `ship` is commoner than `pay` among the cases that count, but comes after it."""
    result = kbr.discover(examples / "shop-log.csv", target="refund", until="ship")
    assert "[days between pay and ship]" in str(result)


def test_a_finding_on_a_column_without_a_time_is_marked(data):
    """The diagnosis stands on the first row of each case, though it was made later."""
    options = {"target": "Admission IC", "until": "IV Antibiotics"}
    log = data / "sequences" / "sepsis.csv.gz"
    assert "does not say when Diagnose and Hypotensie were settled" in str(kbr.discover(log, **options))
    assert "Diagnose" not in str(kbr.discover(log, ignore="Diagnose", **options))


def test_a_finding_on_the_history_is_not_marked(examples):
    assert "settled" not in str(kbr.discover(examples / "shop-log.csv", target="refund", until="ship"))
