"""The report of Weka's Apriori or FPGrowth: `1. outlook=overcast 4 ==> play=yes 4    conf:(1)`."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pyarrow as pa

from kbr.core.items import Item
from kbr.io.rules.assembly import RawRules
from kbr.io.rules.errors import MalformedError
from kbr.io.rules.sides import RawSides
from kbr.measures.interest import Contingency
from kbr.messages.text import listed

_NUMBERED = re.compile(r"\s*+\d+\.\s")
_RULE = re.compile(
    r"\s*+\d+\.\s++(?P<left>.*\S)\s+(?P<x>\d+)\s+==>\s++(?P<right>.*\S)\s+(?P<xy>\d+)"
    r"\s+(?P<measures><?conf:\(.*)"
)
_MEASURE = re.compile(r"(lift|lev|conv):\(([^)]*)\)")
_NAMES = {"lift": "lift", "lev": "leverage", "conv": "conviction"}
_INSTANCES = re.compile(r"^Instances:\s+(\d+)", re.MULTILINE)
_ATTRIBUTES = re.compile(r"^Attributes:\s+\d+\s*?\n((?:[ \t]+\S.*\n)+)", re.MULTILINE)
_LONGEST_LINE = 10_000


def read_weka(text: str) -> RawRules:
    """The rules in a report of Weka's, with the counts that stand after each of their sides."""
    rules = list(_rules(text))
    listing = _ATTRIBUTES.search(text)
    all_sides = [side for rule in rules for side in rule.group("left", "right")]
    splitter = _Splitter(all_sides, listing[1] if listing else "")
    left = [splitter.labels(rule["left"]) for rule in rules]
    right = [splitter.labels(rule["right"]) for rule in rules]

    x = np.array([rule["x"] for rule in rules], np.float64)
    xy = np.array([rule["xy"] for rule in rules], np.float64)
    with np.errstate(divide="ignore", invalid="ignore"):
        columns = {"count": pa.array(xy), "confidence": pa.array(xy / x)}  # Weka prints only two digits.
    printed = [dict(_MEASURE.findall(rule["measures"])) for rule in rules]
    for tag, name in _NAMES.items():
        if any(tag in measures for measures in printed):
            columns[name] = pa.array([measures.get(tag) for measures in printed])

    totals = set(_INSTANCES.findall(text))
    n = float(totals.pop()) if len(totals) == 1 else np.nan
    counts = Contingency(xy, x, np.full(len(x), np.nan), n)
    sides = RawSides.of_objects(left, right, Item.from_label)
    return RawRules("Weka", sides, columns, counts=counts, notes=splitter.notes)


def _rules(text: str) -> Iterator[re.Match[str]]:
    """A match for each line that is a rule. A line that only looks like one is refused."""
    for number, line in enumerate(text.splitlines(), 1):
        if "==>" in line or _NUMBERED.match(line):
            if len(line) > _LONGEST_LINE or not (rule := _RULE.match(line)):
                raise MalformedError(f"line {number:,} is not a rule such as 1. a=x 4 ==> b=y 4 conf:(1).")
            yield rule


class _Splitter:
    """Splits the sides of Weka's rules into labels.

    Weka puts blanks between items, but names hold blanks too: `frozen foods=t total=very high`. Each side
    starts with a whole attribute and ends in a whole value, and those settle where the others start.
    """

    def __init__(self, sides: list[str], listing: str) -> None:
        self._attributes = {side.partition("=")[0] for side in sides}
        self._attributes.update(map(str.strip, listing.splitlines()))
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
        """Where an item starts, between two words `before` and `after` with an `=`."""

        def attribute(cut: int) -> str:
            return " ".join(words[cut : after + 1]).partition("=")[0]

        def known_parts(cut: int) -> int:
            value = " ".join(words[before:cut]).rpartition("=")[2]
            return (attribute(cut) in self._attributes) + (value in self._values)

        cut = max(range(before + 1, after + 1), key=known_parts)
        if after > before + 1 and not known_parts(cut):
            self._guesses[repr(attribute(cut))] = None
        return cut
