"""An audit against its inputs. The forger recomputes the checksum, so only the inputs can object."""

import json
import shutil
from pathlib import Path

import pytest

import kbr
from tests.explain.audit.test_replay import resealed

pytestmark = pytest.mark.filterwarnings("ignore::kbr.KbrWarning")

FORMAT_1 = Path(__file__).parent / "format1"  # written by kbr 0.1.0
FORMAT_2 = Path(__file__).parent / "format2"
LOANS = ("loans.csv", "-k", "loans.kbr", "--support", 0.15, "--confidence", 0.75)
CLINIC = ("clinic.csv", "-k", "clinic.kbr", "--support", 0.1, "--confidence", 0.7)


@pytest.fixture
def prune(run_kbr, tmp_path):
    """It gives the audit's records, and a function that verifies them against all the inputs."""
    shutil.copytree(FORMAT_1, tmp_path, dirs_exist_ok=True)
    audit = tmp_path / "audit.jsonl"

    def prune(data, _, knowledge, *more):
        assert (
            run_kbr("prune", data, "-k", knowledge, *more, "--audit", audit, "-o", "kept.csv").exit_code == 0
        )
        records = [json.loads(line) for line in audit.read_text().splitlines()]

        def verify(*more):
            resealed(audit, records)
            run = run_kbr("verify", audit, "--data", data, "-k", knowledge, "--kept", "kept.csv", *more)
            assert run.exit_code == ("does NOT hold" in run.stdout), run.stderr
            return run.stdout

        return records, verify

    return prune


def first(records, **fields):
    return next(record for record in records if record.items() >= fields.items())


@pytest.mark.parametrize(
    "run",
    [
        LOANS,
        CLINIC,
        (*LOANS, "--reduce", "minmax", "--reduce", "coherent", "--criterion", "definition4"),
        (*LOANS, "--rewrite", "--engine", "clingo"),
        ("loans.csv", "-k", "absent.kbr", "--support", 0.3, "--negative"),
    ],
)
def test_an_honest_audit_passes_every_check(prune, run):
    text = prune(*run)[1]()
    assert ("holds." in text, text.count("  Checked "), "NOT" in text) == (True, 7, False)


def test_what_was_not_checked_is_said(prune, run_kbr):
    prune(*LOANS)
    assert run_kbr("verify", "audit.jsonl").stdout.count("NOT checked") == 7
    assert kbr.replay_audit("audit.jsonl", knowledge="loans.kbr", kept="kept.csv").checked == [
        "knowledge",
        "kept",
    ]
    assert kbr.replay_audit("audit.jsonl", data="loans.csv").not_checked == ["knowledge", "kept", "partition"]


@pytest.mark.parametrize(
    ("file", "edit", "fault"),
    [
        ("loans.csv", lambda lines: lines[:-1], "loans.csv is not the audit's loans.csv"),
        ("loans.kbr", lambda lines: lines[:-1], "Statement 2 is `[sex]"),
        ("loans.kbr", lambda lines: [*lines, "[a] -> [b]\n"], "Statement 3 is not in the audit"),
        ("loans.kbr", lambda lines: [*lines, "# a remark\n"], "has the audit's statements, but its sha256"),
        ("loans.csv", lambda lines: [], "loans.csv is not the audit's loans.csv"),
        ("kept.csv", lambda lines: [lines[0], lines[1].replace(",4,", ",5,"), *lines[2:]], "records count 5"),
        ("kept.csv", lambda lines: [line.replace(",0.8,", ",0.9,") for line in lines], "confidence 0.9 for"),
        ("kept.csv", lambda lines: lines[:-1], "is lost: it is neither among the kept rules nor removed"),
        ("kept.csv", lambda lines: [*lines, lines[-1]], "but the run does not keep it"),
    ],
)
def test_an_input_that_was_rewritten(prune, file, edit, fault):
    _, verify = prune(*LOANS)
    Path(file).write_text("".join(edit(Path(file).read_text().splitlines(keepends=True))))
    assert fault in verify().splitlines()[1]


