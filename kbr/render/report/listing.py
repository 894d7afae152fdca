"""Which rules of a pruning a page lists, and in what order. A rule is its index in the pruning."""

import numpy as np

from kbr.core.ranking import best_rules
from kbr.pruning.verdicts import Outcome, Pruning
from kbr.pruning.view import VerdictView
from kbr.runtime.arrays import Counts, Flags

MOST_RULES = 100_000  # In a report, apart from those that need attention or that the others refer to.


def listed_rules(pruning: Pruning, allowed: Flags, room: int) -> Counts:
    """The `allowed` rules: those that are kept, best first, and then those that were removed, shortest first.

    If there is no room for all, the kept and the removed rules share it. The surprises, the exceptions and
    the unbacked rules then each get a further tenth of it.
    """
    kept, removed = pruning.kept & allowed, ~pruning.kept & allowed
    room_for_kept = max(room // 2, room - int(np.count_nonzero(removed)))
    best = _best(pruning, kept, room_for_kept)
    parts = [best, _shortest(pruning, removed, room - len(best))]
    if np.count_nonzero(allowed) <= room:
        return np.concatenate(parts)
    notable = pruning.surprises, pruning.outcomes == Outcome.EXCEPTION, pruning.outcomes == Outcome.UNBACKED
    parts += [_shortest(pruning, kind & allowed, room // 10) for kind in notable]
    return with_related(pruning, allowed, np.concatenate(parts))


def with_related(pruning: Pruning, allowed: Flags, indices: Counts) -> Counts:
    """These rules once each, followed by the allowed cores and witnesses that they lead to, in any steps."""
    _, first_places = np.unique(indices, return_index=True)
    listed = newest = indices[np.sort(first_places)]
    while len(newest):
        verdicts = VerdictView(pruning, newest)
        witnesses = [index for reduction in verdicts.reductions.values() for index in reduction.witnesses]
        related = np.append(pruning.rules.places_of(verdicts.cores.rules), np.array(witnesses, int))
        newest = np.setdiff1d(related[(related >= 0) & allowed[related]], listed)
        listed = np.append(listed, newest)
    return listed


def _best(pruning: Pruning, chosen: Flags, most: int) -> Counts:
    """The best of the chosen rules. Those that the pruning lists last go to the end here too."""
    indices = np.flatnonzero(chosen)
    best = indices[best_rules(pruning.rules.take(indices), most)]
    return best[np.argsort(pruning.come_last()[best], kind="stable")]


def _shortest(pruning: Pruning, chosen: Flags, most: int) -> Counts:
    """Those of the chosen rules that have the fewest items."""
    indices, rules = np.flatnonzero(chosen), pruning.rules
    lengths = rules.sets.lengths[rules.union[indices]]
    return indices[np.argsort(lengths, kind="stable")[:most]]
