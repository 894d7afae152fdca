"""Between kbr's columns, which count characters, and the units that the editor chose."""

from lsprotocol import types
from pygls.workspace import PositionCodec

from kbr.knowledge.lines import split_lines
from kbr.messages.diagnostics import Span


def range_of(span: Span, codec: PositionCodec) -> types.Range:
    """A span as the protocol's range, whose lines and columns count from 0."""
    start, end = (units(span.source[: column - 1], codec) for column in (span.column, span.end_column))
    return types.Range(types.Position(span.line - 1, start), types.Position(span.line - 1, end))


def units(text: str, codec: PositionCodec) -> int:
    """The length of a text in the editor's units, which are UTF-16 code units by default."""
    return len(text) if text.isascii() else codec.client_num_units(text)


def cursor_at(text: str, position: types.Position, codec: PositionCodec) -> Span:
    """The empty span at `position`, which may lie past the end."""
    lines = split_lines(text)
    line = lines[position.line] if position.line < len(lines) else ""
    within = types.Position(0, min(position.character, units(line, codec)))
    column = codec.position_from_client_units([line], within).character + 1
    return Span("", position.line + 1, column, column, line)


def whole_text(text: str, codec: PositionCodec) -> types.Range:
    """The range from the start of a text to its end."""
    lines = split_lines(text)
    return types.Range(types.Position(0, 0), types.Position(len(lines) - 1, units(lines[-1], codec)))
