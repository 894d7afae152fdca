"""Completing the name between brackets."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice

from lsprotocol import types
from pygls.workspace import PositionCodec

from kbr.core.items import Item, escape, fold
from kbr.knowledge.syntax import without_comment
from kbr.lsp.positions import range_of
from kbr.messages.diagnostics import Span

_MOST_OFFERS = 500  # past them, the editor asks again as the name grows
_ATTRIBUTE, _VALUE = types.CompletionItemKind.Field, types.CompletionItemKind.EnumMember

_NAME = r"(?:[^\[\]\\|]|\\.)*+"
_BEFORE_CURSOR = re.compile(
    rf"(?<!\\)(?:\[(?P<attribute>{_NAME})\]\s*\.\s*)?\[(?:{_NAME}\|)*+\s*+(?P<typed>{_NAME})$"
)
_AFTER_CURSOR = re.compile(rf"(?P<rest>{_NAME})(?P<end>\](?:\s*\.)?|\|)")


def completions(cursor: Span, items: Iterable[Item], codec: PositionCodec) -> types.CompletionList:
    """The names among `items` that could stand at the cursor."""
    head, tail = cursor.source[: cursor.column - 1], cursor.source[cursor.column - 1 :]
    before, after = _BEFORE_CURSOR.search(head), _AFTER_CURSOR.match(tail)
    if before is None or len(without_comment(head + "]")) < len(head):
        return types.CompletionList(is_incomplete=False, items=[])
    rest, end = (after["rest"], after["end"]) if after else ("", "")
    typed = fold(before["typed"])
    offers = (offer for offer in _offers(before["attribute"], items) if typed in fold(offer[0]))
    span = replace(cursor, column=before.start("typed") + 1, end_column=cursor.column + len(rest.rstrip()))
    edited = range_of(span, codec)
    found = [
        types.CompletionItem(name, kind=kind, text_edit=types.TextEdit(edited, name + _closing(kind, end)))
        for name, kind in islice(offers, _MOST_OFFERS)
    ]
    return types.CompletionList(is_incomplete=bool(typed) or len(found) == _MOST_OFFERS, items=found)


def _offers(attribute: str | None, items: Iterable[Item]) -> Iterable[tuple[str, types.CompletionItemKind]]:
    """The values of an attribute as it is spelled; without one, attributes and basket items."""
    if attribute is None:
        names = ((item.attribute, _ATTRIBUTE) if item.attribute else (item.value, _VALUE) for item in items)
        return [(escape(name), kind) for name, kind in dict.fromkeys(names)]
    key = fold(attribute)
    values = [escape(item.value) for item in items if item.value and fold(escape(item.attribute)) == key]
    return [(value, _VALUE) for value in dict.fromkeys([*values, "*"])]


def _closing(kind: types.CompletionItemKind, end: str) -> str:
    """What to type after a name, given the `end` that already follows it."""
    if kind == _VALUE:
        return "" if end else "]"
    return "" if end.endswith(".") else "].["
