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


def test_a_long_wait_is_found_with_its_cut():
    log = logs.a_long_wait_harms(np.random.default_rng(0))
    (finding,) = kbr.discover(log, target="death", until="antibiotic").findings
    (wait,) = finding.antecedent
    assert wait.attribute == "hours between admit and antibiotic"
    bounds = as_range(wait.value)
    assert float(bounds.high if finding.negated else bounds.low) == pytest.approx(2, abs=0.15)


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
