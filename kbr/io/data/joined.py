"""Baskets that are each written in one cell: `tea, jam`, or as Python prints a list, `['tea', 'jam']`."""

import re
from collections.abc import Sequence

_PRINTED = re.compile(r"""[\[{(]\s*(['"].*['"]|-?\d[-\d\s,]*|),?\s*[\]})],?""", re.DOTALL)
_PRINTED_ITEM = re.compile(r"""'((?:[^'\\]|\\.)*)'|"((?:[^"\\]|\\.)*)"|([^\s,]+)""")
_ESCAPED = re.compile(r"""\\(['"\\])""")


def is_printed_list(text: str) -> bool:
    return bool(_PRINTED.fullmatch(text))


def list_mark(texts: Sequence[str]) -> str:
    """The commonest of the marks that usually part items."""
    return max(";|,", key=lambda mark: sum(mark in text for text in texts))


def split_baskets(texts: Sequence[str]) -> list[list[str]]:
    mark = list_mark(texts)
    return [split_items(text, mark) for text in texts]


def split_items(text: str, mark: str) -> list[str]:
    if printed := _PRINTED.fullmatch(text):
        return [_ESCAPED.sub(r"\1", "".join(item)) for item in _PRINTED_ITEM.findall(printed[1])]
    return [item.strip() for item in text.split(mark)]
