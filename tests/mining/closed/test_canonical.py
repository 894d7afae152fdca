"""The Duquenne-Guigues basis against its definition."""

from itertools import combinations

import pytest
from hypothesis import given
from hypothesis import strategies as st

import kbr

ROWS = st.lists(st.frozensets(st.sampled_from("abcdefg"), min_size=1), min_size=1, max_size=9)


def by_definition(rows, min_count):
    """A set is pseudo-closed if it is not closed, and holds the closure of each pseudo-closed set within."""
    items, found = sorted(frozenset().union(*rows)), {}
    for size in range(len(items) + 1):
        for some in map(frozenset, combinations(items, size)):
            holding = [row for row in rows if some <= row]
            respects = all(closed <= some for other, (closed, _) in found.items() if other < some)
            if respects and len(holding) >= min_count and frozenset.intersection(*holding) != some:
                found[some] = frozenset.intersection(*holding), len(holding)
    return sorted((sorted(some), sorted(closed - some), count) for some, (closed, count) in found.items())


@given(ROWS, st.integers(1, 3), st.booleans())
def test_the_basis_has_a_rule_for_each_pseudo_closed_set(rows, min_count, is_dense):
    rows = [frozenset("abcdefgh") - row for row in rows] if is_dense else rows
    basis = kbr.mine(list(map(sorted, rows)), basis="canonical", min_count=min_count)
    found = [([x.value for x in r.antecedent], [y.value for y in r.consequent], r.count) for r in basis]
    assert found == by_definition(rows, min_count)


def test_as_knowledge_it_makes_every_exact_rule_redundant(examples):
    loans = examples / "loans.csv"
    basis = kbr.parse_knowledge("\n".join(map(str, kbr.mine(loans, basis="canonical", min_count=1))))
    result = kbr.prune(loans, basis, min_count=1, confidence=1, trust=True)
    assert len(result.kept) == 0 < len(basis) < len(kbr.mine(loans, basis="generic", min_count=1))


def test_why_knows_the_rule_with_no_condition():
    rows, known = [["a", "b"], ["a"], ["a", "b", "c"]], kbr.parse_knowledge("[c] -> [b]")
    assert "Never mined" not in str(kbr.why("-> [a]", known, rows, basis="canonical", min_count=1))
    assert "not in --basis canonical" in str(
        kbr.why("[b] -> [a]", known, rows, basis="canonical", min_count=1)
    )


@pytest.mark.parametrize("limit", [{"max_length": 2}, {"target": "a"}, {"min_lift": 1}, {"min_length": 2}])
def test_a_limit_that_would_break_the_basis_is_refused(limit):
    with pytest.raises(kbr.OptionError, match="would drop rules"):
        kbr.mine([["a", "b"], ["b"]], basis="canonical", **limit)
