"""What a retest found, in words."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from kbr.applying.changes import Change
from kbr.applying.retesting import Retested
from kbr.core.rules import RuleTable
from kbr.messages.text import counted, percent


def change_columns(retested: Retested, most: int) -> dict[str, list[Any]]:
    """The table of those that changed most."""
    first, new = retested.most_changed()[:most], retested.new
    shares = {"was": retested.old_confidence, "now": new.confidence, "expected": new.expected}
    return {
        "change": [str(Change(change)) for change in retested.changes[first].tolist()],
        **{
            name: [None if np.isnan(share) else percent(share) for share in column[first].tolist()]
            for name, column in shares.items()
            if not np.isnan(column[first]).all()
        },
        "rows": new.coverage[first].astype(int).tolist(),
        "rule": retested.texts(first),
    }


def change_lines(retested: Retested) -> Iterator[str]:
    """The greatest change, and then the totals."""
    (first,), new, changes = retested.most_changed()[:1], retested.new, retested.changes
    if changes[first] < Change.UNSEEN:
        old = retested.old_confidence[first]
        was = "at" if np.isnan(old) else f"from {percent(old)} to"
        (rule,) = retested.texts(np.array([first]))
        yield f"Changed most: {rule} is {Change(changes[first])}, {was} {percent(new.confidence[first])}."
    elif changes[first] == Change.UNSEEN:
        yield "Some left sides are in no row now. Nothing else changed by more than chance would explain."
    else:
        yield "Nothing changed by more than chance would explain."
    totals = np.bincount(changes, minlength=len(Change))
    noun = "rule" if isinstance(retested.results, RuleTable) else "claim"
    parts = ", ".join(f"{totals[change]:,} {change}" for change in Change if totals[change])
    yield f"{counted(len(retested), noun)} retested: {parts}"
    lost_lift = (retested.old_confidence > retested.old_expected) & (new.confidence <= new.expected)
    if doubtful := np.count_nonzero(lost_lift & (changes == Change.HELD)):
        yield f"Of those that held, {doubtful:,} lost their lift, but by no more than chance could."
    if retested.is_size_assumed:
        yield "The rules were saved without counts, so the old data are taken to be as large as the new."
    if retested.claimed is not None:
        yield f"With no old figures, `->` is held to --confidence {retested.claimed:g}. --old gives some."
