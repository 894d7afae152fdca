import gzip
import hashlib
import json
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

import kbr
from kbr.proofs.relations import NEEDING_DATA
from kbr.pruning.reductions.chain import REDUCTIONS
from tests import strategies

pytestmark = pytest.mark.filterwarnings("ignore::kbr.KbrWarning")

THRESHOLDS = {"support": 0.15, "confidence": 0.75}


def audit_of(path, *arguments, **options):
    kbr.prune(*arguments, **options).write_audit(path)
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def resealed(path, records):
    """Replay with a fresh closing line, as a forger would write it, so that only logic can object."""
    body = "".join(json.dumps(record) + "\n" for record in records[:-1])
    listed = sum("status" in record for record in records)
    footer = {"end": True, "listed": listed, "sha256": hashlib.sha256(body.encode()).hexdigest()}
    path.write_text(body + json.dumps(footer))
    return kbr.replay_audit(path)


@pytest.fixture
def path(tmp_path):
    return tmp_path / "audit.jsonl"


@pytest.fixture
def records(path, loans, loan_knowledge):
    """The header, the one proof, 17 removals and the closing line."""
    return audit_of(path, loans, loan_knowledge, **THRESHOLDS)


@pytest.mark.parametrize("engine", ["native", "clingo"])
@pytest.mark.parametrize(
    ("criterion", "removals"), [("closure", 17), ("definition4", 17), ("algorithm1", 24)]
)
def test_an_audit_replays(path, loans, loan_knowledge, engine, criterion, removals):
    audit_of(path, loans, loan_knowledge, engine=engine, criterion=criterion, **THRESHOLDS)
    replay = kbr.replay_audit(path)
    assert (replay.agrees, replay.proved) == (True, removals)


def test_the_header_records_the_run(records, examples):
    header, files = records[0], [examples / "loans.csv", examples / "loans.kbr"]
    assert header["inputs"] == [
        {"role": role, "name": str(file), "sha256": hashlib.sha256(file.read_bytes()).hexdigest()}
        for role, file in zip(("data", "knowledge"), files, strict=True)
    ]
    assert header["options"].items() >= THRESHOLDS.items()
    assert (header["version"], header["rules"], header["kept"]) == (kbr.__version__, 92, 75)
    assert [statement["line"] for statement in header["statements"]] == [2, 3]


def test_replaying_loads_no_engine(records, path):
    script = "import sys, kbr; print(kbr.replay_audit(sys.argv[1]).agrees, *sys.modules)"
    agrees, *modules = subprocess.check_output([sys.executable, "-c", script, path], text=True).split()
    assert agrees == "True"
    assert not {"kbr.engines.native", "kbr.engines.asp", "clingo", "numba"} & set(modules)


@pytest.mark.parametrize(
    ("tamper", "fault"),
    [
        (lambda records: None, None),
        (lambda records: records[1]["steps"][0].update(left=[]), "proof 1 is unsound: step 1"),
        (lambda records: records[1]["steps"].clear(), "it has no lines"),
        (lambda records: records[1]["steps"][0].update(cites=[2]), "no case of the statement"),
        (lambda records: records[0]["statements"][0].update(text="[a] -> [loan].[yes]"), "no case of"),
        (
            lambda records: records[2].update(antecedent=["[sex].[male]"]),
            "does not make [loan].[yes] redundant",
        ),
        (lambda records: records[2].update(item="[balance].[high]"), "does not make"),
        (lambda records: records[2].update(negated=True), "does not make"),
        (lambda records: records[2].update(proof=2), "cites proof 2, which is missing"),
        (lambda records: records.pop(1), "cites proof 1, which is missing"),
        (lambda records: records[2].pop("proof"), "Line 3 is not a record"),
        (lambda records: records[2].update(antecedent=[["x"]]), "Line 3 is not a record"),
        (lambda records: records[2].update(reduced_by="coherent"), "was not asked for"),
    ],
)
def test_a_forged_audit_is_rejected_by_logic(records, path, tamper, fault):
    tamper(records)
    replay = resealed(path, records)
    assert replay.agrees == (fault is None)
    assert (fault or "holds.") in str(replay)


