"""Items, how the language spells them, and when two names are the same."""

import re
from collections.abc import Iterable
from itertools import chain, repeat
from typing import NamedTuple
from unicodedata import normalize

_ESCAPES = str.maketrans({mark: "\\" + mark for mark in "[]\\|*"} | {"\n": "\\n", "\r": "\\r", "\t": "\\t"})
_NEEDS_ESCAPE = re.compile(r"[\[\]\\|*\n\r\t]")

# The attribute of `not [x]`. It is a Unicode noncharacter, so no column has this name, and it sorts last.
ABSENCE = "\U0010ffff"


class Item(NamedTuple):
    """`[attribute].[value]`. A basket item has the empty attribute, and `[attribute].[*]` the empty value."""

    attribute: str
    value: str

    @classmethod
    def wildcard(cls, attribute: str) -> "Item":
        return cls(attribute, "")

    @classmethod
    def from_label(cls, label: str) -> "Item":
        """The item that other tools write as `income=high`, or else a basket item."""
        [attribute], [value] = split_labels([label])
        return cls(attribute.strip(), value.strip())

    @property
    def is_wildcard(self) -> bool:
        return not self.value

    @property
    def absence(self) -> "Item":
        """`not [x]` as an item of its own, which reasoning can derive and a proof can show."""
        return Item(ABSENCE, f"{self.attribute}{ABSENCE}{self.value}")

    @property
    def absent(self) -> "Item | None":
        """The item `[x]` if this is `not [x]`, and otherwise None."""
        return Item(*self.value.split(ABSENCE, 1)) if self.attribute == ABSENCE else None

    @property
    def label(self) -> str:
        """The item as other tools write it, such as `income=high`."""
        return f"{self.attribute}={self.value}" if self.attribute else self.value

    @property
    def key(self) -> tuple[str, str]:
        """The folded attribute and value, by which items match and sort."""
        return fold(self.attribute), fold(self.value)

    def __str__(self) -> str:
        return format_item(self.attribute, self.value)


def split_labels(labels: list[str]) -> tuple[list[str], list[str]]:
    """Split labels such as `income=high` into their attributes and their values.

    Unless every label has both, none is split, so that a lone `E=mc2` stays a basket item.
    """
    if "=" in "".join(labels):
        parts = list(chain.from_iterable(map(str.partition, labels, repeat("="))))
        attributes, values = parts[::3], parts[2::3]
        if all(map(str.strip, attributes)) and all(map(str.strip, values)):
            return attributes, values
    return [""] * len(labels), labels


def fold(name: str) -> str:
    """The form in which names match: whatever their case, and whatever blanks part their words."""
    name = " ".join(name.split())
    return name.lower() if name.isascii() else normalize("NFC", normalize("NFD", name).casefold())


def escape(name: str) -> str:
    """`name` as it is written between brackets, with a backslash before each mark of the language."""
    return name.translate(_ESCAPES) if _NEEDS_ESCAPE.search(name) else name


def format_item(attribute: str, value: str) -> str:
    """An item as the language writes it: `[income].[high]`, `[income].[*]` or `[tea]`."""
    if attribute == ABSENCE:
        return f"not {format_item(*value.split(ABSENCE, 1))}"
    return f"[{escape(attribute)}].[{escape(value) or '*'}]" if attribute else f"[{escape(value)}]"


def format_items(items: Iterable[object]) -> str:
    return ", ".join(map(str, items))


def format_rule(left: Iterable[object], right: Iterable[object], negated: bool = False) -> str:
    return f"{format_items(left)} -> {'not ' if negated else ''}{format_items(right)}".strip()