def hide_a_removal(records):
    records.remove(first(records, status="pruned"))
    records[0]["kept"] += 1


def prune_an_exception(records):
    first(records, safeguard="exception").update(status="pruned")
    records[0]["kept"] -= 1


def invent_a_rule(records):
    first(records, status="pruned")["antecedent"] += ["[sex].[male]", "[sex].[female]"]


@pytest.mark.parametrize(
    ("run", "tamper", "fault"),
    [
        (LOANS, lambda records: records[0]["statements"][1].update(text="[a] -> [b]"), "Statement 2 is `[a]"),
        (LOANS, hide_a_removal, "leaves out 1 pruned rule, such as"),
        (LOANS, invent_a_rule, "which is not among the rules mined"),
        (LOANS, lambda records: records[1].update(holds=[4, 5]), "records hits 4 for"),
        (LOANS, lambda records: records[0]["inputs"].pop(0), "does not list the inputs"),
        (
            (*LOANS, "--reduce", "minmax", "--reduce", "coherent"),
            lambda records: first(records, reduced_by="minmax").update(reduced_by="coherent"),
            "is not removed by --reduce coherent",
        ),
        (CLINIC, prune_an_exception, "is pruned in the audit, but spared (exception)"),
        (
            CLINIC,
            lambda records: first(records, safeguard="exception").update(safeguard="unbacked"),
            "(unbacked)",
        ),
        (
            CLINIC,
            lambda records: first(records, safeguard="exception")["exception"].update({"with": [1, 2]}),
            "hits 1",
        ),
        (CLINIC, lambda records: first(records, safeguard="exception").pop("safeguard"), "malformed"),
        (CLINIC, lambda records: records[0]["set_aside"].clear(), "The data set aside 1 claim"),
        (
            (*LOANS, "--reduce", "minmax"),
            lambda r: first(r, reduced_by="minmax").update(lift=9.0),
            "records lift 9",
        ),
    ],
)
def test_a_forgery_that_the_proofs_cannot_show(prune, run, tamper, fault):
    records, verify = prune(*run)
    tamper(records)
    assert fault in verify().splitlines()[1]


def test_no_rule_is_its_own_witness_nor_in_a_circle(prune):
    records, verify = prune(*LOANS, "--reduce", "swapped")
    rule = next(r for r in records if "witnesses" in r and r["confidence"] == r["witnesses"][0]["confidence"])
    (witness,), itself = rule["witnesses"], {name: rule[name] for name in rule["witnesses"][0]}
    records.insert(1, witness | {"status": "pruned", "reduced_by": "swapped", "witnesses": [itself]})
    records[0]["kept"] -= 1
    assert "is removed for rules that are removed for it" in verify()
    records[0]["options"]["reduce"].append("minmax")
    records[1].update(reduced_by="minmax", witnesses=[witness])
    assert "is its own witness under minmax" in verify()


def test_every_safeguard_is_on_record_and_counted_again(examples, tmp_path):
    beliefs = "-> [sex].[male]\n[balance].[*] -> [loan].[*]\n[loan].[*] -> [unemployed].[*]"
    header, *rows = (examples / "loans.csv").read_text().splitlines(keepends=True)
    (tmp_path / "loans.csv").write_text("".join([header, *rows * 30]))
    inputs = {"data": tmp_path / "loans.csv", "knowledge": kbr.parse_knowledge(beliefs)}
    result = kbr.prune(*inputs.values(), support=0.1, confidence=0.55)
    result.write_audit(tmp_path / "audit.jsonl")
    text = (tmp_path / "audit.jsonl").read_text()
    assert all(f'"safeguard": "{name}"' in text for name in ("unbacked", "exception", "stranded"))
    assert kbr.replay_audit(tmp_path / "audit.jsonl", kept=result.kept, **inputs).not_checked == []


