"""Which rules of a pruning a page lists, and in what order."""

import numpy as np

from kbr.core.ranking import best_rules
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.pruning.view import VerdictView
from kbr.runtime.arrays import Counts, Flags

ROOM = 100_000  # for rules, apart from those that they refer to


def listed_rules(pruning: Pruning, allowed: Flags, room: int) -> Counts:
    """Of those `allowed`, the kept rules, best first, and then the removed ones, shortest first.

    Without room for all, the kept and the removed share it, and what needs attention gets places of its own.
    """
    kept, removed = pruning.kept & allowed, ~pruning.kept & allowed
    best = _best(pruning, kept, max(room // 2, room - int(np.count_nonzero(removed))))
    parts = [best, _shortest(pruning, removed, room - len(best))]
    if np.count_nonzero(allowed) <= room:
        return np.concatenate(parts)
    notable = pruning.surprises, pruning.outcomes == Outcome.EXCEPTION, pruning.outcomes == Outcome.UNBACKED
    parts += [_shortest(pruning, each & allowed, room // 10) for each in notable]
    return with_related(pruning, allowed, np.concatenate(parts))


def with_related(pruning: Pruning, allowed: Flags, indices: Counts) -> Counts:
    """These rules once each, and after them the cores and witnesses that they lead to."""
    listed = fresh = indices[np.sort(np.unique(indices, return_index=True)[1])]
    while len(fresh):
        view = VerdictView(pruning, fresh)
        witnesses = [index for reduction in view.reductions.values() for index in reduction.witnesses]
        related = np.append(pruning.rules.places_of(view.cores.rules), np.array(witnesses, int))
        fresh = np.setdiff1d(related[(related >= 0) & allowed[related]], listed)
        listed = np.append(listed, fresh)
    return listed


def _best(pruning: Pruning, chosen: Flags, most: int) -> Counts:
    indices = np.flatnonzero(chosen)
    best = indices[best_rules(pruning.rules.take(indices), most)]
    return best[np.argsort(pruning.come_last()[best], kind="stable")]


def _shortest(pruning: Pruning, chosen: Flags, most: int) -> Counts:
    indices, rules = np.flatnonzero(chosen), pruning.rules
    return indices[np.argsort(rules.sets.lengths[rules.union[indices]], kind="stable")[:most]]
