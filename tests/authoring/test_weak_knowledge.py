"""Knowledge that passes line by line, and is still worth a warning."""

import pandas as pd
import pytest

import kbr
from kbr.authoring.checking import weak_chains


def warnings_of(text, rows):
    review = kbr.check(kbr.parse_knowledge(text, "k"), data=rows)
    return [(each.code, each.span.line, each.message) for each in review.diagnostics if "weak" in each.code]


@pytest.mark.parametrize("middle", ["b", "link"])
def test_a_chain_is_measured_by_its_conclusion(middle):
    text, rows = f"[a] -> [{middle}]\n[{middle}] -> [c]", [list("bc")] * 200 + [list("abc")] * 10
    message = "with k:1, this gives [a] -> [c], which holds for 33.3% (10 of 30), below confidence 0.8"
    assert warnings_of(text, rows + [list("ab")] * 20) == [("weak-chain", 2, message)]
    assert warnings_of(text, rows + [list("ab")] * 2) == []


def test_a_dependency_must_beat_the_commonest_value():
    rows = [["x=1", "y=usual"]] * 45 + [["x=2", "y=usual"]] * 45
    message = "this holds for 90.0% (90 of 100 rows), but the commonest value alone is right for 90.0%"
    assert warnings_of("[x].[*] -> [y].[*]", rows + [["x=2", "y=rare"]] * 10) == [
        ("weak-dependency", 1, message)
    ]
    assert warnings_of("[x].[*] -> [y].[*]", rows + [["x=3", "y=rare"]] * 10) == []


def test_chains_are_followed_from_the_commonest_of_many_alternatives(monkeypatch):
    monkeypatch.setattr(weak_chains, "_MOST_LEFTS", 1)
    rows = [list("bc")] * 300 + [list("ab")] * 30 + [list("rb")] * 5
    (found,) = warnings_of("[r | a] -> [b]\n[b] -> [c]", rows)
    assert "this gives [a] -> [c]" in found[2]


def test_a_chain_of_dependencies_is_measured_too():
    """Each link is wrong for 15 rows in 100, and never for the same ones."""
    kinds = [(0, 0, 0)] * 14 + [(0, 1, 1)] * 3 + [(0, 0, 1)] * 3
    rows = [[f"x={x ^ flip}", f"y={y ^ flip}", f"z={z ^ flip}"] for x, y, z in kinds for flip in (0, 1)]
    message = (
        "with k:2, this gives [x].[*] -> [z].[*], which holds for 70.0% (28 of 40), below confidence 0.8"
    )
    assert warnings_of("[d] := [z].[0]\n[x].[*] -> [y].[*]\n[y].[*] -> [z].[*]", rows) == [
        ("weak-chain", 3, message)
    ]


def test_a_chain_is_reported_once_though_a_longer_left_side_starts_it_too():
    rows = [list("bc")] * 200 + [list("abde")] * 20
    assert len(warnings_of("[a] -> [b]\n[b] -> [c]\n[a], [d] -> [e]", rows)) == 1


def test_a_number_inside_a_bin_is_no_weak_conclusion():
    rows = pd.DataFrame({"age": [*range(20, 60)] * 3}).eval("party = age == 40")
    assert warnings_of("[party].[True] -> [forty]\n[forty] := [age].[40]", rows) == []
