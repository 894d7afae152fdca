"""Statements about order in time, as they are written."""

import pytest

import kbr


@pytest.mark.parametrize(
    ("written", "canonical"),
    [
        ("each[a]->later[b]", "each [a] -> later [b]"),
        ("each [a|b] → earlier [c|d] within 1.50 h", "each [a | b] -> earlier [c | d] within 1.5h"),
        ("each [a] -> next [b] within 90m", "each [a] -> next [b] within 90m"),
        ("each [a] -> later [b] within 1 step", "each [a] -> next [b]"),
        ("each [a] -> not later [b] within 100", "each [a] -> not later [b] within 100"),
        ("[a],[b];[c]->later[d] within 2d and 3 steps", "[a], [b]; [c] -> later [d] within 3 steps and 2d"),
        ("each: [a] -> next [b]  # named", "each: [a] -> next [b]  # named"),
        ("later: [later] -> [next]", "later: [later] -> [next]"),
    ],
)
def test_canonical_form(written, canonical):
    assert kbr.format_knowledge(written) == canonical + "\n"
    assert kbr.parse_knowledge(written).statements == kbr.parse_knowledge(canonical).statements


@pytest.mark.parametrize(
    ("written", "code", "fix"),
    [
        ("each [a] -> [b]", "missing-time", None),
        ("[a]; [b] -> [c]", "missing-time", None),
        ("every [a] -> after [b] within 2 hours", "wrong-keyword", "each [a] -> later [b] within 2 h"),
        ("each [a] -> before [b]", "wrong-keyword", "each [a] -> earlier [b]"),
        ("[a] -> earlier [b]", "missing-each", None),
        ("[a] -> not later [b]", "missing-each", None),
        ("each [a], [b] -> later [c]", "several-terms", None),
        ("each [a] <-> later [c]", "wrong-arrow", None),
        ("each [a] -> later [b] within 0h", "bad-limit", None),
        ("each [a] -> next [b] within 2 steps", "bad-limit", None),
        ("each [a] -> later [b] within", "syntax", None),
        ("[a | b] -> later [c]", "misplaced-pattern", None),
        ("-> later [c]", "empty-side", None),
    ],
)
def test_a_mistake_names_the_right_form(written, code, fix):
    with pytest.raises(kbr.KnowledgeError) as raised:
        kbr.parse_knowledge(written)
    (found,) = raised.value.diagnostics
    assert (found.code, found.fix and found.fix.text) == (code, fix)


def test_other_tools_keep_laws_that_differ_only_in_time():
    text = "each [a] -> later [b]\neach [a] -> earlier [b]\n[a]; [b] -> later [c]\n[b]; [a] -> later [c]\n"
    assert kbr.format_knowledge(text, minimize=True) == text
    hour, minutes = (kbr.parse_knowledge(f"each [a] -> later [b] within {time}") for time in ("1h", "60m"))
    assert kbr.diff(hour, minutes).equivalent
    assert not kbr.diff(hour, kbr.parse_knowledge("[a] -> [b]")).equivalent
