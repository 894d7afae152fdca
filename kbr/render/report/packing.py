"""What the data of every view share. Rules are packed as columns of numbers, which `listing.js` reads."""

import json
import math
from collections.abc import Callable, Hashable, Iterable, Mapping
from operator import attrgetter
from typing import Any, Generic, TypeVar

import numpy as np

from kbr.core.items import Item
from kbr.knowledge.statements import Knowledge
from kbr.messages.text import printable
from kbr.render.report.wording import OutcomeWords
from kbr.runtime.arrays import Ratios

Json = dict[str, Any]
Key = TypeVar("Key", bound=Hashable)


class Numbering(dict[Key, int], Generic[Key]):
    """Gives each key the next number when it is first asked for."""

    def __missing__(self, key: Key) -> int:
        return self.setdefault(key, len(self))

    def of(self, keys: Iterable[Key]) -> list[int]:
        """The number of each key."""
        return [self[key] for key in keys]


def packed_items(
    items: Iterable[Item], show_value: Callable[[Item], str] = attrgetter("value")
) -> list[list[str]]:
    """The attribute and the value of each item, its spelling in the language, and the value to show."""
    packed = []
    for item in items:
        if item.absent:  # A proof may pass through the absence of an item, which has no names of its own.
            packed.append(["", printable(str(item)), str(item), printable(f"not {item.absent.label}")])
        else:
            packed.append(
                [printable(item.attribute), printable(item.value), str(item), printable(show_value(item))]
            )
    return packed


def packed_statements(knowledge: Knowledge) -> list[Json]:
    return [{"label": printable(each.label), "text": printable(str(each))} for each in knowledge]


def packed_outcome(name: str, status: str, is_news: bool, words: OutcomeWords) -> Json:
    """One thing that can become of a rule. The rules that are news are those that the reader should read."""
    return {"name": name, "status": status, "isNews": is_news, **words._asdict()}


def packed_measures(measures: Mapping[str, Ratios]) -> Json:
    """Each measure as its distinct values, and which of them each rule has.

    The values are not rounded, so that a filter compares them exactly. Infinity and NaN go as text.
    """
    packed = {}
    for name, measure in measures.items():
        distinct, which = np.unique(measure, return_inverse=True)
        values = [value if math.isfinite(value) else json.dumps(value) for value in distinct.tolist()]
        packed[name] = {"values": values, "which": which.tolist()}
    return packed