def test_a_proof_for_a_wider_criterion_is_rejected(path, loans, loan_knowledge):
    records = audit_of(path, loans, loan_knowledge, criterion="algorithm1", **THRESHOLDS)
    records[0]["options"]["criterion"] = "closure"
    assert resealed(path, records).fault_count == 24 - 17


@pytest.mark.parametrize(
    ("damage", "fault"),
    [
        (lambda lines: lines[:-1], "cut short"),
        (lambda lines: [*lines[:5], lines[5][:30]], "cut short"),
        (lambda lines: lines[:5] + lines[6:], "lists 16 rules, but was written with 17"),
        (lambda lines: [lines[0].replace(b"0.75", b"0.95"), *lines[1:]], "checksum differs"),
        (lambda lines: lines + lines, "More lines follow"),
    ],
)
def test_a_damaged_file_is_rejected(records, path, damage, fault):
    path.write_bytes(b"\n".join(damage(path.read_bytes().splitlines())))
    replay = kbr.replay_audit(path)
    assert not replay.agrees
    assert fault in str(replay)


def test_line_ends_and_packing_change_nothing(records, path):
    packed = path.with_suffix(".jsonl.gz")
    packed.write_bytes(gzip.compress(b"\xef\xbb\xbf" + path.read_bytes().replace(b"\n", b"\r\n\r\n")))
    assert kbr.replay_audit(packed).agrees


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is not an audit"),
        (b"a,b\n1,2\n", "is not an audit"),
        (b'{"antecedent": ["[a]"], "consequent": ["[b]"]}', "is not an audit"),
        (b"\xff\x00\x89", "is not an audit"),
        (b'{"kbr_audit": 4}', "in format 4"),
        (b'{"kbr_audit": 1}', "damaged"),
    ],
)
def test_another_file_gets_a_clear_message(path, content, message):
    path.write_bytes(content)
    with pytest.raises(kbr.InputError, match=message):
        kbr.replay_audit(path)


@pytest.mark.parametrize("start", ["", "[a] -> [b]\n"])
def test_an_audit_cannot_include_a_file(records, path, examples, start):
    records[0]["statements"][0]["text"] = f'{start}include "{examples / "loans.kbr"}"'
    with pytest.raises(kbr.InputError, match="damaged"):
        resealed(path, records)


@pytest.mark.parametrize("name", sorted(set(REDUCTIONS) - set(NEEDING_DATA)))
def test_a_reduction_is_checked_against_the_rules_that_it_names(path, name):
    rows = [row.split() for row in ["a b c d", "a b c d", "a b c", "a b c", "a d", "d e", "e"]]
    records = audit_of(path, rows, min_count=2, confidence=0.3, reduce=name)
    assert kbr.replay_audit(path).reduced == len(records) - 2 > 0
    records[1]["witnesses"][0]["antecedent"] = ["[e]"]
    assert resealed(path, records).fault_count == 1


def test_what_only_the_data_could_confirm_is_said_to_be_unchecked(path, loans):
    audit_of(path, loans, reduce="coherent", **THRESHOLDS)
    assert "by --reduce coherent NOT checked" in str(kbr.replay_audit(path))


def test_an_exception_and_what_was_set_aside_are_on_record(path):
    rows = [["x", "usual", "y"]] * 90 + [["x", "usual"]] * 10 + [["x"]] * 20 + [["usual"]] * 200
    knowledge = kbr.parse_knowledge("-> [usual]\n[x] -> [y]")
    header, *records = audit_of(path, rows, knowledge, confidence=0.8, target="y")
    assert [(part["claim"], part["confidence"]) for part in header["set_aside"]] == [("[x] -> [y]", 0.75)]
    assert (
        records[1]["exception"].items()
        >= {"item": "[usual]", "with": [90, 100], "without": [90, 120]}.items()
    )
    assert records[1]["core"] == {"antecedent": ["[x]"], "consequent": ["[y]"]}
    assert kbr.replay_audit(path).spared == 1