def test_excluded_rules_are_counted_and_not_spelled_out(prune):
    hidden = ("--exclude", "[balance].[*] ->", "--exclude", "-> [balance].[*]")
    records, verify = prune(*LOANS, *hidden, "--reduce", "improvement")
    assert records[0]["options"]["exclude"] == ["[balance].[*] ->", "-> [balance].[*]"]
    assert "balance" not in json.dumps(records[1:])
    assert "left out by --only or --exclude, confirmed by making the run again" in verify()
    records[0]["withheld"]["removed"] += 1
    records[0]["kept"] -= 1
    assert "In its header, `kept` is" in verify()


@pytest.mark.parametrize("pattern", [None, "[no such item] ->"])
def test_deleted_rules_cannot_pass_for_withheld_ones(prune, pattern):
    records, verify = prune(*CLINIC)
    spared = [record for record in records if record.get("status") == "spared"]
    records[:] = [record for record in records if record not in spared]
    records[0]["withheld"]["spared"] = len(spared)
    records[0]["options"] |= {"exclude": [pattern]} if pattern else {}
    lines = Path("kept.csv").read_text().splitlines(keepends=True)
    Path("kept.csv").write_text("".join(line for line in lines if '"spared"' not in line))
    assert ("leaves out 2 spared rules" if pattern else "no --only or --exclude") in verify()


def test_a_claim_cannot_be_hidden_among_the_unnamed_ones(prune):
    records, verify = prune(*CLINIC)
    records[0].update(set_aside=[], unnamed_set_aside=1)
    assert "In its header, `set_aside` is []" in verify()


def test_the_options_are_always_shown(prune, run_kbr):
    prune(*LOANS, "--trust", "--only", "-> [loan].[*]")
    (line,) = (line for line in run_kbr("verify", "audit.jsonl").stdout.splitlines() if "Options:" in line)
    assert ("trust True" in line, "only ['-> [loan].[*]']" in line) == (True, True)


def test_an_audit_names_no_item_beyond_its_rules_and_statements(tmp_path):
    rows = [["flu", "A", "n=1"]] * 3 + [["Cy", "cy", "n=77"]]
    knowledge = kbr.parse_knowledge("[flu] -> [A]\n[n=1 | n=2] -> [A]")
    kbr.prune(rows, knowledge, min_count=2, case="keep").write_audit(tmp_path / "audit.jsonl")
    assert "Cy]" not in (tmp_path / "audit.jsonl").read_text()
    (tmp_path / "ages.csv").write_text("age,job\n7,none\n7,none\n13,cook\n")
    result = kbr.prune(
        tmp_path / "ages.csv", kbr.parse_knowledge("[age].[..17] -> [job].[none]"), min_count=2
    )
    result.write_audit(tmp_path / "audit.jsonl")
    assert (len(result.set_aside), "[13]" in (tmp_path / "audit.jsonl").read_text()) == (1, False)
    assert kbr.replay_audit(tmp_path / "audit.jsonl", data=tmp_path / "ages.csv").agrees


def test_saved_rules_and_rules_mined_beforehand(examples, tmp_path):
    audit, inputs = (
        tmp_path / "audit.jsonl",
        {"data": examples / "members.csv", "knowledge": examples / "members.kbr"},
    )
    rules = kbr.mine(inputs["data"], support=0.2, max_length=3)
    kbr.prune(rules, inputs["knowledge"]).write_audit(audit)
    assert kbr.replay_audit(audit, **inputs).not_checked == ["kept", "partition"]
    assert "Mined beforehand with: support 0.2" in str(kbr.replay_audit(audit, **inputs))
    rules.write(tmp_path / "rules.csv")
    kbr.prune(tmp_path / "rules.csv", **inputs).write_audit(audit)
    assert kbr.replay_audit(audit, rules=tmp_path / "rules.csv", **inputs).not_checked == [
        "kept",
        "partition",
    ]
    with pytest.raises(kbr.OptionError, match=r"--rules .* and --data"):
        kbr.replay_audit(audit, **inputs)
    kbr.prune(tmp_path / "rules.csv", inputs["knowledge"]).write_audit(audit)
    with pytest.raises(kbr.OptionError, match="give just --rules"):
        kbr.replay_audit(audit, **inputs)


