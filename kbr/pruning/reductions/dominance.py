"""For every rule, the best of the rules that *dominate* it: they ask no more, and conclude no less.

A rule ranks above all that it makes redundant, so the best one is itself unbeaten. The search is dynamic
programming over the lattice of antecedents, for one consequent at a time. First each antecedent gets the best
of its own rules that conclude as much. Then each takes the best among itself and its subsets.
"""

from typing import NamedTuple

import numpy as np

from kbr.core.ragged import Ragged, offsets_of, value_counts
from kbr.core.rules import RuleTable
from kbr.runtime.arrays import Counts, Flags, Ids, Ratios
from kbr.runtime.intrinsics import viewed
from kbr.runtime.kernels import helper, kernel, on_views
from kbr.runtime.threads import run_tasks, shares, stop_signal

# Of two rules with equal scores, the one with the higher *tie-break* wins. Its high bits favour the rule that
# says most from least. Its low 32 bits are `_LAST_RULE` less the rule's place, which favours the first rule.
_LAST_RULE = (1 << 32) - 1
_NO_RULE = -(1 << 62)

_BOUND_A_STEP = 6  # Uncompiled, the search takes about a microsecond for this much of the bound on its work.


class _RulesByConsequent(NamedTuple):
    """The rules, grouped by consequent. The arrays are indexed as `antecedents.values` is."""

    antecedents: Ragged  # for each item set, the antecedents of the rules that conclude it
    scores: Ratios
    tie_breaks: Counts

    @classmethod
    def sized_for(cls, rules: RuleTable) -> "_RulesByConsequent":
        """The groups with their offsets, and with room for the rules that `_group_by_consequent` puts in."""
        offsets = offsets_of(value_counts(rules.consequent, len(rules.sets)))
        antecedents = Ragged(offsets, np.empty(len(rules), np.int32))
        return cls(antecedents, np.empty(len(rules)), np.empty(len(rules), np.int64))


class _BestRules(NamedTuple):
    """The best rule so far for each antecedent. An entry counts only if it is for the consequent at hand."""

    consequents: Ids
    scores: Ratios
    tie_breaks: Counts


def best_dominators(
    rules: RuleTable,
    scores: Ratios,
    to_subsets: Ragged,
    to_stronger: Ragged | None = None,
    strict: bool = False,
) -> Ids:
    """For each rule, the place of the rule with the highest score that dominates it, which may be itself.

    The links `to_subsets` lead from an antecedent to those that ask less. The links `to_stronger` lead from a
    consequent to those that say more; without them, only rules with equal consequents are compared. With
    `strict`, the antecedent must be smaller, and the answer is -1 where no such rule exists.
    """
    lengths = rules.sets.lengths
    if to_stronger is None:
        to_stronger = Ragged(np.zeros(len(lengths) + 1, np.int64), np.empty(0, np.int32))
    steps = 12 * len(rules) + len(to_subsets.values) + len(to_stronger.values)
    consequent_weight = -1 if rules.is_negated[0] else 1  # After `not`, fewer items say more.
    grouped, places = _RulesByConsequent.sized_for(rules), np.empty(len(rules), np.int32)
    group = _group_by_consequent.sized(len(rules) / 2)
    group(rules.antecedent, rules.consequent, scores, lengths, consequent_weight, grouped, places)

    find = _find_dominators.sized((steps + _most_links_followed(rules, to_subsets)) / _BOUND_A_STEP)
    best, parts, stop = np.empty(len(rules), np.int32), len(shares(len(lengths), steps)), stop_signal()

    def find_in_part(part: int) -> None:
        find(grouped, to_subsets, to_stronger, strict, part, parts, best, stop)

    run_tasks(find_in_part, range(parts), "Reducing", stop)
    return best[places]


def _most_links_followed(rules: RuleTable, to_subsets: Ragged) -> float:
    """A bound on the links that the search follows from the rules' antecedents to their subsets.

    No link is followed twice for one consequent, and a set of n items has n · 2ⁿ⁻¹ links below it.
    """
    lengths = np.minimum(rules.sets.lengths[rules.antecedent], 40)
    for_each_consequent = np.bincount(rules.consequent, weights=lengths * np.exp2(lengths - 1))
    return float(np.minimum(for_each_consequent, len(to_subsets.values)).sum())


@on_views
@kernel
def _group_by_consequent(
    antecedent: Ids,
    consequent: Ids,
    scores: Ratios,
    lengths: Counts,
    consequent_weight: int,
    grouped: _RulesByConsequent,
    places: Ids,
) -> None:
    """Put each rule and its tie-break into `grouped`, by a counting sort. `places` gets where each went."""
    starts, antecedents = grouped.antecedents
    filled = viewed(np.zeros(len(lengths), np.int32))  # for each consequent
    for rule in range(len(scores)):
        x, y = antecedent[rule], consequent[rule]
        place = starts[y] + filled[y]
        filled[y] += 1
        places[rule], antecedents[place], grouped.scores[place] = place, x, scores[rule]
        says_most_from_least = consequent_weight * lengths[y] - lengths[x]
        grouped.tie_breaks[place] = (says_most_from_least << 32) + _LAST_RULE - rule


