"""What the data of every view share. Rules are columns of numbers; `assets/rules.js` reads them."""

import json
import math
from collections.abc import Hashable, Iterable, Mapping
from typing import Any, Generic, TypeVar

import numpy as np

from kbr.core.items import Item
from kbr.knowledge.statements import Knowledge
from kbr.messages.text import printable
from kbr.runtime.arrays import Ratios

Json = dict[str, Any]
Key = TypeVar("Key", bound=Hashable)


class Numbering(dict[Key, int], Generic[Key]):
    """Gives each key the next number when it is first asked for."""

    def __missing__(self, key: Key) -> int:
        return self.setdefault(key, len(self))

    def of(self, keys: Iterable[Key]) -> list[int]:
        return [self[key] for key in keys]


def packed_items(items: Iterable[Item]) -> list[tuple[str, str, str, str]]:
    """The two names of each, its spelling, and that of its whole column."""
    return [
        (*(printable(item.attribute), printable(item.value)), str(item), str(_column_of(item)))
        for item in items
    ]


def packed_statements(knowledge: Knowledge) -> list[Json]:
    return [{"label": printable(each.label), "text": printable(str(each))} for each in knowledge]


def packed_measures(measures: Mapping[str, Ratios]) -> Json:
    """Each value once and in full, so that a filter compares exactly. Infinity and NaN go as text."""

    def by_value(measure: Ratios) -> Json:
        distinct, which = np.unique(measure, return_inverse=True)
        values = [value if math.isfinite(value) else json.dumps(value) for value in distinct.tolist()]
        return {"values": values, "which": which.tolist()}

    return {name: by_value(measure) for name, measure in measures.items()}


def _column_of(item: Item) -> Item:
    return Item.wildcard(item.attribute) if item.attribute else item
