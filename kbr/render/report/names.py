"""What lets a search tell a real item that is in no listed rule from a typing mistake.

A report spells out only the items of its rules. Of the other names it holds checksums, with which the page
can recognise a name that is typed, but cannot list any.
"""

import re
import zlib
from itertools import compress
from unicodedata import normalize

from kbr.core.items import Item
from kbr.run import Run

# A rarer value may identify a person, so the page must not even confirm it.
_LEAST_ROWS = 5
_WORD = re.compile(r"[^\W_]+")


def name_checksums(run: Run) -> list[int]:
    """The CRC-32 of each way to type a column or an item of the input, and of each word in those names."""
    items = list(run.vocabulary)
    names = {item.attribute for item in items}
    if run.data is not None:
        items = list(compress(run.data.vocabulary, run.data.item_counts >= _LEAST_ROWS))
    for item in items:
        names.update(_ways_to_type(item))
    return sorted({zlib.crc32(search_key(name).encode(errors="replace")) for name in names if name})


def search_key(name: str) -> str:
    """The form in which the page compares names, whatever their case and blanks. `search.js` has its twin."""
    return "".join(normalize("NFC", name).lower().split())


def _ways_to_type(item: Item) -> list[str]:
    return [item.label, item.attribute + item.value, item.value, *_WORD.findall(item.label)]
