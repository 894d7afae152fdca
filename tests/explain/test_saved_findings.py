"""`kbr verify` on the findings of `kbr discover`."""

import csv
import re
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import kbr

pytestmark = pytest.mark.filterwarnings("ignore::kbr.KbrWarning")

STORED = Path(__file__).parent / "stored"  # written with Parquet format 2


@pytest.fixture
def gym(tmp_path):
    """Older members leave more and referred ones less. Members on the pro plan spend more."""
    random, size = np.random.default_rng(1), 600
    age, referred, pro = random.integers(20, 70, size), random.random(size) < 0.4, random.random(size) < 0.5
    left = random.random(size) < 0.05 + 0.4 * (age > 43) + 0.4 * ~referred
    columns = {
        "age": age,
        "referred": np.where(referred, "friend", "none"),
        "plan": np.where(pro, "pro", "basic"),
        "spend": (random.normal(30, 10, size) + 40 * pro).round(1),
        "left": np.where(random.random(size) < 0.1, "", np.where(left, "yes", "no")),
    }
    pd.DataFrame(columns).to_csv(tmp_path / "gym.csv", index=False)
    return tmp_path / "gym.csv"


@pytest.mark.parametrize(
    ("target", "suffix"), [("left=yes", "csv"), ("left=yes", "xlsx"), ("spend", "parquet"), (None, "jsonl")]
)
def test_honest_findings_hold(run_kbr, gym, target, suffix):
    saved = f"findings.{suffix}"
    assert run_kbr("discover", gym, *(["--target", target] if target else []), "-o", saved).exit_code == 0
    run = run_kbr("verify", saved, "--data", gym)
    assert (run.exit_code, run.stdout.count("  Checked "), "NOT" in run.stdout) == (0, 3, False)


def test_each_column_is_checked(gym, tmp_path):
    saved = tmp_path / "findings.csv"
    kbr.discover(gym, target="left=yes").rules().write(saved)
    header, first, *others = csv.reader(saved.read_text().splitlines())
    for column, (name, cell) in enumerate(zip(header, first, strict=True)):
        other = {"true": "false", "false": "true"}.get(cell, "[plan].[pro]")
        if re.fullmatch(r"-?[\d.]+(e-?\d+)?", cell):
            other = str(int(cell) - 1) if cell.isdigit() else str(float(cell) * 0.99)
        with saved.open("w", newline="") as file:
            csv.writer(file).writerows([header, [*first[:column], other, *first[column + 1 :]], *others])
        assert not kbr.verify(saved, None, data=gym, target="left=yes").agrees, name


def test_a_finding_that_the_knowledge_states_does_not_hold(gym):
    found = kbr.discover(gym, target="spend")
    assert kbr.verify(found, None, data=gym).agrees
    verification = kbr.verify(found, kbr.parse_knowledge("[plan].[*] ~ [spend].[*]"), data=gym)
    assert "is not found again: its status is known" in verification.disagreements[0]


def test_what_is_left_out_or_added_is_said(gym):
    frame = kbr.discover(gym, target="left=yes").to_frame()
    text = str(kbr.verify(frame[:1].assign(profit=1), None, data=gym))
    assert ("hold." in text, "LEAVES OUT 1 finding" in text, "write them: profit" in text) == (True,) * 3


def test_findings_need_their_data(gym):
    with pytest.raises(kbr.OptionError, match="Give --data"):
        kbr.verify(kbr.discover(gym, target="spend"), None)


@pytest.mark.parametrize("name", ["targeted.csv", "untargeted.parquet"])
def test_findings_of_an_earlier_search_are_checked_as_far_as_they_can_be(examples, name):
    data, knowledge = examples / "members.csv", kbr.read_knowledge(examples / "members.kbr")
    assert kbr.verify(STORED / name, knowledge, data=data).agrees
    assert not kbr.verify(STORED / name, knowledge, data=examples / "members-next.csv").agrees
    stated = kbr.parse_knowledge("[club].[Harbour], [time].[evening] ~ [left].[yes]")
    assert "its status is known" in str(kbr.verify(STORED / name, knowledge + stated, data=data))
