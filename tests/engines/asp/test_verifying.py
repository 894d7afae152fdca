"""`kbr verify` and `kbr closure`, from Python and from the command line."""

import pickle
import re
import subprocess
import sys

import pytest

import kbr
from kbr.engines import verification
from kbr.engines.asp import engine as clingo_engine
from kbr.engines.native.engine import NativeEngine
from kbr.knowledge.grounding import ground

THRESHOLDS = ("--support", 0.15, "--confidence", 0.75)
REDUNDANT_LOANS = [("closure", 17), ("definition4", 17), ("algorithm1", 24)]
CHAINING = ("armstrong", "holds(C,A) :- fires(C,I), asserts(I,A).", "")


@pytest.fixture
def knowledge(examples):
    return examples / "loans.kbr"


@pytest.fixture
def rules(examples):
    return kbr.mine(examples / "loans.csv", support=0.15, confidence=0.75)


@pytest.fixture
def verify_loans(run_kbr, examples, knowledge):
    return lambda *more: run_kbr("verify", examples / "loans.csv", "-k", knowledge, *THRESHOLDS, *more)


def plain_clingo(folder):
    command = [sys.executable, "-m", "clingo", *sorted(folder.glob("*.lp"))]
    run = subprocess.run(command, capture_output=True, text=True, check=False)
    assert not run.stderr
    assert "\nSATISFIABLE" in run.stdout
    return run.stdout


@pytest.mark.parametrize(("criterion", "redundant"), REDUNDANT_LOANS)
def test_the_engines_agree_on_the_loans(rules, knowledge, verify_loans, criterion, redundant):
    result = kbr.verify(rules, knowledge, criterion=criterion)
    assert result.agrees
    assert (result.rule_count, result.redundant_count, list(result.disagreements)) == (92, redundant, [])
    run = verify_loans("--criterion", criterion)
    assert (run.exit_code, run.stdout) == (0, f"{result}\n")


def test_slices_do_not_change_the_result(rules, knowledge, break_encoding, monkeypatch):
    break_encoding("closure", "determined(U,Z), member(Y,Z)", "determined(U,Z)")
    whole = kbr.verify(rules, knowledge)
    monkeypatch.setattr(verification, "RULES_IN_A_SLICE", 10)
    sliced = kbr.verify(rules, knowledge)
    assert not whole
    assert (str(sliced), sliced.redundant_count) == (str(whole), whole.redundant_count)


def test_a_slice_can_be_sent_to_another_process(rules, knowledge):
    task = (
        verification.compare_engines,
        ground(kbr.read_knowledge(knowledge), rules.table.vocabulary),
        rules.table,
    )
    compare, theory, table = pickle.loads(pickle.dumps(task))
    assert pickle.loads(pickle.dumps(compare(theory, table, "closure"))).redundant.sum() == 17


@pytest.mark.filterwarnings("ignore::kbr.KbrWarning")
@pytest.mark.parametrize("trust", [False, True])
def test_the_run_verified_and_emitted_is_the_one_that_prune_makes(rules, trust, tmp_path):
    belief = kbr.parse_knowledge(
        "[sex].[male | female] -> [loan].[no]\n[income].[high] -> [loan].[yes], [sex].[male]"
    )
    frame = kbr.prune(rules, belief, trust=trust).to_frame()
    redundant = {str(rule) for rule, flag in zip(rules, frame.redundant, strict=True) if flag}
    result = kbr.verify(rules, belief, trust=trust, emit=tmp_path)
    assert (result.agrees, result.redundant_count, len(redundant) > 17) == (True, len(redundant), trust)
    assert set(re.findall(r'redundant\("(.*?)"\)', plain_clingo(tmp_path))) == redundant


@pytest.mark.parametrize(("criterion", "redundant"), REDUNDANT_LOANS)
def test_the_reference_encodings(verify_loans, criterion, redundant, tmp_path):
    run = verify_loans("--reference", "--criterion", criterion, "--emit", tmp_path)
    assert (
        run.stdout
        == f"native and the reference encoding agree on 92 rules under {criterion}: {redundant} redundant.\n"
    )
    assert plain_clingo(tmp_path).count("redundant(") == redundant


def test_the_reference_states_its_sample_and_can_fail(verify_loans, monkeypatch, break_encoding):
    monkeypatch.setattr(verification, "_REFERENCE_SAMPLE", (40, 40))
    break_encoding("2_closure", ", A != Z.", ".")
    run = verify_loans("--reference")
    assert run.exit_code == 1
    assert "of 40 rules under closure. They are a random sample (seed 0) of all 92." in run.stdout