def test_awkward_names_survive(path):
    names = ['a"\\[|*]', "b\n\x1b\u2028\x85é", "Aa", "aa"]
    knowledge = kbr.parse_knowledge(f"{kbr.Item('', names[0])} -> {kbr.Item('', names[1])}\n[Aa] -> [aa]")
    audit_of(path, [names] * 2, knowledge, case="keep")
    replay = kbr.replay_audit(path)
    assert (replay.agrees, replay.proofs) == (True, 2)


@settings(max_examples=60)
@given(
    strategies.baskets,
    strategies.knowledge_texts,
    strategies.criteria,
    st.booleans(),
    st.lists(st.sampled_from(sorted(REDUCTIONS)), max_size=2),
)
def test_every_removal_of_any_run_is_accounted_for(tmp_path_factory, rows, text, criterion, negative, reduce):
    assume(text or "synonyms" not in reduce)  # which is refused without knowledge
    path = tmp_path_factory.getbasetemp() / "any.jsonl"
    options = {
        "criterion": criterion,
        "negative": negative,
        "reduce": reduce,
        "rewrite": criterion == "closure",
    }
    data, knowledge = strategies.dataset(rows), kbr.parse_knowledge(text)
    result = kbr.prune(data, knowledge, min_count=1, confidence=0.4, max_length=4, **options)
    result.write_audit(path)
    replay = kbr.replay_audit(path, data=data, knowledge=knowledge, kept=result.kept)
    assert replay.agrees, str(replay)
    assert replay.not_checked == ["hashes"]
    assert replay.proved + replay.reduced + replay.unchecked.total() == len(result.pruned)
    assert path.read_text().count('"surprise": true') == len(result.surprises)


def test_removals_must_add_up_to_the_header(path, examples):
    records = audit_of(path, examples / "loans.csv", examples / "loans.kbr", **THRESHOLDS)
    assert "off by 17 removals" in str(resealed(path, [records[0], records[-1]]))


def test_a_proof_may_not_use_what_was_set_aside(path, examples):
    records = audit_of(path, examples / "loans.csv", examples / "loans.kbr", **THRESHOLDS)
    records[0]["set_aside"] = [{"statement": 1, "claim": "[income].[high] -> [loan].[yes]"}]
    assert "which was set aside" in str(resealed(path, records))


def test_a_proof_may_use_what_a_claim_gives_beside_one_that_was_set_aside(path):
    rows = [["[c].[2]", "[a].[1]"]] * 3 + [["[c].[2]"]] * 2 + [["[c].[2]", "[a].[1]", "[a].[2]"]] * 4
    rows = [frozenset(kbr.Item(*text[1:-1].split("].[")) for text in row) for row in rows]
    knowledge = kbr.parse_knowledge("[c].[*] -> [a].[*], [a].[1]")
    records = audit_of(path, strategies.dataset(rows), knowledge, min_count=1, confidence=0.5)
    records[0]["set_aside"] = [{"statement": 1, "claim": "[c].[*] -> [a].[*]"}]
    assert kbr.replay_audit(path).proved > 0
    assert "which was set aside" not in str(resealed(path, records))
    records[0]["set_aside"].append({"statement": 1, "claim": "[c].[*] -> [a].[1]"})
    assert "which was set aside" in str(resealed(path, records))


def test_the_options_of_mining_are_on_record(path, examples):
    rules = kbr.mine(examples / "loans.csv", ignore="sex", **THRESHOLDS)
    header = audit_of(path, rules, examples / "loans.kbr")[0]
    assert header["options"].items() >= {"ignore": ["sex"], **THRESHOLDS}.items()


def test_a_file_that_changed_after_it_was_read_gets_no_hash(path, examples, tmp_path):
    table, known = (shutil.copy(examples / name, tmp_path) for name in ("loans.csv", "loans.kbr"))
    result = kbr.prune(table, known)
    for file in (table, known):
        Path(file).write_text("something else")
    result.write_audit(path)
    assert kbr.replay_audit(path).inputs == {table: None, known: None}


def test_added_cores_are_accounted_for(path, examples):
    knowledge = kbr.parse_knowledge("[sex].[male] -> [unemployed].[no]")
    audit_of(path, examples / "loans.csv", knowledge, trust=True, rewrite=True, reduce="representative")
    assert kbr.replay_audit(path).agrees
