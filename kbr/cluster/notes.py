"""The reader's notes on many parts, as one set of notes."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from kbr.messages.text import counted

_COUNTING = re.compile(r"(\w+) ([\d,]+) (row|blank line)s?(.*?)(: lines? \d[^.]*)?(\.(?: .*)?)")


class _Kind(NamedTuple):
    """A note without its count and its line numbers."""

    verb: str
    noun: str
    detail: str
    has_place: bool
    ending: str


class Notes(NamedTuple):
    counts: dict[_Kind, int]  # a part's may be negative
    first_seen: dict[_Kind, str]  # the name of a part
    remarks: tuple[str, ...]  # the notes that count nothing

    @classmethod
    def of(cls, notes: Iterable[object], part: str) -> "Notes":
        counts, remarks = Counter[_Kind](), []
        for note in map(str, notes):
            if match := _COUNTING.fullmatch(note):
                verb, count, noun, detail, place, ending = match.groups()
                counts[_Kind(verb, noun, detail, bool(place), ending)] += int(count.replace(",", ""))
            else:
                remarks.append(note)
        return cls(counts, dict.fromkeys(counts, part), tuple(remarks))

    @classmethod
    def merged(cls, parts: Sequence["Notes"]) -> "Notes":
        """A remark of the first part that another does not share is not true of the whole."""
        places = {kind: part.first_seen[kind] for part in reversed(parts) for kind in part.counts}
        refuted = {remark for part in parts for remark in parts[0].remarks if remark not in part.remarks}
        remarks = dict.fromkeys(remark for part in parts for remark in part.remarks if remark not in refuted)
        return cls(_summed(part.counts for part in parts), places, tuple(remarks))

    def less(self, other: "Notes") -> "Notes":
        counts = _summed([self.counts, {kind: -count for kind, count in other.counts.items()}])
        return Notes(counts, other.first_seen | self.first_seen, self.remarks)

    def spelled(self) -> tuple[str, ...]:
        return *self.remarks, *map(self._spell, self.counts)

    def _spell(self, kind: _Kind) -> str:
        place = f", first in {self.first_seen[kind]}" if kind.has_place else ""
        return f"{kind.verb} {counted(self.counts[kind], kind.noun)}{kind.detail}{place}{kind.ending}"


def _summed(tallies: Iterable[dict[_Kind, int]]) -> dict[_Kind, int]:
    totals = Counter[_Kind]()
    for tally in tallies:
        totals.update(tally)
    return {kind: count for kind, count in totals.items() if count}