def test_groups_are_on_record(examples, tmp_path):
    result = kbr.prune(
        examples / "baskets.csv",
        examples / "baskets.kbr",
        level="all",
        max_length=2,
        support=0.02,
        confidence=0.2,
    )
    result.write_audit(tmp_path / "audit.jsonl")
    replay = kbr.replay_audit(tmp_path / "audit.jsonl", data=examples / "baskets.csv", kept=result.kept)
    assert (replay.agrees, replay.proved > 0, "give -k too" in str(replay)) == (True, True, True)
    inputs = {"data": examples / "baskets.csv", "knowledge": examples / "baskets.kbr", "kept": result.kept}
    assert kbr.replay_audit(tmp_path / "audit.jsonl", **inputs).not_checked == []


@pytest.mark.parametrize(
    ("text", "level", "groups"),
    [
        ("[category].[fruit] -> [cream]", None, {"[category].[fruit]": ["apple", "pear"]}),
        ("[apple] -> [cream]", None, {}),
        ("together [category].[*]", None, {"[category].[fruit]": ["apple", "pear"]}),
        ("[snack] := [category].[fruit]\ntogether [snack]", None, {"[category].[fruit]": ["apple", "pear"]}),
        (
            "together [department].[*]",
            "category",
            {"[department].[food]": ["[category].[dairy]", "[category].[fruit]"]},
        ),
        ("[department].[home] ~ [cream]", None, {"[department].[home]": ["soap"]}),
    ],
)
def test_an_audit_holds_only_the_members_of_groups_that_it_needs(tmp_path, text, level, groups):
    shutil.copy(FORMAT_2 / "shelves.csv", tmp_path)
    known, audit, data = tmp_path / "known.kbr", tmp_path / "audit.jsonl", FORMAT_2 / "shop.csv"
    known.write_text(f'groups "shelves.csv"\n{text}\n')
    kbr.prune(data, known, layout="baskets", level=level, min_count=2, confidence=0.5).write_audit(audit)
    records = [json.loads(line) for line in audit.read_text().splitlines()]
    recorded = records[0]["statements"][0]["groups"]
    assert {group["item"]: group["values"] + group["inside"] for group in recorded} == groups
    assert not any(cell in audit.read_text() for cell in ("High St", "supplier", "plum"))
    assert kbr.replay_audit(audit, data=data, knowledge=known).not_checked == ["kept", "partition"]
    for group in recorded:
        group.update(values=[], inside=[])
        assert not resealed(audit, records).agrees


def test_removals_by_a_criterion_of_her_own_have_no_proof(prune, examples):
    own = ("--criterion", examples / "all_known.lp")
    _, verify = prune(*LOANS, *own)
    assert "with NO PROOF" in verify()
    assert ("NOT checked" in verify(), "NOT checked" in verify(*own)) == (True, False)


@pytest.mark.parametrize(
    ("name", "data", "knowledge"),
    [("exceptions", "clinic", "clinic"), ("reductions", "loans", "loans"), ("negative", "loans", "absent")],
)
def test_format_1_still_replays(name, data, knowledge):
    audit = FORMAT_1 / f"{name}.jsonl"
    assert kbr.replay_audit(audit).proved > 0
    inputs = {"data": f"{data}.csv", "knowledge": f"{knowledge}.kbr", "kept": f"{name}-kept.csv"}
    replay = kbr.replay_audit(audit, **{role: FORMAT_1 / file for role, file in inputs.items()})
    assert (replay.faults, replay.not_checked) == ([], ["outcomes"])


