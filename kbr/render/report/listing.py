"""Which rules a report lists, and in what order."""

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.ranking import best_rules
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.pruning.view import VerdictView
from kbr.runtime.arrays import Counts, Flags

ROOM = 100_000  # for rules, apart from those that they refer to


def listed_rules(pruning: Pruning) -> Counts:
    """The kept rules, best first, and then the removed ones, shortest first. All of them, if there is room.

    Otherwise the kept and the removed share the room, and surprises and exceptions get places of their own.
    """
    kept, removed = pruning.kept, int(np.count_nonzero(~pruning.kept))
    best = _best(pruning, kept, max(ROOM // 2, ROOM - removed))
    parts = [best, _shortest(pruning, ~kept, ROOM - len(best))]
    if len(kept) > ROOM:
        parts += [
            _shortest(pruning, notable, ROOM // 10)
            for notable in (pruning.surprises, pruning.outcomes == Outcome.EXCEPTION)
        ]
        fresh = np.concatenate(parts)
        while len(fresh := np.setdiff1d(_referred_to(pruning, fresh), np.concatenate(parts))):
            parts.append(fresh)
    listed = np.concatenate(parts)
    return listed[np.sort(np.unique(listed, return_index=True)[1])]


def witnesses_of(pruning: Pruning, reduced: Counts) -> Ragged:
    """For each of these rules, which a reduction removed, the rules that it gave way to."""
    return pruning.reduced.witnesses.take(np.searchsorted(pruning.reduced.rules, reduced))


def _best(pruning: Pruning, chosen: Flags, most: int) -> Counts:
    indices = np.flatnonzero(chosen)
    return indices[best_rules(pruning.rules.take(indices), most)]


def _shortest(pruning: Pruning, chosen: Flags, most: int) -> Counts:
    indices, rules = np.flatnonzero(chosen), pruning.rules
    return indices[np.argsort(rules.sets.lengths[rules.union[indices]], kind="stable")[:most]]


def _referred_to(pruning: Pruning, indices: Counts) -> Counts:
    """The cores and witnesses of these rules."""
    cores = pruning.rules.places_of(VerdictView(pruning, indices).cores.rules)
    witnesses = witnesses_of(pruning, indices[pruning.outcomes[indices] == Outcome.REDUCED])
    return np.concatenate([cores[cores >= 0], witnesses.values])
