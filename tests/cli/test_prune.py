import json
import shutil

import numpy as np
import pytest

from kbr.engines.native.engine import NativeEngine

LOANS = ("loans.csv", "--support", 0.15, "--confidence", 0.75)


@pytest.fixture(autouse=True)
def loans(examples, tmp_path):
    for name in ("loans.csv", "loans.kbr"):
        shutil.copy(examples / name, tmp_path)


def records(result):
    assert result.exit_code == 0, result.stderr
    return [json.loads(line) for line in result.stdout.splitlines()]


def test_results_go_to_stdout_and_the_summary_to_stderr(run_kbr):
    result = run_kbr("prune", *LOANS, "-k", "loans.kbr")
    assert len(result.stdout.splitlines()) == 32
    assert "and 45 more rules" in result.stdout
    assert "92 rules mined, 17 redundant, 75 kept; pruning ratio 18.5%" in result.stderr
    assert "17  loans.kbr:2  [income].[high] -> [loan].[yes]" in result.stderr


def test_json_lines_carry_the_verdict(run_kbr):
    rules = records(run_kbr("prune", *LOANS, "-k", "loans.kbr", "--show", "all", "--format", "jsonl"))
    (known,) = [
        r for r in rules if (r["antecedent"], r["consequent"]) == (["[income].[high]"], ["[loan].[yes]"])
    ]
    assert len(rules) == 92
    assert (
        known.items()
        >= {"count": 5, "redundant": True, "status": "pruned", "because": ["loans.kbr:2"]}.items()
    )


def test_mining_with_knowledge_gives_what_pruning_keeps(run_kbr):
    mined, kept = (
        run_kbr(command, *LOANS, "-k", "loans.kbr", "--format", "jsonl") for command in ("mine", "prune")
    )
    assert records(mined) == records(kept)


def test_a_reduction_names_its_witnesses(run_kbr):
    rules = records(
        run_kbr("prune", *LOANS, "--reduce", "improvement", "--show", "pruned", "--format", "jsonl")
    )
    assert len(rules) == 92 - 52
    assert all(rule["reduced_by"] == "improvement" and rule["witnesses"] for rule in rules)


@pytest.mark.parametrize("suffix", ["kbr", "csv", "jsonl", "parquet", "xlsx"])
def test_saved_rules_are_valid_input(run_kbr, suffix):
    run_kbr("prune", *LOANS, "-k", "loans.kbr", "--show", "all", "-o", f"rules.{suffix}")
    assert "92 rules read, 17 redundant" in run_kbr("prune", f"rules.{suffix}", "-k", "loans.kbr").stderr


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing.csv", "-k", "loans.kbr"], "nothing.csv"),
        (["empty", "-k", "loans.kbr"], "empty"),
        (["loans.csv", "-k", "empty"], "no statements"),
        (["loans.csv", "-k", "nothing.kbr"], "nothing.kbr"),
        (["loans.csv"], "-k"),
        (["loans.csv", "-k", "loans.kbr", "--support", 1.5], "from 0 to 1"),
        (["loans.csv", "-k", "loans.kbr", "--ignore", "salary"], "salary"),
        (["loans.csv", "-k", "loans.kbr", "--target", "[lone].[yes]"], "Did you mean [loan].[yes]"),
        (["loans.csv", "-k", "loans.kbr", "--sort", "lfit"], "Did you mean lift"),
        (["loans.csv", "-k", "loans.kbr", "-o", "loans.kbr"], "already an input"),
        (["loans.csv", "-k", "loans.kbr", "-o", "no/such.csv"], "no such folder"),
        (["loans.csv", "-k", "loans.kbr", "--data", "loans.csv"], "itself data"),
        (["loans.csv", "-k", "broken.kbr"], "broken.kbr:1:"),
    ],
)
def test_bad_input_gets_one_message(run_kbr, tmp_path, arguments, message):
    (tmp_path / "empty").touch()
    (tmp_path / "broken.kbr").write_text("[a] => [b]\n")
    result = run_kbr("prune", *arguments)
    assert (result.exit_code, result.stdout) == (2, "")
    assert message in result.stderr
    assert "Traceback" not in result.stderr


def test_markup_and_control_characters_do_nothing(run_kbr, tmp_path):
    (tmp_path / "odd.txt").write_text("[red]x,\x1b[2Jy\n" * 2 + "z\n")
    printed = run_kbr("mine", "odd.txt", "--layout", "baskets", color=True).stdout
    assert r"[\[red\]x] -> [\x1b\[2Jy]" in printed


def test_settings_are_read_and_options_override_them(run_kbr, tmp_path, monkeypatch):
    settings = (
        'data = "loans.csv"\nknowledge = "loans.kbr"\nsupport = 0.15\nconfidence = 0.75\nmax-length = 9\n'
    )
    (tmp_path / "kbr.toml").write_text(settings)
    (tmp_path / "below").mkdir()
    monkeypatch.chdir("below")
    assert "92 rules mined, 17 redundant" in run_kbr("prune").stderr
    assert "92 rules mined, 24 redundant" in run_kbr("prune", "--criterion", "algorithm1").stderr
    assert "0 rules mined" in run_kbr("prune", "--min-count", 12).stderr


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("suport = 0.1", "Did you mean support"),
        ("support = '1'", "a number"),
        ("data = 3", "quotes"),
        ("=", "line 1"),
    ],
)
def test_a_mistake_in_the_settings_is_named(run_kbr, tmp_path, text, message):
    (tmp_path / "kbr.toml").write_text(text)
    result = run_kbr("mine", "loans.csv")
    assert result.exit_code == 2
    assert "kbr.toml: " in result.stderr
    assert message in result.stderr


def test_a_switch_in_the_settings_can_be_turned_off(run_kbr, tmp_path):
    (tmp_path / "false.kbr").write_text("[sex].[male] -> [loan].[yes]\n")
    (tmp_path / "kbr.toml").write_text("trust = true\n")
    assert "Set aside" not in run_kbr("prune", *LOANS, "-k", "false.kbr").stderr
    assert "Set aside" in run_kbr("prune", *LOANS, "-k", "false.kbr", "--no-trust").stderr


def test_the_data_of_the_settings_stand_behind_saved_rules(run_kbr, tmp_path):
    run_kbr("mine", *LOANS, "-o", "rules.jsonl")
    (tmp_path / "false.kbr").write_text("[sex].[male] -> [loan].[yes]\n")
    (tmp_path / "kbr.toml").write_text('data = "loans.csv"\n')
    assert "Set aside" in run_kbr("prune", "rules.jsonl", "-k", "false.kbr").stderr
    assert run_kbr("prune", "./loans.csv", "-k", "false.kbr").exit_code == 0


def test_a_report_that_clingo_disputes_is_a_finding(run_kbr, monkeypatch):
    monkeypatch.setattr(NativeEngine, "redundant", lambda self, rules, criterion: np.zeros(len(rules), bool))
    assert run_kbr("prune", *LOANS, "-k", "loans.kbr", "--report", "audit.html").exit_code == 1


def test_rules_saved_through_a_template_count_as_incomplete(run_kbr):
    run_kbr("mine", *LOANS, "--only", "[income].[high], [loan].[yes] ->", "-o", "some.parquet")
    assert "stranded" in run_kbr("prune", "some.parquet", "-k", "loans.kbr").stderr
