"""A removal tells one story in the JSON, in `why` and in the audit."""

import json

import pytest

import kbr
from kbr.pruning.reductions.chain import REDUCTIONS

ROWS = [list(row) for row in ["abcxy", "abcxy", "abc", "bd", "bd", "cd", "dxy", "e", "abce", "fgh"]]
KNOWLEDGE = "[x] <-> [y]\n[e] -> not [d]"


@pytest.mark.parametrize("name", REDUCTIONS)
def test_each_reduction_names_its_witnesses_everywhere(name, tmp_path):
    knowledge, audit, records = kbr.parse_knowledge(KNOWLEDGE), tmp_path / "a.jsonl", tmp_path / "r.jsonl"
    options = {"min_count": 1, "confidence": 0.5, "max_length": 3, "negative": True, "reduce": name}
    result = kbr.prune(ROWS, knowledge, **options)
    result.pruned.write(records)
    result.write_audit(audit)
    listed, audited = (
        [record for record in map(json.loads, path.read_text().splitlines()) if record.get("reduced_by")]
        for path in (records, audit)
    )
    assert kbr.replay_audit(audit).agrees
    assert [record["witnesses"] for record in listed] == [list(map(spelled, r["witnesses"])) for r in audited]
    for record in (listed[0], listed[-1]):
        answer = str(kbr.why(spelled(record), knowledge, ROWS, **options))
        assert f"pruned by --reduce {name}" in answer
        assert bool(record["witnesses"]) == (name not in ("significant", "coherent", "absence"))
        assert all(f"\n  {witness}   count" in answer for witness in record["witnesses"])


def spelled(record):
    arrow = " -> not " if record.get("negated") else " -> "
    return ", ".join(record["antecedent"]) + arrow + ", ".join(record["consequent"])