def test_what_is_emitted_names_only_the_items_of_rules_and_statements(tmp_path):
    (tmp_path / "ward.csv").write_text("name,dx,ward\nAnn,flu,A\nAnn,flu,A\nCy,hiv,B\n")
    knowledge = kbr.parse_knowledge("[dx].[*] -> [ward].[*]")
    kbr.verify(tmp_path / "ward.csv", knowledge, min_count=2, emit=tmp_path / "run")
    text = "".join(path.read_text() for path in (tmp_path / "run").iterdir())
    assert ("[flu]" in text, "hiv" in text, "Cy" in text) == (True, False, False)


def test_negative_rules_are_verified(examples):
    knowledge = kbr.parse_knowledge("[income].[high] -> not [loan].[no]")
    result = kbr.verify(examples / "loans.csv", knowledge, support=0.3, negative=True)
    assert result.agrees
    assert result.redundant_count


def test_a_disagreement_has_the_reasoning_of_both_sides(break_encoding):
    break_encoding(*CHAINING)
    result = kbr.verify([["a", "c"]], kbr.parse_knowledge("[a] -> [b]\n[b] -> [c]"))
    ((rule, native, clingo),) = result.disagreements
    assert (str(rule), native.redundant, clingo.redundant) == ("[a] -> [c]", True, False)
    assert "transitivity" in native.reasoning
    assert clingo.reasoning.startswith("It does not derive [c]")


@pytest.mark.parametrize("criterion", ["closure", "definition4", "algorithm1"])
def test_a_broken_encoding_is_a_finding(verify_loans, break_encoding, criterion):
    break_encoding("one_step", "stands_for(S,A,Z), not needs(I,Z)", "member(S,Z)")
    run = verify_loans("--criterion", criterion)
    assert run.exit_code == 1
    assert int(re.search(r"DISAGREE on (\d+) of 92", run.stdout)[1]) == run.stdout.count("\n  clingo: ")
    assert "does not hold" in run.stdout


def test_the_path_that_pruning_takes_is_compared_too(rules, knowledge, monkeypatch):
    monkeypatch.setattr(NativeEngine, "redundant", lambda _, table, criterion: table.is_negated)
    assert len(kbr.verify(rules, knowledge).disagreements) == 17


def test_plain_clingo_repeats_what_was_emitted(rules, knowledge, tmp_path, monkeypatch):
    theory = ground(kbr.read_knowledge(knowledge), rules.table.vocabulary)
    for (criterion, _), batch in zip(reversed(REDUNDANT_LOANS), (8, 40, 100), strict=True):
        monkeypatch.setattr(clingo_engine, "_MOST_RULES_IN_A_BATCH", batch)
        kbr.verify(rules, knowledge, criterion=criterion, emit=tmp_path / "run")  # over the last one
        shown = re.findall(r'redundant\w*\(".*?"\)', plain_clingo(tmp_path / "run"))
        rows = NativeEngine(theory).verdicts(rules.table, criterion).items.rows()
        found = {rule: theory.items(row) for rule, row in zip(rules, rows, strict=True) if row}
        expected = [f'redundant("{rule}")' for rule in found]
        expected += [f'redundant_item("{rule}","{item}")' for rule, items in found.items() for item in items]
        assert sorted(shown) == sorted(expected)


def test_names_stay_text_in_what_is_emitted(tmp_path):
    name = 'é"). redundant(7). %*\x00'
    kbr.verify([[name, name[:-1], "b"]], kbr.parse_knowledge(f"[b] -> [{name[:-1]}]"), emit=tmp_path)
    assert "redundant(7)" not in re.sub(r'"(?:[^"\\]|\\.)*"', "", plain_clingo(tmp_path))


def test_emitting_leaves_other_programs_alone(verify_loans, tmp_path):
    (tmp_path / "closure.lp").write_text("mine.")
    run = verify_loans("--emit", tmp_path)
    assert (run.exit_code, (tmp_path / "closure.lp").read_text()) == (2, "mine.")
    assert "folder of its own" in run.stderr
    assert verify_loans("--emit", tmp_path / "closure.lp").exit_code == 2


def test_an_audit_is_replayed(run_kbr, rules, knowledge, tmp_path):
    audit = tmp_path / "audit.jsonl"
    kbr.prune(rules, knowledge).write_audit(audit)
    assert run_kbr("verify", audit).stdout == f"{kbr.replay_audit(audit)}\n"
    (tmp_path / "kbr.toml").write_text(f"knowledge = {str(knowledge)!r}")
    assert run_kbr("verify", audit).exit_code == 0
    audit.write_text("".join(audit.read_text().splitlines(keepends=True)[:-1]))
    assert run_kbr("verify", audit).exit_code == 1


def test_data_without_knowledge_is_refused(run_kbr, examples):
    run = run_kbr("verify", examples / "loans.csv")
    assert run.exit_code == 2
    assert "-k" in run.stderr


