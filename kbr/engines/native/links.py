"""The rules that say just what a `~`, `together` or `given` statement says."""

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.knowledge.theory import Theory
from kbr.runtime.arrays import Ids
from kbr.runtime.threads import batches


def linking_statements(theory: Theory, rules: RuleTable) -> Ids:
    """For each rule, the first statement that pairs its one condition with its one conclusion, or -1."""
    statements = np.full(len(rules), -1, np.int32)
    if not theory.pairings:
        return statements
    size, members = len(theory.vocabulary), rules.sets.members
    pairings = [(a, range(size) if b is None else b, by) for a, b, by in theory.pairings]
    ways = [way for a, b, by in pairings for way in ((a, b, by), (b, a, by))]
    sources, targets = Ragged.of(way[0] for way in ways), Ragged.of(way[1] for way in ways)
    ways_from, reached = sources.transposed(size), targets.owners.astype(np.int64) * size + targets.values
    stated_by = np.array([way[2] for way in ways], np.int32)
    is_single = members.lengths == 1
    pairs = np.flatnonzero(is_single[rules.antecedent] & is_single[rules.consequent] & ~rules.is_negated)
    for part in (pairs[batch] for batch in batches(len(pairs), 1 << 16)):
        x, y = (members.values[members.offsets[side[part]]] for side in (rules.antecedent, rules.consequent))
        tried = ways_from.take(x)
        found = tried.where(np.isin(tried.values.astype(np.int64) * size + y[tried.owners], reached))
        is_linked = found.lengths > 0
        statements[part[is_linked]] = stated_by[found.values[found.offsets[:-1][is_linked]]]
    return statements
