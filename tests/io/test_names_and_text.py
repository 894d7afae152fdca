"""Blanks inside a name, and the text that Excel calls Unicode, in everything that kbr reads."""

from pathlib import Path

import pytest

import kbr

STORED = Path(__file__).parent / "stored"  # by kbr 0.1.0, for which `whole  milk` was not `whole milk`
MILKS = ["whole milk", "whole\u00a0milk", "whole  milk", "whole\u202f milk", "whole\tmilk"]


@pytest.mark.parametrize("case", [None, "keep"])
def test_blanks_make_one_item_in_data(case):
    rules = kbr.mine([[milk, "tea"] for milk in [MILKS[0], *MILKS]], case=case)
    assert [(str(rule), rule.count) for rule in rules] == [
        ("[tea] -> [whole milk]", 6),
        ("[whole milk] -> [tea]", 6),
    ]


def test_and_in_rules(tmp_path):
    (path := tmp_path / "rules.kbr").write_text(
        "".join(f"[{m}] -> [x{n}]\n" for n, m in enumerate(MILKS)), "utf-8"
    )
    assert len({rule.antecedent for rule in kbr.read_rules(path)}) == 1


@pytest.mark.parametrize("engine", ["native", "clingo"])
@pytest.mark.parametrize("milk", MILKS[:4])
def test_and_in_knowledge(tmp_path, engine, milk):
    knowledge = kbr.parse_knowledge(f"[the {milk}].[{milk}] -> [tea].[yes]")
    rows = [{f"the {MILKS[1]}": MILKS[2], "tea": "yes"}] * 3
    result = kbr.prune(rows, knowledge, engine=engine)
    assert (len(result.pruned), len(result.kept)) == (1, 1)
    result.write_audit(tmp_path / "audit.jsonl")
    assert kbr.replay_audit(tmp_path / "audit.jsonl").agrees


def test_a_stored_audit_that_tells_blanks_apart_still_holds():
    assert kbr.replay_audit(STORED / "blanks-audit-format-1.jsonl").agrees


@pytest.mark.parametrize("name", ["blanks-rules.parquet", "blanks-rules.csv"])
def test_stored_rules_that_tell_blanks_apart_open_whole(name):
    rules = set(map(str, kbr.read_rules(STORED / name)))
    assert len(rules) == 7
    assert "[whole milk] -> [whole  milk]" in rules


@pytest.mark.parametrize("encoding", ["utf-16-le", "utf-16-be", "utf-8"])
def test_a_byte_order_mark_names_the_encoding_of_every_file(run_kbr, tmp_path, encoding):
    texts = {
        "data.txt": "drink\tcity\r\nthé\tŁódź\r\nthé\tŁódź\r\nale\tYork\r\n",
        "rules.txt": "lhs\trhs\tsupport\r\n{drink=thé}\t{city=Łódź}\t0.5\r\n",
        "rules.json": '{"antecedent": ["drink=thé"], "consequent": ["city=Łódź"], "support": 0.5}\r\n',
        "visits.txt": "thé Łódź\r\nthé Łódź ale\r\n",
        "kbr.toml": 'knowledge = "known.kbr"\r\n',
        "known.kbr": "[drink].[thé] -> [city].[Łódź]\r\n",
    }
    for name, text in texts.items():
        (tmp_path / name).write_bytes(f"\ufeff{text}".encode(encoding))
    knowledge = kbr.read_knowledge("known.kbr")
    for name in "data.txt", "rules.txt", "rules.json":
        assert list(map(str, kbr.prune(name, knowledge).pruned)) == ["[drink].[thé] -> [city].[Łódź]"]
    assert "1 redundant" in run_kbr("prune", "data.txt", "--min-count", 2).stderr
    assert len(kbr.mine("data.txt", encoding="cp1252", min_count=2)) == 2
    assert "[thé]; [Łódź]" in run_kbr("sequences", "visits.txt", "--min-count", 2).stdout
