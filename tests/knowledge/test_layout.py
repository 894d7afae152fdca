import pytest
from hypothesis import given
from pygments.lexers import get_lexer_by_name, get_lexer_for_filename
from pygments.token import Comment, Error, Keyword, Name, Number, Operator, String

from kbr.io.knowledge import parse_knowledge
from kbr.knowledge.highlighting import KbrLexer
from kbr.knowledge.layout import laid_out
from kbr.knowledge.lines import split_lines
from kbr.knowledge.syntax import split_line
from kbr.messages.errors import KnowledgeError
from tests.knowledge.texts import edited


def comments(text):
    return [comment for line in split_lines(text) if (comment := split_line(line).comment.rstrip())]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("x :{[ a ] . [p|q],[b]}→not[c]#why ", "x: [a].[p | q], [b] -> not [c]  #why\n"),
        ('\n\n  # head\n\n\n\tinclude"a.kbr"\n{}->[a*]\n\n', '# head\n\ninclude "a.kbr"\n-> [a\\*]\n'),
        ("[a]↔[b]\r\n\r\n\r\n[c]->[d]", "[a] <-> [b]\r\n\r\n[c] -> [d]\r\n"),
        (" \n", ""),
    ],
)
def test_canonical_layout(text, expected):
    assert laid_out(text, "k.kbr") == expected


@given(edited())
def test_layout_keeps_meaning_and_comments_and_is_idempotent(text):
    try:
        knowledge = parse_knowledge(text)
    except KnowledgeError:
        with pytest.raises(KnowledgeError):
            laid_out(text, "k.kbr")
        return
    result = laid_out(text, "k.kbr")
    assert parse_knowledge(result).statements == knowledge.statements
    assert comments(result) == comments(text)
    assert laid_out(result, "k.kbr") == result


def test_colours():
    tokens = {
        text: kind for kind, text in KbrLexer().get_tokens("x: [age].[..17 | a#b], [z].[*] -> not [c] # d")
    }
    assert [tokens[text] for text in ("x", "age", "..17", "a#b", "*", "->", "not", "# d")] == [
        *(Name.Label, Name.Attribute, Number, String, Operator, Operator, Keyword, Comment.Single)
    ]


@given(edited())
def test_the_lexer_covers_any_text(text):
    tokens = list(KbrLexer().get_tokens_unprocessed(text))
    assert "".join(part for _, _, part in tokens) == text
    assert Error not in {kind for _, kind, _ in tokens}


def test_pygments_finds_the_lexer_by_its_entry_point():
    assert type(get_lexer_by_name("kbr")) is type(get_lexer_for_filename("census.kbr")) is KbrLexer
