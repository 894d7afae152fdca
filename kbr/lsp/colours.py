"""Semantic tokens, from the Pygments lexer."""

from lsprotocol import types
from pygls.workspace import PositionCodec
from pygments.token import Comment, Keyword, Name, Number, Operator, String

from kbr.knowledge.highlighting import KbrLexer
from kbr.knowledge.lines import split_lines
from kbr.lsp.positions import units

_KINDS = {
    Comment.Single: "comment",
    Keyword: "keyword",
    Name.Label: "function",
    Name.Attribute: "property",
    String: "enumMember",
    String.Double: "string",
    Number: "number",
    Operator: "operator",
}
_NUMBERS = {token: number for number, token in enumerate(_KINDS)}

LEGEND = types.SemanticTokensLegend(token_types=list(_KINDS.values()), token_modifiers=[])


def semantic_tokens(text: str, codec: PositionCodec) -> types.SemanticTokens:
    """Five numbers a token, its place counted from the token before."""
    lexer = KbrLexer()
    data: list[int] = []
    last_line = 0
    for line, source in enumerate(split_lines(text)):
        start = last_start = 0
        for _, token, part in lexer.get_tokens_unprocessed(source):
            length = units(part, codec)
            if token in _NUMBERS:
                data += [line - last_line, start - last_start, length, _NUMBERS[token], 0]
                last_line, last_start = line, start
            start += length
    return types.SemanticTokens(data)
