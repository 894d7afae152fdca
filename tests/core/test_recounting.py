"""Saved rules are shown with the figures of the data that they are given with."""

from pathlib import Path

import pandas as pd
import pytest

import kbr

OLD = [["tea", "jam"]] * 3 + [["tea"], ["bun"]]
NEW = [["tea", "jam"], ["tea"], ["tea"], ["tea"], ["jam"]]
KNOWN = kbr.parse_knowledge("[jam] -> [jam]")

pytestmark = pytest.mark.filterwarnings("ignore::kbr.KbrWarning")


@pytest.fixture(params=["csv", "parquet", "pmml", "spmf"])
def saved(request, tmp_path):
    path = tmp_path / f"rules.{request.param}"
    kbr.mine(OLD, min_count=3, confidence=0.7).only("[tea] ->").write(path)
    return path


def test_other_data_give_their_own_figures(saved):
    kept = kbr.prune(saved, KNOWN, data=NEW).kept
    row = kept.to_frame().iloc[0]
    assert (row["count"], row["confidence"], row["old_count"], row["old_confidence"]) == (1, 0.25, 3, 0.75)
    assert "Columns called old_" in kept.notes[-1]
    assert not len(kbr.prune(saved, KNOWN, data=NEW, confidence=0.5).kept)


def test_the_same_data_change_nothing(saved):
    assert kbr.prune(saved, KNOWN, data=OLD).kept.notes == ()


def test_every_command_shows_the_new_figures(run_kbr, saved, tmp_path):
    (tmp_path / "new.txt").write_text("\n".join(map(" ".join, NEW)))
    (tmp_path / "known.kbr").write_text("[jam] -> [jam]")
    common = ["--data", "new.txt", "-k", "known.kbr"]
    for command in (["prune", saved], ["why", "[tea] -> [jam]", "--rules", saved]):
        shown = run_kbr(*command, *common).stdout
        assert "0.25" in shown or "25%" in shown


def test_a_second_recount_keeps_the_last_figures(saved, tmp_path):
    kbr.prune(saved, KNOWN, data=NEW).kept.write(tmp_path / "again.parquet")
    row = kbr.prune(tmp_path / "again.parquet", KNOWN, data=OLD).kept.to_frame().iloc[0]
    assert (row["confidence"], row["old_confidence"]) == (0.75, 0.25)


def test_rounded_figures_and_her_own_frame_stay():
    frame = pd.DataFrame({"antecedents": [{"jam"}], "consequents": [{"tea"}], "lift": [1.25], "support": 0.6})
    assert kbr.prune(frame, KNOWN, data=NEW).kept.to_mlxtend().equals(frame)
    rounded = frame.assign(lift=1.17, support=0.43)
    assert kbr.prune(rounded, KNOWN, data=[*OLD, ["tea"], ["tea"]]).kept[0].lift == 1.17


def test_a_rule_that_the_data_cannot_measure_shows_no_figure(saved):
    assert kbr.prune(saved, KNOWN, data=[["tea"], ["bun"]]).kept[0].confidence is None


def test_an_audit_of_format_1_is_replayed_with_the_saved_figures(run_kbr):
    stored = Path(__file__).parent / "stored"
    inputs = ["--rules", stored / "rules.csv", "--data", stored / "new.txt"]
    result = run_kbr("verify", stored / "audit-format-1.jsonl", *inputs)
    assert result.exit_code == 0, result.output
    assert "counts and measures are right" in result.output
