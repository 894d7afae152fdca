"""What lets a search tell a real item that is in no listed rule from a typing mistake.

A report spells out only the items of its rules. Of the other items that the run searched it holds checksums,
with which the page recognises a name that is typed. A checksum confirms a guess, so few items get one.
"""

import zlib
from collections.abc import Iterable
from itertools import compress
from unicodedata import normalize

from kbr.core.items import Item
from kbr.core.rules import RuleTable
from kbr.run import Run

# A rarer value may identify a person, so the page must not even confirm it.
_LEAST_ROWS = 5
# So may a value of a column with this many. An id or a text gives items too, once a statement names it.
_TOO_MANY_VALUES = 50


def name_checksums(run: Run, least_rows: int) -> list[int]:
    """The CRC-32 of each way to type an item that the run searched, or its column.

    The search took in the items that are in at least `least_rows` rows.
    """
    selection = run.options.selection
    if selection.only or selection.exclude:
        return []  # What the author left out of the report must not be confirmed by it.
    names = {name for item in _confirmable_items(run, least_rows) for name in _ways_to_type(item)}
    return sorted({zlib.crc32(search_key(name).encode(errors="replace")) for name in names if name})


def search_key(name: str) -> str:
    """The form in which the page compares names, whatever their case and blanks. `search.js` has its twin."""
    return "".join(normalize("NFC", name).lower().split())


def _confirmable_items(run: Run, least_rows: int) -> Iterable[Item]:
    """The searched items that identify nobody. Saved rules were not searched here, so they have none."""
    data = run.input
    if isinstance(data, RuleTable):
        return []
    vocabulary = data.vocabulary
    frequent = compress(vocabulary, data.item_counts >= max(least_rows, _LEAST_ROWS))
    return (
        item
        for item in frequent
        if not item.attribute or len(vocabulary.values_of(item.attribute)) < _TOO_MANY_VALUES
    )


def _ways_to_type(item: Item) -> list[str]:
    return [item.label, item.attribute + item.value, item.value, item.attribute]
