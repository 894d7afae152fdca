"""`significant` and `metarules`, which look at the rows."""

import random

import pytest

import kbr
from kbr.core.dataset import LocalDataset


def planted(effect):
    """Eight items by chance, but for y, which a raises by `effect`."""
    draw = random.Random(1)
    rows = [[item for item in "abcdefg" if draw.random() < 0.5] for _ in range(2000)]
    return [row + ["y"] * (draw.random() < 0.3 + effect * ("a" in row)) for row in rows]


@pytest.mark.parametrize(("effect", "expected"), [(0, []), (0.4, ["[a] -> [y]", "[y] -> [a]"])])
def test_only_what_was_planted_is_significant(effect, expected):
    rules = kbr.mine(planted(effect), min_count=10, confidence=0, max_consequent=1)
    assert list(map(str, kbr.prune(rules, reduce="significant").kept)) == expected


def test_why_names_the_condition_that_does_not_matter():
    options = {"min_count": 10, "confidence": 0.5, "target": "y", "reduce": "significant"}
    answer = kbr.why("[a], [b] -> [y]", kbr.parse_knowledge("[c] -> [d]"), planted(0.4), **options)
    assert "The condition [b] may not matter" in str(answer)
    assert f"must be below {0.05 / 4 / 28:.2g} " in str(
        answer
    )  # a quarter of 0.05, for 28 pairs of conditions


def test_a_rule_goes_for_one_that_shares_no_condition_with_it():
    rows = [["poodle", "dog", "barks"], ["dog", "barks"], ["dog"], ["seal", "barks"]]
    result = kbr.prune(rows, min_count=1, confidence=0.5, target="barks", reduce="metarules")
    assert list(map(str, result.kept)) == ["[dog] -> [barks]", "[seal] -> [barks]"]


def test_blocks_and_parts_of_the_rows_change_nothing(examples, monkeypatch):
    def kept():
        return list(kbr.prune(examples / "loans.csv", min_count=1, confidence=0.3, reduce="metarules").kept)

    def in_parts(data, work):
        spans = (slice(0, 5), slice(5, 6), slice(6, 12))
        return [work(LocalDataset(data.vocabulary, data.rows.view(span), data.reading)) for span in spans]

    expected = kept()
    monkeypatch.setattr("kbr.core.counting._ROWS_A_BLOCK", 2)
    monkeypatch.setattr(LocalDataset, "each_part", in_parts)
    assert kept() == expected


@pytest.mark.parametrize("name", ["significant", "metarules"])
def test_the_data_confirm_an_audit(name, examples, tmp_path):
    audit, data = tmp_path / "audit.jsonl", examples / "loans.csv"
    kbr.prune(data, support=0.15, reduce=name).write_audit(audit)
    assert f"by --reduce {name} NOT checked" in str(kbr.replay_audit(audit))
    replay = kbr.replay_audit(audit, data=data)
    assert replay.agrees
    assert f"--reduce {name} NOT checked" not in str(replay)
