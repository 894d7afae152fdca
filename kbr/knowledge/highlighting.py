"""Colour for the language: a Pygments lexer, which the language server uses too."""

from typing import Any, ClassVar

from pygments.lexer import RegexLexer, bygroups, default
from pygments.token import Comment, Keyword, Name, Number, Operator, Punctuation, String, Text, Whitespace

from kbr.knowledge.syntax import pattern_of

_KEYWORDS = (
    *("NOT", "AFTER", "INCLUDE", "GROUPS", "TOGETHER", "GIVEN"),
    *("EACH", "LATER", "EARLIER", "NEXT", "WITHIN", "AND"),
)
_INSIDE = r"(?>(?:[^\[\]\\\n]|\\.)*)"
_NAME = r"(?>(?:[^\[\]\\|\n]|\\.)+)"
_VALUE_ENDS = r"(?=[^\S\n]*+[|\]])"


class KbrLexer(RegexLexer):  # type: ignore[misc]
    """Knowledge files of kbr. Half-written lines get colour as far as they go."""

    name = "kbr"
    aliases: ClassVar = ["kbr"]
    filenames: ClassVar = ["*.kbr"]
    mimetypes: ClassVar = ["text/x-kbr"]

    tokens: ClassVar[dict[str, list[Any]]] = {
        "root": [
            (pattern_of("BLANK"), Whitespace),
            (pattern_of("COMMENT"), Comment.Single),
            ("|".join(map(pattern_of, _KEYWORDS)), Keyword),
            (pattern_of("AMOUNT"), Number),
            (pattern_of("NAME"), Name.Label),
            (pattern_of("PATH"), String.Double),
            (
                "|".join(map(pattern_of, ("BOTH_WAYS", "IMPLIES", "GOES_WITH", "DEFINED_AS", "COMPARES"))),
                Operator,
            ),
            (rf"(\[)({_INSIDE})(\])(?=[^\S\n]*\.)", bygroups(Punctuation, Name.Attribute, Punctuation)),
            (r"\[", Punctuation, "values"),
            (r"[{},.:;]", Punctuation),
            (r"\w+|\\.|.", Text),
        ],
        "values": [
            (r"[^\S\n]+", Whitespace),
            (rf"\||\*{_VALUE_ENDS}", Operator),
            (rf"[-+.]*+\d[-+\d.]*+{_VALUE_ENDS}", Number),
            (_NAME, String),
            (r"\]", Punctuation, "#pop"),
            default("#pop"),
        ],
    }
