"""`retest` and `rows` give on a cluster what they give on one machine."""

import pandas as pd
import pytest

import kbr


@pytest.fixture
def parts(scheduler, examples, tmp_path, monkeypatch):
    """Each file is cut in two. Every further part would cost a task in each of dozens of passes."""
    monkeypatch.setattr("kbr.cluster.sources.BLOCK_BYTES", 40_000)
    frame = pd.read_csv(examples / "members-next.csv")
    (tmp_path / "parts").mkdir()
    for start in 0, 1000, 2000:
        frame[start : start + 1000].to_csv(tmp_path / "parts" / f"{start}.csv", index=False)
    return tmp_path / "parts"


def test_retest(scheduler, examples, parts):
    old, known = examples / "members.csv", examples / "members.kbr"
    for tested in kbr.mine(old, max_length=2), kbr.discover(old, known, target="[left].[yes]"), known:
        ours, theirs = (kbr.retest(tested, parts, scheduler=where).to_frame() for where in (None, scheduler))
        pd.testing.assert_frame_equal(ours, theirs)


@pytest.mark.parametrize("rule", [None, "[age].[30..33] -> [left].[no]", "[billing].[*] -> [payment].[*]"])
def test_rows(scheduler, examples, parts, rule):
    options = {"broken": True, "knowledge": examples / "members.kbr"}
    ours, theirs = (
        kbr.rows(rule, parts, scheduler=where, **options).to_frame() for where in (None, scheduler)
    )
    assert len(ours)
    pd.testing.assert_frame_equal(ours, theirs)


def test_a_check_names_the_same_cells(scheduler, examples, monkeypatch):
    monkeypatch.setattr("kbr.cluster.sources.BLOCK_BYTES", 15_000)
    known = kbr.parse_knowledge("[postcode].[*] -> [town].[*]\n[town].[*] -> [region].[*]")
    ours, theirs = (
        kbr.rows(None, examples / "orders.csv", knowledge=known, scheduler=where).to_arrow()
        for where in (None, scheduler)
    )
    assert len(ours)
    assert ours.to_pylist() == theirs.to_pylist()


def test_score(scheduler, examples, parts):
    found = kbr.discover(examples / "members.csv", target="[left].[yes]")
    ours, theirs = (kbr.score(found, parts, scheduler=where).to_frame() for where in (None, scheduler))
    pd.testing.assert_frame_equal(ours, theirs)
