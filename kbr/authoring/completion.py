"""Completing the name between brackets, or the keyword outside them."""

import re
from collections.abc import Iterable
from dataclasses import replace
from itertools import islice
from typing import Literal, NamedTuple

from kbr.core.items import Item, escape, fold
from kbr.knowledge.syntax import without_comment
from kbr.messages.diagnostics import Span

_MOST_OFFERS = 500  # past them, the editor asks again as the name grows

_NAME = r"(?>(?:[^\[\]\\|]|\\.)*)"
_BEFORE_CURSOR = re.compile(
    rf"(?<!\\)(?:\[(?P<attribute>{_NAME})\]\s*\.\s*)?\[(?>(?:{_NAME}\|)*)\s*+(?P<typed>{_NAME})$"
)
_AFTER_CURSOR = re.compile(rf"(?P<rest>{_NAME})(?P<end>\](?:\s*\.)?|\|)")
_WORD_BEFORE_CURSOR = re.compile(r"(?<!\w)[a-z]+$", re.IGNORECASE)

# The keywords that can open a statement, and those that can follow, each with what comes after it.
_OPENING_KEYWORDS = {
    "together": " [",
    "given": " [",
    "each": " [",
    "not": " [",
    "groups": ' "',
    "include": ' "',
}
_INNER_KEYWORDS = {"not": " ", "after": " [", "later": " [", "earlier": " [", "next": " [", "within": " "}


class Offer(NamedTuple):
    name: str
    kind: Literal["attribute", "value", "keyword"]
    text: str  # the name, and the brackets that are still to be typed after it


class Completions(NamedTuple):
    span: Span  # what an offer replaces
    offers: list[Offer]
    is_partial: bool = False  # whether to ask again as the name changes


def completions(cursor: Span, items: Iterable[Item]) -> Completions:
    """The names among `items`, or the keywords, that could stand at the cursor."""
    head, tail = cursor.source[: cursor.column - 1], cursor.source[cursor.column - 1 :]
    before, after = _BEFORE_CURSOR.search(head), _AFTER_CURSOR.match(tail)
    if len(without_comment(head + "]")) < len(head):
        return Completions(cursor, [])
    if before is None:
        return _keyword_completions(cursor, head)
    rest, end = (after["rest"], after["end"]) if after else ("", "")
    typed = fold(before["typed"])
    offers = (offer for offer in _offers(before["attribute"], items) if typed in fold(offer[0]))
    span = replace(cursor, column=before.start("typed") + 1, end_column=cursor.column + len(rest.rstrip()))
    found = [
        Offer(name, "attribute" if is_attribute else "value", name + _closing(is_attribute, end))
        for name, is_attribute in islice(offers, _MOST_OFFERS)
    ]
    return Completions(span, found, bool(typed) or len(found) == _MOST_OFFERS)


def _keyword_completions(cursor: Span, head: str) -> Completions:
    """The keywords that start with the word at the end of `head`, which is the line before the cursor."""
    word = _WORD_BEFORE_CURSOR.search(head)
    is_in_path = head.count('"') % 2 == 1
    if word is None or is_in_path:
        return Completions(cursor, [])
    keywords = _INNER_KEYWORDS if "]" in head or "->" in head else _OPENING_KEYWORDS
    is_at_end = not cursor.source[len(head) :].strip()
    offers = [
        Offer(keyword, "keyword", keyword + sequel if is_at_end else keyword)
        for keyword, sequel in keywords.items()
        if keyword.startswith(word[0].lower())
    ]
    return Completions(replace(cursor, column=word.start() + 1, end_column=cursor.column), offers, True)


def _offers(attribute: str | None, items: Iterable[Item]) -> Iterable[tuple[str, bool]]:
    """The values of an attribute as it is spelled; without one, attributes and basket items."""
    if attribute is None:
        names = ((item.attribute or item.value, bool(item.attribute)) for item in items)
        return [(escape(name), is_attribute) for name, is_attribute in dict.fromkeys(names)]
    key = fold(attribute)
    values = [escape(item.value) for item in items if item.value and fold(escape(item.attribute)) == key]
    return [(value, False) for value in dict.fromkeys([*values, "*"])]


def _closing(is_attribute: bool, end: str) -> str:
    """What to type after a name, given the `end` that already follows it."""
    if not is_attribute:
        return "" if end else "]"
    return "" if end.endswith(".") else "].["
