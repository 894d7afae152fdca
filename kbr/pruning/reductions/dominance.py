"""For every rule, the best of those that *dominate* it: they ask no more and conclude no less.

A rule ranks above all that it makes redundant, so the best is itself unbeaten. Rules are taken one
consequent at a time: those that conclude as much mark their antecedents, and each antecedent then takes
the best mark among its subsets.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.runtime.arrays import Counts, Flags, Ids, Ratios
from kbr.runtime.intrinsics import viewed
from kbr.runtime.kernels import helper, kernel, on_views
from kbr.runtime.threads import run_tasks, shares, stop_signal

_RULE_BITS = (1 << 32) - 1
_NOBODY = -(1 << 62)  # the tie-break of no rule


class _Grouped(NamedTuple):
    """Rules by consequent. The higher score wins, then the higher tie-break, which ends in the rule's id."""

    antecedents: Ragged
    scores: Ratios
    ties: Counts


class _Marks(NamedTuple):
    """The best rule so far for each antecedent, valid where `marked` is the consequent at hand."""

    marked: Ids
    scores: Ratios
    ties: Counts


def best_dominators(
    rules: RuleTable, scores: Ratios, fewer: Ragged, stronger: Ragged | None = None, strict: bool = False
) -> Ids:
    """For each rule, the best to which the links from its two sides lead.

    That may be the rule itself. `strict` asks for a smaller antecedent, and gives -1 where there is none.
    """
    lengths, sign = rules.sets.lengths, -1 if rules.is_negated[0] else 1
    if stronger is None:
        stronger = Ragged(np.zeros(len(lengths) + 1, np.int64), np.empty(0, np.int32))
    steps = 12 * len(rules) + len(fewer.values) + len(stronger.values)
    arrange, best = _by_consequent.sized(steps / 7), np.empty(len(rules), np.int32)
    grouped, places = arrange(rules.antecedent, rules.consequent, scores, lengths, sign)
    parts = len(shares(len(lengths), steps))
    dominate, stop = _dominate.sized(steps / 2 + _links_followed(rules, fewer)), stop_signal()

    def dominate_part(part: int) -> None:
        dominate(grouped, fewer, stronger, strict, part, parts, best, stop)

    run_tasks(dominate_part, range(parts), "Reducing", stop)
    return best[places]


def _links_followed(rules: RuleTable, fewer: Ragged) -> float:
    """A bound on the links in `fewer` that the search follows from the rules' antecedents to their subsets.

    No link is followed twice for one consequent, and a set of n items has n · 2ⁿ⁻¹ links below it.
    """
    lengths = np.minimum(rules.sets.lengths[rules.antecedent], 40)
    for_each_consequent = np.bincount(rules.consequent, weights=lengths * np.exp2(lengths - 1))
    return float(np.minimum(for_each_consequent, len(fewer.values)).sum())


@kernel
def _by_consequent(
    antecedent: Ids, consequent: Ids, scores: Ratios, lengths: Counts, sign: int
) -> tuple[_Grouped, Ids]:
    """The groups, and each rule's place. Ties go to the rule that says most from least, then the first."""
    offsets = np.zeros(len(lengths) + 2, np.int64)
    for y in consequent:
        offsets[y + 2] += 1
    for y in range(len(lengths)):
        offsets[y + 2] += offsets[y + 1]
    lefts, places = np.empty_like(antecedent), np.empty_like(antecedent)
    placed, ties = np.empty_like(scores), np.empty(len(scores), np.int64)
    for rule in range(len(scores)):
        x, y = antecedent[rule], consequent[rule]
        place = places[rule] = offsets[y + 1]
        offsets[y + 1] += 1
        lefts[place], placed[place] = x, scores[rule]
        ties[place] = ((sign * lengths[y] - lengths[x]) << 32) + _RULE_BITS - rule
    return _Grouped(Ragged(offsets[:-1], lefts), placed, ties), places


@on_views
@kernel
def _dominate(
    grouped: _Grouped,
    fewer: Ragged,
    stronger: Ragged,
    strict: bool,
    part: int,
    parts: int,
    best: Ids,
    stop: Flags,
) -> None:
    count, starts = len(fewer.offsets) - 1, grouped.antecedents.offsets
    own = _Marks(np.full(count, -1, np.int32), np.empty(count), np.empty(count, np.int64))
    settled = _Marks(np.full(count, -1, np.int32), np.empty(count), np.empty(count, np.int64))
    seen, stack = np.full(count, -1, np.int32), np.empty(len(fewer.values) + count + 1, np.int32)
    own, settled, seen, stack = viewed((own, settled, seen, stack))
    for y in range(part, count, parts):
        if starts[y] == starts[y + 1] or stop[0]:
            continue
        _mark(grouped, stronger, y, own, seen, stack)
        for place in range(starts[y], starts[y + 1]):
            x = grouped.antecedents.values[place]
            _settle(fewer, x, y, own, settled, stack)
            tie = _best_below(fewer, x, settled)[1] if strict else settled.ties[x]
            best[place] = -1 if tie == _NOBODY else _RULE_BITS - (tie & _RULE_BITS)


@helper
def _mark(grouped: _Grouped, stronger: Ragged, y: int, own: _Marks, seen: Ids, stack: Ids) -> None:
    """Mark the antecedent of each rule that concludes at least `y`."""
    lefts = grouped.antecedents
    stack[0], seen[y], height = y, y, 1
    while height:
        height -= 1
        side = stack[height]
        for place in range(lefts.offsets[side], lefts.offsets[side + 1]):
            x, score, tie = lefts.values[place], grouped.scores[place], grouped.ties[place]
            if own.marked[x] != y or _beats(score, tie, own.scores[x], own.ties[x]):
                own.marked[x], own.scores[x], own.ties[x] = y, score, tie
        for link in range(stronger.offsets[side], stronger.offsets[side + 1]):
            if seen[stronger.values[link]] != y:
                seen[stronger.values[link]], stack[height] = y, stronger.values[link]
                height += 1


@helper
def _settle(fewer: Ragged, top: int, y: int, own: _Marks, settled: _Marks, stack: Ids) -> None:
    """Give `top`, and each set below it, the best mark among its subsets."""
    stack[0], height = top, 1
    while height:
        x, before = stack[height - 1], height
        if settled.marked[x] != y:
            for link in range(fewer.offsets[x], fewer.offsets[x + 1]):
                stack[height] = fewer.values[link]
                height += int(settled.marked[fewer.values[link]] != y)
            if height > before:
                continue
            score, tie = _best_below(fewer, x, settled)
            if own.marked[x] == y and _beats(own.scores[x], own.ties[x], score, tie):
                score, tie = own.scores[x], own.ties[x]
            settled.marked[x], settled.scores[x], settled.ties[x] = y, score, tie
        height -= 1


@helper
def _best_below(fewer: Ragged, x: int, settled: _Marks) -> tuple[float, int]:
    score, tie = -np.inf, _NOBODY
    for link in range(fewer.offsets[x], fewer.offsets[x + 1]):
        other_score, other_tie = settled.scores[fewer.values[link]], settled.ties[fewer.values[link]]
        tie = other_tie if _beats(other_score, other_tie, score, tie) else tie
        score = max(score, other_score)
    return score, tie


@helper
def _beats(score: float, tie: int, other_score: float, other_tie: int) -> bool:
    return (score > other_score) | ((score == other_score) & (tie > other_tie))
