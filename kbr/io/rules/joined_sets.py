"""Item sets whose labels are joined by a mark, as in arules' `{tea,jam}` or a person's `tea + jam`.

Nothing escapes that mark inside a label, so each function here looks at all the sets of a file to decide
where labels end. It returns a `Splitting`, whose notes tell the user what was assumed.
"""

import re
from collections.abc import Collection
from operator import methodcaller
from typing import NamedTuple

from kbr.io.rules.errors import MalformedError
from kbr.io.rules.sides import Split
from kbr.messages.text import listed

_JOINING_MARKS = (",", ";", "|", " + ")

# A comma between brackets is part of a label: `age=[20,30)`.
_BRACKETED = r"[\[(][^\[\]()=]*+[\])]"
_UP_TO_COMMA = re.compile(rf"(?:{_BRACKETED}|[^,])+")
_UP_TO_TIGHT_COMMA = re.compile(rf"(?:{_BRACKETED}|[^,]|, )+")  # A tight comma has no blank after it.
_MAY_HOLD_A_COMMA = re.compile(r"(?m)\d,\d|=[^,\n]*+,[^=,\n]*+(?:,|$)")
_REST_OF_A_NUMBER = re.compile(r"\d{1,3}(?!\d)")


class Splitting(NamedTuple):
    split: Split  # from the text of a set to its labels
    notes: tuple[str, ...] = ()


def without_braces(cell: str) -> str:
    if not cell.startswith("{"):
        return cell
    if not cell.endswith("}"):
        raise MalformedError(f"{cell[:200]!r} lacks its closing brace.")
    return cell[1:-1]


def plain_splitting(texts: list[str]) -> Splitting:
    """Split sets that a person joined, at the first of the usual marks that occurs in any of them."""
    bare = _without_brackets("\n".join(texts))
    mark = next((mark for mark in _JOINING_MARKS if mark in bare), None)
    if mark is None:
        return Splitting(_UP_TO_COMMA.findall)
    split = _UP_TO_COMMA.findall if mark == "," else methodcaller("split", mark)
    return Splitting(split, (f"Took each {mark.strip()!r} to separate two items.",))


def arules_splitting(texts: list[str], consequents: Collection[str]) -> Splitting:
    """Split the sets that arules wrote, given without their braces. Some of them are `consequents`."""
    splitting = _at_commas(texts)
    if not _MAY_HOLD_A_COMMA.search(_without_brackets("\n".join(texts))):
        return splitting
    mender = _CommaMender(texts, splitting.split, consequents)
    labels = {text: mender.labels_of(text) for text in texts}
    return Splitting(labels.__getitem__, splitting.notes + mender.notes)


def _without_brackets(text: str) -> str:
    return re.sub(_BRACKETED, "", text)


def _at_commas(texts: list[str]) -> Splitting:
    """Decide whether a comma with a blank after it separates two items.

    arules puts no blank after a comma unless it is told to, so `{nuts, mixed}` is usually one item. It is
    two if the file has no tight comma, and one of such parts is also a set by itself.
    """
    spaced = [text for text in texts if ", " in _without_brackets(text)]
    if not spaced:
        return Splitting(_UP_TO_COMMA.findall)
    parts = {part.strip() for text in spaced for part in _UP_TO_COMMA.findall(text)}
    has_tight_comma = any(len(_UP_TO_TIGHT_COMMA.findall(text)) > 1 for text in texts)
    if parts.intersection(texts) and not has_tight_comma:
        return Splitting(_UP_TO_COMMA.findall)
    names = {name for text in spaced for name in _UP_TO_TIGHT_COMMA.findall(text) if ", " in name}
    note = f"Took a comma and a blank as part of a name: {listed(sorted(map(repr, names)))}."
    return Splitting(_UP_TO_TIGHT_COMMA.findall, (note,))


class _CommaMender:
    """Puts back together a label such as `income=$40,000`, which splitting at commas has cut in two."""

    def __init__(self, texts: list[str], split: Split, consequents: Collection[str]) -> None:
        self._split = split
        self._sets, self._consequents = set(texts), consequents
        self._first_labels = {pieces[0] for pieces in map(split, texts) if pieces}
        self._joined: dict[str, None] = {}  # Each of these dictionaries is an ordered set.
        self._left_apart: dict[str, None] = {}

    @property
    def notes(self) -> tuple[str, ...]:
        choices = ("as part of a name", self._joined), ("to separate two items", self._left_apart)
        return tuple(
            f"Took the comma in {listed(list(map(repr, labels)))} {how}." for how, labels in choices if labels
        )

    def labels_of(self, text: str) -> list[str]:
        labels: list[str] = []
        for piece in self._split(text):
            if labels and self._continues(labels[-1], piece):
                labels[-1] += f",{piece}"
                self._joined[labels[-1]] = None
            else:
                labels.append(piece)
        return labels

    def _continues(self, label: str, piece: str) -> bool:
        """Whether the `piece` after a comma is the rest of the `label` before it.

        It is if it goes on with a number, or if the two make a whole consequent, which arules limits to
        one item. It is not if it starts some set, or names an attribute of its own.
        """
        if piece in self._first_labels or "=" in piece or label.isdecimal():
            return False
        stands_alone = label in self._sets
        if label[-1].isdigit() and _REST_OF_A_NUMBER.match(piece):
            return "=" in label or not stands_alone
        if "=" not in label or stands_alone:
            return False
        if f"{label},{piece}" in self._consequents:
            return True
        self._left_apart[f"{label},{piece}"] = None
        return False