@pytest.mark.parametrize(
    ("name", "data", "knowledge", "kept", "not_checked"),
    [
        ("exceptions", "clinic.csv", "clinic", "csv", []),
        ("reductions", "loans.csv", "loans", "parquet", []),
        ("groups", "shop.csv", "shop", "csv", []),
        ("risks", "risks.txt.gz", "risks", "csv", ["outcomes"]),
    ],
)
def test_format_2_still_replays(name, data, knowledge, kept, not_checked):
    audit = FORMAT_2 / f"{name}.jsonl"
    assert kbr.replay_audit(audit).proved > 0
    inputs = {"data": data, "knowledge": f"{knowledge}.kbr", "kept": f"{name}-kept.{kept}"}
    replay = kbr.replay_audit(audit, **{role: FORMAT_2 / file for role, file in inputs.items()})
    assert (replay.faults, replay.not_checked) == ([], not_checked)
    assert "columns of the kept rules" not in str(replay) or not_checked
    assert ("is pruned in the audit, but spared (exception)" in str(replay)) == bool(not_checked)
    assert kbr.replay_audit(audit, data=FORMAT_2 / data).checked[:3] == ["hashes", "rules", "figures"]


def test_a_forged_verdict_in_format_2_does_not_hold(tmp_path):
    records = [json.loads(line) for line in (FORMAT_2 / "exceptions.jsonl").read_text().splitlines()]
    prune_an_exception(records)
    assert resealed(tmp_path / "audit.jsonl", records).agrees
    assert not kbr.replay_audit(tmp_path / "audit.jsonl", data=FORMAT_2 / "clinic.csv").agrees


def test_a_rule_that_was_saved_twice_may_be_removed_for_its_copy(tmp_path):
    assert kbr.replay_audit(FORMAT_1 / "repeated.jsonl").unchecked == {"minmax": 1}
    rules = tmp_path / "rules.csv"
    rules.write_text("antecedent,consequent,support,confidence\n" + "[a],[b],0.5,0.9\n" * 2)
    result = kbr.prune(rules, reduce="minmax")
    result.write_audit(tmp_path / "audit.jsonl")
    replay = kbr.replay_audit(tmp_path / "audit.jsonl", rules=rules, kept=result.kept)
    assert (replay.faults, replay.not_checked) == ([], ["knowledge"])
    records = [json.loads(line) for line in (tmp_path / "audit.jsonl").read_text().splitlines()]
    records.remove(first(records, status="kept"))
    assert "shows no copy of it" in str(resealed(tmp_path / "audit.jsonl", records))


def test_in_format_1_only_the_saved_rules_can_show_a_copy_that_has_a_count(tmp_path):
    audit, rules = tmp_path / "audit.jsonl", tmp_path / "rules.csv"
    records = [json.loads(line) for line in (FORMAT_1 / "repeated.jsonl").read_text().splitlines()]
    records[0]["inputs"][0]["sha256"] = None
    for rule in records[1], *records[1]["witnesses"]:
        rule["count"] = 9
    assert "If it was saved twice, give --rules" in str(resealed(audit, records))
    for second, holds in ("[b]", True), ("[c]", False):
        lines = (f"[a],{y},9,0.5,0.9,1.2\n" for y in ("[b]", second, "[d]"))
        rules.write_text("antecedent,consequent,count,support,confidence,lift\n" + "".join(lines))
        assert kbr.replay_audit(audit, rules=rules).agrees == holds


def test_a_lost_rule_cannot_hide_in_the_counts_of_what_was_withheld(prune):
    records, verify = prune(*LOANS)
    Path("kept.csv").write_text("".join(Path("kept.csv").read_text().splitlines(keepends=True)[:-1]))
    records[0]["withheld"]["added"] = 1
    records[0]["kept"] += 1
    assert "says that rules were withheld" in verify()
    records[0]["withheld"]["added"] = -1
    with pytest.raises(kbr.InputError, match="damaged"):
        resealed(Path("audit.jsonl"), records)


@pytest.mark.parametrize("suffix", ["jsonl", "kbr", "parquet", "xlsx", "spmf", "pmml"])
def test_the_kept_rules_may_be_in_any_format(loans, loan_knowledge, tmp_path, suffix):
    result, kept = kbr.prune(loans, loan_knowledge, support=0.3), tmp_path / f"kept.{suffix}"
    result.write_audit(tmp_path / "audit.jsonl")
    result.kept.write(kept)
    replay = kbr.replay_audit(tmp_path / "audit.jsonl", data=loans, kept=kept)
    assert (replay.faults, replay.not_checked, replay.gaps) == ([], ["knowledge"], [])
