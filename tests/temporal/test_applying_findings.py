"""Findings about the cases of one log, measured in another."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr
from benchmarks import logs
from kbr.io.sequences.readers import read_sequences
from kbr.options.reading import ReadOptions
from kbr.temporal.histories import Histories, HistoryColumn
from kbr.temporal.landmarks import history_ends

START = pd.Timestamp("2024-01-01")


def log_of(cases):
    """A log from each case's pairs of an activity and an hour."""
    events = [(name, each, START + pd.Timedelta(hours=hour)) for name in cases for each, hour in cases[name]]
    return pd.DataFrame(events, columns=["case", "activity", "time"])


def ward(waits, dies):
    """Patients who wait so many hours for their drug. The first dies before it, and so never counts."""
    cases = {"early": [("admit", 0), ("death", 0.01), ("drug", 1)]}
    for number, wait in enumerate(waits):
        cases[f"P{number}"] = [("admit", 0), ("drug", wait), ("death" if dies(wait) else "leave", 500)]
    return log_of(cases)


OLD = ward(np.arange(1, 101) / 10, lambda wait: wait > 6)
# Left to itself, a search would measure these waits in minutes.
NEW_WAITS = np.r_[np.arange(1, 81) / 100, np.arange(20) + 7]


@pytest.fixture(scope="module")
def found():
    result = kbr.discover(OLD, target="death", until="drug")
    assert [each.antecedent[0].attribute for each in result.findings] == ["hours between admit and drug"]
    return result


@pytest.mark.parametrize("format", ["parquet", "csv", "jsonl", "xlsx"])
def test_saved_findings_keep_their_landmark(found, tmp_path, format):
    found.rules().write(saved := tmp_path / f"findings.{format}")
    retested = kbr.retest(saved, ward(NEW_WAITS, lambda wait: wait > 6))
    assert (retested.changes, retested.to_frame()["count"].tolist()) == (["held"], [20])
    assert kbr.verify(saved, None, data=OLD).agrees
    assert not kbr.verify(saved, None, data=ward(NEW_WAITS, lambda wait: wait > 6)).agrees


def test_findings_at_a_time_are_verified_and_score_cases_that_have_gone_quiet(tmp_path):
    log = logs.a_reminder_harms(np.random.default_rng(0), cases=600)
    result = kbr.discover(log, target="refund", until="2d")
    result.rules().write(saved := tmp_path / "findings.parquet")
    assert kbr.verify(saved, None, data=log).agrees
    assert kbr.retest(saved, log).changes == ["held"]
    assert len(kbr.score(saved, log[log["concept:name"] != "refund"]).to_frame()) > 590


def test_an_effect_that_has_gone_and_a_retest_of_a_retest(found):
    unrelated = ward(np.arange(1, 201) / 20, lambda wait: round(wait * 20) % 2)
    retested = kbr.retest(found, unrelated, old=OLD)
    assert retested.changes == ["gone"]
    assert kbr.retest(retested.rules, OLD).changes == ["stronger"]


def test_open_cases_are_scored_under_their_names(found):
    log = log_of(
        {"ann": [("admit", 0), ("drug", 9)], "bob": [("admit", 0)], "cyd": [("admit", 0), ("drug", 1)]}
    )
    scores = kbr.score(found, log)
    assert scores.to_frame().set_index("row").score.round().to_dict() == {"ann": 1, "cyd": 0}
    assert scores.quality == {}


def test_the_rows_of_a_finding_are_its_cases(found):
    new = ward(NEW_WAITS, lambda wait: wait > 25)
    assert kbr.rows(found.findings[0], new, until="drug").to_frame().row.tolist() == ["P99"]
    assert len(kbr.rows(str(found.findings[0]), new, until="drug", broken=True)) == 19
    with pytest.raises(kbr.InputError, match="give the --until"):
        kbr.rows(found.findings[0], new)
    with pytest.raises(kbr.OptionError, match="--until is for findings"):
        kbr.rows("each [admit] -> later [drug]", new, until="drug")


def test_findings_as_knowledge_need_the_landmark(found, tmp_path):
    found.rules().write(saved := tmp_path / "findings.kbr")
    assert kbr.retest(saved, OLD, until="drug").changes == ["held"]


def test_an_activity_that_the_new_log_lacks_is_named(found):
    retested = kbr.retest(found, OLD.replace({"admit": "arrive"}))
    assert retested.changes == ["unmeasured"]
    assert any("the log lacks them: admit" in note for note in retested.notes)


def test_a_wait_in_hours_needs_a_clock(found):
    with pytest.raises(kbr.InputError, match="needs dates or clock times"):
        kbr.retest(found, OLD.assign(time=(OLD.time - START).dt.total_seconds()))


ACTIVITIES = ["a", "b and c", "c", "head count"]
EVENTS = st.lists(st.tuples(st.sampled_from(ACTIVITIES), st.integers(0, 6)), min_size=1, max_size=6)


def cell_by_definition(column, events):
    hours = [[hour for each, hour in events if each == activity] for activity in column.activities]
    if column.kind == "length":
        return len(events)
    if column.kind in ("count", "occurrence"):
        return len(hours[0]) if column.kind == "count" else "yes" if hours[0] else "no"
    if not all(hours):
        return None
    (one, other), gap = column.activities, min(hours[1]) - min(hours[0])
    if column.kind == "wait":
        return abs(gap)
    return f"{one} before {other}" if gap > 0 else f"{other} before {one}" if gap else "together"


@given(st.lists(EVENTS, min_size=2, max_size=5))
def test_each_column_is_made_again_from_its_name(cases):
    cases = [{*events, ("stop", 4)} for events in cases]
    log = read_sequences(log_of({f"c{at}": sorted(each) for at, each in enumerate(cases)}), ReadOptions())
    histories = Histories(log, history_ends(log, "stop", None))
    for column in histories.telling_columns():
        assert HistoryColumn.called(column.name, log) == column
        expected = [cell_by_definition(column, [each for each in case if each[1] <= 4]) for case in cases]
        assert histories.cells(column).to_pylist() == expected
