"""Reductions whose witness asks less or concludes more: minmax, reliable, representative, improvement.

Each finds the best rival of every rule, in an order by which a rule beats all that it makes redundant.
So the best rival stays. Rules are taken one consequent at a time: the rules that conclude as much mark
their antecedents, and each antecedent takes the best mark from its subsets.
"""

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kbr.model.arrays import Counts, Flags, Ids, Ratios
from kbr.model.itemsets import ItemSets
from kbr.model.kernels import helper, kernel
from kbr.model.ragged import Ragged
from kbr.model.rules import RuleTable
from kbr.model.threads import run_tasks, shares, stop_signal
from kbr.reductions.figures import is_counted, required, strengths
from kbr.reductions.findings import Context, Found
from kbr.reductions.lattice import links_down

_ROUNDING = 2 * np.finfo(float).eps  # so that 0.8 less 0.75 is within 0.05
_RULE_BITS = (1 << 32) - 1


def representative(rules: RuleTable, context: Context) -> Found:
    return Found.outdone(_best_rivals(rules, np.zeros(len(rules)), _fewer(rules), _stronger(rules)))


def reliable(rules: RuleTable, context: Context) -> Found:
    return Found.outdone(_best_rivals(rules, required(rules, "confidence"), _fewer(rules), _stronger(rules)))


def minmax(rules: RuleTable, context: Context) -> Found:
    counts = rules.set_counts
    if counts is None or not is_counted(rules) or (support := rules.measure("count")).min() == 0:
        return representative(_kept_apart(rules, strengths(rules)), context)
    # A rival with the same rows for X cannot have more support, so the best has the same if any has.
    fewer = _fewer(rules)
    same_rows = fewer.where(counts[fewer.values] == counts[fewer.owners])
    return Found.outdone(_best_rivals(rules, support, same_rows, _stronger(rules)))


def improvement(rules: RuleTable, context: Context) -> Found:
    confidence = required(rules, "confidence")
    no_links = Ragged(np.zeros(len(rules.sets) + 1, np.int64), np.empty(0, np.int32))
    rival = _best_rivals(rules, confidence, _fewer(rules), no_links, strict=True)
    allowed = context.min_improvement and context.min_improvement + _ROUNDING
    return Found.where((rival >= 0) & (confidence - confidence[rival] <= allowed), rival)


def _fewer(rules: RuleTable) -> Ragged:
    """Links from each antecedent towards those that ask less."""
    return links_down(rules.sets, rules.antecedent)


def _stronger(rules: RuleTable) -> Ragged:
    """Links from each consequent towards those that say more: for `not Y`, the smaller ones."""
    down = links_down(rules.sets, rules.consequent)
    return down if rules.is_negated[0] else down.transposed(len(rules.sets))


def _kept_apart(rules: RuleTable, kinds: Counts) -> RuleTable:
    """The rules with a mark of their kind in each side, so that no side contains one of another kind."""
    marks = Ragged.singles(np.unique(kinds, return_inverse=True)[1])
    sides = (rules.sets.take(ids) for ids in (rules.antecedent, rules.consequent))
    first_item = int(marks.values.max()) + 1
    sets, (left, right) = ItemSets.intern(*(marks.union(Ragged(o, items + first_item)) for o, items in sides))
    return replace(rules, sets=sets, antecedent=left, consequent=right)


class _Entrants(NamedTuple):
    """Rules by consequent. The higher score wins, then the higher tie-break, which ends in the rule's id."""

    antecedents: Ragged
    scores: Ratios
    ties: Counts


class _Marks(NamedTuple):
    """The best rule so far for each antecedent, valid where `marked` is the consequent at hand."""

    marked: Ids
    scores: Ratios
    ties: Counts


def _best_rivals(
    rules: RuleTable, scores: Ratios, fewer: Ragged, stronger: Ragged, strict: bool = False
) -> Ids:
    """For each rule the best that the links lead to: itself, unless `strict` asks for a smaller X; or -1."""
    lengths = rules.sets.lengths
    entrants = _Entrants(
        *_by_consequent.sized(3 * len(rules))(
            rules.antecedent, rules.consequent, scores, lengths, -1 if rules.is_negated[0] else 1
        )
    )
    steps = 12 * len(rules) + len(fewer.values) + len(stronger.values)
    contest, stop, best = _contest.sized(steps), stop_signal(), np.empty(len(rules), np.int32)
    parts = len(shares(len(lengths), steps))
    run_tasks(
        lambda part: contest(entrants, fewer, stronger, strict, part, parts, best, stop),
        range(parts),
        "Reducing",
        stop,
    )
    return best


