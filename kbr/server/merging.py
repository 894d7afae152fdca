"""Two edits of one text as one."""

from collections.abc import Sequence
from difflib import SequenceMatcher


def merged(base: Sequence[str], mine: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """Every line that either added, and none that either removed. A line that both changed is doubled."""
    (my_kept, my_added), (their_kept, their_added) = _changes(base, mine), _changes(base, theirs)
    lines = []
    for place in range(len(base) + 1):
        ours, others = my_added.get(place, []), their_added.get(place, [])
        lines += others if ours == others else [*ours, *others]
        if place in my_kept and place in their_kept:
            lines.append(base[place])
    return lines


def _changes(base: Sequence[str], edited: Sequence[str]) -> tuple[set[int], dict[int, list[str]]]:
    """The places in `base` that stay, and the new lines that come before each place."""
    kept, added = set[int](), {}
    for tag, start, stop, first, last in SequenceMatcher(None, base, edited).get_opcodes():
        if tag == "equal":
            kept.update(range(start, stop))
        else:
            added[start] = list(edited[first:last])
    return kept, added
