"""Items as the labels of SPMF and PMML files, such as `income=high`.

A label cannot spell every item: `a=b` may be one product, and XML has no room for control characters.
kbr writes such an item as the language spells it, with `%XX` for what is not printable.
"""

import re
from urllib.parse import quote, unquote

from kbr.core.items import Item
from kbr.knowledge.reading import parse_items

_SPELLED = re.compile(r"\[.*\]")


def label_of(item: Item) -> str:
    """The plain label of an item if that reads back as the item, or else its form in the language."""
    label = item.label
    if Item.from_label(label) == item and label.isprintable() and not _SPELLED.fullmatch(label):
        return label
    return "".join(mark if mark.isprintable() and mark != "%" else quote(mark) for mark in str(item))


def item_of(label: str, by_kbr: bool) -> Item:
    """The inverse of `label_of` in a file that kbr wrote. Elsewhere brackets are part of a name."""
    if by_kbr and _SPELLED.fullmatch(label):
        return parse_items(unquote(label))[0]
    return Item.from_label(label)
