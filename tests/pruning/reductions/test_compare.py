"""`kbr compare` says what the separate runs would."""

import json
import subprocess
import sys
from xml.etree import ElementTree

import pytest

import kbr
from kbr.pruning.reductions.chain import REDUCTIONS


@pytest.fixture(scope="module")
def loans(examples):
    rules = kbr.mine(examples / "loans.csv", support=0.15, confidence=0.75)
    return rules, kbr.read_knowledge(examples / "loans.kbr") + kbr.parse_knowledge(
        "[balance].[high] -> [loan].[yes]"
    )


def run(examples, *arguments):
    loans = [
        examples / "loans.csv",
        "-k",
        examples / "loans.kbr",
        "--support",
        "0.15",
        "--confidence",
        "0.75",
    ]
    command = [sys.executable, "-m", "kbr", "compare", *loans, *arguments]
    return subprocess.run(command, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("options", [{"trust": True}, {"min_improvement": 0.25}, {"criterion": "algorithm1"}])
def test_each_trial_is_a_run_of_prune(loans, options):
    rules, knowledge = loans
    trials = kbr.compare(rules, knowledge, reduce=["lift", "swapped"], **options).trials
    assert {trial.method for trial in trials} == {"none", *REDUCTIONS, "lift + swapped"}
    assert [trial.statements for trial in trials if trial.method == "none"] == [0, 1, 2, 3]
    for method, statements, left, ratio in trials:
        names = [] if method == "none" else method.split(" + ")
        result = kbr.prune(rules, knowledge.statements[:statements] or None, reduce=names, **options)
        assert (left, ratio) == (len(result.kept), result.ratio)


def test_methods_that_the_rules_do_not_allow_are_named(tmp_path):
    (path := tmp_path / "rules.txt").write_text("1 ==> 3 #SUP: 2 #CONF: 1.0\n1 2 ==> 3 #SUP: 2 #CONF: 1.0\n")
    comparison = kbr.compare(path)
    assert set(comparison.skipped) == {"significant", "metarules", "lift", "coherent", "absence"}
    frame = comparison.to_frame().set_index("method")
    assert frame.loc["minmax"].tolist() == [0, 1, 0.5]
    assert "lift" not in frame.index


def test_no_rules_compare_as_nothing_removed(examples):
    comparison = kbr.compare(examples / "loans.csv", examples / "loans.kbr", support=1)
    assert {trial[2:] for trial in comparison.trials} == {(0, 0)}


def test_the_command_writes_records_and_a_chart(examples, tmp_path):
    done = run(examples, "--format", "jsonl", "--chart", tmp_path / "chart.svg")
    records = list(map(json.loads, done.stdout.splitlines()))
    assert {"method": "minmax", "statements": 0, "left": 47, "ratio": 45 / 92} in records
    assert {"method": "none", "statements": 2, "left": 75, "ratio": 17 / 92} in records
    assert "48.9%, 47 left" in ElementTree.parse(tmp_path / "chart.svg").getroot().itertext()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [(["--chart", "chart.png"], "end its name in .svg"), (["--reduce", "lifts"], "Did you mean lift?")],
)
def test_bad_usage_is_refused(examples, arguments, message):
    done = run(examples, *arguments)
    assert (done.returncode, done.stdout) == (2, "")
    assert message in done.stderr
