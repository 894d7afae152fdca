"""Each field of an audit and of a kept file is altered in turn, and the checksum is made again.

Either the audit then fails, or the output names the field as one that was not checked.
"""

import copy
import csv
import hashlib
import json
import re
import shutil
from pathlib import Path

import pytest

import kbr

pytestmark = pytest.mark.filterwarnings("ignore::kbr.KbrWarning")

STORED = Path(__file__).parent / "format2"

# Between them, the runs have every field that an audit or a kept file can have.
RUNS = {
    "safeguards": ("clinic.csv", "clinic.kbr", "--support", 0.1, "--confidence", 0.7),
    "reductions": (
        *("loans.csv", "loans.kbr", "--support", 0.2, "--confidence", 0.75, "--negative", "--rewrite"),
        *("--reduce", "minmax", "--max-length", 3, "--exclude", "-> [unemployed].[*]"),
    ),
    "groups": ("shop.csv", "shop.kbr", "--layout", "baskets", "--min-count", 2, "--confidence", 0.7),
}
OTHER_WORDS = {
    "status": ["kept", "spared", "pruned"],
    "safeguard": ["exception", "stranded", "set aside"],
    "role": ["data", "knowledge"],
    "by": ["statement", "augmentation"],
}
ABSENT = object()


@pytest.fixture(params=RUNS)
def inputs(request, run_kbr, tmp_path):
    """It leaves audit.jsonl and kept.csv in the working folder."""
    shutil.copytree(STORED, tmp_path, dirs_exist_ok=True)
    data, knowledge, *options = RUNS[request.param]
    outputs = ("--audit", "audit.jsonl", "-o", "kept.csv")
    assert run_kbr("prune", data, "-k", knowledge, *options, *outputs).exit_code == 0
    inputs = {"data": data, "knowledge": knowledge, "kept": "kept.csv"}
    assert kbr.replay_audit("audit.jsonl", **inputs).not_checked == []
    return inputs


def fields_of(value, path=()):
    """The path to each value that holds no record."""
    if isinstance(value, dict) or (isinstance(value, list) and value and isinstance(value[0], dict)):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield from fields_of(value[key], (*path, key))
    else:
        yield path, value


def alterations_of(name, value):
    if name in OTHER_WORDS:
        return [word for word in OTHER_WORDS[name] if word != value]
    if isinstance(value, bool):
        return [not value]
    if isinstance(value, int | float):
        return [value + 1 if isinstance(value, int) else value * 0.9 + 1e-3]
    if isinstance(value, list):
        return [[*value[:-1], value[-1] + 1] if value and isinstance(value[-1], int) else [*value, "[other]"]]
    if name == "sha256":
        return ["0" * 64, None]
    return ["[other] -> [else]" if name in ("text", "claim") else "[other]"]


def write_altered(records, path, value):
    records = copy.deepcopy(records)
    holder = records
    for key in path[:-1]:
        holder = holder[key]
    if value is ABSENT:
        del holder[path[-1]]
    else:
        holder[path[-1]] = value
    body = "".join(json.dumps(record) + "\n" for record in records[:-1])
    if path[0] != len(records) - 1 or path[1] != "sha256":
        records[-1]["sha256"] = hashlib.sha256(body.encode()).hexdigest()
    Path("altered.jsonl").write_text(body + json.dumps(records[-1]))


def words_not_checked(audit, **inputs):
    """None if the audit fails. Otherwise the words of the lines that say what was not checked."""
    try:
        replay = kbr.replay_audit(audit, **inputs)
    except kbr.KbrError:
        return None
    lines = [line for line in str(replay).splitlines() if "not checked" in line.lower()]
    return set(re.findall(r"\w+", " ".join(lines))) if replay.agrees else None


def test_each_field_of_an_audit(inputs):
    records = [json.loads(line) for line in Path("audit.jsonl").read_text().splitlines()]
    tried, passed_unnamed, passed_in_full = set(), [], set()
    for path, value in fields_of(records):
        names = [key for key in path if isinstance(key, str)]
        kind = (records[path[0]].get("status"), records[path[0]].get("safeguard"), *names)
        if kind in tried:
            continue
        tried.add(kind)
        for other in [*alterations_of(names[-1], value), *([ABSENT] if len(names) == 1 else [])]:
            write_altered(records, path, other)
            unchecked = words_not_checked("altered.jsonl")
            if unchecked is None:
                continue
            if unchecked.isdisjoint([names[0], names[-1]]):
                passed_unnamed.append((path, other, "alone"))
            unchecked = words_not_checked("altered.jsonl", **inputs)
            if unchecked is not None:
                passed_in_full.add((names[0], other is None))
                if unchecked.isdisjoint([names[0], names[-1]]):
                    passed_unnamed.append((path, other, "with the inputs"))
    assert passed_unnamed == []
    # With every input, only labels, a missing hash and options that change nothing can pass.
    assert {name for name, _ in passed_in_full} <= {"version", "options", "inputs", "statements"}


@pytest.mark.parametrize("inputs", ["safeguards", "reductions"], indirect=True)
def test_each_column_of_a_kept_file(inputs):
    with Path("kept.csv").open(newline="") as file:
        header, *rows = csv.reader(file)
    # A spared rule has the fewest empty cells.
    row = min(rows, key=lambda cells: cells.count(""))
    for column, name in enumerate(header):
        original = row[column]
        others = {"true": ["false"], "false": ["true"]}.get(original, ["", "[other]"])
        if re.fullmatch(r"[\d.]+", original):
            others = ["", "inf", "1" if name == "count" else "0.0123"]
        for other in [*others, *OTHER_WORDS.get(name, ())]:
            if other != original:
                row[column] = other
                with Path("altered.csv").open("w", newline="") as file:
                    csv.writer(file).writerows([header, *rows])
                assert not kbr.replay_audit("audit.jsonl", **inputs | {"kept": "altered.csv"}), (name, other)
                if name in ("status", "safeguard"):  # These can be checked without the data.
                    assert not kbr.replay_audit("audit.jsonl", kept="altered.csv")
        row[column] = original
    assert {"measures", "because", "core", "columns"} <= words_not_checked("audit.jsonl", kept="kept.csv")


@pytest.mark.parametrize("suffix", ["jsonl", "parquet"])
def test_a_verdict_is_checked_in_other_formats(loans, loan_knowledge, tmp_path, suffix):
    result, audit, kept = kbr.prune(loans, loan_knowledge), tmp_path / "a.jsonl", tmp_path / f"kept.{suffix}"
    result.write_audit(audit)
    frame = result.kept.to_frame().astype({"status": str, "safeguard": object, "core": object})
    frame["because"] = [["a statement"]] * len(frame)
    frame.to_parquet(kept) if suffix == "parquet" else frame.to_json(kept, orient="records", lines=True)
    (fault,) = kbr.replay_audit(audit, data=loans, kept=kept).faults
    assert "the because 'a statement', but it is ''" in fault


def test_a_column_that_kbr_did_not_write_is_named(loans, loan_knowledge, tmp_path):
    result = kbr.prune(loans, loan_knowledge)
    result.write_audit(tmp_path / "audit.jsonl")
    replay = kbr.replay_audit(
        tmp_path / "audit.jsonl", data=loans, kept=result.kept.to_frame().assign(profit=1)
    )
    assert "NOT checked these columns of the kept rules: profit." in str(replay)
