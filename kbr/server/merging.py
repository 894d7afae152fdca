"""A three-way merge by lines, which makes one text of two edits of the same text."""

from collections.abc import Sequence
from difflib import SequenceMatcher


def merged(base: Sequence[str], mine: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """Every line that either edit added to `base`, and none that either removed.

    There are no conflicts: where both changed a line, both of their versions are kept, mine first.
    """
    my_kept, my_added = _changes(base, mine)
    their_kept, their_added = _changes(base, theirs)
    lines = []
    for place in range(len(base) + 1):
        lines += my_added.get(place, [])
        if their_added.get(place) != my_added.get(place):
            lines += their_added.get(place, [])
        if place in my_kept and place in their_kept:
            lines.append(base[place])
    return lines


def _changes(base: Sequence[str], edited: Sequence[str]) -> tuple[set[int], dict[int, list[str]]]:
    """The places in `base` whose lines an edit keeps, and the new lines that it puts before each place."""
    kept: set[int] = set()
    added: dict[int, list[str]] = {}
    for tag, base_start, base_stop, edited_start, edited_stop in SequenceMatcher(
        None, base, edited
    ).get_opcodes():
        if tag == "equal":
            kept.update(range(base_start, base_stop))
        else:
            added[base_start] = list(edited[edited_start:edited_stop])
    return kept, added