@on_views
@kernel
def _find_dominators(
    grouped: _RulesByConsequent,
    to_subsets: Ragged,
    to_stronger: Ragged,
    strict: bool,
    part: int,
    parts: int,
    best: Ids,
    stop: Flags,
) -> None:
    """Fill `best` for the rules of every `parts`-th consequent, starting at `part`. See `best_dominators`."""
    set_count, starts = len(to_subsets.offsets) - 1, grouped.antecedents.offsets
    own = _BestRules(np.full(set_count, -1, np.int32), np.empty(set_count), np.empty(set_count, np.int64))
    within = _BestRules(np.full(set_count, -1, np.int32), np.empty(set_count), np.empty(set_count, np.int64))
    seen = np.full(set_count, -1, np.int32)
    stack = np.empty(len(to_subsets.values) + set_count + 1, np.int32)
    own, within, seen, stack = viewed((own, within, seen, stack))
    for y in range(part, set_count, parts):
        if starts[y] == starts[y + 1] or stop[0]:
            continue
        _find_best_of_each_antecedent(grouped, to_stronger, y, own, seen, stack)
        for place in range(starts[y], starts[y + 1]):
            x = grouped.antecedents.values[place]
            _find_best_within(to_subsets, x, y, own, within, stack)
            tie_break = _best_of_subsets(to_subsets, x, within)[1] if strict else within.tie_breaks[x]
            best[place] = -1 if tie_break == _NO_RULE else _LAST_RULE - (tie_break & _LAST_RULE)


@helper
def _find_best_of_each_antecedent(
    grouped: _RulesByConsequent, to_stronger: Ragged, y: int, own: _BestRules, seen: Ids, stack: Ids
) -> None:
    """Record in `own`, for each antecedent, the best of its rules that conclude `y` or something stronger."""
    antecedents = grouped.antecedents
    stack[0], seen[y], height = y, y, 1
    while height:
        height -= 1
        consequent = stack[height]
        for place in range(antecedents.offsets[consequent], antecedents.offsets[consequent + 1]):
            x, score, tie_break = antecedents.values[place], grouped.scores[place], grouped.tie_breaks[place]
            if own.consequents[x] != y or _beats(score, tie_break, own.scores[x], own.tie_breaks[x]):
                own.consequents[x], own.scores[x], own.tie_breaks[x] = y, score, tie_break
        for link in range(to_stronger.offsets[consequent], to_stronger.offsets[consequent + 1]):
            stronger = to_stronger.values[link]
            if seen[stronger] != y:
                seen[stronger], stack[height] = y, stronger
                height += 1


@helper
def _find_best_within(
    to_subsets: Ragged, top: int, y: int, own: _BestRules, within: _BestRules, stack: Ids
) -> None:
    """Record in `within`, for `top` and each of its subsets, the best of `own` among that set's subsets.

    The search is depth first. A set stays on the stack until all of its subsets are done for `y`.
    """
    offsets, subsets = to_subsets
    done_for, scores, tie_breaks = within
    stack[0], height = top, 1
    while height:
        x, height_before = stack[height - 1], height
        if done_for[x] != y:
            for subset in subsets[offsets[x] : offsets[x + 1]]:
                # The subset is always written, and stays only if it is not done. That saves a branch.
                stack[height] = subset
                height += done_for[subset] != y
            if height > height_before:
                continue
            score, tie_break = _best_of_subsets(to_subsets, x, within)
            if own.consequents[x] == y and _beats(own.scores[x], own.tie_breaks[x], score, tie_break):
                score, tie_break = own.scores[x], own.tie_breaks[x]
            done_for[x], scores[x], tie_breaks[x] = y, score, tie_break
        height -= 1


@helper
def _best_of_subsets(to_subsets: Ragged, x: int, within: _BestRules) -> tuple[float, int]:
    """The score and tie-break of the best rule within any proper subset of `x`, all of which must be done."""
    offsets, subsets = to_subsets
    _, scores, tie_breaks = within
    score, tie_break = -np.inf, _NO_RULE
    for subset in subsets[offsets[x] : offsets[x + 1]]:
        other_score, other_tie_break = scores[subset], tie_breaks[subset]
        tie_break = other_tie_break if _beats(other_score, other_tie_break, score, tie_break) else tie_break
        score = other_score if other_score > score else score
    return score, tie_break


@helper
def _beats(score: float, tie_break: int, other_score: float, other_tie_break: int) -> bool:
    """Whether one rule ranks above another. `|` and `&` compile to no branch, unlike `or` and `and`."""
    return (score > other_score) | ((score == other_score) & (tie_break > other_tie_break))
