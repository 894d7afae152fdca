"""The reductions by name, and applying several in turn, each to the rules that the earlier ones left."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kbr.core.ragged import Ragged
from kbr.core.rules import RuleTable
from kbr.knowledge.theory import Theory
from kbr.messages.errors import InputError, OptionError, did_you_mean
from kbr.messages.text import counted
from kbr.pruning.reductions import (
    absences,
    containment,
    metarules,
    rearranged,
    significance,
    synonyms,
    transitivity,
)
from kbr.pruning.reductions.figures import MissingMeasureError
from kbr.pruning.reductions.removals import ReductionContext, Removed
from kbr.runtime.arrays import Flags, Ids
from kbr.runtime.kernels import kernel, on_views

REDUCTIONS: dict[str, Callable[[RuleTable, ReductionContext], Removed]] = {
    "minmax": containment.minmax,
    "reliable": containment.reliable,
    "representative": containment.representative,
    "improvement": containment.improvement,
    "significant": significance.significant,
    "metarules": metarules.metarules,
    "lift": rearranged.lift,
    "swapped": rearranged.swapped,
    "synonyms": synonyms.synonyms,
    "split-antecedent": rearranged.split_antecedent,
    "split-consequent": rearranged.split_consequent,
    "transitive": transitivity.transitive,
    "coherent": absences.coherent,
    "absence": absences.absence,
}

_MOST_REDUCTIONS = 100  # so that a byte can number them


class Removals(NamedTuple):
    """What a chain of reductions did to each rule of a table."""

    by: NDArray[np.int8]  # for each rule, the index of the reduction that removed it, or -1
    witnesses: Ragged  # for each rule, the rules that made it redundant; none where the data did


def check_names(names: Sequence[str]) -> None:
    """Refuse a name that is no reduction's, and a chain that is too long."""
    for name in names:
        if name not in REDUCTIONS:
            hint = did_you_mean(str(name), REDUCTIONS) or f" Choose from {', '.join(REDUCTIONS)}."
            raise OptionError(f"There is no reduction {name!r}.{hint}")
    if len(names) > _MOST_REDUCTIONS:
        raise OptionError(f"--reduce can be given {_MOST_REDUCTIONS} times at most, not {len(names):,}.")


def reduce_rules(
    rules: RuleTable,
    names: Sequence[str],
    among: Flags | None = None,
    *,
    min_improvement: float = 0.0,
    theory: Theory | None = None,
) -> Removals:
    """Apply the reductions called `names`, in turn, to the rules flagged in `among` or else to all.

    The order of `rules` decides only which of two copies of a rule stays.
    """
    check_names(names)
    context = ReductionContext(rules, min_improvement, theory)
    removed_by = np.full(len(rules), -1, np.int8)
    offsets = np.zeros(len(rules) + 1, np.int64)
    witness_counts = offsets[1:]
    results = []
    for remaining in _positive_and_negative(rules, among) if names else ():
        for step, name in enumerate(names):
            if step:
                remaining = remaining[removed_by[remaining] < 0]
            if not len(remaining):
                break
            found = _apply(name, rules.take(remaining), context)
            removed = remaining[found.rules]
            removed_by[removed] = step
            witness_counts[removed] = found.witnesses.lengths
            results.append((removed, found.witnesses, remaining))

    np.cumsum(offsets, out=offsets)
    witnesses = Ragged(offsets, np.empty(offsets[-1], np.int32))
    for removed, places, compared in results:
        _copy_witnesses.sized(len(places.values))(witnesses, removed, places, compared)
    return Removals(removed_by, witnesses)


@on_views
@kernel
def _copy_witnesses(witnesses: Ragged, removed: Ids, places: Ragged, compared: Ids) -> None:
    """Fill each `removed` rule's row of `witnesses`, from its row of `places` among those `compared`."""
    for row in range(len(removed)):
        shift = witnesses.offsets[removed[row]] - places.offsets[row]
        for entry in range(places.offsets[row], places.offsets[row + 1]):
            witnesses.values[entry + shift] = compared[places.values[entry]]


def _positive_and_negative(rules: RuleTable, among: Flags | None) -> list[Ids]:
    """The indices of the positive rules, and of the negative ones, in sort order. They are reduced apart."""
    order = rules.sort_order().astype(np.int32)
    if among is not None:
        order = order[among[order]]
    if rules.negated is None:
        return [order]
    is_negated = rules.negated[order]
    return [order[~is_negated], order[is_negated]]


def _apply(name: str, rules: RuleTable, context: ReductionContext) -> Removed:
    """Apply one reduction. If it needs a measure that some rules lack, tell the user which."""
    try:
        return REDUCTIONS[name](rules, context)
    except MissingMeasureError as missing:
        (example,) = missing.lacking.take(slice(1)).rules()
        raise InputError(
            f"--reduce {name} compares {missing.measure}, which is missing for "
            f"{counted(len(missing.lacking), 'rule')}, such as {example}. "
            f"Save the rules with their {missing.measure}, or give their data with --data."
        ) from None