def test_an_unknown_criterion_is_refused(rules, knowledge):
    with pytest.raises(kbr.OptionError, match="must be one of"):
        kbr.verify(rules, knowledge, criterion="closur")


def test_a_typo_is_warned_of(rules):
    with pytest.warns(kbr.KbrWarning, match="income"):
        kbr.verify(rules, kbr.parse_knowledge("[incme].[high] -> [loan].[yes]"))


def test_the_mushroom_rules(data):
    rules = kbr.mine(data / "baskets" / "mushroom.dat", support=0.3, confidence=0.5)
    result = kbr.verify(rules, kbr.parse_knowledge("\n".join(map(str, rules[::5300]))))
    assert (result.agrees, result.rule_count) == (True, 79_437)
    assert 0 < result.redundant_count < 79_437


def test_a_closure_lists_each_item_with_its_derivation(knowledge):
    result = kbr.closure(["[sex].[female]", kbr.Item("unemployed", "no")], knowledge)
    assert result.agrees
    assert [item.value for item in result.items] == ["high", "yes", "female", "no"]
    for engine, (first, second) in result.derivations.items():
        assert (first.premises, second.premises) == (result.start, (first.item,))
        assert str(result.proof("[LOAN].[yes]", engine).conclusion).endswith("[no] -> [loan].[yes]")
    with pytest.raises(kbr.OptionError, match="not an item of the closure"):
        result.proof("[loan].[no]")


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ("", "[always]"),
        ("[age].[15]", "[always] [age].[15] [voter].[no]"),
        ("[zip].[*]", "[always] [city].[*] [state].[*] [zip].[*]"),
        ("[zip].[1]", "[always] [city].[*] [state].[*] [zip].[1]"),
    ],
)
def test_closures_under_patterns(items, expected):
    text = "-> [always]\n[age].[..17] -> [voter].[no]\n[zip].[*] -> [city].[*]\n[city].[*] -> [state].[*]"
    result = kbr.closure(items, kbr.parse_knowledge(text))
    assert (" ".join(map(str, result.items)), result.agrees, result.notes) == (expected, True, [])


@pytest.mark.parametrize("engine", ["native", "clingo"])
def test_a_dependency_is_proved_by_the_axioms(engine):
    knowledge = kbr.parse_knowledge("[zip].[*] <-> [city].[*]\n[city].[*] -> [state].[*]")
    closure = kbr.closure("[zip].[*]", knowledge)
    assert (len(closure.items), closure.agrees) == (3, True)
    assert str(closure.proof("[state].[*]", engine).conclusion) == "[zip].[*] -> [state].[*]"
    answer = kbr.why("[zip].[*] -> [state].[*]", knowledge, engine=engine)
    (proof,) = answer.proofs.values()
    assert [line.by for line in proof.lines] == ["statement", "statement", "transitivity"]
    assert not kbr.why("[state].[*] -> [zip].[*]", knowledge, engine=engine).redundant


@pytest.mark.parametrize("engine", ["native", "clingo"])
@pytest.mark.parametrize(
    ("rule", "redundant"),
    [
        ("[b] -> not [a]", True),
        ("[b] -> not [c]", True),
        ("[d] -> not [c], [e]", True),
        ("[a], [b] -> not [e]", False),  # what contradicts itself explains nothing else
        ("[c] -> not [a]", False),
    ],
)
def test_an_absence_holds_both_ways(rule, redundant, engine):
    answer = kbr.why(rule, kbr.parse_knowledge("[a] -> not [b]\n[c] -> [a]\n[d] -> [b]"), engine=engine)
    assert (answer.redundant, "contraposition" in str(answer)) == (redundant, redundant)


@pytest.mark.parametrize(
    ("items", "expected"),
    [
        ("[a], [c]", ["Contradictory: it has [a], [b], which no rules out."]),
        ("[c], [x].[1]", ["Contradictory, if a row has one value of [x]: it has [x].[1], [x].[2..4]."]),
        ("[c], [x].[3]", []),
    ],
)
def test_a_contradictory_closure_says_so(items, expected):
    closure = kbr.closure(items, kbr.parse_knowledge("no: [a] -> not [b]\n[c] -> [b], [x].[2..4]"))
    assert [line for line in str(closure).splitlines() if "Contra" in line] == expected


def test_the_closure_command(run_kbr, knowledge, break_encoding):
    run = run_kbr("closure", "[income].[hihg]", "-k", knowledge)
    assert (run.exit_code, run.stderr) == (
        0,
        "No statement mentions [income].[hihg]. Did you mean [income].[high]?\n",
    )
    assert run_kbr("closure", "[income].[high", "-k", knowledge).exit_code == 2
    break_encoding(*CHAINING)
    run = run_kbr("closure", "[sex].[female], [unemployed].[no]", "-k", knowledge)
    assert run.exit_code == 1
    assert "Only native derives [loan].[yes]" in run.stdout
