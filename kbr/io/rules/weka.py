"""The report of Weka's Apriori or FPGrowth: `1. outlook=overcast 4 ==> play=yes 4    conf:(1)`."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from kbr.core.items import Item
from kbr.io.rules.assembly import Draft
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.sides import Sides
from kbr.measures.interest import Contingency
from kbr.messages.text import listed

_NUMBERED = re.compile(r"\s*+\d+\.\s")
_RULE = re.compile(r"\s*+\d+\.\s++(.*\S)\s+(\d+)\s+==>\s++(.*\S)\s+(\d+)\s+(<?conf:\(.*)")
_MEASURE = re.compile(r"(lift|lev|conv):\(([^)]*)\)")
_NAMES = {"lift": "lift", "lev": "leverage", "conv": "conviction"}
_INSTANCES = re.compile(r"^Instances:\s+(\d+)", re.MULTILINE)
_ATTRIBUTES = re.compile(r"^Attributes:\s+\d+\s*?\n((?:[ \t]+\S.*\n)+)", re.MULTILINE)
_LONGEST_LINE = 10_000


def read_weka(text: str) -> Draft:
    rules = list(_rules(text))
    listing = _ATTRIBUTES.search(text)
    splitter = _Splitter([rule[side] for rule in rules for side in (1, 3)], listing[1] if listing else "")
    left, right = ([splitter.labels(rule[side]) for rule in rules] for side in (1, 3))
    x, xy = (np.array([rule[count] for rule in rules], np.float64) for count in (2, 4))
    with np.errstate(divide="ignore", invalid="ignore"):
        columns = {"count": pa.array(xy), "confidence": pa.array(xy / x)}  # Weka prints two digits of it
    printed = [dict(_MEASURE.findall(rule[5])) for rule in rules]
    for tag in filter(set().union(*printed).__contains__, _NAMES):
        columns[_NAMES[tag]] = pa.array([measures.get(tag) for measures in printed])
    totals = set(_INSTANCES.findall(text))
    counts = Contingency(xy, x, np.full(len(x), np.nan), float(totals.pop()) if len(totals) == 1 else np.nan)
    sides = Sides.of_objects(left, right, Item.from_label)
    return Draft("Weka", sides, columns, counts=counts, notes=splitter.notes)


def _rules(text: str) -> Iterator[re.Match[str]]:
    for number, line in enumerate(text.splitlines(), 1):
        if "==>" in line or _NUMBERED.match(line):
            if len(line) > _LONGEST_LINE or not (rule := _RULE.match(line)):
                raise MalformedError(f"line {number:,} is not a rule such as 1. a=x 4 ==> b=y 4 conf:(1).")
            yield rule


class _Splitter:
    """Weka puts blanks between items, but names hold blanks too: `frozen foods=t total=very high`.

    Where a side starts there is a whole attribute, and where it ends a whole value. These settle the rest.
    """

    def __init__(self, sides: list[str], listing: str) -> None:
        self._attributes = {side.partition("=")[0] for side in sides} | set(
            map(str.strip, listing.splitlines())
        )
        self._values = {side.rpartition("=")[2] for side in sides}
        self._guesses: dict[str, None] = {}

    @property
    def notes(self) -> tuple[str, ...]:
        guesses = listed(list(self._guesses))
        return (f"Weka does not mark where a name with blanks starts. Assumed {guesses}.",) if guesses else ()

    def labels(self, side: str) -> tuple[str, ...]:
        if side.startswith("[") and side.endswith("]:"):  # FPGrowth
            return tuple(side[1:-2].split(", "))
        words = side.split()
        anchors = [place for place, word in enumerate(words) if "=" in word]
        cuts = [self._cut(words, *pair) for pair in pairwise(anchors)]
        return tuple(" ".join(words[start:stop]) for start, stop in pairwise([0, *cuts, len(words)]))

    def _cut(self, words: list[str], before: int, after: int) -> int:
        """The word that starts the item whose `=` is in word `after`."""

        def attribute(cut: int) -> str:
            return " ".join(words[cut : after + 1]).partition("=")[0]

        def evidence(cut: int) -> int:
            value = " ".join(words[before:cut]).rpartition("=")[2]
            return (attribute(cut) in self._attributes) + (value in self._values)

        cut = max(range(before + 1, after + 1), key=evidence)
        if after > before + 1 and not evidence(cut):
            self._guesses[repr(attribute(cut))] = None
        return cut
