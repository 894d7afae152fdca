import pytest
from hypothesis import given

from kbr.io.knowledge import KnowledgeLoader, parse_knowledge
from kbr.messages.errors import KnowledgeError
from tests.knowledge.texts import edited


def errors_in(text):
    loader = KnowledgeLoader()
    loader.add_text(text, "k.kbr")
    return loader.errors


@pytest.mark.parametrize(
    ("line", "code", "mended"),
    [
        ("[a] => [b]  # why", "wrong-arrow", "[a] -> [b]  # why"),
        ("[a] ==> [b]", "wrong-arrow", "[a] -> [b]"),
        ("[a] --> [b]", "wrong-arrow", "[a] -> [b]"),
        ("[a] –> [b]", "wrong-arrow", "[a] -> [b]"),
        ("[a] <=> [b]", "wrong-arrow", "[a] <-> [b]"),
        ("[a] <- [b]", "wrong-arrow", None),
        ("[a] -> [b] -> [c]", "second-arrow", None),
        ("[a].[x -> [b]", "missing-bracket", "[a].[x] -> [b]"),
        ("[a.[x], [c -> not [b", "missing-bracket", "[a].[x], [c] -> not [b]"),
        ("a].[x] -> [b]", "missing-bracket", "[a].[x] -> [b]"),
        ("[a].x -> [b]=y", "missing-bracket", "[a].[x] -> [b].[y]"),
        ("[a] [b] -> [c]", "missing-comma", "[a], [b] -> [c]"),
        ("[a].[x][b].[y] -> [c]", "missing-comma", "[a].[x], [b].[y] -> [c]"),
        ("[a] AND [b] & [c] -> [d]", "missing-comma", "[a], [b], [c] -> [d]"),
        ("[a][x] -> [b]=[y]", "missing-dot", "[a].[x] -> [b].[y]"),
        ("income=high -> [b]", "bare-item", "[income].[high] -> [b]"),
        ("{age=17..28,sex=f} => {loan=yes}", "bare-item", "{[age].[17..28],[sex].[f]} -> {[loan].[yes]}"),
        ("x: whole milk -> not income.high", "bare-item", "x: [whole milk] -> not [income].[high]"),
        ("[a], -> [b]", "stray-mark", "[a] -> [b]"),
        ("[a] -> [b].", "stray-mark", "[a] -> [b]"),
        ("[a] -> ![b]", "misplaced-not", "[a] -> not [b]"),
        ("![a] -> [b]", "misplaced-not", "not [a] -> [b]"),
        ("[a], NOT [b] -> [c]", "misplaced-not", "[a], not [b] -> [c]"),
        ("[a] unless [b] -> [c]", "misplaced-not", None),
        ("[a] -> [c] unless [b]", "misplaced-not", None),
        ("not [a] <-> [b]", "misplaced-not", None),
        ("not [a] ~ [b]", "misplaced-not", None),
        ("not [a] after [b]", "misplaced-not", None),
        ("not [a] -> later [b]", "misplaced-not", None),
        ("[a].[*] ~ not [b].[*]", "pattern-after-not", None),
        ("[a] before [b]", "wrong-keyword", None),
        ("all dairy goes together", "wrong-keyword", "together [dairy]"),
        ("[butter | curd] go together", "wrong-keyword", None),
        ("[a] goes with [b]", "wrong-keyword", "[a] ~ [b]"),
        ("[d] := [a].[*] == [b].[*]", "wrong-comparison", "[d] := [a].[*] = [b].[*]"),
        ("[d] := [a].[*] <> [b].[*]", "wrong-comparison", None),
        ("[d] := [a].[*] => [b].[*]", "wrong-comparison", None),
        ("[d] := [a] > [b]", "not-comparable", None),
        ("[d] := [a].[*] > [65]", "not-comparable", None),
        ("[d] := [a].[*] > [A].[*]", "not-comparable", None),
        ("[d] := [a].[*] > 65", "misplaced-comparison", None),
        ("[age] > 65 -> [b]", "misplaced-comparison", None),
        ("[d] := [a].[*] > [b].[*], [c]", "misplaced-comparison", None),
        ("[d] := [c], [a].[*] > [b].[*]", "misplaced-comparison", None),
        ("-> [a].[*] >= [b].[*]", "misplaced-comparison", None),
        ("[a].[*] >= [b].[*]", "misplaced-comparison", None),
        ("[a] >= [b]", "misplaced-comparison", None),
        ("[a].[*] > [b].[*] -> [c]", "misplaced-comparison", None),
        ("[a].[*] > [b].[*]", "wrong-arrow", "[a].[*] -> [b].[*]"),
        ("[a] -> [b], not [c]", "misplaced-not", None),
        ("[a] <-> not [b]", "misplaced-not", None),
        ("[a] or [b] -> [c]", "misplaced-pattern", None),
        ("[a] -> [b] // why", "wrong-comment", "[a] -> [b] # why"),
        ("my rule: [a] -> [b]", "bad-name", "my_rule: [a] -> [b]"),
        ("include 'a b.kbr'", "unquoted-path", 'include "a b.kbr"'),
        ("[a\\d] -> [b]", "unknown-escape", "[a\\\\d] -> [b]"),
        ("[ ] -> [b]", "empty-name", None),
        ("[a].[x|] -> [b]", "empty-name", None),
        ("[*] -> [b]", "misplaced-pattern", None),
        ("[a|b].[x] -> [c]", "misplaced-pattern", None),
        ("[a].[x | *] -> [b]", "misplaced-pattern", None),
        ("[a] -> [b].[x | y]", "alternatives-on-right", None),
        ("[a].[x | y] <-> [b]", "alternatives-on-right", "[a].[x | y] -> [b]"),
        ("[a] -> not [b].[*]", "pattern-after-not", None),
        ("[a] ->", "empty-side", None),
        ("<-> [a]", "empty-side", None),
        ("{[a] -> [b]", "syntax", None),
    ],
)
def test_usual_mistakes(line, code, mended):
    (error,) = errors_in(line)
    fix = error.fix
    assert error.code == code
    assert (fix and line[: fix.span.column - 1] + fix.text + line[fix.span.end_column - 1 :]) == mended


def test_a_message_shows_the_place_and_what_was_expected():
    with pytest.raises(KnowledgeError) as caught:
        parse_knowledge("[a] -> [b]\n[a], [b] $ [c]", "k.kbr")
    assert str(caught.value) == (
        "k.kbr:2:10: error[syntax]: expected `,`, `->` or `~`, found `$`\n"
        "  2 | [a], [b] $ [c]\n    |          ^"
    )


def test_reading_goes_on_at_the_next_line():
    loader = KnowledgeLoader()
    loader.add_text("[a -> \n[b] -> [c]\n[d] => [e]", "k.kbr")
    assert [error.span.line for error in loader.errors] == [1, 3]
    assert str(loader.knowledge) == "[b] -> [c]\n"


@given(edited())
def test_errors_in_edited_text_lie_on_their_line(text):
    for error in errors_in(text):
        assert 1 <= error.span.column <= error.span.end_column <= len(error.span.source) + 1


def test_a_lone_comparison_is_shown_both_forms():
    (error,) = errors_in("[delivered].[*] > [ordered].[*]")
    assert "`->`" in error.message
    assert ":=" in error.message