@kernel
def _by_consequent(
    antecedent: Ids, consequent: Ids, scores: Ratios, lengths: Counts, sign: int
) -> tuple[Ragged, Ratios, Counts]:
    """Ties go to the rule that says most from least, and then to the first."""
    offsets = np.zeros(len(lengths) + 2, np.int64)
    for y in consequent:
        offsets[y + 2] += 1
    for y in range(len(lengths)):
        offsets[y + 2] += offsets[y + 1]
    lefts, placed, ties = np.empty_like(antecedent), np.empty_like(scores), np.empty(len(scores), np.int64)
    for rule in range(len(scores)):
        x, y = antecedent[rule], consequent[rule]
        place = offsets[y + 1]
        offsets[y + 1] += 1
        lefts[place], placed[place] = x, scores[rule]
        ties[place] = ((sign * lengths[y] - lengths[x]) << 32) + _RULE_BITS - rule
    return Ragged(offsets[:-1], lefts), placed, ties


@kernel
def _contest(
    entrants: _Entrants,
    fewer: Ragged,
    stronger: Ragged,
    strict: bool,
    part: int,
    parts: int,
    best: Ids,
    stop: Flags,
) -> None:
    count, starts = len(fewer.offsets) - 1, entrants.antecedents.offsets
    marks = _Marks(np.full(count + 1, -1, np.int32), np.empty(count + 1), np.empty(count + 1, np.int64))
    seen, settled = np.full(count, -1, np.int32), np.full(count, -1, np.int32)
    stack, cursors = np.empty(count, np.int32), np.empty(count, np.int64)
    for y in range(part, count, parts):
        if starts[y] == starts[y + 1] or stop[0]:
            continue
        _mark(entrants, stronger, y, marks, seen, stack)
        for place in range(starts[y], starts[y + 1]):
            x = entrants.antecedents.values[place]
            _settle(fewer, x, y, marks, settled, stack, cursors)
            if strict:  # the spare last mark takes the best of the subsets alone
                marks.marked[count] = -1
                for smaller in fewer.values[fewer.offsets[x] : fewer.offsets[x + 1]]:
                    _inherit(marks, count, smaller, y)
                x = count
            winner = _RULE_BITS - (marks.ties[x] & _RULE_BITS) if marks.marked[x] == y else -1
            best[_RULE_BITS - (entrants.ties[place] & _RULE_BITS)] = winner


@helper
def _mark(entrants: _Entrants, stronger: Ragged, y: int, marks: _Marks, seen: Ids, stack: Ids) -> None:
    """Mark the antecedent of each rule that concludes at least `y`."""
    lefts = entrants.antecedents
    stack[0], seen[y], height = y, y, 1
    while height:
        height -= 1
        rival = stack[height]
        for place in range(lefts.offsets[rival], lefts.offsets[rival + 1]):
            _offer(marks, lefts.values[place], y, entrants.scores[place], entrants.ties[place])
        for link in range(stronger.offsets[rival], stronger.offsets[rival + 1]):
            if seen[stronger.values[link]] != y:
                seen[stronger.values[link]], stack[height] = y, stronger.values[link]
                height += 1


@helper
def _settle(
    fewer: Ragged, top: int, y: int, marks: _Marks, settled: Ids, stack: Ids, cursors: Counts
) -> None:
    """Give `top`, and each set below it, the best mark among its subsets."""
    stack[0], cursors[0] = top, fewer.offsets[top]
    depth = -1 if settled[top] == y else 0
    while depth >= 0:
        x, link = stack[depth], cursors[depth]
        while link < fewer.offsets[x + 1] and settled[fewer.values[link]] == y:
            _inherit(marks, x, fewer.values[link], y)
            link += 1
        if link == fewer.offsets[x + 1]:
            settled[x] = y
            depth -= 1
        else:
            cursors[depth] = link
            depth += 1
            stack[depth], cursors[depth] = fewer.values[link], fewer.offsets[fewer.values[link]]


@helper
def _inherit(marks: _Marks, x: int, smaller: int, y: int) -> None:
    if marks.marked[smaller] == y:
        _offer(marks, x, y, marks.scores[smaller], marks.ties[smaller])


@helper
def _offer(marks: _Marks, x: int, y: int, score: float, tie: int) -> None:
    if marks.marked[x] != y or score > marks.scores[x] or (score == marks.scores[x] and tie > marks.ties[x]):
        marks.marked[x], marks.scores[x], marks.ties[x] = y, score, tie
