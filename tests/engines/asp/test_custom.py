"""`--criterion FILE.lp`."""

import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import pytest

import kbr
from kbr.engines.asp import child
from kbr.engines.asp.custom import redundant_under
from kbr.knowledge.grounding import ground

THRESHOLDS = {"support": 0.15, "confidence": 0.75}


@pytest.fixture
def prune(examples, tmp_path):
    def prune(text, work=kbr.prune):
        (tmp_path / "mine.lp").write_text(text, "utf-8")
        known = {"knowledge": examples / "loans.kbr", "criterion": tmp_path / "mine.lp"}
        return work(examples / "loans.csv", **known, **THRESHOLDS)

    return prune


def test_the_example_removes_the_rules_that_are_wholly_known(examples, prune):
    own = prune((examples / "all_known.lp").read_text())
    frame = kbr.prune(examples / "loans.csv", examples / "loans.kbr", trust=True, **THRESHOLDS).to_frame()
    assert own.to_frame().redundant.tolist() == (frame.core == "known").tolist()
    assert len(own.pruned) > 0
    assert all(reason.endswith("mine.lp (no proof)") for (reason,) in own.pruned.to_frame().because)
    assert "NO PROOF" in str(own)
    assert list(prune((examples / "all_known.lp").read_text(), kbr.mine)) == list(own.kept)


def test_names_and_counts_are_facts(prune):
    text = 'redundant(R) :- rule(R,X,Y,U), member(Y,Z), item(Z,"loan","no"), count(U,N), N < 3.'
    result = prune(text + '#show "redundant(0)". #show why(redundant(1)).')
    expected = [r for r in result.rules if kbr.Item("loan", "no") in r.consequent and r.count < 3]
    assert list(result.pruned) == expected != []


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\nredundant(R) :- rule(R,", r"mine.lp:\d.*syntax error"),
        ("\nredundant(R) :- not rule(R,_,_,_).", r"mine.lp:2.*unsafe"),
        ("redundant(R) :- rule(R,X,_,_), not membr(X,1).", r"(?s)mine.lp:1.*membr"),
        ("redundant(R) :- rule(R,X,_,_), X = @f(1).", "mine.lp:1: a criterion cannot call @f"),
        ("redundant(R) :- rule(R,X,_,_), a * X > 0.", "mine.lp:1: the operation a . .* is undefined"),
        ("redundant(0) :- “a”.", r"mine.lp:1.*lexer error"),
        ("\ufeff\r\nredundant(R).", r"mine.lp:2.*unsafe"),
        ("p.", "no rule that derives redundant"),
        ("{ redundant(0) }.", "has several"),
        ("redundant(0). :- redundant(0).", "has none"),
        ("redundant(92).", "not the number of a rule"),
        ("redundant(a).", "not the number of a rule"),
        ('#include "nowhere.lp".', "nowhere.lp"),
    ],
)
def test_mistakes_point_at_the_file(prune, text, message):
    with pytest.raises(kbr.InputError, match=message):
        prune(text)


@pytest.mark.parametrize(
    "body",
    [
        "100*N < 50*M",
        "K = N*M, K < 0",
        "40*N + 40*M < 0",
        "N**2 < 0",
        "N < 3000000000",
        "S = #sum { W,I : count(U,W), I = 1..60 }, S < 0",
    ],
)
def test_arithmetic_that_overflows_is_refused(body, heavy_prune):
    with pytest.raises(kbr.InputError, match=r"mine.lp:1: .* does not fit into clingo's integers"):
        heavy_prune(body)


def test_arithmetic_that_fits_is_right(heavy_prune):
    body = "4*N < 3*M + 2**3 - 1, S = #sum { W,I : count(U,W), I = 1..3 }, S = 3*N"
    body += ", member(X,Z), member(X,Q+1), Q = Z-1"
    assert list(map(str, heavy_prune(body))) == ["[a] -> [b]"]


@pytest.fixture
def heavy_prune(tmp_path):
    """b -> a holds in all of 45 million rows, and a -> b in half of its own."""
    rules = kbr.mine([["a", "b"], ["a"], ["c"]], min_count=1, confidence=0.1).table
    heavy = replace(rules, set_counts=rules.set_counts * 45_000_000)

    def prune(body):
        (tmp_path / "mine.lp").write_text(f"redundant(R) :- rule(R,X,Y,U), count(U,N), count(X,M), {body}.")
        theory = ground(kbr.Knowledge(), rules.vocabulary)
        return rules.take(redundant_under(str(tmp_path / "mine.lp"), theory, heavy)).rules()

    return prune


def test_no_script_runs(prune, tmp_path):
    script = f"#script (python)\nopen({str(tmp_path / 'ran')!r}, 'w')\n#end.\nredundant(0)."
    (tmp_path / "other.lp").write_text(script)
    for text, file in (script, "mine"), ('#include "other.lp".', "other"):
        with pytest.raises(kbr.InputError, match=rf"{file}.lp:1: a criterion cannot have a #script"):
            prune(text)
    assert not (tmp_path / "ran").exists()


def test_what_needs_a_proof_refuses_it(examples):
    with pytest.raises(kbr.OptionError, match="gives no proofs"):
        kbr.why("[a] -> [b]", examples / "loans.kbr", criterion=examples / "all_known.lp")
    with pytest.raises(kbr.InputError, match="cannot be read"):
        kbr.prune(examples / "loans.csv", examples / "loans.kbr", criterion="nowhere.lp")


def test_in_the_settings_it_is_relative_to_their_file(run_kbr, examples, tmp_path, monkeypatch):
    (tmp_path / "mine.lp").write_text("redundant(0).")
    (tmp_path / "kbr.toml").write_text('criterion = "mine.lp"')
    (tmp_path / "below").mkdir()
    monkeypatch.chdir(tmp_path / "below")
    run = run_kbr("prune", examples / "loans.csv", "-k", examples / "loans.kbr")
    assert " 1 redundant (no proof)" in run.stderr
    assert run_kbr("check", examples / "loans.kbr", "--data", examples / "loans.csv").exit_code == 2


def test_a_child_that_would_never_end_does_so_with_its_parent():
    endless = json.dumps("n(0). n(N+1) :- n(N).") + "\n"
    command = [sys.executable, "-P", Path(child.__file__)]
    assert subprocess.run(command, input=endless, text=True, timeout=60, check=False).returncode == 1
